// Chooses the reductions that are written out, since lanes along their terms would be mostly idle.
#pragma once

#include "kiln/schedule/pixel.hpp"
#include "kiln/schedule/split_short_rows.hpp"
#include "kiln/schedule/write_out_reduction.hpp"

namespace kiln::KILN_DETAIL {

/// Whether `v` shows windows at every position of so many axes, as a convolution's patches are.
constexpr bool is_of_windows(ir::value v, int axes) {
    using enum ir::opcode;
    for (int windowed = 0; !v.is_argument(); v = v.defining_op().source(0)) {
        const ir::operation op = v.defining_op();
        if (op.code() == windows && ++windowed == axes) return true;
        const bool skips_taps = op.code() == slice && op.attribute(0) >= v.rank() - 2;
        if (op.code() != windows && op.code() != transpose && op.code() != expand_dims && !skips_taps &&
            (op.code() != slice || op.attribute(2) != 1))
            return false;
    }
    return false;
}

/// Whether the sum applies a few weights to each of many short rows, or to the patches of an image.
constexpr bool has_few_weights(ir::operation sum) {
    if (sum.code() != ir::opcode::sum ||
        store_of(sum).made_by(sum.source(0).id(), ir::opcode::multiply) == nullptr)
        return false;
    const ir::operation product = sum.source(0).defining_op();
    const ir::type t = product.result().type(), weights = product.source(1).type();
    const auto reduced = static_cast<axis_set>(sum.attribute(0));
    const int first = t.rank - weights.rank;
    if (first < 1 || reduced == 0 || __builtin_ctz(reduced) < first || !are_many_rows(t.extents[first - 1]))
        return false;
    index terms = 1, results = 1;
    for (int axis = first; axis < t.rank; ++axis) {
        if (t.extents[axis] < 1 || t.extents[axis] > most_written_weights) return false;
        (has_axis(reduced, axis) ? terms : results) *= t.extents[axis];
    }
    if (terms * results > most_written_weights || results > most_written_terms) return false;
    if (results > most_channels && (!is_float(t.element) || results != t.extents[t.rank - 1])) return false;
    return is_of_windows(product.source(0), results > 1 ? 1 : 2) ||
           (terms <= most_written_terms && results > most_channels && reduced == only_axis(first));
}

/// Whether the sum filters each channel of an image with a few weights of its own. Written out it is a
/// stencil, whose rows share their loads.
constexpr bool filters_channels(ir::operation sum) {
    const ir::operation product = made_by(sum.source(0), ir::opcode::multiply);
    if (sum.code() != ir::opcode::sum || !product || !is_of_windows(product.source(0), 2)) return false;
    const ir::type t = product.result().type(), weights = product.source(1).type();
    const auto reduced = static_cast<axis_set>(sum.attribute(0));
    const axis_set kept = long_axes(t) & ~reduced, weighted = long_axes(weights) << (t.rank - weights.rank);
    if (product.source(0).rank() != t.rank || kept == 0 || (kept & ~long_axes(product.source(0).type())) != 0)
        return false;
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(reduced, axis) && (t.extents[axis] < 1 || t.extents[axis] > most_plane_taps))
            return false;
    return terms_of(t, reduced) <= (has_axis(weighted, last_axis(kept)) ? most_pixel_taps : most_plane_taps);
}

constexpr bool has_few_terms(const ir::type& t, axis_set reduced) {
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(reduced, axis) && (t.extents[axis] < 1 || t.extents[axis] > most_channels)) return false;
    return terms_of(t, reduced) <= most_channels || (reduced & long_axes(t) & ~pixel_of(t).axes()) == 0;
}

/// The innermost reduced axis, if it is short and constant, follows many rows that are kept, and has at most
/// a pixel inside it. Else none.
constexpr int short_row_of_terms(const ir::type& t, axis_set reduced) {
    const axis_set all = long_axes(t);
    if ((all & reduced) == 0) return none;
    const int axis = last_axis(all & reduced);
    const axis_set outer = all & (only_axis(axis) - 1), inner = all & ~outer & ~only_axis(axis);
    if (t.extents[axis] < 1 || t.extents[axis] > most_written_terms || outer == 0 || count_axes(inner) > 1 ||
        (inner & large_axes(t)) != 0)
        return none;
    const int rows = last_axis(outer);
    return are_many_rows(t.extents[rows]) && !has_axis(reduced, rows) ? axis : none;
}

/// Writes out a reduction of a few terms, or over a pixel, or the part of one that runs along short rows.
constexpr void unroll_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    if (has_few_weights(op)) return split_elementwise(write_out_reduction(op));
    const bool is_whole = has_few_terms(from, reduced) || filters_channels(op);
    const int row = is_whole ? none : short_row_of_terms(from, reduced);
    if (!is_whole && (row == none || multiplies_terms(op.code()))) return;
    // Windows that a vector weights slide over a tile only if one stage reads them.
    if (const ir::operation product = x.defining_op(); product && product.code() == multiply)
        for (int i = 0; i < 2; ++i)
            if (store_of(x).made_by(product.source(i).id(), windows) != nullptr &&
                product.source(1 - i).rank() == 1)
                return;
    if (is_whole || (long_axes(from) & reduced) == only_axis(row)) return void(write_out_reduction(op));
    const ir::value rows = ir::builder(op).make(op.code(), {x}, with_extent(from, row, 1), {only_axis(row)});
    op.operand(0).set_source(rows);
    write_out_reduction(rows.defining_op());
}

}  // namespace kiln::KILN_DETAIL
