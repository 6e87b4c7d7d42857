// The passes from a simplified function to a program, in order.
#pragma once

#include "kiln/passes/form_bodies.hpp"
#include "kiln/passes/form_stages.hpp"
#include "kiln/passes/reuse_buffers.hpp"
#include "kiln/passes/select_arithmetic.hpp"
#include "kiln/util/simultaneous_sort.hpp"

namespace kiln::KILN_DETAIL {

struct schedule_options {
    target machine;
    std::uint64_t dense_arguments = 0;
    bool reuses_buffers = true;
};

/// The positions of `items`, from the highest level down. Equals keep their order.
template <class Item>
constexpr list<int> by_falling_level(const list<Item>& items) {
    list<int> levels;
    list<int> order;
    for (const Item& item : items) order.push_back(levels.push_back(item.level));
    if (items.size() > 1) simultaneous_sort([](int a, int b) { return a > b; }, levels, order);
    return order;
}

constexpr void add_sweeps(program& p, const draft& d, body_former bodies) {
    const list<int> sweeps = by_falling_level(d.sweeps);
    const list<int> stages = by_falling_level(d.stages);
    list<int> formed;
    for (const int id : sweeps) {
        sweep w = d.sweeps[id].header;
        w.first_stage = p.stages.size();
        for (const int s : stages)
            if (d.stages[s].header.sweep == id) bodies.form(s, p.sweeps.size()), formed.push_back(s);
        w.stages = p.stages.size() - w.first_stage;
        for (int s = w.first_stage; s < p.stages.size(); ++s)
            if (p.stages[s].is_product) w.product = s, w.has_tile_buffers = true;
        p.sweeps.push_back(w);
    }
    for (int i = 0; i < formed.size(); ++i) bodies.form_for_pixels(formed[i], i);
    for (buffer& b : p.buffers)
        if (b.sweep != none) b.sweep = sweeps.find(b.sweep);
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

/// `f` has one block, no calls, and the arguments of a traced kernel. It is changed.
constexpr program schedule(ir::function f, const schedule_options& options) {
    program p;
    draft d;
    select_arithmetic(f);
    stage_former(f, options.dense_arguments, p, d).form();
    add_sweeps(p, d, body_former(store_of(f), p, d, options.machine));
    mark_counted_sweeps(p);
    prefetch_beside_stores(p);
    add_output_copies(p);
    find_lifetimes(p);
    if (options.reuses_buffers) reuse_buffers(p);
    p.sizes = store_of(f).sizes;
    p.checks = store_of(f).checks;
    p.types = store_of(f).types;
    return p;
}

}  // namespace kiln::KILN_DETAIL
