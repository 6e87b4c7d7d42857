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

/// The same for a map that goes down its rows: all but the loads that they share, if those fit the
/// `registers`.
constexpr list<bool> find_repeated(const list<instruction>& code, const loop_operand* operands,
                                   int registers) {
    list<bool> repeats(code.count, true);
    for (int n = 0; n < code.count && registers > 0; ++n)
        if (const instruction& i = code.items[n]; i.kind == instruction_kind::load &&
                                                  operands[i.operand].how == access::dense &&
                                                  operands[i.operand].is_same_for_all_rows)
            repeats.items[n] = false, --registers;
    return repeats;
}

/// Moves to the front of the code what is done once, such as a recurrence's starts. The C++ compiler could
/// not, since a step's stores might reach those loads. Returns how many instructions that is.
constexpr int hoist_prologue(const list<bool>& repeats, list<instruction>& code) {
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
