// Powers and roots.
#pragma once

#include "kiln/simd/math/exp.hpp"
#include "kiln/simd/math/log.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// `x^y` for floats with a clear sign. Doubles have the extra bits that the logarithm needs.
template <class V>
    requires(is_single<V>)
KILN_INLINE V power_of_magnitude(V x, V y) {
    using D = rebind<double, V>;
    const auto [e, fraction] = split_log(x);
    const D f = widen<double>(fraction);
    const D log2 = fma(f, polynomial(f, fitted<double>::short_log2), widen<double>(e));
    const D w = clamp(widen<double>(y) * log2, constant<D>(-200), constant<D>(200));
    const D n = (w + rounder<D>)-rounder<D>, r = w - n;
    return to_float(fma(r, polynomial(r, fitted<double>::short_exp2), constant<D>(1)) * power_of_two(n));
}

/// The logarithm of a double to about 64 bits, as `2 atanh(f / (2 + f))`.
template <class V>
KILN_INLINE long_number<V> long_log(V x) {
    using fit = fitted<double>;
    const auto [e, f] = split_log(x);
    const auto divisor = long_sum(constant<V>(2), f);
    const V inverse = 1 / divisor.high, s = f * inverse;
    const auto back = long_product(s, divisor.high), square = long_product(s, s);
    const V z = square.high, s_low = (((f - back.high) - back.low) - s * divisor.low) * inverse;
    const auto cube = long_product(z, s);
    const auto factor = long_sum(constant<V>(fit::two_thirds[0]),
                                 fma(z, polynomial(z, fit::long_log), constant<V>(fit::two_thirds[1])));
    const auto term = long_product(cube.high, factor.high);
    V low = fma(fma(square.low, s, cube.low), factor.high, fma(cube.high, factor.low, term.low));
    low = fma(s_low + s_low, fma(z, z, z) + 1, low);
    const auto head = long_sum(e * fit::ln2[0], s + s), sum = long_sum(head.high, term.high);
    return {sum.high, fma(e, constant<V>(fit::ln2[1]), low + head.low + sum.low)};
}

template <class V>
KILN_INLINE V power_of_magnitude(V x, V y) {
    const auto log = long_log(x), w = long_product(y, log.high);
    const V limit = constant<V>(1000);
    const V low = zero_unless(abs(w.high) < limit, fma(y, log.low, w.low));
    const auto [n, r, tail] = split_exp(clamp(w.high, -limit, limit), low);
    const auto sum = long_sum(constant<V>(1), r);
    return scale(sum.high + (sum.low + tail), n);
}

template <class V>
KILN_INLINE V pow_of(V x, V y) {
    V result = power_of_magnitude(abs(x), y);
    if (any(!((0 < x) & (0 <= result)))) {
        const V half = y * 0.5F;
        const auto is_whole = trunc(y) == y;
        result = where(is_whole & (trunc(half) != half), with_sign_of(result, x), result);
        result = where((x < 0) & !is_whole & !isinf(x), not_a_number<V>(), result);
        result = where((y == 0) | (x == 1) | ((x == -1) & isinf(y)), constant<V>(1), result);
    }
    return result;
}

template <class V>
KILN_INLINE V rsqrt_of(V x) {
    if constexpr (is_single<V> && leaves_of<V>::has_scale) {
        // One step of Newton's. For 0 and infinity the estimate is exact, and `lesser` drops the NaN.
        const V y = leaves_of<V>::estimate_rsqrt(x), one = constant<V>(1);
        return fma(y * 0.5F, lesser(fma(-(x * y), y, one), one), y);
    } else {
        return 1 / sqrt(x);
    }
}

/// One step of Halley's towards the cube root of `t`. The residual is exact, so a cube's root is too.
template <class V>
KILN_INLINE V nearer_cube_root(V y, V t) {
    const auto square = long_product(y, y), cube = long_product(square.high, y);
    const V residual = (t - cube.high) - fma(square.low, y, cube.low);
    return y + y * residual / (cube.high + cube.high + t);
}

template <class V>
KILN_INLINE V cbrt_of(V x) {
    // To three digits: the roots of 2^k for k from -1 to 1, and of 1 + f.
    static constexpr lane_of<V> of_power[] = {1, 0.2331103F, 0.0268108F},
                                of_mantissa[] = {1, 0.3336F, -0.1161F, 0.0577F};
    const auto [e, f] = split_log(abs(x));
    const V third = fma(e, constant<V>(1.0 / 3), constant<V>(rounder<V>)) - rounder<V>, k = e - third * 3;
    const V t = (f + 1) * power_of_two(k);
    V y = nearer_cube_root(polynomial(k, of_power) * polynomial(f, of_mantissa), t);
    if constexpr (!is_single<V>) y = nearer_cube_root(y, t);
    return where(abs(e) < infinity<V>(), with_sign_of(y * power_of_two(third), x), x);
}

template <class V>
KILN_INLINE V hypot_of(V x, V y) {
    const V a = abs(x), b = abs(y), longer = greater(a, b), shorter = lesser(b, a);
    const V far_up = constant<V>(0x1p90, 0x1p600), far_down = constant<V>(0x1p-90, 0x1p-600),
            one = constant<V>(1);
    const auto is_huge = longer > constant<V>(0x1p50, 0x1p400),
               is_tiny = longer < constant<V>(0x1p-50, 0x1p-400);
    const V factor = where(is_huge, far_down, where(is_tiny, far_up, one)), p = longer * factor,
            q = shorter * factor;
    const V length = sqrt(fma(p, p, q * q)) * where(is_huge, far_up, where(is_tiny, far_down, one));
    return where(isinf(x) | isinf(y), infinity<V>(), length);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
