// The primitives that are the same instruction at every x86 width.
//
// They are written as assembly: one mnemonic serves every width and both compilers, where builtins differ
// by width, compiler and version, and -ffast-math cannot replace it with an estimate or swap its operands.
// They are macros because each set's copy must carry that set's target. They return `{r.raw}`, since for a
// plain `r` g++ builds the result in memory, and keeps that store after inlining.
#pragma once

#include "kiln/simd/isa/portable.hpp"

// Given the choice, clang always spills an operand to memory.
#if defined(__clang__)
#define KILN_X86_SOURCE "v"
#else
#define KILN_X86_SOURCE "vm"
#endif

#define KILN_VEX_1(name, r, a) asm("v" name " {%1, %0|%0, %1}" : "=v"((r).raw) : "v"((a).raw))
#define KILN_VEX_2(name, r, a, b) \
    asm("v" name " {%2, %1, %0|%0, %1, %2}" : "=v"((r).raw) : "v"((a).raw), KILN_X86_SOURCE((b).raw))

// Mixing the two encodings is slow, so SSE2 follows the rest of the file.
#if defined(__AVX__)
#define KILN_SSE_1 KILN_VEX_1
#define KILN_SSE_2 KILN_VEX_2
#else
#define KILN_SSE_1(name, r, a) asm(name " {%1, %0|%0, %1}" : "=x"((r).raw) : "x"((a).raw))
#define KILN_SSE_2(name, r, a, b) \
    asm(name " {%2, %0|%0, %2}" : "=x"((r).raw) : "0"(decltype((r).raw)((a).raw)), "x"((b).raw))
#endif

// `name` + "ps" or "pd", by the element of V.
#define KILN_X86_FLOAT(OP, name, ...)  \
    V r;                               \
    if constexpr (lane_bytes<V> == 4)  \
        OP(name "ps", r, __VA_ARGS__); \
    else                               \
        OP(name "pd", r, __VA_ARGS__); \
    return { r.raw }

#define KILN_X86_LEAVES(LEAF, OP1, OP2)                           \
    KILN_LOWERED_LEAVES(LEAF)                                     \
    template <int Tag = 0, class V>                               \
    static LEAF V opaque(V v) {                                   \
        auto raw = v.raw;                                         \
        asm("" : "+v"(raw) : "n"(Tag));                           \
        return {raw};                                             \
    }                                                             \
    template <simd::float_vector V>                               \
    static LEAF V min(V a, V b) {                                 \
        KILN_X86_FLOAT(OP2, "min", a, b);                         \
    }                                                             \
    template <simd::float_vector V>                               \
    static LEAF V max(V a, V b) {                                 \
        KILN_X86_FLOAT(OP2, "max", a, b);                         \
    }                                                             \
    template <class V>                                            \
    static LEAF V divide(V a, V b) {                              \
        if constexpr (!KILN_RELAXED_MATH) return {a.raw / b.raw}; \
        KILN_X86_FLOAT(OP2, "div", a, b);                         \
    }                                                             \
    template <class V>                                            \
    static LEAF V sqrt(V a) {                                     \
        KILN_X86_FLOAT(OP1, "sqrt", a);                           \
    }                                                             \
    template <class V>                                            \
    static LEAF rebind<double, V> to_double(V v) {                \
        rebind<double, V> r;                                      \
        if constexpr (simd::float_vector<V>)                      \
            OP1("cvtps2pd", r, v);                                \
        else                                                      \
            OP1("cvtdq2pd", r, v);                                \
        return {r.raw};                                           \
    }                                                             \
    template <class V>                                            \
    static LEAF rebind<float, V> to_float(V v) {                  \
        rebind<float, V> r;                                       \
        OP1("cvtpd2ps", r, v);                                    \
        return {r.raw};                                           \
    }                                                             \
    template <class V>                                            \
    static LEAF rebind<std::int32_t, V> to_int32(V v) {           \
        rebind<std::int32_t, V> r;                                \
        if constexpr (lane_bytes<V> == 4)                         \
            OP1("cvttps2dq", r, v);                               \
        else                                                      \
            OP1("cvttpd2dq", r, v);                               \
        return {r.raw};                                           \
    }                                                             \
    template <class V>                                            \
    static LEAF rebind<std::int32_t, V> to_nearest_int32(V v) {   \
        rebind<std::int32_t, V> r;                                \
        if constexpr (lane_bytes<V> == 4)                         \
            OP1("cvtps2dq", r, v);                                \
        else                                                      \
            OP1("cvtpd2dq", r, v);                                \
        return {r.raw};                                           \
    }                                                             \
    template <class V>                                            \
    static LEAF V multiply_low_halves(V a, V b) {                 \
        V r;                                                      \
        if constexpr (lane_bytes<V> == 8)                         \
            OP2("pmuludq", r, a, b);                              \
        else                                                      \
            r = portable_leaves::multiply_low_halves(a, b);       \
        return {r.raw};                                           \
    }                                                             \
    template <class V>                                            \
    static LEAF V add_bytes(V v) {                                \
        V r;                                                      \
        if constexpr (lane_bytes<V> == 8)                         \
            OP2("psadbw", r, v, V{});                             \
        else                                                      \
            r = portable_leaves::add_bytes(v);                    \
        return {r.raw};                                           \
    }                                                             \
    template <class R, class V>                                   \
    static LEAF R pack(V a, V b) {                                \
        R r;                                                      \
        if constexpr (std::is_same_v<lane_of<R>, std::int8_t>)    \
            OP2("packsswb", r, a, b);                             \
        else if constexpr (lane_bytes<R> == 1)                    \
            OP2("packuswb", r, a, b);                             \
        else if constexpr (std::is_signed_v<lane_of<R>>)          \
            OP2("packssdw", r, a, b);                             \
        else if constexpr (V::isa::bytes > 16)                    \
            OP2("packusdw", r, a, b);                             \
        else                                                      \
            r = portable_leaves::pack<R>(a, b);                   \
        return {r.raw};                                           \
    }

