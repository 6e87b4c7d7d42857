// The logarithm, as an exponent's share plus a polynomial of the mantissa.
#pragma once

#include "kiln/simd/math/approximate.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// `2^exponent * (1 + fraction)`, where the last factor is within `sqrt(2)` of 1.
template <class V>
struct log_parts {
    V exponent, fraction;
};

/// The exponent is -inf for a zero and +inf for +inf. One part is NaN for a negative number or a NaN.
template <class V>
KILN_INLINE log_parts<V> split_log(V x) {
    using U = unsigned_vec<V>;
    constexpr double root_two = 1.4142135623730951;
    if constexpr (leaves_of<V>::has_scale) {
        const V m = leaves_of<V>::mantissa(x), e = leaves_of<V>::exponent(x);
        const auto upper = constant<V>(root_two) < m;
        return {where(upper, e + 1, e), where(upper, m * 0.5F, m) - 1};
    } else {
        const V smallest = constant<V>(0x1p-126, 0x1p-1022);
        V bias = constant<V>(whole_from<V> + exponent_bias<V>);
        if (any(!((smallest <= x) & (x < infinity<V>())))) [[unlikely]] {
            bias = where(x < smallest, bias + fraction_bits<V>, bias);
            bias = where(x == 0, infinity<V>(), where(x == infinity<V>(), -infinity<V>(), bias));
            bias = where(0 <= x, bias, not_a_number<V>());
            x = where(x < smallest, x * whole_from<V>, x);
        }
        const U lowest_mantissa = as<U>(constant<V>(root_two / 2));
        const U moved = as<U>(x) + (as<U>(constant<V>(1)) - lowest_mantissa);
        const V e = bit_or(as<V>(shift_down<fraction_bits<V>>(moved)), constant<V>(whole_from<V>));
        return {e - bias, as<V>((moved & (as<U>(smallest) - 1)) + lowest_mantissa) - 1};
    }
}

/// `log(1 + f) - f`.
template <class V>
KILN_INLINE V log_tail(V f) {
    if constexpr (is_single<V>) {
        return f * f * polynomial(f, fitted<float>::log);
    } else {
        const V s = f / (f + 2), square = s * s;  // and 2 s is f - f s
        return s * fma(square, polynomial(square, fitted<double>::log), -f);
    }
}

/// The logarithm of the parts, plus a small correction.
template <class V>
KILN_INLINE V join_log(log_parts<V> parts, V correction) {
    using fit = fitted_for<V>;
    const auto [e, f] = parts;
    const auto sum = long_sum(e * fit::ln2[0], f);
    const V low = sum.low + (log_tail(f) + fma(e, constant<V>(fit::ln2[1]), correction));
    return sum.high + zero_unless(abs(e) < infinity<V>(), low);
}

template <class V>
KILN_INLINE V log_of(V x) {
    using fit = fitted_for<V>;
    using leaf = leaves_of<V>;
    if constexpr (is_single<V> && leaf::has_scale) {
        const V m = leaf::mantissa(x), interval = as<V>(shift_down<18>(as<unsigned_vec<V>>(m)));
        const V r = fma(m, leaf::lookup(fit::log_table[0], interval), constant<V>(-1));
        const V base =
            fma(leaf::exponent(x), constant<V>(fit::ln2_fused[0]), leaf::lookup(fit::log_table[1], interval));
        return fma(r, fma(polynomial(r, fit::log_step), r, constant<V>(1)), base);
    } else if constexpr (is_single<V> && V::isa::has_fma) {
        const auto [e, f] = split_log(x);
        return fma(e, constant<V>(fit::ln2_fused[0]), fma(f * f, polynomial(f, fit::log), f));
    } else {
        return join_log(split_log(x), V{});
    }
}

template <class V>
KILN_INLINE V log2_of(V x) {
    using fit = fitted_for<V>;
    const auto [e, f] = split_log(x);
    const V high = constant<V>(fit::log2_e[0]);
    return e + fma(f, high, fma(log_tail(f), high, f * fit::log2_e[1]));
}

/// Only the last sum rounds noticeably, so a power of ten gives its exponent.
template <class V>
KILN_INLINE V log10_of(V x) {
    using fit = fitted_for<V>;
    const auto [e, f] = split_log(x);
    const V high = constant<V>(fit::log10_e[0]);
    const auto product = long_product(f, high), sum = long_sum(e * fit::log10_2[0], product.high);
    const V rest = fma(e, constant<V>(fit::log10_2[1]), fma(f, constant<V>(fit::log10_e[1]), product.low));
    return sum.high + zero_unless(abs(e) < infinity<V>(), sum.low + fma(log_tail(f), high, rest));
}

/// `log(1 + high + low) + doublings * log(2)`, for a `low` within a few last places of `high`.
template <class V>
KILN_INLINE V long_log1p(long_number<V> x, V doublings = V{}) {
    const V one = constant<V>(1);
    const auto sum = long_sum(greater(one, x.high), lesser(one, x.high));
    const auto [e, f] = split_log(sum.high);
    return join_log<V>({e + doublings, f}, (sum.low + x.low) / sum.high);
}

template <class V>
KILN_INLINE V log1p_of(V x) {
    return with_sign_of(long_log1p(long_number<V>{x, V{}}), x);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
