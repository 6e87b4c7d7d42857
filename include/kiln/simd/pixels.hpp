// Loads one channel of adjacent pixels as a vector, and stores a vector for each channel as pixels.
#pragma once

#include "kiln/simd/weave.hpp"
#include "kiln/util/index_math.hpp"
#include "kiln/util/unrolled.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// How many vectors are woven together at the last step.
constexpr int ways_of(int channels) { return channels % 2 == 0 ? 2 : channels % 3 == 0 ? 3 : channels; }

/// The lanes of `V` that lie within `bytes`, which may be negative.
template <class V>
KILN_INLINE index lanes_within(index bytes) {
    return lesser_of(greater_of(bytes, 0), used_bytes<V>) / lane_bytes<V>;
}

/// Of the spans that pixels fill, the one that is span `j` of vector `K` while they are woven, and the
/// inverse.
template <int Channels, int K>
constexpr int span_in_memory(int j) {
    return Channels * j + K;
}
template <int Channels, int Spans, int Part>
constexpr int woven_span(int j) {
    return (Spans * Part + j) % Channels * Spans + (Spans * Part + j) / Channels;
}

/// One channel of the pixels that fill as many `vectors`.
template <class V, int Channels, int Channel>
KILN_INLINE V parted_channel(const V* vectors) {
    if constexpr (Channels == 1) {
        return *vectors;
    } else {
        // Each part holds the channels that are equal to this one modulo `rest`.
        constexpr int ways = ways_of(Channels), rest = Channels / ways;
        const auto part = [&](int i) KILN_INLINE_LAMBDA {
            return parted_channel<V, rest, Channel % rest>(vectors + i * rest);
        };
        if constexpr (ways == 2)
            return weave<V>::template pick<Channel / rest>(part(0), part(1));
        else
            return weave<V>::template pick_odd<Channel / rest, ways>(
                part, std::make_integer_sequence<int, ways - 1>{});
    }
}

/// If `IsPartial`, it reads nothing past `bytes`.
template <class V, int Channels, int Channel, bool IsPartial = false>
KILN_INLINE V read_channel(const std::byte* p, [[maybe_unused]] index bytes = 0) {
    if constexpr (Channels == 1 && IsPartial) {
        // Even with no lanes, a load from a page that is not mapped takes hundreds of cycles.
        return simd::load_first<V>(reinterpret_cast<const lane_of<V>*>(p + lesser_of(bytes, 0)),
                                   lanes_within<V>(bytes));
    } else if constexpr (Channels == 1) {
        return read<V>(p);
    } else if constexpr (!shuffles_whole<V> && spans_in<V> == 1) {
        using half = with_lanes<V, V::lanes / 2>;
        constexpr int skip = Channels * used_bytes<half>;
        return join(read_channel<half, Channels, Channel, IsPartial>(p, bytes),
                    read_channel<half, Channels, Channel, IsPartial>(p + skip, bytes - skip));
    } else {
        return [&]<int... K>(std::integer_sequence<int, K...>) KILN_INLINE_LAMBDA {
            const V whole[] = {
                read_channel<V, 1, 0, IsPartial>(p + K * used_bytes<V>, bytes - K * used_bytes<V>)...};
            if constexpr (spans_in<V> == 1) {
                return parted_channel<V, Channels, Channel>(whole);
            } else if constexpr (alternates_in_halves<V> && Channels == 2) {
                return alternate_lanes<Channel, Channel>(whole[0], whole[1]);
            } else {
                const V woven[] = {spans_from<V, span_in_memory<Channels, K>, Channels>::take(whole)...};
                return parted_channel<V, Channels, Channel>(woven);
            }
        }(std::make_integer_sequence<int, Channels>{});
    }
}

/// One channel of pixels of integers, in signed lanes that each held a whole pixel.
template <class V, int Channels, int Channel>
KILN_INLINE auto read_field(const std::byte* p) {
    using words = rebind<unsigned_of<Channels * lane_bytes<V>>, V>;
    constexpr int bits = 8 * lane_bytes<V>, above = bits * (Channels - 1 - Channel);
    const words all = read<words>(p);
    if constexpr (std::is_signed_v<lane_of<V>>)
        return signed_vec<words>{as<signed_vec<words>>(words{all.raw << above}).raw >> bits * (Channels - 1)};
    else
        return as<signed_vec<words>>(words{all.raw >> bits * Channel & static_cast<lane_of<V>>(-1)});
}

