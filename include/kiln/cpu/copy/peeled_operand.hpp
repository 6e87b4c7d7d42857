// An operand of a map that has borders or gathered rows, and the copy of a part of it that is peeled off.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/cpu/copy/copy_stretch.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

/// A level along which an operand's positions are not evenly spaced. Its stride in the block is the buffer's.
struct mapped_level {
    run (*locate)(const frame&, index i) = nullptr;  // null if they are
    index first = 0;
    index period = 0;  // If above 0, the position moves on by one after so many indices, as behind `repeat`.
    index cycle = 0;   // If above 0, it is back where it was after so many, as behind `tile`.

    [[gnu::always_inline]] bool is_even() const { return locate == nullptr; }
    [[gnu::always_inline]] bool has_many_cycles(index count) const {
        return cycle > 0 && count >= least_cycles * cycle;
    }
};

/// Some of a loop's rows and columns, in one or more neighbouring planes.
struct peeled_part {
    index planes, y, rows, x, columns;
};

/// Where such a part lies, or is to go.
struct laid_planes {
    std::byte* data;
    index pitch, plane_pitch;
};

class peeled_operand {
public:
    /// Operand `k` of a loop. `maps` is laid out as the block's strides are.
    [[gnu::always_inline]] peeled_operand(const loop& l, const loop_operand& o, const stage_operand& source,
                                          const block& whole, const mapped_level* maps, int k)
        : plane(whole.operands[k].data),
          plane_pitch(l.row_level() == 0 ? 0 : whole.strides[(l.row_level() - 1) * l.operands() + k]),
          pitch(whole.strides[l.row_level() * l.operands() + k]),
          pixel(o.how < access::dense ? bytes_of(o.type) : o.bytes() * whole.channels),
          step(o.step),
          row_span(o.row_span),
          column_span(o.column_span),
          down(maps + l.row_level() * l.operands() + k),
          across(down + l.operands()),
          is_scalar(o.how < access::dense),
          element_bytes_(bytes_of(o.type)),
          fill_(source.fill) {}

    std::byte* plane;  // null where it is all the constant border
    index plane_pitch, pitch, pixel;
    index step;  // in pixels, from each column to the next as the loop reads them
    index row_span, column_span;
    const mapped_level *down, *across;
    bool is_scalar;

    [[gnu::always_inline]] run locate_row(const frame& f, index y) const {
        if (plane == nullptr) return {0, 0, endless, 1};
        return down->is_even() ? run{y, 1, endless} : down->locate(f, down->first + y);
    }

    [[gnu::always_inline]] run locate_column(const frame& f, index x) const {
        return across->is_even() ? run{x * step, step, endless} : across->locate(f, across->first + x);
    }

    /// The stack that a part takes.
    [[gnu::always_inline]] index staged_bytes(index planes, index rows, index columns) const {
        return planes * (rows + row_span) * staged_pitch(columns) + line_bytes;
    }

    /// The place of a part in `room`, which starts a line. So does the middle tap of each row.
    [[gnu::always_inline]] laid_planes lay_out(std::byte* room, index rows, index columns) const {
        const index own = staged_pitch(columns);
        return {room + (step < 0 ? own - pixel : -(column_span / 2 * pixel) & (line_bytes - 1)), own,
                (rows + row_span) * own};
    }

    /// With its taps.
    KILN_LAUNCHER void copy(const frame& f, const peeled_part& part, const laid_planes& to) const {
        copy(
            part, to, [&](index y) KILN_FOLDED { return locate_row(f, y); },
            [&](index x) KILN_FOLDED { return locate_column(f, x); });
    }

    /// The rows are located a few runs at a time, and those share the work on the columns.
    template <class Rows, class Columns>
    [[gnu::always_inline]] void copy(const peeled_part& part, const laid_planes& to, const Rows& rows_from,
                                     const Columns& columns_from) const {
        const index all = part.rows + row_span, columns = is_scalar ? 1 : part.columns + column_span;
        row_run room[most_runs];
        row_runs runs{room, room, to.pitch, part.planes, to.plane_pitch, plane_pitch};
        for (index done = 0; done < all;) {
            const run r = rows_from(part.y + done);
            row_run& own = *runs.end;
            own.to = to.data + done * to.pitch, own.rows = lesser_of(r.length, all - done);
            own.from = r.is_outside != 0 ? nullptr : plane + r.position * pitch;
            own.pitch = r.is_outside != 0 ? 0 : r.slope * pitch;
            done += own.rows;
            if (is_rare(r.is_outside != 0))
                fill({&own, &own + 1, to.pitch, part.planes, to.plane_pitch, 0}, 0, columns);
            else
                ++runs.end;
            if (runs.end != room + most_runs && done < all) continue;
            if (runs.end != room) copy_columns(columns_from, runs, is_scalar ? 0 : part.x, columns);
            runs.end = room;
        }
    }

private:
    static constexpr int most_runs = 32;

