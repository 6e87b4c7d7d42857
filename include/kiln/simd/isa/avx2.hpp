// The primitives of AVX2 with FMA, on registers of 16 and 32 bytes.
#pragma once

#include "kiln/simd/isa/sse2.hpp"

#if defined(__x86_64__)
KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The set bits of 0 to 15, a byte each, for each 16 bytes of a register.
alignas(64) inline constexpr std::uint64_t bits_in_nibbles[] = {
    0x0302020102010100, 0x0403030203020201, 0x0302020102010100, 0x0403030203020201,
    0x0302020102010100, 0x0403030203020201, 0x0302020102010100, 0x0403030203020201};

template <>
struct leaves<simd::avx2> : leaves<simd::sse2> {
    static constexpr bool has_rounding = true;
    static constexpr bool has_byte_shuffle = true;
    static constexpr bool picks_bytes = true;
    static constexpr bool has_signed_halves = true;
    static constexpr bool has_lookup = true;
    template <int LaneBytes>
    static constexpr bool has_masked_moves = LaneBytes >= 4;
    static constexpr bool has_partial_moves = true;
    template <int LaneBytes>
    static constexpr bool permutes_whole = LaneBytes >= 4;

    KILN_VEX_LEAVES(KILN_LEAF_AVX2)

    template <class M>
    static KILN_LEAF_AVX2 bool any(M m) {
        if constexpr (sizeof(M) == 16)
            return leaves<simd::sse2>::any(m);
        else if constexpr (lane_bytes<M> >= 4)
            return __builtin_ia32_movmskps256(raw_of<float, sizeof(M)>(m.raw)) != 0;
        else
            return __builtin_ia32_pmovmskb256(raw_of<char, sizeof(M)>(m.raw)) != 0;
    }

#if !defined(__clang__)
    /// For a shuffle, g++ 12 clears the upper half of each register first, and cannot fold a load.
    template <class R, class V>
    static KILN_LEAF_AVX2 R join(V low, V high) {
        using half = raw_of<float, 16>;
        return {decltype(R::raw)(
            __builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps(half(low.raw)), half(high.raw), 1))};
    }
