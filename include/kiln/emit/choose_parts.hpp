#pragma once

#include "kiln/emit/border_cuts.hpp"
#include "kiln/emit/copy_channels.hpp"
#include "kiln/emit/copy_irregular.hpp"
#include "kiln/emit/copy_scattered.hpp"
#include "kiln/emit/lengthen_rows.hpp"
#include "kiln/emit/sum_in_result.hpp"
#include "kiln/emit/workspace.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr driver_parts all_parts{
    [](const locator& at, const coordinate& c, index i, index n) { return at.locate(c, i, n); },
    cover_positions,
    copy_irregular,
    cut_rows,
    cut_columns,
    copy_scattered,
    needs_offsets,
    copy_channels,
    run_lengthened_rows,
    choose_product_tile,
    panel_bytes,
    sum_in_result,
    pack_by_search};

/// Whether some operand moves along the stage's last axis, but not along all.
constexpr bool shares_a_row(const program_view& p, const stage& s) {
    const axis_set all = long_axes(s.loop);
    for (int k = 0; k < s.loads && s.kind == stage_kind::map && !s.is_copy && s.column_axis != none; ++k) {
        const axis_set covered = axes_covered(p.operand(s, k));
        if (covered != all && covered > (all & ~covered)) return true;
    }
    return false;
}

/// The parts that some call of the program could reach.
constexpr driver_parts parts_for(const program_view& p) {
    bool is_irregular = p.steps.size() > 0;
    bool is_scattered = false;
    int entries = 0;
    for (const stage& s : p.stages)
        is_irregular = is_irregular || s.stores > 1 || s.is_stencil || s.has_pixels;
    for (const stage_operand& o : p.operands) is_scattered = is_scattered || o.scattered != 0;
    for (const buffer& b : p.buffers)
        entries += b.kind == buffer_kind::whole || b.kind == buffer_kind::result ? 1 : 0;
    bool has_product = false;
    for (const sweep& w : p.sweeps)
        entries += w.has_tile_buffers ? 1 : 0, has_product = has_product || w.product != none;

    driver_parts parts = is_irregular ? all_parts : driver_parts{};
    if (!is_scattered) parts.copy_scattered = nullptr, parts.needs_offsets = nullptr;
    parts.copy_channels = nullptr, parts.run_lengthened_rows = nullptr;
    for (const stage& s : p.stages) {
        if (s.has_pixels) parts.copy_channels = copy_channels;
        if (shares_a_row(p, s)) parts.run_lengthened_rows = run_lengthened_rows;
    }
    if (!has_product)
        parts.choose_product_tile = nullptr, parts.panel_bytes = nullptr, parts.sum_in_result = nullptr;
    parts.pack = entries > 2 ? pack_by_search : nullptr;
    return parts;
}

}  // namespace kiln::KILN_DETAIL
