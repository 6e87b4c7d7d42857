#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "kiln/tensor/entry_list.hpp"
#include "kiln/tensor/literals.hpp"
#include "kiln/util/index.hpp"

namespace kiln {

/// Extents, outermost first: `kiln::shape(h, w, 3_c)`. Constants take no storage.
template <class... Es>
struct shape : detail::entry_list<kiln::shape, Es...> {
    static_assert(((detail::constant_of<Es> >= 0 || !detail::constant_integer<Es>) && ...),
                  "kiln::shape: an extent is negative");
    using detail::entry_list<kiln::shape, Es...>::entry_list;
    KILN_ABI constexpr shape() = default;
};

template <detail::integer_like... Values>
shape(Values...) -> shape<detail::entry_of<Values>...>;

/// The distance in elements between neighbours on each axis. A stride may be 0 or negative.
template <class... Es>
struct strides : detail::entry_list<kiln::strides, Es...> {
    using detail::entry_list<kiln::strides, Es...>::entry_list;
    KILN_ABI constexpr strides() = default;
};

template <detail::integer_like... Values>
strides(Values...) -> strides<detail::entry_of<Values>...>;

/// In place of strides: row-major with no gaps.
struct dense {};

namespace KILN_DETAIL {

template <template <class...> class List, std::size_t... Axes>
List<entry_for<(static_cast<void>(Axes), dynamic)>...> run_time_entries(std::index_sequence<Axes...>);

template <int Rank>
using dynamic_shape = decltype(run_time_entries<shape>(std::make_index_sequence<Rank>{}));
template <int Rank>
using dynamic_strides = decltype(run_time_entries<strides>(std::make_index_sequence<Rank>{}));

/// The row-major stride of `axis`, or `dynamic` if an extent inside it is known only at run time.
template <std::size_t Rank>
constexpr index dense_stride_constant(const std::array<index, Rank>& extents, std::size_t axis) {
    index stride = 1;
    for (std::size_t inner = axis + 1; inner < Rank; ++inner) {
        if (extents[inner] == dynamic || __builtin_mul_overflow(stride, extents[inner], &stride)) {
            return dynamic;
        }
    }
    return stride;
}

/// The row-major strides of a shape, constant wherever the extents allow.
template <class Shape, std::size_t... Axes>
constexpr auto dense_strides(const Shape& of, std::index_sequence<Axes...>) {
    constexpr std::size_t rank = sizeof...(Axes);
    [[maybe_unused]] const std::array<index, rank> extents = of.to_array();
    std::array<index, rank> steps{};
    [[maybe_unused]] index step = 1;
    ((steps[rank - 1 - Axes] = step, step *= extents[rank - 1 - Axes]), ...);
    return strides<entry_for<dense_stride_constant(Shape::constants, Axes)>...>::from_array(steps);
}

}  // namespace KILN_DETAIL
}  // namespace kiln
