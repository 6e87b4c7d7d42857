// Every choice that trades one cost for another: store or recompute, the shape of a stage's inner loop, and
// the size of a tile. Costs are in vector instructions.
#pragma once

#include "kiln/passes/program.hpp"

namespace kiln::KILN_DETAIL {

/// How the stages that are already formed would use a value that is not stored.
struct usage {
    int copies = 1;              // of its code; rows that unrolling shares count once
    bool shares_rows = false;    // some of it is read from several rows
    bool is_broadcast = false;   // along an axis of some stage
    bool is_uniform = false;     // the same throughout a stage
    bool is_scattered = false;   // its columns are read through `take` or `repeat`
    bool skips_rows = false;     // its rows are, so much of it may never be needed
    bool nests_borders = false;  // read through a border on an axis that it has one on itself
};

constexpr bool is_worth_storing(const usage& use, int cost) {
    constexpr int round_trip = 8;
    // Loads behind two borders cannot be taps of one operand, so they would share nothing.
    if (use.nests_borders) return true;
    if (use.is_uniform) return cost > 5 * round_trip;  // The C++ compiler hoists the rest.
    if (use.is_broadcast && cost >= round_trip) return true;
    if (use.is_scattered && use.copies > 1 && cost > 3) return true;
    if (use.skips_rows && use.copies <= 2) return cost > 6 * round_trip;
    return (use.copies - 1) * cost + (use.shares_rows ? cost / 4 : 0) > round_trip;
}

/// An innermost constant extent up to this is a pixel's channels: never tiled, never a vector's axis.
inline constexpr index most_channels = 4;
/// Staging costs little beside heavier work, and each channel's copy of it takes time to compile.
constexpr bool is_worth_unrolling_channels(int channels, int cost) { return channels * cost <= 600; }

/// Taps further apart than these become separate operands, which bounds the staging of a border.
inline constexpr index row_reach = 12;
inline constexpr index column_reach = 256;

/// The axes along which a stencil over this shape has its taps compiled in: the innermost that are long.
struct stencil_axes {
    int row = none, column = none, channel = none;

