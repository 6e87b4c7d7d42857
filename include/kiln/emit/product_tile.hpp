// The tiles and the scratch of a sweep that has a matrix product.
#pragma once

#include "kiln/emit/tile_shape.hpp"

namespace kiln::KILN_DETAIL {

/// A product's loop takes this many rows, and up to so many bytes of a row, over up to so many terms.
inline constexpr int product_rows = 6;
inline constexpr index product_row_bytes = 256;
inline constexpr index product_depth = 128;

/// Each factor is read again for each tile along the other's axes, so the two sides stay about equal.
constexpr void choose_product_tile(const program_view& p, const sweep& w, size_values size, index* tile) {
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

/// Room to pack a factor of any of the sweep's products, whichever axis becomes its columns.
constexpr index panel_bytes(const locator& at, const sweep& w) {
    index most = 0;
    for (int i = w.first_stage; i <= w.product; ++i) {
        const stage& s = at.p.stages[i];
        index sides[2] = {1, 1};  // kept, reduced
        for (int axis = 0; s.is_product && axis < s.loop.rank; ++axis) {
            index& side = sides[has_axis(s.reduced, axis) ? 1 : 0];
            side = lesser_of(side * lesser_of(at.size(s.loop.extents[axis]), product_depth), product_depth);
        }
        const index row =
            lesser_of(round_up(sides[0] * bytes_of(s.loop.element), line_bytes), product_row_bytes);
        if (s.is_product) most = greater_of(most, row * sides[1]);
    }
    return most;
}

}  // namespace kiln::KILN_DETAIL