/// One channel of pixels of three bytes, in a register of `Words`. Each 16 bytes get four pixels, from two
/// loads that overlap and so read nothing past them.
template <class Words, int Channel, int... I>
KILN_INLINE Words read_third(const std::byte* p, std::integer_sequence<int, I...>) {
    using half = with_lanes<Words, Words::lanes / 2>;
    constexpr int overlap = half::lanes / 2;
    const Words both = join(read<half>(p), read<half>(p + 4 * (half::lanes - overlap)));
    constexpr std::uint32_t zeros = 0x80808000;
    if constexpr (Words::lanes == 8) {
        const Words order{{static_cast<int>(zeros + I % 4 * 3 + I / 4 * 4 + Channel)...}};
        return leaves_of<Words>::pick_bytes(both, order);
    } else {
        const Words order{{static_cast<int>(zeros + I % 4 * 3 + Channel)...}};
        const Words fours{__builtin_shufflevector(
            both.raw, both.raw, (I / 4 * 3 + I % 4 % 3 + (I < half::lanes ? 0 : overlap))...)};
        return leaves_of<Words>::pick_bytes(fours, order);
    }
}

/// Copies the last few pixels of a row to where a whole vector of them can be read. They lie so many
/// `unread` bytes on, in both places.
KILN_ABI __attribute__((noinline)) inline const std::byte* pad_with_zeros(std::byte* to, index room,
                                                                          const std::byte* from, index bytes,
                                                                          index unread = 0) {
    __builtin_memset(to, 0, static_cast<std::size_t>(room));
    copy_short(to + unread, from + unread, bytes);
    return to;
}

/// Vector number `Part` of the elements that `Count` channels make, which are `Step` apart from `of`.
template <int Count, int Step, int Part, class V>
KILN_INLINE V merged_part(const V* of) {
    if constexpr (Count == 1) {
        return *of;
    } else {
        constexpr int ways = ways_of(Count), rest = Count / ways;
        const auto input = [&](int i) KILN_INLINE_LAMBDA {
            return merged_part<rest, ways * Step, Part / ways>(of + i * Step);
        };
        if constexpr (ways == 2)
            return weave<V>::template merge<Part % 2>(input(0), input(1));
        else
            return weave<V>::template merge_odd<Part % ways, ways>(
                input, std::make_integer_sequence<int, ways - 1>{});
    }
}

template <int Count, int Part, class V>
KILN_INLINE V part_in_memory(const V* woven) {
    if constexpr (spans_in<V> > 1 && Count > 1)
        return spans_from<V, woven_span<Count, spans_in<V>, Part>, Count>::take(woven);
    else
        return woven[Part];
}

/// Writes nothing past `bytes`. `streams` is as in `simd::stream`.
template <class V, int... C>
KILN_INLINE void write_pixels(std::byte* p, const V* channels, bool streams,
                              std::integer_sequence<int, C...> all, index bytes) {
    constexpr int count = sizeof...(C);
    if constexpr (!shuffles_whole<V> && spans_in<V> == 1) {
        using half = with_lanes<V, V::lanes / 2>;
        const half low[] = {low_half(channels[C])...};
        write_pixels(p, low, streams, all, bytes);
        const half high[] = {high_half(channels[C])...};
        write_pixels(p + count * used_bytes<half>, high, streams, all, bytes - count * used_bytes<half>);
    } else {
        const V woven[] = {merged_part<count, 1, C>(channels)...};
        const V parts[] = {part_in_memory<count, C>(woven)...};
        auto* const to = reinterpret_cast<lane_of<V>*>(p);
        if (bytes < count * used_bytes<V>)
            ((bytes > C * used_bytes<V>
                  ? simd::store_first(to + C * V::lanes, parts[C], lanes_within<V>(bytes - C * used_bytes<V>))
                  : void()),
             ...);
        else if (is_rare(streams))
            (simd::stream(to + C * V::lanes, parts[C]), ...);
        else
            (simd::store(to + C * V::lanes, parts[C]), ...);
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
