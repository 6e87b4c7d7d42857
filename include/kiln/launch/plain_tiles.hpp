// Far from the ends of an axis, every tile of a stencil needs as much as the one before. Skipping those tiles
// makes planning independent of the image's size.
#pragma once

#include "kiln/launch/bounds.hpp"

namespace kiln::KILN_DETAIL {

/// Tiles along one axis of a sweep whose needs differ only in where they start. Empty unless every access to
/// a tile is a shift, so that nothing comes near a border or an end.
[[gnu::noinline]] constexpr interval plain_tiles(const locator& at, const sweep& w, const tile_grid& grid,
                                                 int root) {
    index reach = 0;  // of all accesses together, which bounds that of any path through them
    index shortest = grid.extents[root];
    bool are_shifts = true;
    const auto add_shift = [&](index by) {
        are_shifts = are_shifts && by > -INT32_MAX && by < INT32_MAX;
        if (are_shifts) reach += distance_from_zero(by);
    };
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = at.p.stages[w.first_stage + i];
        for (int k = 0; k < s.operands(); ++k) {
            const stage_operand& o = at.p.operand(s, k);
            const int tile = at.p.tile_under(o.buffer);
            if (tile == none && k < s.loads) continue;
            if (tile != none && at.p.buffers[o.buffer].kind != buffer_kind::tile) return {};
            for (int axis = 0; axis < at.p.buffers[o.buffer].type.rank; ++axis) {
                const coordinate& c = o.at[axis];
                if (c.axis == none || s.follows[c.axis] != root) continue;
                shortest = lesser_of(shortest,
                                     lesser_of(at.extent(o.buffer, axis), at.size(s.loop.extents[c.axis])));
                add_shift(c.offset), add_shift(s.span_of(o, c.axis));
                for (int link = c.chain; link != none; link = at.p.steps[link].previous) {
                    const index_step& step = at.p.steps[link];
                    if (step.kind == step_kind::border)
                        shortest = lesser_of(shortest, at.size(step.a));
                    else if (step.kind == step_kind::affine && at.size(step.a) == 1)
                        add_shift(at.size(step.b));
                    else
                        return {};
                }
            }
        }
    }
    if (!are_shifts) return {};
    return {parts_of(reach, grid.tile[root]), (shortest - reach) / grid.tile[root]};
}

/// The next number after `number` at which the tile on the grid's diagonal may need something new.
constexpr index next_unlike_tile(const tile_grid& grid, const interval* plain, index number) {
    index next = endless;
    for (int axis = 0; axis < grid.rank; ++axis) {
        const bool is_plain = number >= plain[axis].start && number < plain[axis].stop;
        if (number + 1 < grid.counts[axis])
            next =
                lesser_of(next, is_plain ? lesser_of(plain[axis].stop, grid.counts[axis] - 1) : number + 1);
    }
    return next;
}

}  // namespace kiln::KILN_DETAIL
