// The exponential, as a power of two times a polynomial of what is left.
#pragma once

#include "kiln/simd/math/approximate.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

inline constexpr double log2_of_e = 1.4426950408889634;

/// `2^n * (1 + r + tail)`, where `r` has no rounding error and the tail is small.
template <class V>
struct exp_parts {
    V n, r, tail;
};

/// Of `x`, which is within twice the range where the result is finite, plus a small correction if given.
template <class V, class... Low>
KILN_INLINE exp_parts<V> split_exp(V x, Low... low) {
    using fit = fitted_for<V>;
    const V n = fma(x, constant<V>(log2_of_e), constant<V>(rounder<V>)) - rounder<V>;
    const V r = fma(n, constant<V>(-fit::ln2[0]), x), rest = ((n * -fit::ln2[1]) + ... + low),
            whole = r + rest;
    return {n, r, fma(whole * whole, polynomial(whole, fit::exp), rest)};
}

/// Floats, with a table of as many powers of two as a register has lanes.
template <bool MayOverflow, class V, class... Low>
KILN_INLINE V exp_by_table(V x, Low... low) {
    using fit = fitted<float>;
    using leaf = leaves_of<V>;
    // The bias is for building two exponents from the bits of `rounded`, or one that is 126 too large.
    const V shift = constant<V>(rounder<V> / V::lanes + exponent_bias<V> + (MayOverflow ? 127 : 126));
    if constexpr (MayOverflow) x = lesser(constant<V>(89), x);
    if constexpr (!leaf::has_scale) x = greater(constant<V>((MayOverflow ? -254 : -253) / log2_of_e), x);
    const V rounded = fma(x, constant<V>(log2_of_e), shift), n = rounded - shift;
    V r = fma(n, constant<V>(-fit::ln2_fused[1]), fma(n, constant<V>(-fit::ln2_fused[0]), x));
    r = (r + ... + low);
    if constexpr (leaf::has_scale) {
        // Far below the range `r` is meaningless, and `n` alone gives the 0.
        const V t = leaf::lookup(fit::exp_table16, rounded);
        return scale(fma(t * r, fma(polynomial(r, fit::exp_step16), r, constant<V>(1)), t), n);
    } else {
        // Part of the exponent goes into the table's entry, and the rest into a last factor.
        using U = unsigned_vec<V>;
        const U bits = as<U>(rounded),
                whole = as<U>(leaf::lookup(fit::exp_table8, rounded)) + shift_up<20>(bits);
        const U factor = MayOverflow ? shift_up<19>(bits) & 0x7f800000U : as<U>(constant<V>(0x1p-126));
        const V t = as<V>(MayOverflow ? whole - factor : whole);
        return fma(t * r, fma(polynomial(r, fit::exp_step8), r, constant<V>(1)), t) * as<V>(factor);
    }
}

/// A low argument is raised only to where the exponent's bits make a factor of 0. A product that underflows
/// would take several times as long, as it would for each masked term of a softmax.
template <bool MayOverflow = true, class V, class... Low>
KILN_INLINE V exp_of(V x, Low... low) {
    if constexpr (is_single<V> && leaves_of<V>::has_lookup) {
        return exp_by_table<MayOverflow>(x, low...);
    } else {
        const auto [n, r, tail] = split_exp(
            clamp(x, constant<V>(-254 / log2_of_e, -2046 / log2_of_e), constant<V>(89, 710)), low...);
        return scale((r + tail) + 1, n);
    }
}

template <class V>
KILN_INLINE V exp2_of(V x) {
    using fit = fitted_for<V>;
    x = clamp(x, constant<V>(-254, -2046), constant<V>(129, 1025));
    const V n = (x + rounder<V>)-rounder<V>, fraction = x - n, r = fraction * fit::ln2_fused[0];
    return scale((r + fma(r * r, polynomial(r, fit::exp), fraction * fit::ln2_fused[1])) + 1, n);
}

template <class V>
KILN_INLINE V expm1_of(V x) {
    const auto [n, r, tail] = split_exp(clamp(x, constant<V>(-20, -40), constant<V>(89, 710)));
    const auto one = long_sum(constant<V>(1), -power_of_two(greater(-n, constant<V>(-100))));
    const auto sum = long_sum(one.high, r);
    return with_sign_of(abs(scale(sum.high + (sum.low + (tail + zero_unless(n > 0, one.low))), n)), x);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
