// Runs a stage that stores what it computes, block by block.
#pragma once

#include "kiln/emit/run_block.hpp"
#include "kiln/window/parallel.hpp"

namespace kiln::KILN_DETAIL {

class map_driver {
public:
    explicit map_driver(loop_order& loops)
        : loops_(loops), s_(loops.s), unit_(greater_of(s_.wide.lanes, 16)) {}

    void run() {
        const bool transposes = choose_axes();
        loops_.aim_prefetches();
        const staging_need need(loops_);
        choose_block(need, transposes);
        index outer[max_rank];
        for (int axis = 0; axis < loops_.whole.rank; ++axis)
            outer[axis] = axis == loops_.row || axis == loops_.column || axis == loops_.channel
                              ? 1
                              : loops_.extent(axis);
        const index arena = s_.is_copy ? 0
                                       : need.bytes(rows_ + s_.wide.rows - 1,
                                                    lesser_of(staged_columns_, loops_.extent(loops_.column)));
        block_runner::with(loops_, arena, [&](block_runner& runner) {
            index extents[max_rank];
            for (int i = 0; i < loops_.count; ++i) extents[i] = outer[loops_.axes[i]];
            const auto step = [&](int i, index by) { at_[loops_.axes[i]] += by; };
            const index rows = loops_.extent(loops_.row);
            const index strip = strip_rows();
            for (index row = 0; row < rows; row += strip)
                walk(loops_.count, extents, step,
                     [&](const index*) { run_rows(runner, {row, lesser_of(row + strip, rows)}); });
        });
        if (stores_ != store_mode::cached) loops_.f.code.fence();
    }

private:
    /// Returns whether some operand is densest along the rows.
    bool choose_axes() {
        if (s_.is_stencil) {
            loops_.row = s_.row_axis, loops_.column = s_.column_axis, loops_.channel = s_.channel_axis;
            return false;
        }
        loops_.sort_axes(s_.loads);
        loops_.merge_axes(~0U);
        loops_.column = loops_.innermost(~0U);
        if (loops_.column == none) return false;
        loops_.row = loops_.innermost(~only_axis(loops_.column));
        // A few channels would leave most of a vector idle, so they become the rows.
        const index columns = loops_.extent(loops_.column);
        if (columns <= most_channels && gathers_pixels()) {
            loops_.channel = loops_.column, loops_.column = loops_.row;
            loops_.row = loops_.innermost(~only_axis(loops_.channel) & ~only_axis(loops_.column));
            return false;
        }
        if (columns <= most_channels && loops_.extent(loops_.row) >= 4 * columns) {
            const int channels = loops_.column;
            loops_.column = loops_.row, loops_.row = channels;
            return true;
        }
        for (int k = 0; k < s_.loads; ++k) {
            if (!loops_.is_strided(k) || loops_.denser_axis(k) == none) continue;
            loops_.row = loops_.denser_axis(k);
            return true;
        }
        return false;
    }

    /// Whether the axis outside the channels is scattered, and the output's pixels are dense.
    bool gathers_pixels() const {
        const index bytes = loops_.operands[s_.loads].bytes;
        if (loops_.stride(s_.loads, loops_.column) != bytes ||
            loops_.stride(s_.loads, loops_.row) != loops_.extent(loops_.column) * bytes)
            return false;
        for (int k = 0; k < s_.loads; ++k)
            if (loops_.is_irregular(k, loops_.row) &&
                has_axis(loops_.operands[k].operand->scattered, loops_.row))
                return true;
        return false;
    }

