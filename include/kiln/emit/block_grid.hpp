#pragma once

#include "kiln/cpu/copy/staging.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// The blocks along some of a loop's axes, numbered in the loop's order.
struct block_grid {
    int count = 0;
    int axes[max_rank];
    index steps[max_rank], blocks[max_rank];
    index total = 1;

    [[gnu::noinline]] block_grid(const loop_order& loops, axis_set among, index rows, index columns) {
        for (int i = 0; i < loops.count; ++i) {
            const int axis = loops.axes[i];
            if (!has_axis(among, axis)) continue;
            axes[count] = axis;
            steps[count] = axis == loops.row ? rows : axis == loops.column ? columns : 1;
            total *= blocks[count] = parts_of(loops.extent(axis), steps[count]);
            ++count;
        }
    }

    void go_to(index number, index* at) const {
        for (int i = count - 1; i > 0; number /= blocks[i--]) at[axes[i]] = number % blocks[i] * steps[i];
        if (count > 0) at[axes[0]] = number * steps[0];
    }
};

/// The block at `at`, cut short by the loop's ends.
inline block_place place_at(const loop_order& loops, const index* at, index rows, index columns) {
    const auto size = [&](int axis, index most) {
        return axis == none ? 1 : lesser_of(most, loops.extent(axis) - at[axis]);
    };
    return {at, size(loops.row, rows), size(loops.column, columns)};
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
