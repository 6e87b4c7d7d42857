// Between a position (one index for each axis) and a single number.
#pragma once

#include <initializer_list>
#include <span>

#include "kiln/util/entries.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"
#include "kiln/util/narrow.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <class A, class B>
inline constexpr bool lengths_may_agree =
    static_length<A>() < 0 || static_length<B>() < 0 || static_length<A>() == static_length<B>();

using index_span = std::span<const index>;

constexpr void require_elements(const char* operation, index_span extents) {
    for (const index extent : extents)
        if (extent <= 0) fail(operation, ": shape ", extents, " has no elements");
}

/// The entries as contiguous indices. Those that already are so are not copied.
template <class List>
constexpr auto as_indices(const List& list) {
    if constexpr (has_to_array<List>)
        return list.to_array();
    else if constexpr (std::is_convertible_v<const List&, index_span>)
        return index_span(list);
    else
        return kiln::narrow<index>(list);
}

constexpr index dot_strides(index_span steps, index_span at) {
    if (steps.size() != at.size())
        fail("offset_of: position ", at, " and strides ", steps, " differ in rank");
    index offset = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
        index term = 0;
        if (__builtin_mul_overflow(steps[axis], at[axis], &term) ||
            __builtin_add_overflow(offset, term, &offset))
            fail("offset_of: position ", at, " with strides ", steps, " overflows 64 bits");
    }
    return offset;
}

constexpr index count_row_major(index_span extents, index_span at) {
    if (extents.size() != at.size()) fail("ravel: position ", at, " and shape ", extents, " differ in rank");
    require_elements("ravel", extents);
    index flat = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
        if (at[axis] < 0 || at[axis] >= extents[axis])
            fail("ravel: position ", at, " is outside shape ", extents);
        if (__builtin_mul_overflow(flat, extents[axis], &flat) ||
            __builtin_add_overflow(flat, at[axis], &flat))
            fail("ravel: position ", at, " in shape ", extents, " overflows 64 bits");
    }
    return flat;
}

constexpr void locate_row_major(index_span extents, index flat, std::span<index> at) {
    require_elements("unravel", extents);
    index rest = flat;
    for (std::size_t axis = at.size(); axis-- > 0;) {
        at[axis] = rest % extents[axis];
        rest /= extents[axis];
    }
    if (flat < 0 || rest != 0) fail("unravel: index ", flat, " is outside shape ", extents);
}

}  // namespace KILN_DETAIL

/// The distance in elements from the origin to `at`, which may lie on either side of it.
template <class Strides, class Position = std::initializer_list<index>>
KILN_ABI constexpr index offset_of(const Strides& strides, const Position& at) {
    static_assert(detail::lengths_may_agree<Strides, Position>,
                  "offset_of: position and strides differ in rank");
    return detail::dot_strides(detail::as_indices(strides), detail::as_indices(at));
}

/// How many elements come before `at` in row-major order. A position outside the shape is an error.
template <class Shape, class Position = std::initializer_list<index>>
KILN_ABI constexpr index ravel(const Shape& shape, const Position& at) {
    static_assert(detail::lengths_may_agree<Shape, Position>, "ravel: position and shape differ in rank");
    return detail::count_row_major(detail::as_indices(shape), detail::as_indices(at));
}

/// The inverse of `ravel`: a std::array, or a std::vector where the type of `shape` does not show its rank.
template <class Shape>
KILN_ABI constexpr auto unravel(const Shape& shape, index flat) {
    auto at = kiln::narrow<index>(shape);
    detail::locate_row_major(detail::as_indices(shape), flat, at);
    return at;
}

}  // namespace kiln
