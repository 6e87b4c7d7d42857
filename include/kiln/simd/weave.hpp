// The shuffles that part the elements of a few vectors into channels, and that join them again.
#pragma once

#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Whether one shuffle reaches every lane of `V`. Other vectors are taken in spans, or else in halves.
template <class V>
inline constexpr bool shuffles_whole =
    !is_wide<V> && (used_bytes<V> <= 16 || leaves_of<V>::template permutes_whole<lane_bytes<V>>);

/// The spans of 16 bytes that one shuffle takes side by side, where it cannot reach all of `V`. Else 1.
template <class V>
inline constexpr int spans_in =
    !is_wide<V> && !shuffles_whole<V> && leaves_of<V>::picks_bytes ? used_bytes<V> / 16 : 1;

template <class V>
inline constexpr bool alternates_in_halves = spans_in<V> == 2;

/// In each span, every second lane of `a` from `A`, and then of `b` from `B`. Each is sorted into its even
/// and its odd lanes first.
template <int A, int B, class V, int... I>
KILN_INLINE V alternate_in_spans(V a, V b, std::integer_sequence<int, I...>) {
    using words = simd::vec<std::uint64_t, sizeof...(I), typename V::isa>;
    constexpr std::uint64_t even = lane_bytes<V> == 1 ? 0x0E0C0A0806040200 : 0x0D0C090805040100,
                            odd = even + lane_bytes<V> * 0x0101010101010101;
    const words order{{(I % 2 == 0 ? even : odd)...}};
    const auto x = leaves_of<V>::pick_bytes(as<words>(a), order).raw,
               y = leaves_of<V>::pick_bytes(as<words>(b), order).raw;
    return as<V>(words{__builtin_shufflevector(x, y, (I % 2 == 0 ? I + A : words::lanes + I - 1 + B)...)});
}

/// The same across both halves.
template <int A, int B, class V>
KILN_INLINE V alternate_lanes(V a, V b) {
    const auto mixed =
        raw_of<std::uint64_t, 32>(alternate_in_spans<A, B>(a, b, std::make_integer_sequence<int, 4>{}).raw);
    return {decltype(V::raw)(__builtin_shufflevector(mixed, mixed, 0, 2, 1, 3))};
}

/// Shuffles among two or three vectors that are laid end to end. Each span is woven by itself.
template <class V, class Lanes = std::make_integer_sequence<int, register_lanes<V>>>
struct weave;

template <class V, int... I>
struct weave<V, std::integer_sequence<int, I...>> {
    static constexpr int lanes = V::lanes / spans_in<V>, second = register_lanes<V>;

    /// Every second element, from `First`.
    template <int First>
    static KILN_INLINE V pick(V a, V b) {
        if constexpr (spans_in<V> > 1) {
            return alternate_in_spans<First, First>(a, b, std::make_integer_sequence<int, 2 * spans_in<V>>{});
        } else if constexpr (V::isa::bytes == 32 && used_bytes<V> == 32 && lanes == 8) {
            // AVX2 has no shuffle of two whole registers, but one within their halves and one of quarters.
            const auto x = raw_of<float, 32>(a.raw), y = raw_of<float, 32>(b.raw);
            const auto mixed = raw_of<double, 32>(
                __builtin_shufflevector(x, y, (First + I % 2 * 2 + I / 2 % 2 * 8 + I / 4 * 4)...));
            return {decltype(V::raw)(__builtin_shufflevector(mixed, mixed, 0, 2, 1, 3))};
        } else {
            return {__builtin_shufflevector(a.raw, b.raw, lane_at((2 * I + First) % (2 * lanes))...)};
        }
    }

    /// Every `Ways`th of so many vectors, which are odd in number. So those lie in different lanes of each.
    template <int First, int Ways, int... K, class Part>
    static KILN_INLINE V pick_odd(const Part& part, std::integer_sequence<int, K...>) {
        V mixed = part(0);
        ((mixed = with_lanes_of<Ways, K + 1, First>(mixed, part(K + 1))), ...);
        return {__builtin_shufflevector(mixed.raw, mixed.raw, (start_of(I) + (Ways * I + First) % lanes)...)};
    }

