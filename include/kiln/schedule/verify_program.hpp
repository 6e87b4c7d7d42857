// Checks what every schedule must satisfy. Tests run it; a kernel does not pay for it.
#pragma once

#include "kiln/schedule/reuse_buffers.hpp"

namespace kiln::KILN_DETAIL {

/// Each of these gives the first fault that it finds, or null.
constexpr const char* fault_in_step(const program_view& p, const stage& s) {
    for (int n = 0; n < s.instructions; ++n) {
        const instruction& i = p.instructions[s.first_instruction + n];
        for (const int source : i.sources)
            if (source >= n) return "an instruction comes before its source";
        const bool is_carried = i.kind >= instruction_kind::carried;
        if (is_carried && p.carried[s.first_carried + i.operand].type != i.type)
            return "a carried value changes its type";
        if (i.kind == instruction_kind::store && (i.operand < s.loads || i.operand >= s.loads + s.stores))
            return "a store names no stored operand";
        if (i.kind == instruction_kind::load && i.operand >= s.loads) return "a load names no loaded operand";
    }
    return nullptr;
}

constexpr bool is_written_before(const program_view& p, int buffer, int reader) {
    const int sweep = p.buffers[buffer].sweep, own = p.stages[reader].sweep;
    if (p.buffers[buffer].kind != buffer_kind::tile) return sweep < own;
    for (int i = reader; i < p.sweeps[own].first_stage + p.sweeps[own].stages; ++i)
        for (int k = p.stages[i].loads; k < p.stages[i].operands(); ++k)
            if (p.operand(p.stages[i], k).buffer == buffer) return false;
    return sweep == own;
}

constexpr const char* fault_in_operands(const program_view& p, int id) {
    const stage& s = p.stages[id];
    for (int k = 0; k < s.operands(); ++k) {
        const stage_operand& o = p.operand(s, k);
        const buffer& b = p.buffers[p.base_of(o.buffer)];
        if (axes_covered(o) >> s.loop.rank != 0) return "an operand moves along no axis of the loop";
        if (k < s.loads && !is_written_before(p, p.base_of(o.buffer), id))
            return "a buffer is read before it is written";
        if (k < s.loads && b.last_sweep < s.sweep) return "a buffer is read after its life";
        if (k >= s.loads && (b.kind < buffer_kind::whole || b.sweep != s.sweep))
            return "a stage writes what is not its own";
        if (k >= s.loads + s.stores && (axes_covered(o) & s.reduced) != 0)
            return "a total moves along a reduced axis";
    }
    return nullptr;
}

constexpr const char* fault_in_program(const program_view& p) {
    for (int id = 0; id < p.swept_stages(); ++id) {
        const stage& s = p.stages[id];
        if (s.operands() == s.loads) return "a stage writes nothing";
        if (s.kind != stage_kind::routine && (s.kind == stage_kind::map) != (s.carried == 0))
            return "only a map carries nothing";
        for (int axis = 0; axis < s.loop.rank; ++axis)
            if (has_axis(s.reduced, axis) && s.follows[axis] != none) return "a tile cuts a reduced axis";
        if (const char* const fault = fault_in_operands(p, id)) return fault;
        if (const char* const fault = fault_in_step(p, s)) return fault;
    }
    for (const buffer& b : p.buffers)
        if (!b.is_reshaped_tile() && (p.buffers[b.home].type != b.type || p.buffers[b.home].kind != b.kind))
            return "a buffer reuses one of another kind";
    return nullptr;
}

}  // namespace kiln::KILN_DETAIL
