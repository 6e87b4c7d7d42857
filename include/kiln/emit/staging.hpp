// Borders and odd strides are copied to and from a little stack memory, so that a stage's loop sees neither.
#pragma once

#include "kiln/emit/loop_order.hpp"
#include "kiln/emit/scattered_columns.hpp"
#include "kiln/emit/workspace.hpp"

namespace kiln::KILN_DETAIL {

/// A block of a loop: where it starts, counted from the box's start, and its size.
struct block_place {
    const index* at;
    index rows, columns;
};

/// One operand's part of a block, taps included.
class operand_patch {
public:
    operand_patch(const loop_order& loops, int k, const block_place& place)
        : loops_(loops),
          operand_(*loops.operands[k].operand),
          bytes_(loops.operands[k].bytes),
          data_(loops.operands[k].data),
          ahead_(loops.operands[k].ahead) {
        const placed_operand& placed = loops.operands[k];
        const auto line_along = [&](int axis, index count) {
            return line{count, loops.stride(k, axis), 0, none};
        };
        rows_ = line_along(loops.row, place.rows + operand_.row_span);
        columns_ = line_along(loops.column, place.columns + operand_.column_span);
        channels_ = line_along(loops.channel, loops.extent(loops.channel));
        for (int axis = 0; axis < loops.whole.rank; ++axis) {
            if (!has_axis(placed.irregular, axis)) {
                data_ += place.at[axis] * placed.strides[axis];
                continue;
            }
            line point = line_along(axis, 1);
            line& along = axis == loops.row       ? rows_
                          : axis == loops.column  ? columns_
                          : axis == loops.channel ? channels_
                                                  : point;
            along.first = loops.whole.start[axis] + place.at[axis];
            along.axis = placed.buffer_axis[axis];
            if (!straighten(along)) return;
        }
    }

    /// Whether a stage's loop can use the memory as it is.
    bool is_dense() const {
        return is_regular() && (columns_.count == 1 || columns_.stride == channels_.count * bytes_) &&
               (channels_.count == 1 || channels_.stride == bytes_);
    }
    bool is_regular() const { return rows_.axis == none && columns_.axis == none && channels_.axis == none; }
    bool repeats_columns() const { return columns_.axis == none && columns_.stride == 0; }

    block_operand in_place() const { return {data_, rows_.stride, 1, ahead_}; }

    /// Takes dense rows from `arena`, and copies the patch to them.
    block_operand stage_in(std::byte*& arena) {
        const bool repeats_rows = rows_.axis == none && rows_.stride == 0;
        if (repeats_rows) rows_.count = 1;
        const block_operand staged = reserve(arena);
        copy_to(staged.data, staged.row, channels_.count * bytes_);
        return {staged.data, repeats_rows ? 0 : staged.row, 1};
    }

    /// The same, but each row is only `lanes` copies of one element.
    block_operand stage_repeated(std::byte*& arena, index lanes) {
        columns_.count = lanes;
        block_operand staged = stage_in(arena);
        staged.step = 0;
        return staged;
    }

    block_operand reserve(std::byte*& arena) const {
        const block_operand staged{arena, round_up(columns_.count * channels_.count * bytes_, line_bytes), 1};
        arena += staged.row * rows_.count;
        return staged;
    }

    /// For a store, which is always regular.
    void stage_out(const block_operand& staged) const {
        for (index c = 0; c < channels_.count; ++c)
            loops_.f.copy(bytes_, {data_ + c * channels_.stride, rows_.stride, columns_.stride,
                                   staged.data + c * bytes_, staged.row, channels_.count * bytes_,
                                   rows_.count, columns_.count});
    }

    void copy_to(const operand_patch& store) const {
        const bool is_same = is_regular() && data_ == store.data_ && rows_.stride == store.rows_.stride &&
                             columns_.stride == store.columns_.stride;
        if (!is_same) copy_to(store.data_, store.rows_.stride, store.columns_.stride);
    }

private:
    /// `count` steps along a loop axis. Unless `axis`, the buffer's, is none, they have to be located.
    struct line {
        index count, stride, first;
        int axis;
    };
    /// Evenly spaced steps of a line, in bytes.
    struct stretch {
        index offset, stride, count;
        bool is_outside;
    };

