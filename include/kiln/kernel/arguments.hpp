// What a call takes: views, tensors, specs, contiguous ranges, numbers and named numbers.
#pragma once

#include <span>
#include <type_traits>

#include "kiln/launch/array_layout.hpp"
#include "kiln/ops/param.hpp"
#include "kiln/ops/tracer.hpp"
#include "kiln/tensor/foreign_range.hpp"
#include "kiln/tensor/spec.hpp"
#include "kiln/tensor/tensor.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

template <class T>
concept is_array_like = is_view<T> || is_tensor<T> || is_spec<T>;

/// A `kiln::gpu::tensor` or `kiln::gpu::view`.
template <class T>
concept is_on_device = requires { typename std::remove_cvref_t<T>::device_geometry; };

template <class T>
concept is_element_range = !is_array_like<T> && contiguous_range<T> && requires(T& range) {
    requires element_type<number_within<std::remove_pointer_t<decltype(std::data(range))>>>;
};

template <class T>
concept is_plain_number = element_type<std::remove_cvref_t<T>>;

/// A tensor that the caller has given up.
template <class T>
concept is_donated = is_tensor<T> && !std::is_reference_v<T> && !std::is_const_v<T>;

/// Every argument as something with a shape and strides. It refers to `x`.
template <class T>
constexpr decltype(auto) as_array(T& x) {
    if constexpr (is_array_like<T>)
        return (x);
    else if constexpr (is_element_range<T>)
        return view(std::data(x), shape(static_cast<index>(std::size(x))));
    else if constexpr (is_named_argument<T>)
        return as_array(x.value);
    else if constexpr (is_plain_number<T>)
        return view(unchecked{}, &x, shape<>(), dense{});
    else
        return view(unchecked{}, &static_cast<const typename T::value_type&>(T::value), shape<>(), dense{});
}

template <class T>
concept is_argument = is_array_like<T> || is_element_range<T> || is_plain_number<T> ||
                      constant_integer<std::remove_cvref_t<T>> ||
                      (is_named_argument<T> && (is_plain_number<decltype(std::remove_cvref_t<T>::value)> ||
                                                constant_integer<decltype(std::remove_cvref_t<T>::value)>));

template <class T>
using array_for = std::remove_cvref_t<decltype(as_array(std::declval<T&>()))>;

/// All of an argument's type that tracing depends on, so that a view and a tensor share their code.
template <element E, class Shape, bool IsNumber, class Named = void>
struct argument_key {
    static constexpr argument_info info() {
        argument_info result{E, Shape::rank(), {}, IsNumber};
        for (int axis = 0; axis < Shape::rank(); ++axis) result.extents[axis] = Shape::constants[axis];
        if constexpr (!std::is_void_v<Named>) result.name = Named::name;
        return result;
    }
};

template <class T>
using key_for = argument_key<element_of<typename array_for<T>::value_type>, typename array_for<T>::shape_type,
                             !is_array_like<T> && !is_element_range<T>,
                             std::conditional_t<is_named_argument<T>, std::remove_cvref_t<T>, void>>;

template <class T>
inline constexpr bool is_dense_argument =
    std::is_base_of_v<geometry<typename array_for<T>::shape_type, dense>, array_for<T>>;

/// All of an argument's or an output's type that lowering depends on.
template <bool IsDense, class Strides>
struct layout_key {
    static constexpr array_layout info() {
        array_layout result{IsDense};
        for (int axis = 0; axis < Strides::rank(); ++axis) result.strides[axis] = Strides::constants[axis];
        return result;
    }
};

template <class T>
using layout_for = layout_key<is_dense_argument<T>, decltype(std::declval<array_for<T>>().strides())>;

/// Sets the argument's eight entries of a call's integers.
template <class T>
[[gnu::always_inline]] constexpr void read_integers(const T& x, index* integers) {
    const auto& array = as_array(x);
    using value_type = typename array_for<T>::value_type;
    if constexpr (key_for<T>::info().is_number && std::is_integral_v<value_type>) {
        const value_type n = *array.data();
        *integers = n > 0 && static_cast<std::uint64_t>(n) > INT64_MAX ? INT64_MAX : static_cast<index>(n);
    }

#pragma GCC unroll 8
    for (const index extent : array.shape().to_array()) *integers++ = extent;
}

/// Loops step through an empty array too, so it needs an address.
alignas(line_bytes) inline std::byte no_elements[line_bytes];

template <class Array>
[[gnu::always_inline]] inline void read_memory(const Array& array, memory& m) {
    using value_type = typename Array::value_type;
    m.data = reinterpret_cast<std::byte*>(const_cast<value_type*>(array.data()));
    if (is_rare(m.data == nullptr)) {
        if (array.size() > 0) fail("kernel: a tensor is used after it was moved from");
        m.data = no_elements;
    }
    index* stride = m.strides;

#pragma GCC unroll 8
    for (const index step : array.strides().to_array())
        *stride++ = step * static_cast<index>(sizeof(value_type));
}

}  // namespace kiln::KILN_DETAIL
