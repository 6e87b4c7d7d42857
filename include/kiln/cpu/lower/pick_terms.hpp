// Which reductions get a nest that permutes their loads: see picked_loop.hpp.
#pragma once

#include "kiln/cpu/lower/choose_access.hpp"

namespace kiln::KILN_DETAIL {

/// Whether some loads are words at even strides, and any others are the same for all results.
constexpr bool has_plain_words(const program_view& p, const stage& s) {
    bool has_words = false;
    for (int k = 0; k < s.loads; ++k) {
        const stage_operand& o = p.operand(s, k);
        const buffer& b = p.buffers[o.buffer];
        const bool is_position = b.kind == buffer_kind::positions;
        if (o.is_table || is_uneven(p, o) || (is_position && (axes_covered(o) & ~s.reduced) != 0))
            return false;
        if (is_position || o.is_uniform) continue;
        if (bytes_of(b.type.element) < 4) return false;
        has_words = true;
    }
    return has_words;
}

/// Whether some load's terms serve several rows of results, so that the rows of all cannot be adjacent.
constexpr bool shares_terms(const program_view& p, const stage& s) {
    const axis_set kept = long_axes(s.loop) & ~s.reduced;
    for (int k = 0; k < s.loads && count_axes(kept) > 1; ++k)
        if (const axis_set covered = axes_covered(p.operand(s, k));
            p.buffers[p.operand(s, k).buffer].kind != buffer_kind::positions && (covered & s.reduced) != 0 &&
            (kept & ~covered) != 0)
            return true;
    return false;
}

/// The axis of the terms, if they may be few and no other nest would then fill its lanes. Else none.
constexpr int terms_to_pick(const program_view& p, const stage& s) {
    const axis_set all = long_axes(s.loop), kept = all & ~s.reduced;
    if (s.kind != stage_kind::reduce || s.stores > 0 || s.has_pixels || kept == 0 ||
        count_axes(all & s.reduced) != 1 || has_few_elements(s.loop) || s.loads > most_picked_loads ||
        s.carried > most_picked_totals || s.instructions > most_twice_compiled_instructions ||
        !has_plain_words(p, s))
        return none;
    const int terms = last_axis(all & s.reduced), column = last_axis(kept);
    const bool has_long_columns = s.loop.extents[column] > most_picked_terms;
    if (s.loop.extents[terms] > most_picked_terms || (terms < column && count_axes(kept) < 2) ||
        (has_long_columns && (s.is_product || terms < column)))
        return none;
    return shares_terms(p, s) || terms < column || s.carried > 1 ? terms : none;
}

}  // namespace kiln::KILN_DETAIL
