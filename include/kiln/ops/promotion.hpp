// The element type in which operands meet.
#pragma once

#include "kiln/ops/value.hpp"

namespace kiln::KILN_DETAIL {

/// NumPy's rule, for two integers or bools.
constexpr element wider_integer(element a, element b) {
    if (a == b || b == element::boolean) return a;
    if (a == element::boolean) return b;
    if (is_signed_integer(a) == is_signed_integer(b)) return a > b ? a : b;
    const element with_sign = is_signed_integer(a) ? a : b;
    const element without = is_signed_integer(a) ? b : a;
    if (bytes_of(with_sign) > bytes_of(without)) return with_sign;
    return without == element::u64 ? element::f64 : integer_element(2 * bytes_of(without), true);
}

/// Of two floats of equal strength. An open one takes the type of a tensor, but only f64 from a number.
constexpr element wider_float(element a, element b, strength s) {
    if (a == b) return a;
    if (a == element::f64 || b == element::f64) return element::f64;
    if (!is_open(a) && !is_open(b)) return element::f32;
    if (s == strength::tensor && is_open(a) != is_open(b)) return is_open(a) ? b : a;
    return a > b ? a : b;
}

struct promoted {
    kiln::element element;
    detail::strength strength;
    bool is_short;  // of integers: see `has_short_integers`
};

/// Whether these integers leave a float that is made from them in f32.
constexpr bool has_short_integers(const value_state& x) {
    return x.element < element::f32 &&
           (x.strength != strength::tensor || x.is_short || bytes_of(x.element) <= 2);
}

constexpr promoted promoted_of(const value_state& x) {
    return {x.element, x.strength, has_short_integers(x)};
}
constexpr promoted promoted_of(const value& x) { return promoted_of(state_of(x)); }

constexpr element open_float(bool of_short_integers) { return of_short_integers ? open_short : open_double; }

/// Integers never widen a float tensor. Where there is none, they make an open float.
constexpr element float_with_integers(promoted real, promoted whole) {
    const element e = real.element;
    const bool is_tensor = real.strength == strength::tensor;
    if (whole.strength < real.strength || (is_tensor && e != open_short)) return e;
    if (whole.strength != strength::tensor) return e == element::f32 ? open_single : e;
    return e == element::f32 || is_half(e) || e == open_single ? open_single : open_float(whole.is_short);
}

constexpr promoted promote(promoted a, promoted b) {
    const promoted &strong = a.strength > b.strength ? a : b, &weak = a.strength > b.strength ? b : a;
    const strength s = strong.strength;
    if (a.element >= element::f32 && b.element >= element::f32)
        return {s == weak.strength ? wider_float(a.element, b.element, s) : strong.element, s, false};
    if (a.element >= element::f32 || b.element >= element::f32)
        return {a.element >= element::f32 ? float_with_integers(a, b) : float_with_integers(b, a), s, false};
    const bool are_short = a.is_short && b.is_short;
    if (s != weak.strength)
        return {strong.element == element::boolean ? weak.element : strong.element, s, are_short};
    const element e = wider_integer(a.element, b.element);
    return {s != strength::tensor && is_float(e) ? element::u64 : e, s, are_short};
}

constexpr element common_element(const value& a, const value& b) {
    const value_state &x = state_of(a), &y = state_of(b);
    return x.element == y.element ? x.element : promote(promoted_of(x), promoted_of(y)).element;
}

/// Of the true division of two integers.
constexpr element quotient_element(const value& a, const value& b) {
    if (is_weak(a) && is_weak(b)) return element::f64;
    return open_float(has_short_integers(state_of(a)) && has_short_integers(state_of(b)));
}

/// What `exp` and its kind compute in: the narrowest float that holds every value of 32 bits or fewer.
constexpr element float_for(element e) {
    if (is_float(e)) return e;
    return bytes_of(e) >= 4 ? element::f64 : open_short;
}

/// What products are summed in: bools and narrow integers widen to i32.
constexpr element widened_for_products(element e) {
    return !is_float(e) && bytes_of(e) < 4 ? element::i32 : e;
}

}  // namespace kiln::KILN_DETAIL
