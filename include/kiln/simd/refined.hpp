// Quicker ways to the same bits, where a kernel knows something of the operands. Square roots and quotients
// leave the divider free, which on Intel's AVX-512 can take several times as long as these multiplications.
#pragma once

#include "kiln/simd/arithmetic.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
inline constexpr bool avoids_divider = !KILN_TUNED_FOR_ZEN && std::is_same_v<typename V::isa, simd::avx512> &&
                                       std::is_same_v<lane_of<V>, float> && used_bytes<V> >= 64;

/// One Newton step on the root and on half its reciprocal, and a last one from the exact residual.
template <class V>
KILN_INLINE V sqrt_by_newton(V x) {
    using namespace simd;
    if constexpr (is_wide<V>) {
        return {sqrt_by_newton(x.low), sqrt_by_newton(x.high)};
    } else {
        const V estimate = leaves_of<V>::estimate_rsqrt(x), half = splat<V>(0.5F);
        const V rough = multiply(x, estimate), slope = multiply(half, estimate);
        const V error = fma(negate(rough), slope, half);
        const V root = fma(rough, error, rough);
        return fma(fma(negate(root), root, x), fma(slope, error, slope), root);
    }
}

template <class V>
KILN_INLINE V refined_sqrt(V x) {
    if constexpr (avoids_divider<V>) {
        // Below 2^-96 the residual underflows. Zeros, infinities, NaNs and negative numbers are outside too.
        using U = unsigned_vec<V>;
        constexpr std::uint32_t lowest = (127 - 96) << 23, infinite = 255 << 23;
        const U above = simd::subtract(as<U>(x), simd::splat<U>(lowest));
        if (__builtin_expect(!simd::any(simd::less_equal(simd::splat<U>(infinite - lowest), above)), 1))
            return sqrt_by_newton(x);
    }
    return simd::sqrt(x);
}

/// `b` is from 2^-30 to 2^30, and `reciprocal` is its rounded inverse. Then one correction by the exact
/// residual rounds correctly (Markstein), unless the residual underflows or the quotient is not finite.
/// `IsModerate` rules those out, which makes it worth while wherever there is a fused multiply-add.
/// `Rest`, unless 0, has the bits of what `reciprocal` lacks, and two products are known to round correctly.
template <bool IsModerate, std::uint32_t Rest, class V>
KILN_INLINE V refined_quotient(V a, [[maybe_unused]] V b, [[maybe_unused]] V reciprocal) {
    using namespace simd;
    if constexpr (Rest != 0 && V::isa::has_fma) {
        return fma(a, reciprocal, multiply(a, splat_bits<V>(Rest)));
    } else if constexpr (avoids_divider<V> || (IsModerate && V::isa::has_fma)) {
        const V rough = multiply(a, reciprocal);
        const V quotient =
            fma(negate(fma(rough, b, negate(a))), reciprocal, rough);  // These signs keep a zero's.
        if constexpr (IsModerate) return quotient;
        const auto is_doubtful =
            bit_and(bit_not(less_equal(splat<V>(0x1p-60F), abs(quotient))), not_equal(a, V{}));
        if (__builtin_expect(!any(is_doubtful), 1)) return quotient;
    }
    return divide(a, b);
}

/// `maximum` or `minimum` with a `bound` that is no NaN. Only a maximum's bound may be a zero, and only +0.
template <bool IsMaximum, bool IsZero, class V>
KILN_INLINE V bounded_by(V x, V bound) {
    if constexpr (leaves_of<V>::has_minimum)
        return IsMaximum ? simd::maximum(x, bound) : simd::minimum(x, bound);
    else if constexpr (IsZero)  // It settles the sign of a tie too, and leaves the adders free.
        return zero_unless(simd::bit_not(simd::less_equal(x, bound)), x);
    else
        return IsMaximum ? greater(bound, x) : lesser(bound, x);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
