// Where each buffer lies in the workspace. A plan and a call both use this, so they agree.
#pragma once

#include "kiln/launch/array_layout.hpp"
#include "kiln/launch/product_tile.hpp"
#include "kiln/launch/reshaped_tile.hpp"
#include "kiln/launch/routine_scratch.hpp"
#include "kiln/launch/sizes.hpp"
#include "kiln/launch/tile_capacity.hpp"
#include "kiln/util/pack_buffers.hpp"

namespace kiln::KILN_DETAIL {

/// Below this, buffers lie end to end even if their lives would let them share memory.
inline constexpr index least_packed_bytes = 4096;

/// How one sweep of a call runs.
struct sweep_layout {
    int tasks;              // that share its tiles, or 0 if it is one tile
    index offset, scratch;  // of the first task's scratch, and the bytes of each task's
    index tile[max_rank];   // if there are tasks; after the domain's axes comes a slab's extent, or 0
    index running;          // where the totals of the slabs so far lie in the scratch
};

/// The terms in each of a tile's slabs, or 0 if it takes none.
[[gnu::always_inline]] constexpr index slab_of(const sweep& w, const sweep_layout& layout) {
    return w.slab_product != none && layout.tasks > 0 ? layout.tile[w.domain.rank] : 0;
}

/// Whether some buffer or scratch is dead before another is made.
constexpr bool can_share_workspace(const program_view& p) {
    index latest_start = 0, earliest_end = endless;
    for (int id = 0; id < p.buffers.size(); ++id)
        if (const buffer& b = p.buffers[id]; b.kind == buffer_kind::whole && b.home == id) {
            latest_start = greater_of(latest_start, b.sweep);
            earliest_end = lesser_of(earliest_end, greater_of(b.sweep, b.last_sweep));
        }
    for (int i = 0; i < p.sweeps.size(); ++i)
        if (p.sweeps[i].has_tile_buffers)
            latest_start = greater_of(latest_start, i), earliest_end = lesser_of(earliest_end, i);
    return earliest_end < latest_start;
}

/// Whether some value is stored on its way to a result.
constexpr bool needs_workspace(const program_view& p) {
    for (const buffer& b : p.buffers)
        if (b.kind == buffer_kind::whole || b.is_tile()) return true;
    return false;
}

/// Of the rules for tiles, those that the program can need.
constexpr tiling_rules tiling_rules_of(const program_view& p) {
    tiling_rules rules;
    for (const sweep& w : p.sweeps) {
        if (w.uneven != 0) rules.cover_positions = cover_positions, rules.plain_tiles = plain_tiles;
        if (w.product != none) rules.choose_product_tile = choose_product_tile;
    }
    for (const buffer& b : p.buffers)
        if (b.is_reshaped_tile())
            rules.need_under_reshape = need_under_reshape, rules.fit_tile = fit_tile_to_reshapes;
    return rules;
}

[[gnu::always_inline]] constexpr index to_whole_lines(index n) { return (n + line_bytes - 1) & -line_bytes; }

/// Returns its bytes.
[[gnu::cold, gnu::noinline]] constexpr index lay_out_stand_in(const known_layouts& known, int id,
                                                              size_values size, memory& m) {
    const int innermost = known.of_result(id).is_dense ? none : known.innermost_of_result(id);
    return to_whole_lines(lay_out_densely(known.p.buffers[id].type, size, m, innermost));
}

/// `Program` has a `view`, its `room`, `tiling` rules, whether it `packs`, and the arrays' `layouts`.
template <class Program>
struct workspace_layout {
    static constexpr program_room room = Program::room;

    index offsets[room.buffers];  // in the workspace, or for a tile in its task's scratch
    index bytes[room.buffers];    // that each takes there
    sweep_layout sweeps[room.sweeps];

    /// Whether the buffer lies in an output, in a call where no output meets an argument.
    [[gnu::always_inline]] static constexpr bool suits_output(const buffer& b) {
        return b.lies_in != none && Program::layouts[Program::view.arguments + b.lies_in].is_dense;
    }

