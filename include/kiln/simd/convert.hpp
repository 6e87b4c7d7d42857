// Conversions between element types, and between masks of different lane sizes.
#pragma once

#include "kiln/simd/rounding.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class T>
inline constexpr T highest = static_cast<T>(~std::uint64_t{0} >> (64 - 8 * sizeof(T) + std::is_signed_v<T>));
template <class T>
inline constexpr T lowest = static_cast<T>(~highest<T>);

/// Doubles the size of the lanes until it is that of `To`, so that both halves share the earlier steps.
template <class To, class V>
KILN_INLINE rebind<To, V> widen_by_halves(V v) {
    using R = rebind<To, V>;
    using leaf = leaves_of<V>;
    if constexpr (sizeof(To) > 2 * lane_bytes<V>) {
        using twice = std::conditional_t<std::is_signed_v<lane_of<V>>, signed_of<2 * lane_bytes<V>>,
                                         unsigned_of<2 * lane_bytes<V>>>;
        return widen_by_halves<To>(widen_by_halves<twice>(v));
    } else if constexpr (is_wide<V>) {
        return {widen_by_halves<To>(v.low), widen_by_halves<To>(v.high)};
    } else if constexpr (is_wide<R>) {
        using half = decltype(R::low);
        return {leaf::template widen_half<half, false>(v), leaf::template widen_half<half, true>(v)};
    } else {
        return leaf::template widen_half<R, false>(v);
    }
}

/// Integer to wider integer, or float or i32 to double.
template <class To, class V>
KILN_INLINE rebind<To, V> widen(V v) {
    if constexpr (leaves_of<V>::widens_by_halves)
        return widen_by_halves<To>(v);
    else if constexpr (is_wide<rebind<To, V>>)
        return {widen<To>(low_half(v)), widen<To>(high_half(v))};
    else
        return leaves_of<V>::template widen<To>(v);
}

/// Keeps the low bytes of each lane.
template <class To, class V>
KILN_INLINE rebind<To, V> drop_high_bytes(V v) {
    using half = rebind<unsigned_of<lane_bytes<V> / 2>, V>;
    if constexpr (sizeof(To) == lane_bytes<V>) {
        return as<rebind<To, V>>(v);
    } else if constexpr (is_wide<half>) {
        return drop_high_bytes<To>(
            half{drop_high_bytes<lane_of<half>>(v.low), drop_high_bytes<lane_of<half>>(v.high)});
    } else if constexpr (std::is_same_v<typename V::isa, simd::avx512> && sizeof(V) == 64) {
        return drop_high_bytes<To>(half{__builtin_convertvector(v.raw, decltype(half::raw))});
    } else {
        using parts = with_lanes<half, register_lanes<half>>;
        constexpr auto even = count_from<0, 2>;
        if constexpr (sizeof(V) == 16)
            return drop_high_bytes<To>(shuffle<half, even>(as<parts>(v), as<parts>(v)));
        else
            return drop_high_bytes<To>(shuffle<half, even>(as<parts>(low_half(v)), as<parts>(high_half(v))));
    }
}

template <int Registers, int Blocks>
constexpr int unpack_order(int i) {
    return i % Blocks * Registers + i / Blocks;
}

/// `pack` leaves each 16 bytes with a part from each of `Registers` sources. This puts them in order.
template <int Registers, class V>
KILN_INLINE V order_parts(V v) {
    if constexpr (sizeof(V) == 16) {
        return v;
    } else {
        using parts = simd::vec<unsigned_of<16 / Registers>, sizeof(V) / 16 * Registers, typename V::isa>;
        return as<V>(shuffle<parts, unpack_order<Registers, sizeof(V) / 16>>(as<parts>(v), as<parts>(v)));
    }
}

