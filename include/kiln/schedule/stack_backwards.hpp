// A `scan` that runs backwards is written with a `flip` of its steps' results. The loop stores those in their
// final places instead, which a second attribute of its `loop_stack` asks for.
#pragma once

#include "kiln/ir/builder.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool stacks_backwards(ir::operation stack) { return stack.attribute_count() > 1; }

constexpr index last_place_in(ir::operation stack) {
    return store_of(stack).algebra().add(stack.result().type().extents[stack.attribute(0)], -1);
}

/// Returns whether the slice is such a flip, and so is gone.
constexpr bool stack_backwards(ir::operation slice) {
    const ir::value steps = slice.source(0);
    const ir::operation stack = made_by(steps, ir::opcode::loop_stack);
    if (!stack || stacks_backwards(stack) || !steps.has_one_use() || !steps.has_type_of(slice.result()) ||
        slice.attribute(0) != stack.attribute(0) || slice.attribute(2) != -1 ||
        slice.attribute(1) != last_place_in(stack))
        return false;
    ir::replace(slice, {ir::builder(stack).make(stack.code(), {stack.source(0), stack.source(1)},
                                                steps.type(), {stack.attribute(0), 1})});
    stack.erase();
    return true;
}

}  // namespace kiln::KILN_DETAIL
