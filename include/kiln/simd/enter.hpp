// The door between ordinary code and the code of one instruction set.
#pragma once

#include <type_traits>

#include "kiln/simd/isa.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// A build that chooses its set at run time gets SSE2 on so few processors that it compiles no second loops
/// for short rows there. They change no result.
template <class Isa>
inline constexpr bool is_last_resort = KILN_DISPATCHES && Isa::bytes == 16;

/// Calls `Kernel::run(args...)`, which is `KILN_INLINE`, compiled for `Isa` whatever the -m flags are.
/// Pass vectors in and out by pointer: the caller may be built for a narrower set.
template <class Isa, class Kernel, class... Args>
    requires(!std::is_same_v<Isa, simd::avx2> && !std::is_same_v<Isa, simd::avx512>)
KILN_ABI KILN_EXACT_FUNCTION __attribute__((flatten, noinline)) void enter(Args... args) {
    Kernel::run(args...);
}

#if defined(__x86_64__)
template <class Isa, class Kernel, class... Args>
    requires(std::is_same_v<Isa, simd::avx2>)
KILN_ABI KILN_EXACT_FUNCTION KILN_TARGET_AVX2 __attribute__((flatten, noinline)) void enter(Args... args) {
    Kernel::run(args...);
}

template <class Isa, class Kernel, class... Args>
    requires(std::is_same_v<Isa, simd::avx512>)
KILN_ABI KILN_EXACT_FUNCTION KILN_TARGET_AVX512 KILN_WHOLE_REGISTERS __attribute__((flatten, noinline)) void
enter(Args... args) {
    Kernel::run(args...);
}
#endif

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
