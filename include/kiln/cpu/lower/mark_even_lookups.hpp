// A lookup whose index is the same in every lane, as `x[i]` is in a loop's step, reads one element.
#pragma once

#include "kiln/cpu/lower/nest.hpp"

namespace kiln::KILN_DETAIL {

/// The sources in `code` are still instructions.
constexpr void mark_even_lookups(list<instruction>& code, const loop_operand* operands) {
    using enum instruction_kind;
    int first = 0;
    while (first < code.count && code.items[first].kind != look_up) ++first;
    if (first == code.count) return;
    list<bool> is_even(code.count);
    for (int n = 0; n < code.count; ++n) {
        instruction& i = code.items[n];
        bool even = i.kind == constant || i.kind == uniform || i.kind == compute;
        if (i.kind == load) even = operands[i.operand].is_same_for_all_lanes();
        if (i.kind == look_up)
            even = operands[i.operand].how == access::table || operands[i.operand].step == 0;
        for (int k = 0; k < 3 && i.sources[k] != none; ++k) even = even && is_even.items[i.sources[k]];
        is_even.items[n] = even;
        if (i.kind == look_up) i.is_even = even;
    }
}

}  // namespace kiln::KILN_DETAIL
