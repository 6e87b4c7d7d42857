// Finds the divisions by a constant whose dividends are moderate, as those that come from bytes are. Their
// quotients need no check for underflow or overflow.
#pragma once

#include "kiln/cpu/lower/known_entries.hpp"
#include "kiln/cpu/lower/split_reciprocal.hpp"

namespace kiln::KILN_DETAIL {

/// A float that is 0, or else from `2^least` to `2^most` in magnitude.
struct magnitude_range {
    int least = -200, most = 200;
    bool may_be_minus_zero = true;
    std::uint32_t bits = 0;  // of a constant

    constexpr bool is_moderate() const { return least >= -60 && most <= 60; }
};

constexpr magnitude_range range_of_float(std::uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 23 & 255) - 127;
    if ((bits & 0x7fffffff) == 0) return {0, 0};
    return {exponent, exponent + 1, false, static_cast<std::uint32_t>(bits)};
}

/// What cancels in a sum leaves a multiple of the finer term's last digit.
constexpr magnitude_range range_of_sum(magnitude_range a, magnitude_range b, int digits,
                                       bool may_be_minus_zero) {
    return {static_cast<int>(lesser_of(a.least, b.least)) - digits,
            static_cast<int>(greater_of(a.most, b.most)) + 1, may_be_minus_zero};
}

constexpr magnitude_range range_of_result(const instruction& i, const list<magnitude_range>& ranges) {
    using enum ir::opcode;
    if (i.code == cast)
        return is_float(i.source_type) ? magnitude_range()
                                       : magnitude_range{0, 8 * bytes_of(i.source_type), false};
    magnitude_range of[3];
    for (int k = 0; k < 3 && i.sources[k] != none; ++k)
        if (of[k] = ranges.items[i.sources[k]]; !of[k].is_moderate()) return {};
    const magnitude_range product{of[0].least + of[1].least, of[0].most + of[1].most};
    if (i.code == negate || i.code == abs) return {of[0].least, of[0].most};
    if (i.code == add || i.code == subtract) return range_of_sum(of[0], of[1], 23, of[0].may_be_minus_zero);
    if (i.code == multiply) return product;
    if (i.code == fma) return range_of_sum(product, of[2], 46, of[2].may_be_minus_zero);
    // Only a divisor that has a reciprocal is known to be above 0.
    if (i.code == divide && i.sources[2] != none)
        return {of[0].least - of[1].most, of[0].most - of[1].least, of[0].may_be_minus_zero};
    return {};
}

/// Marks each such division, and gives it the rest of the divisor's reciprocal where that is of use. The
/// sources in `code` are still instructions.
constexpr void bound_quotients(const program_view& p, const stage& s, list<instruction>& code) {
    bool divides = false;
    for (int n = 0; n < code.count && !divides; ++n)
        divides = code.items[n].code == ir::opcode::divide && code.items[n].sources[2] != none;
    if (!divides) return;
    list<magnitude_range> ranges(code.count);
    for (int n = 0; n < code.count; ++n) {
        instruction& i = code.items[n];
        if (i.type != element::f32) continue;
        if (i.kind == instruction_kind::constant) ranges.items[n] = range_of_float(i.bits);
        if (word bits = 0; reads_known_entry(p, s, i, bits)) ranges.items[n] = range_of_float(bits);
        if (i.kind != instruction_kind::compute) continue;
        ranges.items[n] = range_of_result(i, ranges);
        if (i.code != ir::opcode::divide || !ranges.items[n].is_moderate()) continue;
        // A negative rest would turn -0 into +0.
        const std::uint32_t divisor = ranges.items[i.sources[1]].bits;
        const std::uint32_t rest = divisor == 0 ? 0 : rest_of_reciprocal(__builtin_bit_cast(float, divisor));
        i.is_bounded = true;
        i.reciprocal_rest = rest >> 31 != 0 && ranges.items[n].may_be_minus_zero ? 0 : rest;
    }
}

}  // namespace kiln::KILN_DETAIL
