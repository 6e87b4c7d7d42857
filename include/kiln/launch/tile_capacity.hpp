// How much of each tile buffer the largest tile needs.
#pragma once

#include "kiln/launch/plain_tiles.hpp"
#include "kiln/launch/product_slabs.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Leaves in each tile buffer's strides the most that any tile needs of each axis.
constexpr void find_capacities(const locator& at, const sweep& w, const tiling_rules& rules,
                               const tile_grid& grid, region* regions, memory* memories) {
    bounds_inference bounds(at, w, rules, regions);
    index longest = 1;  // Without a halo, the first tile is the largest.
    for (int axis = 0; axis < grid.rank; ++axis)
        if (has_axis(w.uneven, axis)) longest = greater_of(longest, grid.counts[axis]);
    interval plain[max_rank] = {};
    for (int axis = 0; axis < grid.rank && longest > 4; ++axis)
        if (grid.counts[axis] > 1) plain[axis] = rules.plain_tiles(at, w, grid, axis);
    for (index number = 0; number < longest; number = next_unlike_tile(grid, plain, number)) {
        box tile{grid.rank, {}, {}};
        for (int axis = 0; axis < grid.rank; ++axis)
            grid.place(tile, axis, lesser_of(number, grid.counts[axis] - 1));
        bounds.infer(tile);
        for_each_tile_buffer(at.p, w, [&](int id) {
            for (int axis = 0; axis < at.p.buffers[id].type.rank; ++axis) {
                index& most = memories[id].strides[axis];
                most = greater_of(number == 0 ? 0 : most, regions[at.p.buffers[id].slot].along[axis].length);
            }
        });
    }
}

/// Returns the number of tiles, and leaves the capacities of the sweep's tile buffers in their strides. It
/// returns 0 if the sweep is one tile after all.
[[gnu::noinline]] constexpr index choose_tiles_of(const locator& at, const sweep& w,
                                                  const tiling_rules& rules, index* tile, region* regions,
                                                  memory* memories) {
    if (choose_tile(at, w, rules, tile)) return 0;
    if (rules.fit_tile != nullptr) rules.fit_tile(at, w, tile);
    const tile_grid grid(at, w, tile);
    find_capacities(at, w, rules, grid, regions, memories);
    if (w.slab_product != none) fit_capacities_to_slab(at.p, w, tile[w.domain.rank], memories);
    return grid.total;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
