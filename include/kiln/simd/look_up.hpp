#pragma once

#include "kiln/simd/arithmetic.hpp"
#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The entries of a table that `indices` name, once they are clamped to it. They are read one at a time: many
/// processors' gather instructions are slower than that.
template <class V, bool CountsFromEnd, class Indices>
KILN_INLINE V look_up(Indices indices, const std::byte* table, index stride, index last) {
    using I = lane_of<Indices>;
    using U = unsigned_of<sizeof(I)>;
    constexpr std::uint64_t most = static_cast<U>(~U{0}) >> (std::is_signed_v<I> ? 1 : 0);
    constexpr bool has_negatives = CountsFromEnd && std::is_signed_v<I>;
    const auto limit = static_cast<std::uint64_t>(last);
    const auto highest = static_cast<I>(limit < most ? limit : most);
    if constexpr (std::is_signed_v<I>)
        indices = simd::maximum(indices, simd::splat<Indices>(static_cast<I>(has_negatives ? ~highest : 0)));
    std::conditional_t<has_negatives, I, U> clamped[V::lanes];
    write(clamped, simd::minimum(indices, simd::splat<Indices>(highest)));
    unsigned_of<lane_bytes<V>> found[V::lanes];
    // Or the compiler takes each index out of its vector, and puts each entry into one.
    asm("" : "+m"(clamped));
#pragma GCC unroll 8
    for (int i = 0; i < V::lanes; ++i) {
        unsigned_of<lane_bytes<V>> entry;
        auto at = static_cast<index>(clamped[i]);
        // Not in the lanes, which may be too narrow for the table's length.
        if constexpr (has_negatives) at += at >> 63 & (last + 1);
        __builtin_memcpy(&entry, table + at * stride, sizeof(entry));
        asm("" : "+r"(entry));
        found[i] = entry;
    }
    return read<V>(found);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
