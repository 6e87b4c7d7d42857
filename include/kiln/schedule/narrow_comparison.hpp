// Bools and integers that are widened only to be compared, as with a limit for each channel, are compared as
// they were.
#pragma once

#include "kiln/passes/fold_constants.hpp"
#include "kiln/passes/whole_bounds.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool is_widened_to_compare(ir::value v) {
    if (!made_by(v, ir::opcode::cast) || (v.element() != element::i32 && v.element() != element::i64))
        return false;
    for (const ir::operation user : v.users())
        if (!ir::is_predicate(user.code())) return false;
    const element from = v.defining_op().source(0).element();
    return is_integer(from) && bytes_of(from) <= 2;
}

/// The constant's entries, each moved `by` so much, as elements `e`. Null unless they all fit.
constexpr ir::value narrowed_limits(const ir::builder& before, ir::operation limits, index by, element e) {
    const whole_bounds room = bounds_of_type(e);
    list<index> words;
    for (int i = 0; i < limits.attribute_count(); ++i) {
        if (limits.attribute(i) < room.low - by || limits.attribute(i) > room.high - by) return {};
        words.push_back(limits.attribute(i) + by);
    }
    return before.make(ir::opcode::constant, {}, with_element(limits.result().type(), e), words);
}

/// Bools are made numbers to be compared, but their masks can tell whether they differ.
constexpr bool compare_as_masks(ir::operation op) {
    using enum ir::opcode;
    const ir::operation a = made_by(op.source(0), cast), b = made_by(op.source(1), cast);
    if ((op.code() != equal && op.code() != not_equal) || !a || !b ||
        a.source(0).element() != element::boolean || b.source(0).element() != element::boolean)
        return false;
    const ir::builder before(op);
    const ir::type t = op.result().type();
    const ir::value differ = before.make(bit_xor, {a.source(0), b.source(0)}, t);
    ir::replace(op, {op.code() == equal ? before.make(bit_not, {differ}, t) : differ});
    return erase_if_unused(a, 1), erase_if_unused(b, 1), true;
}

constexpr void narrow_comparison(ir::operation op) {
    using enum ir::opcode;
    if (compare_as_masks(op)) return;
    const int side = made_by(op.source(0), constant) ? 1 : 0;
    const ir::operation limits = made_by(op.source(1 - side), constant),
                        wide = made_by(op.source(side), cast);
    if (!limits || !wide || limits.attribute_count() > most_parted_elements) return;
    const ir::value x = wide.source(0);
    if (op.code() == not_equal && x.has_type_of(op.result()) && limits.result().rank() == 0 &&
        limits.attribute(0) == 0)
        return ir::replace(op, {x}), erase_if_unused(wide, 1);
    if (!is_widened_to_compare(wide.result())) return;
    const ir::builder before(op);
    ir::value narrow = narrowed_limits(before, limits, 0, x.element());
    // A limit of 256 is just past the bytes.
    const bool is_moved = !narrow && op.code() == less;
    if (is_moved) narrow = narrowed_limits(before, limits, side == 0 ? -1 : 1, x.element());
    if (!narrow) return;
    ir::replace(op, {before.make(is_moved ? less_equal : op.code(),
                                 {side == 0 ? x : narrow, side == 0 ? narrow : x}, op.result().type())});
    erase_if_unused(wide, 1), erase_if_unused(limits, 1);
}

}  // namespace kiln::KILN_DETAIL
