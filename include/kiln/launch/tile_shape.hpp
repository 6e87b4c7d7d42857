// The size of a sweep's tiles.
#pragma once

#include "kiln/launch/locate.hpp"
#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/describe_program.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

struct arc;
struct region;
struct tile_grid;

/// Each is null unless the program can need it, so that a file compiles only what it needs.
struct tiling_rules {
    void (*cover_positions)(const locator&, const coordinate&, interval, index n, arc& need) = nullptr;
    interval (*plain_tiles)(const locator&, const sweep&, const tile_grid&, int axis) = nullptr;
    void (*choose_product_tile)(const program_view&, const sweep&, size_values, index* tile) = nullptr;
    void (*need_under_reshape)(const locator&, const buffer& view, region* regions) = nullptr;
    void (*fit_tile)(const locator&, const sweep&, index* tile) = nullptr;
};

/// The halo that taps of run-time length add along an axis of a sweep.
constexpr index sliding_halo(const program_view& p, const sweep& w, size_values size, int root) {
    index total = 0;
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = p.stages[w.first_stage + i];
        const int id = sliding_windows(p, s);
        if (id != none && s.follows[p.buffers[id].axis] == root)
            total += lesser_of(size(s.loop.extents[s.loop.rank - 1]), INT32_MAX);
    }
    return total;
}

/// The elements that a sweep's stages visit for one tile.
[[gnu::noinline]] constexpr index tile_volume(const program_view& p, const sweep& w, size_values size,
                                              const index* tile) {
    index total = 0;
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = p.stages[w.first_stage + i];
        index volume = s.weight;
        for (int axis = 0; axis < s.loop.rank; ++axis) {
            if (!has_axis(s.visited, axis)) continue;
            const index extent = size(s.loop.extents[axis]);
            const int root = s.follows[axis];
            const index whole = root == none ? 0 : size(w.domain.extents[root]);
            // A stage may be larger than the domain, as before a strided slice, or smaller, as before a merge
            // of axes.
            index part = extent;
            if (whole > 0 && tile[root] < whole && extent > 0)
                part = 2 * extent <= whole ? parts_of(tile[root], whole / extent)
                                           : tile[root] * ((extent + whole / 2) / whole);
            if (axis == s.slab_axis && tile[w.domain.rank] > 0) part = tile[w.domain.rank];
            part = lesser_of(part, extent);
            if (__builtin_mul_overflow(volume, part, &volume) || volume > INT64_MAX >> 12) return INT64_MAX;
        }
        total += volume / 4;
    }
    return total;
}

/// Whether each tile buffer has one axis at most, so that a wider tile needs little more scratch.
constexpr bool holds_only_lines(const program_view& p, const sweep& w) {
    for (int id = w.first_tile; id != none; id = p.buffers[id].next_tile)
        if (count_axes(long_axes(p.buffers[id].type)) > 1) return false;
    return true;
}

/// Whether most tile buffers take turns in another's room, so that a tile needs much less of the cache.
constexpr bool mostly_shares_rooms(const program_view& p, const sweep& w) {
    int guests = 0;
    for (int id = w.first_tile; id != none; id = p.buffers[id].next_tile)
        guests += p.buffers[id].room != none ? 1 : 0;
    return 2 * guests >= w.tile_buffers;
}

constexpr bool wakes_idle_stage(const program_view& p, const sweep& w, size_values size) {
    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i)
        if (const stage& s = p.stages[i]; s.is_idle && size(s.loop.extents[__builtin_ctz(s.reduced)]) > 0)
            return true;
    return false;
}

/// Runs of memory stay long, and keep the alignment of vectors. So many elements lie `inside` the axis.
constexpr index unit_of_tile(const program_view& p, const sweep& w, int axis, index inside,
                             index least_with_halo) {
    index unit = parts_of(p.least.run, inside);
    if (has_axis(w.haloed, axis)) unit = w.tileable >> axis == 1 ? least_with_halo / 2 : least_with_halo;
    return has_axis(w.vectored, axis) ? round_up(unit, parts_of(p.least.run, 16)) : unit;
}

/// In elements, as `tile_volume` counts them.
constexpr index budget_of_tile(const program_view& p, const sweep& w) {
    if ((w.haloed & w.tileable) != 0) return p.least.haloed_tile;
    return mostly_shares_rooms(p, w) ? 2 * p.least.tile : p.least.tile;
}

/// The greatest power of two that is no more than an eighth of the tile, or 1. A band has to divide its tile.
constexpr index widest_band(index tile) {
    return tile < 16 ? 1 : index{1} << (60 - __builtin_clzll(static_cast<std::uint64_t>(tile)));
}

/// Shrinks the outer axes first. It reads shapes alone, so every pool and instruction set gets the same
/// tiles. Returns whether all of every stage fits in one tile.
constexpr bool choose_tile(const locator& at, const sweep& w, const tiling_rules& rules, index* tile) {
    const program_view& p = at.p;
    const size_values size = at.size;
    for (int axis = 0; axis < w.domain.rank; ++axis) tile[axis] = greater_of(1, size(w.domain.extents[axis]));
    if (w.slab_product != none) tile[w.domain.rank] = 0;
    if (!w.has_tile_buffers || tile_volume(p, w, size, tile) <= p.least.tile || wakes_idle_stage(p, w, size))
        return true;
    if (w.product != none) {
        rules.choose_product_tile(p, w, size, tile);
        return false;
    }
    const index budget = budget_of_tile(p, w);
    const index least_with_halo =
        greater_of(p.least.haloed_side / (count_axes(w.haloed & w.tileable) > 2 ? 2 : 1), 2);
    index inside[max_rank] = {};
    for (index axis = w.domain.rank - 1, product = 1; axis >= 0;
         product = lesser_of(product * tile[axis--], p.least.run))
        inside[axis] = product;
    for (int axis = 0; axis < w.domain.rank; ++axis) {
        if (!has_axis(w.tileable, axis)) continue;
        const index volume = tile_volume(p, w, size, tile);
        if (volume <= budget) break;
        const bool is_inner = inside[axis] <= most_channels;
        index unit = is_inner ? p.least.run : unit_of_tile(p, w, axis, inside[axis], least_with_halo);
        // Stages that have further axes make a run long by themselves.
        if (is_inner && !holds_only_lines(p, w) && volume / tile[axis] > 2 * budget / unit)
            unit = has_axis(w.vectored | w.haloed, axis) ? parts_of(unit, 4) : 1;
        const index halo = sliding_halo(p, w, size, axis);
        index least =
            round_up(greater_of(greater_of(halo / 2, lesser_of(2 * halo, 2 * least_with_halo)), 1), unit);
        // Where even the narrowest strip leaves the cache, a wide one at least reads long runs.
        if (is_inner && volume / tile[axis] > 2 * budget / unit && holds_only_lines(p, w)) least = 16 * unit;
        const index fitting = greater_of(least, tile[axis] / parts_of(volume, budget) / unit * unit);
        if (has_axis(w.banded, axis)) unit = round_up(unit, widest_band(fitting));
        tile[axis] =
            lesser_of(tile[axis], round_up(parts_of(tile[axis], parts_of(tile[axis], fitting)), unit));
    }
    return false;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
