// Reads a small or compact table by 32-bit offsets, a register at a time: by a permute where the entries lie
// near each other, and else by a gather.
#pragma once

#include "kiln/simd/arithmetic.hpp"
#include "kiln/simd/convert.hpp"
#include "kiln/simd/permute.hpp"
#include "kiln/simd/spaced.hpp"
#include "kiln/util/index_math.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The bytes of a lane of the set's permute of whole registers, or 0.
template <class Isa>
inline constexpr int permuted_bytes = [] {
    if constexpr (permutes_at_run_time<4, Isa>) return 4;
    if constexpr (permutes_at_run_time<1, Isa>)
        if (sizeof(typename run_time_permute<1, Isa>::type) == Isa::bytes) return 1;
    return 0;
}();

/// Gather instructions are used only where the flags name a processor on which they win. On many others,
/// microcode has made them slower than single loads.
template <class Isa>
inline constexpr bool has_quick_gathers =
    KILN_TUNED_FOR_ZEN && (std::is_same_v<Isa, simd::avx2> || std::is_same_v<Isa, simd::avx512>);

#if !defined(__x86_64__)
template <class Words, class Offsets>
Words gather_words(const std::byte* table, Offsets offsets) = delete;
#else
/// Of 32 bytes. Two of these are quicker than one of 64.
template <class Words, class Offsets>
KILN_LEAF_AVX2 Words gather_words(const std::byte* table, Offsets offsets) {
    using word = std::conditional_t<lane_bytes<Words> == 4, int, long long>;
    const raw_of<word, 32> zero{};
    const auto* const from = reinterpret_cast<const word*>(table);
#if defined(__clang__)
    if constexpr (sizeof(word) == 4)
        return {decltype(Words::raw)(__builtin_ia32_gatherd_d256(zero, from, offsets.raw, ~zero, 1))};
    else
        return {decltype(Words::raw)(__builtin_ia32_gatherd_q256(zero, from, offsets.raw, ~zero, 1))};
#else
    if constexpr (sizeof(word) == 4)
        return {decltype(Words::raw)(__builtin_ia32_gathersiv8si(zero, from, offsets.raw, ~zero, 1))};
    else
        return {decltype(Words::raw)(__builtin_ia32_gathersiv4di(zero, from, offsets.raw, ~zero, 1))};
#endif
}

template <class U>
KILN_LEAF_AVX512 bool any_word_above(U a, U bound, std::uint16_t among) {
    constexpr int not_at_most = 6;
    using words = raw_of<int, 64>;
    return __builtin_ia32_ucmpd512_mask(words(a.raw), words(bound.raw), not_at_most, among) != 0;
}
#endif

/// Whether any of the first `count` lanes, as an unsigned number, is above `bound`.
template <class V>
KILN_INLINE bool any_above(V v, unsigned_of<lane_bytes<V>> bound, index count) {
    using U = unsigned_vec<V>;
    count = count < 0 ? 0 : count < V::lanes ? count : V::lanes;
    if constexpr (is_wide<V>) {
        return any_above(v.low, bound, count) || any_above(v.high, bound, count - V::lanes / 2);
    } else if constexpr (std::is_same_v<typename V::isa, simd::avx512> && V::lanes == 16 &&
                         lane_bytes<V> == 4) {
        // g++ would take the comparison out of its mask register and back.
        return any_word_above(as<U>(v), simd::splat<U>(bound), static_cast<std::uint16_t>((1U << count) - 1));
    } else {
        if (count < V::lanes) v = simd::where(simd::first_lanes<typename V::mask_type>(count), v, V{});
        return simd::any(simd::less(simd::splat<U>(bound), as<U>(v)));
    }
}

/// The register that starts `at` bytes into a table of `span` bytes, with zeros past its end.
template <class R>
KILN_INLINE R table_part(const std::byte* table, index span, index at) {
    const index start = at < span ? at : span,
                bytes = span - start < used_bytes<R> ? span - start : used_bytes<R>;
    return simd::load_first<R>(reinterpret_cast<const lane_of<R>*>(table + start), bytes / lane_bytes<R>);
}

