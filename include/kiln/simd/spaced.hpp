// Loads and stores whose lanes lie any number of bytes apart.
#pragma once

#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The lanes from `First`, each loaded into all of a register and then blended. A load of stored lanes would
/// wait for all of them to reach the cache.
template <class V, int First = 0, class Address>
KILN_INLINE V blended_entries(const Address& address_of) {
    if constexpr (sizeof(V) > 32) {
        using half = with_lanes<V, V::lanes / 2>;
        return join(blended_entries<half, First>(address_of),
                    blended_entries<half, First + half::lanes>(address_of));
    } else {
        return [&]<int... I>(std::integer_sequence<int, I...>) KILN_INLINE_LAMBDA {
            V all = leaves_of<V>::template load_in_all<V>(address_of(First));
            ((all = leaves_of<V>::template with_lane<I + 1>(
                  all, leaves_of<V>::template load_in_all<V>(address_of(First + I + 1)))),
             ...);
            return all;
        }(std::make_integer_sequence<int, V::lanes - 1>{});
    }
}

/// Lanes from `First` on. Those past `count`, which is at least 1, repeat the last.
template <class V, int First = 0>
KILN_INLINE V read_spaced(const std::byte* p, index step, index count) {
    if constexpr (is_wide<V>) {
        using half = decltype(V::low);
        return {read_spaced<half, First>(p, step, count),
                read_spaced<half, First + half::lanes>(p, step, count)};
    } else if constexpr (lane_bytes<V> >= 4 && used_bytes<V> >= 32) {
        return blended_entries<V, First>(
            [&](index i) KILN_INLINE_LAMBDA { return p + (i < count ? i : count - 1) * step; });
    } else {
        const auto lane = [&](index i) KILN_INLINE_LAMBDA {
            lane_of<V> x;
            __builtin_memcpy(&x, p + (i < count ? i : count - 1) * step, sizeof(x));
            return x;
        };
        return [&]<int... I>(std::integer_sequence<int, I...>) KILN_INLINE_LAMBDA {
            return V{decltype(V::raw){lane(First + I)...}};
        }(std::make_integer_sequence<int, V::lanes>{});
    }
}

/// `First`, and then one more in each lane.
template <class V, int First = 0>
KILN_INLINE V counted() {
    if constexpr (is_wide<V>) {
        return {counted<decltype(V::low), First>(), counted<decltype(V::low), First + V::lanes / 2>()};
    } else {
        return {lane_numbers<V>(std::make_integer_sequence<int, V::lanes>{}).raw + First};
    }
}

/// The first `count` lanes.
template <class V>
KILN_INLINE void write_spaced(std::byte* p, index step, V v, index count) {
    unsigned_of<lane_bytes<V>> lanes[V::lanes];
    write(lanes, v);
    if constexpr (V::lanes <= 4) {
#pragma GCC unroll 4
        for (int i = 0; i < V::lanes; ++i)
            if (i < count) __builtin_memcpy(p + i * step, lanes + i, sizeof(*lanes));
    } else {
        for (index i = 0; i < count; ++i) __builtin_memcpy(p + i * step, lanes + i, sizeof(*lanes));
    }
}

/// The first `count` lanes, of whole words, past the cache and at any alignment.
template <class V>
KILN_INLINE void stream_first(std::byte* p, V v, index count) {
    constexpr index words_in_lane = lane_bytes<V> / sizeof(int);
    int words[V::lanes * words_in_lane];
    write(words, v);
    for (index i = 0; i < count * words_in_lane; ++i)
        leaves_of<V>::stream_word(p + i * sizeof(int), words[i]);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
