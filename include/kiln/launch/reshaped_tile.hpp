// A tile buffer that is read under other extents. The two shapes agree up to some axis, and the tile holds
// all of the later ones. Along that axis it holds whole periods, after which both shapes start a row.
#pragma once

#include "kiln/launch/bounds.hpp"

namespace kiln::KILN_DETAIL {

/// How many periods there are along the axis at which the view and its source part.
constexpr index periods_of(const locator& at, const buffer& view) {
    index a = at.size(view.type.extents[view.axis]), b = at.extent(view.home, view.axis);
    while (b != 0) a = std::exchange(b, a % b);
    return a;
}

/// Widens what is needed of the view to whole periods, and needs the same of its source.
[[gnu::noinline]] constexpr void need_under_reshape(const locator& at, const buffer& view, region* regions) {
    const buffer& source = at.p.buffers[view.home];
    arc *const shown = regions[view.slot].along, *const held = regions[source.slot].along;
    for (int axis = 0; axis < source.type.rank; ++axis)
        held[axis] = axis < view.axis ? shown[axis] : arc{0, at.extent(view.home, axis)};
    if (!has_axis(view.tiled, view.axis)) return;
    const index n = at.size(view.type.extents[view.axis]), periods = periods_of(at, view);
    arc &need = shown[view.axis], &under = held[view.axis];
    if (need.length == 0 || under.length == 0) {
        under.length = 0;
        return;
    }
    const index period = n / periods, rows = under.length / periods;
    arc covered{need.start / period, parts_of(need.start + need.length, period) - need.start / period};
    if (covered.length >= periods) covered = {0, periods};
    need = {covered.start * period, covered.length * period};
    under = {covered.start * rows, covered.length * rows};
}

/// Makes a tile whole periods long, so that none is computed for two tiles. Very long ones may not be worth
/// cutting: a halo would triple them, and a few would leave threads idle.
constexpr void fit_tile_to_reshapes(const locator& at, const sweep& w, index* tile) {
    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i) {
        const stage& s = at.p.stages[i];
        const int id = at.p.buffers[at.p.operand(s, s.loads).buffer].view;
        if (id == none || !has_axis(at.p.buffers[id].tiled, at.p.buffers[id].axis)) continue;
        const int root = s.follows[at.p.buffers[id].axis];
        const index n = greater_of(1, at.size(w.domain.extents[root]));
        const index period = parts_of(n, greater_of(1, periods_of(at, at.p.buffers[id])));
        constexpr index few_periods = 16;
        const bool is_coarse =
            period / 4 > tile[root] && (n / period < few_periods || has_axis(w.haloed, root));
        tile[root] = is_coarse ? n : lesser_of(n, round_up(tile[root], period));
    }
}

}  // namespace kiln::KILN_DETAIL
