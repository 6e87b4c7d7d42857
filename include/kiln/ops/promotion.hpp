// The element type in which operands meet.
#pragma once

#include "kiln/ops/value.hpp"

namespace kiln::KILN_DETAIL {

/// NumPy's rule, except that an integer never widens a float.
constexpr element wider_element(element a, element b) {
    if (a == b || b == element::boolean) return a;
    if (a == element::boolean) return b;
    if (is_float(a) && is_float(b))
        return a == element::f64 || b == element::f64 ? element::f64 : element::f32;
    if (is_float(a) || is_float(b) || is_signed_integer(a) == is_signed_integer(b)) return a > b ? a : b;
    const element with_sign = is_signed_integer(a) ? a : b;
    const element without = is_signed_integer(a) ? b : a;
    if (bytes_of(with_sign) > bytes_of(without)) return with_sign;
    return without == element::u64 ? element::f64 : integer_element(2 * bytes_of(without), true);
}

struct promoted {
    kiln::element element;
    detail::strength strength;
};

constexpr promoted promoted_of(const value& x) { return {state_of(x).element, state_of(x).strength}; }

constexpr promoted promote(promoted a, promoted b) {
    if (a.strength == b.strength) {
        const element e = wider_element(a.element, b.element);
        const bool are_weak_integers =
            a.strength != strength::tensor && is_integer(a.element) && is_integer(b.element);
        return {are_weak_integers && is_float(e) ? element::u64 : e, a.strength};
    }
    const promoted strong = a.strength > b.strength ? a : b, weak = a.strength > b.strength ? b : a;
    if (is_float(weak.element) && !is_float(strong.element))
        return {strong.strength == strength::tensor ? element::f32 : weak.element, strong.strength};
    return {strong.element == element::boolean ? weak.element : strong.element, strong.strength};
}

constexpr element common_element(const value& a, const value& b) {
    const value_state &x = state_of(a), &y = state_of(b);
    return x.element == y.element ? x.element
                                  : promote({x.element, x.strength}, {y.element, y.strength}).element;
}

/// What `exp` and its kind compute in: the narrowest float that holds every value of 32 bits or fewer.
constexpr element float_for(element e) {
    if (is_float(e)) return e;
    return bytes_of(e) >= 4 ? element::f64 : element::f32;
}

/// What products are summed in: bools and narrow integers widen to i32.
constexpr element widened_for_products(element e) {
    return !is_float(e) && bytes_of(e) < 4 ? element::i32 : e;
}

}  // namespace kiln::KILN_DETAIL
