#pragma once

#include <cstdint>

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/magnitude.hpp"
#include "kiln/ops/rearrange.hpp"
#include "kiln/ops/stencil.hpp"
#include "kiln/util/index_math.hpp"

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

/// How many times the extent `n` goes into `count`, if tracing shows that to be a whole number. Else 0.
constexpr index whole_ratio(const ir_store& store, index count, index n) {
    if (count == n) return 1;
    if (ir::is_constant(count)) return count > 0 && n > 0 && count % n == 0 ? count / n : 0;
    const size_node& node = store.sizes[position_of(count)];
    return node.kind == size_kind::integer && node.op == ir::opcode::multiply && node.a == n
               ? greater_of(node.b, 0)
               : 0;
}

/// The centre of result `i` lies at `(2i + 1) * n / (2 * count)` in the source. Integers keep that exact.
class axis_resizer {
public:
    constexpr axis_resizer(op_site& at, const value& x, int axis, index count, bool may_subtract)
        : at_(at),
          x_(x),
          axis_(axis),
          n_(traced_type(x).extents[axis]),
          count_(count),
          may_subtract_(may_subtract),
          blended_(is_float(traced_type(x).element) ? element_in(x)
                                                    : open_float(has_short_integers(state_of(x)))) {}

    constexpr value nearest() const {
        if (const index step = whole_step(); step > 0)
            return converted(at_, every(step, step / 2), element_in(x_));
        if (is_halved()) return every(2, 1);
        if (const index times = phases(); times > 0)
            return at_.view(ir::opcode::repeat, x_, with_extent(traced_type(x_), axis_, count_),
                            {axis_, times});
        return gathered(at_, x_, kiln::floor_divide(centres(n_), 2 * length()), axis_);
    }

    /// Whole rows are as quick to gather as to interleave, so that is left to the axis that `is_innermost`.
    constexpr value bilinear(bool is_innermost) const {
        const index step = whole_step();
        if (step % 2 == 1) return converted(at_, every(step, step / 2), blended_);
        if (step > 0) return blend(every(step, step / 2 - 1), every(step, step / 2), 0.5);
        if (is_halved()) return halved();
        const index times = phases();
        // A `reshape` of whole planes could not be tiled.
        if (const int rank = traced_type(x_).rank;
            times > 0 && is_innermost && axis_ + 2 >= rank && rank < max_rank)
            return interleaved(times);
        const value from_first = centres(n_) - length();
        const value lower = positions_below(from_first, times);
        return blend(gathered(at_, x_, lower, axis_), gathered(at_, x_, lower + 1, axis_),
                     along_axis(share_of(from_first - lower * (2 * length()))));
    }

private:
    /// From each centre to the next, if that is known to be a whole number. Else 0.
    constexpr index whole_step() const { return whole_ratio(at_.store(), n_, count_); }

    /// The results for each element, if they are known to be a few. Else 0.
    constexpr index phases() const {
        constexpr index most = 4;
        const index times = whole_ratio(at_.store(), count_, n_);
        return times <= most ? times : 0;
    }

    /// A quotient by a constant is followed without a table.
    constexpr value positions_below(const value& from_first, index times) const {
        if (times > 0) return kiln::floor_divide(positions(at_, count_) - times / 2, times);
        return kiln::floor_divide(from_first, 2 * length());
    }

    /// Each phase blends an element with one of its neighbours, at a constant weight.
    constexpr value interleaved(index times) const {
        list<value> parts;
        for (index lead = 1 - times; lead < times; lead += 2) parts.push_back(moved_by(lead, 2 * times));
        const value stacked = joined(at_, parts, axis_ + 1, true);
        return at_.view(ir::opcode::reshape, stacked, with_extent(traced_type(parts[0]), axis_, count_));
    }

    /// By so many `parts` of the way to a neighbour.
    constexpr value moved_by(index parts, index all) const {
        if (parts == 0) return converted(at_, x_, blended_);
        return blend(x_, shifted(at_, x_, axis_, parts < 0 ? -1 : 1, n_, border::edge),
                     static_cast<double>(distance_from_zero(parts)) / static_cast<double>(all));
    }

    constexpr bool is_halved() const {
        if (ir::is_constant(count_)) return ir::is_constant(n_) && n_ / 2 == count_;
        return at_.store().sizes[position_of(count_)] ==
               size_node{size_kind::integer, ir::opcode::floor_divide, n_, 2};
    }

    /// Even where the extent is odd, each centre lies within half an element of `2i + 1`.
    constexpr value halved() const {
        const size_algebra sizes = at_.algebra();
        const index spare = sizes.subtract(n_, sizes.multiply(count_, 2));
        const value lead = along_axis(kiln::materialize(share_of(centres(spare) - length())));
        return blend(every(2, 1),
                     kiln::where(lead < 0, converted(at_, every(2, 0), blended_),
                                 converted(at_, every(2, sizes.add(spare, 1)), blended_)),
                     kiln::abs(lead));
    }

    constexpr size length() const { return at_.size_for(count_); }
    constexpr value centres(index n) const { return (positions(at_, count_) * 2 + 1) * at_.size_for(n); }
    constexpr value share_of(const value& rest) const {
        return converted(at_, rest, blended_) / length() * 0.5;
    }

    constexpr value every(index step, index first) const {
        if (step == 1) return x_;
        return strided(at_, x_, axis_, first, count_, step);
    }

    constexpr value along_axis(value vector) const {
        for (int inner = 1; inner < traced_type(x_).rank - axis_; ++inner)
            vector = expanded(at_, vector, inner);
        return vector;
    }

    constexpr value blend(const value& from, const value& to, const value& weight) const {
        const value a = converted(at_, from, blended_), b = converted(at_, to, blended_);
        if (!may_subtract_) return blend_any(a, b, weight);
        return a + fusable((b - a) * weight);
    }

    op_site& at_;
    value x_;
    int axis_;
    index n_, count_;
    bool may_subtract_;
    element blended_;
};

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
        const index n = traced_type(result).extents[axis];
        if (method == interp::bilinear &&
            ((n >= 0 && counts[axis] > n) || detail::whole_ratio(at.store(), counts[axis], n) > 1))
            enlarged |= detail::only_axis(axis);
    }
    const auto resize_axis = [&](int axis) {
        const detail::axis_resizer resizer(at, result, axis, counts[axis], may_subtract);
        if (method == interp::nearest)
            result = resizer.nearest();
        else
            result = resizer.bilinear(axis == detail::last_axis(resized));
    };
    // Inner axes are slower to gather along, so they are taken while the outer ones are shortest.
    for (int axis = 0; axis < rank; ++axis)
        if (detail::has_axis(resized & ~enlarged, axis)) resize_axis(axis);
    for (int axis = rank - 1; axis >= 0; --axis)
        if (detail::has_axis(enlarged, axis)) resize_axis(axis);
    return result;
}

}  // namespace kiln
