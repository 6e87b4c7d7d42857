// Every choice that trades one cost for another: store or recompute, and what shares a stage.
// Costs are in vector instructions.
#pragma once

#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// How the stages that are already formed would use a value that is not stored.
struct usage {
    int copies = 1;              // of its code; rows that unrolling shares count once
    int further_rows = 0;        // from which some of it is read
    bool is_broadcast = false;   // along an axis of some stage
    bool is_uniform = false;     // the same throughout a stage
    bool is_scattered = false;   // its columns are read through `take` or `repeat`
    bool skips_rows = false;     // its rows are, so much of it may never be needed
    bool is_gathered = false;    // It is itself computed through `take`. A `repeat` is cheap to do again.
    bool nests_borders = false;  // read through a border on an axis that it has one on itself
    bool repeats_taps = false;   // Its columns are read through `repeat`, and it has a border along them.
    bool is_slid = false;        // Its copies are at neighbouring columns, and can be cut from two or three.
};

/// A filter down the rows of no greater cost is computed within one along them, of so many taps. Longer ones
/// are quicker through a tile.
inline constexpr int most_slid_cost = 12, most_slid_taps = 5, slid_tap_cost = 2;

constexpr bool is_worth_storing(const usage& use, int cost) {
    constexpr int round_trip = 8;
    // Loads behind two borders cannot be taps of one operand, so they would share nothing.
    if (use.nests_borders) return true;
    if (use.is_slid && use.copies <= most_slid_taps && !use.is_broadcast) return false;
    if (use.is_uniform) return cost > 5 * round_trip;  // The C++ compiler hoists the rest.
    if (use.is_broadcast && cost >= round_trip) return true;
    if (use.repeats_taps || (use.is_scattered && use.copies > 1 && cost > 3)) return true;
    if (use.skips_rows && use.copies > 1 && use.is_gathered) return true;
    if (use.skips_rows && use.copies <= 2) return cost > 6 * round_trip;
    // So long a body would be unrolled over too few rows to share much.
    if (use.further_rows > 0 && (use.further_rows + 1) * cost > 140) return true;
    return (use.copies - 1) * cost + (use.further_rows > 0 ? cost / 4 : 0) > round_trip;
}

/// A loop's index is 64 bits wide, and would leave a loop on narrow elements few lanes.
constexpr bool is_worth_storing_positions(const usage& use, element e) {
    return use.is_broadcast && bytes_of(e) < 4;
}

/// An innermost constant extent up to this is a pixel's channels: never tiled, never a vector's axis.
inline constexpr index most_channels = 4;
/// Rows up to this long are still parted or joined in registers, where a stage takes given elements of each.
inline constexpr index most_parted_elements = most_channels * most_channels;
constexpr bool is_parted(index extent) { return ir::is_constant(extent) && extent <= most_parted_elements; }
/// Whether a load can take pixels that lie so many apart, by shuffles.
constexpr bool is_step_of_load(index step, index channels) {
    return step == -1 || (step > 1 && step <= most_channels && step * channels <= most_parted_elements);
}
/// A reduction along rows up to this long is written out.
inline constexpr index most_written_terms = 8;
/// So is a product or a convolution with up to so many weights, if its rows of results are no longer.
inline constexpr index most_written_weights = 108;
/// So is a filter with weights for each channel, up to so many taps. Where the lanes run along the channels,
/// each weight takes a register.
inline constexpr index most_plane_taps = 25, most_pixel_taps = 9;
/// Blocks whose rows are no longer are reduced down their columns first.
inline constexpr index longest_block_row = 32;
/// A constant number of rows, from which it pays to put the lanes across them.
inline constexpr index least_parted_rows = 32;
constexpr bool are_many_rows(index extent) { return !ir::is_constant(extent) || extent >= least_parted_rows; }

/// Whether many rows are each longer than a pixel, yet short enough to be taken column by column.
constexpr bool has_few_columns(const ir::type& t) {
    return t.rank > 1 && t.extents[t.rank - 1] > most_channels &&
           t.extents[t.rank - 1] <= most_written_terms && are_many_rows(t.extents[t.rank - 2]);
}

/// The axes that may be longer than a pixel.
constexpr axis_set large_axes(const ir::type& t) {
    axis_set set = 0;
    for (int axis = 0; axis < t.rank; ++axis)
        if (t.extents[axis] < 0 || t.extents[axis] > most_channels) set |= only_axis(axis);
    return set;
}

/// Staging costs little beside heavier work, and each channel's copy of it takes time to compile.
constexpr bool is_worth_unrolling_channels(int channels, int cost) { return channels * cost <= 800; }

/// Taps further apart than these become separate operands, which bounds the staging of a border.
inline constexpr index row_reach = 12;
inline constexpr index column_reach = 256;

/// So many taps along an outer axis repay making it the rows.
inline constexpr int least_outer_taps = 5;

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

inline constexpr int lookup_cost = 20, row_lookup_cost = 2;
/// A constant number of indices up to this does not repay storing a longer table that is computed.
inline constexpr index most_staged_indices = 256;

/// The pieces of a `concat` that one stage may store. In a tile, it then computes all of their axis.
inline constexpr int most_shared_pieces = 64;
inline constexpr index longest_untiled_concat = 4096;
/// So many operations after a `concat` of so few pieces are compiled once for each piece.
inline constexpr int most_spread_operations = 6, most_spread_pieces = 4;
/// A reduction takes so many pieces one by one.
inline constexpr int most_reduced_pieces = 8;
/// A `reshape` moves to the arguments through a chain of so many elementwise operations.
inline constexpr int most_reshaped_operations = 6;

/// A loop's step stays in one stage if it has no more than these, once its short axes are unrolled.
inline constexpr index longest_unrolled_state = 16, most_loop_states = 96, most_loop_instructions = 1500;

/// More totals in one loop would not stay in registers.
inline constexpr int most_carried = 16;

/// A product with no constant extent above this needs no blocks and no copies, so it is an ordinary sum.
inline constexpr index most_unblocked_extent = 16;

/// A running total along the rows takes few lanes, so terms that cost more are computed beforehand.
inline constexpr int most_scanned_cost = 8;

}  // namespace kiln::KILN_DETAIL
