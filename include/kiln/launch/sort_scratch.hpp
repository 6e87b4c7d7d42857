// How a sort goes about its lines, and the scratch that this takes on any instruction set.
#pragma once

#include "kiln/launch/sizes.hpp"

namespace kiln::KILN_DETAIL {

/// Lines up to this length are ranked by comparing all pairs, with the lanes across `ranked_at_once` lines.
inline constexpr index longest_ranked_line = 32;
inline constexpr index ranked_at_once = 64;

/// The keys that a selection holds at a time stay in the first cache, unless it keeps very many.
inline constexpr index least_selection_chunk = 4096;

/// The quicksort copies parts up to this length, which fit the first cache twice. It cuts longer ones in
/// place.
inline constexpr index longest_moved_part = 4096;

/// Vector code reads and rewrites up to this far past the end of an array in scratch.
inline constexpr index sort_margin = 1024 + 64;

/// Finding the first `kept` of `length` keys. They are compared as *codes*: signed integers in their order.
struct sort_job {
    index length, kept;
    int code_bytes;
    bool gives_positions;

    /// A selection bounds a chunk's best keys by the least codes of this many groups.
    constexpr index groups() const { return (2 * kept + 31) / 32 * 32; }
    constexpr index chunk() const {
        return lesser_of(greater_of(least_selection_chunk, 8 * groups()), length);
    }
    /// It pays later for values alone, since those sort faster than positions.
    constexpr bool selects() const { return length >= (gives_positions ? 2 : 16) * groups(); }

    static constexpr index room(index count, index bytes) {
        return (count * bytes + sort_margin + 63) / 64 * 64;
    }
    /// The scratch starts with the numbers that are sorted, and then a spare array.
    constexpr index spare_offset() const {
        if (selects()) return room(2 * kept + chunk(), 8);
        return room(length, gives_positions ? 8 : code_bytes);
    }
    /// A selection has the groups' least codes after those, and then its chunk.
    constexpr index minima_offset() const {
        return spare_offset() + lesser_of(spare_offset(), room(longest_moved_part, 8));
    }
    constexpr index chunk_offset() const { return minima_offset() + room(groups(), code_bytes); }

    constexpr index bytes() const {
        if (length <= longest_ranked_line) return 2 * room(length * ranked_at_once, code_bytes);
        return selects() ? chunk_offset() + room(chunk() + groups(), code_bytes) : minima_offset();
    }
};

/// In bytes, for any block of the stage. Its loop is the type of the keys.
constexpr index sort_scratch(const stage& s, const ir::type& result, size_values size) {
    const index length = size(s.loop.extents[s.routine.axis]), kept = size(result.extents[s.routine.axis]);
    if (kept == 0 || elements_of(s.loop, size) == 0) return 0;
    checked_product(length, 32);
    return sort_job{length, kept, bytes_of(s.loop.element) == 8 ? 8 : 4,
                    s.routine.code == ir::opcode::argsort}
        .bytes();
}

}  // namespace kiln::KILN_DETAIL
