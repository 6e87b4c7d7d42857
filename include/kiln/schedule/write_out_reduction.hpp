// A reduction over constant extents, as elementwise work on each of its terms.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// The reduced extents must be constants.
constexpr index terms_of(const ir::type& t, axis_set reduced) {
    index terms = 1;
    for (int axis = 0; axis < t.rank; ++axis) terms *= has_axis(reduced, axis) ? t.extents[axis] : 1;
    return terms;
}

/// `x`, or a broadcast of it, in which each reduced axis of `terms` is missing or has a constant extent.
constexpr ir::value with_known_terms(const ir::builder& before, ir::value x, const ir::type& terms,
                                     axis_set reduced) {
    ir::type t = x.type();
    for (int axis = 0, missing = terms.rank - t.rank; axis < t.rank; ++axis)
        if (has_axis(reduced, axis + missing) && t.extents[axis] != 1)
            t.extents[axis] = terms.extents[axis + missing];
    return t.same_shape(x.type()) ? x : before.make(ir::opcode::broadcast, {x}, t);
}

/// What such an `x` gives to term number `term` of the reduction.
constexpr ir::value part_of_term(ir::operation op, ir::value x, index term) {
    const ir::type from = op.source(0).type();
    const ir::builder before(op);
    for (int axis = from.rank - 1, own = x.rank() - 1; own >= 0; --axis, --own) {
        if (!has_axis(static_cast<axis_set>(op.attribute(0)), axis)) continue;
        const index at = x.type().extents[own] == 1 ? 0 : term % from.extents[axis];
        term /= from.extents[axis];
        if (op.result().rank() == from.rank)
            x = before.make(ir::opcode::slice, {x}, with_extent(x.type(), own, 1), {own, at, 1});
        else
            x = before.make(ir::opcode::select, {x}, without_axis(x.type(), own), {own, at});
    }
    return x;
}

/// What `terms` were widened from, if a few of those can be totalled without so many bits. Else null.
constexpr ir::value before_widening(ir::operation reduction) {
    const ir::value terms = reduction.source(0);
    const ir::operation cast = made_by(terms, ir::opcode::cast);
    if (!cast || !is_integer(terms.element()) || is_float(cast.source(0).element())) return {};
    const element from = cast.source(0).element();
    if (reduction.code() == ir::opcode::sum)
        return bytes_of(from) <= 2 && bytes_of(terms.element()) == 8 ? cast.source(0) : ir::value();
    const bool is_extreme = reduction.code() == ir::opcode::amax || reduction.code() == ir::opcode::amin;
    return is_extreme && from == element::boolean ? cast.source(0) : ir::value();
}

/// The terms are those of `x`, which `code` joins.
constexpr ir::value joined_terms(ir::operation op, ir::value x, ir::opcode code) {
    const ir::type to = with_element(op.result().type(), x.element());
    ir::value total = part_of_term(op, x, 0);
    for (index term = 1; term < terms_of(x.type(), static_cast<axis_set>(op.attribute(0))); ++term)
        total = ir::builder(op).make(code, {total, part_of_term(op, x, term)}, to);
    return total;
}

/// Integers are added in 32 bits, and the extremes of bools stay bools.
constexpr ir::value joined_narrow_terms(ir::operation op, ir::value x) {
    using enum ir::opcode;
    const ir::builder before(op);
    const ir::value total =
        op.code() == sum ? joined_terms(op, before.make(cast, {x}, with_element(x.type(), element::i32)), add)
                         : joined_terms(op, x, op.code() == amax ? bit_or : bit_and);
    return before.make(cast, {total}, op.result().type());
}

/// Returns what takes the place of its result.
constexpr ir::value write_out_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type(), to = op.result().type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    const index terms = terms_of(from, reduced);
    const ir::builder before(op);
    // A sum starts from +0, so it is never -0.
    const ir::value zero =
        op.code() == sum && is_float(to.element) ? before.make(constant, {}, to.element, {0}) : ir::value();
    ir::value total = zero;
    if (zero && x.has_one_use() && store_of(x).made_by(x.id(), multiply) != nullptr) {
        const ir::operation product = x.defining_op();
        const ir::value a = with_known_terms(before, product.source(0), from, reduced),
                        b = product.source(1) == product.source(0)
                                ? a
                                : with_known_terms(before, product.source(1), from, reduced);
        for (index term = 0; term < terms; ++term) {
            const ir::value left = part_of_term(op, a, term);
            total = before.make(fma, {left, a == b ? left : part_of_term(op, b, term), total}, to);
        }
        ir::replace(op, {total});
        product.erase();
        return total;
    }
    const ir::value narrow = before_widening(op);
    total = narrow ? joined_narrow_terms(op, narrow) : joined_terms(op, x, step_of(op.code()));
    if (zero) total = before.make(add, {total, zero}, to);
    ir::replace(op, {total});
    if (narrow) erase_if_unused(x.defining_op(), 1);
    return total;
}

}  // namespace kiln::KILN_DETAIL