    /// Also sets the strides of the buffers that the workspace holds. Returns its bytes at any alignment.
    /// `capacities`, if given, gets eight extents for each tile buffer.
    KILN_LAYER constexpr std::size_t lay_out(size_values size, bool is_modest, int workers, bool is_apart,
                                             const bool* redirected, memory* memories, index* capacities) {
        const program_view& p = Program::view;
        start_as_one_tile();
        for_each_below<room.sweeps>(p.sweeps.count, has_tile_buffers, [&](int i) KILN_FOLDED {
            if (p.skips(i, size)) return;
            if (!p.is_one_tile(i) && (!is_modest || needs_tiles(i, size)))
                cut_into_tiles(i, size, workers, memories);
            const sweep& w = p.sweeps.items[i];
            if (w.product != none) sweeps[i].scratch = panel_bytes({p, size}, w, slab_of(w, sweeps[i]));
            if (w.has_routines)
                sweeps[i].scratch =
                    greater_of(sweeps[i].scratch, to_whole_lines(routine_bytes({p, size}, w)));
        });
        index total = lay_out_buffers(size, is_apart, memories, capacities);
        if constexpr (Program::packs)
            if (total > least_packed_bytes) total = pack();
        for_each_below<room.results>(p.results, [&](int i) KILN_FOLDED {
            if (is_usual(!redirected[i])) return;
            const int id = p.arguments + i;
            offsets[id] = total, total += lay_out_stand_in({p, Program::layouts}, id, size, memories[id]);
        });
        return with_room_to_align(total);
    }

    /// As `launch::lay_out_small`. The extents are modest.
    [[gnu::always_inline]] constexpr std::size_t lay_out_small(size_values size, bool is_apart,
                                                               memory* memories) {
        bool is_cut = false;
        for_each_below<room.sweeps>(Program::view.sweeps.count, has_tile_buffers, [&](int i) KILN_FOLDED {
            is_cut = is_cut || (!Program::view.is_one_tile(i) && needs_tiles(i, size));
        });
        if (is_rare(is_cut)) return endless;
        start_as_one_tile();
        return with_room_to_align(lay_out_buffers(size, is_apart, memories, nullptr));
    }

private:
    static constexpr auto has_tile_buffers = [](int i) {
        return Program::view.sweeps.items[i].has_tile_buffers;
    };

    [[gnu::always_inline]] static constexpr std::size_t with_room_to_align(index total) {
        return total == 0 ? 0 : total + line_bytes - 1;
    }

    /// Returns their bytes, end to end.
    KILN_LAYER constexpr index lay_out_buffers(size_values size, bool is_apart, memory* memories,
                                               index* capacities) {
        const program_view& p = Program::view;
        index total = 0;
        for_each_buffer<Program, is_tile>([&](int id) KILN_FOLDED {
            offsets[id] = bytes[id] = 0;
            if (!p.skips(p.buffers.items[id].sweep, size)) lay_out_tile(id, size, memories[id], capacities);
        });
        for_each_buffer<Program, is_of_kind<buffer_kind::whole>>([&](int id) KILN_FOLDED {
            const buffer& b = p.buffers.items[id];
            offsets[id] = bytes[id] = 0;
            if (p.skips(b.sweep, size)) return;
            const index own = lay_out_densely(b.type, size, memories[id]);
            if (b.home == id && !(is_apart && suits_output(b)))
                offsets[id] = total, total += bytes[id] = to_whole_lines(own);
        });
        for_each_below<room.sweeps>(p.sweeps.count, [&](int i) KILN_FOLDED {
            sweeps[i].offset = total;
            if (const sweep& w = p.sweeps.items[i]; slab_of(w, sweeps[i]) > 0)
                sweeps[i].running = sweeps[i].scratch,
                sweeps[i].scratch += running_bytes(p, w, sweeps[i].tile, bytes);
            if (p.sweeps.items[i].has_tile_buffers) total += scratch_of(i);
        });
        return total;
    }

