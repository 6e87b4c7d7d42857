#pragma once

#include "kiln/cpu/lower/nest.hpp"

namespace kiln::KILN_DETAIL {

/// Appends the code to the program, with each value in a slot of its type that is free for its life. Few
/// slots keep the C++ compiler's work small.
constexpr loop_body assign_slots(const list<instruction>& code, list<instruction>& out, int prologue = 0) {
    loop_body body{.first = out.size(), .count = code.size(), .prologue = prologue};
    list<int> last_use(code.size(), none);
    for (int i = 0; i < code.count; ++i)
        for (int k = 0; k < 3 && code.items[i].sources[k] != none; ++k)
            last_use.items[code.items[i].sources[k]] = i;
    // Each step needs again what it takes from the prologue.
    for (int i = 0; i < prologue; ++i)
        if (last_use.items[i] >= prologue) last_use.items[i] = none;
    list<int> spare[element_count];
    for (int i = 0; i < code.count; ++i) {
        instruction next = code.items[i];
        for (int k = 0; k < 3 && next.sources[k] != none; ++k) {
            int& last = last_use.items[next.sources[k]];
            const instruction& from = out.items[body.first + next.sources[k]];
            if (last == i) spare[static_cast<int>(from.type)].push_back(from.target), last = none;
            next.sources[k] = from.target;
        }
        list<int>& slots = spare[static_cast<int>(next.type)];
        if (!has_effect(next.kind))
            next.target =
                slots.count > 0 ? slots.items[--slots.count] : body.slots[static_cast<int>(next.type)]++;
        out.push_back(next);
    }
    return body;
}

}  // namespace kiln::KILN_DETAIL
