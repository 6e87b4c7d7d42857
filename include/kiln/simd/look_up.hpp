// The entries of a table that a vector of indices names. Nothing outside the table is read.
#pragma once

#include "kiln/simd/spaced.hpp"
#include "kiln/simd/table_words.hpp"
#include "kiln/util/index_math.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// To the table, or to as far before its start if they count from the end.
template <bool HasNegatives, class Indices>
KILN_INLINE Indices clamped_indices(Indices indices, index last) {
    using I = lane_of<Indices>;
    constexpr std::uint64_t most = UINT64_MAX >> (64 - 8 * sizeof(I) + (std::is_signed_v<I> ? 1 : 0));
    const auto limit = static_cast<std::uint64_t>(last);
    const auto highest = static_cast<I>(limit < most ? limit : most);
    if constexpr (std::is_signed_v<I>)
        indices = simd::maximum(indices, simd::splat<Indices>(static_cast<I>(HasNegatives ? ~highest : 0)));
    return simd::minimum(indices, simd::splat<Indices>(highest));
}

/// Whether the table has entries. If so, `at` becomes the one that the first lane names.
template <bool CountsFromEnd, class Indices>
KILN_INLINE bool find_first_entry(Indices indices, index last, index& at) {
    at = static_cast<index>(resized<1>(indices).raw[0]);
    if (__builtin_expect(static_cast<std::uint64_t>(at) < static_cast<std::uint64_t>(last + 1), 1))
        return true;
    if (at < 0) at = !std::is_signed_v<lane_of<Indices>> ? last : CountsFromEnd ? at + last + 1 : 0;
    at = greater_of(lesser_of(at, last), 0);
    return last >= 0;
}

/// Whether the indices count up through dense entries, with a whole vector of those ahead of the first.
template <int Bytes, class Indices>
KILN_INLINE bool are_adjacent(Indices indices, Indices alike, index stride, index last, index count) {
    using I = lane_of<Indices>;
    constexpr index most = sizeof(I) == 8 ? INT64_MAX : INT32_MAX;
    const index room = (last < most ? last : most - 1) + 2 - Indices::lanes;
    // No branch, so that a loop keeps it as one number.
    const auto starts = static_cast<std::uint64_t>(room & ~(room >> 63) & -index{stride == Bytes});
    const I first = resized<1>(indices).raw[0];
    const Indices run = simd::add(simd::splat<Indices>(resized<1>(alike).raw[0]), counted<Indices>());
    return __builtin_expect(!any_above(simd::bit_xor(alike, run), 0, count), 1) &&
           __builtin_expect(static_cast<std::uint64_t>(first) < starts, 1);
}

/// For any table. `IsRare` keeps the code short.
template <class V, int Bytes, bool HasNegatives, bool IsRare, class Indices>
KILN_INLINE V look_up_singly(Indices indices, const std::byte* table, index stride, index last) {
    if (last < 0) return V{};
    std::conditional_t<HasNegatives, lane_of<Indices>, unsigned_of<lane_bytes<Indices>>> clamped[V::lanes];
    write(clamped, indices);
    unsigned_of<lane_bytes<V>> found[V::lanes];
    // Or the compiler takes each index out of its vector, and puts each entry into one.
    asm("" : "+m"(clamped));
    const auto address_of = [&](int i) KILN_INLINE_LAMBDA {
        auto at = static_cast<index>(clamped[i]);
        // Not in the lanes, which may be too narrow for the table's length.
        if constexpr (HasNegatives) at += at >> 63 & (last + 1);
        return table + at * stride;
    };
    if constexpr (!IsRare && Bytes >= 4 && Bytes == lane_bytes<V> && used_bytes<V> >= 16 &&
                  leaves_of<V>::picks_bytes)
        return blended_entries<V>(address_of);
    const auto read_lane = [&](int i) KILN_INLINE_LAMBDA {
        unsigned_of<lane_bytes<V>> entry = 0;
        const std::byte* const from = address_of(i);
        if constexpr (Bytes == 3) {  // g++ would put those together on the stack.
            std::uint16_t low;
            __builtin_memcpy(&low, from, sizeof(low));
            entry = low | static_cast<std::uint32_t>(from[2]) << 16;
        } else {
            __builtin_memcpy(&entry, from, Bytes);
        }
        asm("" : "+r"(entry));
        found[i] = entry;
    };
    if constexpr (IsRare) {
#pragma GCC unroll 1
        for (int i = 0; i < V::lanes; ++i) read_lane(i);
    } else {
#pragma GCC unroll 8
        for (int i = 0; i < V::lanes; ++i) read_lane(i);
    }
    return read<V>(found);
}

