// What the maths functions are built from: polynomials, powers of two, and sums of twice the precision.
#pragma once

#include "kiln/simd/convert.hpp"
#include "kiln/simd/math/coefficients.hpp"
#include "kiln/simd/operators.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
using fitted_for = fitted<lane_of<V>>;

template <class V>
inline constexpr bool is_single = lane_bytes<V> == 4;
template <class V>
inline constexpr int exponent_bias = is_single<V> ? 127 : 1023;

/// Adding this rounds to a whole number, and leaves that number in the low bits.
template <class V>
inline constexpr lane_of<V> rounder = whole_from<V> + whole_from<V> / 2;

template <class V>
KILN_INLINE V constant(double x) {
    return simd::splat<V>(static_cast<lane_of<V>>(x));
}

/// One number for floats, and another for doubles.
template <class V>
KILN_INLINE V constant(double for_float, double for_double) {
    return constant<V>(is_single<V> ? for_float : for_double);
}

template <class V>
KILN_INLINE V not_a_number() {
    return splat_bits<V>(~unsigned_of<lane_bytes<V>>{0} >> 1);
}

/// Keeps a NaN.
template <class V>
KILN_INLINE V clamp(V x, V low, V high) {
    return lesser(high, greater(low, x));
}

/// `x`, negated where the sign bit of `source` is set.
template <class V>
KILN_INLINE V times_sign_of(V x, V source) {
    return bit_xor(x, bit_and(source, sign_bit<V>()));
}

template <class V, int Count>
KILN_INLINE V polynomial(V x, const lane_of<V> (&coefficients)[Count]) {
    V sum = simd::splat<V>(coefficients[Count - 1]);
#pragma GCC unroll 32
    for (int i = Count - 2; i >= 0; --i) sum = fma(sum, x, simd::splat<V>(coefficients[i]));
    return sum;
}

/// `2^n`, for a whole `n` that gives a normal number.
template <class V>
KILN_INLINE V power_of_two(V n) {
    return as<V>(shift_up<fraction_bits<V>>(as<unsigned_vec<V>>(n + (rounder<V> + exponent_bias<V>))));
}

/// `x * 2^n`, rounded once, for an `x` near 1 and a whole `n` within twice the range of exponents.
template <class V>
KILN_INLINE V scale(V x, V n) {
    if constexpr (leaves_of<V>::has_scale) {
        return leaves_of<V>::scale(x, n, constant<V>(-151, -1076));
    } else {
        const auto both = as<unsigned_vec<V>>(n + (rounder<V> + 2 * exponent_bias<V>)),
                   half = shift_down<1>(both);
        return x * as<V>(shift_up<fraction_bits<V>>(half)) * as<V>(shift_up<fraction_bits<V>>(both - half));
    }
}

/// A number held as a sum that is not carried out.
template <class V>
struct long_number {
    V high, low;
};

/// Exact if `a` is the larger, or a multiple of the last place of `b`.
template <class V>
KILN_INLINE long_number<V> long_sum(V a, V b) {
    const V high = a + b;
    return {high, (a - high) + b};
}

template <class V>
KILN_INLINE long_number<V> long_product(V a, V b) {
    const V high = a * b;
    if constexpr (V::isa::has_fma) {
        return {high, fma(a, b, -high)};
    } else {
        const V upper = splat_bits<V>(~unsigned_of<lane_bytes<V>>{0} << (fraction_bits<V> / 2 + 1));
        const V a1 = bit_and(a, upper), a2 = a - a1, b1 = bit_and(b, upper), b2 = b - b1;
        return {high, (((a1 * b1 - high) + a1 * b2) + a2 * b1) + a2 * b2};
    }
}

/// What an odd function adds to `x`.
template <class V, int Count>
KILN_INLINE V odd_tail(V x, const lane_of<V> (&coefficients)[Count]) {
    const V square = x * x;
    return x * square * polynomial(square, coefficients);
}

/// A polynomial for each interval. The low bits of `interval` choose it.
template <class V, int Rows, int Count>
KILN_INLINE V piecewise(V x, unsigned_vec<V> interval, const float (&pieces)[Rows][Count]) {
    const V bits = as<V>(interval), offset = x - leaves_of<V>::lookup(pieces[0], bits);
    V sum = leaves_of<V>::lookup(pieces[Rows - 1], bits);
#pragma GCC unroll 8
    for (int i = Rows - 2; i >= 1; --i) sum = fma(sum, offset, leaves_of<V>::lookup(pieces[i], bits));
    return sum;
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
