// Short lines, with a lane for each: a key's place is the number of keys that go before it.
#pragma once

#include "kiln/cpu/routine/sort_codes.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// `count` lines that lie evenly apart.
struct line_batch {
    key_run keys;
    result_run result;
    index count, key_pitch, result_pitch;

    KILN_INLINE line_batch part(index first, index most) const {
        return {{keys.data + first * key_pitch, keys.step, keys.flip},
                {result.data + first * result_pitch, result.step},
                lesser_of(most, count - first),
                key_pitch,
                result_pitch};
    }

    /// The key at one position of each line.
    KILN_INLINE key_run across(index position) const {
        return {keys.data + position * keys.step, key_pitch, keys.flip};
    }
};

template <element Key, bool GivesPositions, class Isa>
class short_line_sort {
    using coding = key_coding<Key>;
    using code = typename coding::code;
    using V = full_vector<code, Isa>;
    using row = code[ranked_at_once];

public:
    static KILN_INLINE void run(const line_batch* all, index length, index kept, std::byte* scratch) {
        row *const codes = reinterpret_cast<row*>(scratch), *const places = codes + length;
        for (index first = 0; first < all->count; first += ranked_at_once) {
            const line_batch lines = all->part(first, ranked_at_once);
            for (index i = 0; i < length; ++i)
                key_encoder<Key, Isa>::encode(lines.across(i), lines.count, codes[i]);
            for (index line = 0; line < lines.count; line += V::lanes)
                find_places(codes, places, length, line);
            if (kept == length) {
                for (index i = 0; i < length; ++i) move_to_places(lines, i, places[i]);
            } else {
                for (index place = 0; place < kept; ++place)
                    fill_place(lines, place, places, length, codes[0]);
            }
        }
    }

private:
    /// A key starts at its own position, and changes places with each later one that is less.
    static KILN_INLINE void find_places(const row* codes, row* places, index length, index line) {
        for (index j = 0; j < length; ++j) {
            const V later = simd::load<V>(codes[j] + line);
            V place = simd::splat<V>(static_cast<code>(j));
            for (index i = 0; i < j; ++i) {
                const V minus_one_if_less = simd::less(later, simd::load<V>(codes[i] + line)).bits;
                place = simd::add(place, minus_one_if_less);
                simd::store(places[i] + line,
                            simd::subtract(simd::load<V>(places[i] + line), minus_one_if_less));
            }
            simd::store(places[j] + line, place);
        }
    }

    static KILN_INLINE void put(const line_batch& lines, index line, index place, index position) {
        const result_run to{lines.result.data + line * lines.result_pitch, lines.result.step};
        if constexpr (GivesPositions)
            to.set(place, position);
        else
            to.set(place, coding::bits_at(lines.across(position), line));
    }

    static KILN_INLINE void move_to_places(const line_batch& lines, index position, const code* places) {
#pragma GCC unroll 4
        for (index line = 0; line < lines.count; ++line) put(lines, line, places[line], position);
    }

    static KILN_INLINE void fill_place(const line_batch& lines, index place, const row* places, index length,
                                       code* positions) {
        const V wanted = simd::splat<V>(static_cast<code>(place)), one = simd::splat<V>(1);
        for (index line = 0; line < lines.count; line += V::lanes) {
            V found{}, position{};
            for (index i = 0; i < length; ++i, position = simd::add(position, one))
                found = simd::where(simd::equal(simd::load<V>(places[i] + line), wanted), position, found);
            simd::store(positions + line, found);
        }
#pragma GCC unroll 4
        for (index line = 0; line < lines.count; ++line) put(lines, line, place, positions[line]);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
