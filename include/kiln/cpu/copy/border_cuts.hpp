// Cuts a stage's blocks where a border begins or ends, so that little is staged and the rest is read in
// place.
#pragma once

#include "kiln/cpu/copy/loop_order.hpp"

namespace kiln::KILN_DETAIL {

/// A block that starts `at` so many indices into the box. A cut lowers its `rows` or its `columns`.
struct block_cut {
    const index* at;
    index rows, columns;
    index unit;  // of the columns
    bool is_staged;
};

inline run run_from(const loop_order& loops, const placed_operand& o, int axis, const index* at) {
    return locate_slots(loops.f, *o.operand, o.buffer_axis[axis], loops.whole.start[axis] + at[axis]);
}

inline void cut_rows(const loop_order& loops, block_cut& b) {
    const index step = loops.s.wide.rows;
    for (int k = 0; k < loops.s.loads; ++k) {
        const placed_operand& o = loops.operands[k];
        if (!loops.is_irregular(k, loops.row) || has_axis(o.operand->scattered, loops.row)) continue;
        const index even = run_from(loops, o, loops.row, b.at).length - o.operand->row_span;
        if (even < b.rows) b.rows = lesser_of(b.rows, greater_of(even / step, 1) * step);
    }
}

/// Also finds whether the block has to be staged.
inline void cut_columns(const loop_order& loops, block_cut& b) {
    index even = endless;
    bool crosses_rows = false;
    for (int k = 0; k < loops.s.loads; ++k) {
        const placed_operand& o = loops.operands[k];
        for (int axis = 0; o.irregular >> axis != 0; ++axis) {
            // Once the block is staged anyway, only a border along the columns matters.
            const bool matters = axis == loops.column ? !has_axis(o.operand->scattered, axis) : !b.is_staged;
            if (!has_axis(o.irregular, axis) || !matters) continue;
            const run r = run_from(loops, o, axis, b.at);
            if (axis == loops.column) even = lesser_of(even, r.length - o.operand->column_span);
            crosses_rows = crosses_rows || (axis == loops.row && r.length < b.rows + o.operand->row_span);
            b.is_staged =
                b.is_staged || r.is_outside || (axis == loops.column && r.slope != 1) || crosses_rows;
        }
    }
    if (even < b.columns && !crosses_rows)
        b.columns = lesser_of(b.columns, greater_of(even / b.unit, 1) * b.unit);
}

}  // namespace kiln::KILN_DETAIL
