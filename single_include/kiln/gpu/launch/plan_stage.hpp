// The launches of a stage that runs by itself, between buffers in the device's memory.
#pragma once

#include <vector>

#include "kiln/gpu/launch/grid.hpp"
#include "kiln/gpu/source/scatter.hpp"

namespace kiln::KILN_DETAIL::offload {

/// Gives `tile` up to `room` elements on some axes, `inner` first and then the last. Returns how many it has.
inline index fill_tile(extent_list& tile, const extent_list& extents, axis_set axes, index room,
                       int inner = none) {
    index volume = 1;
    while (axes != 0) {
        const int axis = (axes & axis_or_none(inner)) != 0 ? inner : last_axis(axes);
        axes &= ~only_axis(axis);
        volume *= tile[axis] = greater_of(1, lesser_of(extents[axis], room / volume));
    }
    return volume;
}

inline bool suits_tiled_product(const program_view& p, const stage& s, const extent_list& count) {
    const product_axes axes(p, s);
    return volume_of(count, axes.rows | axes.columns) >= least_product_sums;
}

class stage_planner {
public:
    /// `signatures` is indexed by an entry's number.
    stage_planner(const program_view& p, const call_sizes& size, const signature* signatures, int id)
        : p_(p),
          size_(size),
          signatures_(signatures),
          id_(id),
          s_(p.stages[id]),
          extents_(extents_of(s_.loop, size)) {}

    void plan(std::vector<grid>& launches) {
        if (s_.kind == stage_kind::routine) return plan_scatter(launches);
        const bool is_product = s_.is_product && suits_tiled_product(p_, s_, extents_);
        if (is_product)
            cut_product();
        else if (s_.kind == stage_kind::map || s_.is_recurrence)
            fill_tile(tile_, extents_, kept_axes(s_), s_.is_recurrence ? block_threads : block_elements);
        else
            cut_reduction();
        grid own = grid_of(is_product ? entry_kind::product : entry_kind::stage);
        share_box(p_, s_, extents_, own.boxes[0]);
        if (own.parts > 1) own.scratch_bytes = checked_product(own.parts * s_.carried * 8, results());
        if (own.parts > 1 && is_running_sum(s_))
            launches.emplace_back(own).given = &signature_of(entry_kind::totals);
        launches.push_back(own);
        if (own.parts > 1 && !is_running_sum(s_)) launches.push_back(merge_of(own.parts));
    }

private:
    const signature& signature_of(entry_kind kind) const { return signatures_[entry{id_, kind}.number()]; }
    index results() const { return volume_of(extents_, ~s_.reduced); }
    index terms() const { return volume_of(extents_, s_.reduced); }
    index most_parts() const { return greater_of(1, most_partials / greater_of(results(), 1)); }

    grid grid_of(entry_kind kind) const {
        grid made{.given = &signature_of(kind),
                  .shared_bytes = exchanged_bytes(p_, s_),
                  .boxes = {{}},
                  .shared = {}};
        for (int axis = 0; axis < max_rank; ++axis) {
            if (!has_axis(made.given->grid, axis)) continue;
            made.boxes[0].sides[axis] = window::tile_of(axis, tile_[axis], extents_[axis]);
            made.tiles[axis] = parts_of(extents_[axis], tile_[axis]);
            // A reduction of nothing still has its results to write.
            if (has_axis(s_.reduced, axis)) made.parts *= made.tiles[axis] = greater_of(made.tiles[axis], 1);
        }
        return made;
    }

    void cut_reduction() {
        const int inner = inner_axis(p_, s_);
        const index parts = lesser_of(most_parts(), is_running_sum(s_) ? most_scanned_parts : block_terms);
        const index lanes =
            (axis_or_none(inner) & s_.reduced) != 0 ? 1 : lesser_of(greater_of(results(), 1), tile_width);
        const index room = round_up(greater_of(block_terms / lanes, parts_of(terms(), parts)), wide_run);
        const index own = fill_tile(tile_, extents_, summed_axes(s_), room, inner);
        fill_tile(tile_, extents_, kept_axes(s_), greater_of(lanes, 2 * block_elements / own), inner);
    }

    void cut_product() {
        const product_axes axes(p_, s_);
        const index sums = fill_tile(tile_, extents_, axes.rows, product_side) *
                           fill_tile(tile_, extents_, axes.columns, product_side);
        const index parts =
            lesser_of(most_parts(), parts_of(busy_blocks, greater_of(parts_of(results(), sums), 1)));
        fill_tile(tile_, extents_, summed_axes(s_),
                  greater_of(least_product_terms, parts_of(terms(), parts)));
    }

    grid merge_of(index parts) {
        const index lanes = fill_tile(tile_, extents_, kept_axes(s_), parts > 8 ? tile_width : block_threads,
                                      inner_axis(p_, s_));
        grid made = grid_of(entry_kind::merge);
        made.parts = parts, made.shared_bytes = greater_of(made.shared_bytes, 8 * block_threads);
        made.boxes[0].share_terms(lanes, parts, 0);
        return made;
    }

    /// Threads share a result only if it has many updates on average.
    void plan_scatter(std::vector<grid>& launches) const {
        const index updates = volume_of(extents_, indexed_axes(p_, s_)),
                    row = volume_of(extents_, ~indexed_axes(p_, s_));
        const index bins = size_(p_.buffers[p_.operand(s_, 3).buffer].type.extents[s_.routine.axis]);
        if (bins == 0 || row == 0) return;
        grid places = grid_of(entry_kind::places), gathering = grid_of(entry_kind::scatter);
        places.tiles[0] = parts_of(updates, block_threads);
        // There are two lists, between which the sort moves the pairs.
        places.scratch_bytes = checked_product(updates, 32), places.parts = gathering.parts = updates;
        box_plan& box = gathering.boxes[0];
        box.lane_bits = lesser_of(warp_bits, bits_for(row));
        if (s_.routine.option != 0)
            box.way_bits = lesser_of(block_bits - box.lane_bits, bits_for(updates / bins / 8));
        gathering.tiles[0] = parts_of(bins * row, block_threads >> box.way_bits);
        launches.push_back(places), launches.push_back(gathering);
    }

    const program_view& p_;
    const call_sizes& size_;
    const signature* signatures_;
    int id_;
    const stage& s_;
    extent_list extents_, tile_ = {1, 1, 1, 1, 1, 1, 1, 1};
};

}  // namespace kiln::KILN_DETAIL::offload