/// A table whose last entry ends `span` bytes in. An entry of `Bytes` is the low part of a word of 4 or 8.
template <int Bytes, class Isa>
struct word_table {
    using word = unsigned_of<Bytes == 8 ? 8 : 4>;
    /// The order of a permute of words takes less to find than one of bytes.
    static constexpr int unit =
        Bytes >= 4 && Isa::bytes >= 32 && permuted_bytes<Isa> == 1 ? 4 : permuted_bytes<Isa>;
    static constexpr int window = 2 * Isa::bytes;
    using permute = std::conditional_t<unit == 4, word_permute<Isa>, run_time_permute<1, Isa>>;
    static constexpr bool permutes = unit == 1 || (unit == 4 && Bytes >= 4);
    /// A narrow entry is quicker to load as part of a word, even lane by lane.
    static constexpr bool gathers = has_quick_gathers<Isa> || (Bytes < 4 && leaves<Isa>::picks_bytes);

    const std::byte* table;
    index span;
    bool are_aligned;  // Each entry starts at a multiple of its size, so none lies across two windows.

    /// Sets the first `count` lanes, unless that is better done one by one. Every offset is that of an entry.
    template <class Words, class Offsets>
    KILN_INLINE bool read_into(Words& to, Offsets offsets, index count) const {
        if constexpr (is_wide<Words>) {
            return read_into(to.low, low_half(offsets), count) &&
                   read_into(to.high, high_half(offsets), count - Words::lanes / 2);
        } else {
            if constexpr (permutes) {
                using R = typename permute::type;
                if (span <= window) {
                    to = picked(offsets, table_part<R>(table, span, 0),
                                table_part<R>(table, span, window / 2));
                    return true;
                }
                if (span <= most_windows * window && are_aligned)
                    return to = picked_from_all<R>(offsets), true;
                const index start = window_start(offsets[0]);
                const Offsets within = simd::subtract(offsets, simd::splat<Offsets>(static_cast<int>(start)));
                if (!any_above(within, window - Bytes, count)) {
                    to = picked(within, read<R>(table + start), read<R>(table + start + window / 2));
                    return true;
                }
            }
            if (span >= least_prefetched_table) fetch_beside(offsets[0]);
            if constexpr (gathers) to = gathered(offsets, count);
            return gathers;
        }
    }

private:
    /// So many permutes are quicker than a load for each lane.
    static constexpr index most_windows = Isa::bytes == 64 && Bytes != 3 && Bytes != 8 ? 4 : 0;
    /// A smaller one stays in the second-level cache.
    static constexpr index least_prefetched_table = 1 << 20;

    /// A path across an image's rows creeps along each of them, too slowly for the hardware to foresee.
    KILN_INLINE void fetch_beside(index offset) const {
        const auto address = reinterpret_cast<std::uintptr_t>(table) + offset;
        const std::uintptr_t lines[] = {address - 64, address + 64};
        for (const std::uintptr_t line : lines)
            // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the table, and reads nothing
            __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
    }

    /// A little ahead of the first lane, since the others need not rise.
    KILN_INLINE index window_start(index first) const {
        const index start = first - window / 8;
        return start < 0 ? 0 : start < span - window ? start : span - window;
    }

    template <class Offsets, class R>
    static KILN_INLINE rebind<word, Offsets> picked(Offsets offsets, R low, R high) {
        using Whole = simd::vec<word, Isa::bytes / sizeof(word), Isa>;
        // Each of a word's lanes gets the word's place, and then its own number added.
        constexpr auto each = static_cast<word>(unit == 1 ? 0x0101010101010101 : 0x100000001);
        constexpr auto numbers = static_cast<word>(unit == 1 ? 0x0706050403020100 : 0x100000000);
        const Whole first = resized<Whole::lanes>(simd::cast<word>(offsets));
        const Whole order{first.raw / unit * each + numbers};
        return resized<Offsets::lanes>(as<Whole>(permute::pick(as<R>(order), low, high)));
    }

