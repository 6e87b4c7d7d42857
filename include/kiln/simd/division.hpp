// Division that rounds down, and its remainder, as NumPy defines them.
#pragma once

#include "kiln/simd/convert.hpp"
#include "kiln/simd/math/bits.hpp"
#include "kiln/simd/memory.hpp"
#include "kiln/simd/rounding.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
struct division {
    V quotient, remainder;
};

/// The compiler turns this into multiplications and shifts when the divisor is a constant.
template <class V>
KILN_INLINE V quotient_in_integers(V a, V b) {
    if constexpr (is_wide<V>)
        return {quotient_in_integers(a.low, b.low), quotient_in_integers(a.high, b.high)};
    else if constexpr (V::lanes == 64)  // g++ 12 would take 64 bytes one by one
        return join(quotient_in_integers(low_half(a), low_half(b)),
                    quotient_in_integers(high_half(a), high_half(b)));
    else
        return {a.raw / b.raw};
}

template <class V>
KILN_INLINE lane_of<V> first_lane(V v) {
    if constexpr (is_wide<V>)
        return first_lane(v.low);
    else
        return v.raw[0];
}

/// Of numbers below 2^52, which are the low bits of a double from 2^52 on. A quotient that is no whole number
/// is then too far from one to round to it.
template <class V>
KILN_INLINE V quotient_in_doubles(V a, V b) {
    using reals = rebind<double, V>;
    const reals base = simd::splat<reals>(0x1p52);
    const auto real = [&](V n) KILN_INLINE_LAMBDA {
        return simd::subtract(as<reals>(simd::bit_or(n, as<V>(base))), base);
    };
    return simd::bit_xor(as<V>(simd::add(simd::floor(simd::divide(real(a), real(b))), base)), as<V>(base));
}

/// No processor divides vectors of integers. Floats with a few more digits than those give the same quotient.
template <class V>
KILN_INLINE V unsigned_quotient(V a, V b) {
    using T = lane_of<V>;
    b = simd::maximum(b, simd::splat<V>(1));
    if constexpr (sizeof(T) <= 4 && V::lanes > 1) {
        using real = std::conditional_t<sizeof(T) == 4, double, float>;
        if (const T first = first_lane(b); !__builtin_constant_p(first))
            return simd::cast<T>(simd::divide(simd::cast<real>(a), simd::cast<real>(b)));
    }
    if constexpr (sizeof(T) == 8 && V::lanes > 2) {
        const auto is_large = simd::not_equal(simd::shift_right(simd::bit_or(a, b), simd::splat<V>(52)), V{});
        if (!simd::any(is_large)) [[likely]]
            return quotient_in_doubles(a, b);
    }
    return quotient_in_integers(a, b);
}

template <simd::integer_vector V>
KILN_INLINE division<V> divide_down(V a, V b) {
    using namespace simd;
    using U = unsigned_vec<V>;
    V quotient;
    if constexpr (std::is_signed_v<lane_of<V>>) {
        // With d = |b| and n = a or -a, floor(n / d) is ~(~n / d) for a negative n. No step can trap.
        const auto flip = less(b, V{});
        const V n = where(flip, negate(a), a);
        const V below = as<V>(where(flip, less(V{}, a), less(a, V{})).bits);
        quotient = bit_xor(as<V>(unsigned_quotient(as<U>(bit_xor(n, below)), as<U>(simd::abs(b)))), below);
    } else {
        quotient = unsigned_quotient(a, b);
    }
    const auto defined = not_equal(b, V{});
    return {zero_unless(defined, quotient), zero_unless(defined, subtract(a, multiply(quotient, b)))};
}

template <int Lanes>
constexpr int odd_lanes_in_turn(int i) {
    return (i | 1) + i % 2 * Lanes;
}

/// Of i32s, by a `Divisor` above 1. A dividend or its complement has 31 bits, so a reciprocal of 32 is exact.
/// The compiler would take one of 33.
template <std::int32_t Divisor, class V>
KILN_INLINE V quotient_by(V a) {
    if constexpr (is_wide<V>) {
        return {quotient_by<Divisor>(a.low), quotient_by<Divisor>(a.high)};
    } else {
        using pairs = simd::vec<std::uint64_t, sizeof(V) / 8, typename V::isa>;
        using U = unsigned_vec<V>;
        constexpr int shift = 31 - __builtin_clz(Divisor - 1);
        const auto reciprocal = simd::splat<pairs>((std::uint64_t{1} << (32 + shift)) / Divisor + 1);
        const auto below = a.raw >> 31;
        const auto n = as<pairs>(V{a.raw ^ below});
        const U high = shuffle<U, odd_lanes_in_turn<register_lanes<V>>>(
            as<U>(simd::multiply_low_halves(n, reciprocal)),
            as<U>(simd::multiply_low_halves(pairs{n.raw >> 32}, reciprocal)));
        return {as<V>(U{high.raw >> shift}).raw ^ below};
    }
}

template <class T>
KILN_ABI KILN_EXACT_FUNCTION __attribute__((noinline)) void fmod_each(T* a, const T* b, int count) {
    for (int i = 0; i < count; ++i) a[i] = static_cast<T>(__builtin_fmod(a[i], b[i]));
}

/// C's `fmod`. It is exact, so the two ways to it agree.
template <class V>
KILN_INLINE V truncated_remainder(V a, V b) {
    using namespace simd;
    if constexpr (V::isa::has_fma) {
        const V n = simd::abs(a), d = simd::abs(b), q = simd::trunc(divide(n, d));
        const auto easy = bit_and(less(q, splat<V>(whole_from<V>)), less(d, infinity<V>()));
        if (!simd::any(bit_not(easy))) [[likely]] {
            const V r = simd::fma(negate(q), d, n);  // negative if the quotient was rounded up to q
            return with_sign_of(add(r, zero_unless(less(r, V{}), d)), a);
        }
    }
    lane_of<V> left[V::lanes], right[V::lanes];
    store(left, a);
    store(right, b);
    fmod_each(left, right, V::lanes);
    return load<V>(left);
}

template <simd::float_vector V>
KILN_INLINE division<V> divide_down(V a, V b) {
    using namespace simd;
    const V zero{}, one = splat<V>(1), r = truncated_remainder(a, b), ratio = divide(a, b);
    const auto inexact = not_equal(r, zero);
    const auto step_down = bit_and(inexact, bit_xor(less(b, zero), less(r, zero)));
    const V near_whole = subtract(divide(subtract(a, r), b), zero_unless(step_down, one));
    const V below = simd::floor(near_whole);
    const V whole = add(below, zero_unless(less(splat<V>(0.5), subtract(near_whole, below)), one));
    return {where(equal(b, zero), ratio, where(equal(near_whole, zero), with_sign_of(zero, ratio), whole)),
            where(inexact, add(r, zero_unless(step_down, b)), with_sign_of(zero, b))};
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

/// `floor(a / b)`. An integer divided by zero gives 0.
template <vector V>
KILN_INLINE V floor_divide(V a, V b) {
    return detail::lanewise::divide_down(a, b).quotient;
}

/// What `floor_divide` leaves: it has the sign of `b`. A zero divisor gives 0, or NaN for floats.
template <vector V>
KILN_INLINE V remainder(V a, V b) {
    return detail::lanewise::divide_down(a, b).remainder;
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