    constexpr explicit stencil_axes(const ir::type& t) {
        int found[3] = {none, none, none};
        for (int axis = t.rank - 1, count = 0; axis >= 0 && count < 3; --axis)
            if (t.extents[axis] != 1) found[count++] = axis;
        const bool has_channels =
            found[1] != none && t.extents[found[0]] > 1 && t.extents[found[0]] <= most_channels;
        if (has_channels) channel = found[0];
        column = found[has_channels ? 1 : 0], row = found[has_channels ? 2 : 1];
    }
};

inline constexpr int lookup_cost = 20;

constexpr int vector_cost(const instruction& i) {
    return i.kind == instruction_kind::compute   ? opcode_rows[static_cast<int>(i.code)].cost
           : i.kind == instruction_kind::look_up ? lookup_cost
           : i.kind >= instruction_kind::load    ? 1
                                                 : 0;
}

/// Independent vectors in one step of a loop: they hide latency, until the registers run out.
constexpr int vectors_per_step(const target& t, int cost, bool unrolls_rows) {
    if (unrolls_rows || cost > 400) return 1;
    return cost <= t.registers / 2 ? 4 : 2;
}

/// The rows that a stencil spans are computed again by each step, so a taller one takes more rows at once.
constexpr int rows_per_step(const target& t, int instructions, int span) {
    if (instructions > 400) return 1;
    if (instructions > 160) return 2;
    if (t.registers < 32) return span > 2 ? 6 : 4;
    return span > 4 ? 12 : span > 2 ? 8 : 6;
}

/// Several rows at once are harder on the hardware's prefetching than one, so they must save real work.
constexpr bool is_worth_unrolling(int one_row, int all_rows, int rows) {
    return 5 * all_rows <= 4 * rows * one_row;
}

/// The windows that a stage slides over a tile buffer, or none.
template <class Program>
constexpr int sliding_windows(const Program& p, const stage& s) {
    for (int k = 0; s.kind == stage_kind::reduce && k < s.loads; ++k) {
        const int id = p.operand(s, k).buffer;
        if (p.buffers[id].kind == buffer_kind::windows && p.tile_under(id) != none) return id;
    }
    return none;
}

/// The halo that taps of run-time length add along an axis of a sweep.
template <class Program>
constexpr index sliding_halo(const Program& p, const sweep& w, size_values size, int root) {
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
template <class Program>
constexpr index tile_volume(const Program& p, const sweep& w, size_values size, const index* tile) {
    index total = 0;
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = p.stages[w.first_stage + i];
        index volume =
            s.stores * p.operand(s, s.loads).pixel.channels * (bytes_of(s.loop.element) == 8 ? 2 : 1);
        for (int axis = 0; axis < s.loop.rank; ++axis) {
            if (s.is_product && has_axis(s.reduced, axis)) continue;
            if (axis + 1 == s.loop.rank && sliding_windows(p, s) != none) continue;
            const index extent = size(s.loop.extents[axis]);
            const int root = s.follows[axis];
            const index whole = root == none ? 0 : size(w.domain.extents[root]);
            // A stage may be larger than the domain, as before a strided slice.
            const index part =
                whole == 0 || tile[root] >= whole
                    ? extent
                    : lesser_of(extent, tile[root] * greater_of(1, (extent + whole / 2) / whole));
            if (__builtin_mul_overflow(volume, part, &volume) || volume > INT64_MAX >> 12) return INT64_MAX;
        }
        total += volume;
    }
    return total;
}

/// A product's loop takes this many rows, and up to so many bytes of a row, over up to so many terms.
inline constexpr int product_rows = 6;
inline constexpr index product_row_bytes = 256;
inline constexpr index product_depth = 128;

/// Each factor is read again for each tile along the other's axes, so the two sides stay about equal.
template <class Program>
constexpr void choose_product_tile(const Program& p, const sweep& w, size_values size, index* tile) {
    const stage& s = p.stages[w.product];
    axis_set own[2] = {};
    for (int axis = 0; axis < s.loop.rank; ++axis)
        for (int k = 0; k < 2; ++k)
            if (s.follows[axis] != none && !has_axis(axes_covered(p.operand(s, 1 - k)), axis))
                own[k] |= only_axis(s.follows[axis]);
    const auto side = [&](axis_set axes) {
        index elements = 1;
        for (int axis = 0; axis < w.domain.rank; ++axis)
            if (has_axis(axes, axis))
                elements = lesser_of(elements * lesser_of(tile[axis], INT32_MAX), INT32_MAX);
        return elements;
    };
    const auto halve = [&](axis_set axes) {
        for (int axis = 0; axis < w.domain.rank; ++axis) {
            const index unit = axis + 1 == w.domain.rank       ? p.least.run / 4 + (p.least.run < 4 ? 1 : 0)
                               : has_axis(w.haloed, axis)      ? p.least.haloed_side / 2
                               : tile[axis] > 8 * product_rows ? product_rows
                                                               : 1;
            if (!has_axis(axes & w.tileable, axis) || tile[axis] <= unit) continue;
            tile[axis] = round_up(parts_of(tile[axis], 2), unit);
            return true;
        }
        return false;
    };
    while (tile_volume(p, w, size, tile) > p.least.tile) {
        const int larger = side(own[0]) > side(own[1]) ? 0 : 1;
        if (halve(~own[0] & ~own[1])) continue;
        if (side(own[larger]) <= p.least.run / 4 ||
            (!halve(own[larger]) && (side(own[1 - larger]) <= p.least.run / 4 || !halve(own[1 - larger]))))
            return;
    }
}

/// Shrinks the outer axes first. It reads shapes alone, so every pool and instruction set gets the same
/// tiles. Returns whether all of every stage fits in one tile.
template <class Program>
constexpr bool choose_tile(const Program& p, const sweep& w, size_values size, index* tile) {
    for (int axis = 0; axis < w.domain.rank; ++axis) tile[axis] = greater_of(1, size(w.domain.extents[axis]));
    if (!w.has_tile_buffers || tile_volume(p, w, size, tile) <= p.least.tile) return true;
    if (w.product != none) {
        choose_product_tile(p, w, size, tile);
        return false;
    }
    const index budget = (w.haloed & w.tileable) != 0 ? p.least.haloed_tile : p.least.tile;

    const index least_with_halo = p.least.haloed_side / (count_axes(w.haloed & w.tileable) > 2 ? 2 : 1);
    index inside[max_rank] = {};
    for (index axis = w.domain.rank - 1, product = 1; axis >= 0;
         product = lesser_of(product * tile[axis--], p.least.run))
        inside[axis] = product;
    for (int axis = 0; axis < w.domain.rank; ++axis) {
        if (!has_axis(w.tileable, axis)) continue;
        const index volume = tile_volume(p, w, size, tile);
        if (volume <= budget) break;
        // Runs of memory stay long, and keep the alignment of vectors.
        const index unit = inside[axis] <= most_channels ? p.least.run
                           : has_axis(w.haloed, axis)
                               ? (w.tileable >> axis == 1 ? least_with_halo / 2 : least_with_halo)
                               : parts_of(p.least.run, inside[axis]);
        const index least = greater_of(unit, round_up(sliding_halo(p, w, size, axis) / 2, unit));
        const index fitting = greater_of(least, tile[axis] / parts_of(volume, budget) / unit * unit);
        tile[axis] =
            lesser_of(tile[axis], round_up(parts_of(tile[axis], parts_of(tile[axis], fitting)), unit));
    }
    return false;
}

}  // namespace kiln::KILN_DETAIL
