// The passes from a simplified function to a program, in order.
#pragma once

#include "kiln/schedule/describe_program.hpp"
#include "kiln/schedule/find_slabs.hpp"
#include "kiln/schedule/form_bodies.hpp"
#include "kiln/schedule/form_stages.hpp"
#include "kiln/schedule/mark_check_sweeps.hpp"
#include "kiln/schedule/narrow_reshape.hpp"
#include "kiln/schedule/regroup_stack.hpp"
#include "kiln/schedule/reshape_arguments.hpp"
#include "kiln/schedule/reuse_buffers.hpp"
#include "kiln/schedule/select_arithmetic.hpp"
#include "kiln/schedule/span_loops.hpp"
#include "kiln/util/simultaneous_sort.hpp"

namespace kiln::KILN_DETAIL {

struct schedule_options {
    std::uint64_t dense_arguments = 0;
    bool reuses_buffers = true;
    index steps = budget::usual;  // between pauses
    bool unrolls_pixels = true;
    bool sums_areas = true;  // in one stage, which is too sequential for a device
};

/// The numbers from 0, in the rising order of their `keys`.
constexpr list<int> order_of(list<index> keys) {
    list<int> numbers(keys.size());
    for (int i = 0; i < keys.count; ++i) numbers.items[i] = i;
    kiln::simultaneous_sort([](index a, index b) { return a < b; }, keys, numbers);
    return numbers;
}

/// Sweeps run from the highest level down, and so do the stages of each.
constexpr void add_sweeps(program& p, draft& d) {
    list<int> position(d.sweeps.size());
    list<index> keys;
    for (const draft_sweep& w : d.sweeps) keys.push_back(-w.level);
    for (const int id : order_of(keys)) position[id] = p.sweeps.push_back(d.sweeps[id].header);
    for (int id = 0; id < p.buffers.size(); ++id) {
        buffer& b = p.buffers[id];
        if (b.sweep != none) b.sweep = position[b.sweep];
        if (b.is_tile()) {
            sweep& w = p.sweeps[b.sweep];
            b.next_tile = w.first_tile, w.first_tile = id, b.slot = w.tile_buffers++;
        }
    }
    for (draft_stage& s : d.stages) ++p.sweeps[s.header.sweep = position[s.header.sweep]].stages;
    for (int i = 1; i < p.sweeps.size(); ++i)
        p.sweeps[i].first_stage = p.sweeps[i - 1].first_stage + p.sweeps[i - 1].stages;
    keys.clear();
    for (const draft_stage& s : d.stages) keys.push_back((index{s.header.sweep} << 32) - s.level);
    d.order = order_of(keys);
}

/// The passes, in their order.
enum class scheduling_pass {
    rewrite_patterns,  // filters, and reshapes of stacks and of arguments
    select_arithmetic,
    find_facts,
    form_stages,
    order_sweeps,
    form_bodies,
    describe,
    reuse_buffers
};

/// Returns false if the budget ends before the present pass does.
constexpr bool resume_scheduling_pass(ir::function f, const schedule_options& options, program& p, draft& d,
                                      budget& work) {
    ir_store& store = store_of(f);
    switch (static_cast<scheduling_pass>(d.at.pass)) {
        case scheduling_pass::rewrite_patterns:
            return resume_walk(f, d.at, work, 15, [&](ir::operation op) {
                if (op.code() != ir::opcode::reshape) return work.charge(rewrite_filters_at(op));
                if (!regroup_stack(op)) argument_reshaper(op, options.dense_arguments).rewrite();
                if (!op.is_erased()) narrow_reshape(op);
                work.charge(2000);
            });
        case scheduling_pass::select_arithmetic: return resume_walk(f, d.at, work, 40, select_arithmetic_of);
        case scheduling_pass::find_facts: {
            fact_finder finder(f, options.dense_arguments, options.unrolls_pixels, options.sums_areas,
                               d.facts);
            return resume_walk(f, d.at, work, 100, [&](ir::operation op) { finder.visit(op); });
        }
        case scheduling_pass::form_stages: return stage_former(f, p, d).resume(work);
        case scheduling_pass::order_sweeps:
            if (!work.take(400 * d.stages.size())) return false;
            add_sweeps(p, d);
            return true;
        case scheduling_pass::form_bodies: return body_former(store, p, d).resume(work);
        case scheduling_pass::describe:
            if (!work.take(200 * (p.stages.size() + p.operands.size()) + 100 * store.types.size()))
                return false;
            p.sizes = store.sizes, p.checks = store.checks, p.types = store.types;
            mark_products(p);
            work.charge(find_slabs(p));
            mark_banded_axes(p);
            mark_counted_sweeps(p);
            mark_check_sweeps(p);
            share_prefetches(p);
            mark_tables(p);
            weigh_stages(p);
            for (sweep& w : p.sweeps) find_fixed_volume(p, w);
            list_extents(p);
            find_lifetimes(p);
            span_loops(p);
            return true;
        case scheduling_pass::reuse_buffers:
            if (!work.take(2000 * p.stages.size() + 100 * p.operands.size())) return false;
            if (options.reuses_buffers) reuse_buffers(p);
            find_overwritable_arguments(p);
            find_values_in_results(p);
    }
    return d.at.is_done = true;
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
