// Operations that give the same elements under another index map.
#pragma once

#include "kiln/ops/source.hpp"
#include "kiln/tensor/end.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The stop of a slice in a body: a size or `kiln::end`.
struct traced_stop {
    template <std::convertible_to<size> N>
    constexpr traced_stop(const N& n) : at(n) {}
    constexpr traced_stop(end_t) : is_open(true) {}

    size at;
    bool is_open = false;
};

constexpr value strided(op_site& at, const value& x, int axis, index start, index count, index step) {
    return at.view(ir::opcode::slice, x, with_extent(traced_type(x), axis, count), {axis, start, step});
}

constexpr value selected(op_site& at, const value& x, int axis, index i) {
    return at.view(ir::opcode::select, x, without_axis(traced_type(x), axis), {axis, i});
}

constexpr value expanded(op_site& at, const value& x, int axis) {
    return at.view(ir::opcode::expand_dims, x, with_new_axis(traced_type(x), axis, 1), {axis});
}

constexpr value flipped(op_site& at, const value& x, axis_set axes) {
    const ir::type t = traced_type(x);
    value result = at.own(x);
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(axes, axis))
            result = strided(at, result, axis, at.algebra().add(t.extents[axis], -1), t.extents[axis], -1);
    return result;
}

constexpr value squeezed(op_site& at, const value& x, axis_set axes) {
    const ir::type t = traced_type(x);
    value result = at.own(x);
    for (int axis = t.rank - 1; axis >= 0; --axis) {
        if (!has_axis(axes, axis)) continue;
        at.require(relation::equal, t.extents[axis], 1, "axis $n of shape $0 is not 1", t, {}, axis);
        result = selected(at, result, axis, 0);
    }
    return result;
}

}  // namespace KILN_DETAIL

/// Axis `i` of the result is axis `order[i]` of `x`.
constexpr value transpose(const value& x, const detail::integer_list& order) {
    detail::op_site at("transpose", x);
    const ir::type from = traced_type(x);
    if (at.axes(order, from.rank) + 1 != detail::only_axis(from.rank) || order.size() != from.rank)
        return at.report("name each axis of rank ", from.rank, " once");
    ir::type to = from;
    detail::list<index> permutation;
    for (const index axis : order) {
        to.extents[permutation.size()] = from.extents[at.axis(axis, from.rank)];
        permutation.push_back(at.axis(axis, from.rank));
    }
    if (from.rank < 2) return at.own(x);
    return at.view(ir::opcode::transpose, x, to, permutation);
}

/// Reverses the order of the axes.
constexpr value transpose(const value& x) {
    detail::integer_list order;
    for (int axis = detail::rank_in(x) - 1; axis >= 0; --axis) order.push_back(axis);
    return kiln::transpose(x, order);
}

/// `x[start:stop:step]` on one axis. Negative bounds count from the end, and bounds are clamped.
constexpr value slice(const value& x, detail::any_integer axis, const size& start,
                      const detail::traced_stop& stop = kiln::end, detail::any_integer step = 1) {
    detail::op_site at("slice", x, start, stop.at);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    if (step.value == 0) return at.report("the step is 0");
    const detail::size_algebra sizes = at.algebra();
    const index n = traced_type(x).extents[a];
    const bool forward = step.value > 0;
    // A bound needs a clamp only on the side where it would lengthen the slice, and only if it can get there.
    const auto low_bound = [&](index given) {
        if (at.is_never_negative(given)) return given;
        return sizes.maximum(sizes.from_end(given, n), forward ? 0 : -1);
    };
    const auto high_bound = [&](index given) {
        if (ir::is_constant(given) && given < 0) return sizes.add(n, given);
        const index most = sizes.add(n, forward ? 0 : -1);
        const index bound = at.is_never_negative(given) ? given : sizes.from_end(given, n);
        return sizes.is_at_most(given, most) ? bound : sizes.minimum(bound, most);
    };
    const index first = forward ? low_bound(symbol_of(start)) : high_bound(symbol_of(start));
    const index last = stop.is_open ? (forward ? n : -1)
                       : forward    ? high_bound(symbol_of(stop.at))
                                    : low_bound(symbol_of(stop.at));
    const index span = at.at_least_zero(forward ? sizes.subtract(last, first) : sizes.subtract(first, last));
    const index stride = forward ? step.value : -detail::constant_size(step.value);
    const index count = sizes.add(sizes.divide(sizes.add(span, -1), stride), 1);
    return detail::strided(at, x, a, count == 0 ? 0 : first, count,
                           count == 0 || count == 1 ? 1 : step.value);
}

/// Fixes one axis at `i`, which may count from the end, and drops that axis.
constexpr value select(const value& x, detail::any_integer axis, const size& i) {
    detail::op_site at("select", x, i);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    if (a == detail::none) return at.own(x);
    constexpr const char* cause = "index $n is outside its axis of shape $0";
    const index position = at.algebra().from_end(symbol_of(i), t.extents[a]);
    at.require(detail::relation::at_most, 0, position, cause, t, {}, symbol_of(i));
    at.require(detail::relation::at_most, at.algebra().add(position, 1), t.extents[a], cause, t, {},
               symbol_of(i));
    return detail::selected(at, x, a, position);
}

/// Reverses the elements along the given axes, or along all of them.
constexpr value flip(const value& x, const detail::integer_list& axes) {
    detail::op_site at("flip", x);
    return detail::flipped(at, x, at.axes(axes, detail::rank_in(x)));
}
constexpr value flip(const value& x) {
    detail::op_site at("flip", x);
    return detail::flipped(at, x, ~0U);
}

/// Adds axes of extent 1. They are numbered as in the result.
constexpr value expand_dims(const value& x, const detail::integer_list& axes) {
    detail::op_site at("expand_dims", x);
    const int rank = detail::rank_in(x) + axes.size();
    const detail::axis_set added = at.allows_rank(rank) ? at.axes(axes, rank) : 0;
    value result = at.own(x);
    for (int axis = 0; axis < max_rank; ++axis)
        if (detail::has_axis(added, axis) && axis <= detail::rank_in(result))
            result = detail::expanded(at, result, axis);
    return result;
}

/// Drops the given axes, whose extents must be 1.
constexpr value squeeze(const value& x, const detail::integer_list& axes) {
    detail::op_site at("squeeze", x);
    return detail::squeezed(at, x, at.axes(axes, detail::rank_in(x)));
}

/// Drops every axis whose extent is the constant 1. Rank is static, so a run-time 1 is an error.
constexpr value squeeze(const value& x) {
    detail::op_site at("squeeze", x);
    const ir::type t = traced_type(x);
    for (int axis = 0; axis < t.rank; ++axis)
        if (!ir::is_constant(t.extents[axis]))
            at.require(detail::relation::equal, at.algebra().not_one(t.extents[axis]), 1,
                       "axis $n of shape $0 is 1 only at run time; name the axes to drop", t, {}, axis);
    return detail::squeezed(at, x, ~detail::long_axes(t));
}

constexpr value broadcast_to(const value& x, const detail::size_list& extents) {
    detail::op_site at("broadcast_to", x, extents);
    return detail::broadcast_checked(at, x, extents);
}

}  // namespace kiln
