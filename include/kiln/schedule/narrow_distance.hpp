// The distance between two unsigned integers is written in a wider type, but their extremes give it without
// one.
#pragma once

#include "kiln/ir/builder.hpp"

namespace kiln::KILN_DETAIL {

/// Rewrites `cast<T>(abs(cast<int>(a) - cast<int>(b)))`, for integers `T`.
constexpr void narrow_distance(ir::operation op) {
    using enum ir::opcode;
    const ir::operation magnitude = made_by(op.source(0), abs);
    if (!magnitude || !is_integer(op.result().element()) || !magnitude.result().has_one_use()) return;
    const ir::operation difference = made_by(magnitude.source(0), subtract);
    if (!difference || !difference.result().has_one_use() || magnitude.result().element() != element::i32)
        return;
    const ir::operation first = made_by(difference.source(0), cast),
                        second = made_by(difference.source(1), cast);
    if (!first || !second) return;
    const ir::value a = first.source(0), b = second.source(0);
    if (a.element() != b.element() || (a.element() != element::u8 && a.element() != element::u16)) return;
    const ir::builder before(op);
    const ir::type t = with_element(op.result().type(), a.element());
    const ir::value distance =
        before.make(subtract, {before.make(maximum, {a, b}, t), before.make(minimum, {a, b}, t)}, t);
    if (distance.has_type_of(op.result()))
        ir::replace(op, {distance});
    else
        op.operand(0).set_source(distance);
    erase_if_unused(magnitude, 3);
}

}  // namespace kiln::KILN_DETAIL
