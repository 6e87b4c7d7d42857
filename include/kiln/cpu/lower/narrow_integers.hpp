// Stencils and sums of bytes compute in 32 bits, but their values often fit in 16, of which a vector holds
// twice as many.
#pragma once

#include "kiln/schedule/integer_range.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// Of an i32 instruction whose i32 sources fit in 16 bits. Any i32 if it is not known to give the same there.
constexpr integer_range range_of(const instruction& i, const list<integer_range>& ranges) {
    if (i.kind == instruction_kind::constant)
        return {static_cast<std::int32_t>(i.bits), static_cast<std::int32_t>(i.bits)};
    if (i.kind != instruction_kind::compute || i.code == ir::opcode::saturate) return {};
    if (i.code == ir::opcode::cast) return i.bits != 0 ? integer_range::unpacked(i.bits) : integer_range();
    const auto bounds = [&](int k) {
        return whole_bounds{ranges.items[i.sources[k]].low, ranges.items[i.sources[k]].high};
    };
    const int first = i.code == ir::opcode::where ? 1 : 0;
    return range_within(element::i32,
                        bounds_after(i.code, bounds(first), bounds(i.sources[1] == none ? 0 : first + 1)));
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
