// What each binary operation means for each kind of element.
#pragma once

#include "kiln/ops/pointwise.hpp"

namespace kiln::KILN_DETAIL {

/// Marks the sum or difference that was just made. If one of its two products were fused, and so not rounded,
/// equal ones would not cancel.
constexpr value unfused(op_site& at, const value& total) {
    if (!is_number(total)) at.store().add_mark(ir::mark::unfused);
    return total;
}

/// Marks the pointwise operation that was just made, if it gave a float, for its derivative.
constexpr value marked(const value& x, ir::mark m) {
    if (is_number(x) || !is_float(element_in(x))) return x;
    ir_store& store = *home_of(x)->store;
    const operation_record& r = store.operations.back();
    if (r.first_result == state_of(x).id && r.attributes == 0 && ir::is_pointwise(r.code)) store.add_mark(m);
    return x;
}

constexpr value arithmetic(const char* name, ir::opcode code, const value& a, const value& b) {
    using enum ir::opcode;
    if (op_site::is_past_limit(a)) return a;
    op_site at(name, a, b);
    element e = common_element(a, b);
    const bool is_bitwise = code >= bit_and && code <= shift_right;
    if (is_bitwise && is_float(e)) return at.report("needs integers or bools, not ", name_of(e));
    if (code == divide && !(is_float(element_in(a)) || is_float(element_in(b)))) e = quotient_element(a, b);
    if (e == element::boolean) {
        if (code == subtract) return at.report("bools cannot be subtracted; use ^");
        if (code == add || code == maximum) code = bit_or;
        if (code == multiply || code == minimum) code = bit_and;
        if (code < bit_and || code > bit_xor) e = element::i8;
    }
    if (code <= subtract && state_of(a).is_product && state_of(b).is_product && is_float(e))
        return unfused(at, apply_in(at, code, e, a, b));
    return apply_in(at, code, e, a, b);
}

constexpr value choose(op_site& at, const value& condition, const value& a, const value& b) {
    return pointwise(at, ir::opcode::where, element_in(a), condition, &a, &b);
}

constexpr value constant_power(op_site& at, value base, unsigned_word exponent) {
    if (exponent == 0)
        return at.spread(at.number(element_in(base), 1, state_of(base).strength), traced_type(base));
    for (; exponent % 2 == 0; exponent /= 2) base = apply_op(at, ir::opcode::multiply, base, base);
    value result = base;
    for (exponent /= 2; exponent != 0; exponent /= 2) {
        base = apply_op(at, ir::opcode::multiply, base, base);
        if (exponent % 2 == 1) result = apply_op(at, ir::opcode::multiply, result, base);
    }
    return result;
}

/// Squares and multiplies over the `bits` low bits of the exponent. A negative one gives the power's whole
/// part.
constexpr value varying_power(op_site& at, const value& base, const value& exponent, int bits) {
    using enum ir::opcode;
    const element e = element_in(base);
    const value zero = typed_literal(e, 0);
    const value one = typed_literal(e, 1);
    value result = one;
    value square = base;
    for (int bit = 0; bit < bits; ++bit) {
        const value masked = apply_op(at, bit_and, exponent, typed_literal(e, word{1} << bit));
        const value is_clear = apply_op(at, equal, masked, zero);
        result = choose(at, is_clear, result, apply_op(at, multiply, result, square));
        square = apply_op(at, multiply, square, square);
    }
    if (!is_signed_integer(e)) return result;
    const value is_fraction = apply_op(at, less, exponent, zero);
    const value is_not_unit = apply_op(at, not_equal, apply_op(at, abs, base), one);
    return choose(at, apply_op(at, bit_and, is_fraction, is_not_unit), zero, result);
}

constexpr value power(const value& a, const value& b) {
    op_site at("pow", a, b);
    const promoted common = promote(promoted_of(a), promoted_of(b));
    if (is_float(common.element)) return apply_in(at, ir::opcode::pow, common.element, a, b);
    const element e = common.element == element::boolean ? element::i8 : common.element;
    const value base = with_strength(coerced(at, a, e), common.strength);
    const value exponent = coerced(at, b, e);
    if (is_number(exponent) && (state_of(exponent).bits >= 0 || !is_signed_integer(e)))
        return constant_power(at, base, static_cast<unsigned_word>(state_of(exponent).bits));
    const int bytes = bytes_of(element_in(b)) < bytes_of(e) ? bytes_of(element_in(b)) : bytes_of(e);
    return with_strength(varying_power(at, as_tensor(base), as_tensor(exponent), 8 * bytes), common.strength);
}

}  // namespace kiln::KILN_DETAIL
