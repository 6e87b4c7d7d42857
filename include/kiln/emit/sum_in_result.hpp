#pragma once

#include "kiln/cpu/code.hpp"

namespace kiln::KILN_DETAIL {

/// Whether an operand is the element at the loop's own index, in a buffer of the loop's extents.
inline bool is_at_own_index(const frame& f, const stage& s, const stage_operand& o) {
    const ir::type& t = f.p.buffers[o.buffer].type;
    if (t.rank != s.loop.rank) return false;
    for (int axis = 0; axis < t.rank; ++axis) {
        const index n = f.size(t.extents[axis]);
        if (n != f.size(s.loop.extents[axis]) || (n != 1 && o.at[axis] != coordinate{axis})) return false;
    }
    return true;
}

/// If a product is followed only by elementwise work, as by a bias and an activation, sums it in the memory
/// of the sweep's result, which that work then overwrites. That keeps one tile less in the cache.
inline void sum_in_result(frame& f, const sweep& w, memory* memories) {
    if (w.product + 2 != w.first_stage + w.stages) return;
    const stage& last = f.p.stages[w.product + 1];
    if (last.kind != stage_kind::map || last.is_stencil || last.stores != 1 || last.has_pixels ||
        last.loop.rank == 0)
        return;
    const int sums = f.p.operand(f.p.stages[w.product], 2).buffer;
    const stage_operand& store = f.p.operand(last, last.loads);
    const buffer &tile = f.p.buffers[sums], &result = f.p.buffers[store.buffer];
    const bool is_unread = result.kind == buffer_kind::result
                               ? !f.memory_use.is_in_place && !f.memory_use.streams
                               : result.kind == buffer_kind::whole && result.home == store.buffer;
    if (!is_unread || tile.kind != buffer_kind::tile || tile.type.element != result.type.element ||
        memories[store.buffer].strides[last.loop.rank - 1] != bytes_of(result.type.element) ||
        !is_at_own_index(f, last, store))
        return;
    for (int k = 0; k < last.loads; ++k)
        if (const stage_operand& o = f.p.operand(last, k);
            f.p.base_of(o.buffer) == sums && (o.buffer != sums || !is_at_own_index(f, last, o)))
            return;
    memories[sums] = memories[store.buffer];
    for (int axis = 0; axis < last.loop.rank; ++axis)
        memories[sums].data += f.regions[sums].along[axis].start * memories[sums].strides[axis];
    f.overwritten = store.buffer;
}

}  // namespace kiln::KILN_DETAIL
