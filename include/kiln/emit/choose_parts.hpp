#pragma once

#include "kiln/cpu/copy/border_cuts.hpp"
#include "kiln/cpu/copy/copy_channels.hpp"
#include "kiln/cpu/copy/copy_irregular.hpp"
#include "kiln/cpu/copy/copy_scattered.hpp"
#include "kiln/cpu/copy/lengthen_rows.hpp"
#include "kiln/emit/reshape_in_output.hpp"
#include "kiln/emit/sum_in_result.hpp"
#include "kiln/launch/workspace.hpp"

namespace kiln::KILN_DETAIL {

/// Whether some operand moves along the stage's last axis, but not along all.
constexpr bool shares_a_row(const program_view& p, const stage& s) {
    const axis_set all = long_axes(s.loop);
    for (int k = 0; k < s.loads && s.kind == stage_kind::map && !s.is_copy && s.column_axis != none; ++k) {
        const axis_set covered = axes_covered(p.operand(s, k));
        if (covered != all && covered > (all & ~covered)) return true;
    }
    return false;
}

constexpr run locate_by_chain(const locator& at, const coordinate& c, index i, index n) {
    return at.locate(c, i, n);
}

/// The parts that some call of the program could reach.
constexpr driver_parts parts_for(const program_view& p) {
    driver_parts parts;
    bool is_irregular = !p.steps.empty();
    for (const stage& s : p.stages) {
        is_irregular = is_irregular || s.stores > 1 || s.is_stencil || s.has_pixels;
        if (s.has_pixels) parts.copy_channels = copy_channels;
        if (shares_a_row(p, s)) parts.run_lengthened_rows = run_lengthened_rows;
        if (reshaped_to_result(p, s) != none) parts.output_to_reshape_in = output_to_reshape_in;
        if (!s.is_product) continue;
        parts.choose_product_tile = choose_product_tile, parts.panel_bytes = panel_bytes;
        parts.sum_in_result = sum_in_result;
    }
    if (is_irregular) {
        parts.locate = locate_by_chain, parts.cover_positions = cover_positions;
        parts.copy_irregular = copy_irregular, parts.cut_rows = cut_rows, parts.cut_columns = cut_columns;
    }
    for (const stage_operand& o : p.operands)
        if (o.scattered != 0) parts.copy_scattered = copy_scattered, parts.needs_offsets = needs_offsets;
    int entries = 0;
    for (const buffer& b : p.buffers)
        entries += b.kind == buffer_kind::whole || b.kind == buffer_kind::result ? 1 : 0;
    for (const sweep& w : p.sweeps) {
        entries += w.has_tile_buffers ? 1 : 0;
        if ((w.haloed & w.tileable) != 0) parts.plain_tiles = plain_tiles;
    }
    if (entries > 2) parts.pack = pack_by_search;
    return parts;
}

}  // namespace kiln::KILN_DETAIL
