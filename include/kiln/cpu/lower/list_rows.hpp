// Which maps get a nest that reads gathered rows from a list: see listed_loop.hpp.
#pragma once

#include "kiln/cpu/lower/nest.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool has_constant_border(const program_view& p, int chain) {
    for (; chain != none; chain = p.steps[chain].previous)
        if (p.steps[chain].kind == step_kind::border && p.steps[chain].mode == ir::border_mode::constant)
            return true;
    return false;
}

/// Whether a few of the map's loads gather rows, and nothing else is uneven. A `repeat` alone has runs, which
/// are quicker to peel.
constexpr bool may_list_rows(const program_view& p, const stage& s, int row, int column) {
    if (s.is_stencil || s.has_pixels || s.is_copy || row == none ||
        s.instructions > most_twice_compiled_instructions)
        return false;
    if (const index columns = s.loop.extents[column];
        ir::is_constant(columns) && (columns <= most_channels || columns > most_listed_columns))
        return false;
    int listed = 0;
    bool are_irregular = false;
    for (int k = 0; k < s.loads; ++k) {
        const stage_operand& o = p.operand(s, k);
        if (!is_uneven(p, o)) continue;
        if (o.scattered != only_axis(row) || o.is_table || ++listed > most_listed_loads) return false;
        for (const coordinate& c : o.at) {
            if (c.axis == row ? has_constant_border(p, c.chain) : !is_affine(p, c)) return false;
            are_irregular = are_irregular || (c.axis == row && p.steps[c.chain].kind != step_kind::divide);
        }
    }
    return are_irregular;
}

}  // namespace kiln::KILN_DETAIL
