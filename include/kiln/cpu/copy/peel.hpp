// Runs a map whose loads have borders, or whose rows are gathered. What lies evenly in memory is read where
// it is. The rest is peeled off: it is copied to the stack, and the same loop runs on the copy.
#pragma once

#include <new>

#include "kiln/cpu/copy/peeled_operand.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

class peeler {
public:
    /// `maps` is laid out as the block's strides are. Returns false, having done nothing, if the columns have
    /// too many borders or the stack too little room.
    KILN_LAUNCHER static bool run_all(const frame& f, int id, const block& whole, const mapped_level* maps) {
        peeler p(f, id, whole, maps);
        p.operands_ = static_cast<operand*>(__builtin_alloca(p.count_ * sizeof(operand)));
        p.places_ = static_cast<block_operand*>(__builtin_alloca(p.count_ * sizeof(block_operand)));
        p.strides_ = static_cast<index*>(__builtin_alloca(p.count_ * p.loop_.kept * sizeof(index)));
        if (p.lies_evenly()) return p.run_loop(whole.extents), true;
        for (int k = 0; k < p.count_; ++k)
            if (!p.describe(k)) return false;
        const index arena = p.choose_capacity();
        if (arena > f.stack_room) return false;
        p.arena_ = static_cast<std::byte*>(__builtin_alloca_with_align(arena + 1, 8 * line_bytes));
        p.run_strips();
        return true;
    }

private:
    static constexpr int most_stretches = 5;
    static constexpr mapped_level even_level{};

    struct operand : peeled_operand {
        using peeled_operand::peeled_operand;

        index repeats = 1;  // the columns that the loop spreads each pixel over
        index start = 0;    // the bytes of each row that such a block skips
        bool may_be_staged = false;
        run rows, columns;  // if it may be: from the present block's first

        index even_rows() const { return rows.is_outside != 0 ? 0 : rows.length - row_span; }
        index even_columns() const {
            return columns.slope == step && columns.is_outside == 0 ? columns.length - column_span : 0;
        }
    };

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

