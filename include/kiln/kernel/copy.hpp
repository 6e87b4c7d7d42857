#pragma once

#include "kiln/kernel/kernel.hpp"

namespace kiln {
namespace KILN_DETAIL {

struct identity_body {
    constexpr value operator()(const value& x) const { return x; }
};

}  // namespace KILN_DETAIL

/// Copies the elements. The two have one element type and shape, and may overlap in any way.
template <detail::is_argument From, class To>
KILN_ABI void copy(const From& from, To&& to) {
    kernel(detail::identity_body{}).into(std::forward<To>(to))(from);
}

/// A new, dense tensor with the same elements.
template <detail::is_argument From>
KILN_ABI auto copy(const From& from) {
    return kernel(detail::identity_body{})(from);
}

}  // namespace kiln
