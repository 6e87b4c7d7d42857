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

/// Gathers short rows that follow one another on both sides as fewer, longer ones. Returns how many it
/// copied.
inline index copy_joined_rows(const patch_copy& c) {
    constexpr index joined = 32;
    const patch_lines& p = c.from;
    const frame& f = p.loops.f;
    const index columns = p.columns.count;
    const index n = f.extent(p.operand.buffer, p.columns.axis);
    const index count = lesser_of(p.rows.count / joined, batched_rows);
    if (f.code.copies.permute == nullptr || count < 4 || joined * columns > most_picked_pixels ||
        p.rows.axis != none || p.channels.axis != none || p.channels.count != 1 ||
        f.p.tile_under(p.operand.buffer) != none || p.rows.stride != n * p.columns.stride ||
        c.to_column != p.bytes || c.to_row != columns * p.bytes)
        return 0;
    index slots[most_picked_pixels];
    locate_each_slot(f, p.operand, p.columns.axis, p.columns.first, columns, slots);
    for (index x = 0; x < columns; ++x)
        if (slots[x] < 0) return 0;
    for (index x = columns; x < joined * columns; ++x) slots[x] = slots[x - columns] + n;
    const std::byte* rows[batched_rows];
    for (index y = 0; y < count; ++y) rows[y] = p.data + y * joined * p.rows.stride;
    const pixel_move move{c.to,
                          joined * c.to_row,
                          rows,
                          count,
                          p.bytes,
                          p.columns.stride,
                          joined * columns,
                          1,
                          reinterpret_cast<const std::byte*>(slots),
                          joined * n - 1};
    return f.code.copies.permute(move) ? count * joined : 0;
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
    const index copied = copy_joined_rows(c);
    const std::byte* rows[batched_rows];
    for (index i = 0; i < p.channels.count; i += together) {
        const stretch channel = p.stretch_at(p.channels, i);
        for (index y = copied; y < p.rows.count; y += batched_rows) {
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
                .repeat_briefly();
}

}  // namespace kiln::KILN_DETAIL
