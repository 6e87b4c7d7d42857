// Runs a stage that stores what it computes, block by block.
#pragma once

#include "kiln/emit/run_block.hpp"
#include "kiln/window/parallel.hpp"

namespace kiln::detail {

class map_driver {
public:
    explicit map_driver(loop_order& loops) : loops_(loops), s_(loops.s), unit_(greater_of(s_.wide.lanes, 16)) {}

    void run() {
        const bool transposes = choose_axes();
        const staging_need need(loops_);
        choose_block(need, transposes);
        index outer[max_rank];
        for (int axis = 0; axis < loops_.whole.rank; ++axis)
            outer[axis] = axis == loops_.row || axis == loops_.column || axis == loops_.channel ? 1 : loops_.extent(axis);
        const index arena = s_.is_copy ? 0 : need.bytes(rows_, lesser_of(staged_columns_, loops_.extent(loops_.column)));
        block_runner::with(loops_, arena, [&](block_runner& runner) {
            index extents[max_rank];
            for (int i = 0; i < loops_.count; ++i) extents[i] = outer[loops_.axes[i]];
            const auto step = [&](int i, index by) { at_[loops_.axes[i]] += by; };
            walk(loops_.count, extents, step, [&](const index*) { run_plane(runner); });
        });
        if (streams_) loops_.f.code.fence();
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

    void choose_block(const staging_need& need, bool transposes) {
        const index rows = loops_.extent(loops_.row);
        const index columns = loops_.extent(loops_.column);
        bool scatters_rows = false;
        bool scatters_columns = false;
        for (int k = 0; k < s_.loads; ++k) {
            const axis_set scattered = loops_.operands[k].irregular & loops_.operands[k].operand->scattered;
            scatters_rows = scatters_rows || (loops_.row != none && has_axis(scattered, loops_.row));
            scatters_columns = scatters_columns || (loops_.column != none && has_axis(scattered, loops_.column));
            has_borders_ = has_borders_ || loops_.operands[k].irregular != 0;
        }
        is_staged_ = need.has_staged_operand;
        if (s_.is_copy) {
            rows_ = scatters_columns ? 32 : rows;
            has_borders_ = false;
            return;
        }
        // Long rows go a few at a time, so that a tail finds its row still in the cache.
        rows_ = columns % s_.wide.lanes == 0 && !has_borders_ ? rows : greater_of(4096 / columns, 1);
        rows_ = lesser_of(rows_, need.rows_for(is_staged_ || has_borders_ ? columns : 0));
        if (transposes || scatters_columns) rows_ = greater_of(rows_, 16);
        else if (scatters_rows && columns >= 2 * unit_) rows_ = 1;
        rows_ = lesser_of(greater_of(rows_ / s_.wide.rows, 1) * s_.wide.rows, rows);
        staged_columns_ = need.columns_for(rows_, unit_);
        streams_ = loops_.f.streams && !is_staged_output() && loops_.f.p.buffers[loops_.operands[s_.loads].operand->buffer].kind == buffer_kind::result;
        // Rows whose alignment differs are aligned one by one.
        if (streams_ && !s_.is_stencil && !transposes && columns >= 1024 && loops_.stride(s_.loads, loops_.row) % line_bytes != 0) rows_ = 1;
    }

    bool is_staged_output() const { return is_always_staged(loops_, s_.loads); }

    void run_plane(block_runner& runner) {
        const index rows = loops_.extent(loops_.row);
        const index columns = loops_.extent(loops_.column);
        index unused = 0;
        index& y = loops_.row == none ? unused : at_[loops_.row];
        index& x = loops_.column == none ? unused : at_[loops_.column];
        for (index row = 0; row < rows; row += rows_) {
            block_place place{at_, lesser_of(rows_, rows - row), 0};
            for (index column = 0; column < columns; column += place.columns) {
                x = column, y = loops_.row == none ? y : row;
                place.columns = columns_from(column, place.rows, columns - column);
                runner.store(place, streams_);
            }
        }
    }

    /// Cuts a row into blocks such that few columns near a border are staged, and the others are read in place.
    index columns_from(index column, index rows, index left) const {
        index even = endless;
        bool is_staged = is_staged_;
        for (int k = 0; has_borders_ && k < s_.loads; ++k) {
            const placed_operand& o = loops_.operands[k];
            for (int axis = 0; o.irregular >> axis != 0; ++axis) {
                if (!has_axis(o.irregular, axis) || (axis == loops_.column && has_axis(o.operand->scattered, axis))) continue;
                const detail::run r = locate_slots(loops_.f, *o.operand, o.buffer_axis[axis], loops_.whole.start[axis] + at_[axis]);
                if (axis == loops_.column) even = lesser_of(even, r.length - o.operand->column_span);
                is_staged = is_staged || r.is_outside || (axis == loops_.column && r.slope != 1) ||
                            (axis == loops_.row && r.length < rows + o.operand->row_span);
            }
        }
        index columns = lesser_of(even >= left ? left : greater_of(even / unit_, 1) * unit_, left);
        if (is_staged) columns = lesser_of(columns, staged_columns_);
        if (streams_ && loops_.channel == none && left > 4 * unit_) {
            // The first block ends where the output is aligned.
            const placed_operand& o = loops_.operands[s_.loads];
            auto address = reinterpret_cast<std::uintptr_t>(o.data);
            for (int axis = 0; axis < loops_.whole.rank; ++axis) address += at_[axis] * o.strides[axis];
            const auto head = static_cast<index>((0 - address) % line_bytes) / o.bytes;
            if (head > 0 && column == 0) columns = lesser_of(columns, head);
        }
        return columns;
    }

    loop_order& loops_;
    const stage& s_;
    index unit_;  // of a block's columns
    index at_[max_rank] = {};
    index rows_ = 1, staged_columns_ = endless;
    bool is_staged_ = false, has_borders_ = false, streams_ = false;
};

inline void run_map(const frame& f, const stage& s, const box& b) {
    // A result that is smaller than the others of its stage is stored in some boxes and dropped in the rest.
    for (int k = s.loads; k < s.operands() && s.stores > 1; ++k) {
        for (int axis = 0; axis < b.rank; ++axis) {
            const index inside = f.extent(f.p.operand(s, k).buffer, axis) - b.start[axis];
            if (inside <= 0 || inside >= b.extent[axis]) continue;
            box part = b;
            part.extent[axis] = inside;
            run_map(f, s, part);
            part.start[axis] += inside, part.extent[axis] = b.extent[axis] - inside;
            return run_map(f, s, part);
        }
    }
    auto* const placed = static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand)));
    loop_order loops(f, s, b, placed);
    if (s.kind != stage_kind::count) return map_driver(loops).run();
    f.code.stages[&s - f.p.stages.begin()].count(placed->data, placed->strides[0], b.start[0], b.extent[0]);
}

inline index volume_of(const box& b) {
    index volume = 1;
    for (int axis = 0; axis < b.rank; ++axis) volume = checked_product(volume, b.extent[axis]);
    return volume;
}

inline void run_map(const frame& f, const stage& s, const box& b, executor_ref workers) {
    const index tasks = workers.concurrency() == 1 ? 1 : lesser_of(workers.concurrency(), volume_of(b) / f.p.least.task);
    if (tasks <= 1) return run_map(f, s, b);
    box counts = b;
    if (s.channel_axis != none) counts.extent[s.channel_axis] = 1;
    const work_split split = choose_split({counts.extent, static_cast<std::size_t>(b.rank)}, tasks);
    workers.run(split.tasks, [&](int task) {
        const interval share = balanced_part(b.extent[split.axis], task, split.tasks);
        box part = b;
        part.start[split.axis] += share.start, part.extent[split.axis] = share.stop - share.start;
        run_map(f, s, part);
    });
}

}  // namespace kiln::detail
