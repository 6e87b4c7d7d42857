// The primitives of NEON on AArch64.
//
// They are written as assembly for the reasons given in x86.hpp, and because <arm_neon.h> is slow to compile.
#pragma once

#include "kiln/simd/isa/portable.hpp"

#if KILN_HAS_NEON
KILN_BEGIN_EXACT_MATH

// `to` and `from` are the operands' arrangements of lanes.
#define KILN_NEON_1(name, to, from) asm(name " %0." to ", %1." from : "=w"(r.raw) : "w"(a.raw))
#define KILN_NEON_2(name, to, from) \
    asm(name " %0." to ", %1." from ", %2." from : "=w"(r.raw) : "w"(a.raw), "w"(b.raw))

// The low half of `r` from `a`, and its high half from `b`.
#define KILN_NEON_NARROW(name, half, to, from)                            \
    asm(name " %0." half ", %1." from "\n\t" name "2 %0." to ", %2." from \
        : "=&w"(r.raw)                                                    \
        : "w"(a.raw), "w"(b.raw))
#define KILN_NEON_PACK(name)                       \
    if constexpr (lane_bytes<V> == 2)              \
        KILN_NEON_NARROW(name, "8b", "16b", "8h"); \
    else if constexpr (lane_bytes<V> == 4)         \
        KILN_NEON_NARROW(name, "4h", "8h", "4s");  \
    else                                           \
        KILN_NEON_NARROW(name, "2s", "4s", "2d")

#define KILN_NEON_WIDEN(name, to, half, from) \
    if constexpr (High)                       \
        KILN_NEON_1(name "2", to, from);      \
    else                                      \
        KILN_NEON_1(name, to, half)
#define KILN_NEON_EXTEND(name)                    \
    if constexpr (lane_bytes<V> == 1)             \
        KILN_NEON_WIDEN(name, "8h", "8b", "16b"); \
    else if constexpr (lane_bytes<V> == 2)        \
        KILN_NEON_WIDEN(name, "4s", "4h", "8h");  \
    else                                          \
        KILN_NEON_WIDEN(name, "2d", "2s", "4s")

#define KILN_NEON_FLOAT(OP, name)     \
    if constexpr (lane_bytes<V> == 4) \
        OP(name, "4s", "4s");         \
    else                              \
        OP(name, "2d", "2d")

namespace kiln::KILN_DETAIL::lanewise {

/// Whether the optimiser knows that every lane of the register holds one constant, and that is no NaN or
/// zero.
template <class V>
KILN_INLINE bool is_known_number(V v) {
    if constexpr (KILN_RELAXED_MATH) return false;
    const auto bits = decltype(unsigned_vec<V>::raw)(v.raw);
    const auto words = raw_of<std::uint64_t, sizeof(V)>(bits ^ bits[0]);
    const std::uint64_t differences = words[0] | words[1];
    const auto first = v.raw[0];
    return __builtin_constant_p(first) && __builtin_constant_p(differences) && differences == 0 &&
           first == first && first != 0;
}

template <>
struct leaves<simd::neon> : portable_leaves {
    static constexpr bool has_rounding = true;
    static constexpr bool has_minimum = true;
    static constexpr bool has_saturation = true;
    static constexpr bool widens_by_halves = true;

    template <class M>
    static KILN_INLINE bool any(M m) {
        raw_of<std::uint64_t, 16> pairs;
        asm("umaxp %0.4s, %1.4s, %1.4s" : "=w"(pairs) : "w"(m.raw));
        return pairs[0] != 0;
    }

    template <class V>
    static KILN_INLINE V minimum(V a, V b) {
        V r;
        KILN_NEON_FLOAT(KILN_NEON_2, "fmin");
        return r;
    }

    template <class V>
    static KILN_INLINE V maximum(V a, V b) {
        V r;
        KILN_NEON_FLOAT(KILN_NEON_2, "fmax");
        return r;
    }

    // No instruction gives `b` for both a tie and a NaN, so in general these compare and select.
    template <class V>
    static KILN_INLINE V min(V a, V b) {
        if constexpr (simd::float_vector<V>) {
            if (is_known_number(a)) return minimum(a, b);
        }
        return portable_leaves::min(a, b);
    }

    template <class V>
    static KILN_INLINE V max(V a, V b) {
        if constexpr (simd::float_vector<V>) {
            if (is_known_number(a)) return maximum(a, b);
        }
        return portable_leaves::max(a, b);
    }

    template <class V>
    static KILN_INLINE V divide(V a, V b) {
        if constexpr (!KILN_RELAXED_MATH) return {a.raw / b.raw};
        V r;
        KILN_NEON_FLOAT(KILN_NEON_2, "fdiv");
        return r;
    }

