// Runs a map whose loads have borders, or whose rows are gathered. What lies evenly in memory is read where
// it is. The rest is peeled off: it is copied to the stack, and the same loop runs on the copy.
#pragma once

#include "kiln/cpu/copy/peeled_operand.hpp"
#include "kiln/cpu/prefetch.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

class peeler {
public:
    /// `maps` is laid out as the block's strides are.
    peeler(const frame& f, int id, const block& whole, const mapped_level* maps)
        : f_(f),
          nest_(f.code.lowered.nests[id]),
          loop_(f.code.lowered.loops[nest_.loop]),
          stage_(f.p.stages[nest_.stage]),
          whole_(whole),
          maps_(maps),
          count_(loop_.operands()),
          row_level_(loop_.row_level()),
          rows_(whole.extents[row_level_]),
          columns_(whole.extents[row_level_ + 1] / whole.channels),
          unit_(greater_of(loop_.wide.rows > 1 ? loop_.wide.lanes : loop_.narrow.lanes, 16)) {}

    /// Returns false, having done nothing, if the columns have too many borders or the stack too little room.
    KILN_LAUNCHER bool run_all() {
        auto* const operands = static_cast<peeled*>(__builtin_alloca(count_ * sizeof(peeled)));
        auto* const places = static_cast<block_operand*>(__builtin_alloca(count_ * sizeof(block_operand)));
        auto* const strides = static_cast<index*>(__builtin_alloca(count_ * loop_.kept * sizeof(index)));
        operands_ = operands, places_ = places, strides_ = strides;
        if (lies_evenly()) return run_loop(whole_.extents), true;
        for (int k = 0; k < count_; ++k)
            if (!describe(k)) return false;
        const index arena = choose_capacity();
        if (arena > f_.stack_room) return false;
        arena_ = static_cast<std::byte*>(__builtin_alloca_with_align(arena + 1, 8 * line_bytes));
        for (int level = 0; level < row_level_; ++level) extents_[level] = 1;
        // Where planes or rows are read more than once, a strip of each stays in the cache until then.
        const index strip =
            (period_ > 0 || (row_level_ > 0 && stage_.is_stencil)) && rows_ * columns_ > most_strip_elements
                ? round_up(greater_of(most_strip_elements / columns_, 16), loop_.wide.rows)
                : rows_;
        index counts[most_levels];
        for (int level = 0; level < row_level_; ++level) counts[level] = whole_.extents[level];
        if (most_planes_ > 1) counts[row_level_ - 1] = parts_of(counts[row_level_ - 1], most_planes_);
        for (index y = 0; y < rows_; y += strip)
            walk(
                row_level_, counts, [](int, index) {},
                [&](const index* at) { run_plane(at, y, lesser_of(y + strip, rows_)); });
        return true;
    }

private:
    using peeled = peeled_operand;

    /// Whether no border and no jump falls within the block, as in most tiles. The operands are then placed.
    bool lies_evenly() {
        for (int k = 0; k < count_; ++k) {
            const loop_operand& o = f_.code.lowered.operand(loop_, k);
            places_[k] = whole_.operands[k];
            for (int level = 0; level < loop_.kept; ++level) {
                const mapped_level& map = maps_[level * count_ + k];
                index& stride = strides_[level * count_ + k] = whole_.strides[level * count_ + k];
                if (map.locate == nullptr) continue;
                const run r = map.locate(f_, map.first);
                const bool is_column = level > row_level_;
                const index count = is_column
                                        ? columns_ + o.column_span
                                        : whole_.extents[level] + (level == row_level_ ? o.row_span : 0);
                if (r.is_outside != 0 || r.length < count || (is_column && r.slope != o.step)) return false;
                places_[k].data += r.position * stride * (is_column ? whole_.channels : 1);
                if (!is_column) stride *= r.slope;
            }
        }
        return true;
    }

    void run_loop(const index* extents) const {
        const block part{places_,           extents,        strides_,         whole_.channels,
                         whole_.prefetches, whole_.streams, whole_.may_repeat};
        f_.code.loops[nest_.loop].run(&part);
    }

