#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

/// The reduced extents must be constants.
constexpr index terms_of(const ir::type& t, axis_set reduced) {
    index terms = 1;
    for (int axis = 0; axis < t.rank; ++axis) terms *= has_axis(reduced, axis) ? t.extents[axis] : 1;
    return terms;
}

/// Makes a reduction over constant extents elementwise work.
constexpr void write_out_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    const index terms = terms_of(from, reduced);
    const ir::builder before(op);
    const ir::type to = op.result().type();
    ir::value total;
    for (index term = 0; term < terms; ++term) {
        ir::value part = x;
        for (index axis = from.rank - 1, rest = term; axis >= 0; --axis) {
            if (!has_axis(reduced, static_cast<int>(axis))) continue;
            const index at = rest % from.extents[axis];
            rest /= from.extents[axis];
            if (to.rank == from.rank)
                part = before.make(slice, {part}, with_extent(part.type(), static_cast<int>(axis), 1),
                                   {axis, at, 1});
            else
                part = before.make(select, {part}, without_axis(part.type(), static_cast<int>(axis)),
                                   {axis, at});
        }
        total = term == 0 ? part : before.make(step_of(op.code()), {total, part}, to);
    }
    // A sum starts from +0, so it is never -0.
    if (op.code() == sum && is_float(to.element))
        total = before.make(add, {total, before.make(constant, {}, to.element, {0})}, to);
    ir::replace(op, {total});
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
    const int axis = 31 - __builtin_clz(all & reduced);
    const axis_set outer = all & (only_axis(axis) - 1), inner = all & ~outer & ~only_axis(axis);
    if (t.extents[axis] < 1 || t.extents[axis] > most_parted_elements || outer == 0 ||
        count_axes(inner) > 1 || (inner & large_axes(t)) != 0)
        return none;
    const int rows = 31 - __builtin_clz(outer);
    const bool are_many = !ir::is_constant(t.extents[rows]) || t.extents[rows] >= least_parted_rows;
    return are_many && !has_axis(reduced, rows) ? axis : none;
}

/// Writes out a reduction of a few terms, or over a pixel, or the part of one that runs along short rows.
constexpr void unroll_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    const bool is_whole = has_few_terms(from, reduced);
    const int row = is_whole ? none : short_row_of_terms(from, reduced);
    if (!is_whole && (row == none || op.code() == prod_significands || op.code() == prod)) return;
    // Weighted windows slide over a tile only if one stage reads them.
    if (const ir::operation product = x.defining_op(); product && product.code() == multiply)
        for (int i = 0; i < 2; ++i)
            if (store_of(x).made_by(product.source(i).id(), windows) != nullptr) return;
    if (is_whole || (long_axes(from) & reduced) == only_axis(row)) return write_out_reduction(op);
    const ir::value rows = ir::builder(op).make(op.code(), {x}, with_extent(from, row, 1), {only_axis(row)});
    op.operand(0).set_source(rows);
    write_out_reduction(rows.defining_op());
}

}  // namespace kiln::KILN_DETAIL
