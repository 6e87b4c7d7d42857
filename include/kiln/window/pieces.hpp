// Ways to cut a window into smaller ones. Together, the pieces hold each of its points once.
#pragma once

#include <array>

#include "kiln/tensor/shape.hpp"
#include "kiln/util/error.hpp"
#include "kiln/window/box.hpp"
#include "kiln/window/range_algebra.hpp"
#include "kiln/window/window.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The part of `w` that a box of point numbers selects.
template <class... Ranges>
constexpr window<with_any_bounds<Ranges>...> take_box(const window<Ranges...>& w, const box& points) {
    auto each = w.axes();
    for (int axis = 0; axis < w.rank(); ++axis) {
        each[axis] = take_points("window", each[axis], points.start[axis], points.extent[axis]);
    }
    return window<with_any_bounds<Ranges>...>(each);
}

/// One integer for each axis, in braces. Unlike a std::array, it refuses too few.
template <int Rank>
struct per_axis : std::array<index, Rank> {
    template <integer_like... Values>
        requires(sizeof...(Values) == Rank)
    constexpr per_axis(Values... values) : std::array<index, Rank>{static_cast<index>(values)...} {}
    constexpr per_axis(const std::array<index, Rank>& values) : std::array<index, Rank>(values) {}
};

template <class Window, class Shape>
constexpr box interior_box(const Window& w, const Shape& extents, const per_axis<Window::rank()>& radius) {
    static_assert(Shape::rank() == Window::rank(), "kiln::interior: the shape differs in rank");
    box inside{w.rank(), {}, {}};
    for (int axis = 0; axis < w.rank(); ++axis) {
        if (radius[axis] < 0) fail("interior: radius ", radius, " is negative");
        const interval points =
            points_between(w[axis], radius[axis], wide_index{extents[axis]} - 1 - radius[axis]);
        inside.start[axis] = points.start;
        inside.extent[axis] = points.stop - points.start;
    }
    return inside;
}

}  // namespace KILN_DETAIL

/// Calls `f(tile)` in row-major order, for tiles of `sizes` points. Those at the far ends may be smaller.
template <detail::is_window Window, class Function>
KILN_ABI constexpr void for_each_tile(const Window& w, const detail::per_axis<Window::rank()>& sizes,
                                      Function&& f) {
    const auto counts = w.counts();
    index tiles[max_rank] = {};
    for (int axis = 0; axis < w.rank(); ++axis) {
        if (sizes[axis] < 1) detail::fail("for_each_tile: sizes ", sizes, " must be positive");
        tiles[axis] = detail::count_points(0, counts[axis], sizes[axis]);
    }
    detail::box tile{w.rank(), {}, {}};
    const auto move = [&](int axis, index by) { tile.start[axis] += by * sizes[axis]; };
    detail::walk(w.rank(), tiles, move, [&](const index*) {
        for (int axis = 0; axis < w.rank(); ++axis) {
            const index left = counts[axis] - tile.start[axis];
            tile.extent[axis] = left < sizes[axis] ? left : sizes[axis];
        }
        f(detail::take_box(w, tile));
    });
}

/// Calls `f(slice)` for each point of the first `outer_axes` axes. A slice keeps the rank of `w`.
template <detail::is_window Window, class Function>
KILN_ABI constexpr void for_each_slice(const Window& w, int outer_axes, Function&& f) {
    if (outer_axes < 0 || outer_axes > w.rank()) {
        detail::fail("for_each_slice: a window of rank ", w.rank(), " has no ", outer_axes, " outer axes");
    }
    auto sizes = w.counts();
    for (int axis = 0; axis < w.rank(); ++axis) {
        if (axis < outer_axes || sizes[axis] == 0) sizes[axis] = 1;
    }
    kiln::for_each_tile(w, sizes, f);
}

/// The points of `w` whose neighbours, up to `radius` away on each axis, all lie inside `extents`.
template <detail::is_window Window, class... Es>
KILN_ABI constexpr auto interior(const Window& w, const shape<Es...>& extents,
                                 const detail::per_axis<Window::rank()>& radius) {
    return detail::take_box(w, detail::interior_box(w, extents, radius));
}

/// Calls `f(piece)` for non-empty windows that hold the points which `interior` leaves out.
template <detail::is_window Window, class... Es, class Function>
KILN_ABI constexpr void for_each_border(const Window& w, const shape<Es...>& extents,
                                        const detail::per_axis<Window::rank()>& radius, Function&& f) {
    detail::box whole{w.rank(), {}, {}};
    for (int axis = 0; axis < w.rank(); ++axis) whole.extent[axis] = w.count(axis);
    detail::for_each_border_piece(whole, detail::interior_box(w, extents, radius),
                                  [&](const detail::box& piece) { f(detail::take_box(w, piece)); });
}

}  // namespace kiln
