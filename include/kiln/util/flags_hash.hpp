// Hashes the flags that change which instructions the compiler uses unasked, into KILN_FLAGS_DIGITS.
#pragma once

// A feature's macro is undefined, or one of these, which make a comma and so move the 1 into second place.
#define KILN_SET_ ,
#define KILN_SET_1 ,
#define KILN_SET_2 ,
#define KILN_SET_3 ,
#define KILN_SET_1000000 ,
#define KILN_SECOND(first, second, ...) second
// NOLINTNEXTLINE(bugprone-macro-parentheses): the probe may be a comma
#define KILN_BIT(probe) KILN_SECOND(probe 1, 0, )
#define KILN_IS_SET(value) KILN_BIT(KILN_SET_##value)
#define KILN_FOUR_FLAGS(group, a, b, c, d) \
    ((KILN_IS_SET(a) + 2 * KILN_IS_SET(b) + 4 * KILN_IS_SET(c) + 8 * KILN_IS_SET(d)) << 4 * (group))

#if defined(__ARM_FEATURE_SVE_BITS)
#define KILN_SVE_BITS __ARM_FEATURE_SVE_BITS
#else
#define KILN_SVE_BITS 0
#endif

// Features that only an intrinsic reaches, such as RDRAND, are left out. Tuning for Zen changes kiln's loops.
#if defined(__x86_64__)
#define KILN_PROCESSOR_FLAGS                                                                      \
    (KILN_FOUR_FLAGS(1, __SSE3__, __SSSE3__, __SSE4_1__, __SSE4_2__) +                            \
     KILN_FOUR_FLAGS(2, __AVX__, __AVX2__, __FMA__, __F16C__) +                                   \
     KILN_FOUR_FLAGS(3, __POPCNT__, __LZCNT__, __BMI__, __BMI2__) +                               \
     KILN_FOUR_FLAGS(4, __MOVBE__, __ADX__, __LAHF_SAHF__, __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16) + \
     KILN_FOUR_FLAGS(5, __SSE4A__, __FMA4__, __XOP__, __TBM__) +                                  \
     KILN_FOUR_FLAGS(6, __PRFCHW__, __PREFETCHWT1__, __3dNOW__, __APX_F__) +                      \
     KILN_FOUR_FLAGS(7, __GFNI__, __PCLMUL__, __VPCLMULQDQ__, __CRC32__) +                        \
     KILN_FOUR_FLAGS(8, __AVXVNNI__, __AVXVNNIINT8__, __AVXVNNIINT16__, __AVXIFMA__) +            \
     KILN_FOUR_FLAGS(9, __AVX512F__, __AVX512BW__, __AVX512DQ__, __AVX512VL__) +                  \
     KILN_FOUR_FLAGS(10, __AVX512CD__, __AVX512VBMI__, __AVX512VBMI2__, __AVX512IFMA__) +         \
     KILN_FOUR_FLAGS(11, __AVX512VNNI__, __AVX512BITALG__, __AVX512VPOPCNTDQ__, __AVX512ER__) +   \
     KILN_FOUR_FLAGS(12, __AVX512BF16__, __AVX512FP16__, __AVXNECONVERT__, __AVX10_2__) +         \
     KILN_FOUR_FLAGS(13, __EVEX512__, __tune_znver3__, __tune_znver4__, __tune_znver5__))
#elif defined(__aarch64__)
#define KILN_PROCESSOR_FLAGS                                                                                 \
    (KILN_FOUR_FLAGS(1, __ARM_NEON, __ARM_FEATURE_ATOMICS, __ARM_FEATURE_RCPC, __ARM_FEATURE_CRC32) +        \
     KILN_FOUR_FLAGS(2, __ARM_FEATURE_QRDMX, __ARM_FEATURE_DOTPROD, __ARM_FEATURE_COMPLEX,                   \
                     __ARM_FEATURE_JCVT) +                                                                   \
     KILN_FOUR_FLAGS(3, __ARM_FEATURE_FP16_SCALAR_ARITHMETIC, __ARM_FEATURE_FP16_FML,                        \
                     __ARM_FEATURE_BF16_VECTOR_ARITHMETIC, __ARM_FEATURE_MATMUL_INT8) +                      \
     KILN_FOUR_FLAGS(4, __ARM_FEATURE_FRINT, __ARM_FEATURE_AES, __ARM_FEATURE_SHA3, __ARM_FEATURE_PAUTH) +   \
     KILN_FOUR_FLAGS(5, __ARM_FEATURE_MOPS, __ARM_FEATURE_CSSC, __ARM_FEATURE_FAMINMAX, __ARM_FEATURE_LUT) + \
     KILN_FOUR_FLAGS(6, __ARM_FEATURE_SVE, __ARM_FEATURE_SVE2, __ARM_FEATURE_SVE2_BITPERM,                   \
                     __ARM_FEATURE_SVE2p1) +                                                                 \
     KILN_FOUR_FLAGS(7, __ARM_FEATURE_SVE2_AES, __ARM_FEATURE_SVE2_SHA3, __ARM_FEATURE_SME,                  \
                     __ARM_FEATURE_SME2) +                                                                   \
     (KILN_SVE_BITS << 32) + (__ARM_ARCH << 44))
#else
#define KILN_PROCESSOR_FLAGS                                                     \
    (KILN_FOUR_FLAGS(1, __POWER9_VECTOR__, _ARCH_PWR10, __MMA__, __VSX__) +      \
     KILN_FOUR_FLAGS(2, __riscv_vector, __riscv_zba, __riscv_zbb, __riscv_zbs) + \
     KILN_FOUR_FLAGS(3, __riscv_compressed, __riscv_zicond, __loongarch_sx, __loongarch_asx))