    bool describe(int k) {
        const loop_operand& o = f_.code.lowered.operand(loop_, k);
        peeled& own = operands_[k];
        const mapped_level& columns = maps_[(row_level_ + 1) * count_ + k];
        places_[k] = whole_.operands[k];
        strides_[(row_level_ + 1) * count_ + k] = whole_.strides[(row_level_ + 1) * count_ + k];
        own.pitch = whole_.strides[row_level_ * count_ + k], own.rows = &maps_[row_level_ * count_ + k];
        own.is_scalar = o.how < access::dense, own.has_column_map = columns.locate != nullptr;
        own.pixel = own.is_scalar ? bytes_of(o.type) : o.bytes() * whole_.channels;
        own.step = o.step,
        own.plane_pitch = row_level_ == 0 ? 0 : whole_.strides[(row_level_ - 1) * count_ + k];
        own.row_span = o.row_span, own.column_span = o.column_span;
        own.repeats = 1, own.start = 0;
        if (o.repeats > 1) take_repeats(k, o.repeats);
        own.may_be_staged = false;
        for (int level = 0; level < loop_.kept; ++level)
            own.may_be_staged = own.may_be_staged || maps_[level * count_ + k].locate != nullptr;
        if (!own.may_be_staged) return true;
        own.element_bytes = bytes_of(o.type), own.fill = &f_.p.operand(stage_, k).fill;
        const index width = columns_ + o.column_span;
        own.stretches = 0;
        for (index x = 0; x < width; ++own.stretches) {
            if (own.stretches == peeled::most_stretches) return false;
            run& r = own.across[own.stretches] =
                own.has_column_map ? columns.locate(f_, columns.first + x) : run{0, o.step, width};
            r.length = x += lesser_of(r.length, width - x);
            peels_columns_ = peels_columns_ || x < width || r.slope != o.step || r.is_outside != 0;
        }
        return true;
    }

    /// The loop reads repeated columns where they lie, if the block begins and ends with a whole group.
    void take_repeats(int k, index times) {
        const int at = (row_level_ + 1) * count_ + k;
        const run first = maps_[at].locate(f_, maps_[at].first);
        if (maps_[at].period != times || first.length != times || (columns_ & (times - 1)) != 0) return;
        peeled& own = operands_[k];
        own.repeats = times, own.start = first.position * own.pixel, own.has_column_map = false;
        strides_[at] = repeating_stride;
    }

    index staged_bytes(index rows, index columns) const {
        index bytes = 0;
        for (int k = 0; k < loop_.loads; ++k)
            if (const peeled& o = operands_[k]; o.may_be_staged)
                bytes += (rows + o.row_span) * o.staged_pitch(columns) + line_bytes;
        return bytes;
    }

    /// Chooses how much is staged at once, and returns its bytes. Short rows are staged whole. A copy is
    /// staged straight into its output.
    index choose_capacity() {
        period_ = common_period();
        is_short_ = peels_columns_ && staged_bytes(rows_, columns_) <= small_block_bytes;
        for (int k = 0; k < loop_.loads && period_ == 0; ++k) {
            const peeled& o = operands_[k];
            const bool has_even_middle =
                !peels_columns_ && (o.rows->locate == nullptr ||
                                    (rows_ >= least_peeled_rows && f_.p.operand(stage_, k).scattered == 0));
            is_short_ = is_short_ || (o.may_be_staged && !o.is_scalar && !has_even_middle &&
                                      columns_ * o.pixel <= short_row_bytes);
        }
        most_rows_ = rows_, most_columns_ = columns_;
        if (copies_to_output())
            return is_short_ = true,
                   choose_planes(most_staging_bytes, rows_ * operands_[0].staged_pitch(columns_)), 0;
        if (period_ > 0 && has_even_planes()) return choose_planes(most_strip_elements, rows_ * columns_), 0;
        const index budget = lesser_of(most_staging_bytes, f_.stack_room), step = loop_.wide.rows;
        if (is_short_ && staged_bytes(rows_, columns_) <= budget)
            return choose_planes(budget, staged_bytes(rows_, columns_));
        // Long rows go a few at a time, so that their ends find them still in the cache.
        const index width = is_short_ ? columns_ : lesser_of(columns_, 2 * unit_);
        const index fixed = staged_bytes(step - 1, width), each = staged_bytes(step, width) - fixed;
        most_rows_ =
            greater_of(lesser_of((budget - fixed) / each, most_strip_elements / columns_) / step, 1) * step;
        const index least = staged_bytes(2 * step - 1, unit_);
        most_columns_ = is_short_ ? columns_ : greater_of(budget / least, 1) * unit_;
        return greater_of(staged_bytes(most_rows_ + step - 1, width),
                          staged_bytes(2 * step - 1, most_columns_));
    }

