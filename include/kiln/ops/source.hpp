// Values that come from numbers and sizes.
#pragma once

#include <array>
#include <cstddef>

#include "kiln/ops/half.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Appends the numbers of arrays within arrays in row-major order, and sets the type from `axis` on.
template <class Array>
constexpr void flatten_numbers(const Array& items, int axis, ir::type& t, list<index>& words) {
    using item = std::remove_cvref_t<decltype(items[0])>;
    t.rank = axis + 1, t.extents[axis] = static_cast<index>(std::size(items));
    if constexpr (element_type<item>) {
        t.element = element_of<item>;
        for (const item number : items) words.push_back(encode(number));
    } else {
        for (const item& inner : items) flatten_numbers(inner, axis + 1, t, words);
    }
}

template <class Array>
constexpr value constant_of_numbers(const Array& numbers) {
    op_site at("constant");
    ir::type t;
    list<index> words;
    flatten_numbers(numbers, 0, t, words);
    return at.recorded(at.record(ir::opcode::constant, {}, with_element(t, computed_as(t.element)), words),
                       t.element);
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

/// A tensor with an axis for each level of braces or arrays, whose element type is that of the numbers.
template <element_type T, std::size_t Count>
constexpr value constant(const T (&numbers)[Count]) {
    return detail::constant_of_numbers(numbers);
}
template <element_type T, std::size_t Rows, std::size_t Columns>
constexpr value constant(const T (&numbers)[Rows][Columns]) {
    return detail::constant_of_numbers(numbers);
}
template <element_type T, std::size_t Planes, std::size_t Rows, std::size_t Columns>
constexpr value constant(const T (&numbers)[Planes][Rows][Columns]) {
    return detail::constant_of_numbers(numbers);
}
template <class T, std::size_t Count>
    requires element_type<T> || (Count > 0 && requires(T& inner) { std::size(inner); })
constexpr value constant(const std::array<T, Count>& numbers) {
    return detail::constant_of_numbers(numbers);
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
