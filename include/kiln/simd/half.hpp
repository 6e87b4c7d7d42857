// Conversions between floats and the bits of f16 and bf16. Each set gives the bits that tensor/half.hpp does.
#pragma once

#include "kiln/simd/convert.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Instructions for f16. As assembly they need no flag.
template <class Isa>
struct f16_leaves {};

#if defined(__x86_64__)
#define KILN_F16_LEAVES(isa, LEAF)                                              \
    template <>                                                                 \
    struct f16_leaves<isa> {                                                    \
        template <class V>                                                      \
        static LEAF rebind<float, V> widen(V v) {                               \
            rebind<float, V> r;                                                 \
            KILN_VEX_1("cvtph2ps", r, v);                                       \
            return {r.raw};                                                     \
        }                                                                       \
        template <class V>                                                      \
        static LEAF rebind<std::uint16_t, V> narrow(V v) {                      \
            rebind<std::uint16_t, V> r;                                         \
            asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=v"(r.raw) : "v"(v.raw)); \
            return {r.raw};                                                     \
        }                                                                       \
    };
KILN_F16_LEAVES(simd::avx2, KILN_LEAF_AVX2)
KILN_F16_LEAVES(simd::avx512, KILN_LEAF_AVX512)
#undef KILN_F16_LEAVES
#elif KILN_HAS_NEON
template <>
struct f16_leaves<simd::neon> {
    template <class V>
    static KILN_INLINE rebind<float, V> widen(V v) {
        rebind<float, V> r;
        asm("fcvtl %0.4s, %1.4h" : "=w"(r.raw) : "w"(v.raw));
        return r;
    }
    template <class V>
    static KILN_INLINE rebind<std::uint16_t, V> narrow(V v) {
        rebind<std::uint16_t, V> r;
        asm("fcvtn %0.4h, %1.4s" : "=w"(r.raw) : "w"(v.raw));
        return r;
    }
};
#endif

#if defined(__F16C__)
inline constexpr bool flags_give_f16c = true;
#else
inline constexpr bool flags_give_f16c = false;
#endif

/// A set that is chosen at run time was checked for F16C. One that the flags give was not.
template <class V, class Isa = typename V::isa>
inline constexpr bool has_f16_leaves =
    (std::is_same_v<Isa, simd::avx2> && (flags_give_f16c || !KILN_HAS_AVX2)) ||
    (std::is_same_v<Isa, simd::avx512> && (flags_give_f16c || !KILN_HAS_AVX512)) ||
    std::is_same_v<Isa, simd::neon>;

template <class V>
KILN_INLINE rebind<float, V> from_bf16(V bits) {
    return as<rebind<float, V>>(shift_up<16>(widen<std::uint32_t>(bits)));
}

template <class V>
KILN_INLINE rebind<float, V> from_f16(V bits) {
    using namespace simd;
    using R = rebind<float, V>;
    using I = rebind<std::int32_t, V>;
    if constexpr (is_wide<R>) {
        return {from_f16(low_half(bits)), from_f16(high_half(bits))};
    } else if constexpr (has_f16_leaves<V>) {
        return f16_leaves<typename V::isa>::widen(bits);
    } else {
        const I whole = widen<std::int32_t>(bits), magnitude = bit_and(whole, splat<I>(0x7FFF));
        const I normal = add(shift_up<13>(magnitude), splat<I>(112 << 23));
        const I tiny = as<I>(multiply(convert<float>(magnitude), splat<R>(0x1p-24F)));
        const I finite = where(less(magnitude, splat<I>(0x400)), tiny, normal);
        const I top = bit_or(zero_unless(less(splat<I>(0x7BFF), magnitude), splat<I>(0x7F800000)),
                             zero_unless(less(splat<I>(0x7C00), magnitude), splat<I>(0x400000)));
        return as<R>(bit_or(bit_or(finite, top), shift_up<16>(bit_xor(whole, magnitude))));
    }
}

/// Drops the `Count` low bits, rounding to nearest with ties to even.
template <int Count, class I>
KILN_INLINE I shift_to_nearest(I v) {
    using namespace simd;
    const I is_odd = bit_and(shift_down<Count>(v), splat<I>(1));
    return shift_down<Count>(add(add(v, splat<I>((1 << (Count - 1)) - 1)), is_odd));
}

/// A float that rounds to either half as `v` does: twelve bits of fraction, with the rest folded into the
/// last.
template <class V>
KILN_INLINE rebind<float, V> sticky_float(V v) {
    using namespace simd;
    using U = unsigned_vec<V>;
    const U bits = as<U>(v), low = splat<U>((std::uint64_t{1} << 40) - 1);
    return to_float(as<V>(bit_and(bit_or(bits, add(bit_and(bits, low), low)), bit_not(low))));
}

template <class V>
KILN_INLINE rebind<std::uint16_t, V> to_bf16(V v) {
    using namespace simd;
    using I = signed_vec<V>;
    if constexpr (lane_bytes<V> == 8) {
        return to_bf16(sticky_float(v));
    } else {
        // Signed shifts leave each result in the range of an i16, so packing changes none.
        const I bits = as<I>(v);
        const auto is_nan = less(splat<I>(0x7F800000), bit_and(bits, splat<I>(0x7FFFFFFF)));
        const I result =
            where(is_nan, bit_or(shift_down<16>(bits), splat<I>(0x40)), shift_to_nearest<16>(bits));
        return as<rebind<std::uint16_t, V>>(pack<std::int16_t>(result));
    }
}

template <class V>
KILN_INLINE rebind<std::uint16_t, V> to_f16(V v) {
    using namespace simd;
    using R = rebind<std::uint16_t, V>;
    using I = signed_vec<V>;
    if constexpr (lane_bytes<V> == 8) {
        return to_f16(sticky_float(v));
    } else if constexpr (has_f16_leaves<R> && is_wide<V>) {
        return join(to_f16(v.low), to_f16(v.high));
    } else if constexpr (has_f16_leaves<R>) {
        return f16_leaves<typename V::isa>::narrow(v);
    } else {
        const I bits = as<I>(v), magnitude = bit_and(bits, splat<I>(0x7FFFFFFF));
        // A float near 1/2 has the spacing of the subnormal halves, so the addition rounds.
        const I tiny = subtract(as<I>(add(as<V>(magnitude), splat<V>(0.5F))), splat<I>(0x3F000000));
        const I normal = shift_to_nearest<13>(subtract(magnitude, splat<I>(112 << 23)));
        const I nan = bit_or(bit_and(shift_down<13>(magnitude), splat<I>(0x3FF)), splat<I>(0x7E00));
        I result = where(less(magnitude, splat<I>(113 << 23)), tiny, normal);
        result = where(less(magnitude, splat<I>(143 << 23)), result, splat<I>(0x7C00));
        result = where(less(splat<I>(0x7F800000), magnitude), nan, result);
        return as<R>(pack<std::int16_t>(bit_or(result, shift_down<16>(bit_xor(bits, magnitude)))));
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
