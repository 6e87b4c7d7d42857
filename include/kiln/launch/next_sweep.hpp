// The order of the sweeps in a program that repeats some.
#pragma once

#include "kiln/launch/launch.hpp"

namespace kiln::KILN_DETAIL {

[[gnu::always_inline]] constexpr bool starts_loop(const program_view& p, int sweep) {
    return sweep < p.sweeps.count && p.sweeps.items[sweep].loop != none &&
           p.loops.items[p.sweeps.items[sweep].loop].first == sweep;
}

/// The sweep to run after `done`, which is none at first. At the end it gives their number.
/// Where `done` is a constant, the optimiser leaves only the tests that a call decides.
template <class Program>
[[gnu::always_inline]] inline int next_sweep(launch<Program>& call, int done) {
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
    for (; starts_loop(p, next); next = p.loops[p.sweeps[next].loop].last + 1)
        if (const sweep_loop& l = p.loops[p.sweeps[next].loop]; call.sizes()(l.count) > 0)
            return call.set_counter(l.counter, 0), next;
    return next;
}

}  // namespace kiln::KILN_DETAIL
