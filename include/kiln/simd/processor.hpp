// Whose processor this is. Only choices of speed depend on it, and never a result.
#pragma once

#include "kiln/simd/config.hpp"

namespace kiln::KILN_DETAIL {

/// Most builds are tuned for no processor, so this asks the one that runs them.
[[gnu::noinline]] inline bool is_made_by_amd() {
#if defined(__x86_64__)
    static const bool is_so = [] {
        constexpr unsigned start_of_name = 0x68747541;  // "Auth"
        unsigned leaf = 0, name;
        asm("cpuid" : "+a"(leaf), "=b"(name) : : "rcx", "rdx");
        return name == start_of_name;
    }();
    return is_so;
#else
    return false;
#endif
}

[[gnu::always_inline]] inline bool runs_on_zen() { return KILN_TUNED_FOR_ZEN || is_made_by_amd(); }

}  // namespace kiln::KILN_DETAIL
