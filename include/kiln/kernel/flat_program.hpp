// Which programs can take the short way of kernel/flat_call.hpp.
#pragma once

#include "kiln/passes/program.hpp"

namespace kiln::KILN_DETAIL {

/// Whether every check passes, and every result has that shape, when all arguments end in one shape of `rank`
/// axes.
template <class Lists>
constexpr bool accepts_one_shape(const Lists& p, int rank) {
    // Sizes only choose among extents here, so one shape with unlike extents stands for all.
    list<index> integers(max_rank * p.arguments);
    index shape[max_rank] = {};
    for (int axis = 0; axis < rank; ++axis) shape[axis] = INT32_MAX - axis;
    for (int k = 0; k < p.arguments; ++k)
        for (int own = p.buffers[k].type.rank, axis = 0; axis < own; ++axis)
            if (ir::is_constant(p.buffers[k].type.extents[axis]))
                shape[rank - own + axis] = p.buffers[k].type.extents[axis];
    for (int k = 0; k < p.arguments; ++k) {
        integers[max_rank * k] = -2 - k;
        for (int own = p.buffers[k].type.rank, axis = 0; axis < own; ++axis)
            integers[max_rank * k + axis] = shape[rank - own + axis];
    }
    list<index> known(p.sizes.size());
    const size_values size = evaluate_sizes(p.sizes, integers.data(), known.data());
    for (const size_check& check : p.checks)
        if (check.test != relation::broadcasts_with || !holds(check.test, size(check.a), size(check.b)))
            return false;
    for (int i = 0; i < p.results; ++i) {
        const ir::type& t = p.buffers[p.result_buffer(i)].type;
        for (int axis = 0; axis < rank; ++axis)
            if (size(t.extents[axis]) != shape[axis]) return false;
    }
    return true;
}

/// The least rank of the arguments that have axes. Those of that rank are a row, which the others repeat.
template <class Lists>
constexpr int row_rank(const Lists& p) {
    int least = p.stages[0].loop.rank;
    for (int k = 0; k < p.arguments; ++k)
        if (const int own = p.buffers[k].type.rank; own > 0 && own < least) least = own;
    return least;
}

/// Whether the program is one stage that reads each argument where it writes, or the same row for all.
template <class Lists>
constexpr bool is_flat(const Lists& p) {
    const stage& s = p.stages[0];
    if (p.stages.size() != 1 + p.results || s.kind != stage_kind::map || s.is_copy || s.is_stencil ||
        s.has_pixels)
        return false;
    for (int k = 0; k < p.arguments; ++k)
        if (const int own = p.buffers[k].type.rank; own != 0 && own != s.loop.rank && own != row_rank(p))
            return false;
    for (const size_node& node : p.sizes) {
        const bool chooses =
            node.kind == size_kind::broadcast ||
            (node.kind == size_kind::integer && node.op == ir::opcode::maximum && !ir::is_constant(node.b));
        if (!chooses && node.kind != size_kind::input) return false;
    }
    for (int k = 0; k < s.loads; ++k) {
        const stage_operand& o = p.operand(s, k);
        if (o.buffer >= p.arguments || o.is_table) return false;
        for (int own = p.buffers[o.buffer].type.rank, axis = 0; axis < own; ++axis) {
            const int along = s.loop.rank - own + axis;
            if (o.at[axis] != coordinate{s.loop.extents[along] == 1 ? none : along}) return false;
        }
    }
    return s.loop.rank > 0 && accepts_one_shape(p, s.loop.rank);
}

}  // namespace kiln::KILN_DETAIL