    stretch stretch_at(const line& l, index i) const {
        if (l.axis == none) return {i * l.stride, l.stride, l.count - i, false};
        const run r = locate_slots(loops_.f, operand_, l.axis, l.first + i);
        return {r.position * l.stride, r.slope * l.stride, lesser_of(r.length, l.count - i),
                r.is_outside != 0};
    }

    std::byte* fill() const {
        return reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&operand_.fill));
    }

    /// Makes a line regular if it is one run. False if that puts the whole patch in a constant border.
    bool straighten(line& l) {
        const stretch s = stretch_at(l, 0);
        if (s.count < l.count) return true;
        l = {l.count, s.stride, 0, none};
        data_ = s.is_outside ? fill() : data_ + s.offset;
        if (s.is_outside)
            for (line* each : {&rows_, &columns_, &channels_}) *each = {each->count, 0, 0, none};
        return !s.is_outside;
    }

    void copy_to(std::byte* to, index to_row, index to_column) const {
        if (columns_.axis != none && has_axis(operand_.scattered, loops_.column))
            return copy_scattered(to, to_row, to_column);
        const bool has_dense_pixels =
            channels_.count > 1 && channels_.axis == none && channels_.stride == bytes_;
        for (index x = 0; x < columns_.count;) {
            const stretch across = stretch_at(columns_, x);
            const bool as_one = has_dense_pixels && across.stride == to_column;
            for (index c = 0; c < (as_one ? 1 : channels_.count); ++c) {
                const stretch channel = stretch_at(channels_, c);
                for (index y = 0; y < rows_.count;) {
                    const stretch down = stretch_at(rows_, y);
                    block_move move{to + y * to_row + x * to_column + c * bytes_,
                                    to_row,
                                    to_column,
                                    fill(),
                                    0,
                                    0,
                                    down.count,
                                    across.count};
                    if (!across.is_outside && !down.is_outside && !channel.is_outside) {
                        move.from = data_ + (down.offset + across.offset + channel.offset);
                        move.from_row = down.stride, move.from_column = as_one ? bytes_ : across.stride;
                    }
                    if (as_one) move.to_column = bytes_, move.columns *= channels_.count;
                    loops_.f.copy(bytes_, move);
                    y += down.count;
                }
            }
            x += across.count;
        }
    }

    /// Columns that come through `take` or `repeat`, a batch of rows at a time.
    void copy_scattered(std::byte* to, index to_row, index to_column) const {
        const index together =
            channels_.axis == none && channels_.stride == bytes_ && channels_.count <= most_channels
                ? channels_.count
                : 1;
        const scattered_columns columns(loops_.f, operand_, columns_.axis,
                                        {columns_.first, columns_.first + columns_.count}, columns_.stride,
                                        together);
        const std::byte* rows[scattered_columns::most_rows];
        for (index c = 0; c < channels_.count; c += together) {
            const stretch channel = stretch_at(channels_, c);
            for (index y = 0; y < rows_.count; y += scattered_columns::most_rows) {
                const index count = lesser_of(scattered_columns::most_rows, rows_.count - y);
                for (index i = 0; i < count;) {
                    const stretch down = stretch_at(rows_, y + i);
                    for (index k = 0; k < down.count && i < count; ++k, ++i)
                        rows[i] = down.is_outside || channel.is_outside
                                      ? nullptr
                                      : data_ + (down.offset + k * down.stride + channel.offset);
                }
                columns.copy({to + y * to_row + c * bytes_, to_row, to_column, rows, count});
            }
        }
    }

    const loop_order& loops_;
    const stage_operand& operand_;
    int bytes_;
    std::byte* data_;
    index ahead_;
    line rows_, columns_, channels_;
};

}  // namespace kiln::KILN_DETAIL
