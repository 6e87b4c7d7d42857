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
    index cycle = 0;   // If above 0, it is back where it was after so many, as behind `tile`.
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
    index repeats;  // the columns that the loop spreads each pixel over
    index start;    // the bytes of each row that such a block skips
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

    /// Whether the present plane has no border, though others may lie in one.
    bool lies_flat() const { return plane != nullptr && rows->locate == nullptr && !has_column_map; }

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

    /// From a line to the first staged column, so that the middle tap starts a line.
    index lead_in() const { return -(column_span / 2 * pixel) & (line_bytes - 1); }

    [[gnu::noinline]] void copy(const frame& f, const peeled_part& part) const {
        const index done = has_column_map || step != 1 || part.planes > 1 ? 0 : copy_lone_rows(f, part);
        if (done < part.rows) copy_in_pieces(f, part, done);
    }

private:
    /// Copies the first rows, for as long as each lies apart from the next, as gathered rows do. Returns how
    /// many.
    [[gnu::always_inline]] index copy_lone_rows(const frame& f, const peeled_part& part) const {
        if (plane == nullptr || rows->locate == nullptr) return 0;
        const std::byte* const from = plane + part.x * pixel;
        const index first = rows->first + part.y, bytes = part.columns * pixel;
        std::byte* to = part.to;
        for (index done = 0; done < part.rows; ++done, to += part.pitch) {
            const run r = rows->locate(f, first + done);
            if (r.length > 1 || r.is_outside != 0) return done;
            copy_row(to, from + r.position * pitch, bytes);
        }
        return part.rows;
    }

    /// Several planes are copied a row of each at a time, and one plane as many rows at a time as lie evenly.
    [[gnu::noinline]] void copy_in_pieces(const frame& f, const peeled_part& part, index done) const {
        piece pieces[most_stretches];
        const piece* const end = cut(part, pieces);
        const std::uint64_t word = repeated_fill(*fill, element_bytes);
        const auto* const constant = reinterpret_cast<const std::byte*>(&word);
        const bool by_planes = part.planes > 1;
        const index to_line = by_planes ? part.plane_pitch : part.pitch;
        std::byte* to = part.to + done * part.pitch;
        for (index count = 0; done < part.rows; done += count, to += count * part.pitch) {
            const run r = locate_row(f, part.y + done);
            count = by_planes ? 1 : lesser_of(r.length, part.rows - done);
            const index lines = by_planes ? part.planes : count,
                        from_line = by_planes ? plane_pitch : r.slope * pitch;
            if (r.is_outside != 0) {
                const index bytes = span_of(part.columns);
                filler_for(bytes)(to + lowest_of(part.columns), to_line, constant, 0, lines, bytes);
                continue;
            }
            const std::byte* const from = plane + r.position * pitch;
            for (const piece* p = pieces; p != end; ++p)
                if (p->is_outside)
                    p->copier(to + p->to, to_line, constant, 0, lines, p->length);
                else if (p->copier != nullptr)
                    p->copier(to + p->to, to_line, from + p->from, from_line, lines, p->length);
                else
                    copy_stretch({to + p->to, to_line, step * pixel, from + p->from, from_line,
                                  p->slope * pixel, lines, p->length},
                                 pixel);
        }
    }

    /// What a part takes of a stretch. Its `length` is in bytes, or without a `copier` in pixels.
    struct piece {
        row_copier copier;
        index to, from, length, slope;
        bool is_outside;
    };

    /// What lies between the columns goes along with them.
    index span_of(index columns) const { return ((columns - 1) * distance_from_zero(step) + 1) * pixel; }
    index lowest_of(index columns) const { return step < 0 ? (1 - columns) * pixel : 0; }

    /// Returns the end of the pieces.
    [[gnu::always_inline]] piece* cut(const peeled_part& part, piece* next) const {
        index start = 0;
        for (const run* r = across; start < part.x + part.columns; start = r++->length) {
            const index first = greater_of(start, part.x),
                        length = lesser_of(r->length, part.x + part.columns) - first;
            if (length <= 0) continue;
            const index to = (first - part.x) * step * pixel,
                        from = (r->position + (first - start) * r->slope) * pixel;
            const index lowest = lowest_of(length), bytes = span_of(length);
            if (r->is_outside != 0)
                *next++ = {filler_for(bytes), to + lowest, 0, bytes, 0, true};
            else if (r->slope == step || length == 1)
                *next++ = {copier_for(bytes), to + lowest, from + lowest, bytes, 0, false};
            else
                *next++ = {nullptr, to, from, length, r->slope, false};
        }
        return next;
    }
};

}  // namespace kiln::KILN_DETAIL
