// A 64-byte load that is not aligned always crosses a cache line, and takes as long as several that are. So a
// stencil's neighbouring taps are cut from a few loads that they share.
#pragma once

#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Only whole words are cut quickly, so narrow elements gain only if the taps span several.
template <class V, int Span>
inline constexpr bool shares_taps = std::is_same_v<typename V::isa, simd::avx512> && used_bytes<V> >= 64 &&
                                    (lane_bytes<V> >= 4 || Span * lane_bytes<V> >= 12);

/// The elements from `First`, where those up to `Last` can start a register, and `Middle` is likely aligned.
template <class V, int First, int Middle, int Last>
KILN_INLINE V read_tap(const std::byte* row) {
    if constexpr (is_wide<V>) {
        using half = decltype(V::low);
        return {read_tap<half, First, Middle, Last>(row),
                read_tap<half, First + half::lanes, Middle, Last>(row)};
    } else {
        constexpr int below = First - (First - Middle % V::lanes + V::lanes) % V::lanes;
        constexpr int low = below < 0 ? 0 : below, high = below + V::lanes < Last ? below + V::lanes : Last;
        if constexpr (First == low || First == high)
            return read<V>(row + First * lane_bytes<V>);
        else
            return [&]<int... I>(std::integer_sequence<int, I...>) KILN_INLINE_LAMBDA {
                return V{__builtin_shufflevector(
                    read<V>(row + low * lane_bytes<V>).raw, read<V>(row + high * lane_bytes<V>).raw,
                    (First - low + I < V::lanes ? First - low + I : First - high + I + V::lanes)...)};
            }(std::make_integer_sequence<int, V::lanes>{});
    }
}

/// The tap that is `First` elements into a row, of those up to `Span`. Narrow taps share loads with those
/// that start as far into a word.
template <class V, int First, int Span>
KILN_INLINE V read_tap_of(const std::byte* row) {
    if constexpr (lane_bytes<V> >= 4) {
        return read_tap<V, First, Span / 2, Span + V::lanes - V::isa::bytes / lane_bytes<V>>(row);
    } else {
        using words = simd::vec<std::uint32_t, used_bytes<V> / 4, typename V::isa>;
        constexpr int at = First * lane_bytes<V>, skew = at % 4, span = (Span * lane_bytes<V> - skew) / 4;
        return as<V>(read_tap_of<words, at / 4, span>(row + skew));
    }
}

template <int Offset, int Gap, int Lanes>
constexpr int lane_between(int i) {
    return i % 4 + Offset < 4 ? i + Offset : Lanes + i + Offset - Gap;
}

/// The lanes of a row from `Offset` on, given those from 0 and from `Gap`. That is at most 4, so no lane
/// leaves its four.
template <int Offset, int Gap, class V>
KILN_INLINE V slid_between(V first, V later) {
    if constexpr (is_wide<V>)
        return {slid_between<Offset, Gap>(first.low, later.low),
                slid_between<Offset, Gap>(first.high, later.high)};
    else
        return shuffle<V, lane_between<Offset, Gap, register_lanes<V>>>(first, later);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
