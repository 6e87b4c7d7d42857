// Runs the sweeps in order, each tile by tile.
#pragma once

#include "kiln/emit/code.hpp"
#include "kiln/emit/workspace.hpp"

namespace kiln::KILN_DETAIL {

inline void run_box(const frame& f, const stage& s, const box& b, executor_ref workers) {
    for (int axis = 0; axis < b.rank; ++axis)
        if (b.extent[axis] <= 0 && (s.kind != stage_kind::reduce || !has_axis(s.reduced, axis))) return;
    const bool has_pixels = s.for_pixels != none && b.extent[s.column_axis] <= 2 * most_channels;
    const stage& chosen = has_pixels ? f.p.stages[s.for_pixels] : s;
    f.code_of(chosen).drive(f, chosen, b, workers);
}

inline void run_whole_stage(const frame& f, const stage& s, executor_ref workers) {
    box b{s.loop.rank};
    for (int axis = 0; axis < b.rank; ++axis) b.extent[axis] = f.size(s.loop.extents[axis]);
    run_box(f, s, b, workers);
}

/// Runs the stage on each box that its bounds make: more than one only across a `wrap` border.
inline void run_stage(const frame& f, const stage& s, const stage_bounds& bounds, executor_ref workers) {
    axis_set doubled = 0;
    for (int axis = 0; axis < s.loop.rank; ++axis)
        if (bounds.parts[axis][1].stop > bounds.parts[axis][1].start) doubled |= only_axis(axis);
    for (axis_set second = doubled;; second = (second - 1) & doubled) {
        box b{s.loop.rank};
        for (int axis = 0; axis < b.rank; ++axis) {
            const interval part = bounds.parts[axis][has_axis(second, axis) ? 1 : 0];
            b.start[axis] = part.start, b.extent[axis] = part.stop - part.start;
        }
        run_box(f, s, b, workers);
        if (second == 0) return;
    }
}

/// One task's tiles. It has its own scratch, and so its own table of memories.
inline void run_tiles(const frame& shared, const sweep& w, const tile_grid& grid, interval tiles,
                      std::byte* scratch, const index* tile_offsets, executor_ref workers) {
    const auto count = static_cast<std::size_t>(shared.p.buffers.size());
    auto* const memories = static_cast<memory*>(__builtin_alloca(count * sizeof(memory)));
    auto* const regions = static_cast<region*>(__builtin_alloca(count * sizeof(region)));
    __builtin_memcpy(memories, shared.memories, count * sizeof(memory));
    frame f{{shared.p, shared.size, memories, shared.parts}, shared.code, regions, shared.memory_use};
    for (int axis = 0; axis < grid.rank; ++axis)
        if (grid.counts[axis] > 1) f.next_axis = axis, f.next_step = grid.tile[axis];
    // The next tile would push out one that is already too large.
    if (tile_volume(f.p, w, f.size, grid.tile) > 2 * f.p.least.tile) f.next_step = 0;
    f.panel = scratch;
    bounds_inference bounds(f, w, regions);
    for_each_tile_buffer(f.p, w, [&](int id) { memories[id].data = scratch + tile_offsets[id]; });
    for (index tile = tiles.start; tile < tiles.stop; ++tile) {
        bounds.infer(grid[tile]);
        if (w.product != none) f.parts->sum_in_result(f, w, memories);
        for (int i = 0; i < w.stages; ++i) {
            const stage& s = f.p.stages[w.first_stage + i];
            run_stage(f, s, bounds.bounds_of(s), workers);
        }
    }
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
            m.data = workspace + t.offsets[b.home];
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
inline void run_sweep(const frame& f, int i, const workspace_tables& t, std::byte* workspace,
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