    [[gnu::always_inline]] constexpr index scratch_of(int i) const {
        return sweeps[i].tasks > 1 ? checked_product(sweeps[i].scratch, sweeps[i].tasks) : sweeps[i].scratch;
    }

    [[gnu::always_inline]] constexpr void start_as_one_tile() {
        for_each_below<room.sweeps>(Program::view.sweeps.count,
                                    [&](int i) KILN_FOLDED { sweeps[i].tasks = 0, sweeps[i].scratch = 0; });
    }

    [[gnu::always_inline]] static constexpr bool needs_tiles(int id, size_values size) {
        const program_view& p = Program::view;
        std::uint64_t volume = 0;
        for_each_below<room.stages>(
            p.stages.count, [](int i) { return has_tile_buffers(Program::view.stages.items[i].sweep); },
            [&](int i) KILN_FOLDED {
                if (const stage& s = p.stages.items[i]; s.sweep == id)
                    volume += s.volume(elements_of(s.loop, size, s.visited));
            });
        return volume > static_cast<std::uint64_t>(p.least.tile);
    }

    [[gnu::noinline]] constexpr void cut_into_tiles(int i, size_values size, int workers, memory* memories) {
        region regions[Program::most_tile_buffers + 1];
        const sweep& w = Program::view.sweeps.items[i];
        const index tiles =
            choose_tiles_of({Program::view, size}, w, Program::tiling, sweeps[i].tile, regions, memories);
        sweeps[i].tasks = static_cast<int>(lesser_of(w.is_sequential ? 1 : workers, tiles));
    }

    [[gnu::always_inline]] constexpr void lay_out_tile(int id, size_values size, memory& m,
                                                       index* capacities) {
        const buffer& b = Program::view.buffers.items[id];
        sweep_layout& own = sweeps[b.sweep];
        index total = bytes_of(b.type.element);
        for_each_axis(b.type, [&](int i) KILN_FOLDED {
            const int axis = with_outermost(b.outermost(), i);
            const bool is_cut = has_axis(b.tiled, axis) && b.type.extents[axis] != 1 &&
                                !Program::view.is_one_tile(b.sweep) && own.tasks > 0;
            const index capacity = is_cut ? m.strides[axis] : size(b.type.extents[axis]);
            if (capacities != nullptr) capacities[id * max_rank + axis] = capacity;
            m.strides[axis] = total;
            total = checked_product(total, capacity);
            if (b.is_plain_tile() && total >= least_padded_bytes) total = to_whole_lines(total);
        });
        if (b.home != id) return;
        bytes[id] = to_whole_lines(total);
        if (b.room != none && bytes[id] <= bytes[b.room])
            offsets[id] = offsets[b.room];
        else
            offsets[id] = own.scratch, own.scratch += bytes[id];
    }

    /// The entries are the whole buffers, and then each sweep's scratch.
    [[gnu::noinline]] constexpr index pack() {
        const program_view& p = Program::view;
        lifetime lives[room.buffers + room.sweeps];
        std::size_t places[room.buffers + room.sweeps];
        int order[room.buffers + room.sweeps];
        index* targets[room.buffers + room.sweeps];
        std::size_t count = 0;
        const auto add = [&](index first, index last, index size, index& offset) {
            if (size > 0)
                targets[count] = &offset, lives[count++] = {first, last + 1, static_cast<std::size_t>(size)};
        };
        for (int id = 0; id < p.buffers.size(); ++id)
            if (const buffer& b = p.buffers[id]; b.kind == buffer_kind::whole)
                add(b.first_sweep, greater_of(b.sweep, b.last_sweep), bytes[id], offsets[id]);
        for (int i = 0; i < p.sweeps.size(); ++i) add(i, i, scratch_of(i), sweeps[i].offset);
        const std::size_t total = count <= small_packing
                                      ? pack_buffers({lives, count}, {places, count})
                                      : pack_greedily({lives, count}, {places, count}, {order, count});
        for (std::size_t i = 0; i < count; ++i) *targets[i] = static_cast<index>(places[i]);
        return static_cast<index>(total);
    }
};

}  // namespace kiln::KILN_DETAIL
