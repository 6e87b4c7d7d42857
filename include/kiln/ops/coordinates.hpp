// Elements at coordinates that are data, on several axes at once.
#pragma once

#include "kiln/ops/flat_table.hpp"

namespace kiln {
namespace KILN_DETAIL {

constexpr bool are_coordinates(op_site& at, const value& x, const list<value>& coordinates, int most) {
    most = most < rank_in(x) ? most : rank_in(x);
    if (coordinates.empty() || coordinates.size() > most) {
        at.report("cannot take ", coordinates.size(), " coordinates for rank ", rank_in(x));
        return false;
    }
    ir::type all;
    for (const value& each : coordinates) all = broadcast_shapes(at, all, traced_type(each));
    return at.allows_rank(all.rank + rank_in(x) - coordinates.size());
}

constexpr bool is_border(op_site& at, const border& outside) {
    if (outside.mode == ir::border_mode::valid) at.report("border::valid is only for correlate");
    return outside.mode != ir::border_mode::valid;
}

/// One or more coordinates of an element.
struct table_place {
    value offset = 0;
    value is_inside = true;  // or else a constant border stands there
    size further = 0;        // Added last, so that neighbours share all the work on `offset`.

    constexpr table_place with(const table_place& other) const {
        table_place both{other.offset, is_inside & other.is_inside, further + other.further};
        if (!is_number_equal_to(offset, 0)) both.offset = offset + other.offset;
        return both;
    }
};

/// Whether `i`, which has the table's type for offsets, is on the axis.
constexpr value is_on_axis(op_site& at, const flat_table& table, int axis, const value& i) {
    const element bits = integer_element(bytes_of(table.offsets()), false);
    return converted(at, i, bits) < converted(at, table.number(table.extent(axis)), bits);
}

/// Where the integers `i` read an axis that `mode` continues.
constexpr table_place continued_place(op_site& at, const flat_table& table, int axis, const value& indices,
                                      ir::border_mode mode) {
    const size n = table.extent(axis);
    if (mode != ir::border_mode::edge && mode != ir::border_mode::constant)
        return {table.offset(axis, continued(at, indices, n, mode))};
    const value i = converted(at, as_tensor(indices), table.offsets(), ir::opcode::saturate);
    table_place place{table.offset(axis, kiln::clip(i, 0, table.number(n - 1)))};
    if (mode == ir::border_mode::constant) place.is_inside = is_on_axis(at, table, axis, i);
    return place;
}

/// The elements at `place`, as `e`.
constexpr value read_continued(op_site& at, const flat_table& table, const table_place& place, element e,
                               const border& outside) {
    const value found = converted(at, table.read(place.offset, place.further), e);
    if (outside.mode != ir::border_mode::constant) return found;
    return choose(at, table.beside(place.is_inside), found, coerced(at, {{}, outside.fill}, e));
}

constexpr value gathered_with_border(op_site& at, const value& x, const list<value>& indices,
                                     const border& outside, element offsets) {
    flat_table table(at, x, indices.size(), offsets);
    if (outside.mode == ir::border_mode::constant) table.allow_empty();
    table_place place;
    for (int axis = 0; axis < indices.size(); ++axis)
        place = place.with(continued_place(at, table, axis, indices[axis], outside.mode));
    return read_continued(at, table, place, element_in(x), outside);
}

constexpr bool are_gather_indices(op_site& at, const value& x, const list<value>& indices) {
    for (const value& each : indices)
        if (!are_indices(at, each)) return false;
    return are_coordinates(at, x, indices, max_rank);
}

}  // namespace KILN_DETAIL

/// `x[i, j]` on the leading axes, which `outside` continues. The indices broadcast; further axes come along.
constexpr value gather(const value& x, const detail::value_list& indices, const border& outside) {
    detail::op_site at("gather", x, indices);
    if (!detail::are_gather_indices(at, x, indices) || !detail::is_border(at, outside)) return at.own(x);
    return detail::gathered_with_border(at, x, indices, outside, element::i64);
}

/// A negative index counts from the end of its own axis, and one that is outside that axis is an error.
constexpr value gather(const value& x, const detail::value_list& indices) {
    detail::op_site at("gather", x, indices);
    if (!detail::are_gather_indices(at, x, indices)) return at.own(x);
    const detail::flat_table table(at, x, indices.size());
    detail::table_place place;
    for (int axis = 0; axis < indices.size(); ++axis) {
        const index n = symbol_of(table.extent(axis));
        place = place.with(
            {table.offset(axis, detail::checked_places(at, indices[axis], n, detail::index_user::gather))});
    }
    return table.read(place.offset);
}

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
