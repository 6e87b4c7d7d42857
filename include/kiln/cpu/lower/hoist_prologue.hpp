#pragma once

#include "kiln/cpu/lower/nest.hpp"

namespace kiln::KILN_DETAIL {

/// Whether each instruction of a recurrence has to run in every step.
constexpr list<bool> find_repeated(const program_view& p, const stage& s, const list<instruction>& code) {
    using enum instruction_kind;
    list<bool> repeats(code.count);
    for (int n = 0; n < code.count; ++n) {
        const instruction& i = code.items[n];
        bool changes = i.kind == carried || (has_effect(i.kind) && i.kind != start);
        if (i.kind == load) changes = (axes_covered(p.operand(s, i.operand)) & s.reduced) != 0;
        for (const int source : i.sources) changes = changes || (source != none && repeats.items[source]);
        repeats.items[n] = changes;
    }
    return repeats;
}

/// Moves to the front of a recurrence's code what is done once: its starts, and all that no step changes. The
/// C++ compiler could not, since a step's stores might reach those loads. Returns how many instructions that
/// is.
constexpr int hoist_prologue(const program_view& p, const stage& s, list<instruction>& code) {
    const list<bool> repeats = find_repeated(p, s, code);
    list<instruction> ordered;
    list<int> position(code.count);
    int once = 0;
    for (const bool is_step : {false, true}) {
        once = ordered.count;
        for (int n = 0; n < code.count; ++n) {
            if (repeats.items[n] != is_step) continue;
            instruction next = code.items[n];
            for (int& source : next.sources)
                if (source != none) source = position.items[source];
            position.items[n] = ordered.push_back(next);
        }
    }
    code = ordered;
    return once;
}

}  // namespace kiln::KILN_DETAIL
