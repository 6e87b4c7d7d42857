// Copies patches that cross borders or have channels, one evenly spaced piece at a time.
#pragma once

#include "kiln/cpu/copy/patch_lines.hpp"

namespace kiln::KILN_DETAIL {

/// Copies a piece whose columns are pixels, which are dense in the destination. Returns false if permutes do
/// not suit it.
inline bool permute_piece(const frame& f, const block_move& m, index pixel, index times) {
    constexpr index least_columns = 16, batch = 16;
    if (f.code.copies.permute == nullptr || m.columns < least_columns || m.to_column != pixel * times)
        return false;
    const std::byte* rows[batch];
    for (index first = 0; first < m.rows; first += batch) {
        const index count = lesser_of(batch, m.rows - first);
        for (index y = 0; y < count; ++y) rows[y] = m.from + (first + y) * m.from_row;
        if (!f.code.copies.permute(
                {m.to + first * m.to_row, m.to_row, rows, count, pixel, m.from_column, m.columns, times}))
            return false;
    }
    return true;
}

/// Copies a piece whose columns are pixels. Their channels are `step` bytes apart in the source.
inline void copy_pixels(const patch_lines& p, block_move m, index step) {
    const frame& f = p.loops.f;
    const index channels = p.channels.count;
    const index pixel = channels * p.bytes;
    if (m.to_column == pixel && m.from_column == channels * step)
        return f.copy(p.bytes,
                      {m.to, m.to_row, p.bytes, m.from, m.from_row, step, m.rows, m.columns * channels});
    if (m.to_column < 0)
        m = {m.to + (m.columns - 1) * m.to_column,
             m.to_row,
             -m.to_column,
             m.from + (m.columns - 1) * m.from_column,
             m.from_row,
             -m.from_column,
             m.rows,
             m.columns};
    // A loop that steps over pixels has gaps in its copy of them, which may be filled.
    const index times = p.operand.pixel.channels > 1 ? m.to_column / pixel : 1;
    if (step == p.bytes ? permute_piece(f, m, pixel, times)
                        : step == 0 && permute_piece(f, m, p.bytes, channels))
        return;
    // A copy has two axes: the channels, and the longer of the others.
    if (m.rows > m.columns)
        m = {m.to, m.to_column, m.to_row, m.from, m.from_column, m.from_row, m.columns, m.rows};
    // In a transpose each pixel of a row is on a line of its own, which the next rows should find in the
    // cache.
    const bool transposes = distance_from_zero(m.from_row) < distance_from_zero(m.from_column) ||
                            distance_from_zero(m.to_row) < distance_from_zero(m.to_column);
    const index band = transposes ? 128 : m.columns;
    for (index x = 0; x < m.columns; x += band)
        for (index y = 0; y < m.rows; ++y)
            f.copy(p.bytes, {m.to + y * m.to_row + x * m.to_column, m.to_column, p.bytes,
                             m.from + y * m.from_row + x * m.from_column, m.from_column, step,
                             lesser_of(band, m.columns - x), channels});
}

/// After how many columns a border that wraps or reflects repeats itself. They all differ behind any other
/// chain.
inline index period_of_columns(const patch_lines& p) {
    const frame& f = p.loops.f;
    const int chain = p.columns.axis == none ? none : p.operand.at[p.columns.axis].chain;
    if (chain == none || !is_affine(f.p, {none, f.p.steps[chain].previous})) return endless;
    const index_step& last = f.p.steps[chain];
    if (last.kind != step_kind::border || last.mode == ir::border_mode::edge ||
        last.mode == ir::border_mode::constant)
        return endless;
    const index n = f.size(last.a);
    return greater_of(
        last.mode == ir::border_mode::wrap ? n : 2 * n - (last.mode == ir::border_mode::reflect ? 2 : 0), 1);
}

/// Fills each row with copies of its first `done` columns, twice as many each time.
inline void repeat_columns(const patch_copy& c, index done) {
    const patch_lines& p = c.from;
    for (; done < p.columns.count; done *= 2)
        for (index i = 0; i < p.channels.count; ++i) {
            std::byte* const first = c.to + i * p.bytes;
            p.loops.f.copy(p.bytes, {first + done * c.to_column, c.to_row, c.to_column, first, c.to_row,
                                     c.to_column, p.rows.count, lesser_of(done, p.columns.count - done)});
        }
}

inline void copy_irregular(const patch_copy& c) {
    const patch_lines& p = c.from;
    if (const index period = period_of_columns(p); period < p.columns.count / 4) {
        patch_lines first = p;
        first.columns.count = period;
        copy_irregular({first, c.to, c.to_row, c.to_column});
        return repeat_columns(c, period);
    }
    const bool has_pixels = p.channels.count > 1 && p.channels.axis == none;
    const stretch top = p.stretch_at(p.rows, 0);
    for (index x = 0; x < p.columns.count;) {
        const stretch across = p.stretch_at(p.columns, x);
        for (index i = 0; i < (has_pixels ? 1 : p.channels.count); ++i) {
            const stretch channel = p.stretch_at(p.channels, i);
            for (index y = 0; y < p.rows.count;) {
                const stretch down = y == 0 ? top : p.stretch_at(p.rows, y);
                block_move move{c.to + y * c.to_row + x * c.to_column + i * p.bytes,
                                c.to_row,
                                c.to_column,
                                p.fill(),
                                0,
                                0,
                                down.count,
                                across.count};
                const bool is_inside = !across.is_outside && !down.is_outside && !channel.is_outside;
                if (is_inside) {
                    move.from = p.data + (down.offset + across.offset + channel.offset);
                    move.from_row = down.stride, move.from_column = across.stride;
                }
                if (has_pixels)
                    copy_pixels(p, move, is_inside ? channel.stride : 0);
                else
                    p.loops.f.copy(p.bytes, move);
                y += down.count;
            }
        }
        x += across.count;
    }
}

}  // namespace kiln::KILN_DETAIL
