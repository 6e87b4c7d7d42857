// Runs a user's function of scalars over a block, a row at a time.
#pragma once

#include "kiln/cpu/routine/routine_block.hpp"
#include "kiln/window/box.hpp"

namespace kiln::KILN_DETAIL {

/// Takes axes into the row, from the last, while every operand steps evenly across them. Returns its length,
/// and leaves `outer` with the number of the others.
inline index merge_into_row(const routine_block& b, element_run* row, int& outer) {
    index length = 1;
    for (outer = b.rank; outer > 0; --outer) {
        if (b.extents[outer - 1] == 1) continue;
        for (int k = 0; k <= b.inputs; ++k) {
            if (length == 1) row[k].step = b.operands[k].strides[outer - 1];
            if (b.operands[k].strides[outer - 1] != row[k].step * length) return length;
        }
        length *= b.extents[outer - 1];
    }
    return length;
}

inline void foreign_block(const routine_block* given) {
    const routine_block& b = *given;
    auto* const row = static_cast<element_run*>(__builtin_alloca((b.inputs + 1) * sizeof(element_run)));
    for (int k = 0; k <= b.inputs; ++k) row[k] = {b.operands[k].data, 0};
    int outer = 0;
    const index length = merge_into_row(b, row, outer);
    const auto step = [&](int axis, index by) {
        for (int k = 0; k <= b.inputs; ++k) row[k].data += by * b.operands[k].strides[axis];
    };
    walk(outer, b.extents, step, [&](const index*) { b.foreign(row, length); });
}

}  // namespace kiln::KILN_DETAIL
