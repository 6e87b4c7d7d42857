// Views to and from std::mdspan, or the reference implementation where the standard library lacks it.
#pragma once

#include "kiln/interop/detail/foreign.hpp"

#if __has_include(<mdspan>)
#include <mdspan>  // empty before C++23
#endif

#if defined(__cpp_lib_mdspan)
namespace kiln::KILN_DETAIL {
namespace md = std;
}
#elif __has_include(<experimental/mdspan>)
#include <experimental/mdspan>
namespace kiln::KILN_DETAIL {
namespace md = std::experimental;
}
#else
#error "kiln/interop/mdspan.hpp needs C++23's <mdspan>, or <experimental/mdspan> from the mdspan package"
#endif

namespace kiln {
namespace KILN_DETAIL {

template <class Index, std::size_t... Extents>
auto shape_for(md::extents<Index, Extents...>)
    -> shape<entry_for<Extents == std::dynamic_extent ? dynamic : static_cast<index>(Extents)>...>;

template <class... Es>
auto extents_for(shape<Es...>)
    -> md::extents<index, (constant_integer<Es> ? static_cast<std::size_t>(constant_of<Es>)
                                                : std::dynamic_extent)...>;

/// What `layout_stride` requires: strides are positive, and of any two axes one steps over all of the other.
template <std::size_t Rank>
constexpr bool axes_nest(const std::array<index, Rank>& extents, const std::array<index, Rank>& steps) {
    const auto steps_over = [&](std::size_t outer, std::size_t inner) {
        return extents[inner] <= steps[outer] / steps[inner];
    };
    for (std::size_t a = 0; a < Rank; ++a) {
        if (steps[a] <= 0) return false;
        for (std::size_t b = 0; b < a; ++b)
            if (!steps_over(a, b) && !steps_over(b, a)) return false;
    }
    return true;
}

}  // namespace KILN_DETAIL

/// A view of the same elements. Static extents become constants.
template <class T, class Extents, class Layout, class Accessor>
KILN_ABI constexpr auto from_mdspan(const detail::md::mdspan<T, Extents, Layout, Accessor>& span) {
    static_assert(std::is_same_v<Accessor, detail::md::default_accessor<T>>,
                  "kiln: from_mdspan: only the default accessor promises plain memory");
    static_assert(Layout::template mapping<Extents>::is_always_strided(),
                  "kiln: from_mdspan: the layout is not strided");
    std::array<index, Extents::rank()> extents{}, steps{};
    T* first = span.data_handle();
    if constexpr (Extents::rank() > 0) {
        for (std::size_t axis = 0; axis < Extents::rank(); ++axis) {
            extents[axis] = narrow<index>(span.extent(axis));
            steps[axis] = static_cast<index>(span.stride(axis));
        }
    }
    // A layout of the user's own need not start at the handle.
    if (!span.empty()) first += std::apply(span.mapping(), std::array<index, Extents::rank()>{});
    return detail::strided_view<decltype(detail::shape_for(Extents{}))>(first, extents, steps);
}

/// An mdspan of the same elements: `layout_right` for a tensor or a dense view, and else `layout_stride`.
/// Constants become static extents. mdspan has no flipped, broadcast or interleaved layouts.
template <class Source>
KILN_ABI constexpr auto to_mdspan(Source&& source) {
    static_assert(detail::viewable<Source>, "kiln: to_mdspan takes a view, or a tensor that has a name");
    using element = detail::pointee_of<Source>;
    using shape_type = detail::shape_of<Source>;
    using extents_type = decltype(detail::extents_for(source.shape()));
    const view v(source);
    const extents_type extents(v.shape().to_array());
    if constexpr (shape_type::rank() == 0 || std::is_same_v<decltype(v), const view<element, shape_type>>) {
        return detail::md::mdspan<element, extents_type>(v.data(), extents);
    } else {
        const auto steps = detail::tidy_strides(v);
        const auto sizes = v.shape().to_array();
        if (!detail::axes_nest(sizes, steps)) {
            detail::fail("to_mdspan: shape ", sizes, " with strides ", v.strides().to_array(),
                         " is flipped, repeats elements or has a stride that falls short of an inner axis's "
                         "extent times "
                         "its stride, which mdspan forbids; use kiln::copy first");
        }
        const detail::md::layout_stride::mapping<extents_type> mapping(extents, steps);
        return detail::md::mdspan<element, extents_type, detail::md::layout_stride>(v.data(), mapping);
    }
}

}  // namespace kiln
