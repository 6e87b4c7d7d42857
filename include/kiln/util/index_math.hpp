// Arithmetic on indices, without the weight of <algorithm>.
#pragma once

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

// Vector loops call these two, and g++ inlines across a change of tuning only when it must.
[[gnu::always_inline]] constexpr index lesser_of(index a, index b) { return a < b ? a : b; }
[[gnu::always_inline]] constexpr index greater_of(index a, index b) { return a > b ? a : b; }
constexpr index clamped(index i, index last) { return lesser_of(greater_of(i, 0), last); }
constexpr index distance_from_zero(index a) { return a < 0 ? -a : a; }
constexpr index parts_of(index n, index each) {
    if (n <= each) return n > 0 ? 1 : 0;  // Small calls skip the division.
    return n / each + (n % each != 0 ? 1 : 0);
}
constexpr index round_up(index n, index multiple) { return parts_of(n, multiple) * multiple; }

}  // namespace kiln::KILN_DETAIL
