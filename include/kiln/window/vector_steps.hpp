#pragma once

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Covers `[0, n)` with vectors: `whole(i)` for each full one, then `tail(i, count)` once if `count`
/// elements are left. No element is visited twice, so a loop may work in place.
template <index Lanes, class Whole, class Tail>
[[gnu::always_inline]] constexpr void for_each_vector(index n, Whole&& whole, Tail&& tail) {
    static_assert(Lanes > 0);
    index i = 0;
    for (const index last = n - Lanes; i <= last; i += Lanes) whole(i);
    if constexpr (Lanes > 1) {
        if (i < n) tail(i, n - i);
    }
}

}  // namespace kiln::KILN_DETAIL
