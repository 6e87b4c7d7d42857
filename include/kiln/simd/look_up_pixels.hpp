// The pixels of a table that a vector of indices names, as a vector for each channel.
#pragma once

#include "kiln/simd/look_up.hpp"
#include "kiln/util/unrolled.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Lane `i` of each four takes `Run` lanes of `a` and of `b` in turn, from their `Half`.
template <int Lanes, int Run, int Half>
constexpr int lane_of_turns(int i) {
    return i / 4 * 4 + 2 * Half + (Run == 1 ? i % 4 / 2 : i % 2) + i / Run % 2 * Lanes;
}

/// The pixels of every fourth lane from `at`, each in four lanes.
template <class V, int Channels, class Address>
KILN_INLINE V read_fourths(const Address& address, int at) {
    if constexpr (V::lanes > 4) {
        using half = with_lanes<V, V::lanes / 2>;
        return join(read_fourths<half, Channels>(address, at),
                    read_fourths<half, Channels>(address, at + half::lanes));
    } else if constexpr (Channels == 4) {
        return read<V>(address(at));
    } else {
        const std::byte* const pixel = address(at);
        V own{read<with_lanes<V, 2>>(pixel).raw};
        if constexpr (Channels == 3) own.raw[2] = read<with_lanes<V, 1>>(pixel + 8).raw[0];
        return own;
    }
}

/// Two channels of eight bytes, from `offset`, of the pixels of every other lane from `at`.
template <class V, class Address>
KILN_INLINE V read_pairs(const Address& address, int at, int offset) {
    if constexpr (V::lanes > 2) {
        using half = with_lanes<V, V::lanes / 2>;
        return join(read_pairs<half>(address, at, offset),
                    read_pairs<half>(address, at + half::lanes, offset));
    } else {
        return read<V>(address(at) + offset);
    }
}

template <int Lanes, int Place>
constexpr int lane_of_pairs(int i) {
    return i / 2 * 2 + Place + i % 2 * Lanes;
}

template <int Channels, class V, class Address>
KILN_INLINE void read_pixels(V* to, const Address& address, int first) {
    if constexpr (is_wide<V>) {
        decltype(V::low) low[4], high[4];
        read_pixels<Channels>(low, address, first),
            read_pixels<Channels>(high, address, first + V::lanes / 2);
        for_each_below<Channels>(Channels, [&](int c) KILN_INLINE_LAMBDA { to[c] = {low[c], high[c]}; });
    } else if constexpr (lane_bytes<V> == 8) {
        for_each_below<(Channels + 1) / 2>((Channels + 1) / 2, [&](int pair) KILN_INLINE_LAMBDA {
            // A third channel is read with the second.
            const int c = 2 * pair + 1 < Channels ? 2 * pair : 1;
            const V even = read_pairs<V>(address, first, 8 * c),
                    odd = read_pairs<V>(address, first + 1, 8 * c);
            to[c] = shuffle<V, lane_of_pairs<V::lanes, 0>>(even, odd);
            to[c + 1] = shuffle<V, lane_of_pairs<V::lanes, 1>>(even, odd);
        });
    } else {
        V rows[4], pairs[4];
        for_each_below<4>(
            4, [&](int i) KILN_INLINE_LAMBDA { rows[i] = read_fourths<V, Channels>(address, first + i); });
        for_each_below<2>(2, [&](int i) KILN_INLINE_LAMBDA {
            pairs[i] = shuffle<V, lane_of_turns<V::lanes, 1, 0>>(rows[2 * i], rows[2 * i + 1]);
            pairs[2 + i] = shuffle<V, lane_of_turns<V::lanes, 1, 1>>(rows[2 * i], rows[2 * i + 1]);
        });
        for_each_below<2>(2, [&](int i) KILN_INLINE_LAMBDA {
            to[2 * i] = shuffle<V, lane_of_turns<V::lanes, 2, 0>>(pairs[2 * i], pairs[2 * i + 1]);
            to[2 * i + 1] = shuffle<V, lane_of_turns<V::lanes, 2, 1>>(pairs[2 * i], pairs[2 * i + 1]);
        });
    }
}

/// As `look_up`, for each of the adjacent channels, which have four or eight bytes. `to` has room for four.
template <int Channels, bool CountsFromEnd, class V, class Indices>
KILN_INLINE void look_up_pixels(V* to, Indices given, const std::byte* table, index stride, index last) {
    constexpr bool has_negatives = CountsFromEnd && std::is_signed_v<lane_of<Indices>>;
    using Words = unsigned_vec<with_lanes<V, register_lanes<V>>>;
    Words found[4] = {};
    if (__builtin_expect(last >= 0, 1)) {
        using Offsets = rebind<index, V>;
        Offsets at = simd::cast<index>(clamped_indices<has_negatives>(given, last));
        if constexpr (has_negatives)
            at = simd::add(at, zero_unless(simd::less(at, Offsets{}), simd::splat<Offsets>(last + 1)));
        index offsets[V::lanes];
        write(offsets, simd::multiply(at, simd::splat<Offsets>(stride)));
        asm("" : "+m"(offsets));  // See `look_up_singly`.
        const auto address = [&](int lane) KILN_INLINE_LAMBDA { return table + offsets[lane % V::lanes]; };
        read_pixels<Channels>(found, address, 0);
    }
    for_each_below<Channels>(Channels,
                             [&](int c) KILN_INLINE_LAMBDA { to[c] = as<V>(resized<V::lanes>(found[c])); });
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
