// Runs a sweep's stages for one tile after another.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

inline void run_box(const frame& f, const stage& s, const box& b, executor_ref workers) {
    for (int axis = 0; axis < b.rank; ++axis)
        if (b.extent[axis] <= 0 && (s.kind != stage_kind::reduce || !has_axis(s.reduced, axis))) return;
    const bool has_pixels = s.for_pixels != none && b.extent[s.column_axis] <= 2 * most_channels;
    const stage& chosen = has_pixels ? f.p.stages[s.for_pixels] : s;
    f.code_of(chosen).drive(f, chosen, b, workers);
}

/// Runs the stage on each box that its bounds make: more than one only across a `wrap` border.
inline void run_stage(const frame& f, const stage& s, const stage_bounds& bounds, executor_ref workers) {
    axis_set doubled = 0;
    for (int axis = 0; axis < s.loop.rank; ++axis)
        if (bounds.parts[axis][1].stop > bounds.parts[axis][1].start) doubled |= only_axis(axis);
    for (axis_set second = doubled;; second = (second - 1) & doubled) {
        box b{s.loop.rank};
        for (int axis = 0; axis < b.rank; ++axis) {
            const interval part = bounds.parts[axis][has_axis(second, axis) ? 1 : 0];
            b.start[axis] = part.start, b.extent[axis] = part.stop - part.start;
        }
        run_box(f, s, b, workers);
        if (second == 0) return;
    }
}

/// One task's tiles. It has its own scratch, and so its own table of memories.
[[gnu::noinline]] inline void run_tiles(const frame& shared, const sweep& w, const tile_grid& grid,
                                        interval tiles, std::byte* scratch, const index* tile_offsets,
                                        executor_ref workers) {
    const auto count = static_cast<std::size_t>(shared.p.buffers.size());
    auto* const memories = static_cast<memory*>(__builtin_alloca(count * sizeof(memory)));
    auto* const regions = static_cast<region*>(__builtin_alloca(count * sizeof(region)));
    __builtin_memcpy(memories, shared.memories, count * sizeof(memory));
    frame f{{shared.p, shared.size, memories, shared.parts}, shared.code, regions, shared.memory_use};
    for (int axis = 0; axis < grid.rank; ++axis)
        if (grid.counts[axis] > 1) f.next_axis = axis, f.next_step = grid.tile[axis];
    // The next tile would push out one that is already too large.
    if (tile_volume(f.p, w, f.size, grid.tile) > 2 * f.p.least.tile) f.next_step = 0;
    f.panel = scratch, f.fences_later = workers.concurrency() == 1;
    bounds_inference bounds(f, w, regions);
    for_each_tile_buffer(f.p, w, [&](int id) { memories[id].data = scratch + tile_offsets[id]; });
    for (index tile = tiles.start; tile < tiles.stop; ++tile) {
        const box part = grid[tile];
        bounds.infer(part);
        if (w.product != none) f.parts->sum_in_result(f, w, memories);
        for (int i = 0; i < w.stages; ++i) {
            const stage& s = f.p.stages[w.first_stage + i];
            run_stage(f, s, bounds.bounds_of(s), workers);
        }
    }
    if (f.memory_use.streams) f.code.fence();
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
