// Many small matrices are often written as a `stack` of their elements and a `reshape`. As a stack of rows
// they are pixels, whose elements stay in registers.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

/// Whether the reshape only parts the last axis of a `concat` of single columns into a pixel's two.
constexpr bool regroups_stack(ir::operation reshape) {
    const ir::operation stack = made_by(reshape.source(0), ir::opcode::concat);
    const ir::type from = reshape.source(0).type(), to = reshape.result().type();
    const int last = from.rank - 1;
    if (!stack || stack.attribute(0) != last || to.rank != from.rank + 1 ||
        pixel_of(to) != pixel_layout{stack.operand_count(), last + 1, last})
        return false;
    for (int i = 0; i < stack.operand_count(); ++i)
        if (stack.source(i).type().extents[last] != 1) return false;
    for (int axis = 0; axis < last; ++axis)
        if (from.extents[axis] != to.extents[axis]) return false;
    return true;
}

/// Returns whether the reshape is gone.
constexpr bool regroup_stack(ir::operation reshape) {
    if (!regroups_stack(reshape)) return false;
    const ir::operation stack = reshape.source(0).defining_op();
    const ir::builder before(reshape);
    const ir::type to = reshape.result().type();
    const int outer = to.rank - 2;
    list<ir::value> rows, row;
    for (int i = 0; i < stack.operand_count(); ++i) {
        const ir::value part = stack.source(i);
        row.push_back(
            before.make(ir::opcode::expand_dims, {part}, with_new_axis(part.type(), outer, 1), {outer}));
        if (row.size() < to.extents[outer + 1]) continue;
        rows.push_back(before.make(ir::opcode::concat, row, with_extent(to, outer, 1), {outer + 1}));
        row.clear();
    }
    ir::replace(reshape, {before.make(ir::opcode::concat, rows, to, {outer})});
    erase_if_unused(stack, 1);
    return true;
}

}  // namespace kiln::KILN_DETAIL
