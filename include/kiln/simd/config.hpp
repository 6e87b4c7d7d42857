// The attributes and pragmas that vector code is written with.
#pragma once

#include "kiln/util/abi.hpp"
#include "kiln/util/unrolled.hpp"

/// For every function between `detail::enter` and a leaf. It has no target of its own, so it takes the
/// entry's. g++ inlines nothing else there if the target's tuning differs, not even `std::exchange`, and
/// clang's `flatten` alone would not reach it. Left out of line, it would look for a wide vector on the
/// stack, where its caller passes it in a register. It is not instrumented, since -finstrument-functions
/// would put two calls around every instruction.
#define KILN_INLINE KILN_INLINE_LAMBDA inline
/// The same for a lambda: `[&](auto i) KILN_INLINE_LAMBDA { ... }`.
#define KILN_INLINE_LAMBDA __attribute__((always_inline, no_instrument_function))

// clang relaxes each operation where it is written, and has no macro for some of its flags. g++ relaxes
// whole functions, after inlining.
#if defined(__clang__)
#define KILN_BEGIN_EXACT_MATH _Pragma("float_control(precise, on, push)") _Pragma("clang fp contract(off)")
#define KILN_END_EXACT_MATH _Pragma("float_control(pop)")
#define KILN_EXACT_FUNCTION
#define KILN_EXACT_LAUNCHER KILN_LAUNCHER
#define KILN_AVX_TUNING ""
#else
#define KILN_AVX_TUNING ",tune=icelake-server"
#define KILN_BEGIN_EXACT_MATH _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wpsabi\"")
#define KILN_END_EXACT_MATH _Pragma("GCC diagnostic pop")
#if !defined(__OPTIMIZE__)
#define KILN_EXACT_FUNCTION __attribute__((optimize("O2", "inline", "no-fast-math", "fp-contract=off")))
#define KILN_EXACT_LAUNCHER KILN_LAUNCHER
#else
#if KILN_RELAXED_MATH
#define KILN_EXACT_OPTIONS "no-fast-math", "fp-contract=off"
#else
#define KILN_EXACT_OPTIONS "fp-contract=off"
#endif
#define KILN_EXACT_FUNCTION __attribute__((optimize(KILN_EXACT_OPTIONS)))
/// For a launcher that holds vector code. A second `optimize` would replace the first.
#define KILN_EXACT_LAUNCHER \
    __attribute__((noinline, flatten, optimize(KILN_LAUNCHER_OPTIONS, KILN_EXACT_OPTIONS)))
#endif
#endif

// Unoptimised vector code is a hundred times slower, so g++ optimises it in a debug build too. It inlines a
// leaf there only if that is optimised as well, and one that it calls must not be relaxed. clang cannot
// optimise single functions.
#if defined(__OPTIMIZE__) && !KILN_RELAXED_MATH
#define KILN_LEAF_OPTIONS
#else
#define KILN_LEAF_OPTIONS KILN_EXACT_FUNCTION
#endif

// A leaf with a target of its own may be called, not inlined. g++ would return a vector that is wider than
// the -m flags in a register, and then clear all of it but 16 bytes. Microsoft's convention passes it in
// memory.
#if defined(__clang__)
#define KILN_CALLABLE_LEAF KILN_ABI __attribute__((no_instrument_function)) inline
#else
#define KILN_CALLABLE_LEAF KILN_ABI KILN_LEAF_OPTIONS __attribute__((ms_abi, no_instrument_function)) inline
#endif

// A set that the -m flags lack is reached through a target attribute, which rules out `always_inline`.
#if defined(__AVX2__) && defined(__FMA__)
#define KILN_HAS_AVX2 1
#define KILN_TARGET_AVX2
#define KILN_LEAF_AVX2 KILN_INLINE
#else
#define KILN_HAS_AVX2 0
// AVX-512 code uses these leaves for half a register, and g++ inlines them only if they are tuned like it.
#define KILN_TARGET_AVX2 __attribute__((target("avx2,fma" KILN_AVX_TUNING)))
#define KILN_LEAF_AVX2 KILN_TARGET_AVX2 KILN_CALLABLE_LEAF
#endif

#if KILN_HAS_AVX2 && defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && \
    defined(__AVX512VL__)
#define KILN_HAS_AVX512 1
#define KILN_TARGET_AVX512
#define KILN_LEAF_AVX512 KILN_INLINE KILN_WHOLE_REGISTERS
#else
#define KILN_HAS_AVX512 0
// With its generic tuning, g++ spills vectors before it uses the upper 16 registers.
#define KILN_TARGET_AVX512 \
    __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl" KILN_AVX_TUNING)))
#define KILN_LEAF_AVX512 KILN_TARGET_AVX512 KILN_WHOLE_REGISTERS KILN_CALLABLE_LEAF
#endif

#if defined(__aarch64__) && defined(__ARM_NEON)
#define KILN_HAS_NEON 1
#else
#define KILN_HAS_NEON 0
#endif

// This changes speed, and the order in which a row is reduced. An older compiler takes any later Zen for the
// third.
#if defined(__tune_znver3__) || defined(__tune_znver4__) || defined(__tune_znver5__)
#define KILN_TUNED_FOR_ZEN 1
#else
#define KILN_TUNED_FOR_ZEN 0
#endif

// On Windows g++ aligns the stack to 16 bytes only, yet may move a wider vector there with an instruction
// that faults unless it is aligned. docs/platforms.md gives the flags that make such vectors safe.
#if (defined(_WIN32) || defined(__CYGWIN__)) && !defined(__clang__) && !defined(KILN_UNALIGNED_VECTOR_MOVES)
#define KILN_ALLOWS_AVX 0
#else
#define KILN_ALLOWS_AVX 1
#endif

// Tuned for Intel, clang splits 64-byte vectors in two unless a function asks for them whole.
#if defined(__clang__)
#define KILN_WHOLE_REGISTERS __attribute__((min_vector_width(512)))
#else
#define KILN_WHOLE_REGISTERS
#endif
