// A cell is all that a loop's short, last axes hold: a pixel, a short row or a small matrix.
#pragma once

#include "kiln/cpu/copy/lengthen_rows.hpp"
#include "kiln/cpu/reach.hpp"
#include "kiln/launch/sizes.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// It follows from the loop's whole extents, so that no pool changes how terms are grouped.
struct cell_shape {
    axis_set axes = 0;
    int along = none;  // the axis from cell to cell; none if the nest is not to be taken so
    index elements = 1;

    [[gnu::noinline]] cell_shape(const frame& f, int id) {
        const nest& n = f.code.lowered.nests[id];
        const stage& s = f.p.stages[n.stage];
        const loop& l = f.code.lowered.loop_of(id);
        const int column = n.axes[l.column_level()];
        if (!may_have_cells(s, column)) return;
        // Finding a cell's pattern takes as long as copying many.
        const index many = lesser_of(f.p.least.run, least_parted_rows);
        const auto all = static_cast<index>(elements_of(s.loop, f.size));
        const index most = lesser_of(all / (4 * many), most_cell_elements);
        axes = only_axis(column), elements = f.size(s.loop.extents[column]);
        if (elements >= greater_of(l.narrow.lanes, most_parted_elements) || elements > most) return;
        axis_set uneven = 0;
        for (int k = 0; k < s.loads; ++k) uneven |= uneven_axes(f.p, f.p.operand(s, k));
        for (int axis = column - 1; axis >= 0 && along == none; --axis) {
            const index extent = f.size(s.loop.extents[axis]);
            if (extent == 1) continue;
            // Cells cannot lie along a short axis with borders. Nor should they if that leaves many tiny
            // blocks.
            const index grown = elements * extent;
            const bool is_needed = has_axis(uneven, axis) || grown * grown <= all;
            if (extent >= many || grown > (is_needed ? most_cell_elements : most))
                along = axis;
            else
                axes |= only_axis(axis), elements *= extent;
        }
    }
};

/// How many terms a sum down short rows takes at once: see lengthen_rows.hpp.
inline index cells_to_join(const frame& f, int id, index most_columns) {
    const cell_shape cell(f, id);
    const axis_set reduced = f.p.stages[f.code.lowered.nests[id].stage].reduced;
    const bool joins = cell.along != none && has_axis(reduced, cell.along) && (cell.axes & reduced) == 0 &&
                       cell.elements <= most_columns;
    return joins ? rows_to_join(f.code.lowered.loop_of(id), cell.elements) : 1;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
