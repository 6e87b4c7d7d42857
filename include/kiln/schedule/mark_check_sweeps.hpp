#pragma once

#include "kiln/schedule/reuse_buffers.hpp"

namespace kiln::KILN_DETAIL {

/// Finds the sweeps that only index checks need, so that a call which skips those skips them too.
constexpr void mark_check_sweeps(program& p) {
    if (p.index_checks.empty()) return;
    list<bool> is_needed(p.sweeps.size());
    const auto need = [&](int buffer, int check) {
        const int writer = p.buffers[p.base_of(buffer)].sweep;
        if (writer == none) return;
        int& only_for = p.sweeps[writer].only_for_check;
        const bool is_skipped_alike =
            only_for != none && check != none && p.index_checks[only_for].when == p.index_checks[check].when;
        only_for = !is_needed[writer] || is_skipped_alike ? check : none;
        is_needed[writer] = true;
    };
    for (int i = 0; i < p.results; ++i) need(p.result_buffer(i), none);
    for (const buffer& b : p.buffers)
        if (b.state != none) need(b.state, none), need(b.home, none);
    for (const sweep_loop& l : p.loops)
        if (l.condition != none) need(l.condition, none);
    for (int i = 0; i < p.index_checks.size(); ++i) need(p.index_checks[i].key, i);
    for (int i = p.sweeps.size() - 1; i >= 0; --i)
        for_each_read(p, p.sweeps[i], [&](int buffer) { need(buffer, p.sweeps[i].only_for_check); });
}

}  // namespace kiln::KILN_DETAIL
