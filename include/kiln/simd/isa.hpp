// The instruction sets, as tags.
#pragma once

#include "kiln/simd/config.hpp"

namespace kiln::simd {

/// Baseline x86-64.
struct sse2 {
    static constexpr int bytes = 16;
    static constexpr int registers = 16;
    static constexpr bool has_fma = false;
    static constexpr const char* name = "sse2";
};

/// AVX2 with FMA.
struct avx2 {
    static constexpr int bytes = 32;
    static constexpr int registers = 16;
    static constexpr bool has_fma = true;
    static constexpr const char* name = "avx2";
};

/// AVX-512 F, BW, DQ and VL.
struct avx512 {
    static constexpr int bytes = 64;
    static constexpr int registers = 32;
    static constexpr bool has_fma = true;
    static constexpr const char* name = "avx512";
};

/// Advanced SIMD, which every AArch64 processor has.
struct neon {
    static constexpr int bytes = 16;
    static constexpr int registers = 32;
    static constexpr bool has_fma = true;
    static constexpr const char* name = "neon";
};

/// The compiler's vector extensions alone, for any little-endian processor.
template <int Bytes>
struct portable {
    static_assert(Bytes == 16 || Bytes == 32 || Bytes == 64, "simd::portable: the width is 16, 32 or 64");
    static constexpr int bytes = Bytes;
    static constexpr int registers = 16;
#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
    static constexpr bool has_fma = true;
#else
    static constexpr bool has_fma = false;
#endif
    static constexpr const char* name = "portable";
};

/// The best set that the compiler's flags allow.
#if defined(KILN_PORTABLE)
using native = portable<KILN_PORTABLE>;
#elif KILN_HAS_NEON
using native = neon;
#elif !defined(__x86_64__)
using native = portable<16>;
#elif KILN_HAS_AVX512 && KILN_ALLOWS_AVX
using native = avx512;
#elif KILN_HAS_AVX2 && KILN_ALLOWS_AVX
using native = avx2;
#else
using native = sse2;
#endif

}  // namespace kiln::simd
