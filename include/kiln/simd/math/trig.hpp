// The circular functions and their inverses.
#pragma once

#include "kiln/simd/math/angle.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
struct sine_and_cosine {
    V sine, cosine;
};

/// Of what is left of the angle after its quarter turns.
template <class V>
KILN_INLINE sine_and_cosine<V> near_zero(angle<V> x) {
    using fit = fitted_for<V>;
    const V r = x.high, z = r * r, one = constant<V>(1), rough_cosine = fma(z, constant<V>(-0.5), one);
    const V lost = fma(z, constant<V>(-0.5), one - rough_cosine);
    return {r + fma(r * z, polynomial(z, fit::sin), x.low * rough_cosine),
            rough_cosine + fma(z * z, polynomial(z, fit::cos), fma(-r, x.low, lost))};
}

/// Bit `Bit` of each lane, as its sign.
template <int Bit, class V>
KILN_INLINE V bit_as_sign(V bits) {
    return bit_and(as<V>(shift_up<8 * lane_bytes<V> - 1 - Bit>(as<unsigned_vec<V>>(bits))), sign_bit<V>());
}

template <class V>
KILN_INLINE typename V::mask_type is_odd(V quarters) {
    return bit_or(bit_as_sign<0>(quarters), constant<V>(1)) < 0;
}

/// The sine of `a` plus that many quarter turns.
template <class V>
KILN_INLINE V turned_sine(V a, unsigned turns) {
    const angle<V> x = split_angle(a);
    const auto [sine, cosine] = near_zero(x);
    const V quarters = as<V>(as<unsigned_vec<V>>(x.quarters) + turns);
    return bit_xor(where(is_odd(quarters), cosine, sine), bit_as_sign<1>(quarters));
}

template <class V>
KILN_INLINE V sin_of(V x) {
    return times_sign_of(turned_sine(abs(x), 0), x);
}

template <class V>
KILN_INLINE V cos_of(V x) {
    return turned_sine(abs(x), 1);
}

template <class V>
KILN_INLINE V tan_of(V x) {
    const angle<V> a = split_angle(abs(x));
    const auto [sine, cosine] = near_zero(a);
    const auto odd = is_odd(a.quarters);
    return times_sign_of(where(odd, -cosine, sine) / where(odd, sine, cosine), x);
}

/// `eighths * pi / 4 + head + tail`, for 0 to 4 eighths of a turn and a tail that is small.
template <class V>
KILN_INLINE V join_angle(V eighths, V head, V tail) {
    using fit = fitted_for<V>;
    const auto sum = long_sum(eighths * fit::quarter_pi[0], head);
    return sum.high + (sum.low + fma(eighths, constant<V>(fit::quarter_pi[1]), tail));
}

/// `asin(a)` up to 1/2, and beyond it `acos(a)`, which is `2 asin(sqrt((1 - a) / 2))`.
template <class V>
KILN_INLINE long_number<V> nearer_arc(V a) {
    const auto is_steep = a > 0.5F;
    const V z = where(is_steep, (1 - a) * 0.5F, a * a), head = where(is_steep, sqrt(z) * 2, a);
    return {head, head * z * polynomial(z, fitted_for<V>::asin)};
}

template <class V>
KILN_INLINE V asin_of(V x) {
    const V a = abs(x), sign = zero_unless(a > 0.5F, sign_bit<V>());
    const auto [head, tail] = nearer_arc(a);
    return with_sign_of(
        join_angle(zero_unless(a > 0.5F, constant<V>(2)), bit_xor(head, sign), bit_xor(tail, sign)), x);
}

template <class V>
KILN_INLINE V acos_of(V x) {
    const V a = abs(x), sign = where(a > 0.5F, x, -x);
    const auto [head, tail] = nearer_arc(a);
    const V eighths = where(a > 0.5F, zero_unless(x < 0, constant<V>(4)), constant<V>(2));
    return join_angle(eighths, times_sign_of(head, sign), times_sign_of(tail, sign));
}

/// The angle of a point whose coordinates have a finite sum above 0, or of its mirror image if `side` is
/// negative. It is measured from the nearest axis or diagonal, near which the difference is exact.
template <class V>
KILN_INLINE V direction(V up, V across, V side) {
    const auto is_flat = up + up < across, is_steep = across + across < up;
    const V rise = where(is_flat, up, where(is_steep, -across, up - across));
    const V t = times_sign_of(rise / where(is_flat, across, where(is_steep, up, up + across)), side);
    const V eighths = where(is_flat, V{}, where(is_steep, constant<V>(2), constant<V>(1)));
    return join_angle(where(side < 0, 4 - eighths, eighths), t, odd_tail(t, fitted_for<V>::atan));
}

template <class V>
KILN_INLINE V atan_of(V x) {
    return with_sign_of(direction(abs(x), constant<V>(1), constant<V>(1)), x);
}

template <class V>
KILN_INLINE V atan2_of(V y, V x) {
    const V one = constant<V>(1), a = abs(y), b = abs(x);
    const auto both_infinite = isinf(x) & isinf(y);
    const V factor = where(lesser(a, b) > 1, constant<V>(0.25), one);
    const V up = where(both_infinite, one, a * factor);
    const V across = where(both_infinite | ((a == 0) & (b == 0)), one, b * factor);
    return with_sign_of(direction(up, across, with_sign_of(one, x)), y);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
