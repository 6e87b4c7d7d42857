// Values that come from numbers and sizes.
#pragma once

#include <array>
#include <cstddef>

#include "kiln/ops/half.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <element_type T>
constexpr value constant_vector(const T* numbers, index count) {
    op_site at("constant");
    list<index> words;
    for (index i = 0; i < count; ++i) words.push_back(encode(numbers[i]));
    return at.recorded(at.record(ir::opcode::constant, {}, {computed_as(element_of<T>), {count}}, words),
                       element_of<T>);
}

/// The positions along an axis of `extent` elements that has `inner` axes after it.
constexpr value positions(op_site& at, index extent, int inner = 0) {
    ir::type t(element::i64, {extent});
    value result = at.recorded(at.record(ir::opcode::arange, {}, t), element::i64);
    for (int axis = 1; axis <= inner; ++axis) {
        t = with_new_axis(t, axis, 1);
        result = at.view(ir::opcode::expand_dims, result, t, {axis});
    }
    return result;
}

}  // namespace KILN_DETAIL

/// A tensor of rank 1, whose element type is that of the numbers.
template <element_type T, std::size_t Count>
constexpr value constant(const T (&numbers)[Count]) {
    return detail::constant_vector(numbers, Count);
}
template <element_type T, std::size_t Count>
constexpr value constant(const std::array<T, Count>& numbers) {
    return detail::constant_vector(numbers.data(), Count);
}

/// 0 to `n - 1`, as i64. Empty unless `n` is positive.
constexpr value arange(const size& n) {
    detail::op_site at("arange", n);
    return detail::positions(at, at.at_least_zero(symbol_of(n)));
}

/// Each element's index along `axis`, as i64, in the shape of `x`.
constexpr value iota(const value& x, detail::any_integer axis) {
    detail::op_site at("iota", x);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    if (a == detail::none) return at.own(x);
    return at.spread(detail::positions(at, t.extents[a], t.rank - 1 - a), t);
}

namespace KILN_DETAIL {

constexpr value broadcast_checked(op_site& at, const value& x, const list<size>& extents) {
    const ir::type from = traced_type(x);
    const ir::type to = at.type_with(from.element, extents);
    if (from.rank > to.rank) return at.report("cannot broadcast rank ", from.rank, " to rank ", to.rank);
    for (int axis = 0; axis < from.rank; ++axis)
        at.require(relation::broadcasts_to, from.extents[axis], to.extents[axis + to.rank - from.rank],
                   "cannot broadcast shape $0 to $1", from, to);
    return at.spread(x, to);
}

}  // namespace KILN_DETAIL

template <element_type T>
constexpr value full(const detail::size_list& extents, const value& fill) {
    detail::op_site at("full", extents, fill);
    if constexpr (detail::half_type<T>)
        return detail::broadcast_checked(at, detail::rounded_to_half(at, fill, element_of<T>), extents);
    return detail::broadcast_checked(at, detail::as_tensor(detail::coerced(at, fill, element_of<T>)),
                                     extents);
}

}  // namespace kiln
