// Every choice that trades one cost for another: store or recompute, and the shape of a stage's inner loop.
// Costs are in vector instructions.
#pragma once

#include "kiln/schedule/program.hpp"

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
constexpr int vectors_per_step(const target& t, int cost, bool unrolls_rows, bool has_pixels) {
    if (unrolls_rows || cost > 400) return 1;
    return cost <= (t.registers < 32 || has_pixels ? t.registers / 2 : 200) ? 4 : 2;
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

}  // namespace kiln::KILN_DETAIL
