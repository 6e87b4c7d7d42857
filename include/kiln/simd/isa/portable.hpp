// The primitives on one register, in vector extensions alone. The other sets override what they do better.
#pragma once

#include "kiln/simd/vec.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

enum class relation { equal, not_equal, less, less_equal };

/// The values are x86's rounding immediates.
enum class rounding { nearest = 8, down = 9, up = 10, toward_zero = 11 };

// g++ lowers these by the target of the function that they are written in, so each set needs its own copy.
// `min` and `max` give `b` for a tie or a NaN.
#define KILN_LOWERED_LEAVES(LEAF)                                             \
    template <class V, int... I>                                              \
    static LEAF V broadcast(lane_of<V> x, std::integer_sequence<int, I...>) { \
        return {decltype(V::raw){(static_cast<void>(I), x)...}};              \
    }                                                                         \
    template <relation R, class V>                                            \
    static LEAF signed_vec<V> compare(V a, V b) {                             \
        using bits = decltype(signed_vec<V>::raw);                            \
        if constexpr (R == relation::equal)                                   \
            return {bits(a.raw == b.raw)};                                    \
        else if constexpr (R == relation::less)                               \
            return {bits(a.raw < b.raw)};                                     \
        else if constexpr (R == relation::less_equal)                         \
            return {bits(a.raw <= b.raw)};                                    \
        else                                                                  \
            return {bits(a.raw != b.raw)};                                    \
    }                                                                         \
    template <simd::integer_vector V>                                         \
    static LEAF V min(V a, V b) {                                             \
        return {a.raw < b.raw ? a.raw : b.raw};                               \
    }                                                                         \
    template <simd::integer_vector V>                                         \
    static LEAF V max(V a, V b) {                                             \
        return {a.raw > b.raw ? a.raw : b.raw};                               \
    }

struct portable_leaves {
    static constexpr bool has_rounding = false;        // `round`
    static constexpr bool has_byte_shuffle = true;     // any constant shuffle of 16 bytes is cheap
    static constexpr bool has_all_conversions = true;  // unsigned and 64-bit integers, to and from floats
    static constexpr bool picks_bytes = false;         // `pick_bytes` of each 16, or 0 for an order over 127
    static constexpr bool has_signed_halves = false;   // `multiply_signed_halves`
    static constexpr bool has_scale = false;           // `scale`, `mantissa`, `exponent` and their kin
    static constexpr bool has_lookup = false;          // `lookup`
    static constexpr bool has_minimum = false;         // `minimum` and `maximum` of floats
    static constexpr bool has_saturation = false;      // `to_integer`, and `pack` of 64-bit lanes
    static constexpr bool widens_by_halves = false;    // `widen_half`, in place of `widen`
    template <int LaneBytes>
    static constexpr bool has_masked_moves = false;   // that are as quick as any
    static constexpr bool has_partial_moves = false;  // `load_first`, `store_first`
    template <int LaneBytes>
    static constexpr bool permutes_whole = false;  // any constant shuffle of a whole register is cheap
    template <int LaneBytes>
    static constexpr bool shifts_lanes_apart = true;  // each by a count of its own
    template <int LaneBytes>
    static constexpr bool counts_bits = false;  // `count_bits`

    KILN_LOWERED_LEAVES(KILN_INLINE)

    /// Of two whole registers, into one of twice their size.
    template <class R, class V>
    static KILN_INLINE R join(V low, V high) {
        return shuffle<R, count_from<0>>(low, high);
    }

    /// Hides where a value came from, so that the compiler cannot merge the operations on its two sides.
    /// Nor can it tell that two values hidden with different tags are the same.
    template <int Tag = 0, class V>
    static KILN_INLINE V opaque(V v) {
#if defined(__aarch64__)
        if constexpr (sizeof(V) == 16)
            asm("" : "+w"(v.raw) : "n"(Tag));
        else
#endif
            asm("" : "+m"(v.raw) : "n"(Tag));
        return v;
    }

    template <class M, class V>
    static KILN_INLINE V select(M m, V a, V b) {
        return as<V>(M{(m.raw & as<M>(a).raw) | (~m.raw & as<M>(b).raw)});
    }

    template <class M>
    static KILN_INLINE bool any(M m) {
        const auto words = reinterpret_cast<raw_of<std::uint64_t, sizeof(M)>>(m.raw);
        std::uint64_t all = 0;
        for (unsigned i = 0; i < sizeof(M) / 8; ++i) all |= words[i];
        return all != 0;
    }

    template <simd::float_vector V>
    static KILN_INLINE V min(V a, V b) {
        return select(exact(compare<relation::less>(exact(a), exact(b))), a, b);
    }

    template <simd::float_vector V>
    static KILN_INLINE V max(V a, V b) {
        return select(exact(compare<relation::less>(exact(b), exact(a))), a, b);
    }

    template <class V>
    static KILN_INLINE V divide(V a, V b) {
        if constexpr (!KILN_RELAXED_MATH) return {a.raw / b.raw};
        // Relaxed vector division becomes a reciprocal estimate; scalar division does not.
        for (int i = 0; i < V::lanes; ++i) {
            const volatile lane_of<V> quotient = a.raw[i] / b.raw[i];
            a.raw[i] = quotient;
        }
        return a;
    }

