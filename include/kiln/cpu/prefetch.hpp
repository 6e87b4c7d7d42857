#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/simd/processor.hpp"

namespace kiln::KILN_DETAIL {

/// Where stages take turns, each asks for the next tile while it computes this one. A stencil asks for its
/// next rows, as does a loop whose rows are short and far apart. Any other asks for a little further on, as
/// does a reduction down the rows. `axes` has the stage's axis for each of the block's levels.
[[gnu::noinline]] inline void aim_prefetches(const frame& f, int nest, const int* axes, block& b,
                                             block_operand* operands) {
    const nests_view& made = f.code.lowered;
    const stage& s = f.p.stages[made.nests[nest].stage];
    const loop& l = made.loop_of(nest);
    const bool reads_streams =
        l.is_cheap_down_rows() && b.extents[l.column_level()] * l.widest_bytes >= stream_pitch;
    b.prefetches = !reads_streams && (!l.reads_plain_rows() || !runs_on_zen());
    for (int k = 0; k < l.loads + l.stores; ++k) {
        const loop_operand& o = made.operand(l, k);
        if (!o.is_prefetched) continue;
        const index length = greater_of(b.extents[l.column_level()] * o.bytes(), 1);
        const index pitch = b.strides[l.row_level() * l.operands() + k];
        const bool by_rows = l.wide.rows > 1 || (s.is_stencil && pitch != 0 && f.next_axis != none) ||
                             (length < prefetch_distance && distance_from_zero(pitch) > 2 * length);
        index& ahead = operands[k].ahead;
        ahead = by_rows ? pitch * parts_of(prefetch_distance, l.wide.rows * length) * l.wide.rows
                        : prefetch_distance;
        const bool takes_next_tile =
            k < l.loads && !s.is_stencil && l.form != loop_form::down && f.next_step != 0;
        for (int level = 0; level < l.levels() && takes_next_tile; ++level)
            if (axes[level] != none && s.follows[axes[level]] == f.next_axis)
                ahead = b.strides[level * l.operands() + k] * f.next_step;
    }
}

}  // namespace kiln::KILN_DETAIL
