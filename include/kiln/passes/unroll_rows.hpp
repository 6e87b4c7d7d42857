#pragma once

#include "kiln/passes/program.hpp"

namespace kiln::KILN_DETAIL {

/// Repeats a body for `rows` rows, and shares what is then equal. Neighbouring rows of a stencil thus keep
/// their common loads and partial sums in registers.
constexpr list<instruction> unroll_rows(const list<instruction>& body, int rows) {
    interner<instruction> shared;
    list<int> copy_of(body.size());
    for (int row = 0; row < rows; ++row) {
        for (int i = 0; i < body.size(); ++i) {
            instruction copy = body[i];
            for (int& source : copy.sources)
                if (source != none) source = copy_of[source];
            if (copy.kind == instruction_kind::load || copy.kind == instruction_kind::store) copy.row += row;
            copy_of[i] = shared.add(copy);
        }
    }
    return static_cast<list<instruction>&&>(shared.items);
}

/// Appends the code to the program, with each value in a slot of its type that is free for its life. Few
/// slots keep the C++ compiler's work small.
constexpr stage_body assign_slots(const list<instruction>& code, list<instruction>& out) {
    stage_body body{out.size(), code.size()};
    list<int> last_use(code.size(), none);
    for (int i = 0; i < code.size(); ++i)
        for (const int source : code[i].sources)
            if (source != none) last_use[source] = i;
    list<int> spare[element_count];
    for (int i = 0; i < code.size(); ++i) {
        instruction next = code[i];
        for (int& source : next.sources) {
            if (source == none) continue;
            const instruction& from = out[body.first + source];
            if (last_use[source] == i) spare[static_cast<int>(from.type)].push_back(from.target);
            if (last_use[source] == i) last_use[source] = none;
            source = from.target;
        }
        if (next.kind != instruction_kind::store) {
            list<int>& slots = spare[static_cast<int>(next.type)];
            if (slots.empty()) slots.push_back(body.slots[static_cast<int>(next.type)]++);
            next.target = slots.back();
            slots.pop_back();
        }
        out.push_back(next);
    }
    return body;
}

}  // namespace kiln::KILN_DETAIL