    /// Vector number `Part` of those that the inputs make when their elements take turns.
    template <int Part>
    static KILN_INLINE V merge(V a, V b) {
        return {__builtin_shufflevector(a.raw, b.raw,
                                        (start_of(I) + (Part * lanes + I % lanes) / 2 + I % 2 * second)...)};
    }

    /// The same for an odd number of inputs.
    template <int Part, int Ways, int... K, class Input>
    static KILN_INLINE V merge_odd(const Input& input, std::integer_sequence<int, K...>) {
        V mixed = spread<Ways, 0>(input(0));
        ((mixed = with_lanes_of<Ways, Part, K + 1>(mixed, spread<Ways, K + 1>(input(K + 1)))), ...);
        return mixed;
    }

private:
    /// Of the span that holds lane `i`.
    static constexpr int start_of(int i) { return spans_in<V> > 1 ? i / lanes * lanes : 0; }
    static constexpr int lane_at(int i) { return i < lanes ? i : i - lanes + second; }

    /// Takes from `b` the lanes that hold a `Channel` in vector number `Part` of the pixels.
    template <int Ways, int Part, int Channel>
    static KILN_INLINE V with_lanes_of(V a, V b) {
        // g++ would blend part of a register with an instruction that reaches only half of the registers.
        if constexpr (has_masked_moves<V> && sizeof(V) < 64 && lane_bytes<V> < 4) {
            const decltype(V::raw) ones{
                static_cast<lane_of<V>>((Part * lanes + I - start_of(I)) % Ways == Channel ? -1 : 0)...};
            return {(a.raw & ~ones) | (b.raw & ones)};
        }
        return {__builtin_shufflevector(
            a.raw, b.raw, (I + ((Part * lanes + I - start_of(I)) % Ways == Channel) * second)...)};
    }

    /// Moves each element to the lane that it will have among the pixels.
    template <int Ways, int Channel>
    static KILN_INLINE V spread(V v) {
        constexpr int inverse = [] {
            int n = 0;
            while (n * Ways % lanes != 1 % lanes) ++n;
            return n;
        }();
        return {__builtin_shufflevector(v.raw, v.raw,
                                        (start_of(I) + (I + Ways * lanes - Channel) * inverse % lanes)...)};
    }
};

/// Span `j` of the result is span `Place(j)` of so many `Sources`, laid end to end. It takes from two or
/// more.
template <class V, auto Place, int Sources, class Words = std::make_integer_sequence<int, sizeof(V) / 8>>
struct spans_from;

template <class V, auto Place, int Sources, int... I>
struct spans_from<V, Place, Sources, std::integer_sequence<int, I...>> {
    static KILN_INLINE V take(const V* sources) { return with_sources<0, first>(sources[first], sources); }

private:
    using words = raw_of<std::uint64_t, sizeof(V)>;
    static constexpr int spans = spans_in<V>, first = Place(0) / spans;

    /// `taken` is all of the source `Whole`, if there is such a one.
    template <int K, int Whole>
    static KILN_INLINE V with_sources(V taken, [[maybe_unused]] const V* sources) {
        if constexpr (K == Sources)
            return taken;
        else if constexpr (K == first || ((Place(I / 2) / spans != K) && ...))
            return with_sources<K + 1, Whole>(taken, sources);
        else
            return with_sources<K + 1, Sources>(
                {decltype(V::raw)(__builtin_shufflevector(words(taken.raw), words(sources[K].raw),
                                                          word_of(I, K, Whole)...))},
                sources);
    }

    static constexpr int word_of(int i, int next, int whole) {
        const int source = Place(i / 2) / spans, own = Place(i / 2) % spans * 2 + i % 2;
        return source == next ? 2 * spans + own : source == whole ? own : i;
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
