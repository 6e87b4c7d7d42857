// The passes from a simplified function to a program, in order.
#pragma once

#include "kiln/schedule/form_bodies.hpp"
#include "kiln/schedule/form_stages.hpp"
#include "kiln/schedule/mark_check_sweeps.hpp"
#include "kiln/schedule/reuse_buffers.hpp"
#include "kiln/schedule/select_arithmetic.hpp"
#include "kiln/util/stable_order.hpp"

namespace kiln::KILN_DETAIL {

struct schedule_options {
    target machine;
    std::uint64_t dense_arguments = 0;
    bool reuses_buffers = true;
    index steps = budget::usual;  // between pauses
    bool unrolls_pixels = true;
};

template <class Before>
constexpr list<int> sorted_positions(int count, Before before) {
    list<index> order(2 * count);
    stable_order(count, order.data(), order.data() + count, before);
    list<int> positions(count);
    for (int i = 0; i < count; ++i) positions.items[i] = static_cast<int>(order.items[i]);
    return positions;
}

/// Sweeps run from the highest level down, and so do the stages of each.
constexpr void add_sweeps(program& p, draft& d) {
    list<int> position(d.sweeps.size());
    for (const int id : sorted_positions(d.sweeps.size(), [&](index a, index b) {
             return d.sweeps.items[a].level > d.sweeps.items[b].level;
         }))
        position[id] = p.sweeps.push_back(d.sweeps[id].header);
    for (int id = 0; id < p.buffers.size(); ++id) {
        buffer& b = p.buffers[id];
        if (b.sweep != none) b.sweep = position[b.sweep];
        if (b.kind == buffer_kind::tile)
            b.next_tile = p.sweeps[b.sweep].first_tile, p.sweeps[b.sweep].first_tile = id;
    }
    for (draft_stage& s : d.stages) ++p.sweeps[s.header.sweep = position[s.header.sweep]].stages;
    for (int i = 1; i < p.sweeps.size(); ++i)
        p.sweeps[i].first_stage = p.sweeps[i - 1].first_stage + p.sweeps[i - 1].stages;
    d.order = sorted_positions(d.stages.size(), [&](index a, index b) {
        const draft_stage &x = d.stages.items[a], &y = d.stages.items[b];
        return x.header.sweep != y.header.sweep ? x.header.sweep < y.header.sweep : x.level > y.level;
    });
}

constexpr void mark_products(program& p) {
    for (int s = 0, swept = p.swept_stages(); s < swept; ++s)
        if (sweep& w = p.sweeps[p.stages[s].sweep]; p.stages[s].is_product)
            w.product = s, w.has_tile_buffers = true;
}

/// Memory serves reads and writes quicker together than in turn. So where the stage that writes a sweep's
/// results reads an input too, it alone asks for the next tile of it.
constexpr void prefetch_beside_stores(program& p) {
    for (const sweep& w : p.sweeps) {
        const stage& last = p.stages[w.first_stage + w.stages - 1];
        if (last.kind != stage_kind::map || last.is_copy || last.is_stencil) continue;
        for (int k = 0; k < last.loads; ++k)
            for (int i = p.stages[w.first_stage].first_operand; i < last.first_operand; ++i)
                if (p.operand(last, k).is_prefetched && p.operands[i].buffer == p.operand(last, k).buffer &&
                    p.operands[i].row_span == 0)
                    p.operands[i].is_prefetched = false;
    }
}

constexpr void add_output_copies(program& p) {
    for (int i = 0; i < p.results; ++i) {
        stage copy{.loop = p.buffers[p.result_buffer(i)].type,
                   .first_operand = p.operands.size(),
                   .loads = 1,
                   .stores = 1,
                   .is_copy = true,
                   .wide = {},
                   .narrow = {}};
        for (const int id : {p.result_buffer(i), p.output_buffer(i)}) {
            stage_operand& o = p.operands[p.operands.push_back(stage_operand{id})];
            for (int axis = 0; axis < copy.loop.rank; ++axis) o.at[axis].axis = axis;
        }
        p.stages.push_back(copy);
    }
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

/// Returns false if the budget ends before the present pass does.
constexpr bool resume_scheduling_pass(ir::function f, const schedule_options& options, program& p, draft& d,
                                      budget& work) {
    const ir_store& store = store_of(f);
    switch (d.at.pass) {
        case 0: return resume_walk(f, d.at, work, 40, select_arithmetic_of);
        case 1: {
            fact_finder finder(f, options.dense_arguments, options.unrolls_pixels, d.facts);
            return resume_walk(f, d.at, work, 100, [&](ir::operation op) { finder.visit(op); });
        }
        case 2: return stage_former(f, p, d).resume(work);
        case 3:
            if (!work.take(150 * d.stages.size())) return false;
            add_sweeps(p, d);
            return true;
        case 4: return body_former(store_of(f), p, d, options.machine).resume(work);
        case 5:
            if (!work.take(100 * (p.stages.size() + p.operands.size()))) return false;
            mark_products(p);
            mark_counted_sweeps(p);
            mark_check_sweeps(p);
            prefetch_beside_stores(p);
            add_output_copies(p);
            find_lifetimes(p);
            return true;
        default:
            if (!work.take(2000 * p.sweeps.size() + 100 * p.operands.size())) return false;
            if (options.reuses_buffers) reuse_buffers(p);
            p.sizes = store.sizes, p.checks = store.checks, p.types = store.types;
            return d.at.is_done = true;
    }
}

constexpr void resume_scheduling(ir::function f, const schedule_options& options, program& p, draft& d) {
    budget work(options.steps);
    while (!d.at.is_done && resume_scheduling_pass(f, options, p, d, work)) d.at.next_pass();
}

/// `f` has one block, no calls, and the arguments of a traced kernel. It is changed.
constexpr program schedule(ir::function f, const schedule_options& options) {
    program p;
    for (draft d; !d.at.is_done;) resume_scheduling(f, options, p, d);
    return p;
}

}  // namespace kiln::KILN_DETAIL
