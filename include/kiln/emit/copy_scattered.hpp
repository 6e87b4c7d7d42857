#pragma once

#include "kiln/emit/patch_lines.hpp"
#include "kiln/emit/scattered_columns.hpp"

namespace kiln::KILN_DETAIL {

/// Copies a patch whose columns come through `take` or `repeat`, a batch of rows at a time.
inline void copy_scattered(const patch_copy& c) {
    const patch_lines& p = c.from;
    const index together =
        p.channels.axis == none && p.channels.stride == p.bytes && p.channels.count <= most_channels
            ? p.channels.count
            : 1;
    const scattered_columns columns(p.loops.f, p.operand, p.columns.axis,
                                    {p.columns.first, p.columns.first + p.columns.count}, p.columns.stride,
                                    together);
    const std::byte* rows[scattered_columns::most_rows];
    for (index i = 0; i < p.channels.count; i += together) {
        const stretch channel = p.stretch_at(p.channels, i);
        for (index y = 0; y < p.rows.count; y += scattered_columns::most_rows) {
            const index count = lesser_of(scattered_columns::most_rows, p.rows.count - y);
            for (index row = 0; row < count;) {
                const stretch down = p.stretch_at(p.rows, y + row);
                for (index k = 0; k < down.count && row < count; ++k, ++row)
                    rows[row] = down.is_outside || channel.is_outside
                                    ? nullptr
                                    : p.data + (down.offset + k * down.stride + channel.offset);
            }
            columns.copy({c.to + y * c.to_row + i * p.bytes, c.to_row, c.to_column, rows, count});
        }
    }
}

/// Whether operand `k`'s scattered columns take a table of offsets, which many rows should then share.
inline bool needs_offsets(const loop_order& loops, int k) {
    const placed_operand& o = loops.operands[k];
    const index first = loops.whole.start[loops.column];
    return !scattered_columns(loops.f, *o.operand, o.buffer_axis[loops.column],
                              {first, first + loops.extent(loops.column)}, 0, loops.channels(k))
                .repeat();
}

}  // namespace kiln::KILN_DETAIL
