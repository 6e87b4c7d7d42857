// What a call and a plan want to know of the stages, worked out once.
#pragma once

#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

constexpr void mark_products(program& p) {
    for (int s = 0, swept = p.swept_stages(); s < swept; ++s)
        if (sweep& w = p.sweeps[p.stages[s].sweep]; p.stages[s].is_product)
            w.product = s, w.has_tile_buffers = true;
}

/// Of a tiled sweep's stages that read an input, one asks for the next tile of it. That is the one which
/// writes the results, since memory serves reads and writes quicker together than in turn, or else the
/// longest. `readers` is room for a stage for each buffer.
constexpr void share_prefetches(program& p, const sweep& w, list<int>& readers) {
    const int last = w.first_stage + w.stages - 1;
    const auto claim_of = [&](int id) {
        const stage& s = p.stages[id];
        return id == last && s.kind == stage_kind::map && !s.is_copy ? INT32_MAX : s.instructions;
    };
    const auto for_each_prefetch = [&](auto f) {
        for (int id = w.first_stage; id <= last; ++id)
            if (const stage& s = p.stages[id]; !s.is_stencil && !s.is_product)
                for (int k = s.first_operand; k < s.first_operand + s.loads; ++k)
                    if (stage_operand& o = p.operands[k]; o.is_prefetched) f(id, o, readers[o.buffer]);
    };
    for_each_prefetch([&](int id, const stage_operand&, int& reader) {
        if (reader < w.first_stage || claim_of(id) > claim_of(reader)) reader = id;
    });
    for_each_prefetch([](int id, stage_operand& o, int reader) { o.is_prefetched = id == reader; });
}

constexpr void share_prefetches(program& p) {
    list<int> readers(p.buffers.size(), none);
    for (const sweep& w : p.sweeps)
        if (w.has_tile_buffers) share_prefetches(p, w, readers);
}

/// The sweep's axes along which the stage and all its operands move evenly.
constexpr axis_set even_roots(const program& p, const stage& s) {
    axis_set uneven = s.reduced, roots = 0;
    for (int k = 0; k < s.operands(); ++k) uneven |= uneven_axes(p, p.operand(s, k));
    for (int axis = 0; axis < s.loop.rank; ++axis)
        if (!has_axis(uneven, axis)) roots |= axis_or_none(s.follows[axis]);
    return roots;
}

constexpr void mark_banded_axes(program& p) {
    for (sweep& w : p.sweeps)
        if (w.tile_buffers > 0 && w.product == none && !w.has_routines && !w.is_sequential)
            w.banded = w.tileable & ~w.uneven;
    for (const stage& s : p.stages)
        if (axis_set& banded = p.sweeps[s.sweep].banded; banded != 0) banded &= even_roots(p, s);
}

/// A sweep over a scalar, or over a vector in a kernel that has more axes, is no trip over a tensor.
constexpr void mark_counted_sweeps(program& p) {
    list<index> axes(p.sweeps.size());
    index most = 0;
    for (const stage& s : p.stages) {
        axes[s.sweep] = greater_of(axes[s.sweep], count_axes(long_axes(s.loop)));
        // A flattened tensor is as large as ever.
        for (int k = 0; k < s.loads; ++k)
            if (const buffer& b = p.buffers[p.operand(s, k).buffer];
                b.kind == buffer_kind::reshaped && b.type.rank == 1)
                axes[s.sweep] = greater_of(
                    axes[s.sweep], count_axes(long_axes(p.buffers[p.base_of(p.operand(s, k).buffer)].type)));
        most = greater_of(most, axes[s.sweep]);
    }
    for (int i = 0; i < p.sweeps.size(); ++i) p.sweeps[i].is_counted = axes[i] >= lesser_of(most, 2);
}

/// The windows that a stage slides over a tile buffer, or none.
template <class Program>
constexpr int sliding_windows(const Program& p, const stage& s) {
    for (int k = 0; s.kind == stage_kind::reduce && k < s.loads; ++k) {
        const int id = p.operand(s, k).buffer;
        if (p.buffers[id].kind == buffer_kind::windows && p.tile_under(id) != none) return id;
    }
    return none;
}

/// A stage weighs what it stores, and half as much for terms that it only reads. A twin weighs nothing.
constexpr void weigh_stages(program& p) {
    for (int i = 0, swept = p.swept_stages(); i < swept; ++i) {
        stage& s = p.stages[i];
        if (const axis_set axes = long_axes(s.loop); axes != 0 && !s.is_product)
            if (const int root = s.follows[last_axis(axes)]; root != none)
                p.sweeps[s.sweep].vectored |= only_axis(root);
        s.visited = s.is_product ? ~s.reduced : ~0U;
        if (sliding_windows(p, s) != none) s.visited &= ~only_axis(s.loop.rank - 1);
        s.weight = 4 * s.stores * p.operand(s, s.loads).pixel.channels + 2 * (s.is_product ? 2 : s.totals);
        if (bytes_of(s.loop.element) == 8) s.weight *= 2;
        bool has_only_bytes = !s.is_product;
        for (int k = 0; k < s.operands(); ++k)
            has_only_bytes = has_only_bytes && bytes_of(p.buffers[p.operand(s, k).buffer].type.element) == 1;
        if (has_only_bytes) s.weight /= 2;
    }
}

constexpr void find_fixed_volume(const program& p, sweep& w) {
    index total = 0;
    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i) {
        const stage& s = p.stages[i];
        index elements = 1;
        for (int axis = 0; axis < s.loop.rank; ++axis) {
            if (!has_axis(s.visited, axis)) continue;
            if (s.loop.extents[axis] < 0 || s.loop.extents[axis] > INT32_MAX || elements > INT32_MAX) return;
            elements *= s.loop.extents[axis];
        }
        if (elements > INT32_MAX) return;
        total += static_cast<index>(s.volume(elements));
    }
    w.fixed_volume = total;
}

/// Finds the run-time extents, and a bound below which they give no type more than 2^50 elements.
constexpr void list_extents(program& p) {
    list<bool> is_listed(p.sizes.size());
    int bits = 50;
    const auto add = [&](const ir::type& t) {
        int left = 50, unknown = 0;
        for (int axis = 0; axis < t.rank; ++axis) {
            const index n = t.extents[axis];
            if (ir::is_constant(n)) {
                left -= n > 1 ? 64 - __builtin_clzll(n - 1) : 0;
                continue;
            }
            if (!is_listed[position_of(n)]) p.extents.push_back(n), is_listed[position_of(n)] = true;
            ++unknown;
        }
        bits = static_cast<int>(lesser_of(bits, left < 0 ? -1 : left / greater_of(unknown, 1)));
    };
    for (const ir::type& t : p.types) add(t);
    for (const stage& s : p.stages) add(s.loop);
    p.modest_extent = bits < 0 ? 0 : std::uint64_t{1} << bits;
}

constexpr void mark_tables(program& p) {
    for (const bool is_table : {true, false})
        for (const stage_operand& o : p.operands)
            if (o.is_table == is_table) p.buffers[p.base_of(o.buffer)].is_only_table = is_table;
}

}  // namespace kiln::KILN_DETAIL
