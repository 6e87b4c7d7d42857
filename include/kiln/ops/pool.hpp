#pragma once

#include "kiln/ops/matmul.hpp"
#include "kiln/ops/patches.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The stride of a pool whose options give none.
inline constexpr index stride_of_size = INT64_MIN;

}  // namespace KILN_DETAIL

/// A pair is height, width; one number stands for both.
struct pool_options {
    detail::plane_pair<kiln::size> size = 2;
    /// By default the size, which must then be constant.
    detail::plane_pair<detail::any_integer> stride = detail::stride_of_size;
    /// On both sides, and less than the size.
    detail::plane_pair<kiln::size> pad = 0;
    kiln::layout layout = kiln::layout::nhwc;
    /// Whether an average counts the padding, as zeros.
    bool counts_pad = true;
};

namespace KILN_DETAIL {

/// Pools up to this size become one term for each tap.
inline constexpr index most_unrolled_pool = 9;

constexpr slide pool_slide(op_site& at, const size& taps, index stride, const size& pad) {
    const slide s{symbol_of(taps), stride == stride_of_size ? symbol_of(taps) : stride,
                  at.count(pad, "the padding $n is negative")};
    if (!ir::is_constant(s.stride)) at.report("a run-time size needs a stride");
    at.require(relation::at_most, 1, s.taps, "the size $n is not positive", {}, {}, s.taps);
    at.require(relation::at_most, at.algebra().add(s.pad, 1), s.taps,
               "the padding $n is not less than the size", {}, {}, s.pad);
    return s;
}

class pooling {
public:
    constexpr pooling(const char* name, const value& x, const pool_options& options)
        : at_(name, x, options.size.height, options.size.width, options.pad.height, options.pad.width),
          x_(as_tensor(at_.own(x))),
          type_(traced_type(x)),
          down_(pool_slide(at_, options.size.height, options.stride.height.value, options.pad.height)),
          across_(pool_slide(at_, options.size.width, options.stride.width.value, options.pad.width)),
          window_(at_, type_, options.layout, down_, across_, {element::f32, {down_.taps, across_.taps}}),
          axis_(window_.height_axis(type_.rank)) {
        // So that no window holds padding alone.
        for (int axis = axis_; axis < axis_ + 2 && !window_.has_failed(); ++axis)
            at_.require(relation::at_most, 1, type_.extents[axis], "axis $n of shape $0 is empty", type_, {},
                        axis);
    }

    constexpr value maximum() {
        if (window_.has_failed()) return x_;
        const value x = without_bools(at_, x_);
        const element e = element_in(x);
        const border lowest{ir::border_mode::constant,
                            number_state(e, identity_of(ir::opcode::amax, e), strength::literal)};
        return converted(at_, reduce(ir::opcode::amax, window_.padded(x, lowest)), element_in(x_));
    }

    constexpr value average(bool counts_pad) {
        if (window_.has_failed()) return x_;
        const element e = float_for(element_in(x_));
        const value total = reduce(ir::opcode::sum, window_.padded(converted(at_, x_, e), border::zero));
        if (counts_pad || (down_.pad == 0 && across_.pad == 0))
            return total / at_.size_for(at_.algebra().multiply(down_.taps, across_.taps));
        const value rows = converted(at_, taps_inside(0), e);
        return total / (rows * converted(at_, taps_inside(1), e));
    }

private:
    constexpr value reduce(ir::opcode code, const value& padded) {
        const index taps = at_.algebra().multiply(down_.taps, across_.taps);
        if (!ir::is_constant(taps) || taps > most_unrolled_pool) {
            const value patches = window_.patches(padded, axis_);
            if (axis_ + 2 == type_.rank)
                return reduced(at_, code, patches, axes_from_end(type_.rank + 2, 2, 2));
            return reduced(at_, code, with_last_axes(patches, {1, 2, 0}),
                           axes_from_end(type_.rank + 2, 3, 2));
        }
        value total;
        for (index i = 0; i < down_.taps; ++i) {
            const value row = window_.under_tap(padded, axis_, 0, i);
            for (index j = 0; j < across_.taps; ++j) {
                const value term = window_.under_tap(row, axis_ + 1, 1, j);
                if (i + j == 0)
                    total = term;
                else
                    total = apply_op(at_, step_of(code), total, term);
                if (code == ir::opcode::amax && i * across_.taps + j > 1)
                    marked(total, ir::mark::joins_terms);
            }
        }
        return total;
    }

    /// At each position on the height (`k` is 0) or the width, how many taps are not on padding.
    constexpr value taps_inside(int k) {
        const slide& s = window_.along(k);
        const int axis = axis_ + k;
        const value first = positions(at_, s.count, type_.rank - 1 - axis) * s.stride - at_.size_for(s.pad);
        const value last = kiln::minimum(first + at_.size_for(s.taps), at_.size_for(type_.extents[axis]));
        return last - kiln::maximum(first, 0);
    }

    op_site at_;
    value x_;
    ir::type type_;
    slide down_, across_;
    image_window window_;
    int axis_;  // of the height
};

}  // namespace KILN_DETAIL

/// The largest element of each window of an image of rank 4, or of rank 3 without the batch. Padding never
/// wins.
constexpr value max_pool(const value& x, const pool_options& options) {
    return detail::pooling("max_pool", x, options).maximum();
}

constexpr value avg_pool(const value& x, const pool_options& options) {
    return detail::pooling("avg_pool", x, options).average(options.counts_pad);
}

}  // namespace kiln
