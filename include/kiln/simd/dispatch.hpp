// Which instruction set kernels run on. docs/platforms.md has the switches.
#pragma once

#include <cstdlib>
#include <string_view>

#include "kiln/simd/isa.hpp"
#include "kiln/util/error.hpp"

namespace kiln {
namespace KILN_DETAIL {

#if KILN_DISPATCHES
/// The processor's answers include whether the operating system saves the registers.
inline int find_vector_bytes() {
    __builtin_cpu_init();
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    const char* const setting = std::getenv("KILN_MAX_ISA");
    const std::string_view most = setting == nullptr || *setting == 0 ? "avx512" : setting;
    if (most != "sse2" && most != "avx2" && most != "avx512")
        fail("KILN_MAX_ISA is \"", most, "\", not sse2, avx2 or avx512");
    return has_avx512 && most == "avx512" ? 64 : has_avx2 && most != "sse2" ? 32 : 16;
}

inline int chosen_vector_bytes() {
    static const int bytes = find_vector_bytes();
    return bytes;
}

/// Gives `use(isa)` for the set that this process uses.
template <class Use>
auto with_best_isa(Use use) {
    const int bytes = chosen_vector_bytes();
    if constexpr (simd::native::bytes < 64)
        if (bytes == 64) return use(simd::avx512{});
    if constexpr (simd::native::bytes < 32)
        if (bytes == 32) return use(simd::avx2{});
    return use(simd::native{});
}
#else
template <class Use>
auto with_best_isa(Use use) {
    return use(simd::native{});
}
#endif

}  // namespace KILN_DETAIL

/// The set that this file's kernels run on: "sse2", "avx2", "avx512", "neon" or "portable".
KILN_ABI inline std::string_view instruction_set() {
    return detail::with_best_isa([](auto isa) { return decltype(isa)::name; });
}

}  // namespace kiln
