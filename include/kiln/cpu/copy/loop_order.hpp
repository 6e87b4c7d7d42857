// A stage's loops over one box: axes ordered by stride, merged where they can be, and two of them chosen for
// the rows and columns of a block.
#pragma once

#include <utility>

#include "kiln/cpu/copy/placed_operand.hpp"
#include "kiln/util/simultaneous_sort.hpp"

namespace kiln::KILN_DETAIL {

struct loop_order {
    const frame& f;
    const stage& s;
    placed_operand* operands;
    int placed = 0;
    box whole;           // an axis that was merged into another has extent 1
    int axes[max_rank];  // those that are longer, outermost first
    int count = 0;
    int row = none, column = none, channel = none;

    loop_order(const frame& in, const stage& of, const box& b, placed_operand* room)
        : f(in), s(of), operands(room) {
        whole.rank = b.rank;
        // A wide copy of what was just written would wait for all the stores of the last stage.
        for (int axis = 0; axis < b.rank; ++axis) {
            whole.start[axis] = b.start[axis], whole.extent[axis] = b.extent[axis];
            if (b.extent[axis] > 1) axes[count++] = axis;
        }
    }

    /// Places operand `k` of a stage as the next.
    placed_operand& add(const stage& of, int k, const box& b) {
        place_operand(f, of, k, b, operands[placed]);
        return operands[placed++];
    }

    [[gnu::always_inline]] index extent(int axis) const { return axis == none ? 1 : whole.extent[axis]; }
    [[gnu::always_inline]] index stride(int k, int axis) const {
        return axis == none ? 0 : operands[k].strides[axis];
    }
    [[gnu::always_inline]] index channels(int k) const {
        return channel != none ? extent(channel) : operands[k].operand->pixel.channels;
    }
    [[gnu::always_inline]] index pixel_bytes(int k) const { return channels(k) * operands[k].bytes; }
    [[gnu::always_inline]] index column_bytes(int k) const { return pixel_bytes(k) * operands[k].step; }

    /// Zero if a pixel's channels are not evenly spaced.
    index channel_stride(int k) const {
        const placed_operand& o = operands[k];
        if (o.operand->pixel.outer != none &&
            o.channel_strides[1] !=
                o.channel_strides[0] * f.extent(o.operand->buffer, o.operand->pixel.inner))
            return 0;
        return channel != none ? o.strides[channel] : o.channel_strides[0];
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
    bool is_strided(int k) const { return stride(k, column) != column_bytes(k) && stride(k, column) != 0; }

    /// By operand `k`'s strides. Axes that it does not move along go outermost.
    void sort_axes(int k) {
        std::uint64_t lightness[max_rank];
        bool is_sorted = true;
        for (int i = 0; i < count; ++i) {
            lightness[i] = 0 - static_cast<std::uint64_t>(distance_from_zero(stride(k, axes[i])));
            is_sorted = is_sorted && (i == 0 || lightness[i - 1] <= lightness[i]);
        }
        const auto length = static_cast<std::size_t>(count);
        if (!is_sorted)
            kiln::simultaneous_sort([](auto a, auto b) { return a < b; }, std::span(lightness, length),
                                    std::span(axes, length));
    }

    void make_innermost(int axis) {
        for (int i = 0; i + 1 < count; ++i)
            if (axes[i] == axis) std::swap(axes[i], axes[i + 1]);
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

    /// Merges `outer` into `inner`, and returns whether nothing is left of it. The list of axes stays as it
    /// is.
    bool absorb(int outer, int inner) {
        if (extent(outer) == 1) return true;
        if (!are_one(outer, inner)) return false;
        whole.extent[inner] *= std::exchange(whole.extent[outer], 1);
        return true;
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

    bool are_one(int outer, int inner) const {
        for (int k = 0; k < placed; ++k)
            if (is_irregular(k, outer) || is_irregular(k, inner) ||
                !can_merge(stride(k, outer), stride(k, inner), extent(inner)))
                return false;
        return true;
    }
};

}  // namespace kiln::KILN_DETAIL
