// The primitives of baseline x86-64.
#pragma once

#include "kiln/simd/isa/x86.hpp"

#if defined(__x86_64__)
KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <>
struct leaves<simd::sse2> : portable_leaves {
    static constexpr bool has_byte_shuffle = false;
    static constexpr bool has_all_conversions = false;
    template <int LaneBytes>
    static constexpr bool shifts_lanes_apart = LaneBytes >= 4;

    KILN_X86_LEAVES(KILN_INLINE, KILN_SSE_1, KILN_SSE_2)

    template <class M>
    static KILN_INLINE bool any(M m) {
        return __builtin_ia32_pmovmskb128(reinterpret_cast<raw_of<char, 16>>(m.raw)) != 0;
    }

    template <class To, class V>
    static KILN_INLINE rebind<To, V> widen(V v) {
        if constexpr (std::is_same_v<To, double>) {
            return to_double(v);
        } else if constexpr (sizeof(To) == lane_bytes<V>) {
            return as<rebind<To, V>>(v);
        } else {
            constexpr bool is_signed = std::is_signed_v<lane_of<V>>;
            using twice =
                std::conditional_t<is_signed, signed_of<2 * lane_bytes<V>>, unsigned_of<2 * lane_bytes<V>>>;
            const V upper = is_signed ? as<V>(compare<relation::less>(v, V{})) : V{};
            return widen<To>(as<rebind<twice, V>>(shuffle<V, alternate<register_lanes<V>>>(v, upper)));
        }
    }

    template <class V>
    static KILN_INLINE void stream(void* p, V v) {
#if defined(__clang__)
        __builtin_nontemporal_store(v.raw, static_cast<decltype(v.raw)*>(p));
#else
        __builtin_ia32_movntps(static_cast<float*>(p), reinterpret_cast<raw_of<float, 16>>(v.raw));
#endif
    }

    static KILN_INLINE void stream_word(void* p, int word) {
        __builtin_ia32_movnti(static_cast<int*>(p), word);
    }

    static KILN_INLINE void stream_fence() { __builtin_ia32_sfence(); }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
#endif
