// Recording one pointwise operation: broadcasting, conversions, and folding where every operand is a number.
#pragma once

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

/// A type whose shape is the broadcast of those of two others.
constexpr int broadcast_types(op_site& at, int first, int second, element e) {
    recording& home = *at.home().get();
    auto& known = home.broadcasts[(5 * first + second) % 16];
    if (known.result_plus_one == 0 || known.first != first || known.second != second) {
        const ir::type both = broadcast_shapes(at, home.store->types[first], home.store->types[second]);
        known = {first, second, home.store->type_id(with_element(both, e)) + 1};
    }
    return known.result_plus_one - 1;
}

/// The type of a pointwise operation on the values `ids`.
constexpr int result_type(op_site& at, ir_store& s, const int* ids, int count, element e) {
    int id = s.values.items[ids[0]].type;
    for (int i = 1; i < count; ++i)
        if (const int next = s.values.items[ids[i]].type; next != id && s.types.items[next].rank > 0)
            id = s.types.items[id].rank == 0 ? next : broadcast_types(at, id, next, e);
    return s.types.items[id].element == e ? id : s.type_id(with_element(s.types.items[id], e));
}

/// Whether an operation from `from` to `to` would be content with an open operand in f32: it gives that
/// operand to a narrower float tensor, or uses it as a result would be.
constexpr bool accepts_f32(element from, element to) {
    return computed_as(to) != element::f64 && (from != open_double || is_float(to));
}

/// The operands already have the element types that `code` needs. Those past the last are null.
constexpr value pointwise(op_site& at, ir::opcode code, element e, const value& x, const value* y = nullptr,
                          const value* z = nullptr) {
    const value_state &a = state_of(x), &b = y != nullptr ? state_of(*y) : a,
                      &c = z != nullptr ? state_of(*z) : a;
    const strength stronger = a.strength > b.strength ? a.strength : b.strength,
                   strongest = stronger > c.strength ? stronger : c.strength;
    using enum ir::opcode;
    const bool is_product = code == multiply || code == pow ||
                            (a.is_product && (code == negate || code == abs || code == cast)),
               is_short = (e == element::i32 || e == element::u32) && strongest == strength::tensor &&
                          has_short_integers(a) && has_short_integers(b) && has_short_integers(c);
    if (a.form == value_form::number && b.form == a.form && c.form == a.form) {
        const folded known =
            fold(code, computed_as(a.element), computed_as(e), a.bits, y != nullptr ? b.bits : 0, c.bits);
        value_state state = number_state(e, known.bits, strongest);
        state.is_short = is_short, state.is_product = is_product;
        if (known.is_known) return {at.home(), state};
    }
    const int count = z != nullptr   ? 3
                      : y != nullptr ? 2
                                     : 1,
              ids[] = {at.id_of(x), y != nullptr ? at.id_of(*y) : none, z != nullptr ? at.id_of(*z) : none},
              id = at.record(code, ids, count, result_type(at, at.store(), ids, count, computed_as(e)));
    if (a.element >= open_short && accepts_f32(a.element, e)) at.store().add_mark(ir::mark::accepts_f32);
    if (!a.has_twin || !b.has_twin || !c.has_twin || strongest == strength::tensor || !is_integer(e) ||
        e == element::u64)
        return {at.home(), {value_form::recorded, e, strongest, false, id, 0, 0, is_short, is_product}};
    const bool converts = code == cast || code == saturate;
    const index twin = converts ? a.twin : twin_of(at, code, e, a.twin, y != nullptr ? b.twin : 0);
    return {at.home(), {value_form::recorded, e, strongest, true, id, 0, twin, false, is_product}};
}

constexpr value apply_op(op_site& at, ir::opcode code, const value& x) {
    return pointwise(at, code, ir::is_predicate(code) ? element::boolean : element_in(x), x);
}

constexpr value apply_op(op_site& at, ir::opcode code, const value& a, const value& b) {
    return pointwise(at, code, ir::is_predicate(code) ? element::boolean : element_in(a), a, &b);
}

/// `cast` or `saturate`, with no change of strength. Nothing is rounded to f16 or bf16 here.
constexpr value converted(op_site& at, const value& x, element to, ir::opcode how = ir::opcode::cast) {
    const element from = element_in(x);
    if (from == to) return at.own(x);
    // A cast shows where an open float begins: what comes before it stays in f64.
    if (computed_as(from) == computed_as(to) && (from != element::f64 || is_number(x))) {
        value_state state = state_of(at.own(x));
        if (state.form == value_form::recorded) state.id = at.id_of(x);
        state.element = to;
        return {at.home(), state};
    }
    if (to == element::boolean) return apply_op(at, ir::opcode::not_equal, x, typed_literal(from, 0));
    return pointwise(at, is_float(to) || from == element::boolean ? ir::opcode::cast : how, to, x);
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
    if (state.form == value_form::number && from != to && from <= element::f64 &&
        (to == element::f32 || to == element::f64))
        return at.number(to, convert(ir::opcode::cast, state.bits, from, to), state.strength);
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
    const bool has_a = element_in(a) == e, has_b = element_in(b) == e;
    if (has_a && has_b) return apply_op(at, code, a, b);
    if (has_a) return apply_op(at, code, a, coerced(at, b, e));
    if (has_b) return apply_op(at, code, coerced(at, a, e), b);
    const value left = coerced(at, a, e);
    return apply_op(at, code, left, coerced(at, b, e));
}

constexpr value as_tensor(const value& x) { return with_strength(x, strength::tensor); }

}  // namespace kiln::KILN_DETAIL
