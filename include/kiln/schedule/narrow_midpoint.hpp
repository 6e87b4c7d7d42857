// The midpoint of two narrow integers is written in a wider type, but their bits give it without one.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/fold_constants.hpp"

namespace kiln::KILN_DETAIL {

/// The terms of a sum that are widened from one element type, and those that are 1.
struct midpoint_terms {
    element narrow;
    ir::value ends[2] = {};
    int count = 0, ones = 0;

    /// Returns whether `v` has no other terms, and no more than two of those and one 1.
    constexpr bool take(ir::value v, int depth) {
        if (const folded k = scalar_constant(v); k.is_known) return k.bits == 1 && ++ones == 1;
        if (const ir::operation sum = made_by(v, ir::opcode::add); sum && v.has_one_use() && depth > 0)
            return take(sum.source(0), depth - 1) && take(sum.source(1), depth - 1);
        const ir::operation cast = made_by(v, ir::opcode::cast);
        if (!cast || cast.source(0).element() != narrow || count == 2) return false;
        return ends[count++] = cast.source(0), true;
    }
};

/// Rewrites `cast<T>((a + b) >> 1)`, and the same with 1 added.
constexpr void narrow_midpoint(ir::operation op) {
    using enum ir::opcode;
    const ir::type t = op.result().type();
    const ir::operation half = made_by(op.source(0), shift_right);
    if (!half || !is_integer(t.element) || bytes_of(t.element) > 2 || !half.result().has_one_use()) return;
    const element wide = half.result().element();
    midpoint_terms terms{t.element};
    if ((wide != element::i32 && wide != element::i64) || scalar_constant(half.source(1)).bits != 1 ||
        !terms.take(half.source(0), 2) || terms.count != 2)
        return;
    const ir::builder before(op);
    const auto with_both = [&](ir::opcode code) {
        return before.make(code, {terms.ends[0], terms.ends[1]}, t);
    };
    const ir::value apart =
        before.make(shift_right, {with_both(bit_xor), before.make(constant, {}, t.element, {1})}, t);
    ir::replace(op, {terms.ones == 0 ? before.make(add, {with_both(bit_and), apart}, t)
                                     : before.make(subtract, {with_both(bit_or), apart}, t)});
    erase_if_unused(half, 4);
}

}  // namespace kiln::KILN_DETAIL
