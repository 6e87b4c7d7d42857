// An operand of a map that has borders or gathered rows, and the copy of a part of it that is peeled off.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/cpu/copy/copy_stretch.hpp"

namespace kiln::KILN_DETAIL {

/// A level along which an operand's positions are not evenly spaced. Its stride in the block is the buffer's.
struct mapped_level {
    run (*locate)(const frame&, index i) = nullptr;  // null if they are
    index first = 0;
    index period = 0;  // If above 0, the position moves on by one after so many indices, as behind `repeat`.
};

/// Some rows and columns of one or more neighbouring planes, and where they go.
struct peeled_part {
    index y, rows, x, columns, planes;
    std::byte* to;
    index pitch, plane_pitch;
};

struct peeled_operand {
    static constexpr int most_stretches = 5;

    std::byte* plane;  // null where it is all the constant border
    index plane_pitch, pitch, pixel;
    index step;  // in pixels, from each column to the next as the loop reads them
    index row_span, column_span;
    const mapped_level* rows;
    bool may_be_staged, is_scalar, has_column_map;
    int element_bytes, stretches;
    const std::uint64_t* fill;
    // The columns, from the first. A stretch's `length` is where it ends.
    run across[most_stretches];
    run down;  // from the present row

    run locate_row(const frame& f, index y) const {
        if (plane == nullptr) return {0, 0, endless, 1};
        return rows->locate == nullptr ? run{y, 1, endless} : rows->locate(f, rows->first + y);
    }

    /// How many columns from `x` lie as the loop reads them. `position` becomes the first one's.
    index even_columns(index x, index& position) const {
        index start = 0;
        const run* r = across;
        for (; r->length <= x; ++r) start = r->length;
        position = r->position + (x - start) * step;
        return r->slope == step && r->is_outside == 0 ? r->length - x - column_span : 0;
    }

    index staged_pitch(index columns) const {
        return ((is_scalar ? 1 : (columns + column_span) * distance_from_zero(step)) * pixel + line_bytes -
                1) &
               -line_bytes;
    }

    /// Several planes are copied a row of each at a time, and one plane as many rows at a time as lie evenly.
    [[gnu::noinline]] void copy(const frame& f, const peeled_part& part) const {
        const bool by_planes = part.planes > 1;
        std::byte* to = part.to;
        for (index done = 0, count = 0; done < part.rows; done += count, to += count * part.pitch) {
            const run r = locate_row(f, part.y + done);
            count = by_planes ? 1 : lesser_of(r.length, part.rows - done);
            const std::byte* const from = r.is_outside != 0 ? nullptr : plane + r.position * pitch;
            if (by_planes)
                copy_lines({to, part.plane_pitch, pixel, from, plane_pitch, 0, part.planes, part.columns},
                           part.x);
            else if (count == 1 && !has_column_map && from != nullptr && step == 1)  // as gathered rows are
                copy_row(to, from + part.x * pixel, part.columns * pixel);
            else
                copy_lines({to, part.pitch, pixel, from, r.slope * pitch, 0, count, part.columns}, part.x);
        }
    }

private:
    /// `m.from` is at position 0 of the first line, or null in the constant border.
    [[gnu::always_inline]] void copy_lines(const block_move& m, index x) const {
        index start = 0;
        for (const run* r = across; start < x + m.columns; start = r++->length) {
            const index first = greater_of(start, x), length = lesser_of(r->length, x + m.columns) - first;
            if (length <= 0) continue;
            std::byte* const to = m.to + (first - x) * step * pixel;
            // What lies between the columns goes along with them.
            const index lowest = step < 0 ? (1 - length) * pixel : 0,
                        span = ((length - 1) * distance_from_zero(step) + 1) * pixel;
            if (m.from == nullptr || r->is_outside != 0) {
                fill_stretch(to + lowest, m.to_row, m.rows, span, *fill, element_bytes);
                continue;
            }
            const std::byte* const from = m.from + (r->position + (first - start) * r->slope) * pixel;
            if (r->slope == step || length == 1)
                copy_byte_rows(to + lowest, m.to_row, from + lowest, m.from_row, m.rows, span);
            else
                copy_stretch({to, m.to_row, step * pixel, from, m.from_row, r->slope * pixel, m.rows, length},
                             pixel);
        }
    }
};

}  // namespace kiln::KILN_DETAIL
