#pragma once

#include <cstdint>

#include "kiln/util/abi.hpp"

namespace kiln {

/// Whether `|a - b| <= rtol * max(|a|, |b|) + atol`. An infinity is close only to itself, and NaN to nothing.
KILN_ABI constexpr bool is_close(double a, double b, double rtol = 1e-5, double atol = 1e-6) {
    // Classified by their bits, because -ffast-math folds comparisons with NaN and infinity.
    constexpr std::uint64_t magnitude = ~std::uint64_t{0} >> 1;
    constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52;
    const auto a_bits = __builtin_bit_cast(std::uint64_t, a);
    const auto b_bits = __builtin_bit_cast(std::uint64_t, b);
    const std::uint64_t larger_bits =
        ((a_bits & magnitude) > (b_bits & magnitude) ? a_bits : b_bits) & magnitude;
    if (larger_bits >= infinity) return larger_bits == infinity && a_bits == b_bits;

    // Huge operands are scaled down, because a difference that overflows is not a constant expression.
    const auto larger = __builtin_bit_cast(double, larger_bits);
    const double scale = larger > 1e300 ? 0.25 : 1.0;
    const double distance = a > b ? a * scale - b * scale : b * scale - a * scale;
    return distance <= rtol * (larger * scale) + atol * scale;
}

}  // namespace kiln
