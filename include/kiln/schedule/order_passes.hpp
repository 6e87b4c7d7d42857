// The two passes of a separable filter of integers commute. With the one along the rows first, they are one
// stage, whose unrolled rows share that pass in registers. The other way round, it goes through a tile.
// Floats keep their order, which decides where they cancel or overflow.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/index_formula.hpp"

namespace kiln::KILN_DETAIL {

/// Weighted sums of a value's neighbours along one axis.
struct linear_filter {
    ir::value input;
    int axis = none;

    /// A constant border other than 0 would be filtered too.
    static constexpr bool is_tap(ir::operation op, int along) {
        return op && op.code() == ir::opcode::shift && op.attribute(0) == along && op.attribute(3) == 0 &&
               op.result().has_type_of(op.source(0)) && is_small(op.attribute(1)) &&
               distance_from_zero(op.attribute(1)) <= row_reach / 2;
    }

    static constexpr bool is_linear(ir::operation op) {
        using enum ir::opcode;
        if (!op || (op.code() > multiply && op.code() != negate)) return false;
        if (op.code() == multiply) return op.source(0).rank() == 0 || op.source(1).rank() == 0;
        return op.source(0).rank() > 0 && op.source(op.operand_count() - 1).rank() > 0;
    }

    /// The filter that `v` may be the result of. Its input is null if there is none.
    static constexpr linear_filter behind(ir::value v, int along, int depth = 4) {
        const ir::operation op = v.defining_op();
        if (is_tap(op, along)) return {op.source(0), along};
        for (int i = is_linear(op) && depth >= 0 ? op.operand_count() - 1 : none; i >= 0; --i)
            if (const linear_filter found = behind(op.source(i), along, depth - 1); found.input) return found;
        return {};
    }

    /// The uses of the input from which `v` is made, or none if `v` is not such a sum or shares a part of it.
    constexpr int uses_in(ir::value v, int depth = deepest) const {
        const ir::operation op = v.defining_op();
        if (v == input || (is_tap(op, axis) && op.source(0) == input)) return 1;
        if (depth == 0 || !is_linear(op) || !v.has_type_of(input) || (depth < deepest && !v.has_one_use()))
            return none;
        int total = 0;
        for (int i = 0; i < op.operand_count(); ++i) {
            const int own = op.source(i).rank() == 0 ? 0 : uses_in(op.source(i), depth - 1);
            if (own == none) return none;
            total += own;
        }
        return total;
    }

    /// Makes `v` again, from another input.
    constexpr ir::value applied(const ir::builder& before, ir::value v, ir::value other) const {
        if (v == input) return other;
        if (v.rank() == 0) return v;
        return before.clone(v.defining_op(), [&](ir::value source) { return applied(before, source, other); })
            .result();
    }

    static constexpr int deepest = 16;
};

/// `tap` is a `shift`. Returns whether it belonged to a pass along the rows that now comes first.
constexpr bool order_passes(ir::operation tap) {
    const ir::value middle = tap.source(0);
    const stencil_axes axes(middle.type());
    if (!is_integer(middle.element()) || axes.row == none || !linear_filter::is_tap(tap, axes.column))
        return false;
    const linear_filter down = linear_filter::behind(middle, axes.row), across{middle, axes.column};
    if (!down.input || down.uses_in(middle) < 2) return false;
    for (const ir::operation user : middle.users())
        if (user.code() == ir::opcode::shift && !user.result().has_one_use()) return false;

    ir::value last = tap.result();
    for (int uses = 1; uses < middle.use_count() || last == tap.result();) {
        if (!last.has_one_use() || !linear_filter::is_linear(*last.users().begin())) return false;
        last = (*last.users().begin()).result();
        uses = across.uses_in(last);
        if (uses == none) return false;
    }
    const ir::builder before(last.defining_op());
    last.replace_all_uses_with(down.applied(before, middle, across.applied(before, last, down.input)));
    erase_if_unused(last.defining_op(), 2 * linear_filter::deepest + 2);
    return true;
}

}  // namespace kiln::KILN_DETAIL
