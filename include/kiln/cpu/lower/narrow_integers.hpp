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

constexpr void change_i32s(list<instruction>& code, element narrow) {
    for (instruction& i : code) {
        if (i.type == element::i32 && i.kind == instruction_kind::constant)
            i.bits &= bytes_of(narrow) == 1 ? UINT8_MAX : UINT16_MAX;
        if (i.type == element::i32) i.type = narrow;
        if (i.source_type == element::i32) i.source_type = narrow;
    }
}

/// The bytes in which an instruction that takes or gives i32s can be done, if only its result's low bytes
/// matter.
constexpr index wrapping_bytes(const instruction& i, const list<instruction>& code) {
    using enum ir::opcode;
    if (i.kind != instruction_kind::compute) return i.kind == instruction_kind::constant ? 1 : 4;
    if (i.code == cast && i.type == element::i32) return is_float(i.source_type) ? 4 : 1;
    if (i.code == cast) return is_integer(i.type) ? bytes_of(i.type) : 4;
    if (i.code == multiply) return 2;  // No processor multiplies bytes quickly.
    if (i.code == shift_left) {
        const instruction& count = code[i.sources[1]];
        return count.kind == instruction_kind::constant && count.bits >= 0 && count.bits < 32 ? 1 : 4;
    }
    const bool wraps = i.code == add || i.code == subtract || i.code == negate || i.code == where ||
                       (i.code >= bit_and && i.code <= bit_not);
    return wraps ? 1 : 4;
}

/// Gives all of a body's i32 values one narrower type, if none is loaded or stored, and if they fit it or
/// only wrap on their way to a cast that is no wider. Returns whether it did.
constexpr bool narrow_integers(list<instruction>& code) {
    int first = 0;
    while (first < code.count && code.items[first].type != element::i32) ++first;
    if (first == code.count) return false;
    index bytes = 1;
    for (int n = first; n < code.count && bytes < 4; ++n)
        if (const instruction& i = code.items[n]; i.type == element::i32 || i.source_type == element::i32)
            bytes = greater_of(bytes, wrapping_bytes(i, code));
    if (bytes < 4) return change_i32s(code, bytes == 1 ? element::u8 : element::u16), true;
    list<integer_range> ranges(code.count);
    bool fits_signed = true, fits_unsigned = true;
    for (int n = first; n < code.count; ++n) {
        if (code.items[n].type != element::i32) continue;
        const integer_range range = ranges.items[n] = range_of(code.items[n], ranges);
        fits_signed = fits_signed && range.fits(INT16_MIN, INT16_MAX);
        fits_unsigned = fits_unsigned && range.fits(0, UINT16_MAX);
        if (!fits_signed && !fits_unsigned) return false;
    }
    change_i32s(code, fits_signed ? element::i16 : element::u16);
    return true;
}

}  // namespace kiln::KILN_DETAIL