/// `v` repeated to fill a vector of `Lanes`, or its first `Lanes`.
template <int Lanes, class V>
KILN_INLINE with_lanes<V, Lanes> resized(V v) {
    if constexpr (V::lanes == Lanes)
        return v;
    else if constexpr (V::lanes < Lanes)
        return resized<Lanes>(join(v, v));
    else
        return resized<Lanes>(low_half(v));
}

/// Narrows signed lanes with saturation. Those of 64 bits need a set that `has_saturation`.
template <class To, class V>
KILN_INLINE rebind<To, V> pack(V v) {
    using R = rebind<To, V>;
    using leaf = leaves_of<V>;
    if constexpr (is_wide<R>) {
        return {pack<To>(v.low), pack<To>(v.high)};
    } else if constexpr (lane_bytes<V> == 8 && sizeof(To) < 4) {
        return pack<To>(pack<std::int32_t>(v));
    } else if constexpr (lane_bytes<V> == 4 * sizeof(To) && sizeof(V) == 4 * V::isa::bytes) {
        using words = simd::vec<std::int16_t, V::lanes / 2, typename V::isa>;
        return order_parts<4>(leaf::template pack<R>(leaf::template pack<words>(v.low.low, v.low.high),
                                                     leaf::template pack<words>(v.high.low, v.high.high)));
    } else if constexpr (lane_bytes<V> == 4 * sizeof(To) && sizeof(V) > 32) {
        // Each narrowing by itself would take two shuffles across the register.
        const auto [low, high] = resized<V::isa::bytes / 2>(v);
        using words = simd::vec<std::int16_t, V::isa::bytes / 2, typename V::isa>;
        const words halves = leaf::template pack<words>(low, high);
        return resized<R::lanes>(
            order_parts<4>(leaf::template pack<with_lanes<R, V::isa::bytes>>(halves, halves)));
    } else if constexpr (lane_bytes<V> == 4 * sizeof(To)) {
        return pack<To>(pack<std::int16_t>(v));
    } else if constexpr (sizeof(V) == 16) {
        const with_lanes<V, register_lanes<V>> whole{v.raw};
        return {leaf::template pack<with_lanes<R, register_lanes<R>>>(whole, whole).raw};
    } else {
        return order_parts<2>(leaf::template pack<R>(low_half(v), high_half(v)));
    }
}

template <class V>
KILN_INLINE rebind<float, V> to_float(V v) {
    if constexpr (is_wide<V>)
        return join(to_float(v.low), to_float(v.high));
    else
        return exact(leaves_of<V>::to_float(exact(v)));
}

/// A NaN, or a value out of range, gives the lowest integer.
template <bool Nearest, class V>
KILN_INLINE rebind<std::int32_t, V> to_int32(V v) {
    if constexpr (is_wide<V>)
        return join(to_int32<Nearest>(v.low), to_int32<Nearest>(v.high));
    else if constexpr (!Nearest)
        return leaves_of<V>::to_int32(v);
    else if constexpr (requires { leaves_of<V>::to_nearest_int32(v); })
        return leaves_of<V>::to_nearest_int32(v);
    else
        return leaves_of<V>::to_int32(simd::round(v));
}

/// C++'s conversion, between an integer and a float of one size.
template <class To, class V>
KILN_INLINE rebind<To, V> convert(V v) {
    if constexpr (is_wide<V>)
        return {convert<To>(v.low), convert<To>(v.high)};
    else
        return {__builtin_convertvector(v.raw, raw_of<To, sizeof(V)>)};
}

template <class To, class V>
KILN_INLINE rebind<To, V> change_sign(V v) {
#if !defined(__clang__)
    // It may be a splat; see `splat_bits`.
    if constexpr (is_wide<V>)
        return {change_sign<To>(v.low), change_sign<To>(v.high)};
    else if constexpr (sizeof(V) > 16 && !std::is_same_v<To, lane_of<V>>)
        return leaves_of<V>::opaque(as<rebind<To, V>>(v));
    else
#endif
        return as<rebind<To, V>>(v);
}