// g++ 12 widens through every size between, or lane by lane. clang needs no help, and folds the load.
#if defined(__clang__)
#define KILN_VEX_EXTEND(sizes) r = portable_leaves::widen<To>(v)
#else
#define KILN_VEX_EXTEND(sizes)                  \
    if constexpr (std::is_signed_v<lane_of<V>>) \
        KILN_VEX_1("pmovsx" sizes, r, v);       \
    else                                        \
        KILN_VEX_1("pmovzx" sizes, r, v)
#endif

#define KILN_VEX_LEAVES(LEAF)                                                                       \
    KILN_X86_LEAVES(LEAF, KILN_VEX_1, KILN_VEX_2)                                                   \
    template <class M, class V>                                                                     \
    static LEAF V select(M m, V a, V b) {                                                           \
        return {m.raw < 0 ? a.raw : b.raw};                                                         \
    }                                                                                               \
    template <class V>                                                                              \
    static LEAF V multiply_signed_halves(V a, V b) {                                                \
        V r;                                                                                        \
        KILN_VEX_2("pmuldq", r, a, b);                                                              \
        return {r.raw};                                                                             \
    }                                                                                               \
    template <class V>                                                                              \
    static LEAF V pick_bytes(V v, V order) {                                                        \
        KILN_VEX_2("pshufb", v, v, order);                                                          \
        return {v.raw};                                                                             \
    }                                                                                               \
    template <class V>                                                                              \
    static LEAF V count_in_bytes(V v) {                                                             \
        const V table{                                                                              \
            *reinterpret_cast<const typename builtin_vector<std::uint64_t, sizeof(V)>::unaligned*>( \
                bits_in_nibbles)};                                                                  \
        const V low{v.raw & 0x0f0f0f0f0f0f0f0fU}, high{v.raw >> 4 & 0x0f0f0f0f0f0f0f0fU};           \
        return {pick_bytes(table, low).raw + pick_bytes(table, high).raw};                          \
    }                                                                                               \
    template <class To, class V>                                                                    \
    static LEAF rebind<To, V> widen(V v) {                                                          \
        constexpr int from = lane_bytes<V>, to = sizeof(To);                                        \
        rebind<To, V> r;                                                                            \
        if constexpr (std::is_same_v<To, double>)                                                   \
            r = to_double(v);                                                                       \
        else if constexpr (from == 1 && to == 2)                                                    \
            KILN_VEX_EXTEND("bw");                                                                  \
        else if constexpr (from == 1 && to == 4)                                                    \
            KILN_VEX_EXTEND("bd");                                                                  \
        else if constexpr (from == 1)                                                               \
            KILN_VEX_EXTEND("bq");                                                                  \
        else if constexpr (to == 4)                                                                 \
            KILN_VEX_EXTEND("wd");                                                                  \
        else if constexpr (from == 2)                                                               \
            KILN_VEX_EXTEND("wq");                                                                  \
        else                                                                                        \
            KILN_VEX_EXTEND("dq");                                                                  \
        return {r.raw};                                                                             \
    }
