#pragma once

#include "kiln/kernel/kernel.hpp"

namespace kiln {
namespace detail {

struct identity_body {
    constexpr value operator()(const value& x) const { return x; }
};

}  // namespace detail

/// Copies the elements. The two have one element type and shape, and may overlap in any way.
template <detail::is_argument From, class To>
void copy(const From& from, To&& to) {
    kernel(detail::identity_body{}).into(std::forward<To>(to))(from);
}

/// A new, dense tensor with the same elements.
template <detail::is_argument From>
auto copy(const From& from) {
    return kernel(detail::identity_body{})(from);
}

}  // namespace kiln
