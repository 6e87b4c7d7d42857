// One instruction on vectors.
#pragma once

#include "kiln/launch/locate.hpp"
#include "kiln/simd/look_up_pixels.hpp"
#include "kiln/simd/pattern.hpp"
#include "kiln/simd/prefix.hpp"
#include "kiln/simd/refined.hpp"
#include "kiln/simd/simd.hpp"
#include "kiln/simd/spaced.hpp"
#include "kiln/simd/spread.hpp"
#include "kiln/simd/stepped.hpp"
#include "kiln/simd/taps.hpp"
#include "kiln/util/unrolled.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// How a stage's values are held. A bool is a mask whose lanes have `MaskBytes`.
template <class Isa, int Lanes, int MaskBytes>
struct lane_format {
    using isa = Isa;
    using mask = simd::mask<MaskBytes, Lanes, Isa>;
    template <class T>
    using vec = simd::vec<T, Lanes, Isa>;
    /// The bits of f16 or bf16, as a type that says which.
    template <element E>
    struct halves {
        vec<std::uint16_t> bits;
    };
    template <element E>
    using in_memory = vec<std::conditional_t<E == element::boolean, std::uint8_t,
                                             std::conditional_t<is_half(E), std::uint16_t, type_of<E>>>>;
    template <element E>
    using value = std::conditional_t<E == element::boolean, mask,
                                     std::conditional_t<is_half(E), halves<E>, in_memory<E>>>;

    template <class V>
    static KILN_INLINE mask is_nonzero(const V& v) {
        return simd::mask_cast<MaskBytes>(simd::not_equal(v, V{}));
    }
    template <class V>
    static KILN_INLINE V zero_or_one(const mask& m) {
        const auto own = simd::mask_cast<sizeof(typename V::value_type)>(m);
        if constexpr (simd::float_vector<V>)
            return simd::where(own, simd::splat<V>(1), V{});
        else
            return simd::negate(lanewise::as<V>(own.bits));
    }

    template <element E>
    static KILN_INLINE value<E> from_memory(const in_memory<E>& v) {
        if constexpr (E == element::boolean)
            return is_nonzero(v);
        else if constexpr (is_half(E))
            return {v};
        else
            return v;
    }

    /// Bits, so that -ffast-math cannot doubt an infinity.
    template <element E>
    static KILN_INLINE value<E> repeat(std::uint64_t bits) {
        using V = in_memory<E>;
        return from_memory<E>(lanewise::splat_bits<V>(static_cast<lanewise::unsigned_of<bytes_of(E)>>(bits)));
    }

    /// A masked move is as quick as any, so it takes no test.
    template <class V>
    static KILN_INLINE bool is_whole(index count) {
        return (!lanewise::has_masked_moves<V> || lanewise::is_wide<V> || __builtin_constant_p(count)) &&
               count == Lanes;
    }

    /// One channel of `count` pixels.
    template <element E, int Channels = 1, int Channel = 0>
    static KILN_INLINE in_memory<E> read(const std::byte* from, index count) {
        using V = in_memory<E>;
        [[maybe_unused]] const index bytes = count * Channels * bytes_of(E);
        if constexpr (Channels == 1) {
            const auto* const p = reinterpret_cast<const typename V::value_type*>(from);
            return is_whole<V>(count) ? simd::load<V>(p) : simd::load_first<V>(p, count);
        } else if constexpr (lanewise::has_partial_moves<V>) {
            return count == Lanes ? lanewise::read_channel<V, Channels, Channel>(from)
                                  : lanewise::read_channel<V, Channels, Channel, true>(from, bytes);
        } else {
            std::byte padded[Channels * lanewise::used_bytes<V>];
            if (count != Lanes) from = lanewise::pad_with_zeros(padded, sizeof(padded), from, bytes);
            return lanewise::read_channel<V, Channels, Channel>(from);
        }
    }

    template <element E, int Channels = 1, int Channel = 0>
    static KILN_INLINE void load(value<E>& to, const std::byte* from, index count) {
        to = from_memory<E>(read<E, Channels, Channel>(from, count));
    }

