// Runs a launch's sweeps in order.
#pragma once

#include "kiln/cpu/copy/copy_box.hpp"
#include "kiln/ir/index_check.hpp"
#include "kiln/launch/launch.hpp"
#include "kiln/simd/processor.hpp"

namespace kiln::KILN_DETAIL {

[[gnu::always_inline]] inline std::byte* aligned_start(std::byte* workspace) {
    return workspace + (0 - reinterpret_cast<std::uintptr_t>(workspace)) % line_bytes;
}

/// Of a table, a call may read very little.
constexpr bool is_swept_argument(const buffer& b) { return b.kind == buffer_kind::input && !b.is_only_table; }

/// Results that would push each other out of the cache go past it.
[[gnu::always_inline]] inline bool is_worth_streaming(std::uint64_t read, std::uint64_t written) {
    return written >= least_streamed_bytes &&
           (read + written > zen_cache_bytes || written < 2 * read || !runs_on_zen());
}

/// In place, a result's lines are in the cache already.
template <class Program>
[[gnu::always_inline]] inline traffic expected_traffic(const launch<Program>& call) {
    const std::uint64_t read = call.template bytes_of_all<is_swept_argument>(),
                        written = call.template bytes_of_all<is_of_kind<buffer_kind::result>>();
    const bool is_large = read + written >= least_large_bytes;
    return {is_large, is_large && (read + written >= least_prefetched_bytes_on_zen || !runs_on_zen()),
            is_worth_streaming(read, written) && !call.is_in_place(), call.is_in_place()};
}

/// Tests the indices whose keys the sweep has written.
template <class Program>
[[gnu::always_inline]] inline void check_indices(const launch<Program>& call, int sweep) {
    const program_view& p = Program::view;
    for_each_below<Program::room.index_checks>(p.index_checks.count, [&](int i) KILN_FOLDED {
        const index_check& check = p.index_checks.items[i];
        const buffer& b = p.buffers.items[check.key];
        if (b.sweep != sweep || call.sizes()(check.when) <= 0) return;
        unsigned_word key = 0;
        __builtin_memcpy(&key, call.memories[check.key].data, bytes_of(b.type.element));
        require_index(key, check.rule, call.sizes()(check.extent));
    });
}

[[gnu::noinline]] inline void copy_stand_in(const locator& at, int result) {
    const int id = at.p.result_buffer(result);
    const ir::type& t = at.p.buffers[id].type;
    index extents[max_rank];
    for (int axis = 0; axis < t.rank; ++axis) extents[axis] = at.extent(id, axis);
    copy_box(at.memories[at.p.output_buffer(result)], at.memories[id], t.rank, extents, bytes_of(t.element));
}

/// Calls `run(f, layout)` for the sweep, unless the call skips it. `workspace` starts a line.
template <class Program, class Run>
KILN_LAYER inline void run_sweep(const launch<Program>& call, frame& f, std::byte* workspace, int sweep,
                                 const Run& run) {
    const program_view& p = Program::view;
    if (p.skips(sweep, call.sizes())) return;
    if (p.sweeps.items[sweep].has_tile_buffers) f.scratch = workspace + call.layout.sweeps[sweep].offset;
    run(f, call.layout.sweeps[sweep]);
    check_indices(call, sweep);
}

template <class Program>
[[gnu::always_inline]] inline void copy_stand_ins(const launch<Program>& call) {
    for_each_below<Program::room.results>(Program::view.results, [&](int i) KILN_FOLDED {
        if (is_rare(call.redirected[i])) copy_stand_in(call.at(), i);
    });
}

}  // namespace kiln::KILN_DETAIL
