// Short spellings, written over the other operations as a user could write them.
#pragma once

#include <type_traits>

#include "kiln/ops/take.hpp"

namespace kiln {

constexpr value value::operator[](const size& i) const { return kiln::select(*this, 0, i); }

constexpr value value::operator[](const value& i) const {
    if (detail::element_in(i) != kiln::element::boolean) return kiln::take(*this, i, 0);
    return detail::op_site("[]", *this, i).report("a mask cannot choose a shape; use where");
}

constexpr index value::constant_extent(detail::any_integer axis) const {
    detail::op_site at("constant_extent", *this);
    const int a = at.axis(axis, rank());
    if (a == detail::none) return 1;
    if (const index n = traced_type(*this).extents[a]; ir::is_constant(n)) return n;
    at.report("axis ", axis.value, " is known only at run time; give it a constant, as in shape(n, 3_c)");
    return 1;
}

namespace KILN_DETAIL {

/// `x` as the type that was asked for, if any was.
template <class T>
constexpr value cast_if_named(const value& x) {
    if constexpr (std::is_void_v<T>)
        return x;
    else
        return kiln::cast<T>(x);
}

constexpr value rolled(op_site& at, const value& x, const size& shift, index axis) {
    const int a = at.axis(axis, rank_in(x));
    if (a == none) return at.own(x);
    const size_algebra sizes = at.algebra();
    const index n = traced_type(x).extents[a];
    // A small constant stays one, so that it can be a stencil's tap.
    constexpr index nearest = 1 << 16;
    index distance = symbol_of(shift);
    if (distance < -nearest || distance > nearest) distance = sizes.apply(ir::opcode::remainder, distance, n);
    return shifted(at, x, a, sizes.subtract(0, distance), n, border::wrap);
}

constexpr value tiled(op_site& at, const value& x, const size& copies, int axis) {
    const index times = at.count(copies, "the count $n is negative"), n = traced_type(x).extents[axis];
    if (n == 1) return at.spread(x, with_extent(traced_type(x), axis, times));
    return shifted(at, x, axis, 0, at.algebra().multiply(n, times), border::wrap);
}

/// The type in which points between two values are computed.
constexpr element element_between(const value& start, const value& stop) {
    const promoted positions{element::i64, strength::tensor, false};
    const element e = promote(positions, promote(promoted_of(start), promoted_of(stop))).element;
    return is_float(e) ? e : open_double;
}

}  // namespace KILN_DETAIL

/// `x[i + 1] - x[i]` along an axis, `n` times over. Bools give whether they differ.
constexpr value diff(const value& x, detail::any_integer n, detail::any_integer axis) {
    detail::op_site at("diff", x);
    const int a = at.axis(axis, detail::rank_in(x));
    if (n.value < 0) return at.report("the order ", n.value, " is negative");
    value result = at.own(x);
    for (index k = 0; k < n.value && a != detail::none && !detail::op_site::is_past_limit(result); ++k) {
        const index count = detail::valid_extent(at, traced_type(result).extents[a], 2);
        const value later = detail::strided(at, result, a, 1, count, 1),
                    earlier = detail::strided(at, result, a, 0, count, 1);
        if (detail::element_in(x) == element::boolean)
            result = later ^ earlier;
        else
            result = later - earlier;
    }
    return result;
}
constexpr value diff(const value& x, detail::any_integer axis = -1) { return kiln::diff(x, 1, axis); }

/// Moves the elements `shift` places up an axis. Those that leave its end come in at its start.
constexpr value roll(const value& x, const size& shift, detail::any_integer axis) {
    detail::op_site at("roll", x, shift);
    return detail::rolled(at, x, shift, axis);
}
template <int Count>
    requires(Count > 1)
constexpr value roll(const value& x, const size (&shifts)[Count], const detail::any_integer (&axes)[Count]) {
    value result = x;
    for (int k = 0; k < Count; ++k) result = kiln::roll(result, shifts[k], axes[k]);
    return result;
}
/// In row-major order.
constexpr value roll(const value& x, const size& shift) {
    detail::op_site at("roll", x, shift);
    const ir::type t = traced_type(x);
    if (t.rank == 1) return detail::rolled(at, x, shift, 0);
    const value flat = at.view(ir::opcode::reshape, x, {t.element, {at.elements_in(t)}});
    return at.view(ir::opcode::reshape, detail::rolled(at, flat, shift, 0), t);
}

/// Copies of `x`, end to end. The counts are for the last axes, and add outer ones where `x` has too few.
constexpr value tile(const value& x, const detail::size_list& copies) {
    detail::op_site at("tile", x, copies);
    value result = at.own(x);
    if (!at.allows_rank(copies.size())) return result;
    while (detail::rank_in(result) < copies.size()) result = detail::expanded(at, result, 0);
    const int first = detail::rank_in(result) - copies.size();
    for (int k = 0; k < copies.size(); ++k) result = detail::tiled(at, result, copies[k], first + k);
    return result;
}
template <std::convertible_to<size> Count>
constexpr value tile(const value& x, const Count& copies) {
    return kiln::tile(x, detail::size_list{size(copies)});
}
constexpr value tile(const value& x, const size& copies, detail::any_integer axis) {
    detail::op_site at("tile", x, copies);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    return detail::tiled(at, x, copies, a);
}

/// Ones where the column less the row is `diagonal`, and zeros elsewhere. With no `T` it is an open float.
template <class T = void>
constexpr value eye(const size& rows, const size& columns, const size& diagonal = 0) {
    detail::op_site at("eye", rows, columns, diagonal);
    const value row = detail::positions(at, at.count(rows), 1);
    const value ones = row + value(diagonal) == detail::positions(at, at.count(columns));
    if constexpr (std::is_void_v<T>) return detail::converted(at, ones, detail::open_double);
    return detail::cast_if_named<T>(ones);
}
template <class T = void>
constexpr value eye(const size& n) {
    return kiln::eye<T>(n, n);
}

/// `n` evenly spaced points along a new first axis, from `start` to exactly `stop`, or short of it by one
/// step.
template <class T = void>
constexpr value linspace(const value& start, const value& stop, const size& n = 50,
                         bool includes_stop = true) {
    detail::op_site at("linspace", start, stop, n);
    const element e = detail::element_between(start, stop);
    const value first = detail::as_tensor(detail::converted(at, start, e)),
                last = detail::as_tensor(detail::converted(at, stop, e));
    const size count = at.size_for(at.count(n, "the count $n is negative")),
               steps = kiln::maximum(count - (includes_stop ? 1 : 0), 1);
    const value step = detail::arithmetic("linspace", ir::opcode::subtract, last, first) / steps;
    if (!at.allows_rank(detail::rank_in(step) + 1)) return at.own(start);
    const value i = detail::positions(at, symbol_of(count), detail::rank_in(step));
    // Fused, the middle of a range from -1 to 1 could miss 0.
    const value offsets = detail::converted(at, i, e) * step;
    value points = detail::unfused(at, detail::apply_op(at, ir::opcode::add, offsets, first));
    if (includes_stop) points = kiln::where(i == steps, last, points);
    if constexpr (std::is_integral_v<T>) points = kiln::floor(points);
    return detail::cast_if_named<T>(points);
}

}  // namespace kiln
