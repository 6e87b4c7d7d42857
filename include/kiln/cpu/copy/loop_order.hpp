// A stage's loops over one box: axes ordered by stride, merged where they can be, and two of them chosen for
// the rows and columns of a block.
#pragma once

#include <utility>

#include "kiln/cpu/copy/placed_operand.hpp"

namespace kiln::KILN_DETAIL {

struct loop_order {
    const frame& f;
    const stage& s;
    placed_operand* operands;
    box whole;           // an axis that was merged into another has extent 1
    int axes[max_rank];  // those that are longer, outermost first
    int count = 0;
    int row = none, column = none, channel = none;

    loop_order(const frame& in, const stage& of, const box& b, placed_operand* placed)
        : f(in), s(of), operands(placed), whole{b.rank} {
        for (int k = 0; k < s.operands(); ++k) place_operand(f, s, k, b, operands[k]);
        // A wide copy of what was just written would wait for all the stores of the last stage.
        for (int axis = 0; axis < b.rank; ++axis) {
            whole.start[axis] = b.start[axis], whole.extent[axis] = b.extent[axis];
            if (b.extent[axis] > 1) axes[count++] = axis;
        }
    }

    /// Where stages take turns, each asks for the next tile while it computes this one. A stencil asks for
    /// its next rows, as does a loop whose rows are short and far apart. Any other asks for a little further
    /// on.
    void aim_prefetches() const {
        constexpr index distance = 4096;
        for (int k = 0; k < s.operands() && f.memory_use.prefetches; ++k) {
            const index length = extent(column) * pixel_bytes(k);
            const bool by_rows = s.wide.rows > 1 || (s.is_stencil && row != none && f.next_axis != none) ||
                                 (length < distance && distance_from_zero(stride(k, row)) > 2 * length);
            operands[k].ahead =
                by_rows
                    ? stride(k, row) * parts_of(distance, greater_of(s.wide.rows * length, 1)) * s.wide.rows
                    : distance;
            for (int axis = 0; axis < whole.rank && k < s.loads && !s.is_stencil; ++axis)
                if (f.next_step != 0 && s.follows[axis] == f.next_axis)
                    operands[k].ahead = stride(k, axis) * f.next_step;
        }
    }

    [[gnu::always_inline]] index extent(int axis) const { return axis == none ? 1 : whole.extent[axis]; }
    [[gnu::always_inline]] index stride(int k, int axis) const {
        return axis == none ? 0 : operands[k].strides[axis];
    }
    [[gnu::always_inline]] index channels(int k) const {
        return channel != none ? extent(channel) : operands[k].operand->pixel.channels;
    }
    [[gnu::always_inline]] index pixel_bytes(int k) const { return channels(k) * operands[k].bytes; }
    /// Zero if a pixel's channels are not evenly spaced.
    index channel_stride(int k) const {
        const placed_operand& o = operands[k];
        if (o.operand->pixel.outer != none &&
            o.channel_strides[1] !=
                o.channel_strides[0] * f.extent(o.operand->buffer, o.operand->pixel.inner))
            return 0;
        return channel != none ? o.strides[channel] : o.channel_strides[0];
    }

    /// An operand that is the same throughout. A table has its stride and its last index in place of steps.
    block_operand uniform(int k) const {
        const int id = operands[k].operand->buffer;
        if (!operands[k].operand->is_table) return {operands[k].data, 0, 0};
        return {operands[k].data, f.memories[id].strides[0], 0, f.extent(id, 0) - 1};
    }
    [[gnu::always_inline]] bool is_irregular(int k, int axis) const {
        return axis != none && has_axis(operands[k].irregular, axis);
    }

    /// Of an operand that is regular on every axis.
    std::byte* address(int k, const index* at) const {
        index offset = 0;
        for (int axis = 0; axis < whole.rank; ++axis) offset += at[axis] * stride(k, axis);
        return operands[k].data + offset;
    }

    /// Whether an operand's columns are neither adjacent nor one repeated element.
    bool is_strided(int k) const { return stride(k, column) != pixel_bytes(k) && stride(k, column) != 0; }

    /// Whether a stage's loop can read the operand's one element of each row where it lies.
    [[gnu::always_inline]] bool is_scalar_along(int k, int axis) const {
        return operands[k].operand->is_row_scalar && operands[k].irregular == 0 && channel == none &&
               stride(k, axis) == 0;
    }

    /// Whether a stage's loop could use the operand in place throughout, with its columns along `axis`.
    bool has_dense_columns(int k, int axis) const {
        const placed_operand& o = operands[k];
        return o.irregular == 0 && !o.is_dropped && (channels(k) == 1 || channel_stride(k) == o.bytes) &&
               (axis == none || o.strides[axis] == pixel_bytes(k));
    }

    /// By operand `k`'s strides. Axes that it does not move along go outermost.
    void sort_axes(int k) {
        const auto weight = [&](index i) {
            return static_cast<std::uint64_t>(distance_from_zero(stride(k, axes[i]))) - 1;
        };
        for (int i = 1; i < count; ++i)
            for (int j = i; j > 0 && weight(j - 1) < weight(j); --j) std::swap(axes[j - 1], axes[j]);
    }

    /// Merges neighbours that are both in `among`.
    void merge_axes(axis_set among) {
        int kept = 0;
        for (int i = 0; i < count; ++i) {
            if (i + 1 < count && has_axis(among, axes[i]) && has_axis(among, axes[i + 1]) &&
                are_one(axes[i], axes[i + 1])) {
                whole.extent[axes[i + 1]] *= whole.extent[axes[i]];
                whole.extent[axes[i]] = 1;
            } else {
                axes[kept++] = axes[i];
            }
        }
        count = kept;
    }

    int innermost(axis_set among) const {
        for (int i = count - 1; i >= 0; --i)
            if (has_axis(among, axes[i])) return axes[i];
        return none;
    }

    /// The axis that operand `k` is densest along, if that is not the columns'.
    int denser_axis(int k) const {
        int best = column;
        for (int i = 0; i < count; ++i)
            if (stride(k, axes[i]) != 0 &&
                distance_from_zero(stride(k, axes[i])) < distance_from_zero(stride(k, best)))
                best = axes[i];
        return best == column ? none : best;
    }

private:
    bool are_one(int outer, int inner) const {
        for (int k = 0; k < s.operands(); ++k)
            if (is_irregular(k, outer) || is_irregular(k, inner) ||
                !can_merge(stride(k, outer), stride(k, inner), extent(inner)))
                return false;
        return true;
    }
};

}  // namespace kiln::KILN_DETAIL