#endif

    template <class V>
    static KILN_LEAF_AVX2 V fma(V a, V b, V c) {
#if __has_builtin(__builtin_elementwise_fma)
        return {__builtin_elementwise_fma(a.raw, b.raw, c.raw)};
#else
        if constexpr (sizeof(V) == 16 && lane_bytes<V> == 4)
            return {__builtin_ia32_vfmaddps(a.raw, b.raw, c.raw)};
        else if constexpr (sizeof(V) == 16)
            return {__builtin_ia32_vfmaddpd(a.raw, b.raw, c.raw)};
        else if constexpr (lane_bytes<V> == 4)
            return {__builtin_ia32_vfmaddps256(a.raw, b.raw, c.raw)};
        else
            return {__builtin_ia32_vfmaddpd256(a.raw, b.raw, c.raw)};
#endif
    }

    template <rounding Mode, class V>
    static KILN_LEAF_AVX2 V round(V a) {
        constexpr int mode = static_cast<int>(Mode);
        if constexpr (sizeof(V) == 16 && lane_bytes<V> == 4)
            return {__builtin_ia32_roundps(a.raw, mode)};
        else if constexpr (sizeof(V) == 16)
            return {__builtin_ia32_roundpd(a.raw, mode)};
        else if constexpr (lane_bytes<V> == 4)
            return {__builtin_ia32_roundps256(a.raw, mode)};
        else
            return {__builtin_ia32_roundpd256(a.raw, mode)};
    }

    /// The entry that the low bits of each lane name.
    template <class Entry, class V>
    static KILN_LEAF_AVX2 V lookup(const Entry (&table)[8], V bits) {
        V r;
        const V entries{*reinterpret_cast<const builtin_vector<float, 32>::unaligned*>(table)};
        KILN_VEX_2("permps", r, bits, entries);
        return {r.raw};
    }

    /// For lanes of 4 or 8 bytes. It takes nothing but the load.
    template <class V>
    static KILN_LEAF_AVX2 V load_in_all(const void* p) {
        V r;
        const auto& bytes = *static_cast<const char(*)[lane_bytes<V>]>(p);
        if constexpr (lane_bytes<V> == 4)
            asm("vpbroadcastd {%1, %0|%0, %1}" : "=x"(r.raw) : "m"(bytes));
        else
            asm("vpbroadcastq {%1, %0|%0, %1}" : "=x"(r.raw) : "m"(bytes));
        return {r.raw};
    }

    /// `a`, with one lane of `b`.
    template <int Lane, class V>
    static KILN_LEAF_AVX2 V with_lane(V a, V b) {
        constexpr int words = lane_bytes<V> == 4 ? 1 << Lane : 3 << 2 * Lane;
        asm("vpblendd {%2, %1, %0, %0|%0, %0, %1, %2}" : "+x"(a.raw) : "x"(b.raw), "n"(words));
        return {a.raw};
    }

    /// Only whole words can be masked. Up to three bytes are left, which end a word that is read by itself.
    template <class V>
    static KILN_LEAF_AVX2 V load_first(const void* p, int bytes) {
        using words = raw_of<int, sizeof(V)>;
        const words m = word_numbers<V>().raw < bytes >> 2;
        words all;
        if constexpr (sizeof(V) == 16)
            all = __builtin_ia32_maskloadd(static_cast<const words*>(p), m);
        else
            all = __builtin_ia32_maskloadd256(static_cast<const words*>(p), m);
        if constexpr (lane_bytes<V> < 4)
            all |= (word_numbers<V>().raw == bytes >> 2) &
                   read_past_words(static_cast<const std::uint8_t*>(p), bytes);
        return {decltype(V::raw)(all)};
    }

    template <class V>
    static KILN_LEAF_AVX2 void store_first(void* p, V v, int bytes) {
        using words = raw_of<int, sizeof(V)>;
        const words m = word_numbers<V>().raw < bytes >> 2;
        if constexpr (sizeof(V) == 16)
            __builtin_ia32_maskstored(static_cast<words*>(p), m, words(v.raw));
        else
            __builtin_ia32_maskstored256(static_cast<words*>(p), m, words(v.raw));
        if constexpr (lane_bytes<V> < 4) {
            alignas(sizeof(V)) std::uint8_t own[sizeof(V)];
            __builtin_memcpy(own, &v, sizeof(V));
            write_past_words(static_cast<std::uint8_t*>(p), own, bytes);
        }
    }

    template <class V>
    static KILN_LEAF_AVX2 void stream(void* p, V v) {
#if !defined(__clang__)
        if constexpr (sizeof(V) == 32)
            __builtin_ia32_movntps256(static_cast<float*>(p), raw_of<float, sizeof(V)>(v.raw));
        else
#endif
            leaves<simd::sse2>::stream(p, v);
    }

private:
    template <class V, class W = simd::vec<int, sizeof(V) / 4, simd::avx2>>
    static KILN_LEAF_AVX2 W word_numbers() {
        return lane_numbers<W>(std::make_integer_sequence<int, W::lanes>{});
    }

    /// The bytes after the last whole word.
    static KILN_INLINE int read_past_words(const std::uint8_t* p, int bytes) {
        if (is_rare(bytes < 4))
            return bytes == 0 ? 0
                              : p[0] | p[bytes >> 1] << 8 * (bytes >> 1) | p[bytes - 1] << 8 * (bytes - 1);
        std::uint32_t last;
        __builtin_memcpy(&last, p + bytes - 4, 4);
        return static_cast<int>(std::uint64_t{last} >> 8 * (4 - (bytes & 3)));
    }

    static KILN_INLINE void write_past_words(std::uint8_t* to, const std::uint8_t* from, int bytes) {
        if (is_usual(bytes >= 4))
            __builtin_memcpy(to + bytes - 4, from + bytes - 4, 4);
        else if (bytes > 0)
            to[0] = from[0], to[bytes >> 1] = from[bytes >> 1], to[bytes - 1] = from[bytes - 1];
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
#endif
