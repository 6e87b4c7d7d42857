// One launch of a device kernel: its blocks, and how each block's threads share their boxes.
#pragma once

#include <array>

#include "kiln/gpu/launch/window.hpp"

namespace kiln::KILN_DETAIL::offload {

using extent_list = std::array<index, max_rank>;
using window_list = std::array<window, max_rank>;

inline extent_list extents_of(const ir::type& t, const call_sizes& size) {
    extent_list extents;
    for (int axis = 0; axis < max_rank; ++axis) extents[axis] = axis < t.rank ? size(t.extents[axis]) : 1;
    return extents;
}

/// A call has checked that the product of a type's extents fits.
inline index volume_of(const extent_list& extents, axis_set among = ~0U) {
    index volume = 1;
    for (int axis = 0; axis < max_rank; ++axis)
        if (has_axis(among, axis)) volume *= extents[axis];
    return volume;
}

constexpr int bits_for(index n) {
    return n <= 1 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(n - 1));
}

/// A thread's low `lane_bits` choose its place along the inner axis, where it takes `run` adjacent indices.
/// The next `way_bits` share out the other terms of its result.
struct box_plan {
    window_list sides;
    index lane_bits = 0, way_bits = 0, run = 1;

    /// The most that any block has.
    extent_list counts(const extent_list& extents) const {
        extent_list most = extents;
        for (int axis = 0; axis < max_rank; ++axis)
            if (sides[axis].length() > 0) most[axis] = lesser_of(most[axis], sides[axis].length());
        return most;
    }

    /// The widest rows of threads that leave few idle. Fewer than 8 would split a memory transaction.
    void share_rows(const extent_list& count, int inner) {
        if (inner == none) return;
        const index columns = parts_of(count[inner], run), rows = volume_of(count, ~only_axis(inner));
        index fewest_rounds = INT64_MAX;
        for (index bits = block_bits; bits >= lesser_of(3, bits_for(columns)); --bits) {
            const index rounds = parts_of(columns, index{1} << bits) * parts_of(rows, block_threads >> bits);
            if (rounds < fewest_rounds - fewest_rounds / 8) fewest_rounds = rounds, lane_bits = bits;
        }
    }

    /// `row` is the terms along the inner axis, or 0 if that is not reduced.
    void share_terms(index results, index terms, index row) {
        const index wanted =
            greater_of(block_bits - bits_for(results), bits_for(parts_of(terms, serial_terms)));
        if (row == 0) {
            lane_bits = lesser_of(warp_bits, bits_for(results));
            way_bits = lesser_of(lesser_of(wanted, block_bits - lane_bits), bits_for(terms));
            return;
        }
        const index along = bits_for(parts_of(row, run));
        const index sharing = lesser_of(greater_of(wanted, lesser_of(warp_bits, along)),
                                        lesser_of(block_bits, along + bits_for(terms / row)));
        lane_bits = lesser_of(sharing, along), way_bits = sharing - lane_bits;
    }
};

/// Chooses from sizes alone, since the order of a total's terms follows.
inline void share_box(const program_view& p, const stage& s, const extent_list& extents, box_plan& box) {
    const extent_list count = box.counts(extents);
    const int inner = inner_axis(p, s);
    const bool is_along = (axis_or_none(inner) & s.reduced) != 0;
    if (wide_operands(p, s) != 0 && count[inner] >= least_wide_row &&
        (extents[inner] % wide_run == 0 || extents[inner] == volume_of(extents)))
        box.run = wide_run;
    if (s.kind == stage_kind::map) return box.share_rows(count, inner);
    if (is_running_sum(s) && is_along) box.run = scanned_run;
    const index terms = volume_of(count, s.reduced);
    box.share_terms(volume_of(count, ~s.reduced), terms, is_along ? greater_of(count[inner], 1) : 0);
    if (is_running_sum(s) && !is_along) box.run = box.way_bits == 0 ? greater_of(terms, 1) : scanned_run;
}

/// A buffer in shared memory. Its figures are in elements.
struct tile_plan {
    window_list held;
    index start = 0;
    extent_list pitch = {}, shift = {};
};

struct grid {
    const signature* given = nullptr;
    extent_list tiles = {1, 1, 1, 1, 1, 1, 1, 1};
    index shared_bytes = 0;
    index parts = 1;          // of each result's terms
    index scratch_bytes = 0;  // for partial totals, or a scatter's pairs
    std::vector<box_plan> boxes;
    std::vector<tile_plan> shared;  // for each of the signature's buffers

    index blocks() const { return volume_of(tiles); }
};

}  // namespace kiln::KILN_DETAIL::offload
