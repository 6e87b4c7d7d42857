// Turns away a compiler, standard or target that cannot build kiln. docs/platforms.md lists those that can.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#error "kiln needs the vector extensions of g++ or clang, which MSVC lacks: use MinGW-w64 or clang"
#elif !defined(__clang__) && (!defined(__GNUC__) || __GNUC__ < 12)
#error "kiln needs g++ 12 or later, or clang 16 or later"
#elif defined(__clang__) && __clang_major__ < 16
#error "kiln needs clang 16 or later, or g++ 12 or later"
#elif __cplusplus < 202002L
#error "kiln needs C++20 or later: compile with -std=c++20"
#elif __SIZEOF_POINTER__ != 8
#error "kiln needs a 64-bit target"
#elif __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "kiln needs a little-endian target"
#else
#define KILN_COMPILER_IS_SUPPORTED
#endif

// A compiler goes on after #error, and would bury it under thousands more. A missing file stops it.
#if !defined(KILN_COMPILER_IS_SUPPORTED)
#include <stopping because of the error above>
#endif
#undef KILN_COMPILER_IS_SUPPORTED

/// For a function that holds a std::vector. libstdc++'s checked one cannot be used in a constant expression.
#if defined(_GLIBCXX_DEBUG)
#define KILN_VECTOR_CONSTEXPR inline
#else
#define KILN_VECTOR_CONSTEXPR constexpr
#endif
