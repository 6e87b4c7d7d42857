// Views of the same memory, by NumPy's rules. Each result is a `view_of`, so its type depends on the
// element and the rank alone, and `v = kiln::slice(v, 0, 1)` works in a loop.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "kiln/tensor/end.hpp"
#include "kiln/tensor/shape.hpp"
#include "kiln/tensor/slice_bounds.hpp"
#include "kiln/tensor/view.hpp"
#include "kiln/util/error.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// A view taken apart, so that its axes can be edited.
template <class T, int Rank>
struct view_parts {
    T* data;
    std::array<index, Rank> extents{};
    std::array<index, Rank> steps{};

    /// Moves the origin along an axis. An empty view has no element to point at, so it stays.
    constexpr void advance(int axis, index count) {
        for (const index extent : extents) {
            if (extent == 0) return;
        }
        data += count * steps[axis];
    }

    template <int FromRank>
    constexpr void copy_axis(int to, const view_parts<T, FromRank>& source, int from) {
        extents[to] = source.extents[from];
        steps[to] = source.steps[from];
    }

    constexpr view_of<T, Rank> assemble() const {
        return {unchecked{}, data, dynamic_shape<Rank>::from_array(extents),
                dynamic_strides<Rank>::from_array(steps)};
    }
};

template <class Source>
constexpr view_parts<pointee_of<Source>, rank_of<Source>> take_apart(Source& source) {
    const view whole(source);
    return {whole.data(), whole.shape().to_array(), whole.strides().to_array()};
}

/// One bit for each of `axes`, which must be in range and distinct.
constexpr unsigned axis_bits(const char* operation, std::span<const any_integer> axes, int rank) {
    unsigned bits = 0;
    for (const index axis : axes) {
        const unsigned bit = 1U << checked_axis(operation, axis, rank);
        if ((bits & bit) != 0) fail(operation, ": axis ", axis, " is repeated");
        bits |= bit;
    }
    return bits;
}

/// Drops the `Count` axes that are set in `bits`.
template <int Count, class T, int Rank>
constexpr auto drop_axes(const view_parts<T, Rank>& from, unsigned bits) {
    static_assert(Count <= Rank, "kiln: the view has too few axes");
    view_parts<T, Count <= Rank ? Rank - Count : 0> result{from.data};
    for (int axis = 0, kept = 0; axis < Rank; ++axis) {
        if ((bits >> axis & 1) == 0) result.copy_axis(kept++, from, axis);
    }
    return result.assemble();
}

template <class T, int Rank>
constexpr auto flip_axes(view_parts<T, Rank> parts, unsigned bits) {
    for (int axis = 0; axis < Rank; ++axis) {
        if ((bits >> axis & 1) == 0) continue;
        parts.advance(axis, parts.extents[axis] - 1);
        parts.steps[axis] = -parts.steps[axis];
    }
    return parts.assemble();
}

}  // namespace KILN_DETAIL

/// `x[start:stop:step]` on one axis. Negative bounds count from the end, and bounds are clamped.
template <detail::viewable Source>
KILN_ABI constexpr auto slice(Source&& x, index axis, detail::any_integer start,
                              detail::slice_stop stop = kiln::end, detail::any_integer step = 1) {
    auto parts = detail::take_apart(x);
    const int a = detail::checked_axis("slice", axis, x.rank());
    if (step == 0) detail::fail("slice: the step is 0 on axis ", axis, " of shape ", parts.extents);
    const auto [first, count] = detail::resolve_slice(parts.extents[a], start, stop, step);
    parts.advance(a, first);
    parts.extents[a] = count;
    if (count > 1) parts.steps[a] *= step;  // a step past the end could overflow
    return parts.assemble();
}

/// Fixes one axis at `i`, which may count from the end, and drops that axis.
template <detail::viewable Source>
KILN_ABI constexpr auto select(Source&& x, index axis, detail::any_integer i) {
    auto parts = detail::take_apart(x);
    const int a = detail::checked_axis("select", axis, x.rank());
    if (i < -parts.extents[a] || i >= parts.extents[a]) {
        detail::fail("select: index ", i.value, " is outside axis ", axis, " of shape ", parts.extents);
    }
    parts.advance(a, i < 0 ? i + parts.extents[a] : i.value);
    return detail::drop_axes<1>(parts, 1U << a);
}

/// Reverses the order of the axes.
template <detail::viewable Source>
KILN_ABI constexpr auto transpose(Source&& x) {
    const auto from = detail::take_apart(x);
    auto result = from;
    for (int axis = 0; axis < x.rank(); ++axis) result.copy_axis(axis, from, x.rank() - 1 - axis);
    return result.assemble();
}

