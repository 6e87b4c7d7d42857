// Elements at fractional positions.
#pragma once

#include "kiln/ops/coordinates.hpp"
#include "kiln/ops/resize.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// f32 positions get i32 offsets, so that a vector holds as many of the one as of the other.
constexpr element offsets_for(const list<value>& positions) {
    for (const value& p : positions)
        if (is_float(p.element()) ? p.element() == element::f64 : bytes_of(p.element()) == 8)
            return element::i64;
    return element::i32;
}

/// Halves go away from zero. With just under a half added, no lesser fraction is rounded up.
constexpr value nearest_index(op_site& at, const value& position, element offsets) {
    if (!is_float(element_in(position))) return position;
    const element e = computed_as(position.element());
    const value p = converted(at, as_tensor(position), e);
    const double half = e == element::f64 ? 0x1.fffffffffffffp-2 : 0x1.fffffep-2;
    return converted(at, p + kiln::where(p < 0, -half, half), offsets);
}

class linear_sampler {
public:
    constexpr linear_sampler(op_site& at, const value& x, const list<value>& positions, const border& outside)
        : at_(at),
          table_(at, x, positions.size(), offsets_for(positions)),
          outside_(outside),
          element_(is_float(element_in(x)) ? element_in(x) : open_float(has_short_integers(state_of(x)))),
          may_subtract_(has_finite_differences(at, x) && has_finite_differences(at, {{}, outside.fill})) {
        if (outside.mode == ir::border_mode::constant) table_.allow_empty();
        for (const value& p : positions) axes_.push_back(neighbours_of(axes_.size(), p));
    }

    constexpr value sample() const {
        value result = blend(0, {}), weights;
        if (may_subtract_) return result;
        // A blend of equal elements hides a weight of NaN.
        bool has_weights = false;
        for (const neighbours& each : axes_) {
            if (each.is_fractional && has_weights) weights += each.weight;
            if (each.is_fractional && !has_weights) weights = each.weight, has_weights = true;
        }
        if (has_weights) result = kiln::where(kiln::isnan(weights), weights, result);
        return result;
    }

private:
    /// The elements on either side of a position, and the upper one's share.
    struct neighbours {
        table_place lower, upper;
        value weight;
        bool is_fractional = false;
    };

    /// `n`, or where an f32 may not hold it, a number that does not round to less.
    static constexpr size at_least(const size& n, const value& p) {
        return n + kiln::maximum(n, 0) / (1 << 24) * (p.element() == element::f64 ? 0 : 2);
    }

    constexpr neighbours neighbours_of(int axis, const value& position) const {
        const ir::border_mode mode = outside_.mode;
        if (!is_float(element_in(position)))
            return {continued_place(at_, table_, axis, position, mode), {}, {}, false};
        value p = as_tensor(position);
        // Or a narrower weight would let the fraction be taken in f32.
        if (element_in(p) == open_double) p = converted(at_, p, element::f64);
        const size n = table_.extent(axis);
        // Further out nothing changes, or no fraction is left. This keeps an infinity from giving NaN.
        if (mode == ir::border_mode::edge)
            p = kiln::clip(p, 0, at_least(n - 1, p));
        else if (mode == ir::border_mode::constant)
            p = kiln::clip(p, -1, at_least(n, p));
        const bool is_periodic = mode != ir::border_mode::edge && mode != ir::border_mode::constant;
        const value cell = kiln::floor(p),
                    i = converted(at_, cell, is_periodic ? offsets_for({p}) : table_.offsets());
        value weight = converted(at_, p - cell, element_);
        // It may have been rounded up to 1, and an infinity times 0 is NaN.
        if (!may_subtract_ && (mode != ir::border_mode::edge || element_in(p) != element_))
            weight = kiln::minimum(weight, element_ == element::f32 ? 0x1.fffffep-1 : 0x1.fffffffffffffp-1);
        neighbours found{{}, {}, table_.beside(weight), true};
        if (mode == ir::border_mode::edge) {
            // Past the end, the upper element has no share.
            found.lower = {table_.offset(axis, kiln::minimum(i, table_.number(n - 1)))};
            found.upper = {found.lower.offset, true, table_.step(axis)};
        } else if (mode == ir::border_mode::constant) {
            found.lower = {table_.offset(axis, i), is_on_axis(at_, table_, axis, i)};
            found.upper = {found.lower.offset, is_on_axis(at_, table_, axis, i + 1), table_.step(axis)};
        } else {
            set_periodic(found, axis, i);
        }
        return found;
    }

    /// One division serves both.
    constexpr void set_periodic(neighbours& found, int axis, const value& i) const {
        const size n = table_.extent(axis);
        const bool wraps = outside_.mode == ir::border_mode::wrap;
        const size mirror = 2 * n - (outside_.mode == ir::border_mode::symmetric ? 1 : 2);
        size period = n;
        if (!wraps) period = kiln::maximum(mirror + (outside_.mode == ir::border_mode::symmetric ? 1 : 0), 1);
        if (element_in(i) == element::i32)
            at_.require(relation::at_most, symbol_of(period), INT32_MAX,
                        "an extent of $n is too large for f32 positions; use f64", {}, {}, symbol_of(n));
        const auto place = [&](value phase) {
            if (!wraps) phase = kiln::minimum(phase, mirror - phase);
            return table_place{table_.offset(axis, phase)};
        };
        const value phase = i % period, next = phase + 1;
        found.lower = place(phase);
        found.upper = place(kiln::where(next == period, 0, next));
    }

    constexpr value blend(int axis, const table_place& outer) const {
        if (axis == axes_.size()) return read_continued(at_, table_, outer, element_, outside_);
        const neighbours& own = axes_[axis];
        const value a = blend(axis + 1, outer.with(own.lower));
        if (!own.is_fractional) return a;
        table_place upper = outer.with(own.upper);
        // The step to the next byte comes last, so that the two lookups are seen to be a pair.
        if (table_.has_bytes_along(axis) && symbol_of(own.upper.further) == 1 &&
            symbol_of(outer.further) != 0)
            upper.offset += table_.number(outer.further), upper.further = own.upper.further;
        const value b = blend(axis + 1, upper);
        if (may_subtract_) return a + fusable((b - a) * own.weight);
        // No difference could overflow here, and the result is `a` itself if `b` has no share or is the same.
        const value is_whole = own.weight == 0, share = a * (1 - own.weight);
        const value mixed = kiln::where(a == b, a, share + fusable(b * own.weight));
        return kiln::where(is_whole, a, mixed);
    }

    op_site& at_;
    flat_table table_;
    border outside_;
    element element_;
    bool may_subtract_;
    list<neighbours> axes_;
};

}  // namespace KILN_DETAIL

/// `gather` at fractional positions, on 1 to 3 axes. Element `i` lies at position `i`.
constexpr value map_coordinates(const value& x, const detail::value_list& positions,
                                interp method = interp::bilinear, const border& outside = border::zero) {
    detail::op_site at("map_coordinates", x, positions);
    if (!detail::are_coordinates(at, x, positions, 3) || !detail::is_border(at, outside)) return at.own(x);
    if (method == interp::bilinear) return detail::linear_sampler(at, x, positions, outside).sample();
    const element offsets = detail::offsets_for(positions);
    detail::list<value> indices;
    for (const value& p : positions) indices.push_back(detail::nearest_index(at, p, offsets));
    return detail::gathered_with_border(at, x, indices, outside, offsets);
}

}  // namespace kiln
