// Loads one channel of adjacent pixels as a vector, and stores a vector for each channel as pixels.
#pragma once

#include "kiln/simd/memory.hpp"
#include "kiln/util/index_math.hpp"
#include "kiln/util/unrolled.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Whether one shuffle reaches every lane of `V`. Other vectors are taken in halves.
template <class V>
inline constexpr bool shuffles_whole =
    !is_wide<V> && (used_bytes<V> <= 16 || leaves_of<V>::template permutes_whole<lane_bytes<V>>);

/// Whether `alternate_lanes` can take a vector that no one shuffle reaches all of.
template <class V>
inline constexpr bool alternates_in_halves =
    !is_wide<V> && !shuffles_whole<V> && used_bytes<V> == 32 && leaves_of<V>::picks_bytes;

/// Every second lane of `a` from `A`, and then of `b` from `B`. Each 16 bytes are sorted into their even and
/// their odd lanes first.
template <int A, int B, class V>
KILN_INLINE V alternate_lanes(V a, V b) {
    using quarters = simd::vec<std::uint64_t, 4, typename V::isa>;
    constexpr std::uint64_t even = lane_bytes<V> == 1 ? 0x0E0C0A0806040200 : 0x0D0C090805040100,
                            odd = even + lane_bytes<V> * 0x0101010101010101;
    const quarters order{{even, odd, even, odd}};
    const auto x = leaves_of<V>::pick_bytes(as<quarters>(a), order).raw,
               y = leaves_of<V>::pick_bytes(as<quarters>(b), order).raw;
    const auto mixed = __builtin_shufflevector(x, y, A, 4 + B, 2 + A, 6 + B);
    return as<V>(quarters{__builtin_shufflevector(mixed, mixed, 0, 2, 1, 3)});
}

/// Shuffles among two or three vectors that are laid end to end.
template <class V, class Lanes = std::make_integer_sequence<int, register_lanes<V>>>
struct weave;

template <class V, int... I>
struct weave<V, std::integer_sequence<int, I...>> {
    static constexpr int lanes = V::lanes, second = register_lanes<V>;

    /// Every second element, from `First`.
    template <int First>
    static KILN_INLINE V pick(V a, V b) {
        // AVX2 has no shuffle of two whole registers, but one within their halves and one of quarters.
        if constexpr (V::isa::bytes == 32 && used_bytes<V> == 32 && lanes == 8) {
            const auto x = raw_of<float, 32>(a.raw), y = raw_of<float, 32>(b.raw);
            const auto mixed = raw_of<double, 32>(
                __builtin_shufflevector(x, y, (First + I % 2 * 2 + I / 2 % 2 * 8 + I / 4 * 4)...));
            return {decltype(V::raw)(__builtin_shufflevector(mixed, mixed, 0, 2, 1, 3))};
        }
        return {__builtin_shufflevector(a.raw, b.raw, lane_at((2 * I + First) % (2 * lanes))...)};
    }

    /// Every `Ways`th of so many vectors, which are odd in number. So those lie in different lanes of each.
    template <int First, int Ways, int... K, class Part>
    static KILN_INLINE V pick_odd(const Part& part, std::integer_sequence<int, K...>) {
        V mixed = part(0);
        ((mixed = with_lanes_of<Ways, K + 1, First>(mixed, part(K + 1))), ...);
        return {__builtin_shufflevector(mixed.raw, mixed.raw, ((Ways * I + First) % lanes)...)};
    }

    /// Vector number `Part` of those that the inputs make when their elements take turns.
    template <int Part>
    static KILN_INLINE V merge(V a, V b) {
        return {__builtin_shufflevector(a.raw, b.raw, ((Part * lanes + I % lanes) / 2 + I % 2 * second)...)};
    }

