// Which copies a program's types can reach, and the stack that they take.
#pragma once

#include "kiln/cpu/lower/choose_access.hpp"
#include "kiln/simd/isa.hpp"

namespace kiln::KILN_DETAIL {

struct reached_copies {
    unsigned element_bytes = 0;  // the sizes, as bits
    bool is_irregular = false, is_scattered = false, has_channels = false, permutes = false;
    bool has_cells = false;
    bool totals = false;  // some stage stages terms
    bool whole = false;   // some stage is a copy, and so may be a large transpose
    bool multiplies = false;

    /// What is left of the stack for a small workspace, staged blocks and totals.
    constexpr index stack_room() const {
        return stack_bytes - (is_scattered || whole || multiplies ? copy_stack_bytes : 0) -
               (totals ? copy_stack_bytes : 0);
    }
};

/// Whether the lanes run along the last axis, which may be short and have others before it.
constexpr bool may_have_cells(const stage& s, int column) {
    const axis_set all = long_axes(s.loop);
    return !s.is_stencil && !s.has_pixels && count_axes(all) > 1 && column == last_axis(all) &&
           s.loop.extents[column] < line_bytes && !has_few_elements(s.loop);
}

template <class Nests>
constexpr reached_copies copies_reached(const program_view& p, const Nests& made) {
    reached_copies reached;
    for (const stage& s : p.stages)
        for (int k = 0; k < 2 && s.is_product; ++k)
            reached.element_bytes |= bytes_of(p.buffers[p.operand(s, k).buffer].type.element),
                reached.multiplies = true;
    for (const nest& n : made.nests) {
        if (n.is_optional || n.conforms == conformity::always) continue;
        const stage& s = p.stages[n.stage];
        reached.totals = reached.totals || s.kind != stage_kind::map;
        reached.whole = reached.whole || s.is_copy;
        reached.has_cells = reached.has_cells || may_have_cells(s, n.axes[made.loops[n.loop].column_level()]);
        reached.has_channels = reached.has_channels || s.has_pixels;
        reached.is_irregular = reached.is_irregular || s.has_pixels || s.is_stencil || s.has_unlike_results;
        for (int k = 0; k < s.loads + s.stores; ++k) {
            const stage_operand& o = p.operand(s, k);
            if (made.operand(made.loops[n.loop], k).is_in_memory())
                reached.element_bytes |= bytes_of(p.buffers[o.buffer].type.element);
            reached.is_scattered = reached.is_scattered || o.scattered != 0;
            reached.permutes = reached.permutes || o.scattered != 0 || skips_pixels(p, s, o);
            reached.is_irregular = reached.is_irregular || is_uneven(p, o);
        }
    }
    reached.is_irregular = reached.is_irregular || reached.permutes;
    return reached;
}

template <class Program>
inline constexpr reached_copies copies_of =
    copies_reached(Program::view, Program::template lowered<simd::native>::lists);

}  // namespace kiln::KILN_DETAIL
