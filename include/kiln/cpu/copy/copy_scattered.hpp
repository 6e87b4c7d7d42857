// Copies patches that come through `take` or `repeat`, a batch of rows at a time.
#pragma once

#include "kiln/cpu/copy/copy_irregular.hpp"
#include "kiln/cpu/copy/copy_stretch.hpp"
#include "kiln/cpu/copy/scattered_columns.hpp"

namespace kiln::KILN_DETAIL {

/// The addresses of `count` rows from row `first`, plus `offset`. Null for a row of the constant border.
inline void locate_rows(const patch_lines& p, index first, index count, index offset,
                        const std::byte** rows) {
    if (p.scatters_rows()) {
        index slots[batched_rows];
        locate_each_slot(p.loops.f, p.operand, p.rows.axis, p.rows.first + first, count, slots);
        for (index y = 0; y < count; ++y)
            rows[y] = slots[y] < 0 ? nullptr : p.data + (slots[y] * p.rows.stride + offset);
        return;
    }
    for (index y = 0; y < count;) {
        const stretch down = p.stretch_at(p.rows, first + y);
        const std::byte* const start = down.is_outside ? nullptr : p.data + (down.offset + offset);
        const index step = down.is_outside ? 0 : down.stride;
        for (index k = 0; k < down.count && y < count; ++k, ++y) rows[y] = start + k * step;
    }
}

/// For rows that are dense on both sides.
inline void copy_whole_rows(const patch_copy& c, index length) {
    const patch_lines& p = c.from;
    const std::byte* rows[batched_rows];
    for (index first = 0; first < p.rows.count; first += batched_rows) {
        const index count = lesser_of(batched_rows, p.rows.count - first);
        locate_rows(p, first, count, 0, rows);
        for (index y = 0; y < count; ++y) {
            std::byte* const to = c.to + (first + y) * c.to_row;
            if (rows[y] == nullptr)
                p.loops.f.copy(p.bytes, {to, 0, p.bytes, p.fill(), 0, 0, 1, length / p.bytes});
            else
                copy_row(to, rows[y], length);
        }
    }
}

inline void copy_scattered(const patch_copy& c) {
    const patch_lines& p = c.from;
    const bool has_dense_pixels =
        p.channels.axis == none && (p.channels.count == 1 || p.channels.stride == p.bytes);
    if (!p.scatters_columns()) {
        const index pixel = p.channels.count * p.bytes;
        const bool is_dense =
            has_dense_pixels && p.columns.axis == none && p.columns.stride == pixel && c.to_column == pixel;
        return is_dense ? copy_whole_rows(c, p.columns.count * pixel) : copy_irregular(c);
    }
    const index together = has_dense_pixels && p.channels.count <= most_channels ? p.channels.count : 1;
    const scattered_columns columns(p.loops.f, p.operand, p.columns.axis,
                                    {p.columns.first, p.columns.first + p.columns.count}, p.columns.stride,
                                    together);
    const std::byte* rows[batched_rows];
    for (index i = 0; i < p.channels.count; i += together) {
        const stretch channel = p.stretch_at(p.channels, i);
        for (index y = 0; y < p.rows.count; y += batched_rows) {
            const index count = lesser_of(batched_rows, p.rows.count - y);
            if (channel.is_outside)
                for (const std::byte*& row : rows) row = nullptr;
            else
                locate_rows(p, y, count, channel.offset, rows);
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
                .repeat_plainly();
}

}  // namespace kiln::KILN_DETAIL
