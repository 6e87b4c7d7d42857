// Interval arithmetic on whole numbers.
#pragma once

#include "kiln/ir/scalar.hpp"
#include "kiln/util/index_math.hpp"

namespace kiln::KILN_DETAIL {

/// Both ends belong to it. The limits of `index` stand for no bound, so a u64 or a float may lie beyond them.
struct whole_bounds {
    // Named, since g++ 16 may leave a default of INT64_MIN unevaluated in a constant expression.
    static constexpr index no_low = INT64_MIN, no_high = INT64_MAX;
    index low = no_low, high = no_high;

    constexpr bool is_within(index least, index most) const { return low >= least && high <= most; }
    /// Then the sum of two ends cannot overflow.
    constexpr bool is_finite() const { return is_within(INT64_MIN / 2 + 1, INT64_MAX / 2); }
};

constexpr whole_bounds bounds_of_type(element e) {
    if (is_float(e)) return {};
    return {lowest_of(e), bytes_of(e) == 8 ? INT64_MAX : static_cast<index>(highest_of(e))};
}

constexpr whole_bounds hull_of(whole_bounds a, whole_bounds b) {
    return {lesser_of(a.low, b.low), greater_of(a.high, b.high)};
}

constexpr whole_bounds bounds_of_product(whole_bounds a, whole_bounds b) {
    whole_bounds all{INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; ++corner) {
        index end = 0;
        if (__builtin_mul_overflow(corner < 2 ? a.low : a.high, corner % 2 == 0 ? b.low : b.high, &end))
            return {};
        all = hull_of(all, {end, end});
    }
    return all;
}

/// Of `a code b` on whole numbers that never wrap. A divisor of 0 gives 0.
constexpr whole_bounds bounds_of_result(ir::opcode code, whole_bounds a, whole_bounds b) {
    using enum ir::opcode;
    if (code == minimum) return {lesser_of(a.low, b.low), lesser_of(a.high, b.high)};
    if (code == maximum) return {greater_of(a.low, b.low), greater_of(a.high, b.high)};
    if (code == remainder && b.low >= 0) return {0, b.high == INT64_MAX ? b.high : greater_of(b.high - 1, 0)};
    if (code == bit_and && (a.low >= 0 || b.low >= 0))
        return {0, lesser_of(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
    if (!a.is_finite() || !b.is_finite()) return {};
    if (code == add) return {a.low + b.low, a.high + b.high};
    if (code == subtract) return {a.low - b.high, a.high - b.low};
    if (code == multiply) return bounds_of_product(a, b);
    if (code == floor_divide && b.low >= 0) {
        const index least = greater_of(b.low, 1);
        return {lesser_of(floor_quotient(a.low, least), 0), greater_of(floor_quotient(a.high, least), 0)};
    }
    if ((code == bit_or || code == bit_xor) && a.low >= 0 && b.low >= 0)
        return {0, INT64_MAX >> (__builtin_clzll(a.high | b.high | 1) - 1)};
    return {};
}

}  // namespace kiln::KILN_DETAIL