    /// Rows of the first plane that are evenly spaced in the source.
    struct row_run {
        std::byte* to;
        const std::byte* from;
        index pitch, rows;
    };

    struct row_runs {
        row_run *begin, *end;
        index to_pitch, planes, to_plane, from_plane;

        /// Calls `copy(to, to_line, from, from_line, lines)`. The lines are rows of one plane, or one row of
        /// each plane: whichever are more.
        template <class Copy>
        [[gnu::always_inline]] void for_each(const Copy& copy) const {
            for (const row_run* r = begin; r != end; ++r)
                if (is_usual(planes == 1))
                    copy(r->to, to_pitch, r->from, r->pitch, r->rows);
                else if (planes <= r->rows)
                    for (index i = 0; i < planes; ++i)
                        copy(r->to + i * to_plane, to_pitch, r->from + i * from_plane, r->pitch, r->rows);
                else
                    for (index i = 0; i < r->rows; ++i)
                        copy(r->to + i * to_pitch, to_plane, r->from + i * r->pitch, from_plane, planes);
        }
    };

    [[gnu::always_inline]] index staged_pitch(index columns) const {
        const index pixels = is_scalar ? 1 : (columns + column_span) * distance_from_zero(step);
        return (pixels * pixel + line_bytes - 1) & -line_bytes;
    }

    /// What lies between the columns goes along with them.
    [[gnu::always_inline]] index span_of(index columns) const {
        return ((columns - 1) * distance_from_zero(step) + 1) * pixel;
    }
    [[gnu::always_inline]] index lowest_of(index columns) const {
        return step < 0 ? (1 - columns) * pixel : 0;
    }

    template <class Columns>
    [[gnu::always_inline]] void copy_columns(const Columns& columns_from, const row_runs& runs, index x,
                                             index all) const {
        const index located = is_rare(across->cycle > 0) && step == 1 ? lesser_of(across->cycle, all) : all;
        for (index done = 0, count = 0; done < located; done += count) {
            const run r = columns_from(x + done);
            count = lesser_of(r.length, located - done);
            const index to = done * step * pixel, from = r.position * pixel;
            if (r.is_outside != 0)
                fill(runs, to, count);
            else if (r.slope == step || count == 1)
                copy_adjacent(runs, to + lowest_of(count), from + lowest_of(count), span_of(count));
            else
                copy_apart(runs, {to, from, step * pixel, r.slope * pixel, count, pixel});
        }
        if (is_rare(located < all)) repeat_cycle(runs, located * pixel, all * pixel);
    }

    [[gnu::always_inline]] static void copy_adjacent(const row_runs& runs, index at, index source,
                                                     index bytes) {
        const row_copier copier = copier_for(bytes);
        runs.for_each([&](std::byte* to, index to_line, const std::byte* from, index from_line, index lines)
                          KILN_FOLDED { copier(to + at, to_line, from + source, from_line, lines, bytes); });
    }

    /// The same columns of every line, in bytes.
    struct spaced_columns {
        index to, from, to_stride, from_stride, count, pixel;
    };

    /// Static, as are the other rare ways, so that an operand whose fields are constants keeps them.
    [[gnu::noinline]] static void copy_apart(const row_runs& runs, const spaced_columns& c) {
        runs.for_each([&](std::byte* to, index to_line, const std::byte* from, index from_line, index lines) {
            copy_stretch(
                {to + c.to, to_line, c.to_stride, from + c.from, from_line, c.from_stride, lines, c.count},
                c.pixel);
        });
    }

    [[gnu::always_inline]] void fill(const row_runs& runs, index at, index columns) const {
        fill_bytes(runs, at + lowest_of(columns), span_of(columns), repeated_fill(fill_, element_bytes_));
    }

    [[gnu::noinline]] static void fill_bytes(const row_runs& runs, index at, index bytes,
                                             std::uint64_t word) {
        const row_copier filler = filler_for(bytes);
        runs.for_each([&](std::byte* to, index to_line, const std::byte*, index, index lines) {
            filler(to + at, to_line, reinterpret_cast<const std::byte*>(&word), 0, lines, bytes);
        });
    }

    /// Doubles the bytes that are `done` until each line is full.
    [[gnu::noinline]] static void repeat_cycle(const row_runs& runs, index done, index all) {
        for (; done < all; done *= 2)
            runs.for_each([&](std::byte* to, index to_line, const std::byte*, index, index lines) {
                copy_byte_rows(to + done, to_line, to, to_line, lines, lesser_of(done, all - done));
            });
    }

    int element_bytes_;
    std::uint64_t fill_;
};

}  // namespace kiln::KILN_DETAIL
