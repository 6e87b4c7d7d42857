// The last axes of an array often hold a few channels, or a small vector or matrix. Work that treats them
// unalike is unrolled over them, so that each lane of a vector holds a whole pixel's share.
#pragma once

#include "kiln/passes/cost_model.hpp"
#include "kiln/passes/index_map.hpp"

namespace kiln::KILN_DETAIL {

/// Up to two last axes of small constant extents, after one that may be long. Empty if there are none.
constexpr pixel_layout pixel_of(const ir::type& t) {
    pixel_layout pixel;
    int axis = t.rank - 1;
    for (; axis >= 0 && t.extents[axis] >= 1 && t.extents[axis] <= most_channels; --axis) {
        if (t.extents[axis] == 1 || pixel.outer != none) continue;
        (pixel.inner == none ? pixel.inner : pixel.outer) = axis;
        pixel.channels *= static_cast<int>(t.extents[axis]);
    }
    return axis < 0 ? pixel_layout() : pixel;
}

/// The loop of a stage that takes a whole pixel at each index.
constexpr ir::type without_channels(ir::type t, const pixel_layout& pixel) {
    if (pixel.inner != none) t.extents[pixel.inner] = 1;
    if (pixel.outer != none) t.extents[pixel.outer] = 1;
    return t;
}

/// That loop's map to one channel.
constexpr index_map channel_map(const ir::type& t, const pixel_layout& pixel, int channel) {
    index_map map = identity_map(t.rank);
    if (pixel.inner != none) map.at[pixel.inner] = {none, none, channel % t.extents[pixel.inner]};
    if (pixel.outer != none) map.at[pixel.outer] = {none, none, channel / t.extents[pixel.inner]};
    return map;
}

/// Writes out a reduction of a few terms, or over a pixel, which makes it elementwise work.
constexpr void unroll_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    index terms = 1;
    for (int axis = 0; axis < from.rank; ++axis) {
        if (!has_axis(reduced, axis)) continue;
        if (from.extents[axis] < 1 || from.extents[axis] > most_channels) return;
        terms *= from.extents[axis];
    }
    if (terms > most_channels && (reduced & long_axes(from) & ~pixel_of(from).axes()) != 0) return;
    // Weighted windows slide over a tile only if one stage reads them.
    if (const ir::operation product = x.defining_op(); product && product.code() == multiply)
        for (int i = 0; i < 2; ++i)
            if (store_of(x).made_by(product.source(i).id(), windows) != nullptr) return;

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
    ir::replace(op, {total});
}

}  // namespace kiln::KILN_DETAIL
