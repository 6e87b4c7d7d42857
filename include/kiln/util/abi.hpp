// The linker keeps one copy of an inline function. Without a name of its own, a copy built with -mavx2 could
// serve a file built for any x86-64. So all of `kiln::detail` lies in a namespace named after the file's
// flags, and public functions that are compiled to run-time code carry that name as KILN_ABI. Public types
// keep theirs, so that they can pass between such files.
#pragma once

#include "kiln/util/compiler.hpp"
#include "kiln/util/flags_hash.hpp"

// Whether the user's flags let the compiler change floating-point results.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || __FINITE_MATH_ONLY__
#define KILN_RELAXED_MATH 1
#else
#define KILN_RELAXED_MATH 0
#endif

// A build for plain x86-64 carries the wider sets too, unless KILN_DISPATCH is defined as 0. A build for AVX2
// does so only if it is defined as 1.
#if !defined(__x86_64__) || defined(KILN_PORTABLE) || defined(_WIN32)
#define KILN_DISPATCHES 0
#elif defined(KILN_DISPATCH) ? KILN_DISPATCH : !(defined(__AVX2__) && defined(__FMA__))
#define KILN_DISPATCHES 1
#else
#define KILN_DISPATCHES 0
#endif

#if defined(KILN_PORTABLE)
#define KILN_ABI_VECTORS KILN_PORTABLE
#else
#define KILN_ABI_VECTORS KILN_DISPATCHES
#endif
#if defined(__cpp_exceptions)
#define KILN_ABI_THROWS 1
#else
#define KILN_ABI_THROWS 0
#endif

#define KILN_PASTE_ABI(a, b, c, d, e, f, g, h, i, j, k, l, math, throws, vectors) \
    abi##a##b##c##d##e##f##g##h##i##j##k##l##_##math##throws##vectors
#define KILN_EXPAND_ABI(...) KILN_PASTE_ABI(__VA_ARGS__)
#define KILN_ABI_NAME KILN_EXPAND_ABI(KILN_FLAGS_DIGITS, KILN_RELAXED_MATH, KILN_ABI_THROWS, KILN_ABI_VECTORS)
#define KILN_QUOTE_ABI(name) #name
#define KILN_ABI_TEXT(name) KILN_QUOTE_ABI(name)
#define KILN_ABI __attribute__((abi_tag(KILN_ABI_TEXT(KILN_ABI_NAME))))

/// Opens `kiln::detail`, whose names are then reached as `detail::name`.
#define KILN_DETAIL detail::inline KILN_ABI_NAME
