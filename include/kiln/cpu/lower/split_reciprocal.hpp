// With `1 / y` as a sum of two floats, `fma(x, high, x * low)` is `x / y`, correctly rounded, for all but
// about one `y` in eighty (Brisebarre, Muller and Raina). This finds whether it is.
#pragma once

#include <cstdint>

#include "kiln/util/abi.hpp"

namespace kiln::KILN_DETAIL {

/// The bits of `low`, for a positive, normal `y`. It is 0 if some `x` would round the wrong way.
constexpr std::uint32_t rest_of_reciprocal(float y) {
    const float high = 1 / y;
    const auto low = static_cast<float>((1 - double{high} * y) / y);
    const std::uint32_t digits = (__builtin_bit_cast(std::uint32_t, y) & 0x7fffff) | 0x800000;
    // Only a quotient as close to a tie as can be is in doubt. Then `tie * digits` is 1 from a multiple of
    // 2^25, which takes an odd divisor.
    std::uint32_t inverse = digits;
    for (int i = 0; i < 4; ++i) inverse *= 2 - digits * inverse;
    for (int side = -1; side <= 1 && digits % 2 == 1; side += 2) {
        const std::uint32_t tie = inverse * side & 0x1ffffff;
        if (tie < 0x1000000) continue;
        const double product = static_cast<double>(tie) * y;
        const auto x = static_cast<float>(product);
        const double past_tie = double{x} * high - tie + x * low;
        if (past_tie * (x - product) <= 0) return 0;
    }
    return __builtin_bit_cast(std::uint32_t, low);
}

}  // namespace kiln::KILN_DETAIL
