// Runs a sweep's stages for one tile after another.
#pragma once

#include "kiln/cpu/divide.hpp"
#include "kiln/launch/workspace.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Runs the stage on each box that its bounds make: more than one only across a `wrap` border.
inline void run_within(const frame& f, int id, const stage_bounds& bounds, stage_runner run) {
    const int rank = f.p.stages[id].loop.rank;
    axis_set doubled = 0;
    for (int axis = 0; axis < rank; ++axis)
        if (bounds.parts[axis][1].stop > bounds.parts[axis][1].start) doubled |= only_axis(axis);
    for (axis_set second = doubled;; second = (second - 1) & doubled) {
        box b{rank, {}, {}};
        for (int axis = 0; axis < rank; ++axis) {
            const interval part = bounds.parts[axis][has_axis(second, axis) ? 1 : 0];
            b.start[axis] = part.start, b.extent[axis] = part.stop - part.start;
        }
        run(f, id, b);
        if (second == 0) return;
    }
}

/// What one task needs to run its tiles.
struct tile_runner {
    frame& f;  // with the task's scratch
    const sweep& w;
    const stage_runner* stages;
    bounds_inference bounds;

    [[gnu::noinline]] void run(const box& part) {
        bounds.infer(part);
        for (int i = 0; i < w.stages; ++i)
            run_within(f, w.first_stage + i, bounds.bounds_of(f.p.stages[w.first_stage + i]), stages[i]);
    }
};

/// Runs the first of the tiles in some better way, and returns where it stopped.
using band_call = index (*)(tile_runner&, const tile_grid&, interval tiles);

inline void run_tiles(frame f, const sweep& w, const tiling_rules& rules, const tile_grid& grid,
                      interval tiles, const stage_runner* stages, band_call in_bands) {
    auto* const regions = static_cast<region*>(__builtin_alloca((w.tile_buffers + 1) * sizeof(region)));
    f.regions = regions;
    for (int axis = 0; axis < grid.rank; ++axis)
        if (grid.counts[axis] > 1) f.next_axis = axis, f.next_step = grid.tile[axis];
    // The next tile would push out one that is already too large.
    if (tile_volume(f.p, w, f.size, grid.tile) > 2 * f.p.least.tile) f.next_step = 0;
    tile_runner runner{f, w, stages, {f, w, rules, regions}};
    if (in_bands != nullptr) tiles.start = in_bands(runner, grid, tiles);
    for (index tile = tiles.start; tile < tiles.stop; ++tile) runner.run(grid[tile]);
    await_streams(f);
}

/// The threads share the tiles, or each stage if there is one task. `f` has the first task's scratch.
template <class RunTiles>
void share_tiles(const frame& f, const sweep& w, const sweep_layout& layout, RunTiles run) {
    const tile_grid grid(f, w, layout.tile);
    f.workers.run(layout.tasks, [&](int task) {
        frame own = f;
        if (task > 0) own.scratch += task * layout.scratch;
        if (layout.tasks > 1) own.workers = {}, own.threads = 1;
        run(own, grid, balanced_part(grid.total, task, layout.tasks));
    });
}

[[gnu::noinline]] inline void for_each_tile_of(const frame& f, const sweep& w, const tiling_rules& rules,
                                               const sweep_layout& layout, const stage_runner* stages,
                                               band_call in_bands) {
    share_tiles(f, w, layout, [&](const frame& own, const tile_grid& grid, interval tiles) {
        run_tiles(own, w, rules, grid, tiles, stages, in_bands);
    });
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