    void choose_block(const staging_need& need, bool transposes) {
        const index rows = loops_.extent(loops_.row);
        const index columns = loops_.extent(loops_.column);
        bool scatters_rows = false;
        bool scatters_columns = false;
        for (int k = 0; k < s_.loads; ++k) {
            const axis_set scattered = loops_.operands[k].irregular & loops_.operands[k].operand->scattered;
            scatters_rows = scatters_rows || (loops_.row != none && has_axis(scattered, loops_.row));
            if (loops_.column != none && has_axis(scattered, loops_.column)) {
                const index first = loops_.whole.start[loops_.column];
                const placed_operand& o = loops_.operands[k];
                if (!scattered_columns(loops_.f, *o.operand, o.buffer_axis[loops_.column],
                                       {first, first + columns}, 0, loops_.extent(loops_.channel))
                         .repeat())
                    scatters_columns = true;
            }
            has_borders_ = has_borders_ || loops_.operands[k].irregular != 0;
        }
        is_staged_ = need.has_staged_operand;
        if (s_.is_copy) {
            rows_ = scatters_columns ? 32 : rows;
            has_borders_ = false;
            return;
        }
        // Long rows go a few at a time, so that a tail finds its row still in the cache.
        rows_ = columns % s_.wide.lanes == 0 && !has_borders_
                    ? rows
                    : greater_of((has_borders_ ? 32768 : 4096) / columns, 1);
        rows_ = lesser_of(rows_, need.rows_for(is_staged_     ? columns
                                               : has_borders_ ? lesser_of(columns, unit_)
                                                              : 0));
        if (transposes || scatters_columns)
            rows_ = greater_of(rows_, transposes ? 16 : 24);
        else if (scatters_rows && columns >= 2 * unit_)
            rows_ = 1;
        rows_ = lesser_of(greater_of(rows_ / s_.wide.rows, 1) * s_.wide.rows, rows);
        staged_columns_ = need.columns_for(rows_, unit_);
        if (loops_.f.memory_use.streams) choose_stores(transposes);
    }

    void choose_stores(bool transposes) {
        const placed_operand& output = loops_.operands[s_.loads];
        if (loops_.f.p.buffers[output.operand->buffer].kind != buffer_kind::result ||
            is_always_staged(loops_, s_.loads))
            return;
        // Lines that several rows fill bit by bit would be flushed half empty.
        for (int k = s_.loads; k < s_.operands(); ++k)
            if (s_.wide.rows > 1 && s_.wide.lanes * loops_.operands[k].bytes < line_bytes) return;
        const index row_bytes = loops_.extent(loops_.column) * loops_.extent(loops_.channel) * output.bytes;
        const bool keeps_alignment = rows_ == 1 || loops_.stride(s_.loads, loops_.row) % line_bytes == 0;
        const bool is_long = row_bytes >= 64 * line_bytes;
        if (keeps_alignment && (is_long || (output_address() | row_bytes) % line_bytes == 0)) {
            stores_ = store_mode::streamed;
        } else if (s_.wide.rows == 1 && !transposes && is_long) {
            stores_ = store_mode::streamed, rows_ = 1;
        } else if (s_.wide.rows == 1 && !transposes && s_.stores == 1 && row_bytes >= 8 * line_bytes) {
            stores_ = store_mode::streamed_by_row;
        }
    }

    std::uintptr_t output_address() const {
        return reinterpret_cast<std::uintptr_t>(loops_.address(s_.loads, at_));
    }

    /// Ends a block where a border begins or ends, so that few rows are staged.
    index rows_from(index left) const {
        index rows = left < rows_ + s_.wide.rows ? left : rows_;
        for (int k = 0; has_borders_ && k < s_.loads; ++k) {
            const placed_operand& o = loops_.operands[k];
            if (!loops_.is_irregular(k, loops_.row) || has_axis(o.operand->scattered, loops_.row)) continue;
            const index even = run_at(o, loops_.row).length - o.operand->row_span;
            if (even < rows) rows = lesser_of(rows, greater_of(even / s_.wide.rows, 1) * s_.wide.rows);
        }
        return rows;
    }

    detail::run run_at(const placed_operand& o, int axis) const {
        return locate_slots(loops_.f, *o.operand, o.buffer_axis[axis], loops_.whole.start[axis] + at_[axis]);
    }

    /// Where planes are read more than once, as by a 3-D stencil, a strip of each stays in the cache until
    /// then.
    index strip_rows() const {
        constexpr index strip_elements = 16 * 1024;
        for (int k = 1; k < s_.loads && s_.is_stencil && loops_.count > 2; ++k)
            for (int earlier = 0; earlier < k; ++earlier)
                if (loops_.operands[k].operand->buffer == loops_.operands[earlier].operand->buffer)
                    return round_up(greater_of(strip_elements / loops_.extent(loops_.column), 16), rows_);
        return loops_.extent(loops_.row);
    }