/// The indices are clamped to the table, and an empty one reads as zeros. An entry is a lane's low `Bytes`.
/// Its other bytes are unspecified, as are the lanes past the first `count`. `alike` differs from the
/// indices by one number in every lane; lookups that have the same share a test.
template <class V, bool CountsFromEnd, int Bytes = lane_bytes<V>, class Indices>
KILN_INLINE V look_up(Indices given, Indices alike, const std::byte* table, index stride, index last,
                      index count = V::lanes) {
    using Isa = typename V::isa;
    using words = word_table<Bytes, Isa>;
    constexpr bool has_negatives = CountsFromEnd && std::is_signed_v<lane_of<Indices>>;
    constexpr bool takes_bytes = Bytes == 1 && lane_bytes<Indices> == 1 && !has_negatives &&
                                 leaves<Isa>::picks_bytes && (permuted_bytes<Isa> == 1 || V::lanes >= 16);
    constexpr bool takes_words = !takes_bytes && Isa::bytes >= 32 &&
                                 V::lanes * sizeof(typename words::word) >= 32 &&
                                 (words::permutes || words::gathers);
    // Narrow entries that are adjacent are near enough for a permute, where there is one.
    if constexpr (Bytes == lane_bytes<V> && lane_bytes<Indices> >= 4 && V::lanes >= 4 &&
                  (Bytes >= 4 || !words::permutes))
        if (are_adjacent<Bytes>(given, alike, stride, last, count))
            return read<V>(table + static_cast<index>(resized<1>(given).raw[0]) * Bytes);
    const Indices indices = clamped_indices<has_negatives>(given, last);
    if constexpr (takes_bytes) {
        if (__builtin_expect(stride == 1 && last >= 0, 1)) {
            if constexpr (permuted_bytes<Isa> == 1)
                return as<V>(bytes_at(as<unsigned_vec<V>>(indices), table, last + 1));
            else
                return as<V>(bytes_by_parts(as<unsigned_vec<V>>(indices), table, last + 1));
        }
    } else if constexpr (takes_words) {
        // Wider gaps between the entries may not be there to read.
        const index span = last * stride + Bytes;
        const bool is_compact = stride >= 0 && stride <= 4 * Bytes && last >= 0 && last < INT32_MAX &&
                                span <= INT32_MAX && (words::permutes || span >= 4);
        if (__builtin_expect(is_compact, 1)) {
            using Offsets = rebind<std::int32_t, V>;
            Offsets at = simd::cast<std::int32_t>(indices);
            if constexpr (has_negatives)
                at = simd::where(simd::less(at, Offsets{}),
                                 simd::add(at, simd::splat<Offsets>(static_cast<int>(last + 1))), at);
            at = simd::multiply(at, simd::splat<Offsets>(static_cast<int>(stride)));
            rebind<typename words::word, V> found;
            if (words{table, span, stride % Bytes == 0}.read_into(found, at, count))
                return as<V>(simd::cast<unsigned_of<lane_bytes<V>>>(found));
        }
    }
    constexpr bool is_rare = takes_bytes || (takes_words && words::gathers);
    return look_up_singly<V, Bytes, has_negatives, is_rare>(indices, table, stride, last);
}

/// The bytes at the 32-bit `indices` and at those plus 1, each clamped as by `look_up`.
template <class V, class Indices>
KILN_INLINE void look_up_byte_pairs(V* found, Indices indices, const std::byte* table, index last,
                                    index count) {
    const Indices each[] = {indices, simd::add(indices, simd::splat<Indices>(1))};
    if (__builtin_expect(last < 1 || simd::any(simd::less(each[1], each[0])), 0)) {
#pragma GCC unroll 1
        for (int i = 0; i < 2; ++i)
            found[i] =
                look_up_singly<V, 1, false, true>(clamped_indices<false>(each[i], last), table, 1, last);
        return;
    }
    const Indices at = clamped_indices<false>(indices, last - 1);
    const auto low = look_up<Indices, false, 2>(at, at, table, 1, last - 1, count);
    const Indices high = simd::shift_right(low, simd::splat<Indices>(8));
    found[0] = simd::cast<lane_of<V>>(simd::where(simd::less(at, each[0]), high, low));
    found[1] = simd::cast<lane_of<V>>(simd::where(simd::less(at, each[1]), high, low));
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
