// Checks what every lowered program must satisfy. Tests run it; a kernel does not pay for it.
#pragma once

#include "kiln/cpu/lower/order_axes.hpp"

namespace kiln::KILN_DETAIL {

/// Each of these gives the first fault that it finds, or null.
constexpr const char* fault_in_body(const nests_view& made, const loop& l, const loop_body& body) {
    if (body.columns > body.lanes || (body.lanes & (body.lanes - 1)) != 0)
        return "a body's lanes do not hold its columns";
    for (int n = 0; n < body.count; ++n) {
        const instruction& i = made.instructions[body.first + n];
        if (i.target >= body.slots[static_cast<int>(i.type)]) return "an instruction has no slot";
        if (i.kind < instruction_kind::load) continue;
        const bool is_carried = i.kind >= instruction_kind::carried;
        if (i.row >= body.rows + (is_carried ? 0 : made.operand(l, i.operand).row_span))
            return "a row is out of reach";
        if (i.kind == instruction_kind::load && made.operand(l, i.operand).how == access::position) continue;
        if (i.type !=
            (is_carried ? made.totals[l.first_total + i.operand].step_type : made.operand(l, i.operand).type))
            return "an instruction and its operand differ in type";
    }
    return nullptr;
}

constexpr const char* fault_in_nest(const stage& s, const nest& n, const loop& l) {
    axis_set seen = axis_or_none(n.channel_axis);
    for (int level = 0; level < l.levels(); ++level) {
        const axis_set own = axis_or_none(n.axes[level]);
        if ((seen & own) != 0) return "an axis has two levels";
        if (own != 0 && (level >= l.kept) != ((own & s.reduced) != 0)) return "a level is of the wrong kind";
        seen |= own;
    }
    if (seen != long_axes(s.loop)) return "an axis has no level";
    if (l.loads != s.loads || l.stores != s.stores || l.totals != s.carried)
        return "a loop has other operands than its stage";
    if (l.wide.rows > 1 && !n.pins_rows) return "rows are unrolled along no fixed axis";
    return l.narrow.rows == 1 && l.narrow.lanes <= l.wide.lanes ? nullptr
                                                                : "the narrow body is not the narrower";
}

constexpr const char* fault_in_nests(const program_view& p, const nests_view& made) {
    for (int id = 0; id < p.stages.size(); ++id) {
        const lowered_stage& own = made.stages[id];
        if (!p.stages[id].is_product && p.stages[id].kind != stage_kind::routine &&
            (own.nests == 0 || made.nests[own.first_nest + own.nests - 1].is_optional))
            return "some call has no nest for a stage";
    }
    for (const nest& n : made.nests)
        if (const char* const fault = fault_in_nest(p.stages[n.stage], n, made.loops[n.loop])) return fault;
    for (const loop& l : made.loops)
        for (const loop_body& body : {l.wide, l.narrow})
            if (const char* const fault = fault_in_body(made, l, body)) return fault;
    return nullptr;
}

}  // namespace kiln::KILN_DETAIL