    /// A whole vector of `From`s, cast to a wider type. Each may be one channel of a pixel that fits a word.
    template <element To, element From, int Channels, int Channel>
    static KILN_INLINE void load_widened(value<To>& to, const std::byte* from) {
        if constexpr (lanewise::is_wide<value<To>>) {
            using half = lane_format<Isa, Lanes / 2, MaskBytes>;
            half::template load_widened<To, From, Channels, Channel>(to.low, from);
            half::template load_widened<To, From, Channels, Channel>(
                to.high, from + Lanes / 2 * Channels * bytes_of(From));
        } else if constexpr (Channels == 3) {
            compute<ir::opcode::cast, To>(to, lanewise::read_third<vec<std::int32_t>, Channel>(
                                                  from, std::make_integer_sequence<int, Lanes>{}));
        } else if constexpr (Channels > 1) {
            compute<ir::opcode::cast, To>(to, lanewise::read_field<in_memory<From>, Channels, Channel>(from));
        } else {
            compute<ir::opcode::cast, To>(to, from_memory<From>(lanewise::read<in_memory<From>>(from)));
        }
    }

    /// One element for each of `count` pixels, in all of its channels. They fill one vector for each `Part`.
    template <element E, int Channels, int... Part>
    static KILN_INLINE void load_repeated(value<E>& to, const std::byte* from, index count, int part,
                                          std::integer_sequence<int, Part...>) {
        using V = lanewise::with_lanes<in_memory<E>, Lanes * sizeof...(Part) / Channels>;
        const auto* const p = reinterpret_cast<const typename V::value_type*>(from);
        const V each = count == V::lanes ? simd::load<V>(p) : simd::load_first<V>(p, count);
        in_memory<E> all{};
        ((part == Part ? void(all = lanewise::repeated_lanes<Channels, Part * Lanes, in_memory<E>>(each))
                       : void()),
         ...);
        to = from_memory<E>(all);
    }

    /// One channel of each pixel fills so many of the `count` lanes.
    template <element E, int Times, int Channels, int Channel>
    static KILN_INLINE void load_repeats(value<E>& to, const std::byte* from, index count) {
        using few = lane_format<Isa, (Lanes + Times - 1) / Times, MaskBytes>;
        const auto each =
            few::template read<E, Channels, Channel>(from, (count + Times - 1) >> __builtin_ctz(Times));
        to = from_memory<E>(lanewise::repeated_lanes<Times, 0, in_memory<E>>(each));
    }

    /// One element for each of so many `rows`, in all of its `columns`.
    template <element E>
    static KILN_INLINE void load_for_rows(value<E>& to, const std::byte* from, index rows,
                                          lanewise::lane_repeats columns) {
        using V = in_memory<E>;
        const V each = simd::load_first<V>(reinterpret_cast<const typename V::value_type*>(from), rows);
        to = from_memory<E>(lanewise::lanes_repeated(each, columns));
    }

    template <element E>
    static KILN_INLINE void load_spaced(value<E>& to, const std::byte* from, index step, index count) {
        to = from_memory<E>(lanewise::read_spaced<in_memory<E>>(from, step, count));
    }

    template <class V>
    static KILN_INLINE void count_from(V& to, index first, index step) {
        using T = typename V::value_type;
        to = simd::add(simd::splat<V>(static_cast<T>(first)),
                       simd::multiply(lanewise::counted<V>(), simd::splat<V>(static_cast<T>(step))));
    }

    template <element E, int Step>
    static KILN_INLINE void load_stepped(value<E>& to, const std::byte* from, index count) {
        to = from_memory<E>(lanewise::read_stepped<in_memory<E>, Step>(from, count));
    }

