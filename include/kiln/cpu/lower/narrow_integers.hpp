// Stencils and sums of bytes compute in 32 bits, but their values often fit in 16, of which a vector holds
// twice as many.
#pragma once

#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

struct integer_range {
    index low = INT32_MIN, high = INT32_MAX;

    constexpr bool fits(index least, index most) const { return low >= least && high <= most; }
};

/// Of an i32 instruction whose i32 sources fit in 16 bits. Any i32 if it is not known to give the same there.
constexpr integer_range range_of(const instruction& i, const list<integer_range>& ranges) {
    using enum ir::opcode;
    if (i.kind == instruction_kind::constant)
        return {static_cast<std::int32_t>(i.bits), static_cast<std::int32_t>(i.bits)};
    if (i.kind != instruction_kind::compute) return {};
    if (i.code == cast)
        return i.source_type == element::u8        ? integer_range{0, 255}
               : i.source_type == element::i8      ? integer_range{-128, 127}
               : i.source_type == element::boolean ? integer_range{0, 1}
                                                   : integer_range();
    const int first = i.code == where ? 1 : 0;
    const integer_range a = ranges.items[i.sources[first]];
    if (i.code == negate) return {-a.high, -a.low};
    if (i.code == abs) return {0, greater_of(-a.low, a.high)};
    if (i.sources[1] == none) return {};
    const integer_range b = ranges.items[i.sources[first + 1]];
    if (i.code == add) return {a.low + b.low, a.high + b.high};
    if (i.code == subtract) return {a.low - b.high, a.high - b.low};
    if (i.code == minimum || i.code == maximum || i.code == where)
        return {lesser_of(a.low, b.low), greater_of(a.high, b.high)};
    if (i.code == shift_right && b.fits(0, 15)) return {lesser_of(a.low, 0), greater_of(a.high, 0) >> b.low};
    if (i.code == bit_and && b.low >= 0) return {0, b.high};
    if (i.code != multiply) return {};
    const index ends[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return {lesser_of(lesser_of(ends[0], ends[1]), lesser_of(ends[2], ends[3])),
            greater_of(greater_of(ends[0], ends[1]), greater_of(ends[2], ends[3]))};
}

/// Gives all of a body's i32 values one 16-bit type, if they fit it and none is loaded or stored. Returns
/// whether it did.
constexpr bool narrow_integers(list<instruction>& code) {
    int first = 0;
    while (first < code.count && code.items[first].type != element::i32) ++first;
    if (first == code.count) return false;
    list<integer_range> ranges(code.count);
    bool fits_signed = true, fits_unsigned = true;
    for (int n = first; n < code.count; ++n) {
        if (code.items[n].type != element::i32) continue;
        const integer_range range = ranges.items[n] = range_of(code.items[n], ranges);
        fits_signed = fits_signed && range.fits(INT16_MIN, INT16_MAX);
        fits_unsigned = fits_unsigned && range.fits(0, UINT16_MAX);
        if (!fits_signed && !fits_unsigned) return false;
    }
    const element narrow = fits_signed ? element::i16 : element::u16;
    for (instruction& i : code) {
        if (i.type == element::i32 && i.kind == instruction_kind::constant) i.bits &= UINT16_MAX;
        if (i.type == element::i32) i.type = narrow;
        if (i.source_type == element::i32) i.source_type = narrow;
    }
    return true;
}

}  // namespace kiln::KILN_DETAIL
