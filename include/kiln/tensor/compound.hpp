// A complex number or an array of numbers is viewed as its parts, along further constant axes.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "kiln/tensor/element.hpp"
#include "kiln/tensor/shape.hpp"

namespace kiln::KILN_DETAIL {

/// One level of a type: `count` of `type` without gaps. A count of 0 says that it has no parts.
template <class T>
struct item_parts {
    static constexpr index count = 0;
};

template <class T, std::size_t Count>
struct item_parts<T[Count]> {
    using type = T;
    static constexpr index count = Count;
};

template <class T, std::size_t Count>
    requires(sizeof(std::array<T, Count>) == Count * sizeof(T))
struct item_parts<std::array<T, Count>> : item_parts<T[Count]> {};

/// `std::complex`, known by its members since its header is slow to compile.
template <template <class> class Complex, class T>
    requires requires(Complex<T>& z, T part) { z.real(part), z.imag(part); } &&
             (sizeof(Complex<T>) == 2 * sizeof(T))
struct item_parts<Complex<T>> : item_parts<T[2]> {};

template <class T>
concept has_parts = item_parts<std::remove_const_t<T>>::count > 0;

template <class T>
struct innermost_part {
    using type = T;
};
template <has_parts T>
struct innermost_part<T> {
    using part = typename item_parts<std::remove_const_t<T>>::type;
    using type = typename innermost_part<std::conditional_t<std::is_const_v<T>, const part, part>>::type;
};

/// `T` itself if it has no parts.
template <class T>
using number_within = typename innermost_part<T>::type;

template <class T>
concept compound = has_parts<T> && element_type<number_within<T>>;

template <class T, class Element>
concept compound_of = compound<T> && std::is_convertible_v<number_within<T> (*)[1], Element (*)[1]>;

/// The entries, each times `factor`, and then `last`.
template <class Result, class List>
constexpr Result with_last_entry(const List& entries, index factor, index last) {
    std::array<index, Result::rank()> all{};
    for (int axis = 0; axis < List::rank(); ++axis)
        if (__builtin_mul_overflow(entries[axis], factor, &all[axis]))
            fail("view: the strides ", entries.to_array(), " overflow 64 bits");
    all.back() = last;
    return Result::from_array(all);
}

template <class T, class... Es>
constexpr auto shape_of_parts(shape<Es...> extents) {
    if constexpr (has_parts<T>) {
        using level = item_parts<std::remove_const_t<T>>;
        return shape_of_parts<typename level::type>(
            with_last_entry<shape<Es..., constant_entry<level::count>>>(extents, 1, level::count));
    } else {
        return extents;
    }
}

template <class T, class... Es>
constexpr auto strides_of_parts(strides<Es...> steps) {
    if constexpr (has_parts<T>) {
        using level = item_parts<std::remove_const_t<T>>;
        using scaled = strides<entry_for<constant_integer<Es> ? constant_of<Es> * level::count : dynamic>...,
                               constant_entry<1>>;
        return strides_of_parts<typename level::type>(with_last_entry<scaled>(steps, level::count, 1));
    } else {
        return steps;
    }
}

}  // namespace kiln::KILN_DETAIL
