#pragma once

#include "kiln/ops/half.hpp"
#include "kiln/ops/operators.hpp"

namespace kiln {
namespace KILN_DETAIL {

constexpr value as_float(const char* name, const value& x) {
    op_site at(name, x);
    return converted(at, x, float_for(element_in(x)));
}

constexpr value float_function(ir::opcode code, const value& x) {
    if (op_site::is_past_limit(x)) return x;
    op_site at(row_of(code).name, x);
    if (is_float(element_in(x))) return apply_op(at, code, x);
    return apply_op(at, code, converted(at, x, float_for(element_in(x))));
}

constexpr value float_function(ir::opcode code, const value& a, const value& b) {
    op_site at(ir::name_of(code), a, b);
    return apply_in(at, code, float_for(common_element(a, b)), a, b);
}

constexpr value rounded(ir::opcode code, const value& x) {
    op_site at(ir::name_of(code), x);
    if (is_float(element_in(x))) return apply_op(at, code, x);
    return at.own(x);
}

constexpr value classified(ir::opcode code, const value& x) {
    op_site at(ir::name_of(code), x);
    if (is_float(element_in(x))) return apply_op(at, code, x);
    return at.spread(at.number(element::boolean, 0), traced_type(x));
}

/// A count of bits in the width that it was counted in, so that it is not packed into bytes only to be
/// widened.
constexpr value unpacked(const value& x, element to) {
    if (element_in(x) != element::u8 || state_of(x).form != value_form::recorded) return x;
    const ir::operation cast = ir::value(home_of(x)->store, state_of(x).id).defining_op();
    if (!cast || cast.code() != ir::opcode::cast || !cast.source(0).defining_op() ||
        cast.source(0).defining_op().code() != ir::opcode::bitwise_count)
        return x;
    value_state state = state_of(x);
    state.id = cast.source(0).id(), state.element = cast.source(0).element(),
    state.is_short = bytes_of(to) <= 4;
    return {home_of(x), state};
}

constexpr value conversion(ir::opcode how, const value& x, element to) {
    op_site at(ir::name_of(how), x);
    if (is_half(to)) return rounded_to_half(at, x, to);
    // Unlike a float tensor that it meets, a cast takes an open float as a result would.
    if (element_in(x) == open_double)
        return converted(at, converted(at, as_tensor(x), element::f64), to, how);
    if (element_in(x) == element::u8 && to != element::u8)
        return converted(at, unpacked(as_tensor(x), to), to, how);
    return converted(at, as_tensor(x), to, how);
}

}  // namespace KILN_DETAIL

#define KILN_ROW(name, operands, cost) \
    constexpr value name(const value& x) { return detail::float_function(ir::opcode::name, x); }
KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW

constexpr value rsqrt(const value& x) { return detail::float_function(ir::opcode::rsqrt, x); }
constexpr value pow(const value& base, const value& exponent) { return detail::power(base, exponent); }

constexpr value atan2(const value& y, const value& x) {
    return detail::float_function(ir::opcode::atan2, y, x);
}
constexpr value hypot(const value& a, const value& b) {
    return detail::float_function(ir::opcode::hypot, a, b);
}

constexpr value floor(const value& x) { return detail::rounded(ir::opcode::floor, x); }
constexpr value ceil(const value& x) { return detail::rounded(ir::opcode::ceil, x); }
constexpr value trunc(const value& x) { return detail::rounded(ir::opcode::trunc, x); }
/// Halves go to the even neighbour.
constexpr value round(const value& x) { return detail::rounded(ir::opcode::round, x); }

constexpr value isnan(const value& x) { return detail::classified(ir::opcode::isnan, x); }
constexpr value isinf(const value& x) { return detail::classified(ir::opcode::isinf, x); }

constexpr value abs(const value& x) {
    if (detail::op_site::is_past_limit(x)) return x;
    detail::op_site at("abs", x);
    const element e = detail::element_in(x);
    if (e == element::boolean || detail::is_unsigned_integer(e)) return at.own(x);
    return detail::apply_op(at, ir::opcode::abs, x);
}

constexpr value sign(const value& x) {
    detail::op_site at("sign", x);
    if (detail::element_in(x) == element::boolean) return at.own(x);
    return detail::apply_op(at, ir::opcode::sign, x);
}

/// The set bits of the magnitude, as u8.
constexpr value bitwise_count(const value& x) {
    detail::op_site at("bitwise_count", x);
    const element e = detail::element_in(x);
    if (detail::is_float(e)) return at.report("needs integers or bools, not ", detail::name_of(e));
    value count = detail::as_tensor(kiln::abs(x));
    if (e != element::boolean) count = detail::apply_op(at, ir::opcode::bitwise_count, count);
    return detail::converted(at, count, element::u8);
}

constexpr value minimum(const value& a, const value& b) {
    return detail::arithmetic("minimum", ir::opcode::minimum, a, b);
}
constexpr value maximum(const value& a, const value& b) {
    return detail::arithmetic("maximum", ir::opcode::maximum, a, b);
}

constexpr value clip(const value& x, const value& low, const value& high) {
    return detail::arithmetic("clip", ir::opcode::minimum,
                              detail::arithmetic("clip", ir::opcode::maximum, x, low), high);
}

constexpr value floor_divide(const value& a, const value& b) {
    return detail::arithmetic("floor_divide", ir::opcode::floor_divide, a, b);
}

/// `a` where the condition is not zero, else `b`. A choice between floating-point numbers is still a number.
constexpr value where(const value& condition, const value& a, const value& b) {
    if (detail::op_site::is_past_limit(condition)) return condition;
    detail::op_site at("where", condition, a, b);
    const detail::promoted common = detail::promote(detail::promoted_of(a), detail::promoted_of(b));
    const value mask = detail::converted(at, condition, element::boolean);
    const value first = detail::coerced(at, a, common.element);
    value chosen = detail::choose(at, mask, first, detail::coerced(at, b, common.element));
    if (detail::is_float(common.element)) return detail::with_strength(chosen, common.strength);
    return chosen;
}

/// Float to integer truncates and clamps, with NaN giving 0. Integer to integer wraps.
template <element_type T>
constexpr value cast(const value& x) {
    return detail::conversion(ir::opcode::cast, x, element_of<T>);
}

/// Rounds half to even, then clamps, with NaN giving 0.
template <element_type T>
constexpr value saturate(const value& x) {
    return detail::conversion(ir::opcode::saturate, x, element_of<T>);
}

/// Stores the value whole, which ends a sweep.
constexpr value materialize(const value& x) {
    return detail::op_site("materialize", x).view(ir::opcode::materialize, x, traced_type(x));
}

}  // namespace kiln
