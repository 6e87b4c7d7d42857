// Elements at indices that are data. The IR's `take` clamps, so every other rule is work on the indices.
#pragma once

#include "kiln/ir/index_check.hpp"
#include "kiln/ops/rearrange.hpp"
#include "kiln/ops/stencil.hpp"

namespace kiln {
namespace KILN_DETAIL {

constexpr bool are_indices(op_site& at, const value& indices) {
    if (is_float(element_in(indices)))
        at.report("the indices must be integers, not ", name_of(element_in(indices)));
    return !is_float(element_in(indices));
}

/// The axis to take from, or `none` after an error.
constexpr int axis_to_take(op_site& at, const value& x, const value& indices, index axis) {
    const int a = at.axis(axis, rank_in(x));
    if (a == none || !at.allows_rank(rank_in(x) - 1 + rank_in(indices))) return none;
    return are_indices(at, indices) ? a : none;
}

/// As i64. What only a u64 holds is past every axis, and stays so.
constexpr value widened_indices(op_site& at, const value& indices) {
    const ir::opcode how = element_in(indices) == element::u64 ? ir::opcode::saturate : ir::opcode::cast;
    return converted(at, as_tensor(indices), element::i64, how);
}

/// As i64 from 0 to `n - 1`. A call fails if an index is outside `[-n, n)`.
constexpr value checked_places(op_site& at, const value& indices, index n,
                               index_user user = index_user::take) {
    const value given = without_bools(at, as_tensor(indices));
    const ir::type t = with_element(traced_type(given), element::i64);
    const int id = at.record(ir::opcode::resolve_index, {at.id_of(given)}, t, {n});
    if (user != index_user::take)
        at.store().add_attribute(at.store().values[id].op, static_cast<index>(user));
    return at.recorded(id, element::i64);
}

/// `x` at the i64 `places`, which are clamped to the axis and whose axes take its place.
constexpr value taken(op_site& at, const value& x, const value& places, int axis) {
    const ir::type picks = traced_type(places);
    if (picks.rank == 1) return gathered(at, x, places, axis);
    if (picks.rank == 0) return selected(at, gathered(at, x, expanded(at, places, 0), axis), axis, 0);
    ir::type to = without_axis(traced_type(x), axis);
    for (int i = 0; i < picks.rank; ++i) to = with_new_axis(to, axis + i, picks.extents[i]);
    const value flat = at.view(ir::opcode::reshape, places, {element::i64, {at.elements_in(picks)}});
    return at.view(ir::opcode::reshape, gathered(at, x, flat, axis), to);
}

/// Where the indices fall in a period, as i64.
constexpr value phase_of(op_site& at, const value& indices, const size& period) {
    const element e = element_in(indices) == element::u64 ? element::u64 : element::i64;
    const value phase =
        apply_op(at, ir::opcode::remainder, converted(at, as_tensor(indices), e), converted(at, period, e));
    return converted(at, phase, element::i64);
}

/// Where the indices read an axis of `n` elements that is continued with its own elements.
constexpr value continued(op_site& at, const value& indices, const size& n, ir::border_mode mode) {
    if (mode == ir::border_mode::edge) return widened_indices(at, indices);
    if (mode == ir::border_mode::wrap) return phase_of(at, indices, n);
    const bool repeats_ends = mode == ir::border_mode::symmetric;
    const value phase = phase_of(at, indices, 2 * n - (repeats_ends ? 0 : 2));
    return kiln::minimum(phase, 2 * n - (repeats_ends ? 1 : 2) - phase);
}

}  // namespace KILN_DETAIL

/// The axes of `indices` take the place of `axis`, which `outside` continues in both directions.
constexpr value take(const value& x, const value& indices, detail::any_integer axis, const border& outside) {
    detail::op_site at("take", x, indices);
    const int a = detail::axis_to_take(at, x, indices, axis);
    if (a == detail::none) return at.own(x);
    if (outside.mode == ir::border_mode::valid) return at.report("border::valid is only for correlate");
    const size n = at.size_for(traced_type(x).extents[a]);
    if (outside.mode != ir::border_mode::constant)
        return detail::taken(at, x, detail::continued(at, indices, n, outside.mode), a);
    // The constant follows the last element, where the clamp leads every index that is too large.
    const value padded = detail::shifted(at, x, a, 0, symbol_of(n + 1), outside);
    const value wide = detail::widened_indices(at, indices);
    return detail::taken(at, padded, kiln::where(wide < 0, n, wide), a);
}

/// A negative index counts from the end, and one that is outside the axis is an error.
constexpr value take(const value& x, const value& indices, detail::any_integer axis) {
    detail::op_site at("take", x, indices);
    const int a = detail::axis_to_take(at, x, indices, axis);
    if (a == detail::none) return at.own(x);
    return detail::taken(at, x, detail::checked_places(at, indices, traced_type(x).extents[a]), a);
}

}  // namespace kiln