    void run_rows(block_runner& runner, interval rows) {
        const index columns = loops_.extent(loops_.column);
        index unused = 0;
        index& y = loops_.row == none ? unused : at_[loops_.row];
        index& x = loops_.column == none ? unused : at_[loops_.column];
        block_place place{at_, 0, 0};
        for (index row = rows.start; row < rows.stop; row += place.rows) {
            y = row;
            place.rows = rows_from(rows.stop - row);
            for (index column = 0; column < columns; column += place.columns) {
                x = column;
                place.columns = columns_from(column, place.rows, columns - column);
                runner.store(place, stores_);
            }
        }
    }

    /// Cuts a row into blocks such that few columns near a border are staged, and the others are read in
    /// place.
    index columns_from(index column, index rows, index left) const {
        index even = endless;
        bool is_staged = is_staged_;
        for (int k = 0; has_borders_ && k < s_.loads; ++k) {
            const placed_operand& o = loops_.operands[k];
            for (int axis = 0; o.irregular >> axis != 0; ++axis) {
                // Once the block is staged anyway, only a border along the columns matters.
                const bool matters =
                    axis == loops_.column ? !has_axis(o.operand->scattered, axis) : !is_staged;
                if (!has_axis(o.irregular, axis) || !matters) continue;
                const detail::run r = run_at(o, axis);
                if (axis == loops_.column) even = lesser_of(even, r.length - o.operand->column_span);
                is_staged = is_staged || r.is_outside || (axis == loops_.column && r.slope != 1) ||
                            (axis == loops_.row && r.length < rows + o.operand->row_span);
            }
        }
        index columns = lesser_of(even >= left ? left : greater_of(even / unit_, 1) * unit_, left);
        if (is_staged) columns = lesser_of(columns, staged_columns_);
        if (stores_ == store_mode::streamed && loops_.channel == none && left > 4 * unit_) {
            // The first block ends where the output is aligned.
            const placed_operand& o = loops_.operands[s_.loads];
            const auto head = static_cast<index>((0 - output_address()) % line_bytes) / o.bytes;
            if (head > 0 && column == 0) columns = lesser_of(columns, head);
        }
        return columns;
    }

    loop_order& loops_;
    const stage& s_;
    index unit_;  // of a block's columns
    index at_[max_rank] = {};
    index rows_ = 1, staged_columns_ = endless;
    bool is_staged_ = false, has_borders_ = false;
    store_mode stores_ = store_mode::cached;
};

inline void run_map_alone(const frame& f, const stage& s, const box& b) {
    // A result that is smaller than the others of its stage is stored in some boxes and dropped in the rest.
    for (int k = s.loads; k < s.operands() && s.stores > 1; ++k) {
        for (int axis = 0; axis < b.rank; ++axis) {
            const index inside = f.extent(f.p.operand(s, k).buffer, axis) - b.start[axis];
            if (inside <= 0 || inside >= b.extent[axis]) continue;
            box part = b;
            part.extent[axis] = inside;
            run_map_alone(f, s, part);
            part.start[axis] += inside, part.extent[axis] = b.extent[axis] - inside;
            return run_map_alone(f, s, part);
        }
    }
    auto* const placed =
        static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand)));
    loop_order loops(f, s, b, placed);
    if (s.kind != stage_kind::count) return map_driver(loops).run();
    f.code_of(s).count(placed->data, placed->strides[0], b.start[0], b.extent[0]);
}

inline index volume_of(const box& b) {
    index volume = 1;
    for (int axis = 0; axis < b.rank; ++axis) volume = checked_product(volume, b.extent[axis]);
    return volume;
}

inline void run_map(const frame& f, const stage& s, const box& b, executor_ref workers) {
    const index tasks =
        workers.concurrency() == 1 ? 1 : lesser_of(workers.concurrency(), volume_of(b) / f.p.least.task);
    if (tasks <= 1) return run_map_alone(f, s, b);
    box counts = b;
    if (s.channel_axis != none) counts.extent[s.channel_axis] = 1;
    const work_split split = choose_split({counts.extent, static_cast<std::size_t>(b.rank)}, tasks);
    workers.run(split.tasks, [&](int task) {
        const interval share = balanced_part(b.extent[split.axis], task, split.tasks);
        box part = b;
        part.start[split.axis] += share.start, part.extent[split.axis] = share.stop - share.start;
        run_map_alone(f, s, part);
    });
}

}  // namespace kiln::KILN_DETAIL