    /// Each window's entries replace those of the windows before it.
    template <class R, class Offsets>
    KILN_INLINE rebind<word, Offsets> picked_from_all(Offsets offsets) const {
        const Offsets within = simd::bit_and(offsets, simd::splat<Offsets>(window - 1));
        rebind<word, Offsets> found = picked(within, read<R>(table), read<R>(table + window / 2));
        const auto take = [&](index start, R low, R high) KILN_INLINE_LAMBDA {
            const auto is_before = simd::less(offsets, simd::splat<Offsets>(static_cast<int>(start)));
            found = simd::where(simd::mask_cast<sizeof(word)>(is_before), found, picked(within, low, high));
        };
        const index last = (span - 1) & -window;
        for (index start = window; start < last; start += window)
            take(start, read<R>(table + start), read<R>(table + start + window / 2));
        take(last, table_part<R>(table, span, last), table_part<R>(table, span, last + window / 2));
        return found;
    }

    template <class Offsets>
    KILN_INLINE rebind<word, Offsets> gathered(Offsets offsets, index count) const {
        if constexpr (Bytes >= 4) return whole_words(offsets, count);
        // A word that would pass the table's end is read from further back.
        const Offsets safe = simd::minimum(offsets, simd::splat<Offsets>(static_cast<int>(span - 4)));
        const auto early = simd::cast<word>(simd::subtract(offsets, safe));
        return {whole_words(safe, count).raw >> (early.raw << 3)};
    }

    template <class Offsets>
    KILN_INLINE rebind<word, Offsets> whole_words(Offsets offsets, [[maybe_unused]] index count) const {
        using Words = rebind<word, Offsets>;
        if constexpr (!has_quick_gathers<Isa>) {
            std::uint32_t at[Words::lanes];
            write(at, offsets);
            asm("" : "+m"(at));  // Or the compiler takes each out of its vector.
            return blended_entries<Words>([&](int i) KILN_INLINE_LAMBDA { return table + at[i]; });
        } else if constexpr (used_bytes<Words> > 32) {
            const auto low = whole_words(low_half(offsets), count);
            return join(low, count > Words::lanes / 2 ? whole_words(high_half(offsets), count) : low);
        } else {
            return gather_words<Words>(table, offsets);
        }
    }
};

/// Up to 256 adjacent bytes, which four registers hold.
template <class V>
KILN_INLINE V bytes_at(V indices, const std::byte* table, index span) {
    using permute = run_time_permute<1, typename V::isa>;
    using R = typename permute::type;
    if constexpr (is_wide<V>) {
        return {bytes_at(indices.low, table, span), bytes_at(indices.high, table, span)};
    } else {
        const R order = resized<R::lanes>(indices);
        const auto half = [&](index at) KILN_INLINE_LAMBDA {
            return permute::pick(order, table_part<R>(table, span, at),
                                 table_part<R>(table, span, at + R::lanes));
        };
        return resized<V::lanes>(simd::where(simd::less(order, simd::splat<R>(128)), half(0), half(128)));
    }
}

/// Lane `i` is byte `places[i]` of `part`.
template <class V, class Part>
KILN_INLINE V bytes_of_part(V places, Part part) {
    if constexpr (is_wide<V>)
        return {bytes_of_part(places.low, part), bytes_of_part(places.high, part)};
    else
        return leaves_of<V>::pick_bytes(resized<V::lanes>(part), places);
}

/// The same as `bytes_at`, for a set that shuffles only 16 bytes. There are some.
template <class V>
KILN_INLINE V bytes_by_parts(V indices, const std::byte* table, index span) {
    using Part = with_lanes<V, 16>;
    const V places = simd::bit_and(indices, simd::splat<V>(15)), starts = simd::bit_xor(indices, places);
    const index last = (lesser_of(span, 256) - 1) & -16;
    V found = bytes_of_part(places, table_part<Part>(table, span, last)), start{};
    for (index at = 0; at < last; at += 16, start = simd::add(start, simd::splat<V>(16)))
        found = simd::where(simd::equal(starts, start), bytes_of_part(places, read<Part>(table + at)), found);
    return found;
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