#endif

// These change how vectors are passed, and how containers are laid out.
#define KILN_LAYOUT_FLAGS \
    KILN_FOUR_FLAGS(0, __clang__, KILN_UNALIGNED_VECTOR_MOVES, _GLIBCXX_DEBUG, _LIBCPP_ABI_UNSTABLE)

// Only #if can compute, so each digit in base 4 takes one. Spelling the flags out at each use of the name
// would slow every build. No two sets of flags that differ in up to five bits are equal modulo this prime.
#define KILN_FLAGS_DIGIT(i) ((KILN_PROCESSOR_FLAGS + KILN_LAYOUT_FLAGS) % 15485867 >> 2 * (i) & 3)

#if KILN_FLAGS_DIGIT(0) == 0
#define KILN_DIGIT_0 0
#elif KILN_FLAGS_DIGIT(0) == 1
#define KILN_DIGIT_0 1
#elif KILN_FLAGS_DIGIT(0) == 2
#define KILN_DIGIT_0 2
#else
#define KILN_DIGIT_0 3
#endif
#if KILN_FLAGS_DIGIT(1) == 0
#define KILN_DIGIT_1 0
#elif KILN_FLAGS_DIGIT(1) == 1
#define KILN_DIGIT_1 1
#elif KILN_FLAGS_DIGIT(1) == 2
#define KILN_DIGIT_1 2
#else
#define KILN_DIGIT_1 3
#endif
#if KILN_FLAGS_DIGIT(2) == 0
#define KILN_DIGIT_2 0
#elif KILN_FLAGS_DIGIT(2) == 1
#define KILN_DIGIT_2 1
#elif KILN_FLAGS_DIGIT(2) == 2
#define KILN_DIGIT_2 2
#else
#define KILN_DIGIT_2 3
#endif
#if KILN_FLAGS_DIGIT(3) == 0
#define KILN_DIGIT_3 0
#elif KILN_FLAGS_DIGIT(3) == 1
#define KILN_DIGIT_3 1
#elif KILN_FLAGS_DIGIT(3) == 2
#define KILN_DIGIT_3 2
#else
#define KILN_DIGIT_3 3
#endif
#if KILN_FLAGS_DIGIT(4) == 0
#define KILN_DIGIT_4 0
#elif KILN_FLAGS_DIGIT(4) == 1
#define KILN_DIGIT_4 1
#elif KILN_FLAGS_DIGIT(4) == 2
#define KILN_DIGIT_4 2
#else
#define KILN_DIGIT_4 3
#endif
#if KILN_FLAGS_DIGIT(5) == 0
#define KILN_DIGIT_5 0
#elif KILN_FLAGS_DIGIT(5) == 1
#define KILN_DIGIT_5 1
#elif KILN_FLAGS_DIGIT(5) == 2
#define KILN_DIGIT_5 2
#else
#define KILN_DIGIT_5 3
#endif
#if KILN_FLAGS_DIGIT(6) == 0
#define KILN_DIGIT_6 0
#elif KILN_FLAGS_DIGIT(6) == 1
#define KILN_DIGIT_6 1
#elif KILN_FLAGS_DIGIT(6) == 2
#define KILN_DIGIT_6 2
#else
#define KILN_DIGIT_6 3
#endif
#if KILN_FLAGS_DIGIT(7) == 0
#define KILN_DIGIT_7 0
#elif KILN_FLAGS_DIGIT(7) == 1
#define KILN_DIGIT_7 1
#elif KILN_FLAGS_DIGIT(7) == 2
#define KILN_DIGIT_7 2
#else
#define KILN_DIGIT_7 3
#endif
#if KILN_FLAGS_DIGIT(8) == 0
#define KILN_DIGIT_8 0
#elif KILN_FLAGS_DIGIT(8) == 1
#define KILN_DIGIT_8 1
#elif KILN_FLAGS_DIGIT(8) == 2
#define KILN_DIGIT_8 2
#else
#define KILN_DIGIT_8 3
#endif
#if KILN_FLAGS_DIGIT(9) == 0
#define KILN_DIGIT_9 0
#elif KILN_FLAGS_DIGIT(9) == 1
#define KILN_DIGIT_9 1
#elif KILN_FLAGS_DIGIT(9) == 2
#define KILN_DIGIT_9 2
#else
#define KILN_DIGIT_9 3
#endif
#if KILN_FLAGS_DIGIT(10) == 0
#define KILN_DIGIT_10 0
#elif KILN_FLAGS_DIGIT(10) == 1
#define KILN_DIGIT_10 1
#elif KILN_FLAGS_DIGIT(10) == 2
#define KILN_DIGIT_10 2
#else
#define KILN_DIGIT_10 3
#endif
#if KILN_FLAGS_DIGIT(11) == 0
#define KILN_DIGIT_11 0
#elif KILN_FLAGS_DIGIT(11) == 1
#define KILN_DIGIT_11 1
#elif KILN_FLAGS_DIGIT(11) == 2
#define KILN_DIGIT_11 2
#else
#define KILN_DIGIT_11 3
#endif

#define KILN_FLAGS_DIGITS                                                                             \
    KILN_DIGIT_0, KILN_DIGIT_1, KILN_DIGIT_2, KILN_DIGIT_3, KILN_DIGIT_4, KILN_DIGIT_5, KILN_DIGIT_6, \
        KILN_DIGIT_7, KILN_DIGIT_8, KILN_DIGIT_9, KILN_DIGIT_10, KILN_DIGIT_11
