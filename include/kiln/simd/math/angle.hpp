// Takes whole quarter turns out of an angle, without losing the bits of what is left.
#pragma once

#include "kiln/simd/math/approximate.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// `quarters * pi / 2 + high + low`. The count is in the low bits of its lane.
template <class V>
struct angle {
    V quarters, high, low;
};

/// Up to here, the products in `split_angle` are exact.
template <class V>
inline constexpr lane_of<V> moderate_angle = is_single<V> ? (V::isa::has_fma ? 0x1p17 : 3200) : 0x1p20;

/// The fraction of a turn that a finite angle of 1 or more leaves, in 128 bits: Payne and Hanek's method.
KILN_INLINE __uint128_t fraction_of_turn(double radians) {
    const auto bits = __builtin_bit_cast(std::uint64_t, radians);
    const std::uint64_t mantissa = (bits << 11 | std::uint64_t{1} << 63) >> 11;
    const auto first = (bits >> 52) - 1075 + 128;  // earlier bits of the constant give whole turns
    __uint128_t products[3];
    for (std::uint64_t i = 0; i < 3; ++i) {
        const std::uint64_t* words = turns_per_radian + first / 64 + i;
        const __uint128_t pair = __uint128_t{words[0]} << 64 | words[1];
        products[i] = (pair << first % 64 >> 64) * mantissa;
    }
    return (products[0] << 64) + products[1] + (products[2] >> 64);
}

/// Replaces the parts of each finite angle above `limit`: its quarters, and the rest in quarter turns.
template <class T>
KILN_ABI KILN_EXACT_FUNCTION __attribute__((noinline, cold)) void split_huge_angles(const T* angles,
                                                                                    int count, T* quarters,
                                                                                    T* high, T* low,
                                                                                    T limit) {
    using word = unsigned_of<sizeof(T)>;
    constexpr int digits = sizeof(T) == 4 ? 24 : 53;
    for (int i = 0; i < count; ++i) {
        if (!(angles[i] > limit)) continue;
        const __uint128_t turn = fraction_of_turn(angles[i]);
        const auto whole = static_cast<word>((turn >> 125) + 1) / 2;
        __builtin_memcpy(quarters + i, &whole, sizeof(T));
        const bool is_negative = (turn >> 125 & 1) != 0;
        __uint128_t rest = is_negative ? -(turn << 2) : turn << 2;
        // No double is within 2^-63 quarter turns of a multiple, so the upper word has a bit set.
        const int zeros = __builtin_clzll(static_cast<std::uint64_t>(rest >> 64) | 1);
        rest <<= zeros;
        const double unit =
            __builtin_bit_cast(double, std::uint64_t{is_negative} << 63 |
                                           static_cast<std::uint64_t>(1023 - digits - zeros) << 52);
        high[i] =
            static_cast<T>(static_cast<double>(static_cast<std::int64_t>(rest >> (128 - digits))) * unit);
        low[i] = static_cast<T>(static_cast<double>(static_cast<std::int64_t>(rest << digits >> 65)) * unit *
                                0x1p-63);
    }
}

template <class V>
KILN_INLINE angle<V> with_huge_angles(angle<V> moderate, V a) {
    using fit = fitted_for<V>;
    const auto is_huge = (a > moderate_angle<V>)&(a < infinity<V>());
    lane_of<V> angles[V::lanes], quarters[V::lanes], high[V::lanes], low[V::lanes];
    store(angles, zero_unless(is_huge, a));
    store(quarters, moderate.quarters);
    store(high, V{});
    store(low, V{});
    split_huge_angles(angles, V::lanes, quarters, high, low, moderate_angle<V>);
    const V part = read<V>(high), half_pi = constant<V>(fit::half_pi_fused[0]);
    const auto r = long_product(part, half_pi);
    const V r_low = fma(read<V>(low), half_pi, fma(part, constant<V>(fit::half_pi_fused[1]), r.low));
    return {read<V>(quarters), where(is_huge, r.high, moderate.high), where(is_huge, r_low, moderate.low)};
}

/// For an `a` that is not negative. What is left is within about `pi / 4` of 0, or NaN if `a` is not finite.
template <class V>
KILN_INLINE angle<V> split_angle(V a) {
    using fit = fitted_for<V>;
    const V shift = constant<V>(rounder<V>), quarters = fma(a, constant<V>(0.6366197723675814), shift);
    const V minus_n = shift - quarters;
    angle<V> parts;
    if constexpr (V::isa::has_fma) {
        const auto second = long_product(minus_n, constant<V>(fit::half_pi_fused[1]));
        const auto sum = long_sum(fma(minus_n, constant<V>(fit::half_pi_fused[0]), a), second.high);
        parts = {quarters, sum.high, sum.low + fma(minus_n, constant<V>(fit::half_pi_fused[2]), second.low)};
    } else {
        const auto first = long_sum(a + minus_n * fit::half_pi[0], minus_n * fit::half_pi[1]);
        const auto sum = long_sum(first.high, minus_n * fit::half_pi[2]);
        parts = {quarters, sum.high, first.low + sum.low + minus_n * fit::half_pi[3]};
    }
    if (any(a > moderate_angle<V>)) [[unlikely]]
        return with_huge_angles(parts, a);
    return parts;
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
