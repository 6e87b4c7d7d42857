#pragma once

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Fills `order` with 0 to `count - 1`, sorted by `before(i, j)`, with ties in rising order. A bottom-up
/// merge sort over short runs sorted by insertion. `spare` has room for `count` items.
template <class Before>
constexpr void stable_order(index count, index* order, index* spare, const Before& before) {
    constexpr index first_run = 8;
    for (index item = 0; item < count; ++item) {
        index at = item;
        for (; at % first_run != 0 && before(item, order[at - 1]); --at) order[at] = order[at - 1];
        order[at] = item;
    }
    for (index run = first_run; run < count; run *= 2) {
        for (index start = 0; start + run < count; start += 2 * run) {
            const index stop = count - start < 2 * run ? count : start + 2 * run;
            for (index i = 0; i < run; ++i) spare[i] = order[start + i];
            index right = start + run;
            for (index left = 0, out = start; left < run; ++out)
                order[out] =
                    right < stop && before(order[right], spare[left]) ? order[right++] : spare[left++];
        }
    }
}

}  // namespace kiln::KILN_DETAIL
