// A box filter, an erosion or a pool is a reduction over the taps of `windows`. Where their number is a
// constant, it becomes one short stencil for each axis. A wide window is put together from the totals of 4,
// 16 or 64 neighbours, so its cost grows with the logarithm of its width.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/value_range.hpp"
#include "kiln/schedule/index_formula.hpp"
#include "kiln/schedule/integer_range.hpp"

namespace kiln::KILN_DETAIL {

class reduction_slider {
public:
    constexpr explicit reduction_slider(ir::operation reduction)
        : op_(reduction), before_(reduction), step_(step_of(reduction.code())), source_(reduction.source(0)) {
        for (int axis = 0; axis < source_.rank(); ++axis)
            uses_[axis] = {has_axis(op_.attribute(0), axis) ? none : axis, source_.type().extents[axis]};
    }

    /// Returns whether it replaced the reduction.
    constexpr bool slide() {
        if (!find_source()) return false;
        const ir::type result = op_.result().type();
        ir::value x = terms_to_total();
        // Whole rows come first, which leaves fewer to step along.
        for (int axis = 0; axis < source_.rank(); ++axis) x = slid(x, axis, uses_[axis]);
        // A sum starts from +0, so it is never -0.
        if (step_ == ir::opcode::add && is_float(result.element))
            x = before_.make(step_, {x, before_.make(ir::opcode::constant, {}, result.element, {0})},
                             x.type());
        x = converted(x, result.element);
        for (int axis = 0; x.rank() < result.rank; ++axis)
            if (has_axis(op_.attribute(0), axis))
                x = before_.make(ir::opcode::expand_dims, {x}, with_new_axis(x.type(), axis, 1), {axis});
        const ir::operation terms = op_.source(0).defining_op();
        ir::replace(op_, {x});
        erase_if_unused(terms, 2 * max_rank);
        return true;
    }

private:
    static constexpr index radix = 4, most_direct_taps = row_reach + 1, most_parts = 6,
                           most_strided_taps = 16, most_taps = 1 << 16;

    /// How the reduction reads an axis: `taps` elements from each of `count` places.
    struct axis_use {
        int place = none;  // among the reduction's axes, or none if it is reduced
        index count = 0, start = 0, step = 1, taps = 1;
        bool is_sliced = false;
    };

    constexpr bool has_reduced_axes() const {
        for (int axis = 0; axis < source_.rank(); ++axis)
            if (uses_[axis].place == none) return true;
        return false;
    }

    /// Goes back through the views until no reduced axis is left.
    constexpr bool find_source() {
        if (op_.attribute(0) == 0) return false;
        for (; has_reduced_axes(); source_ = source_.defining_op().source(0))
            if (source_.is_argument() || !passes_through(source_.defining_op())) return false;
        for (int axis = 0; axis < source_.rank(); ++axis) {
            const axis_use& use = uses_[axis];
            if ((axis > 0 && use.place < uses_[axis - 1].place) ||
                (use.taps > most_strided_taps && use.taps / widest_part(use) > most_strided_taps))
                return false;
        }
        return !is_half(op_.result().element());
    }

    constexpr bool passes_through(ir::operation op) {
        using enum ir::opcode;
        if (op.code() == cast && !cast_) return cast_ = op, true;
        if (op.code() == transpose) {
            axis_use moved[max_rank];
            for (int axis = 0; axis < source_.rank(); ++axis) moved[op.attribute(axis)] = uses_[axis];
            for (int axis = 0; axis < source_.rank(); ++axis) uses_[axis] = moved[axis];
            return true;
        }
        if (op.code() != slice && op.code() != windows) return false;
        axis_use& use = uses_[op.attribute(0)];
        if (use.place == none || use.taps != 1) return false;
        if (op.code() == slice) {
            use.start = op.attribute(1), use.step = op.attribute(2);
            return !std::exchange(use.is_sliced, true) && use.step > 0 && is_small(use.step);
        }
        const axis_use& taps = uses_[source_.rank() - 1];
        use.taps = taps.count;
        return taps.place == none && use.taps > 0 && use.taps <= most_taps;
    }