    /// Lane `i` takes element `Place(Part * Lanes + i)` of a run of `Total`. Only `count` of them may be
    /// read: the last if `IsReversed`, and else the first.
    template <element E, auto Place, int Total, bool IsReversed, int... Part>
    static KILN_INLINE void load_pattern(value<E>& to, const std::byte* from, index count, int part,
                                         std::integer_sequence<int, Part...>) {
        using V = in_memory<E>;
        using enum lanewise::readable;
        constexpr auto cut = IsReversed ? from_edge : before_edge;
        constexpr index least = lanewise::least_readable<V>(cut);
        constexpr bool is_in_place = least <= Lanes * bytes_of(E) && least < Total * bytes_of(E);
        const index bytes = count * bytes_of(E), unread = IsReversed ? Total * bytes_of(E) - bytes : 0;
        [[maybe_unused]] std::byte padded[Total * bytes_of(E)];
        const bool is_padded = count != Total && (!is_in_place || (least > 0 && is_rare(bytes < least)));
        if (is_padded) from = lanewise::pad_with_zeros(padded, sizeof(padded), from, bytes, unread);
        const bool is_all =
            !is_in_place || is_padded ||
            ((least > 0 || !lanewise::has_masked_moves<V> || __builtin_constant_p(count)) && count == Total);
        const auto take = [&]<int First>(std::integral_constant<int, First>) KILN_INLINE_LAMBDA {
            using pattern = lanewise::lane_pattern<V, Place, Total, First>;
            to = from_memory<E>(is_all ? pattern::template load<all>(from, 0)
                                       : pattern::template load<(is_in_place ? cut : all)>(
                                             from, IsReversed ? unread : bytes));
        };
        ((part == Part ? take(std::integral_constant<int, Part * Lanes>{}) : void()), ...);
    }

    /// True in the lanes of one channel, where the first lane holds channel `first`.
    template <int Channels, int Channel, int... First>
    static KILN_INLINE mask lanes_of_channel(int first, std::integer_sequence<int, First...>) {
        mask own{};
        ((first == First
              ? void(own.bits = lanewise::ones_in_channel<decltype(own.bits), Channels, Channel, First>())
              : void()),
         ...);
        return own;
    }

    /// Each hexadecimal digit of `Order`, from the lowest, names a lane of `a`, or counts on into `b`.
    template <word Order, class V>
    static KILN_INLINE V shuffled(const V& a, const V& b) {
        if constexpr (simd::vector<V>)
            return lanewise::shuffle<V, lane_named<Order, lanewise::register_lanes<V>>>(a, b);
        else
            return {shuffled<Order>(a.bits, b.bits)};
    }

    template <word Order, int Room>
    static constexpr int lane_named(int i) {
        const int lane = Order >> i % Lanes * 4 & 15;
        return lane / Lanes * Room + lane % Lanes;
    }

    /// The tap that is `First` elements into a row, of those up to `Span`.
    template <element E, int First, int Span>
    static KILN_INLINE void load_tap(value<E>& to, const std::byte* row) {
        to = from_memory<E>(lanewise::read_tap_of<in_memory<E>, First, Span>(row));
    }

    template <element E, element Index, bool CountsFromEnd, int PixelBytes>
    static KILN_INLINE void look_up(value<E>& to, const value<Index>& indices, const value<Index>& alike,
                                    const std::byte* table, index stride, index last, index count) {
        constexpr int bytes = PixelBytes > 0 ? PixelBytes : bytes_of(E);
        to = from_memory<E>(lanewise::look_up<in_memory<E>, CountsFromEnd, bytes>(indices, alike, table,
                                                                                  stride, last, count));
    }

    /// Every lane has the same index.
    template <element E, element Index, bool CountsFromEnd, int PixelBytes>
    static KILN_INLINE void load_entry(value<E>& to, const value<Index>& indices, const std::byte* table,
                                       index stride, index last) {
        lanewise::unsigned_of<bytes_of(E)> bits = 0;
        if (index at = 0; lanewise::find_first_entry<CountsFromEnd>(indices, last, at))
            __builtin_memcpy(&bits, table + at * stride, PixelBytes > 0 ? PixelBytes : bytes_of(E));
        to = repeat<E>(bits);
    }

    /// The same, where the lanes run along the row that it names.
    template <element E, element Index, bool CountsFromEnd>
    static KILN_INLINE void load_row(value<E>& to, const value<Index>& indices, const std::byte* table,
                                     index stride, index last, index step, index count) {
        using V = in_memory<E>;
        index at = 0;
        const bool exists = lanewise::find_first_entry<CountsFromEnd>(indices, last, at);
        const std::byte* const row = table + at * stride;
        if (is_usual(exists && step == bytes_of(E))) return load<E>(to, row, count);
        lanewise::unsigned_of<bytes_of(E)> found[Lanes] = {};
#pragma GCC unroll 1
        for (index i = 0; i < count && exists; ++i) __builtin_memcpy(found + i, row + i * step, bytes_of(E));
        to = from_memory<E>(lanewise::read<V>(found));
    }

