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

/// Writes out a reduction of a few terms, or over a pixel.
constexpr void unroll_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    for (int axis = 0; axis < from.rank; ++axis)
        if (has_axis(reduced, axis) && (from.extents[axis] < 1 || from.extents[axis] > most_channels)) return;
    if (terms_of(from, reduced) > most_channels && (reduced & long_axes(from) & ~pixel_of(from).axes()) != 0)
        return;
    // Weighted windows slide over a tile only if one stage reads them.
    if (const ir::operation product = x.defining_op(); product && product.code() == multiply)
        for (int i = 0; i < 2; ++i)
            if (store_of(x).made_by(product.source(i).id(), windows) != nullptr) return;

    write_out_reduction(op);
}

}  // namespace kiln::KILN_DETAIL
