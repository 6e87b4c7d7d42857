// The stage of a reduction, which may take in others and the value that it reduces.
#pragma once

#include "kiln/schedule/form_loops.hpp"
#include "kiln/schedule/join_reductions.hpp"

namespace kiln::KILN_DETAIL {

class reduction_drafter : protected loop_drafter {
protected:
    using loop_drafter::loop_drafter;

    /// Has a reduction that reads the value compute and store it, if the two would be tiled alike.
    constexpr bool store_in_reduction(ir::value v, int id, const draft_stage& own, bool is_root) {
        const buffer& b = program_.buffers[id];
        const int first = first_demand_.items[v.id()];
        if (first == none || b.kind == buffer_kind::result || b.view != none ||
            facts_.items[v.id()].is_whole || !b.type.same_shape(v.type()) ||
            (facts_.items[v.id()].is_stencil && !is_root))
            return false;
        const int terms = find_reducing_host(draft_, first, b.type);
        if (terms == none) return false;
        const int stage = draft_.demands[terms].stage;
        const draft_stage& host = draft_.stages[stage];
        if (draft_.sweeps[host.header.sweep].header.loop != draft_.open_loop) return false;
        if (is_root ? host.level > 0
                    : host.level == 0 || !moves_alike(host, own, long_axes(b.type) & ~host.header.reduced))
            return false;
        if (is_root) draft_.sweeps.pop_back();
        draft_.demands[terms].buffer = none;
        meet(v, terms);
        add_store(stage, terms, id, identity_map(b.type.rank));
        return true;
    }

    /// The channels of pixels that are reduced get totals of their own, so that lanes can run along the
    /// pixels.
    constexpr pixel_layout totalled_pixel(ir::operation op, const stage& s) const {
        const ir::type t = op.source(0).type();
        pixel_layout pixel = pixel_of(t);
        const axis_set outside = long_axes(t) & ~pixel.axes(), kept = outside & ~s.reduced;
        if (pixel.channels == 1 || (pixel.axes() & s.reduced) != 0 || s.is_product ||
            !has_axis(s.reduced, last_axis(outside)))
            return {};
        const auto suits = [&](index channels) {
            return channels * op.operand_count() <= most_carried &&
                   is_worth_unrolling_channels(static_cast<int>(channels),
                                               facts_.items[op.source(0).id()].cost);
        };
        // As in a product of two lists of points, the other short axis may lie further out.
        if (pixel.outer == none && count_axes(kept) == 1 && (kept & large_axes(t)) == 0)
            if (const index channels = pixel.channels * t.extents[__builtin_ctz(kept)];
                channels > 0 && suits(channels))
                pixel.outer = __builtin_ctz(kept), pixel.channels = static_cast<int>(channels);
        return suits(pixel.channels) ? pixel : pixel_layout();
    }

    constexpr void produce_reduction(ir::operation op, int id, const draft_stage& result, bool is_root) {
        const ir::type t = op.source(0).type();
        draft_stage s = result;
        s.header.kind = stage_kind::reduce;
        s.header.reduced = static_cast<axis_set>(op.attribute(0));
        s.header.is_product = facts_.items[op.result().id()].is_product;
        s.header.is_idle = facts_.items[op.result().id()].is_idle;
        s.checked_when = facts_.items[op.result().id()].checked_when;
        int result_axis[max_rank] = {};
        for (int axis = 0, kept = 0; axis < t.rank; ++axis) {
            const bool is_reduced = has_axis(s.header.reduced, axis);
            s.header.follows[axis] = is_reduced ? none : result.header.follows[kept];
            s.trend[axis] = is_reduced ? 0 : result.trend[kept];
            result_axis[axis] = kept;
            if (!is_reduced || op.result().rank() == t.rank) ++kept;
        }
        const pixel_layout pixel = totalled_pixel(op, s.header);
        for (int axis = 0; axis < t.rank; ++axis) {
            if (!has_axis(pixel.axes(), axis)) continue;
            program_.buffers[id].tiled &= ~only_axis(result_axis[axis]);
            if (const int root = s.header.follows[axis]; root != none)
                draft_.sweeps[s.header.sweep].header.tileable &= ~only_axis(root);
        }
        s.header.loop = without_channels(t, pixel), s.channels = pixel.channels;
        const int totals = pixel.channels * op.operand_count();
        int stage = s.header.is_product ? none : find_reducing_sibling(draft_, s, is_root, totals);
        if (stage == none)
            stage = add_stage(s, s.header.loop);
        else if (is_root)
            draft_.sweeps.pop_back();
        draft_.stages[stage].header.carried += totals;
        draft_.stages[stage].level = static_cast<int>(greater_of(draft_.stages[stage].level, s.level));
        for (int c = 0; c < pixel.channels; ++c) {
            const index_map terms = channel_map(t, pixel, c);
            index_map map;
            for (int axis = 0; axis < t.rank; ++axis)
                if (!has_axis(s.header.reduced, axis)) map.at[result_axis[axis]] = terms.at[axis];
            const int position = op.operand_count() > 1 ? add_demand(op.source(1), stage, {terms}) : none;
            draft_store& total = add_store(stage, add_demand(op.source(0), stage, {terms}), id, map);
            total.role = store_role::totalled, total.total = op.id(), total.position = position;
        }
    }
};

}  // namespace kiln::KILN_DETAIL
