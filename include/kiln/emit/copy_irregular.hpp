#pragma once

#include "kiln/emit/patch_lines.hpp"

namespace kiln::KILN_DETAIL {

/// Copies a patch that crosses borders, one evenly spaced piece at a time.
inline void copy_irregular(const patch_copy& c) {
    const patch_lines& p = c.from;
    const bool has_dense_pixels =
        p.channels.count > 1 && p.channels.axis == none && p.channels.stride == p.bytes;
    for (index x = 0; x < p.columns.count;) {
        const stretch across = p.stretch_at(p.columns, x);
        const bool as_one = has_dense_pixels && across.stride == c.to_column;
        for (index i = 0; i < (as_one ? 1 : p.channels.count); ++i) {
            const stretch channel = p.stretch_at(p.channels, i);
            for (index y = 0; y < p.rows.count;) {
                const stretch down = p.stretch_at(p.rows, y);
                block_move move{c.to + y * c.to_row + x * c.to_column + i * p.bytes,
                                c.to_row,
                                c.to_column,
                                p.fill(),
                                0,
                                0,
                                down.count,
                                across.count};
                if (!across.is_outside && !down.is_outside && !channel.is_outside) {
                    move.from = p.data + (down.offset + across.offset + channel.offset);
                    move.from_row = down.stride, move.from_column = as_one ? p.bytes : across.stride;
                }
                if (as_one) move.to_column = p.bytes, move.columns *= p.channels.count;
                p.loops.f.copy(p.bytes, move);
                y += down.count;
            }
        }
        x += across.count;
    }
}

}  // namespace kiln::KILN_DETAIL