    /// The same for an odd number of inputs.
    template <int Part, int Ways, int... K, class Input>
    static KILN_INLINE V merge_odd(const Input& input, std::integer_sequence<int, K...>) {
        V mixed = spread<Ways, 0>(input(0));
        ((mixed = with_lanes_of<Ways, Part, K + 1>(mixed, spread<Ways, K + 1>(input(K + 1)))), ...);
        return mixed;
    }

private:
    static constexpr int lane_at(int i) { return i < lanes ? i : i - lanes + second; }

    /// Takes from `b` the lanes that hold a `Channel` in vector number `Part` of the pixels.
    template <int Ways, int Part, int Channel>
    static KILN_INLINE V with_lanes_of(V a, V b) {
        return {
            __builtin_shufflevector(a.raw, b.raw, (I + ((Part * lanes + I) % Ways == Channel) * second)...)};
    }

    /// Moves each element to the lane that it will have among the pixels.
    template <int Ways, int Channel>
    static KILN_INLINE V spread(V v) {
        constexpr int inverse = [] {
            int n = 0;
            while (n * Ways % lanes != 1 % lanes) ++n;
            return n;
        }();
        return {__builtin_shufflevector(v.raw, v.raw, ((I + Ways * lanes - Channel) * inverse % lanes)...)};
    }
};

/// How many vectors are woven together at the last step.
constexpr int ways_of(int channels) { return channels % 2 == 0 ? 2 : channels % 3 == 0 ? 3 : channels; }

/// The lanes of `V` that lie within `bytes`, which may be negative.
template <class V>
KILN_INLINE index lanes_within(index bytes) {
    return lesser_of(greater_of(bytes, 0), used_bytes<V>) / lane_bytes<V>;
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
    } else if constexpr (!shuffles_whole<V> &&
                         !(alternates_in_halves<V> && (Channels & (Channels - 1)) == 0)) {
        using half = with_lanes<V, V::lanes / 2>;
        constexpr int skip = Channels * used_bytes<half>;
        return join(read_channel<half, Channels, Channel, IsPartial>(p, bytes),
                    read_channel<half, Channels, Channel, IsPartial>(p + skip, bytes - skip));
    } else {
        // Each part holds the channels that are equal to this one modulo `rest`.
        constexpr int ways = ways_of(Channels), rest = Channels / ways, skip = rest * used_bytes<V>;
        const auto part = [&](int i) KILN_INLINE_LAMBDA {
            return read_channel<V, rest, Channel % rest, IsPartial>(p + i * skip, bytes - i * skip);
        };
        if constexpr (alternates_in_halves<V>)
            return alternate_lanes<Channel / rest, Channel / rest>(part(0), part(1));
        else if constexpr (ways == 2)
            return weave<V>::template pick<Channel / rest>(part(0), part(1));
        else
            return weave<V>::template pick_odd<Channel / rest, ways>(
                part, std::make_integer_sequence<int, ways - 1>{});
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

/// Copies the last few pixels of a row to where a whole vector of them can be read.
KILN_ABI __attribute__((noinline)) inline const std::byte* pad_with_zeros(std::byte* to, index room,
                                                                          const std::byte* from,
                                                                          index bytes) {
    __builtin_memset(to, 0, static_cast<std::size_t>(room));
    copy_short(to, from, bytes);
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

/// Writes nothing past `bytes`. `streams` is as in `simd::stream`.
template <class V, int... C>
KILN_INLINE void write_pixels(std::byte* p, const V* channels, bool streams,
                              std::integer_sequence<int, C...> all, index bytes) {
    constexpr int count = sizeof...(C);
    if constexpr (!shuffles_whole<V>) {
        using half = with_lanes<V, V::lanes / 2>;
        const half low[] = {low_half(channels[C])...};
        write_pixels(p, low, streams, all, bytes);
        const half high[] = {high_half(channels[C])...};
        write_pixels(p + count * used_bytes<half>, high, streams, all, bytes - count * used_bytes<half>);
    } else {
        const V parts[] = {merged_part<count, 1, C>(channels)...};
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