    template <element E>
    static KILN_INLINE in_memory<E> to_memory(const value<E>& v) {
        if constexpr (E == element::boolean)
            return zero_or_one<in_memory<E>>(v);
        else if constexpr (is_half(E))
            return v.bits;
        else
            return v;
    }

    template <element E, class... Channels>
    static KILN_INLINE void store_pixels(std::byte* to, index count, bool streams, const Channels&... from) {
        using V = in_memory<E>;
        constexpr int channels = sizeof...(from);
        const V all[] = {to_memory<E>(from)...};
        constexpr std::make_integer_sequence<int, channels> each;
        const index bytes = count * channels * bytes_of(E);
        if constexpr (lanewise::has_partial_moves<V>) {
            lanewise::write_pixels(to, all, streams, each, count == Lanes ? endless : bytes);
        } else {
            std::byte padded[channels * lanewise::used_bytes<V>];
            lanewise::write_pixels(count == Lanes ? to : padded, all, streams, each, endless);
            if (count != Lanes) lanewise::copy_short(to, padded, bytes);
        }
    }

    /// Only a whole vector `streams`.
    template <element E>
    static KILN_INLINE void store(std::byte* to, const value<E>& from, index count, bool streams) {
        const in_memory<E> v = to_memory<E>(from);
        auto* const p = reinterpret_cast<typename in_memory<E>::value_type*>(to);
        if (is_rare(streams))
            simd::stream(p, v);
        else if (is_whole<in_memory<E>>(count))
            simd::store(p, v);
        else
            simd::store_first(p, v, count);
    }

    template <class V>
    static KILN_INLINE void hide(V& v) {
        if constexpr (lanewise::is_wide<V>)
            hide(v.low), hide(v.high);
        else
            v = lanewise::leaves_of<V>::opaque(v);
    }

    template <ir::opcode Code, class A, class... Rest>
    static KILN_INLINE auto apply(const A& a, const Rest&... rest) {
#define KILN_ROW(name, operands, cost) \
    if constexpr (Code == ir::opcode::name) return simd::name(a, rest...);
        KILN_PRIMITIVES(KILN_ROW)
        KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
    }

    template <ir::opcode Code, element To, class A, class... Rest>
    static KILN_INLINE void compute(value<To>& to, const A& a, const Rest&... rest) {
        using enum ir::opcode;
        if constexpr (Code == cast || Code == saturate) {
            if constexpr (std::is_same_v<A, value<To>>)
                to = a;
            else if constexpr (To == element::f16)
                to.bits = lanewise::to_f16(a);
            else if constexpr (To == element::bf16)
                to.bits = lanewise::to_bf16(a);
            else if constexpr (std::is_same_v<A, halves<element::f16>>)
                to = lanewise::from_f16(a.bits);
            else if constexpr (std::is_same_v<A, halves<element::bf16>>)
                to = lanewise::from_bf16(a.bits);
            else if constexpr (To == element::boolean)
                to = is_nonzero(a);
            else if constexpr (std::is_same_v<A, mask>)
                to = zero_or_one<value<To>>(a);
            else if constexpr (Code == cast)
                to = simd::cast<type_of<To>>(a);
            else
                to = simd::saturate<type_of<To>>(a);
        } else if constexpr (Code == where) {
            constexpr int bytes = To == element::boolean ? MaskBytes : bytes_of(To);
            to = simd::where(simd::mask_cast<bytes>(a), rest...);
        } else if constexpr (Code == sqrt) {
            to = lanewise::refined_sqrt(a);
        } else if constexpr (ir::is_predicate(Code)) {
            to = simd::mask_cast<MaskBytes>(apply<Code>(a, rest...));
        } else {
            to = apply<Code>(a, rest...);
        }
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
