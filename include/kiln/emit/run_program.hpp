// Runs the sweeps in order, each tile by tile.
#pragma once

#include "kiln/emit/run_tiles.hpp"
#include "kiln/launch/workspace.hpp"
#include "kiln/ir/index_check.hpp"

namespace kiln::KILN_DETAIL {

inline void run_whole_stage(const frame& f, const stage& s, executor_ref workers) {
    box b{s.loop.rank};
    for (int axis = 0; axis < b.rank; ++axis) b.extent[axis] = f.size(s.loop.extents[axis]);
    run_box(f, s, b, workers);
}

/// The call's own tables still hold the tile buffers' regions.
inline void run_whole_sweep(const frame& shared, const sweep& w, const workspace_tables& t,
                            std::byte* scratch, executor_ref workers) {
    frame f = shared;
    f.regions = t.regions, f.panel = scratch;
    for_each_tile_buffer(f.p, w, [&](int id) { t.memories[id].data = scratch + t.tile_offsets[id]; });
    if (w.product != none) f.parts->sum_in_result(f, w, t.memories);
    for (int i = 0; i < w.stages; ++i) run_whole_stage(f, f.p.stages[w.first_stage + i], workers);
}

/// Points every buffer that is not an argument or an output at its memory.
inline void bind_buffers(const locator& at, const workspace_tables& t, std::byte* workspace) {
    for (int id = at.p.arguments; id < at.p.buffers.size(); ++id) {
        const buffer& b = at.p.buffers[id];
        memory& m = t.memories[id];
        const auto source = static_cast<int>(b.source);
        const auto point_to = [&](const void* data) {
            m.data = static_cast<std::byte*>(const_cast<void*>(data));
        };
        if (b.kind == buffer_kind::result && !t.redirected[source]) {
            m = t.memories[at.p.output_buffer(source)];
        } else if (b.kind == buffer_kind::result || b.kind == buffer_kind::whole) {
            m.data =
                at.parts->output_to_reshape_in != nullptr ? at.parts->output_to_reshape_in(at, id) : nullptr;
            if (m.data == nullptr) m.data = workspace + t.offsets[b.home];
        } else if (b.kind == buffer_kind::size) {
            point_to(ir::is_constant(b.source) ? &b.source : at.size.known + position_of(b.source));
        } else if (b.kind == buffer_kind::windows) {
            m = t.memories[source];
            m.strides[b.type.rank - 1] = m.strides[b.axis];
        } else if (b.kind == buffer_kind::table || b.kind == buffer_kind::reshaped) {
            point_to(b.kind == buffer_kind::table ? static_cast<const void*>(&at.p.tables[source])
                                                  : t.memories[source].data);
            lay_out_densely(at, id, m);
        }
    }
}

inline std::byte* aligned_start(std::byte* workspace) {
    return workspace + (0 - reinterpret_cast<std::uintptr_t>(workspace)) % line_bytes;
}

/// The threads share the tiles, or each stage if there is one tile.
inline void run_stages(const frame& f, int i, const workspace_tables& t, std::byte* workspace,
                       executor_ref workers) {
    const sweep& w = f.p.sweeps[i];
    const int entry = f.p.buffers.size() + i;
    if (t.tasks[i] == 0) return run_whole_sweep(f, w, t, workspace + t.offsets[entry], workers);
    const tile_grid grid(f, w);
    const int tasks = t.tasks[i];
    workers.run(tasks, [&](int task) {
        std::byte* const scratch =
            workspace + t.offsets[entry] + (task == 0 ? 0 : t.lifetimes[entry].bytes / tasks * task);
        run_tiles(f, w, grid, balanced_part(grid.total, task, tasks), scratch, t.tile_offsets,
                  tasks == 1 ? workers : executor_ref());
    });
}

/// Runs sweep `i`, and then the index checks whose keys it has written.
inline void run_sweep(const frame& f, int i, const workspace_tables& t, std::byte* workspace,
                      executor_ref workers) {
    if (f.p.skips(i, f.size)) return;
    run_stages(f, i, t, workspace, workers);
    for (const index_check& check : f.p.index_checks) {
        const buffer& b = f.p.buffers[check.key];
        if (b.sweep != i || f.size(check.when) <= 0) continue;
        unsigned_word key = 0;
        __builtin_memcpy(&key, t.memories[check.key].data, bytes_of(b.type.element));
        require_index(key, check.is_signed, f.size(check.extent));
    }
}

inline void copy_redirected_results(const frame& f, const workspace_tables& t, executor_ref workers) {
    for (int i = 0; i < f.p.results; ++i)
        if (t.redirected[i]) run_whole_stage(f, f.p.stages[f.p.stages.size() - f.p.results + i], workers);
}

/// `t` holds the arguments, the outputs and the layout of the workspace, which may have any alignment.
inline void run_program(const frame& f, const workspace_tables& t, std::byte* workspace,
                        executor_ref workers) {
    workspace = aligned_start(workspace);
    bind_buffers(f, t, workspace);
    for (int i = 0; i < f.p.sweeps.size(); ++i) run_sweep(f, i, t, workspace, workers);
    copy_redirected_results(f, t, workers);
}

}  // namespace kiln::KILN_DETAIL
