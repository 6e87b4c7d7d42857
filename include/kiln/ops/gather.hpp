// Elements at coordinates that are data, on several axes at once.
#pragma once

#include "kiln/ops/flat_table.hpp"

namespace kiln {

/// `x` with its index on `axis` replaced by `indices`, which have its rank and broadcast with it elsewhere.
constexpr value take_along_axis(const value& x, const value& indices, detail::any_integer axis) {
    detail::op_site at("take_along_axis", x, indices);
    const ir::type t = traced_type(x), picks = traced_type(indices);
    const int a = at.axis(axis, t.rank);
    if (a == detail::none || !detail::are_indices(at, indices)) return at.own(x);
    if (picks.rank != t.rank) return at.report("the ranks ", t.rank, " and ", picks.rank, " differ");
    detail::broadcast_shapes(at, detail::with_extent(t, a, picks.extents[a]), picks);
    const detail::flat_table table(at, x, t.rank);
    value offsets = table.offset(
        a, detail::checked_places(at, indices, t.extents[a], detail::index_user::take_along_axis));
    for (int other = 0; other < t.rank; ++other)
        if (other != a && t.extents[other] != 1)
            offsets += table.offset(other, detail::positions(at, t.extents[other], t.rank - 1 - other));
    return table.read(offsets);
}

}  // namespace kiln
