// The hyperbolic functions and their inverses.
#pragma once

#include "kiln/simd/math/exp.hpp"
#include "kiln/simd/math/log.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
KILN_INLINE V tanh_of(V x) {
    using fit = fitted_for<V>;
    using leaf = leaves_of<V>;
    using U = unsigned_vec<V>;
    const V a = lesser(constant<V>(9.3, 20), abs(x)), one = constant<V>(1);
    if constexpr (is_single<V> && leaf::has_scale) {
        // The bits of a sum give intervals that widen as the curve flattens.
        return with_sign_of(piecewise(a, shift_down<20>(as<U>(a + 0.65625F)), fit::tanh_pieces), x);
    } else if constexpr (is_single<V> && leaf::has_lookup) {
        // With t = tanh(a - r) from a table, tanh(a) is t + (1 - t^2) r / (r coth(r) + t r).
        const V interval = as<V>(shift_down<22>(as<U>(fma(a, constant<V>(1.6), one))));
        const V r = a - leaf::lookup(fit::tanh_anchors[0], interval),
                t = leaf::lookup(fit::tanh_anchors[1], interval);
        return with_sign_of(t + fma(-t, t, one) * r / fma(t, r, polynomial(r * r, fit::coth)), x);
    } else {
        const auto [n, r, tail] = split_exp(a + a);
        const V s = power_of_two(n), by_exp = one - 2 / fma(s, r + tail, s + one);
        return with_sign_of(where(a < constant<V>(0.7), a + odd_tail(a, fit::tanh), by_exp), x);
    }
}

/// `(exp(a) + sign * exp(-a)) / 2`, for an `a` that is not negative.
template <class V>
KILN_INLINE V mean_of_exps(V a, double sign) {
    const auto [n, r, tail] = split_exp(lesser(constant<V>(90, 711), a));
    const auto sum = long_sum(constant<V>(1), r);
    const V low = sum.low + tail;
    const V other = power_of_two(greater(n * -2, constant<V>(-100))) / (sum.high + low);
    return scale(sum.high + fma(other, constant<V>(sign), low), n - 1);
}

template <class V>
KILN_INLINE V cosh_of(V x) {
    return mean_of_exps(abs(x), 1);
}

template <class V>
KILN_INLINE V sinh_of(V x) {
    const V a = abs(x);
    return with_sign_of(where(a < 1, a + odd_tail(a, fitted_for<V>::sinh), mean_of_exps(a, -1)), x);
}

/// `log1p(sum)`. Where `a` is so large that `sum` is `2 a`, and its terms may have overflowed, `log(2 a)`.
template <class V>
KILN_INLINE V log1p_or_doubled(long_number<V> sum, V a) {
    const auto is_huge = a > constant<V>(0x1p30, 0x1p60);
    return long_log1p<V>({where(is_huge, a, sum.high), where(is_huge, V{}, sum.low)},
                         zero_unless(is_huge, constant<V>(1)));
}

template <class V>
KILN_INLINE V asinh_of(V x) {
    const V a = abs(x), square = a * a;
    return with_sign_of(log1p_or_doubled(long_sum(a, square / (sqrt(square + 1) + 1)), a), x);
}

template <class V>
KILN_INLINE V acosh_of(V x) {
    const V t = x - 1, root = sqrt(fma(t, t, t + t));
    const auto square = long_product(root, root), sum = long_sum(root, t);
    const V root_low = zero_unless(t > 0, (fma(t, t, (t + t) - square.high) - square.low) / (root + root));
    return where(x < 1, not_a_number<V>(), log1p_or_doubled<V>({sum.high, sum.low + root_low}, x));
}

template <class V>
KILN_INLINE V atanh_of(V x) {
    // 2 a / (1 - a) is 2 a plus a term that is small where the result is sensitive.
    const V a = abs(x), twice = a + a, term = twice * a / (1 - a);
    const V log = long_log1p(long_sum(greater(twice, term), lesser(twice, term)));
    return with_sign_of(where(a <= 1, log * 0.5F, not_a_number<V>()), x);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
