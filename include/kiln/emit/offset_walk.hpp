#pragma once

#include "kiln/emit/loop_order.hpp"

namespace kiln::KILN_DETAIL {

/// Walks some of a loop's axes in order, with the offsets of two operands.
class offset_walk {
public:
    offset_walk(const loop_order& loops, axis_set among, int first, int second) {
        axes_[0] = {};
        for (int i = loops.count - 1; i >= 0; --i) {
            const int axis = loops.axes[i];
            if (!has_axis(among, axis)) continue;
            axes_[count_++] = {
                0, loops.extent(axis), {loops.stride(first, axis), loops.stride(second, axis)}};
            total *= loops.extent(axis);
        }
    }

    /// Writes the next `count` offsets. After the last, it starts again.
    void take(index count, index* first, index* second) {
        for (index i = 0; i < count;) {
            const index run = count_ == 0 ? 1 : lesser_of(count - i, axes_[0].extent - axes_[0].at);
            const index steps[2] = {axes_[0].strides[0], axes_[0].strides[1]};
            index a = offsets_[0];
            index b = offsets_[1];
            for (const index stop = i + run; i < stop; ++i, a += steps[0], b += steps[1])
                first[i] = a, second[i] = b;
            for (int level = 0; level < count_ && move(axes_[level], level == 0 ? run : 1);) ++level;
        }
    }

    index total = 1;

private:
    struct counter {
        index at, extent, strides[2];
    };

    /// Returns whether the counter went round.
    bool move(counter& c, index by) {
        const bool is_round = c.at + by == c.extent;
        if (is_round) by = -c.at;
        c.at += by, offsets_[0] += by * c.strides[0], offsets_[1] += by * c.strides[1];
        return is_round;
    }

    counter axes_[max_rank];
    int count_ = 0;
    index offsets_[2] = {};
};

}  // namespace kiln::KILN_DETAIL
