// Runs a stage that stores what it computes.
#pragma once

#include "kiln/cpu/copy/conform_map.hpp"
#include "kiln/window/parallel.hpp"

namespace kiln::KILN_DETAIL {

/// The short way for data that is in the cache and needs no staging.
inline bool run_as_one_block(const loop_order& loops) {
    if (loops.f.memory_use.prefetches || loops.count > 2) return false;
    const int column = loops.count > 0 ? loops.axes[loops.count - 1] : none;
    const int row = loops.count > 1 ? loops.axes[0] : none;
    if (row != none && loops.extent(column) <= most_channels) return false;
    auto* const operands =
        static_cast<block_operand*>(__builtin_alloca(2 * sizeof(block_operand) * loops.s.operands()));
    for (int k = 0; k < loops.s.operands(); ++k) {
        const placed_operand& o = loops.operands[k];
        const bool stays = loops.is_scalar_along(k, column);
        if (!o.operand->is_uniform && !stays && !loops.has_dense_columns(k, column)) return false;
        operands[k] = o.operand->is_uniform ? loops.uniform(k)
                                            : block_operand{o.data, loops.stride(k, row), stays ? 0 : 1};
    }
    call_loops(loops, operands, loops.extent(row), loops.extent(column), store_mode::cached);
    return true;
}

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
    if (s.kind == stage_kind::count)
        return f.code_of(s).count(placed->data, placed->strides[0], b.start[0], b.extent[0]);
    if (!s.is_stencil) {
        loops.sort_axes(s.loads);
        loops.merge_axes(~0U);
        const auto lengthened = f.parts->run_lengthened_rows;
        if (!s.is_copy && ((lengthened != nullptr && lengthened(loops)) || run_as_one_block(loops))) return;
    }
    map_driver(loops).run();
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
