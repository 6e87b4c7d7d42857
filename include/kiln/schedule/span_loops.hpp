// Which sweeps each loop repeats, and how that lengthens the lives of buffers.
#pragma once

#include "kiln/schedule/reuse_buffers.hpp"

namespace kiln::KILN_DETAIL {

constexpr void find_loop_spans(program& p) {
    for (sweep_loop& l : p.loops) l.first = none;
    for (int i = 0; i < p.sweeps.size(); ++i)
        for (int id = p.sweeps[i].loop; id != none; id = p.loops[id].parent) {
            if (p.loops[id].first == none) p.loops[id].first = i;
            p.loops[id].last = i;
        }
}

/// What one step reads from before the loop, the next reads too. What it leaves for after the loop, the next
/// must not disturb.
constexpr void keep_alive_across_steps(program& p) {
    const auto keep_until = [](buffer& b, index sweep) {
        b.last_sweep = static_cast<int>(greater_of(b.last_sweep, sweep));
    };
    for (const sweep& w : p.sweeps) {
        if (w.loop == none) continue;
        for_each_read(p, w, [&](int read) {
            buffer& b = p.buffers[p.base_of(read)];
            for (int id = w.loop; id != none && b.sweep < p.loops[id].first; id = p.loops[id].parent)
                keep_until(b, p.loops[id].last);
        });
    }
    for (buffer& b : p.buffers) {
        if (b.kind != buffer_kind::whole || p.sweeps[b.sweep].loop == none) continue;
        const sweep_loop& l = p.loops[p.sweeps[b.sweep].loop];
        if (b.last_sweep > l.last) b.first_sweep = l.first;
        if (b.state == none) continue;
        buffer& state = p.buffers[b.state];
        keep_until(state, l.last);
        b.first_sweep = state.sweep, b.last_sweep = state.last_sweep;
    }
}

constexpr void span_loops(program& p) {
    for (buffer& b : p.buffers) b.first_sweep = b.sweep;
    if (p.loops.empty()) return;
    find_loop_spans(p);
    keep_alive_across_steps(p);
}

}  // namespace kiln::KILN_DETAIL
