// Where each buffer lies in the workspace. A plan and a call both use this, so they agree.
#pragma once

#include "kiln/launch/tile_capacity.hpp"
#include "kiln/util/pack_buffers.hpp"

namespace kiln::KILN_DETAIL {

constexpr index checked_product(index a, index b) {
    index product = 0;
    if (__builtin_mul_overflow(a, b, &product) || product > INT64_MAX >> 8)
        fail("kernel: the size of a result or a stored value overflows the address space");
    return product;
}

/// Sets row-major strides, and returns the bytes.
constexpr index lay_out_densely(const locator& at, int id, memory& m) {
    const ir::type& t = at.p.buffers[id].type;
    index bytes = bytes_of(t.element);
    for (int axis = t.rank - 1; axis >= 0; --axis) {
        m.strides[axis] = bytes;
        bytes = checked_product(bytes, at.size(t.extents[axis]));
    }
    return bytes;
}

/// Arrays that the caller provides, so that nothing here allocates. The packed ones have an entry for each
/// buffer, and then one for each sweep's scratch.
struct workspace_tables {
    memory* memories;
    region* regions;
    lifetime* lifetimes;
    std::size_t* offsets;
    int* order;
    bool* redirected;  // for each result: whether it is first written to the workspace
    int* tasks;        // for each sweep: how many share its tiles, or 0 if it runs whole
    index* tile_offsets;
};

template <int Buffers, int Sweeps>
struct workspace_arrays {
    memory memories[Buffers];
    region regions[Buffers];
    lifetime lifetimes[Buffers + Sweeps];
    std::size_t offsets[Buffers + Sweeps];
    int order[Buffers + Sweeps];
    bool redirected[Buffers] = {};
    int tasks[Sweeps];
    index tile_offsets[Buffers];

    constexpr workspace_tables tables() {
        return {memories, regions, lifetimes, offsets, order, redirected, tasks, tile_offsets};
    }
};

/// Lays out one thread's panel and then its tile buffers, and returns their bytes. Long rows start on a cache
/// line.
constexpr index lay_out_tiles(const locator& at, const sweep& w, const tile_grid& grid,
                              const workspace_tables& t) {
    if (!grid.is_whole) find_capacities(at, w, grid, t.regions, t.memories);
    index total = w.product == none ? 0 : at.parts->panel_bytes(at, w);
    for_each_tile_buffer(at.p, w, [&](int id) {
        const buffer& b = at.p.buffers[id];
        index bytes = bytes_of(b.type.element);
        for (int i = b.type.rank - 1; i >= 0; --i) {
            const int axis = i > b.axis ? i : i == 0 ? b.axis : i - 1;  // `b.axis` goes outermost.
            if (grid.is_whole) t.regions[id].along[axis] = {0, at.extent(id, axis)};
            const index capacity =
                grid.is_whole ? t.regions[id].along[axis].length : t.memories[id].strides[axis];
            t.memories[id].strides[axis] = bytes;
            bytes = checked_product(bytes, capacity);
            if (bytes >= 8 * line_bytes) bytes = round_up(bytes, line_bytes);
        }
        t.tile_offsets[id] = total;
        total += round_up(bytes, line_bytes);
    });
    return total;
}

constexpr std::size_t pack_by_search(const workspace_tables& t, std::size_t count) {
    return pack_buffers({t.lifetimes, count}, {t.offsets, count});
}

/// Sets the strides and offsets of the buffers that the workspace holds, and returns its bytes at any
/// alignment.
constexpr std::size_t lay_out_workspace(const locator& at, int workers, const workspace_tables& t) {
    const program_view& p = at.p;
    const int count = p.buffers.size() + p.sweeps.size();
    int used = 0;
    const auto reserve = [&](int entry, index first, index last, index bytes) {
        t.lifetimes[entry] = {first, last + 1, static_cast<std::size_t>(round_up(bytes, line_bytes))};
        t.offsets[entry] = 0;
        used += bytes > 0 ? 1 : 0;
    };
    for (int id = 0; id < p.buffers.size(); ++id) {
        const buffer& b = p.buffers[id];
        const bool stands_in = b.kind == buffer_kind::result && t.redirected[b.source];
        const bool is_made = b.kind == buffer_kind::whole && !p.skips(b.sweep, at.size);
        const index bytes = stands_in || is_made ? lay_out_densely(at, id, t.memories[id]) : 0;
        reserve(id, b.sweep, stands_in ? p.sweeps.size() : greater_of(b.sweep, b.last_sweep),
                b.home == id ? bytes : 0);
    }
    for (int i = 0; i < p.sweeps.size(); ++i) {
        index bytes = 0;
        t.tasks[i] = 0;
        if (p.sweeps[i].has_tile_buffers && !p.skips(i, at.size)) {
            const tile_grid grid(at, p.sweeps[i]);
            const index tasks = lesser_of(workers, grid.total);
            bytes = checked_product(lay_out_tiles(at, p.sweeps[i], grid, t), tasks);
            if (!grid.is_whole) t.tasks[i] = static_cast<int>(tasks);
        }
        reserve(p.buffers.size() + i, i, i, bytes);
    }
    if (used == 0) return 0;
    const auto n = static_cast<std::size_t>(count);
    return line_bytes - 1 +
           (used > 2 && count <= small_packing
                ? at.parts->pack(t, n)
                : pack_greedily({t.lifetimes, n}, {t.offsets, n}, {t.order, n}));
}

}  // namespace kiln::KILN_DETAIL
