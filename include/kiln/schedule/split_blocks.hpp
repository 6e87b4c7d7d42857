// A reduction over an image's blocks takes each block's rows together first, with whole vectors. Only their
// totals are then reduced along the short rows.
#pragma once

#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/write_out_reduction.hpp"

namespace kiln::KILN_DETAIL {

/// The reduced axes that lie outside short rows of terms, with a kept axis between. There are none unless
/// both ways have `least` terms, and there are many rows.
constexpr axis_set axes_down_blocks(const ir::type& t, axis_set reduced, index least) {
    const axis_set all = long_axes(t);
    if (count_axes(all & reduced) < 2) return 0;
    const int row = last_axis(all & reduced);
    const axis_set outer = all & (only_axis(row) - 1), down = outer & reduced;
    if (t.extents[row] < least || t.extents[row] > longest_block_row || (large_axes(t) >> row) > 1 ||
        has_axis(reduced, last_axis(outer)))
        return 0;
    const index height = t.extents[last_axis(down)];
    return are_many_rows(height) || (height >= least && are_many_rows(t.extents[last_axis(outer)])) ? down
                                                                                                    : 0;
}

/// Whether so few terms of 16 bits or fewer have a sum that fits an i32.
constexpr bool has_short_sum(const ir::type& t, axis_set reduced) {
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(reduced, axis) && (t.extents[axis] < 1 || t.extents[axis] > longest_block_row))
            return false;
    return count_axes(reduced & long_axes(t)) <= 3;
}

/// Returns the reduction that is left, which is over the rows.
constexpr ir::operation split_blocks(ir::operation op) {
    using enum ir::opcode;
    const ir::value terms = op.source(0);
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    // Narrow elements take more to part.
    const bool is_narrow = bytes_of(terms.element()) < 4 || before_widening(op);
    const axis_set down = axes_down_blocks(terms.type(), reduced, is_narrow ? 3 : most_channels + 1);
    // A product may be a matrix's.
    const ir::operation product = made_by(terms, multiply);
    if (down == 0 || multiplies_terms(op.code()) ||
        (product && !product.source(0).type().same_shape(product.source(1).type())))
        return op;
    const ir::builder before(op);
    const ir::value narrow =
        op.code() == sum && has_short_sum(terms.type(), reduced) ? before_widening(op) : ir::value();
    const ir::value x =
        narrow ? before.make(cast, {narrow}, with_element(terms.type(), element::i32)) : terms;
    ir::type t = x.type();
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(down, axis)) t.extents[axis] = 1;
    const ir::value total = before.make(op.code(), {before.make(op.code(), {x}, t, {down})},
                                        with_element(op.result().type(), t.element), {reduced});
    ir::replace(op, {narrow ? before.make(cast, {total}, op.result().type()) : total});
    if (narrow) erase_if_unused(terms.defining_op(), 1);
    return total.defining_op();
}

}  // namespace kiln::KILN_DETAIL
