// The order of the sweeps in a program that repeats some.
#pragma once

#include "kiln/launch/launch.hpp"

namespace kiln::KILN_DETAIL {

/// The sweep to run after `done`, which is none at first. At the end it gives their number.
template <class Program>
int next_sweep(launch<Program>& call, int done) {
    const program_view& p = Program::view;
    int next = done + 1;
    if (const int id = done == none ? none : p.sweeps[done].loop; id != none) {
        const sweep_loop& l = p.loops[id];
        // The rest of such a step would change nothing.
        if (l.condition != none && p.buffers[l.condition].sweep == done &&
            *call.memories[l.condition].data == std::byte{}) {
            next = l.last + 1;
        } else if (done == l.last) {
            call.advance_states(id);
            if (const index step = call.sizes()(l.counter) + 1; step < call.sizes()(l.count))
                return call.set_counter(l.counter, step), l.first;
        }
    }
    while (next < p.sweeps.size() && p.sweeps[next].loop != none &&
           p.loops[p.sweeps[next].loop].first == next) {
        const sweep_loop& l = p.loops[p.sweeps[next].loop];
        if (call.sizes()(l.count) > 0) return call.set_counter(l.counter, 0), next;
        next = l.last + 1;
    }
    return next;
}

}  // namespace kiln::KILN_DETAIL
