// Whether a sweep runs as one kernel, and with what tile.
#pragma once

#include <optional>

#include "kiln/gpu/launch/infer_tiles.hpp"
#include "kiln/gpu/launch/plan_stage.hpp"

namespace kiln::KILN_DETAIL::offload {

class sweep_planner {
public:
    sweep_planner(const device_program& p, const call_sizes& size, const signature& given)
        : p_(p),
          size_(size),
          given_(given),
          sweep_(p.sweeps[p.stages[given.of.stage].sweep]),
          domain_(extents_of(sweep_.domain, size)) {}

    /// Empty if its stages do better one at a time.
    std::optional<grid> plan(index shared_bytes) {
        for (int i = 0; i < given_.stages; ++i) add_wishes(stage_at(i));
        extent_list tile = grown_tile();
        for (;;) {
            grid made = tile_inference(p_, size_, given_, tile).infer();
            if (made.shared_bytes <= shared_bytes)
                return is_worthwhile(made) ? share(std::move(made)) : std::optional<grid>();
            const int axis = axis_to_halve(tile);
            if (axis == none) return {};
            tile[axis] = index{1} << (bits_for(tile[axis]) - 1);
        }
    }

private:
    const stage& stage_at(int i) const { return p_.stages[given_.first_stage + i]; }

    void wish(const stage& s, int axis, index side) {
        if (axis != none && (axis_or_none(s.follows[axis]) & given_.grid) != 0)
            wished_[s.follows[axis]] = greater_of(wished_[s.follows[axis]], side);
    }

    /// Whether another stage has more axes, as beside one that only scales each row's total.
    bool is_minor(const stage& s) const {
        for (int i = 0; i < given_.stages; ++i)
            if (!stage_at(i).is_product && !stage_at(i).is_idle &&
                count_axes(large_axes(stage_at(i).loop)) > count_axes(large_axes(s.loop)))
                return true;
        return false;
    }

    void add_wishes(const stage& s) {
        const extent_list extents = extents_of(s.loop, size_);
        if (s.is_product) {
            const product_axes axes(p_, s);
            extent_list sums = {};
            fill_tile(sums, extents, axes.rows, product_side),
                fill_tile(sums, extents, axes.columns, product_side);
            for (int axis = 0; axis < max_rank; ++axis) wish(s, axis, sums[axis]);
            return;
        }
        if (!is_minor(s)) wish(s, inner_axis(p_, s), tile_width);
        for (int axis = 0; axis < s.loop.rank; ++axis)
            if ((axis_or_none(s.follows[axis]) & sweep_.haloed) != 0) wish(s, axis, tile_height);
        for (int k = 0; k < s.loads; ++k) {
            const stage_operand& o = p_.operand(s, k);
            if (given_.staged.find(o.buffer) == none) continue;
            wish(s, axis_along_memory(p_, s, o), tile_width);
            if (o.row_span > 0) wish(s, s.row_axis, tile_height);
            for (const coordinate& c : o.at)
                if (c.offset != 0 || c.chain != none) wish(s, c.axis, tile_height / 2);
        }
    }

    /// The elements that the largest stage visits for a tile, but for halos and a product's terms.
    index work_of(const extent_list& tile) const {
        index most = 0;
        for (int i = 0; i < given_.stages; ++i) {
            const stage& s = stage_at(i);
            extent_list count = extents_of(s.loop, size_);
            const axis_set cut = cut_axes(p_, s, entry_kind::sweep);
            for (int axis = 0; axis < max_rank; ++axis)
                if (has_axis(cut, axis)) count[axis] = lesser_of(count[axis], tile[s.follows[axis]]);
            const index work = volume_of(count, s.is_product || s.is_recurrence ? ~s.reduced : ~0U);
            if (s.is_recurrence) return work * (block_elements / block_threads);
            most = greater_of(most, work);
        }
        return most;
    }

    extent_list grown_tile() const {
        extent_list tile = domain_;
        for (int axis = 0; axis < max_rank; ++axis)
            tile[axis] = greater_of(
                1, has_axis(given_.grid, axis) ? lesser_of(wished_[axis], domain_[axis]) : domain_[axis]);
        for (int axis = max_rank - 1; axis >= 0; --axis)
            while (tile[axis] < domain_[axis] && work_of(tile) <= block_elements / 2)
                tile[axis] = lesser_of(2 * tile[axis], domain_[axis]);
        return tile;
    }

    /// The one with most to spare. None goes below a quarter of its wish.
    int axis_to_halve(const extent_list& tile) const {
        int best = none;
        for (int axis = 0; axis < max_rank; ++axis)
            if (has_axis(given_.grid, axis) && tile[axis] > greater_of(1, wished_[axis] / 4) &&
                (best == none || tile[axis] * wished_[best] > tile[best] * wished_[axis]))
                best = axis;
        return best;
    }

    bool is_worthwhile(const grid& made) const {
        double each = 0, all = 0;
        for (int i = 0; i < given_.stages; ++i) {
            const stage& s = stage_at(i);
            const extent_list extents = extents_of(s.loop, size_), count = made.boxes[i].counts(extents);
            if (s.is_product && !suits_tiled_product(p_, s, count)) return false;
            // A product's terms are far cheaper, and a recurrence's cannot be shared out anyway.
            const double cost = s.is_product ? 1.0 / product_side : s.is_recurrence ? 0 : 1;
            each += cost * static_cast<double>(volume_of(count)),
                all += cost * static_cast<double>(volume_of(extents));
        }
        return (each <= most_lone_work || made.blocks() >= busy_blocks) &&
               each * static_cast<double>(made.blocks()) <= most_repeated_work * all + most_lone_work;
    }

    grid share(grid made) const {
        for (int i = 0; i < given_.stages; ++i)
            share_box(p_, stage_at(i), extents_of(stage_at(i).loop, size_), made.boxes[i]);
        for (int i = 0; i < given_.staged.size(); ++i) {
            const ir::type& t = p_.buffers[given_.staged[i]].type;
            box_plan& box = made.boxes[given_.stages + i];
            box.share_rows(box.counts(extents_of(t, size_)), last_axis(long_axes(t)));
        }
        return made;
    }

    const device_program& p_;
    const call_sizes& size_;
    const signature& given_;
    const sweep& sweep_;
    extent_list domain_, wished_ = {1, 1, 1, 1, 1, 1, 1, 1};
};

}  // namespace kiln::KILN_DETAIL::offload
