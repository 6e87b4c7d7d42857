// A load whose words are taken in any order from a short stretch of memory.
#pragma once

#include "kiln/simd/permute.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Calls `f` with a function that loads from an address. Its word `i` is word `order[i]` of the stretch
/// there, which has so many `words`: two registers' at most.
template <class Isa, class F>
KILN_INLINE void with_picked_load(const std::int32_t* order, [[maybe_unused]] index words, const F& f) {
    using V = simd::vec<std::int32_t, Isa::bytes / 4, Isa>;
    if constexpr (requires { typename word_permute<Isa>::type; }) {
        const auto part = [&](const std::byte* from, index count) KILN_INLINE_LAMBDA {
            return simd::load_first<V>(reinterpret_cast<const std::int32_t*>(from), count);
        };
        if (words <= V::lanes)
            f([&](const std::byte* from)
                  KILN_INLINE_LAMBDA { return word_permute<Isa>::pick(read<V>(order), part(from, words)); });
        else
            f([&](const std::byte* from) KILN_INLINE_LAMBDA {
                return word_permute<Isa>::pick(read<V>(order), read<V>(from),
                                               part(from + sizeof(V), words - V::lanes));
            });
    } else {
        f([&](const std::byte* from) KILN_INLINE_LAMBDA {
            std::int32_t picked[V::lanes];
#pragma GCC unroll 16
            for (int i = 0; i < V::lanes; ++i)
                __builtin_memcpy(picked + i, from + order[i] * sizeof(*picked), sizeof(*picked));
            return read<V>(picked);
        });
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
