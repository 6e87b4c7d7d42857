// A constant choice of narrow elements, where a shuffle reaches only within each 16 bytes of a register.
// Every such span is loaded from where its own elements lie, so that one shuffle serves them all.
#pragma once

#include "kiln/simd/memory.hpp"
#include "kiln/util/index_math.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Lane `i` takes element `Place(First + i)` of a run of `Total`, and nothing else is read.
template <class V, auto Place, int Total, int First>
class span_pattern {
    static constexpr int span = 16, spans = used_bytes<V> / span, most_rounds = 4,
                         total = Total * lane_bytes<V>;
    using bytes = simd::vec<std::uint8_t, used_bytes<V>, typename V::isa>;

    static constexpr int place_of(int byte) {
        return Place(First + byte / lane_bytes<V>) * lane_bytes<V> + byte % lane_bytes<V>;
    }

    /// In each round, a span reads the next 16 bytes from its start.
    struct windows {
        index start[4] = {};
        index rounds = 0;

        constexpr index at(int round, int k) const { return clamped(start[k] + span * round, total - span); }
    };

    static constexpr windows with_rounds(windows w) {
        for (int i = 0; i < spans * span; ++i)
            w.rounds = greater_of(w.rounds, (place_of(i) - w.start[i / span]) / span + 1);
        return w;
    }

    /// Windows that follow each other take one load, and those at multiples of 16 may serve other channels
    /// too.
    static constexpr windows chosen = [] {
        windows lowest{{total, total, total, total}}, adjacent, even;
        index shift = total;
        for (int i = 0; i < spans * span; ++i) {
            lowest.start[i / span] = lesser_of(lowest.start[i / span], place_of(i));
            shift = lesser_of(shift, place_of(i) - i / span * span);
        }
        for (int k = 0; k < spans; ++k)
            adjacent.start[k] = shift + k * span, even.start[k] = lowest.start[k] & -span;
        lowest = with_rounds(lowest), adjacent = with_rounds(adjacent), even = with_rounds(even);
        return adjacent.rounds == lowest.rounds ? adjacent : even.rounds == lowest.rounds ? even : lowest;
    }();

    template <int Round, int Span, int Count>
    static KILN_INLINE with_lanes<bytes, Count * span> read_spans(const std::byte* p) {
        constexpr index first = chosen.at(Round, Span);
        constexpr bool are_adjacent = [] {
            int k = 0;
            while (k < Count && chosen.at(Round, Span + k) == first + k * span) ++k;
            return k == Count;
        }();
        if constexpr (are_adjacent)
            return read<with_lanes<bytes, Count * span>>(p + first);
        else
            return join(read_spans<Round, Span, Count / 2>(p),
                        read_spans<Round, Span + Count / 2, Count / 2>(p));
    }

    /// A byte that another round takes is 0.
    template <int Round, int... I>
    static constexpr std::uint8_t order[] = {static_cast<std::uint8_t>(
        (place_of(I) - chosen.start[I / span]) / span == Round ? place_of(I) - chosen.at(Round, I / span)
                                                               : 0x80)...};

    template <int Round, int... I>
    static KILN_INLINE bytes from_round(const std::byte* p, std::integer_sequence<int, I...> each) {
        bytes own = leaves_of<V>::pick_bytes(read_spans<Round, 0, spans>(p), read<bytes>(order<Round, I...>));
        if constexpr (Round + 1 == chosen.rounds)
            return own;
        else
            return {own.raw | from_round<Round + 1>(p, each).raw};
    }

public:
    static constexpr bool suits() {
        if constexpr (is_wide<V> || spans < 2 || total < span || !leaves_of<V>::picks_bytes)
            return false;
        else
            return chosen.rounds <= most_rounds;
    }

    static KILN_INLINE V load(const std::byte* p) {
        return as<V>(from_round<0>(p, std::make_integer_sequence<int, used_bytes<V>>{}));
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