/// Axis `i` of the result is axis `order[i]` of `x`.
template <detail::viewable Source, int Count>
KILN_ABI constexpr auto transpose(Source&& x, const detail::any_integer (&order)[Count]) {
    static_assert(Count == detail::rank_of<Source>, "kiln::transpose: name each axis once");
    detail::axis_bits("transpose", order, Count);
    const auto from = detail::take_apart(x);
    auto result = from;
    for (int axis = 0; axis < Count; ++axis) {
        result.copy_axis(axis, from, detail::checked_axis("transpose", order[axis], Count));
    }
    return result.assemble();
}

/// Reverses the elements along the given axes, or along all of them.
template <detail::viewable Source, int Count>
KILN_ABI constexpr auto flip(Source&& x, const detail::any_integer (&axes)[Count]) {
    return detail::flip_axes(detail::take_apart(x), detail::axis_bits("flip", axes, x.rank()));
}
template <detail::viewable Source, detail::integer_like Axis>
KILN_ABI constexpr auto flip(Source&& x, Axis axis) {
    return kiln::flip(x, {axis});
}
template <detail::viewable Source>
KILN_ABI constexpr auto flip(Source&& x) {
    return detail::flip_axes(detail::take_apart(x), ~0U);
}

/// Adds axes of extent 1. They are numbered as in the result.
template <detail::viewable Source, int Count>
KILN_ABI constexpr auto expand_dims(Source&& x, const detail::any_integer (&axes)[Count]) {
    constexpr int rank = detail::rank_of<Source> + Count;
    const unsigned added = detail::axis_bits("expand_dims", axes, rank);
    const auto from = detail::take_apart(x);
    detail::view_parts<detail::pointee_of<Source>, rank> result{from.data};
    for (int axis = 0, next = 0; axis < rank; ++axis) {
        result.extents[axis] = 1;
        if ((added >> axis & 1) == 0) result.copy_axis(axis, from, next++);
    }
    return result.assemble();
}
template <detail::viewable Source, detail::integer_like Axis>
KILN_ABI constexpr auto expand_dims(Source&& x, Axis axis) {
    return kiln::expand_dims(x, {axis});
}

/// Drops the given axes, whose extents must be 1.
template <detail::viewable Source, int Count>
KILN_ABI constexpr auto squeeze(Source&& x, const detail::any_integer (&axes)[Count]) {
    const unsigned dropped = detail::axis_bits("squeeze", axes, x.rank());
    for (const index axis : axes) {
        if (x.extent(axis) != 1) {
            detail::fail("squeeze: axis ", axis, " of shape ", x.shape().to_array(), " is not 1");
        }
    }
    return detail::drop_axes<Count>(detail::take_apart(x), dropped);
}
template <detail::viewable Source, detail::integer_like Axis>
KILN_ABI constexpr auto squeeze(Source&& x, Axis axis) {
    return kiln::squeeze(x, {axis});
}

/// Drops every axis whose extent is the constant 1. Rank is static, so a run-time 1 is an error.
template <detail::viewable Source>
KILN_ABI constexpr auto squeeze(Source&& x) {
    constexpr unsigned dropped = [] {
        unsigned bits = 0;
        for (int axis = 0; axis < detail::rank_of<Source>; ++axis) {
            if (detail::shape_of<Source>::constants[axis] == 1) bits |= 1U << axis;
        }
        return bits;
    }();
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (x.extent(axis) == 1 && (dropped >> axis & 1) == 0) {
            detail::fail("squeeze: axis ", axis, " of shape ", x.shape().to_array(),
                         " is 1 only at run time; name the axes to drop");
        }
    }
    return detail::drop_axes<__builtin_popcount(dropped)>(detail::take_apart(x), dropped);
}

/// Repeats axes of extent 1, and adds outer axes, by a stride of 0.
template <detail::viewable Source, class... Es>
KILN_ABI constexpr auto broadcast_to(Source&& x, shape<Es...> target) {
    constexpr int rank = sizeof...(Es);
    constexpr int added = rank - detail::rank_of<Source>;
    static_assert(added >= 0, "kiln::broadcast_to: the shape has fewer axes than the view");
    const auto from = detail::take_apart(x);
    detail::view_parts<detail::pointee_of<Source>, rank> result{from.data, target.to_array()};
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (from.extents[axis] == result.extents[added + axis]) {
            result.copy_axis(added + axis, from, axis);
        } else if (from.extents[axis] != 1) {
            detail::fail("broadcast_to: cannot broadcast shape ", from.extents, " to ", result.extents);
        }
    }
    detail::check_layout("broadcast_to", result.extents, result.steps, sizeof(*from.data));
    return result.assemble();
}
template <detail::viewable Source, int Rank>
KILN_ABI constexpr auto broadcast_to(Source&& x, const detail::any_integer (&extents)[Rank]) {
    std::array<index, Rank> target{};
    for (int axis = 0; axis < Rank; ++axis) target[axis] = extents[axis];
    return kiln::broadcast_to(x, detail::dynamic_shape<Rank>::from_array(target));
}

}  // namespace kiln
