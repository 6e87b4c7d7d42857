// Loads whose lanes lie a small, constant number of elements apart, and lanes that are repeated over a pixel.
#pragma once

#include "kiln/simd/permute.hpp"
#include "kiln/simd/pixels.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <int Lanes>
constexpr int counted_down(int i) {
    return Lanes - 1 - i % Lanes;
}

template <class V>
KILN_INLINE V reversed(V v) {
    if constexpr (is_wide<V>)
        return {reversed(v.high), reversed(v.low)};
    else
        return shuffle<V, counted_down<V::lanes>>(v, v);
}

/// The second register starts one element early.
template <int Lanes, int Room>
constexpr int every_second(int i) {
    const int own = i % Lanes * 2;
    return own < Lanes ? own : own - Lanes + 1 + Room;
}

/// Every third lane of two registers, as far as they reach.
template <int Lanes, int Room>
constexpr int every_third(int i) {
    const int own = 3 * i % (2 * Lanes);
    return own < Lanes ? own : own - Lanes + Room;
}

/// Those, and then the rest from a third register, which starts two elements early.
template <int Lanes, int Room>
constexpr int with_last_thirds(int i) {
    const int own = i % Lanes;
    return 3 * own < 2 * Lanes ? own : 3 * own - 2 * Lanes + 2 + Room;
}

/// Every `Step`th element, of which the last is the last that is read.
template <class V, int Step>
KILN_INLINE V read_every(const std::byte* p) {
    if constexpr (V::lanes == 1) {
        return read<V>(p);
    } else if constexpr (Step == 2 && shuffles_whole<V>) {
        return shuffle<V, every_second<V::lanes, register_lanes<V>>>(
            read<V>(p), read<V>(p + used_bytes<V> - lane_bytes<V>));
    } else if constexpr (Step == 2 && alternates_in_halves<V>) {
        return alternate_lanes<0, 1>(read<V>(p), read<V>(p + used_bytes<V> - lane_bytes<V>));
    } else if constexpr (Step == 3 && shuffles_whole<V> && V::lanes >= 4) {
        const V most =
            shuffle<V, every_third<V::lanes, register_lanes<V>>>(read<V>(p), read<V>(p + used_bytes<V>));
        return shuffle<V, with_last_thirds<V::lanes, register_lanes<V>>>(
            most, read<V>(p + 2 * used_bytes<V> - 2 * lane_bytes<V>));
    } else if constexpr (Step == 4 && shuffles_whole<V> && V::lanes >= 4) {
        const std::byte* const rest = p + 2 * used_bytes<V> - 3 * lane_bytes<V>;
        const V first = weave<V>::template pick<0>(read<V>(p), read<V>(p + used_bytes<V>));
        const V second = weave<V>::template pick<1>(read<V>(rest), read<V>(rest + used_bytes<V>));
        return shuffle<V, every_second<V::lanes, register_lanes<V>>>(first, second);
    } else {
        using half = with_lanes<V, V::lanes / 2>;
        return join(
            read_channel<half, Step, 0>(p),
            read_channel<half, Step, Step - 1>(p + Step * used_bytes<half> - (Step - 1) * lane_bytes<V>));
    }
}

/// The first `count` elements from the last to the first, and then zeros.
template <class V>
KILN_INLINE V read_first_reversed(const std::byte* p, index count) {
    if constexpr (has_masked_moves<V> && has_permute<V> && used_bytes<V> == sizeof(V)) {
        using permute = permute_of<V>;
        using order = typename permute::type;
        constexpr int parts = order::lanes / V::lanes;
        // An order below zero wraps round, to a lane that was not loaded.
        const auto place = counted<order>().raw;
        const order from{static_cast<lane_of<order>>((count - 1) * parts) - place + place % parts * 2};
        return as<V>(permute::pick(
            from, as<order>(simd::load_first<V>(reinterpret_cast<const lane_of<V>*>(p), count))));
    } else {
        std::byte padded[used_bytes<V>];
        write(padded, V{});
        copy_short(padded + used_bytes<V> - count * lane_bytes<V>, p, count * lane_bytes<V>);
        return reversed(read<V>(padded));
    }
}

/// `Step` is -1, or from 2 to 4. It reads nothing beyond the first `count` lanes' elements.
template <class V, int Step>
KILN_INLINE V read_stepped(const std::byte* p, index count) {
    if constexpr (Step < 0) {
        p -= (count - 1) * lane_bytes<V>;
        return count == V::lanes ? reversed(read<V>(p)) : read_first_reversed<V>(p, count);
    } else {
        if (count == V::lanes) return read_every<V, Step>(p);
        const index bytes = ((count - 1) * Step + 1) * lane_bytes<V>;
        if constexpr (has_partial_moves<V>) {
            return read_channel<V, Step, 0, true>(p, bytes);
        } else {
            std::byte padded[Step * used_bytes<V>];
            return read_channel<V, Step, 0>(pad_with_zeros(padded, sizeof(padded), p, bytes));
        }
    }
}

/// The register that holds lane `Lane`.
template <int Lane, class V>
KILN_INLINE auto register_with(V v) {
    if constexpr (!is_wide<V>)
        return v;
    else if constexpr (Lane < V::lanes / 2)
        return register_with<Lane>(v.low);
    else
        return register_with<Lane - V::lanes / 2>(v.high);
}

template <int Times, int First, int Lanes>
constexpr int lane_repeated(int i) {
    return (First + i) / Times % Lanes;
}

/// The lanes from `First` on, of a row that has each lane of `v` so many `Times`.
template <int Times, int First, class R, class V>
KILN_INLINE R repeated_lanes(V v) {
    if constexpr (is_wide<R>) {
        using half = decltype(R::low);
        return {repeated_lanes<Times, First, half>(v), repeated_lanes<Times, First + half::lanes, half>(v)};
    } else {
        const auto from = register_with<First / Times>(v);
        // g++ would take a shuffle of a short register to a long one through the stack.
        const R whole = resized<R::lanes>(from);
        return shuffle<R, lane_repeated<Times, First, decltype(from)::lanes>>(whole, whole);
    }
}

/// All ones in the lanes of one channel.
template <class V, int Channels, int Channel, int First = 0>
KILN_INLINE V ones_in_channel() {
    if constexpr (is_wide<V>) {
        using half = decltype(V::low);
        return {ones_in_channel<half, Channels, Channel, First>(),
                ones_in_channel<half, Channels, Channel, First + half::lanes>()};
    } else {
        return []<int... I>(std::integer_sequence<int, I...>) KILN_INLINE_LAMBDA {
            return V{
                decltype(V::raw){static_cast<lane_of<V>>((First + I) % Channels == Channel ? -1 : 0)...}};
        }(std::make_integer_sequence<int, register_lanes<V>>{});
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