template <class To, class V>
KILN_INLINE rebind<To, V> integer_to_integer(V v) {
    if constexpr (sizeof(To) > lane_bytes<V>)
        return widen<To>(v);
    else if constexpr (sizeof(To) == lane_bytes<V>)
        return change_sign<To>(v);
    else
        return drop_high_bytes<To>(v);
}

template <class To, class V>
KILN_INLINE rebind<To, V> integer_to_float(V v) {
    using namespace simd;
    using R = rebind<To, V>;
    using U = unsigned_vec<V>;
    constexpr bool is_signed = std::is_signed_v<lane_of<V>>;
    if constexpr (lane_bytes<V> < 4) {
        return integer_to_float<To>(widen<std::int32_t>(v));
    } else if constexpr (lane_bytes<V> < sizeof(To)) {
        if constexpr (is_signed)
            return widen<double>(v);
        else
            return add(widen<double>(as<signed_vec<V>>(bit_xor(v, sign_bit<V>()))), splat<R>(0x1p31));
    } else if constexpr (lane_bytes<V> > sizeof(To) && std::is_same_v<typename V::isa, avx512> &&
                         used_bytes<V> >= 64) {
        if constexpr (is_wide<V>)
            return join(integer_to_float<To>(v.low), integer_to_float<To>(v.high));
        else
            return leaves_of<V>::long_to_float(v);
    } else if constexpr (lane_bytes<V> > sizeof(To)) {
        // Past 2^53, fold the low bits into a sticky one, so that the way through double rounds only once.
        const V low = splat<V>(0x7ff), sticky = bit_and(bit_or(v, add(bit_and(v, low), low)), bit_not(low));
        const V centred = is_signed ? add(v, splat<V>(std::int64_t{1} << 53)) : v;
        const auto fits = equal(shift_down<53 + is_signed>(as<U>(centred)), U{});
        return to_float(integer_to_float<double>(where(fits, v, sticky)));
    } else if constexpr (leaves_of<V>::has_all_conversions || (is_signed && sizeof(To) == 4)) {
        return convert<To>(v);
    } else if constexpr (sizeof(To) == 4) {
        const R high = convert<float>(as<signed_vec<V>>(shift_down<16>(v)));
        const R low = convert<float>(as<signed_vec<V>>(bit_and(v, splat<V>(0xffff))));
        return simd::fma(high, splat<R>(0x1p16F), low);
    } else {
        // Each 32-bit half becomes the fraction of a double. Only the last addition rounds.
        const R high_base = splat<R>(is_signed ? 0x1p84 + 0x1p63 : 0x1p84), low_base = splat<R>(0x1p52);
        const R high = bit_xor(as<R>(shift_down<32>(as<U>(v))), high_base);
        const R low = bit_or(as<R>(bit_and(v, splat<V>(0xffffffff))), low_base);
        return add(subtract(high, add(high_base, low_base)), low);
    }
}

/// For a set whose conversions clamp by themselves.
template <class To, bool Nearest, class V>
KILN_INLINE rebind<To, V> clamping_convert(V v) {
    if constexpr (sizeof(To) > lane_bytes<V>)
        return clamping_convert<To, Nearest>(widen<double>(v));
    else if constexpr (sizeof(To) < lane_bytes<V>)
        return pack<To>(clamping_convert<signed_of<lane_bytes<V>>, Nearest>(v));
    else if constexpr (is_wide<V>)
        return {clamping_convert<To, Nearest>(v.low), clamping_convert<To, Nearest>(v.high)};
    else
        return leaves_of<V>::template to_integer<To, Nearest>(v);
}

