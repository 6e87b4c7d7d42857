// A tile never cuts a reduced axis. So a reduction over all of a large stored value, such as the distances
// between all pairs of points, is taken by rows first. That value is then needed only a few rows at a time.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

/// Whether `v` is elementwise work on a reduction, a running sum or a stencil that has so many large axes.
constexpr bool is_from_stored(ir::value v, int axes, int& values_left) {
    const ir::operation op = v.defining_op();
    if (!op || --values_left < 0 || __builtin_popcount(large_axes(v.type())) < axes) return false;
    if (ir::is_reduction(op.code()) || op.code() == ir::opcode::cumsum || op.code() == ir::opcode::shift)
        return true;
    for (int i = 0; i < op.operand_count() && op.code() <= ir::opcode::broadcast; ++i)
        if (is_from_stored(op.source(i), axes, values_left)) return true;
    return false;
}

constexpr void split_reduction(ir::operation op) {
    const ir::type t = op.source(0).type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    const axis_set large = large_axes(t);
    int values_left = 32;
    if ((large & ~reduced) != 0 || (large & (large - 1)) == 0 || op.code() == ir::opcode::prod ||
        op.code() == ir::opcode::prod_significands ||
        !is_from_stored(op.source(0), __builtin_popcount(large), values_left))
        return;
    const axis_set inner = reduced & ~only_axis(__builtin_ctz(large));
    ir::type rows = t;
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(inner, axis)) rows.extents[axis] = 1;
    const ir::builder before(op);
    op.operand(0).set_source(before.make(op.code(), {op.source(0)}, rows, {inner}));
}

}  // namespace kiln::KILN_DETAIL