    template <class V>
    static KILN_INLINE V sqrt(V a) {
        V r;
        KILN_NEON_FLOAT(KILN_NEON_1, "fsqrt");
        return r;
    }

    // With a builtin, the compiler can fold a negation into the instruction.
    template <class V>
    static KILN_INLINE V fma(V a, V b, V c) {
#if __has_builtin(__builtin_elementwise_fma)
        return {__builtin_elementwise_fma(a.raw, b.raw, c.raw)};
#elif __has_builtin(__builtin_aarch64_fmav4sf)
        if constexpr (lane_bytes<V> == 4)
            return {__builtin_aarch64_fmav4sf(a.raw, b.raw, c.raw)};
        else
            return {__builtin_aarch64_fmav2df(a.raw, b.raw, c.raw)};
#else
        return portable_leaves::fma(a, b, c);
#endif
    }

    template <rounding Mode, class V>
    static KILN_INLINE V round(V a) {
        V r;
        if constexpr (Mode == rounding::nearest)
            KILN_NEON_FLOAT(KILN_NEON_1, "frintn");
        else if constexpr (Mode == rounding::down)
            KILN_NEON_FLOAT(KILN_NEON_1, "frintm");
        else if constexpr (Mode == rounding::up)
            KILN_NEON_FLOAT(KILN_NEON_1, "frintp");
        else
            KILN_NEON_FLOAT(KILN_NEON_1, "frintz");
        return r;
    }

    /// One half of a register, as the register `R`, whose lanes are twice the size.
    template <class R, bool High, class V>
    static KILN_INLINE R widen_half(V a) {
        R r;
        if constexpr (simd::float_vector<V>)
            KILN_NEON_WIDEN("fcvtl", "2d", "2s", "4s");
        else if constexpr (simd::float_vector<R>)
            r.raw = __builtin_convertvector(widen_half<signed_vec<R>, High>(a).raw, decltype(r.raw));
        else if constexpr (std::is_signed_v<lane_of<V>>)
            KILN_NEON_EXTEND("sxtl");
        else
            KILN_NEON_EXTEND("uxtl");
        return r;
    }

    template <class V>
    static KILN_INLINE rebind<float, V> to_float(V a) {
        rebind<float, V> r;
        KILN_NEON_1("fcvtn", "2s", "2d");
        return r;
    }

    /// To an integer of the same size. Clamps, with NaN giving 0.
    template <class To, bool Nearest, class V>
    static KILN_INLINE rebind<To, V> to_integer(V a) {
        rebind<To, V> r;
        if constexpr (Nearest && std::is_signed_v<To>)
            KILN_NEON_FLOAT(KILN_NEON_1, "fcvtns");
        else if constexpr (Nearest)
            KILN_NEON_FLOAT(KILN_NEON_1, "fcvtnu");
        else if constexpr (std::is_signed_v<To>)
            KILN_NEON_FLOAT(KILN_NEON_1, "fcvtzs");
        else
            KILN_NEON_FLOAT(KILN_NEON_1, "fcvtzu");
        return r;
    }

    template <class V>
    static KILN_INLINE V multiply_low_halves(V a, V b) {
        if constexpr (lane_bytes<V> < 8) return portable_leaves::multiply_low_halves(a, b);
        V r;
        KILN_NEON_1("xtn", "2s", "2d");
        a = r;
        asm("xtn %0.2s, %0.2d" : "+w"(b.raw));
        KILN_NEON_2("umull", "2d", "2s");
        return r;
    }

    template <class V>
    static KILN_INLINE V count_in_bytes(V a) {
        V r;
        KILN_NEON_1("cnt", "16b", "16b");
        return r;
    }

    template <class V>
    static KILN_INLINE V add_bytes(V a) {
        if constexpr (lane_bytes<V> > 1) asm("uaddlp %0.8h, %0.16b" : "+w"(a.raw));
        if constexpr (lane_bytes<V> > 2) asm("uaddlp %0.4s, %0.8h" : "+w"(a.raw));
        if constexpr (lane_bytes<V> > 4) asm("uaddlp %0.2d, %0.4s" : "+w"(a.raw));
        return a;
    }

    template <class R, class V>
    static KILN_INLINE R pack(V a, V b) {
        R r;
        if constexpr (std::is_signed_v<lane_of<R>>)
            KILN_NEON_PACK("sqxtn");
        else
            KILN_NEON_PACK("sqxtun");
        return r;
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

#undef KILN_NEON_FLOAT
#undef KILN_NEON_EXTEND
#undef KILN_NEON_WIDEN
#undef KILN_NEON_PACK
#undef KILN_NEON_NARROW
#undef KILN_NEON_2
#undef KILN_NEON_1

KILN_END_EXACT_MATH
#endif
