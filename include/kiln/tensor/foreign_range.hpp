// What kiln may assume of another library's container or span, from its type.
#pragma once

#include <span>
#include <type_traits>

#include "kiln/util/abi.hpp"

namespace kiln::KILN_DETAIL {

/// Eigen's types have `data()` and `size()` even where the elements are not one row without gaps.
template <class T>
concept may_have_gaps = requires(T& x) { x.innerStride(); } && !requires {
    requires T::IsVectorAtCompileTime != 0 && T::InnerStrideAtCompileTime == 1;
};

/// The elements are the `size()` that start at `data()`.
template <class T>
concept contiguous_range = !may_have_gaps<std::remove_cvref_t<T>> && requires(T& range) {
    std::data(range);
    std::size(range);
};

/// A span that has not opted into `std::ranges::borrowed_range`. It frees nothing, and its elements are not
/// its members, since they can be written through a constant one.
template <class T>
concept acts_as_span = std::is_trivially_destructible_v<T> && requires(const T& range) {
    requires !std::is_const_v<std::remove_pointer_t<decltype(std::data(range))>>;
};

/// The deduced type of a forwarding reference to a range whose elements outlive the expression.
template <class T>
concept lasting_range =
    contiguous_range<T> &&
    (std::ranges::borrowed_range<T> || std::is_lvalue_reference_v<T> || acts_as_span<std::remove_cv_t<T>>);

}  // namespace kiln::KILN_DETAIL
