#pragma once

#include "kiln/schedule/reuse_buffers.hpp"

namespace kiln::KILN_DETAIL {

/// Finds the sweeps that only one index check needs, so that a call which skips the check skips them too.
constexpr void mark_check_sweeps(program& p) {
    if (p.index_checks.empty()) return;
    list<bool> is_needed(p.sweeps.size());
    const auto need = [&](int buffer, int check) {
        const int writer = p.buffers[p.base_of(buffer)].sweep;
        if (writer == none) return;
        int& only_for = p.sweeps[writer].only_for_check;
        only_for = !is_needed[writer] || only_for == check ? check : none;
        is_needed[writer] = true;
    };
    for (int i = 0; i < p.results; ++i) need(p.result_buffer(i), none);
    for (int i = 0; i < p.index_checks.size(); ++i) need(p.index_checks[i].key, i);
    for (int i = p.sweeps.size() - 1; i >= 0; --i)
        for_each_read(p, p.sweeps[i], [&](int buffer) { need(buffer, p.sweeps[i].only_for_check); });
}

}  // namespace kiln::KILN_DETAIL
