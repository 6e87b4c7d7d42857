// A filter of bytes mostly ends as `saturate<u8>(total / 16.0F)`. Rounding that with shifts gives the same
// numbers, and lets the whole stage run in 16 bits.
#pragma once

#include "kiln/cpu/lower/narrow_integers.hpp"

namespace kiln::KILN_DETAIL {

/// An integer instruction, and the power of two that it is divided by.
struct scaled_integer {
    int source = none, places = 0;
};

/// Of the float that instruction `n` gives.
constexpr scaled_integer as_scaled_integer(const list<instruction>& code, int n) {
    const instruction& product = code.items[n];
    if (product.kind != instruction_kind::compute || product.code != ir::opcode::multiply ||
        product.type != element::f32)
        return {};
    for (int k = 0; k < 2; ++k) {
        const instruction &whole = code.items[product.sources[k]],
                          &factor = code.items[product.sources[1 - k]];
        const word places = 127 - (factor.bits >> 23);
        if (whole.kind == instruction_kind::compute && whole.code == ir::opcode::cast &&
            whole.source_type == element::i32 && factor.kind == instruction_kind::constant &&
            (factor.bits & 0x7fffff) == 0 && places >= 1 && places <= 14)
            return {whole.sources[0], static_cast<int>(places)};
    }
    return {};
}

/// Appends `(x + half - 1 + (x >> places & 1)) >> places`, which takes a tie to the even side.
constexpr int append_rounded_shift(list<instruction>& code, int x, int places) {
    using enum ir::opcode;
    constexpr element e = element::i32;
    const auto number = [&](word n) {
        return code.push_back({.kind = instruction_kind::constant, .type = e, .bits = n});
    };
    const auto apply = [&](ir::opcode op, int a, int b) {
        return code.push_back({.kind = instruction_kind::compute,
                               .code = op,
                               .type = e,
                               .source_type = e,
                               .sources = {a, b, none}});
    };
    const int count = number(places), below = apply(shift_right, x, count),
              is_odd = apply(bit_and, below, number(1));
    const int raised = apply(add, x, number((1 << (places - 1)) - 1));
    return apply(shift_right, apply(add, raised, is_odd), count);
}

constexpr list<instruction> without_unused(const list<instruction>& code) {
    list<int> position(code.count, none);
    for (int n = code.count - 1; n >= 0; --n)
        if (position.items[n] != none || has_effect(code.items[n].kind)) {
            position.items[n] = n;
            for (const int source : code.items[n].sources)
                if (source != none) position.items[source] = source;
        }
    list<instruction> used;
    for (int n = 0; n < code.count; ++n) {
        if (position.items[n] == none) continue;
        instruction next = code.items[n];
        for (int& source : next.sources)
            if (source != none) source = position.items[source];
        position.items[n] = used.push_back(next);
    }
    return used;
}

/// Changes the code only if it can then be narrowed, which also shows that the floats were exact. Returns
/// whether it did both.
constexpr bool round_in_integers(list<instruction>& code) {
    const auto rounded_by = [&](int n) {
        const instruction& i = code.items[n];
        return i.code == ir::opcode::saturate && !is_float(i.type) ? as_scaled_integer(code, i.sources[0])
                                                                   : scaled_integer();
    };
    int first = 0;
    while (first < code.count &&
           (code.items[first].code != ir::opcode::saturate || rounded_by(first).source == none))
        ++first;
    if (first == code.count) return false;

    list<instruction> changed;
    list<int> position(code.count);
    for (int n = 0; n < code.count; ++n) {
        instruction next = code.items[n];
        for (int& source : next.sources)
            if (source != none) source = position.items[source];
        if (const scaled_integer x = rounded_by(n); x.source != none) {
            next.sources[0] = append_rounded_shift(changed, position.items[x.source], x.places);
            next.source_type = element::i32;
        }
        position.items[n] = changed.push_back(next);
    }
    changed = without_unused(changed);
    if (!narrow_integers(changed)) return false;
    code = changed;
    return true;
}

}  // namespace kiln::KILN_DETAIL
