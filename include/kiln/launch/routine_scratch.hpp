// The scratch that one thread needs for a sweep's routines. A plan and a call both use this, so they agree.
#pragma once

#include "kiln/launch/locate.hpp"
#include "kiln/launch/scatter_scratch.hpp"
#include "kiln/launch/sort_scratch.hpp"

namespace kiln::KILN_DETAIL {

/// They run one after another, so they share it.
[[gnu::noinline]] constexpr index routine_bytes(const locator& at, const sweep& w) {
    index most = 0;
    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i) {
        const stage& s = at.p.stages[i];
        if (s.kind != stage_kind::routine || s.routine.code == ir::opcode::foreign) continue;
        const ir::type& result = at.p.buffers[at.p.operand(s, s.loads).buffer].type;
        most = greater_of(most, s.routine.code == ir::opcode::scatter ? scatter_scratch(s, result, at.size)
                                                                      : sort_scratch(s, result, at.size));
    }
    return most;
}

}  // namespace kiln::KILN_DETAIL
