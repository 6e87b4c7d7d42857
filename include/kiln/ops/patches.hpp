// Sliding windows, and what convolutions and pools share: a window that steps over an image.
#pragma once

#include "kiln/ops/stencil.hpp"
#include "kiln/tensor/layout.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// An option's height and width. One number stands for both.
template <class T>
struct plane_pair {
    template <std::convertible_to<T> N>
    constexpr plane_pair(const N& both) : height(both), width(both) {}
    constexpr plane_pair(const T& h, const T& w) : height(h), width(w) {}

    T height, width;
};

/// `x[i + j]`, with `j < length` on a new last axis.
constexpr value windowed(op_site& at, const value& x, int axis, index length) {
    const ir::type t = traced_type(x);
    if (length == 1) return expanded(at, x, t.rank);
    index count = at.algebra().subtract(t.extents[axis], at.algebra().add(length, -1));
    if (ir::is_constant(count) && count < 0) count = 0;  // Only after an error.
    return at.view(ir::opcode::windows, x, with_new_axis(with_extent(t, axis, count), t.rank, length),
                   {axis});
}

/// How a window moves along one axis.
struct slide {
    index taps, stride, pad, dilation = 1;
    index span = 0;   // from the first tap to the last
    index count = 0;  // positions
};

/// A window over the height and width of an image, which are neighbouring axes.
class image_window {
public:
    /// `shown` is the window's shape in messages.
    constexpr image_window(op_site& at, const ir::type& image, layout order, slide down, slide across,
                           const ir::type& shown)
        : at_(at), slides_{down, across}, is_planar_(order == layout::nchw) {
        if (order != layout::nchw && order != layout::nhwc) at.report("the layout must be nhwc or nchw");
        if (image.rank != 3 && image.rank != 4) at.report("an image has rank 3 or 4, not ", image.rank);
        if (down.stride < 1 || across.stride < 1) at.report("a stride must be positive");
        if (down.dilation < 1 || across.dilation < 1) at.report("a dilation must be positive");
        if (has_failed()) return;
        const size_algebra sizes = at.algebra();
        for (int k = 0; k < 2; ++k) {
            slide& s = slides_[k];
            const index n = image.extents[height_axis(image.rank) + k];
            const index padded = sizes.add(n, sizes.multiply(s.pad, 2));
            s.span = sizes.add(sizes.multiply(sizes.add(s.taps, -1), s.dilation), 1);
            s.count = sizes.add(sizes.divide(sizes.subtract(padded, s.span), s.stride), 1);
            at.require(relation::at_most, 1, s.taps, "the window $0 is empty", shown);
            at.require(relation::at_most, s.span, padded,
                       "the window $1 does not fit shape $0 with its padding", image, shown);
        }
    }

    constexpr bool has_failed() const { return !at_.store().error.empty(); }
    constexpr const slide& along(int k) const { return slides_[k]; }
    constexpr int height_axis(int rank) const { return rank - (is_planar_ ? 2 : 3); }
    constexpr int channel_axis(int rank) const { return rank - (is_planar_ ? 3 : 1); }

    constexpr value padded(const value& image, const border& outside) const {
        const size_algebra sizes = at_.algebra();
        value x = at_.own(image);
        for (int k = 0; k < 2; ++k) {
            const int axis = height_axis(rank_in(x)) + k;
            const index pad = slides_[k].pad;
            const index n = sizes.add(traced_type(x).extents[axis], sizes.multiply(pad, 2));
            if (pad != 0) x = shifted(at_, x, axis, sizes.subtract(0, pad), n, outside);
        }
        return x;
    }

    /// What one tap reads on the height (`k` is 0) or the width, which is `axis` of the padded `x`.
    constexpr value under_tap(const value& x, int axis, int k, index tap) const {
        const slide& s = slides_[k];
        if (tap == 0 && s.count == traced_type(x).extents[axis] && s.stride == 1) return at_.own(x);
        return strided(at_, x, axis, tap * s.dilation, s.count, s.stride);
    }

    /// The padded `x`, whose height is `axis`, with positions there and two last axes for the taps.
    constexpr value patches(const value& padded_image, int axis) const {
        const int rank = rank_in(padded_image);
        value x = at_.own(padded_image);
        // Windows are views of stored values, so both come before any slice. One tap needs none.
        for (int k = 0; k < 2; ++k)
            if (slides_[k].span != 1) x = windowed(at_, x, axis + k, slides_[k].span);
        for (int k = 0; k < 2; ++k)
            if (slides_[k].span == 1) x = expanded(at_, x, rank + k);
        for (int k = 0; k < 2; ++k) {
            const slide& s = slides_[k];
            x = under_tap(x, axis + k, k, 0);
            if (s.span != s.taps) x = strided(at_, x, rank + k, 0, s.taps, s.dilation);
        }
        return x;
    }

private:
    op_site& at_;
    slide slides_[2];
    bool is_planar_;
};

/// Reorders the last axes: `order` counts from the first of them.
constexpr value with_last_axes(const value& x, std::initializer_list<int> order) {
    const int first = rank_in(x) - static_cast<int>(order.size());
    integer_list all;
    for (int axis = 0; axis < first; ++axis) all.push_back(axis);
    for (const int axis : order) all.push_back(first + axis);
    return kiln::transpose(x, all);
}

/// `count` axes of a value of rank `rank`, the first of which is `back` from the end.
constexpr axis_set axes_from_end(int rank, int back, int count) {
    return (only_axis(count) - 1) << (rank - back);
}

}  // namespace KILN_DETAIL

/// NumPy's `sliding_window_view` on one axis: `x[i + j]`, with `j < length` on a new last axis.
constexpr value windows(const value& x, detail::any_integer axis, const size& length) {
    detail::op_site at("windows", x, length);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    if (a == detail::none || !at.allows_rank(t.rank + 1)) return at.own(x);
    const index k = symbol_of(length);
    at.require(detail::relation::at_most, 1, k, "the length $n is not positive", {}, {}, k);
    at.require(detail::relation::at_most, k, t.extents[a], "the length $n does not fit its axis of shape $0",
               t, {}, k);
    if (!at.store().error.empty()) return at.own(x);
    return detail::windowed(at, x, a, k);
}

}  // namespace kiln