template <class To, bool Nearest, class V>
KILN_INLINE rebind<To, V> float_to_integer(V v) {
    using namespace simd;
    using R = rebind<To, V>;
    using T = lane_of<V>;
    constexpr bool is_signed = std::is_signed_v<To>;
    if constexpr (leaves_of<V>::has_saturation) {
        return clamping_convert<To, Nearest>(v);
    } else if constexpr (sizeof(To) < 4 || (sizeof(To) == 4 && sizeof(T) == 8 && is_signed)) {
        // What is too low, or a NaN, becomes the lowest i32, which saturates to 0 if the result is unsigned.
        const V number = is_signed ? zero_unless(equal(v, v), v) : v;
        const auto whole = to_int32<Nearest>(lesser(splat<V>(highest<To>), number));
        if constexpr (sizeof(To) < 4)
            return pack<To>(whole);
        else
            return as<R>(whole);
    } else if constexpr (sizeof(To) > sizeof(T)) {
        return float_to_integer<To, Nearest>(widen<double>(v));
    } else if constexpr (sizeof(To) < sizeof(T)) {
        const V clamped = lesser(greater(v, V{}), splat<V>(highest<To>));
        const V whole = Nearest ? clamped : simd::trunc(clamped);
        return drop_high_bytes<To>(as<unsigned_vec<V>>(add(whole, splat<V>(0x1p52))));
    } else {
        constexpr T limit = 2 * static_cast<T>(highest<To> / 2 + 1);
        const auto too_high = less_equal(splat<V>(limit), v);
        if constexpr (sizeof(To) == 4 && is_signed) {
            return zero_unless(equal(v, v), as<R>(bit_xor(to_int32<Nearest>(v), too_high.bits)));
        } else {
            const V whole = Nearest ? simd::round(v) : v;
            const V safe = greater(zero_unless(less(v, splat<V>(limit)), whole), splat<V>(lowest<To>));
            return where(too_high, splat<R>(highest<To>), convert<To>(safe));
        }
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

/// Float to integer truncates and clamps, with NaN giving 0. Integer to integer wraps.
template <class To, vector V>
KILN_INLINE vec<To, V::lanes, typename V::isa> cast(V v) {
    using namespace detail::lanewise;
    if constexpr (std::is_same_v<To, lane_of<V>>)
        return v;
    else if constexpr (integer_vector<V> && std::is_integral_v<To>)
        return integer_to_integer<To>(v);
    else if constexpr (integer_vector<V>)
        return integer_to_float<To>(v);
    else if constexpr (std::is_integral_v<To>)
        return float_to_integer<To, false>(v);
    else if constexpr (sizeof(To) == 8)
        return widen<To>(v);
    else
        return to_float(v);
}

/// To an integer: rounds half to even, then clamps, with NaN giving 0. To a float: as `cast`.
template <class To, vector V>
KILN_INLINE vec<To, V::lanes, typename V::isa> saturate(V v) {
    using namespace detail::lanewise;
    using T = lane_of<V>;
    if constexpr (std::is_floating_point_v<To>) {
        return cast<To>(v);
    } else if constexpr (float_vector<V>) {
        return float_to_integer<To, true>(v);
    } else if constexpr (std::is_signed_v<T> && sizeof(To) < sizeof(T) &&
                         (sizeof(T) <= 4 || leaves_of<V>::has_saturation)) {
        return pack<To>(v);
    } else {
        if constexpr (std::int64_t{lowest<T>} < std::int64_t{lowest<To>})
            v = greater(v, splat<V>(lowest<To>));
        if constexpr (std::uint64_t{highest<T>} > std::uint64_t{highest<To>})
            v = lesser(v, splat<V>(highest<To>));
        return cast<To>(v);
    }
}

/// The same truth values, for lanes of `ToBytes` bytes.
template <int ToBytes, int Bytes, int N, class Isa>
KILN_INLINE mask<ToBytes, N, Isa> mask_cast(mask<Bytes, N, Isa> m) {
    using to = detail::lanewise::signed_of<ToBytes>;
    if constexpr (ToBytes >= Bytes)
        return {cast<to>(m.bits)};
    else if constexpr (Bytes == 8)
        return mask_cast<ToBytes>(mask<4, N, Isa>{cast<std::int32_t>(m.bits)});
    else
        return {saturate<to>(m.bits)};
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
