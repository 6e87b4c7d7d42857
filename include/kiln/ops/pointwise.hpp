// Recording one pointwise operation: broadcasting, conversions, and folding where every operand is a number.
#pragma once

#include <initializer_list>

#include "kiln/ir/fold.hpp"
#include "kiln/ir/print.hpp"
#include "kiln/ops/op_site.hpp"
#include "kiln/ops/promotion.hpp"

namespace kiln::KILN_DETAIL {

constexpr ir::type broadcast_shapes(op_site& at, const ir::type a, const ir::type b) {
    const ir::type& shorter = a.rank < b.rank ? a : b;
    ir::type result = a.rank < b.rank ? b : a;
    for (int axis = 0; axis < shorter.rank; ++axis) {
        index& extent = result.extents[axis + result.rank - shorter.rank];
        const index other = shorter.extents[axis];
        if (extent == other) continue;
        const index both = at.algebra().broadcast(extent, other);
        // If one set of extents holds the other, they were checked when it was made.
        const bool is_known = !ir::is_constant(both) && (both == extent || both == other);
        if (!is_known)
            at.require(relation::broadcasts_with, extent, other, "shapes $0 and $1 do not broadcast", a, b);
        extent = both;
    }
    return result;
}

/// The size that equals `a code b` on weak integers of type `e`.
constexpr index twin_of(op_site& at, ir::opcode code, element e, index a, index b) {
    const size_algebra sizes = at.algebra();
    const index exact = sizes.apply(code, a, b);
    if (e == element::i64) return exact;
    const index period = index{1} << (8 * bytes_of(e));
    return sizes.add(sizes.apply(ir::opcode::remainder, sizes.subtract(exact, lowest_of(e)), period),
                     lowest_of(e));
}

/// The operands already have the element types that `code` needs.
constexpr value pointwise(op_site& at, ir::opcode code, element e,
                          std::initializer_list<const value*> operands) {
    strength strongest = strength::literal;
    bool are_numbers = true;
    bool have_twins = true;
    value_state in[3] = {};
    int count = 0;
    for (const value* const x : operands) {
        const value_state& state = in[count++] = state_of(*x);
        if (state.strength > strongest) strongest = state.strength;
        are_numbers = are_numbers && state.form == value_form::number;
        have_twins = have_twins && state.has_twin;
    }
    if (are_numbers) {
        const folded known =
            fold(code, computed_as(in[0].element), computed_as(e), in[0].bits, in[1].bits, in[2].bits);
        if (known.is_known) return at.number(e, known.bits, strongest);
    }
    int ids[3] = {};
    ir::type t;
    count = 0;
    for (const value* const x : operands) {
        ids[count++] = at.id_of(*x);
        const ir::type& next = traced_type(*x);
        if (t.rank == 0)
            t = next;
        else if (next.rank > 0 && !t.same_shape(next))
            t = broadcast_shapes(at, t, next);
    }
    t.element = computed_as(e);
    value_state result{value_form::recorded, e, strongest, false, at.record(code, std::span(ids, count), t)};
    if (have_twins && strongest != strength::tensor && is_integer(e) && e != element::u64) {
        result.has_twin = true;
        const bool converts = code == ir::opcode::cast || code == ir::opcode::saturate;
        result.twin = converts ? in[0].twin : twin_of(at, code, e, in[0].twin, in[1].twin);
    }
    return {at.home(), result};
}

constexpr value apply_op(op_site& at, ir::opcode code, const value& x) {
    return pointwise(at, code, ir::is_predicate(code) ? element::boolean : element_in(x), {&x});
}

constexpr value apply_op(op_site& at, ir::opcode code, const value& a, const value& b) {
    return pointwise(at, code, ir::is_predicate(code) ? element::boolean : element_in(a), {&a, &b});
}

/// `cast` or `saturate`, with no change of strength. Nothing is rounded to f16 or bf16 here.
constexpr value converted(op_site& at, const value& x, element to, ir::opcode how = ir::opcode::cast) {
    const element from = element_in(x);
    if (from == to) return at.own(x);
    if (computed_as(from) == computed_as(to)) {
        value_state state = state_of(at.own(x));
        if (state.form == value_form::recorded) state.id = at.id_of(x);
        state.element = to;
        return {at.home(), state};
    }
    if (to == element::boolean) return apply_op(at, ir::opcode::not_equal, x, typed_literal(from, 0));
    return pointwise(at, is_float(to) || from == element::boolean ? ir::opcode::cast : how, to, {&x});
}

/// The vector code holds bools as masks, which it neither compares nor reduces.
constexpr value without_bools(op_site& at, const value& x) {
    return converted(at, x, element_in(x) == element::boolean ? element::u8 : element_in(x));
}

constexpr bool fits(word bits, element from, element to) {
    return convert(ir::opcode::saturate, bits, from, to) == bits &&
           (bits >= 0 || (from == element::u64) == (to == element::u64));
}

/// `x` as an operand of type `to`. A weak integer must fit.
constexpr value coerced(op_site& at, const value& x, element to) {
    const value_state& state = state_of(x);
    const element from = state.element;
    if (from != to && state.strength != strength::tensor && is_integer(from) && is_integer(to)) {
        constexpr const char* cause = "the integer $n does not fit $e";
        if (state.form == value_form::number) {
            if (!fits(state.bits, from, to)) {
                text shown;
                write_number(shown, from, state.bits);
                at.report("the integer ", shown, " does not fit ", name_of(to));
            }
        } else if (state.has_twin) {
            // A u64 that no size can hold is seen as the largest size.
            const index highest = bytes_of(to) == 8 ? INT64_MAX - 1 : static_cast<index>(highest_of(to));
            if (lowest_of(from) < lowest_of(to))
                at.require(relation::at_most, lowest_of(to), state.twin, cause, to, {}, state.twin);
            if (highest_of(from) > highest_of(to))
                at.require(relation::at_most, state.twin, highest, cause, to, {}, state.twin);
        }
    }
    return converted(at, x, to);
}

/// `a code b` in the type `e`.
constexpr value apply_in(op_site& at, ir::opcode code, element e, const value& a, const value& b) {
    if (element_in(a) == e && element_in(b) == e) return apply_op(at, code, a, b);
    const value left = coerced(at, a, e);
    return apply_op(at, code, left, coerced(at, b, e));
}

constexpr value as_tensor(const value& x) { return with_strength(x, strength::tensor); }

}  // namespace kiln::KILN_DETAIL
