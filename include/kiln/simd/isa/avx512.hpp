// The primitives of AVX-512 F, BW, DQ and VL, on registers of 16, 32 and 64 bytes.
// Masks are vectors here too: both compilers keep a comparison that feeds a selection in a mask register.
#pragma once

#include "kiln/simd/isa/avx2.hpp"

#if defined(__x86_64__)
KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <>
struct leaves<simd::avx512> : leaves<simd::avx2> {
    static constexpr bool has_all_conversions = true;
    static constexpr bool has_scale = true;
    template <int LaneBytes>
    static constexpr bool has_masked_moves = true;
    template <int LaneBytes>
    static constexpr bool shifts_lanes_apart = true;
    template <int LaneBytes>
#if defined(__AVX512VBMI__)
    static constexpr bool permutes_whole = true;
#else
    static constexpr bool permutes_whole = LaneBytes >= 2;
#endif
#if defined(__AVX512VPOPCNTDQ__)
    template <int LaneBytes>
    static constexpr bool counts_bits = LaneBytes >= 4;
#endif

    KILN_VEX_LEAVES(KILN_LEAF_AVX512)

#if !defined(__clang__)
    template <class R, class V>
    static KILN_LEAF_AVX512 R join(V low, V high) {
        if constexpr (sizeof(R) < 64) {
            return narrower::join<R>(low, high);
        } else {
            using half = raw_of<double, 32>;
            return {decltype(R::raw)(__builtin_ia32_insertf64x4_mask(
                __builtin_ia32_pd512_256pd(half(low.raw)), half(high.raw), 1, raw_of<double, 64>{}, 0xff))};
        }
    }
#endif

    template <class V>
    static KILN_LEAF_AVX512 V count_bits(V a) {
        V r;
        if constexpr (lane_bytes<V> == 4)
            KILN_VEX_1("popcntd", r, a);
        else
            KILN_VEX_1("popcntq", r, a);
        return {r.raw};
    }

    template <class M>
    static KILN_LEAF_AVX512 bool any(M m) {
        if constexpr (sizeof(M) < 64)
            return narrower::any(m);
        else if constexpr (lane_bytes<M> >= 4)
            return __builtin_ia32_cvtd2mask512(raw_of<int, sizeof(M)>(m.raw)) != 0;
        else
            return __builtin_ia32_cvtb2mask512(raw_of<char, sizeof(M)>(m.raw)) != 0;
    }

    template <class V>
    static KILN_LEAF_AVX512 V fma(V a, V b, V c) {
        constexpr int current_rounding = 4;
        if constexpr (sizeof(V) < 64)
            return narrower::fma(a, b, c);
        else if constexpr (lane_bytes<V> == 4)
            return {__builtin_ia32_vfmaddps512_mask(a.raw, b.raw, c.raw, 0xffff, current_rounding)};
        else
            return {__builtin_ia32_vfmaddpd512_mask(a.raw, b.raw, c.raw, 0xff, current_rounding)};
    }

    template <rounding Mode, class V>
    static KILN_LEAF_AVX512 V round(V a) {
        constexpr int mode = static_cast<int>(Mode);
        V r;
        if constexpr (lane_bytes<V> == 4)
            asm("vrndscaleps {%2, %1, %0|%0, %1, %2}" : "=v"(r.raw) : "v"(a.raw), "n"(mode));
        else
            asm("vrndscalepd {%2, %1, %0|%0, %1, %2}" : "=v"(r.raw) : "v"(a.raw), "n"(mode));
        return {r.raw};
    }

    /// `a * 2^floor(b)`, rounded once, and 0 where `b < lowest`: an underflow would take a hundred cycles.
    template <class V>
    static KILN_LEAF_AVX512 V scale(V a, V b, V lowest) {
        V r;
        std::uint16_t live;
        if constexpr (lane_bytes<V> == 4) {
            asm("vcmpnltps {%2, %1, %0|%0, %1, %2}" : "=Yk"(live) : "v"(b.raw), "v"(lowest.raw));
            asm("vscalefps {%2, %1, %0%{%3%}%{z%}|%0%{%3%}%{z%}, %1, %2}"
                : "=v"(r.raw)
                : "v"(a.raw), "v"(b.raw), "Yk"(live));
        } else {
            asm("vcmpnltpd {%2, %1, %0|%0, %1, %2}" : "=Yk"(live) : "v"(b.raw), "v"(lowest.raw));
            asm("vscalefpd {%2, %1, %0%{%3%}%{z%}|%0%{%3%}%{z%}, %1, %2}"
                : "=v"(r.raw)
                : "v"(a.raw), "v"(b.raw), "Yk"(live));
        }
        return {r.raw};
    }

