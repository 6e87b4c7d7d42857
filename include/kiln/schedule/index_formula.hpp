// Indices such as `(arange(n) * a + b) // c`, which `resize` makes. Unlike a table they have known bounds, so
// what they index can still be tiled.
#pragma once

#include <optional>

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

/// Whether a size is a constant so small that the product of two such cannot overflow.
constexpr bool is_small(index n) { return n > INT32_MIN && n < INT32_MAX; }

/// The value as a size, if it is a run-time size or a small constant.
constexpr std::optional<index> as_size(ir::value v) {
    const ir::operation op = v.defining_op();
    if (!op || v.rank() != 0) return std::nullopt;
    const ir::opcode code = op.code();
    if (code != ir::opcode::size && !(code == ir::opcode::constant && is_small(op.attribute(0))))
        return std::nullopt;
    return op.attribute(0);
}

/// `inner op number`.
struct formula_step {
    ir::value inner;
    ir::opcode op;
    index number;
};

constexpr std::optional<formula_step> last_step_of(ir::operation op) {
    using enum ir::opcode;
    const ir::opcode code = op.code();
    if (code != add && code != subtract && code != multiply && code != floor_divide && code != shift_right)
        return std::nullopt;
    const int side = ir::is_commutative(code) && as_size(op.source(0)) ? 0 : 1;
    const std::optional<index> number = as_size(op.source(side));
    if (!number || (code == shift_right && (*number < 0 || *number > 30))) return std::nullopt;
    if (code == shift_right) return formula_step{op.source(0), floor_divide, index{1} << *number};
    return formula_step{op.source(1 - side), code, *number};
}

/// Whether `v` is a little elementwise work on a `take` along an axis before `axis`.
constexpr bool is_gathered_before(ir::value v, index axis, int depth) {
    const ir::operation op = v.defining_op();
    if (!op || depth == 0) return false;
    if (op.code() == ir::opcode::take) return op.attribute(0) < axis;
    for (int i = 0; i < op.operand_count() && ir::is_pointwise(op.code()); ++i)
        if (op.source(i).rank() == v.rank() && is_gathered_before(op.source(i), axis, depth - 1)) return true;
    return false;
}

/// Columns are gathered again for each row, which is quicker from a table that is computed once. So are the
/// pixels of rows that are gathered, however many channels they have.
constexpr bool takes_by_formula(ir::operation take) {
    const stencil_axes axes(take.result().type());
    const index axis = take.attribute(0);
    if (axis == axes.column || (axis == axes.row && is_gathered_before(take.source(0), axis, 4)))
        return false;
    ir::value v = take.source(1);
    for (int steps = 0; steps < 8 && !v.is_argument(); ++steps) {
        if (v.defining_op().code() == ir::opcode::arange) return true;
        const std::optional<formula_step> step = last_step_of(v.defining_op());
        if (!step) return false;
        v = step->inner;
    }
    return false;
}

}  // namespace kiln::KILN_DETAIL