    template <class V>
    static KILN_INLINE V sqrt(V a) {
        // Rounding twice is harmless here, and no compiler estimates the root of a volatile double.
        using wide = std::conditional_t<KILN_RELAXED_MATH, volatile double, double>;
        for (int i = 0; i < V::lanes; ++i) {
            const wide root = __builtin_sqrt(a.raw[i]);
            a.raw[i] = static_cast<lane_of<V>>(root);
        }
        return a;
    }

    template <class V>
    static KILN_INLINE V fma(V a, V b, V c) {
#pragma GCC unroll 4
        for (int i = 0; i < register_lanes<V>; ++i) {
            if constexpr (lane_bytes<V> == 4)
                a.raw[i] = __builtin_fmaf(a.raw[i], b.raw[i], c.raw[i]);
            else
                a.raw[i] = __builtin_fma(a.raw[i], b.raw[i], c.raw[i]);
        }
        return a;
    }

    /// Converts to a wider element, exactly. The result fits one register.
    template <class To, class V>
    static KILN_INLINE rebind<To, V> widen(V v) {
        using result = rebind<To, V>;
        return convert_first<result>(v, std::make_integer_sequence<int, register_lanes<result>>{});
    }

    template <class V>
    static KILN_INLINE rebind<float, V> to_float(V v) {
        return narrow_double<float>(v);
    }

    /// Truncates floats or doubles. A NaN, or a value out of range, gives the lowest integer.
    template <class V>
    static KILN_INLINE rebind<std::int32_t, V> to_int32(V v) {
        const V limit = simd::splat<V>(0x1p31F), lowest = simd::splat<V>(-0x1p31F);
        const auto below = exact(compare<relation::less>(exact(v), exact(limit)));
        const V safe = max(select(below, v, lowest), lowest);
        if constexpr (lane_bytes<V> == 8)
            return narrow_double<std::int32_t>(safe);
        else
            return {__builtin_convertvector(safe.raw, raw_of<std::int32_t, sizeof(V)>)};
    }

    /// Saturates two registers of signed lanes to half the size: `a`'s, then `b`'s, in each 16 bytes.
    template <class R, class V>
    static KILN_INLINE R pack(V a, V b) {
        constexpr int values = 1 << 8 * lane_bytes<R>,
                      lowest = std::is_signed_v<lane_of<R>> ? -values / 2 : 0;
        const V low = simd::splat<V>(lowest), high = simd::splat<V>(lowest + values - 1);
        return shuffle<R, pack_order<R::lanes, V::lanes * 16 / sizeof(V)>>(as<R>(min(max(a, low), high)),
                                                                           as<R>(min(max(b, low), high)));
    }

    /// Of unsigned lanes.
    template <class V>
    static KILN_INLINE V multiply_low_halves(V a, V b) {
        constexpr lane_of<V> half = ~std::uint64_t{0} >> (64 - 4 * lane_bytes<V>);
        return {(a.raw & half) * (b.raw & half)};
    }

    /// The set bits of each byte. The lanes are u64.
    template <class V>
    static KILN_INLINE V count_in_bytes(V v) {
        const auto pairs = v.raw - (v.raw >> 1 & 0x5555555555555555U);
        const auto nibbles = (pairs & 0x3333333333333333U) + (pairs >> 2 & 0x3333333333333333U);
        return {(nibbles + (nibbles >> 4)) & 0x0f0f0f0f0f0f0f0fU};
    }

    /// The sum of each unsigned lane's bytes, which is under 256 unless a lane has eight.
    template <class V>
    static KILN_INLINE V add_bytes(V v) {
        if constexpr (lane_bytes<V> == 8) {
            v.raw = (v.raw & 0x00ff00ff00ff00ffU) + (v.raw >> 8 & 0x00ff00ff00ff00ffU);
            v.raw += v.raw >> 32;
            return {(v.raw + (v.raw >> 16)) & 0xffff};
        }
        if constexpr (lane_bytes<V> > 2) v.raw += v.raw >> 16;
        if constexpr (lane_bytes<V> > 1) v.raw += v.raw >> 8;
        return {v.raw & 255};
    }

    template <class V>
    static KILN_INLINE void stream(void* p, V v) {
        __builtin_memcpy(p, &v, sizeof(V));
    }

    static KILN_INLINE void stream_word(void* p, int word) { __builtin_memcpy(p, &word, sizeof(word)); }

    static KILN_INLINE void stream_fence() {}

private:
    template <class V>
    static KILN_INLINE V exact(V v) {
        return KILN_RELAXED_MATH ? opaque(v) : v;
    }

    template <int Lanes, int Run>
    static constexpr int pack_order(int i) {
        return i / Run % 2 * Lanes + 2 * (i / (2 * Run) * Run + i % Run);
    }

    template <class R, class V, int... I>
    static KILN_INLINE R convert_first(V v, std::integer_sequence<int, I...>) {
        return {__builtin_convertvector(__builtin_shufflevector(v.raw, v.raw, I...), decltype(R::raw))};
    }

    template <class To, class V>
    static KILN_INLINE rebind<To, V> narrow_double(V v) {
        const auto half = __builtin_convertvector(v.raw, raw_of<To, sizeof(V) / 2>);
        if constexpr (sizeof(V) == 16)
            return {__builtin_shufflevector(half, half, 0, 1, 0, 1)};
        else
            return {half};
    }
};

template <int Bytes>
struct leaves<simd::portable<Bytes>> : portable_leaves {};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
