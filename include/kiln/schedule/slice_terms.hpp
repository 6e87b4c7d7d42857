// A reduction is computed at every position of its result. So a slice that skips most of those, as after a
// decimating filter, is applied to its terms instead.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/index_formula.hpp"

namespace kiln::KILN_DETAIL {

/// The axis of a reduction's terms that becomes this one of its result.
constexpr int axis_of_terms(ir::operation reduction, int axis) {
    if (reduction.result().rank() == reduction.source(0).rank()) return axis;
    for (int own = 0; own <= axis; ++own) axis += has_axis(reduction.attribute(0), own) ? 1 : 0;
    return axis;
}

/// Slices `x` as `slice` does, along the axis that lies so far `back` from its end.
constexpr ir::value sliced_like(ir::operation slice, ir::value x, int back) {
    const int axis = x.rank() - back;
    const index count = slice.result().type().extents[slice.attribute(0)];
    return ir::builder(slice).make(slice.code(), {x}, with_extent(x.type(), axis, count),
                                   {axis, slice.attribute(1), slice.attribute(2)});
}

/// A product has to stay one, so just one of its factors may vary along the axis. Else this is null.
constexpr ir::value sliced_terms(ir::operation slice, ir::value terms, int back) {
    const ir::operation product = made_by(terms, ir::opcode::multiply);
    if (!product) return sliced_like(slice, terms, back);
    const auto extent_in = [&](ir::value v) {
        return v.rank() < back ? 1 : v.type().extents[v.rank() - back];
    };
    ir::value factors[2] = {product.source(0), product.source(1)};
    const int side = extent_in(factors[0]) == 1 ? 1 : 0;
    if (extent_in(factors[1 - side]) != 1 || extent_in(factors[side]) != extent_in(terms)) return {};
    factors[side] = sliced_like(slice, factors[side], back);
    return ir::builder(slice).make(product.code(), {factors[0], factors[1]},
                                   with_extent(terms.type(), terms.rank() - back, extent_in(factors[side])));
}

/// A small step along the last axis saves nothing, since each term's load would skip as much.
constexpr void slice_terms(ir::operation slice) {
    const ir::value totals = slice.source(0);
    const ir::operation reduction = totals.defining_op();
    const auto axis = static_cast<int>(slice.attribute(0));
    const index step = slice.attribute(2), least = axis + 1 == totals.rank() ? most_channels : 1;
    if (!reduction || !ir::is_reduction(reduction.code()) || reduction.operand_count() > 1 ||
        !totals.has_one_use() || !is_small(step) || distance_from_zero(step) <= least)
        return;
    const int along = axis_of_terms(reduction, axis);
    // An axis of one element has nothing to skip, and a factor may lack it.
    if (totals.type().extents[axis] == 1 || has_axis(reduction.attribute(0), along)) return;
    const ir::value terms = sliced_terms(slice, reduction.source(0), reduction.source(0).rank() - along);
    if (!terms) return;
    ir::replace(slice, {ir::builder(slice).make(reduction.code(), {terms}, slice.result().type(),
                                                {reduction.attribute(0)})});
    erase_if_unused(reduction, 2);
}

}  // namespace kiln::KILN_DETAIL
