// `argmax` is traced as the least position at which `x` equals its own maximum, which would read `x` twice.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/index_formula.hpp"

namespace kiln::KILN_DETAIL {

/// Whether `v` is each element's index on one axis of a `t`.
constexpr bool is_index_along(ir::value v, const ir::type& t, int axis) {
    const int own = axis - t.rank + v.rank();
    if (own < 0 || v.type().extents[own] != t.extents[axis] || (long_axes(v.type()) & ~only_axis(own)) != 0)
        return false;
    while (const ir::operation view = made_by(v, ir::opcode::expand_dims)) v = view.source(0);
    return static_cast<bool>(made_by(v, ir::opcode::arange));
}

/// Whether `v` is each element's row-major position among some axes of a `t`.
constexpr bool is_position(ir::value v, const ir::type& t, axis_set axes) {
    const int last = last_axis(axes);
    if (axes == only_axis(last)) return is_index_along(v, t, last);
    const ir::operation sum = made_by(v, ir::opcode::add);
    for (int side = 0; sum && side < 2; ++side) {
        const ir::operation outer = made_by(sum.source(side), ir::opcode::multiply);
        const std::optional<formula_step> step = outer ? last_step_of(outer) : std::nullopt;
        if (step && step->number == t.extents[last] && is_index_along(sum.source(1 - side), t, last))
            return is_position(step->inner, t, axes & ~only_axis(last));
    }
    return false;
}

/// The `amax` or `amin` of `x` over `axes`, if `hit` is `x == ` that, and true at a NaN too.
constexpr ir::operation extreme_that_hits(ir::value hit, index axes) {
    using enum ir::opcode;
    ir::value tested_for_nan;
    if (const ir::operation either = made_by(hit, bit_or)) {
        const int side = made_by(either.source(0), isnan) ? 0 : 1;
        if (!made_by(either.source(side), isnan)) return {};
        tested_for_nan = either.source(side).defining_op().source(0), hit = either.source(1 - side);
    }
    const ir::operation test = made_by(hit, equal);
    for (int side = 0; test && side < 2; ++side) {
        const ir::value x = test.source(side), top = test.source(1 - side);
        if (!made_by(top, amax) && !made_by(top, amin)) continue;
        const ir::operation extreme = top.defining_op();
        if (extreme.operand_count() == 1 && extreme.source(0) == x && extreme.attribute(0) == axes &&
            top.rank() == x.rank() && (is_float(x.element()) ? tested_for_nan == x : !tested_for_nan))
            return extreme;
    }
    return {};
}

/// Makes such a reduction an `amax` or `amin` of two operands: it gives the second where the first has its
/// earliest extreme. Returns whether it did.
constexpr bool pair_extremes(ir::operation op) {
    const ir::operation choice = made_by(op.source(0), ir::opcode::where);
    if (op.code() != ir::opcode::amin || op.operand_count() != 1 || !choice) return false;
    const ir::operation extreme = extreme_that_hits(choice.source(0), op.attribute(0));
    const ir::type t = choice.result().type();
    const auto axes = static_cast<axis_set>(op.attribute(0));
    if (!extreme || !extreme.source(0).type().same_shape(t) || !is_position(choice.source(1), t, axes))
        return false;
    const size_algebra sizes = store_of(op).algebra();
    index count = 1;
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(axes, axis)) count = sizes.multiply(count, t.extents[axis]);
    if (as_size(choice.source(2)) != sizes.subtract(count, 1)) return false;
    const ir::builder before(op);
    const ir::value positions = before.make(ir::opcode::broadcast, {choice.source(1)}, t);
    ir::replace(op, {before.make(extreme.code(), {extreme.source(0), positions}, op.result().type(),
                                 {op.attribute(0)})});
    erase_if_unused(choice, 4);
    return true;
}

}  // namespace kiln::KILN_DETAIL
