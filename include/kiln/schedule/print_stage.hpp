// A stage as text.
#pragma once

#include "kiln/schedule/program.hpp"
#include "kiln/util/text.hpp"

namespace kiln::KILN_DETAIL {

constexpr const char* name_of_total(const program_view& p, const stage& s, const carried_value& total) {
    using enum ir::opcode;
    if (total.ranked_by != none)
        return p.carried[s.first_carried + total.ranked_by].merge == maximum ? "argmax" : "argmin";
    if (total.merge == add) return "sum";
    if (total.merge == maximum) return "amax";
    return total.merge == minimum ? "amin" : "prod";
}

/// What the stage does: `map`, `stencil`, `copy`, `product`, `cumsum`, `loop`, a routine, or its reductions,
/// as in `map+sum`.
constexpr text& write_name(text& out, const program_view& p, const stage& s) {
    if (s.kind == stage_kind::routine) return out << ir::name_of(s.routine.code);
    if (s.kind == stage_kind::scan) return out << (s.is_recurrence ? "loop" : "cumsum");
    if (s.is_product) return out << "product";
    if (s.is_copy) return out << "copy";
    if (s.stores > 0) out << (s.is_stencil ? "stencil" : "map");
    const char* joint = s.stores > 0 ? "+" : "";
    for (int c = 0, last = none; c < s.carried; ++c) {
        const carried_value& total = p.carried[s.first_carried + c];
        if (total.operand == none || p.operand(s, total.operand).buffer == last) continue;
        out << joint << name_of_total(p, s, total);
        joint = "+", last = p.operand(s, total.operand).buffer;
    }
    return out;
}

}  // namespace kiln::KILN_DETAIL
