// Which programs can take the short ways of kernel/flat_call.hpp and kernel/flat_product.hpp.
#pragma once

#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// Whether every check passes, and every result has the first `rank` extents of a shape, when axis `axis` of
/// argument `k` has that shape's extent number `place(k, axis)`. A product's loop must span its first three,
/// as rows, columns and depth.
template <class Lists, class Place>
constexpr bool accepts_one_shape(const Lists& p, int rank, Place place) {
    // If sizes only choose among extents, one shape with unlike extents stands for all.
    for (const size_node& node : p.sizes) {
        const bool chooses =
            node.kind == size_kind::broadcast ||
            (node.kind == size_kind::integer && node.op == ir::opcode::maximum && !ir::is_constant(node.b));
        if (!chooses && node.kind != size_kind::input) return false;
    }
    index shape[max_rank] = {};
    for (int axis = 0; axis < max_rank; ++axis) shape[axis] = INT32_MAX - axis;
    for (int k = 0; k < p.arguments; ++k)
        for (int axis = 0; axis < p.buffers[k].type.rank; ++axis)
            if (ir::is_constant(p.buffers[k].type.extents[axis]))
                shape[place(k, axis)] = p.buffers[k].type.extents[axis];
    list<index> integers(max_rank * p.arguments);
    for (int k = 0; k < p.arguments; ++k) {
        integers[max_rank * k] = -2 - k;
        for (int axis = 0; axis < p.buffers[k].type.rank; ++axis)
            integers[max_rank * k + axis] = shape[place(k, axis)];
    }
    list<index> known(p.sizes.size());
    const size_values size = evaluate_sizes(p.sizes, integers.data(), known.data());
    // Of two unlike sizes, either may be the greater in a call.
    for (const size_node& node : p.sizes)
        if (node.kind == size_kind::integer && size(node.a) != size(node.b)) return false;
    for (const size_check& check : p.checks) {
        const bool are_extents = size(check.a) >= 0 && size(check.b) >= 0;
        if (check.test == relation::at_most || !are_extents ||
            !holds(check.test, size(check.a), size(check.b)))
            return false;
    }
    for (int i = 0; i < p.results; ++i) {
        const ir::type& t = p.buffers[p.result_buffer(i)].type;
        if (t.rank != rank) return false;
        for (int axis = 0; axis < rank; ++axis)
            if (size(t.extents[axis]) != shape[axis]) return false;
    }
    // A slice from 0 of a constant extent shows only here.
    const auto& loop = p.stages[0].loop.extents;
    return !p.stages[0].is_product ||
           (size(loop[0]) == shape[0] && size(loop[2]) == shape[1] && size(loop[1]) == shape[2]);
}

/// The least rank of the stage's operands that have axes. Those of that rank are a row, which the others
/// repeat.
template <class Lists>
constexpr int row_rank(const Lists& p, const stage& s) {
    int least = s.loop.rank;
    for (int k = 0; k < s.loads; ++k)
        if (const int own = p.buffers[p.operand(s, k).buffer].type.rank; own > 0 && own < least) least = own;
    return least;
}

/// Whether the stage reads each operand where it writes, or the same row for all. They are arguments or
/// `sums`.
template <class Lists>
constexpr bool is_flat_stage(const Lists& p, const stage& s, int sums = none) {
    if (s.kind != stage_kind::map || s.is_copy || s.is_stencil || s.has_pixels || s.loop.rank == 0)
        return false;
    for (int k = 0; k < s.loads; ++k) {
        const stage_operand& o = p.operand(s, k);
        const int own = p.buffers[o.buffer].type.rank;
        if ((o.buffer >= p.arguments && o.buffer != sums) || o.is_table) return false;
        if (own != 0 && own != s.loop.rank && own != row_rank(p, s)) return false;
        for (int axis = 0; axis < own; ++axis) {
            const int along = s.loop.rank - own + axis;
            if (o.at[axis] != coordinate{s.loop.extents[along] == 1 ? none : along}) return false;
        }
    }
    return true;
}

template <class Lists>
constexpr bool has_no_rank_over(const Lists& p, int rank) {
    for (int k = 0; k < p.arguments; ++k)
        if (p.buffers[k].type.rank > rank) return false;
    return true;
}

template <class Lists>
constexpr bool is_flat(const Lists& p) {
    const int rank = p.stages[0].loop.rank;
    return p.stages.size() == 1 + p.results && is_flat_stage(p, p.stages[0]) && has_no_rank_over(p, rank) &&
           accepts_one_shape(p, rank, [&](int k, int axis) { return rank - p.buffers[k].type.rank + axis; });
}

/// Whether the program multiplies two arguments that are matrices, and then does at most a flat stage that
/// keeps the element type and reads neither of them.
template <class Lists>
constexpr bool is_flat_product(const Lists& p) {
    const stage& s = p.stages[0];
    if (!s.is_product || s.loop.rank != 3 || p.results != 1 || p.sweeps.size() != 1 || p.stages.size() > 3 ||
        !has_no_rank_over(p, 2))
        return false;
    constexpr int axes[3][2] = {{0, 1}, {1, 2}, {0, 2}};
    for (int k = 0; k < 3; ++k) {
        const stage_operand& o = p.operand(s, k);
        if (p.buffers[o.buffer].type.rank != 2 || o.at[0] != coordinate{axes[k][0]} ||
            o.at[1] != coordinate{axes[k][1]})
            return false;
    }
    const int left = p.operand(s, 0).buffer, right = p.operand(s, 1).buffer;
    if (left >= p.arguments || right >= p.arguments || left == right) return false;
    if (p.stages.size() == 3) {
        const stage& after = p.stages[1];
        if (!is_flat_stage(p, after, p.operand(s, 2).buffer) ||
            p.buffers[p.result_buffer(0)].type.element != s.loop.element)
            return false;
        for (int k = 0; k < after.loads; ++k)
            if (p.operand(after, k).buffer == left || p.operand(after, k).buffer == right) return false;
    }
    constexpr int inner = 2;
    return accepts_one_shape(p, 2, [&](int k, int axis) {
        return (k == left && axis == 1) || (k == right && axis == 0) ? inner
                                                                     : 2 - p.buffers[k].type.rank + axis;
    });
}

}  // namespace kiln::KILN_DETAIL