    template <class V>
    static KILN_LEAF_AVX512 rebind<float, V> long_to_float(V v) {
        rebind<float, V> r;
        if constexpr (std::is_signed_v<lane_of<V>>)
            KILN_VEX_1("cvtqq2ps", r, v);
        else
            KILN_VEX_1("cvtuqq2ps", r, v);
        return {r.raw};
    }

    /// The bits that at least two of them have.
    template <class V>
    static KILN_LEAF_AVX512 V majority(V a, V b, V c) {
        asm("vpternlogd {$0xe8, %2, %1, %0|%0, %1, %2, 0xe8}" : "+v"(a.raw) : "v"(b.raw), "v"(c.raw));
        return a;
    }

    /// `floor(log2(|a|))`, with -inf for 0.
    template <class V>
    static KILN_LEAF_AVX512 V exponent(V a) {
        KILN_X86_FLOAT(KILN_VEX_1, "getexp", a);
    }

    /// In [1, 2). Zeros and +inf give 1, and a negative number gives NaN.
    template <class V>
    static KILN_LEAF_AVX512 V mantissa(V a) {
        V r;
        if constexpr (lane_bytes<V> == 4)
            asm("vgetmantps {$12, %1, %0|%0, %1, 12}" : "=v"(r.raw) : "v"(a.raw));
        else
            asm("vgetmantpd {$12, %1, %0|%0, %1, 12}" : "=v"(r.raw) : "v"(a.raw));
        return {r.raw};
    }

    /// To 14 bits.
    template <class V>
    static KILN_LEAF_AVX512 V estimate_rsqrt(V a) {
        KILN_X86_FLOAT(KILN_VEX_1, "rsqrt14", a);
    }

    template <int Count, class V>
    static KILN_LEAF_AVX512 V lookup(const float (&table)[Count], V bits) {
        const auto* halves = reinterpret_cast<const builtin_vector<float, 64>::unaligned*>(table);
        V r{halves[0]};
        if constexpr (Count == 16)
            KILN_VEX_2("permps", r, bits, r);
        else
            asm("vpermt2ps {%2, %1, %0|%0, %1, %2}"
                : "+v"(r.raw)
                : "v"(bits.raw), KILN_X86_SOURCE(halves[1]));
        return {r.raw};
    }

    template <class V>
    static KILN_LEAF_AVX512 V load_first(const void* p, int bytes) {
        using raw = decltype(V::raw);
        const raw_of<char, sizeof(V)> zero{};
        const auto* from = static_cast<const byte_target<V>*>(p);
        if constexpr (sizeof(V) == 16)
            return {raw(__builtin_ia32_loaddquqi128_mask(from, zero, first_bits(bytes)))};
        else if constexpr (sizeof(V) == 32)
            return {raw(__builtin_ia32_loaddquqi256_mask(from, zero, first_bits(bytes)))};
        else
            return {raw(__builtin_ia32_loaddquqi512_mask(from, zero, first_bits(bytes)))};
    }

    template <class V>
    static KILN_LEAF_AVX512 void store_first(void* p, V v, int bytes) {
        const auto data = raw_of<char, sizeof(V)>(v.raw);
        auto* to = static_cast<byte_target<V>*>(p);
        if constexpr (sizeof(V) == 16)
            __builtin_ia32_storedquqi128_mask(to, data, first_bits(bytes));
        else if constexpr (sizeof(V) == 32)
            __builtin_ia32_storedquqi256_mask(to, data, first_bits(bytes));
        else
            __builtin_ia32_storedquqi512_mask(to, data, first_bits(bytes));
    }

    template <class V>
    static KILN_LEAF_AVX512 void stream(void* p, V v) {
#if !defined(__clang__)
        if constexpr (sizeof(V) == 64)
            __builtin_ia32_movntps512(static_cast<float*>(p), raw_of<float, sizeof(V)>(v.raw));
        else
#endif
            narrower::stream(p, v);
    }

private:
    using narrower = leaves<simd::avx2>;

    // What the masked builtins point to.
#if defined(__clang__)
    template <class V>
    using byte_target = raw_of<char, sizeof(V)>;
#else
    template <class V>
    using byte_target = char;
#endif

    /// With no choice in it, which g++ would make a jump in every step.
    static KILN_INLINE std::uint64_t first_bits(int count) {
#if defined(__BMI2__)
        return __builtin_ia32_bzhi_di(~std::uint64_t{0}, static_cast<unsigned>(count));
#else
        return ((std::uint64_t{1} << (count & 63)) - 1) |
               static_cast<std::uint64_t>((63 - std::int64_t{count}) >> 63);
#endif
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
#endif
