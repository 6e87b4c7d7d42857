// What the adapters share. They include only kiln.hpp and each other, so that they also work beside the
// single header.
#pragma once

#include <array>
#include <string>
#include <type_traits>

#include "kiln/kiln.hpp"

namespace kiln::KILN_DETAIL {

/// An element type as other libraries describe one, which kiln need not have.
struct number_type {
    enum family { boolean, signed_integer, unsigned_integer, floating, brain_float, complex };

    family kind;
    int bits;

    friend constexpr bool operator==(number_type, number_type) = default;

    /// As NumPy spells it.
    std::string name() const {
        constexpr const char* prefixes[] = {"bool", "int", "uint", "float", "bfloat", "complex"};
        return kind == boolean && bits == 8 ? "bool" : prefixes[kind] + std::to_string(bits);
    }
};

template <class T>
    requires(std::is_arithmetic_v<T> || half_type<T>)
inline constexpr number_type number_type_of{
    std::is_same_v<std::remove_cv_t<T>, bool>     ? number_type::boolean
    : std::is_same_v<std::remove_cv_t<T>, bf16>   ? number_type::brain_float
    : std::is_floating_point_v<T> || half_type<T> ? number_type::floating
    : std::is_signed_v<T>                         ? number_type::signed_integer
                                                  : number_type::unsigned_integer,
    8 * sizeof(T)};

/// A view with run-time strides, and whatever constants `Shape` has.
template <class Shape, class T, std::size_t Rank>
constexpr auto strided_view(T* data, const std::array<index, Rank>& extents,
                            const std::array<index, Rank>& steps) {
    return view(data, Shape::from_array(extents), dynamic_strides<Shape::rank()>::from_array(steps));
}

/// The view's strides, with the row-major one wherever a stride is never used: on an axis of one element,
/// and in an empty view. Other libraries reject, or misread, the zeros that kiln allows there.
template <class View>
constexpr auto tidy_strides(const View& v) {
    const auto extents = v.shape().to_array();
    auto steps = v.strides().to_array();
    index next = 1;
    for (int axis = View::rank() - 1; axis >= 0; --axis) {
        if (extents[axis] == 1 || v.size() == 0) steps[axis] = next;
        next = steps[axis] > 0 && extents[axis] > 0 ? steps[axis] * extents[axis] : next;
    }
    return steps;
}

/// Whether the elements lie in row-major order with no gaps.
template <class View>
constexpr bool is_contiguous(const View& v) {
    return tidy_strides(v) == tidy_strides(view(unchecked{}, v.data(), v.shape(), dense{}));
}

}  // namespace kiln::KILN_DETAIL