    /// Whether no border and no jump falls within the block, as in most tiles. The operands are then placed.
    bool lies_evenly() {
        for (int k = 0; k < count_; ++k) {
            const loop_operand& o = f_.code.lowered.operand(loop_, k);
            places_[k] = whole_.operands[k];
            for (int level = 0; level < loop_.kept; ++level) {
                const mapped_level& map = maps_[level * count_ + k];
                index& stride = strides_[level * count_ + k] = whole_.strides[level * count_ + k];
                if (map.is_even()) continue;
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
        const block part{places_,
                         extents,
                         strides_,
                         whole_.channels,
                         whole_.prefetches,
                         whole_.streams,
                         whole_.may_repeat && !ends_within_repeat_};
        f_.code.loops[nest_.loop].run(&part);
    }

    bool describe(int k) {
        const loop_operand& o = f_.code.lowered.operand(loop_, k);
        operand& own = *new (operands_ + k) operand(loop_, o, f_.p.operand(stage_, k), whole_, maps_, k);
        places_[k] = whole_.operands[k];
        strides_[(row_level_ + 1) * count_ + k] = whole_.strides[(row_level_ + 1) * count_ + k];
        for (int level = loop_.kept - 1; level >= 0 && k < loop_.loads && !own.may_be_staged; --level)
            own.may_be_staged = !maps_[level * count_ + k].is_even();
        if (o.repeats > 1) take_repeats(k, o.repeats);
        if (own.across->is_even()) return true;
        // One cycle is enough, since its copy is then repeated.
        const index width = own.across->cycle > 0 && own.step == 1 ? lesser_of(own.across->cycle, columns_)
                                                                   : columns_ + own.column_span;
        for (index x = 0, stretches = 0; x < width; x += lesser_of(own.columns.length, width - x)) {
            if (++stretches > most_stretches) return false;
            own.columns = own.locate_column(f_, x);
            peels_columns_ = peels_columns_ || own.even_columns() < columns_;
        }
        return true;
    }

    /// The loop reads repeated columns where they lie, if the block begins with a whole group. A step that
    /// went back from a ragged end would begin within one.
    void take_repeats(int k, index times) {
        operand& own = operands_[k];
        const run first = own.locate_column(f_, 0);
        if (own.across->period != times || first.length != times) return;
        ends_within_repeat_ = ends_within_repeat_ || (columns_ & (times - 1)) != 0;
        unit_ = greater_of(unit_, times);
        own.repeats = times, own.start = first.position * own.pixel, own.across = &even_level;
        strides_[(row_level_ + 1) * count_ + k] = repeating_stride;
    }

    index staged_bytes(index rows, index columns) const {
        index bytes = 0;
        for (int k = 0; k < loop_.loads; ++k)
            if (operands_[k].may_be_staged) bytes += operands_[k].staged_bytes(1, rows, columns);
        return bytes;
    }

    /// Chooses how much is staged at once, and returns its bytes. Short rows are staged whole. A copy is
    /// staged straight into its output.
    index choose_capacity() {
        const index budget = lesser_of(most_staging_bytes, f_.stack_room), step = loop_.wide.rows;
        const operand& first = operands_[0];
        copies_to_output_ = stage_.is_copy && !first.is_scalar && first.step == 1 && first.repeats == 1;
        most_rows_ = rows_, most_columns_ = columns_;
        if (choose_phases()) return choose_phase_columns(budget);
        const index plane = staged_bytes(rows_, columns_);
        is_short_ = copies_to_output_ || (peels_columns_ && plane <= budget) || has_short_rows();
        if (copies_to_output_) return choose_planes(most_staging_bytes / plane), 0;
        if (is_short_ && plane <= budget) return choose_planes(budget / plane), most_planes_ * plane;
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

    bool has_short_rows() const {
        for (int k = 0; k < loop_.loads; ++k) {
            const operand& o = operands_[k];
            const bool has_even_middle =
                !peels_columns_ &&
                (o.down->is_even() || (rows_ >= least_peeled_rows && f_.p.operand(stage_, k).scattered == 0));
            if (o.may_be_staged && !o.is_scalar && !has_even_middle && columns_ * o.pixel <= short_row_bytes)
                return true;
        }
        return false;
    }

    /// Behind a `repeat` or a `tile`, rows that lie a period apart are even in every load. A short pattern
    /// along them is then the same in all, so it is staged as one row.
    bool choose_phases() {
        index phases = 0, pattern = 0;
        bool has_cycles = false;
        for (int k = 0; k < loop_.loads; ++k) {
            const operand& o = operands_[k];
            const index own = greater_of(o.down->period, o.down->cycle);
            if (o.row_span > 0 || (!o.down->is_even() && own == 0) ||
                (own > 1 && phases > 1 && own != phases))
                return false;
            phases = greater_of(phases, own), has_cycles = has_cycles || o.down->cycle > 0;
            if (o.across->is_even()) continue;
            const bool has_one_row = o.down->cycle > 0 || o.pitch == 0 || rows_ == 1;
            if (!o.across->has_many_cycles(columns_) || !has_one_row) return false;
            pattern = o.across->cycle;
        }
        const bool suits =
            pattern > 0 || (has_cycles ? rows_ >= least_cycles * phases
                                       : phases > 0 && phases <= most_phases && !copies_to_output_);
        if (suits) phases_ = greater_of(phases, 1), pattern_ = pattern, copies_to_output_ = false;
        return suits;
    }

    /// Returns the bytes that are staged: a row of each pattern, and of each plane that may be all border.
    index choose_phase_columns(index budget) {
        if (pattern_ == 0 && has_even_planes())
            return choose_planes(most_strip_elements / (rows_ * columns_)), 0;
        const index least = greater_of(line_bytes, unit_), cycles = least * greater_of(pattern_, 1);
        const index unit = staged_bytes(1, cycles) <= budget ? cycles : least;
        most_columns_ = lesser_of(columns_, greater_of(budget / staged_bytes(1, unit), 1) * unit);
        return staged_bytes(1, most_columns_);
    }

    bool has_even_planes() const {
        for (int at = 0; at < row_level_ * count_; ++at)
            if (!maps_[at].is_even()) return false;
        return true;
    }

    /// Small planes share the work of finding their borders, up to `most` at a time.
    void choose_planes(index most) {
        if (row_level_ > 0 && most > 1) most_planes_ = lesser_of(most, whole_.extents[row_level_ - 1]);
    }

    /// Where planes or rows are read more than once, a strip of each stays in the cache until then.
    void run_strips() {
        const bool rereads = phases_ > 1 || (row_level_ > 0 && stage_.is_stencil);
        const index strip =
            rereads && rows_ * columns_ > most_strip_elements
                ? round_up(greater_of(most_strip_elements / columns_, greater_of(8 * phases_, 16)),
                           loop_.wide.rows)
                : rows_;
        for (int level = 0; level < row_level_; ++level) extents_[level] = 1;
        const index all = row_level_ == 0 ? 1 : whole_.extents[row_level_ - 1];
        for (index y = 0; y < rows_; y += strip)
            walk(
                static_cast<int>(greater_of(row_level_ - 1, 0)), whole_.extents, [](int, index) {},
                [&](const index* at) {
                    for (index first = 0; first < all; first += planes_) {
                        planes_ = lesser_of(most_planes_, all - first);
                        find_planes(at, first);
                        run_plane(y, lesser_of(y + strip, rows_));
                    }
                });
    }

    /// Leaves `planes_` with those from `first` on that lie evenly in every operand.
    void find_planes(const index* outer, index first) {
        for (int k = 0; k < count_; ++k) {
            operand& o = operands_[k];
            o.plane = whole_.operands[k].data + o.start;
            for (int level = 0; level < row_level_ && o.plane != nullptr; ++level) {
                const mapped_level& map = maps_[level * count_ + k];
                const bool is_last = level + 1 == row_level_;
                const index i = is_last ? first : outer[level], stride = whole_.strides[level * count_ + k];
                const run r = map.is_even() ? run{i, 1, endless} : map.locate(f_, map.first + i);
                o.plane = r.is_outside != 0 ? nullptr : o.plane + r.position * stride;
                if (is_last) planes_ = lesser_of(planes_, r.length), o.plane_pitch = r.slope * stride;
            }
        }
        if (row_level_ > 0) extents_[row_level_ - 1] = planes_;
    }

    void run_plane(index first, index stop) {
        const index step = loop_.wide.rows, end = phases_ > 0 ? lesser_of(first + phases_, stop) : stop;
        for (index y = first, rows = 0; y < end; y += phases_ > 0 ? 1 : rows) {
            // Too few rows for a wide step are made up with some that are done.
            if (phases_ == 0 && stop - y < step && stop - y > 1 && stop >= step && whole_.may_repeat)
                y = stop - step;
            const index even = locate_rows(y), most = peels_columns_ || is_short_ ? most_rows_ : stop;
            rows = phases_ > 0 ? parts_of(stop - y, phases_) : stop - y < most + step ? stop - y : most;
            if (!is_short_ && phases_ == 0 && even < rows)
                rows = even >= step ? even - even % step : lesser_of(rows, step);
            run_rows(y, rows, even >= rows && !is_short_ && phases_ == 0);
        }
    }

    index slope_of_phase(const mapped_level& rows) const {
        if (rows.cycle > 0) return 0;
        return rows.period == phases_ ? 1 : phases_;
    }

    /// Returns how many rows from `y`, or of its phase, lie evenly in every operand.
    index locate_rows(index y) {
        index even = endless;
        for (int k = 0; k < loop_.loads; ++k) {
            operand& o = operands_[k];
            if (!o.may_be_staged) continue;
            o.rows = o.locate_row(f_, y);
            if (phases_ > 0) o.rows.length = endless, o.rows.slope = slope_of_phase(*o.down);
            even = lesser_of(even, o.even_rows());
        }
        return even;
    }

    void run_rows(index y, index rows, bool cuts_at_borders) {
        for (index x = 0, columns = 0; x < columns_; x += columns) {
            index even = columns = columns_ - x;
            for (int k = 0; k < loop_.loads; ++k) {
                operand& o = operands_[k];
                if (o.across->is_even()) continue;
                o.columns = o.locate_column(f_, x);
                even = lesser_of(even, o.even_columns());
            }
            if (!cuts_at_borders)
                columns = lesser_of(columns, most_columns_);
            else if (even < columns)
                columns = even >= unit_ ? even & -unit_ : columns < 2 * unit_ ? columns : unit_;
            run_block({planes_, y, rows, x, columns});
        }
    }

    void run_block(const peeled_part& part) {
        if (copies_to_output_) return operands_[0].copy(f_, part, in_place(1, part));
        index* const pitches = strides_ + row_level_ * count_;
        std::byte* room = arena_;
        for (int k = 0; k < count_; ++k) {
            const laid_planes laid = operands_[k].may_be_staged ? fetch(k, part, room) : in_place(k, part);
            places_[k].data = laid.data, pitches[k] = laid.pitch;
            if (row_level_ > 0) pitches[k - count_] = laid.plane_pitch;
        }
        extents_[row_level_] = part.rows, extents_[row_level_ + 1] = part.columns * whole_.channels;
        run_loop(extents_);
    }

    laid_planes in_place(int k, const peeled_part& part) const {
        return in_place(k, part.y, greater_of(phases_, 1), part.x);
    }

    laid_planes in_place(int k, index row, index slope, index column) const {
        const operand& o = operands_[k];
        const index stride = whole_.strides[(row_level_ + 1) * count_ + k] * whole_.channels;
        return {o.plane + (row * o.pitch + column * stride), slope * o.pitch, o.plane_pitch};
    }

    /// Stages the part in `room`, unless it lies evenly. A pattern's row stays there for the next block.
    laid_planes fetch(int k, peeled_part part, std::byte*& room) const {
        const operand& o = operands_[k];
        const bool is_even =
            o.even_rows() >= part.rows && (o.across->is_even() || o.even_columns() >= part.columns);
        const index rows = phases_ > 0 ? 1 : part.rows, columns = phases_ > 0 ? most_columns_ : part.columns;
        std::byte* const own = room;
        if (!is_even || pattern_ > 0) room += o.staged_bytes(planes_, rows, columns);
        const index x = quotient_of(part.x, o.repeats);
        if (is_even)
            return in_place(k, o.rows.position, o.rows.slope, o.across->is_even() ? x : o.columns.position);
        laid_planes to = o.lay_out(own, rows, columns);
        if (phases_ > 0) to.pitch = 0;
        if (phases_ == 0 || x == 0 || (o.across->cycle > 0 && columns % o.across->cycle != 0))
            o.copy(f_, {planes_, part.y, rows, x, quotient_of(part.columns + o.repeats - 1, o.repeats)}, to);
        return to;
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
    index phases_ = 0;   // if the rows are taken by phase
    index pattern_ = 0;  // the cycle of some load's columns
    bool is_short_ = false, peels_columns_ = false, copies_to_output_ = false, ends_within_repeat_ = false;
    operand* operands_;
    block_operand* places_;
    index* strides_;
    std::byte* arena_;
    index extents_[most_levels];
};

}  // namespace kiln::KILN_DETAIL
