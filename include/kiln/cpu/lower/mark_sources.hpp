// An emitted instruction sees only slots. These are told what made their sources, where that saves work.
#pragma once

#include "kiln/cpu/lower/narrow_wide_integers.hpp"
#include "kiln/schedule/lookup.hpp"

namespace kiln::KILN_DETAIL {

/// A cast to wider numbers can read memory a part at a time, and so need not take a register apart. If a
/// whole pixel of integers fits such a number, shifts or one shuffle take the place of several.
constexpr bool widens_load(const instruction& cast, const instruction& source, const loop_operand* operands) {
    if (source.kind != instruction_kind::load || source.type == element::boolean || is_half(cast.type) ||
        bytes_of(cast.type) <= bytes_of(source.type))
        return false;
    const loop_operand& o = operands[source.operand];
    const bool is_word =
        (o.channels & (o.channels - 1)) == 0 && o.bytes() <= bytes_of(cast.type) && is_integer(o.type);
    const bool is_triple = o.channels == 3 && o.type == element::u8 && bytes_of(cast.type) == 4;
    return o.how == access::dense && o.step == 1 && (o.channels == 1 || is_word || is_triple) &&
           o.repeats == 1;
}

/// A `minimum` or `maximum` of floats takes fewer steps with a constant that is no NaN. That becomes its
/// second source.
constexpr void mark_bound(instruction& i, const instruction* code) {
    if (code[i.sources[0]].kind == instruction_kind::constant) std::swap(i.sources[0], i.sources[1]);
    const instruction& bound = code[i.sources[1]];
    const word magnitude = i.type == element::f32 ? bound.bits & INT32_MAX : magnitude_of(bound.bits);
    i.takes_bound = bound.kind == instruction_kind::constant &&
                    magnitude <= (i.type == element::f32 ? 0x7F800000 : infinity_word) &&
                    (magnitude != 0 || (bound.bits == 0 && i.code == ir::opcode::maximum));
    if (i.takes_bound) i.bits = magnitude;
}

/// Whether a 64-bit integer is known to fit `half`, which has 32 bits.
constexpr bool fits_half(const instruction& i, element half) {
    const whole_bounds room = bounds_of_type(half);
    if (i.kind == instruction_kind::constant) return i.bits >= room.low && i.bits <= room.high;
    return i.kind == instruction_kind::compute && i.code == ir::opcode::cast && is_integer(i.source_type) &&
           bounds_of_type(i.source_type).is_within(room.low, room.high);
}

constexpr void mark_long_product(instruction& i, const instruction* code) {
    for (const element half : {element::i32, element::u32})
        if (fits_half(code[i.sources[0]], half) && fits_half(code[i.sources[1]], half))
            i.bits = half == element::i32 ? -1 : 1;
}

/// A product of 16 bits is one instruction, but g++ would make several shifts and sums of a constant.
constexpr void hide_odd_factor(instruction& i) {
    const auto bits = static_cast<std::uint16_t>(i.bits);
    if (i.kind == instruction_kind::constant && (bits & (bits - 1)) != 0) i.is_hidden = true;
}

/// Gives such a cast the place of its load, a division of i32s by a constant that divisor, an extreme its
/// bound, a long product the type that its factors fit, and a shift whether its lanes share a count. The
/// sources in `code` are still instructions, and its rows are unrolled.
constexpr list<instruction> with_marked_sources(list<instruction> code, const loop_operand* operands) {
    using enum ir::opcode;
    for (int n = 0, last_store = none; n < code.count; ++n) {
        instruction& i = code.items[n];
        if (i.kind == instruction_kind::store) last_store = n;
        if (i.code == cast && i.sources[0] > last_store) {  // A stage may write over what it reads.
            if (const instruction& source = code.items[i.sources[0]]; widens_load(i, source, operands))
                i.operand = source.operand, i.row = source.row, i.column = source.column,
                i.channel = source.channel;
        } else if ((i.code == floor_divide || i.code == remainder) && i.type == element::i32) {
            const instruction& source = code.items[i.sources[1]];
            const auto divisor = static_cast<std::int32_t>(source.bits);
            if (source.kind == instruction_kind::constant && divisor > 0 && (divisor & (divisor - 1)) != 0)
                i.bits = divisor;
        } else if ((i.code == minimum || i.code == maximum) && is_float(i.type)) {
            mark_bound(i, code.items);
        } else if (i.code == multiply && is_wide_integer(i.type)) {
            mark_long_product(i, code.items);
        } else if (i.code == multiply && bytes_of(i.type) == 2) {
            hide_odd_factor(code.items[i.sources[0]]), hide_odd_factor(code.items[i.sources[1]]);
        } else if (i.code == shift_left || i.code == shift_right) {
            i.is_uneven_shift = !is_even(code, i.sources[1]);
        }
    }
    return code;
}

/// g++ reads a vector again for each instruction that takes it. That slows a reduction along the rows, which
/// has no stores to wait for, and an extreme of two floats, which takes each twice.
constexpr void hide_shared_loads(list<instruction>& code, const loop_operand* operands, loop_form form) {
    list<int> first_user(code.count, none);
    for (int n = 0; n < code.count; ++n) {
        const instruction& user = code.items[n];
        const bool is_extreme = (user.code == ir::opcode::minimum || user.code == ir::opcode::maximum) &&
                                code.items[user.sources[0]].kind != instruction_kind::constant &&
                                code.items[user.sources[1]].kind != instruction_kind::constant;
        for (int k = 0; k < 3 && user.sources[k] != none && (is_extreme || form == loop_form::along); ++k) {
            const int source = user.sources[k];
            instruction& i = code.items[source];
            if (first_user.items[source] == none) first_user.items[source] = n;
            if ((first_user.items[source] != n || is_extreme) && i.kind == instruction_kind::load &&
                (i.type == element::f32 || i.type == element::f64) &&
                operands[i.operand].how == access::dense)
                i.is_hidden = true;
        }
    }
}

}  // namespace kiln::KILN_DETAIL