    /// That of the operands whose rows are repeated, if they agree and no other rows or columns are uneven.
    /// Else 0.
    index common_period() const {
        index period = 0;
        for (int k = 0; k < loop_.loads; ++k) {
            const peeled& o = operands_[k];
            if (o.has_column_map || o.row_span > 0) return 0;
            if (o.rows->locate == nullptr) continue;
            if (o.rows->period <= 0 || (period != 0 && period != o.rows->period)) return 0;
            period = o.rows->period;
        }
        return period <= most_phases && !copies_to_output() ? period : 0;
    }

    bool has_even_planes() const {
        for (int at = 0; at < row_level_ * count_; ++at)
            if (maps_[at].locate != nullptr) return false;
        return true;
    }

    /// Rows that lie a period apart are even in every operand. Returns false if a plane is all border.
    bool run_phases(index first, index stop) {
        for (int k = 0; k < loop_.loads; ++k)
            if (operands_[k].plane == nullptr) return false;
        index* const pitches = strides_ + row_level_ * count_;
        for (index y = first; y < lesser_of(first + period_, stop); ++y) {
            for (int k = 0; k < count_; ++k) {
                const peeled& o = operands_[k];
                places_[k].data = o.plane + o.locate_row(f_, y).position * o.pitch;
                pitches[k] = o.rows->locate == nullptr ? period_ * o.pitch : o.pitch;
                if (row_level_ > 0) pitches[k - count_] = o.plane_pitch;
            }
            extents_[row_level_] = parts_of(stop - y, period_);
            extents_[row_level_ + 1] = whole_.extents[row_level_ + 1];
            run_loop(extents_);
        }
        return true;
    }

    bool copies_to_output() const {
        return stage_.is_copy && !operands_[0].is_scalar && operands_[0].step == 1 &&
               operands_[0].repeats == 1;
    }

    /// Many tiny planes share the work of finding their borders. Returns the size of as many as are taken at
    /// once.
    index choose_planes(index budget, index each) {
        const index least = 2 + rows_ / rows_per_plane_start;
        bool are_even = row_level_ > 0 && whole_.extents[row_level_ - 1] >= least && least * each <= budget;
        for (int k = 0; k < loop_.loads && are_even; ++k)
            are_even = maps_[(row_level_ - 1) * count_ + k].locate == nullptr;
        if (are_even) most_planes_ = lesser_of(budget / greater_of(each, 1), whole_.extents[row_level_ - 1]);
        return most_planes_ * each;
    }

    void find_planes(const index* at) {
        const index first = row_level_ == 0 ? 0 : at[row_level_ - 1] * most_planes_;
        if (most_planes_ > 1)
            planes_ = extents_[row_level_ - 1] =
                lesser_of(most_planes_, whole_.extents[row_level_ - 1] - first);
        for (int k = 0; k < count_; ++k) {
            std::byte* plane = whole_.operands[k].data + operands_[k].start;
            for (int level = 0; level < row_level_ && plane != nullptr; ++level) {
                const mapped_level& map = maps_[level * count_ + k];
                const index i = level + 1 == row_level_ ? first : at[level];
                const run r = map.locate == nullptr ? run{i, 1, 1} : map.locate(f_, map.first + i);
                plane = r.is_outside != 0 ? nullptr : plane + r.position * whole_.strides[level * count_ + k];
            }
            operands_[k].plane = plane;
        }
    }

