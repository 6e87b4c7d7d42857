#pragma once

#include <type_traits>

#include "kiln/tensor/element.hpp"
#include "kiln/tensor/geometry.hpp"
#include "kiln/tensor/shape.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <class T, class Shape, class Strides>
class view_spec : public geometry<Shape, Strides> {
public:
    using element_type = T;
    using value_type = std::remove_cv_t<T>;

    constexpr view_spec(Shape extents, Strides steps) : geometry<Shape, Strides>(extents, steps) {
        this->check("spec", sizeof(T));
    }
};

template <class T>
inline constexpr bool names_spec = false;
template <class T, class Shape, class Strides>
inline constexpr bool names_spec<view_spec<T, Shape, Strides>> = true;

template <class T>
concept is_spec = names_spec<std::remove_cvref_t<T>>;

}  // namespace KILN_DETAIL

/// A view without data, from which a kernel can be planned.
template <element_type T, class... Es>
KILN_ABI constexpr detail::view_spec<T, shape<Es...>, dense> spec(shape<Es...> extents) {
    return {extents, {}};
}

template <element_type T, class... Es, class... Ss>
KILN_ABI constexpr detail::view_spec<T, shape<Es...>, strides<Ss...>> spec(shape<Es...> extents,
                                                                           strides<Ss...> steps) {
    return {extents, steps};
}

}  // namespace kiln
