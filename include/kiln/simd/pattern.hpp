// Loads whose lanes take a constant choice of the elements in a few neighbouring registers.
#pragma once

#include "kiln/simd/convert.hpp"
#include "kiln/simd/permute.hpp"
#include "kiln/simd/pixels.hpp"
#include "kiln/simd/span_pattern.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Which part of a run may be read.
enum class readable : std::uint8_t { all, before_edge, from_edge };

template <class V>
using byte_register = simd::vec<std::uint8_t, V::isa::bytes, typename V::isa>;

template <class V>
inline constexpr bool masks_and_permutes =
    has_masked_moves<byte_register<V>> && has_permute<byte_register<V>>;

/// The bytes of a run that must be readable, for it to be loaded where it lies.
template <class V>
constexpr index least_readable(readable part) {
    if (part == readable::before_edge) return has_partial_moves<V> ? 0 : endless;
    if (masks_and_permutes<V>) return 0;
    if (!permutes_at_run_time<1, typename V::isa>) return endless;
    return lane_bytes<V> >= 4 ? V::isa::bytes : 16;
}

/// The `W` at `p`, but for its first `unread` bytes. It is read from after those, and moved up.
template <class W>
KILN_INLINE W read_last(const std::byte* p, index unread) {
    if constexpr (has_permute<W>) {
        using order = typename permute_of<W>::type;
        const auto idle = static_cast<lane_of<order>>(lesser_of(unread, used_bytes<W>) / lane_bytes<order>);
        const order loaded{decltype(order::raw)(read<W>(p + unread).raw)};
        return {decltype(W::raw)(permute_of<W>::pick({counted<order>().raw - idle}, loaded).raw)};
    } else {
        using half = with_lanes<W, W::lanes / 2>;
        return join(read_last<half>(p, unread),
                    read_last<half>(p + used_bytes<half>, greater_of(unread - used_bytes<half>, 0)));
    }
}

/// Lane `i` takes element `Place(First + i)` of a run of `Total`, and nothing else is read.
template <class V, auto Place, int Total, int First = 0>
class lane_pattern {
public:
    /// The `edge` is in bytes, and leaves at least `least_readable`.
    template <readable Part>
    static KILN_INLINE V load(const std::byte* p, index edge) {
        using by_spans = span_pattern<V, Place, Total, First>;
        if constexpr (Part == readable::all && !shuffles_whole<V> && by_spans::suits()) {
            return by_spans::load(p);
        } else if constexpr (!shuffles_whole<V> && !stays_in_spans) {
            using half = with_lanes<V, V::lanes / 2>;
            return join(lane_pattern<half, Place, Total, First>::template load<Part>(p, edge),
                        lane_pattern<half, Place, Total, First + half::lanes>::template load<Part>(p, edge));
        } else {
            constexpr int start = start_from(0);
            return with_rest<Part, start, true>(window_at<Part, start>(p, edge), p, edge);
        }
    }

private:
    static constexpr bool stays_in_spans = [] {
        constexpr int span = 16 / lane_bytes<V>;
        int i = First;
        while (i < First + V::lanes && Place(i) / span == i / span) ++i;
        return !is_wide<V> && i == First + V::lanes;
    }();

    /// The lowest place from `least` on, or else `Total`.
    static constexpr int place_from(int least) {
        int lowest = Total;
        for (int i = 0; i < V::lanes; ++i)
            if (const int place = Place(First + i); place >= least && place < lowest) lowest = place;
        return lowest;
    }

    /// A window is no wider than the places are apart, nor than one shuffle reaches.
    static constexpr int width = [] {
        int last = 0;
        for (int i = 0; i < V::lanes; ++i) last = static_cast<int>(greater_of(last, Place(First + i)));
        const int most =
            (leaves_of<V>::template permutes_whole<lane_bytes<V>> ? V::isa::bytes : 16) / lane_bytes<V>;
        int lanes = V::lanes;
        while (lanes <= last - place_from(0) && 2 * lanes <= lesser_of(most, Total)) lanes *= 2;
        return lanes;
    }();
    using window = with_lanes<V, width>;

    /// Other loads may share a window that starts at a multiple of its width.
    static constexpr int start_from(int least) {
        const int lowest = place_from(least), even = lowest / width * width;
        const int start = place_from(even + width) == place_from(lowest + width) ? even : lowest;
        return static_cast<int>(greater_of(lesser_of(start, Total - width), 0));
    }

    template <readable Part, int Start>
    static KILN_INLINE window window_at(const std::byte* p, index edge) {
        constexpr index skip = Start * lane_bytes<V>;
        if constexpr (Part == readable::from_edge && !masks_and_permutes<V>) {
            return read_last<window>(p + skip, greater_of(edge - skip, 0));
        } else if constexpr (Part == readable::from_edge) {
            // A mask would leave idle lanes before the run. Many arrays start a page, and those lanes would
            // then take hundreds of cycles.
            using line = byte_register<V>;
            constexpr index bytes = lesser_of(width, Total) * lane_bytes<V>;
            const index unread = greater_of(edge - skip, 0), idle = lesser_of(unread, bytes);
            const auto loaded = simd::load_first<line>(
                reinterpret_cast<const std::uint8_t*>(p + (skip + unread)), bytes - idle);
            const line moved =
                permute_of<line>::pick({counted<line>().raw - static_cast<std::uint8_t>(idle)}, loaded);
            return resized<width>(as<with_lanes<V, line::lanes / lane_bytes<V>>>(moved));
        } else if constexpr (Part == readable::before_edge) {
            return read_channel<window, 1, 0, true>(p + skip, edge - skip);
        } else {
            return read_channel<window, 1, 0, (width > Total)>(p + skip, Total * lane_bytes<V>);
        }
    }

    /// `taken` is the window at `Start` if `IsWindow`, and otherwise has the lanes up to that window's end.
    template <int Start, bool IsWindow>
    static constexpr int lane_in_pair(int i) {
        const int place = Place(First + i % V::lanes);
        if (i >= register_lanes<V>) return -1;
        if (place < Start + width) return IsWindow ? place - Start : i;
        const int further = place - start_from(Start + width);
        return further < width ? register_lanes<window> + further : -1;
    }

    template <readable Part, int Start, bool IsWindow>
    static KILN_INLINE V with_rest(window taken, const std::byte* p, index edge) {
        constexpr int next = start_from(Start + width);
        constexpr auto order = lane_in_pair<Start, IsWindow>;
        if constexpr (place_from(Start + width) == Total)
            return shuffle<V, order>(taken, taken);
        else if constexpr (place_from(next + width) == Total)
            return shuffle<V, order>(taken, window_at<Part, next>(p, edge));
        else
            return with_rest<Part, next, false>(shuffle<window, order>(taken, window_at<Part, next>(p, edge)),
                                                p, edge);
    }
};

/// The lanes run over `Channels` channels of pixels that lie `Pitch` elements apart, the first at `Origin`.
/// Hexadecimal digit `c` of `Order` is the element that channel `c` takes.
template <int Channels, int Origin, int Pitch, std::uint64_t Order>
constexpr int place_in_pixels(int lane) {
    return Origin + lane / Channels * Pitch + static_cast<int>(Order >> 4 * (lane % Channels) & 15);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