    void run_plane(const index* at, index first, index stop) {
        find_planes(at);
        if (period_ > 0 && run_phases(first, stop)) return;
        const index step = loop_.wide.rows;
        for (index y = first, rows = 0; y < stop; y += rows) {
            // Too few rows for a wide step are made up with some that are done.
            if (stop - y < step && stop - y > 1 && stop >= step && whole_.may_repeat) y = stop - step;
            const index most = peels_columns_ || is_short_ ? most_rows_ : stop;
            rows = stop - y < most + step ? stop - y : most;
            const index even = is_short_ ? 0 : even_rows(y);
            if (!is_short_ && even < rows) rows = even >= step ? even - even % step : lesser_of(rows, step);
            run_rows(y, rows, even >= rows);
        }
    }

    /// How many rows from `y` lie evenly in every operand.
    index even_rows(index y) {
        index even = endless;
        for (int k = 0; k < loop_.loads; ++k) {
            peeled& o = operands_[k];
            if (!o.may_be_staged) continue;
            o.down = o.locate_row(f_, y);
            even = lesser_of(even, o.down.is_outside != 0 ? 0 : o.down.length - o.row_span);
        }
        return even;
    }

    void run_rows(index y, index rows, bool are_even) {
        for (index x = 0, columns = 0; x < columns_; x += columns) {
            columns = columns_ - x;
            index adjacent = are_even ? columns : 0, unused = 0;
            for (int k = 0; k < loop_.loads && are_even; ++k)
                if (operands_[k].has_column_map)
                    adjacent = lesser_of(adjacent, operands_[k].even_columns(x, unused));
            if (!are_even)
                columns = lesser_of(columns, most_columns_);
            else if (adjacent < columns)
                columns = adjacent >= unit_ ? adjacent & -unit_ : columns < 2 * unit_ ? columns : unit_;
            run_block(y, rows, x, columns, are_even);
        }
    }

    void run_block(index y, index rows, index x, index columns, bool are_even) {
        std::byte* arena = arena_;
        index* const pitches = strides_ + row_level_ * count_;
        for (int k = count_ - 1; k >= 0; --k) {
            const peeled& o = operands_[k];
            const index step = whole_.strides[(row_level_ + 1) * count_ + k] * whole_.channels;
            const index first = quotient_of(x, o.repeats);
            index position = first, plane_pitch = o.plane_pitch;
            if (!o.may_be_staged || (o.lies_flat() && !copies_to_output())) {
                places_[k].data = o.plane + (y * o.pitch + first * step), pitches[k] = o.pitch;
            } else if (are_even && (!o.has_column_map || o.even_columns(x, position) >= columns)) {
                places_[k].data = o.plane + (o.down.position * o.pitch + position * step);
                pitches[k] = o.down.slope * o.pitch;
            } else if (copies_to_output()) {
                return o.copy(f_, {y, rows, x, columns, planes_, places_[1].data, pitches[1],
                                   operands_[1].plane_pitch});
            } else {
                pitches[k] = o.staged_pitch(columns), plane_pitch = (rows + o.row_span) * pitches[k];
                places_[k].data = arena + (o.step < 0 ? pitches[k] - o.pixel : o.lead_in());
                o.copy(f_, {y, rows + o.row_span, o.is_scalar ? 0 : first,
                            o.is_scalar ? 1 : quotient_of(columns, o.repeats) + o.column_span, planes_,
                            places_[k].data, pitches[k], plane_pitch});
                arena += planes_ * plane_pitch + line_bytes;
            }
            if (row_level_ > 0) pitches[k - count_] = plane_pitch;
        }
        extents_[row_level_] = rows, extents_[row_level_ + 1] = columns * whole_.channels;
        run_loop(extents_);
    }

    const frame& f_;
    const nest& nest_;
    const loop& loop_;
    const stage& stage_;
    const block& whole_;
    const mapped_level* maps_;
    int count_, row_level_;
    index rows_, columns_;
    index unit_;                      // of the columns
    index most_rows_, most_columns_;  // at once, and of a block whose rows are staged
    index most_planes_ = 1, planes_ = 1;
    index period_ = 0;
    bool is_short_ = false, peels_columns_ = false;
    peeled* operands_;
    block_operand* places_;
    index* strides_;
    std::byte* arena_;
    index extents_[most_levels];
};

}  // namespace kiln::KILN_DETAIL
