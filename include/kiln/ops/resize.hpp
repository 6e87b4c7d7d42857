#pragma once

#include <cstdint>

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/magnitude.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln {

enum class interp : std::uint8_t { nearest, bilinear };

namespace KILN_DETAIL {

/// Between `a` and `b`, at a `weight` from 0 to 1, and with no difference that could overflow or be NaN. The
/// result is `a` itself if `b` is the same or has no share.
constexpr value blend_any(const value& a, const value& b, const value& weight) {
    // On a very long axis a weight may round to 1, and an infinity times 0 is NaN.
    const value rest = kiln::maximum(1 - weight, 0x1p-60);
    return marked(kiln::where((a == b) | (weight == 0), a, a * rest + fusable(b * weight)),
                  ir::mark::holds_second);
}

/// The centre of result `i` lies at `(2i + 1) * n / (2 * count)` in the source. Integers keep that exact.
constexpr value resized_axis(op_site& at, const value& x, int axis, index count, interp method,
                             bool may_subtract) {
    const ir::type t = traced_type(x);
    const element e = is_float(t.element) ? element_in(x) : open_float(has_short_integers(state_of(x)));
    if (count == t.extents[axis]) return converted(at, x, method == interp::nearest ? element_in(x) : e);
    const size length = at.size_for(count);
    const value centre = (positions(at, count) * 2 + 1) * at.size_for(t.extents[axis]);
    if (method == interp::nearest) return gathered(at, x, kiln::floor_divide(centre, 2 * length), axis);
    const value from_first = centre - length;
    const value lower = kiln::floor_divide(from_first, 2 * length);
    value weight = converted(at, from_first - lower * (2 * length), e) / (2 * length);
    for (int inner = 1; inner < t.rank - axis; ++inner) weight = expanded(at, weight, inner);
    const value a = converted(at, gathered(at, x, lower, axis), e);
    const value b = converted(at, gathered(at, x, lower + 1, axis), e);
    if (!may_subtract) return blend_any(a, b, weight);
    return a + fusable((b - a) * weight);
}

/// Whether `count` is known to be more than the extent `n`.
constexpr bool is_enlarged(const ir_store& store, index n, index count) {
    if (ir::is_constant(count)) return ir::is_constant(n) && count > n;
    const size_node& node = store.sizes[position_of(count)];
    return node.kind == size_kind::integer && node.op == ir::opcode::multiply && node.a == n && node.b > 1;
}

}  // namespace KILN_DETAIL

/// Gives `axes` the `extents`. Pixel centres are at halves, the border is `edge`, and nothing is antialiased.
constexpr value resize(const value& x, const detail::size_list& extents, const detail::integer_list& axes,
                       interp method = interp::bilinear) {
    detail::op_site at("resize", x, extents);
    const int rank = detail::rank_in(x);
    if (extents.size() != axes.size())
        return at.report("needs one size for each axis, not ", extents.size(), " for ", axes.size());
    const detail::axis_set resized = at.axes(axes, rank);
    value result = detail::as_tensor(at.own(x));
    const bool may_subtract = method == interp::bilinear && detail::has_finite_differences(at, result);
    index counts[max_rank] = {};
    detail::axis_set enlarged = 0;
    for (int i = 0; i < axes.size() && resized != 0; ++i) {
        const int axis = at.axis(axes[i], rank);
        if (axis == detail::none) continue;
        counts[axis] = at.count(extents[i]);
        if (method == interp::bilinear &&
            detail::is_enlarged(at.store(), traced_type(result).extents[axis], counts[axis]))
            enlarged |= detail::only_axis(axis);
    }
    // Inner axes are slower to gather along, so they are taken while the outer ones are shortest.
    for (int axis = 0; axis < rank; ++axis)
        if (detail::has_axis(resized & ~enlarged, axis))
            result = detail::resized_axis(at, result, axis, counts[axis], method, may_subtract);
    for (int axis = rank - 1; axis >= 0; --axis)
        if (detail::has_axis(enlarged, axis))
            result = detail::resized_axis(at, result, axis, counts[axis], method, may_subtract);
    return result;
}

}  // namespace kiln