    /// The sums of narrow integers need no 64 bits.
    constexpr element totalling_element() const {
        const element e = op_.result().element();
        if (step_ != ir::opcode::add || is_float(e) || bytes_of(e) < 8) return e;
        whole_bounds total = range_finder(store_of(op_)).of(op_.source(0)).fixed;
        for (int axis = 0; axis < source_.rank() && total.is_finite(); ++axis)
            total = bounds_of_product(total, {uses_[axis].taps, uses_[axis].taps});
        return total.is_within(INT32_MIN, INT32_MAX) ? element::i32 : e;
    }

    constexpr ir::value terms_to_total() const {
        const element e = totalling_element();
        ir::value x = source_;
        if (!cast_ && e != x.element() && made_by(x, ir::opcode::cast) &&
            has_integer_range(x.defining_op().source(0).element()))
            x = x.defining_op().source(0);
        // Where they are totalled in 32 bits, narrow terms need no detour through 64.
        return converted(has_integer_range(x.element()) ? x : converted(x, op_.result().element()), e);
    }

    constexpr ir::value converted(ir::value x, element e) const {
        return x.element() == e ? x : before_.make(ir::opcode::cast, {x}, with_element(x.type(), e));
    }

    /// Partial totals are found at every position, so they pay only where the windows overlap much.
    static constexpr index widest_part(const axis_use& use) {
        index width = 1;
        while (use.taps / width > (width == 1 ? most_direct_taps : most_parts) * use.step) width *= radix;
        return width;
    }

    constexpr ir::value tap(ir::value x, int axis, const axis_use& use, index offset) const {
        const index start = store_of(op_).algebra().add(use.start, offset);
        if (start == 0 && use.step == 1 && use.count == x.type().extents[axis]) return x;
        return before_.make(ir::opcode::slice, {x}, with_extent(x.type(), axis, use.count),
                            {axis, start, use.step});
    }

    /// Neighbours are joined in pairs and fours, which the rows of a stencil can share.
    constexpr ir::value joined(const ir::value* terms, int count) const {
        if (count == 1) return *terms;
        const int half = 1 << (31 - __builtin_clz(count - 1));
        const ir::value first = joined(terms, half);
        return before_.make(step_, {first, joined(terms + half, count - half)}, first.type());
    }

    constexpr ir::value slid(ir::value x, int axis, const axis_use& use) const {
        const bool may_overlap = step_ != ir::opcode::add;
        list<ir::value> terms;
        index width = 1, left = use.taps;  // `x` has the totals of `width` neighbours
        for (; width < widest_part(use); width *= radix) {
            for (; !may_overlap && left % (radix * width) != 0; left -= width)
                terms.push_back(tap(x, axis, use, left - width));
            const size_algebra sizes = store_of(op_).algebra();
            const axis_use all{axis,
                               sizes.maximum(sizes.add(x.type().extents[axis], width - radix * width), 0)};
            ir::value parts[radix];
            for (index i = 0; i < radix; ++i) parts[i] = tap(x, axis, all, i * width);
            x = joined(parts, radix);
        }
        for (index at = 0; at < left; at += width)
            terms.push_back(tap(x, axis, use, lesser_of(at, left - width)));
        return joined(terms.items, terms.count);
    }

    ir::operation op_, cast_;
    ir::builder before_;
    ir::opcode step_;
    ir::value source_;
    axis_use uses_[max_rank] = {{}, {}, {}, {}, {}, {}, {}, {}};
};

constexpr bool slide_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::opcode code = op.code();
    return (code == sum || code == amax || code == amin) && op.operand_count() == 1 &&
           op.result().element() != element::boolean && reduction_slider(op).slide();
}

}  // namespace kiln::KILN_DETAIL
