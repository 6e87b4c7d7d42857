// Borders and odd strides are copied to and from a little stack memory, so that a stage's loop sees neither.
#pragma once

#include "kiln/cpu/copy/patch_lines.hpp"
#include "kiln/launch/workspace.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// A block of a loop: where it starts, counted from the box's start, and its size.
struct block_place {
    const index* at;
    index rows, columns;
};

/// Rows that a loop can reach. Strides are in bytes.
struct laid_rows {
    std::byte* data;
    index row, step;
};

/// One operand's part of a block, taps included.
class operand_patch : patch_lines {
public:
    [[gnu::noinline]] operand_patch(const loop_order& order, int k, const block_place& place)
        : patch_lines{order,
                      *order.operands[k].operand,
                      order.operands[k].bytes,
                      order.operands[k].data,
                      {place.rows + order.operands[k].operand->row_span, order.stride(k, order.row), 0, none},
                      {place.columns + order.operands[k].operand->column_span, order.stride(k, order.column),
                       0, none},
                      {order.channels(k), order.channel_stride(k), 0, none}},
          placed_(order.operands[k]) {
        const placed_operand& placed = placed_;
        for (int axis = 0; axis < order.whole.rank; ++axis)
            if (!has_axis(placed.irregular, axis)) data += place.at[axis] * placed.strides[axis];
        if (placed.irregular != 0) locate_lines(placed, place.at);
    }

    /// Whether a stage's loop can use the memory as it is.
    bool is_dense() const {
        return is_regular() &&
               (columns.count == 1 || columns.stride == channels.count * bytes * placed_.step) &&
               (channels.count == 1 || channels.stride == bytes);
    }
    using patch_lines::is_regular;
    const patch_lines& lines() const { return *this; }

    laid_rows in_place() const { return {data, rows.stride, columns.stride}; }

    /// For an operand that has one element in each row.
    void drop_channels() { channels.count = 1; }

    /// Takes dense rows from `arena`, and copies the patch to them.
    laid_rows stage_in(std::byte*& arena) {
        const bool repeats_rows = rows.axis == none && rows.stride == 0;
        if (repeats_rows) rows.count = 1;
        const laid_rows staged = reserve(arena);
        copy_to(staged.data, staged.row, staged.step);
        return {staged.data, repeats_rows ? 0 : staged.row, staged.step};
    }

    laid_rows reserve(std::byte*& arena) const {
        const index step = channels.count * bytes * placed_.step,
                    pitch = round_up(columns.count * distance_from_zero(step), line_bytes);
        const laid_rows staged{arena + (step < 0 ? pitch + step : 0), pitch, step};
        arena += staged.row * rows.count;
        return staged;
    }

    /// For a store, which is always regular.
    void stage_out(const laid_rows& staged) const {
        if (operand.pixel.channels > 1)
            return loops.f.code.copies.channels({*this, staged.data, staged.row, channels.count * bytes},
                                                placed_, true);
        for (index c = 0; c < channels.count; ++c)
            loops.f.copy(bytes,
                         {data + c * channels.stride, rows.stride, columns.stride, staged.data + c * bytes,
                          staged.row, channels.count * bytes, rows.count, columns.count});
    }

    void copy_to(const operand_patch& store) const {
        const bool is_same = is_regular() && data == store.data && rows.stride == store.rows.stride &&
                             columns.stride == store.columns.stride;
        if (!is_same) copy_to(store.data, store.rows.stride, store.columns.stride);
    }

private:
    /// Makes each line regular that is one run here. All are, if the patch lies in a constant border.
    [[gnu::noinline]] void locate_lines(const placed_operand& placed, const index* at) {
        for (int axis = 0; placed.irregular >> axis != 0; ++axis) {
            if (!has_axis(placed.irregular, axis)) continue;
            patch_line point{1, placed.strides[axis], 0, none};
            patch_line& l = axis == loops.row       ? rows
                            : axis == loops.column  ? columns
                            : axis == loops.channel ? channels
                                                    : point;
            l.first = loops.whole.start[axis] + at[axis];
            l.axis = placed.buffer_axis[axis];
            const stretch s = stretch_at(l, 0);
            if (s.count < l.count) continue;
            l = {l.count, s.stride, 0, none};
            data = s.is_outside ? fill() : data + s.offset;
            if (!s.is_outside) continue;
            for (patch_line* each : {&rows, &columns, &channels}) *each = {each->count, 0, 0, none};
            return;
        }
    }

    [[gnu::noinline]] void copy_to(std::byte* to, index to_row, index to_column) const {
        const copy_code& copies = loops.f.code.copies;
        if (operand.pixel.channels > 1 && channels.stride != bytes)
            copies.channels({*this, to, to_row, to_column}, placed_, false);
        else if (is_regular() && channels.count == 1)
            loops.f.copy(
                bytes, {to, to_row, to_column, data, rows.stride, columns.stride, rows.count, columns.count});
        else if (scatters_columns() || scatters_rows())
            copies.scattered({*this, to, to_row, to_column});
        else
            copies.irregular({*this, to, to_row, to_column});
    }

    const placed_operand& placed_;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
