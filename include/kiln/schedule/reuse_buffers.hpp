// The life of each buffer, and which ones write over a dead operand.
#pragma once

#include "kiln/ir/reuse.hpp"
#include "kiln/schedule/in_place.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// Calls `f(buffer)` for each buffer that a sweep loads from or takes indices from.
template <class Program, class F>
constexpr void for_each_read(const Program& p, const sweep& w, F f) {
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = p.stages[w.first_stage + i];
        for (int k = 0; k < s.loads; ++k) {
            const stage_operand& load = p.operand(s, k);
            f(load.buffer);
            for (int axis = 0; axis < p.buffers[load.buffer].type.rank; ++axis)
                for (int chain = load.at[axis].chain; chain != none; chain = p.steps[chain].previous)
                    if (p.steps[chain].kind == step_kind::lookup) f(static_cast<int>(p.steps[chain].a));
        }
    }
}

constexpr void find_lifetimes(program& p) {
    for (int i = 0; i < p.sweeps.size(); ++i)
        for_each_read(p, p.sweeps[i], [&](int id) { p.buffers[p.base_of(id)].last_sweep = i; });
}

/// Writes the sweeps as a function with one operation each, and asks the IR's analysis for their outputs.
constexpr void reuse_buffers(program& p) {
    bool has_whole = false;
    for (const buffer& b : p.buffers) has_whole = has_whole || b.kind == buffer_kind::whole;
    if (!has_whole) return;

    ir::module schedule;
    const ir::function f = schedule.add_function("schedule");
    list<ir::value> value_of(p.buffers.size());
    for (int k = 0; k < p.arguments; ++k) value_of[k] = f.add_argument(p.buffers[k].type);
    list<int> written(p.sweeps.size());
    for (int id = 0; id < p.buffers.size(); ++id)
        if (const buffer& b = p.buffers[id]; b.sweep != none && b.kind != buffer_kind::tile)
            written[b.sweep] = id;
    for (int i = 0; i < p.sweeps.size(); ++i) {
        const int result = written[i];
        const ir::type t = p.buffers[result].type;
        list<ir::value> operands;
        list<index> in_place;
        for_each_read(p, p.sweeps[i], [&](int read) {
            const int id = p.base_of(read);
            if (!value_of[id] || operands.find(value_of[id]) != none) return;
            operands.push_back(value_of[id]);
            const auto symbolic = [](index size) { return size; };
            in_place.push_back(
                p.buffers[id].type == t && in_place_test(p, id, result, symbolic).passes() ? 1 : 0);
        });
        value_of[result] = ir::builder(f.body()).make(ir::opcode::sweep, operands, t, in_place);
    }
    // The function's values are the arguments, and then one for each sweep.
    const auto buffer_of = [&](ir::value v) {
        return v.id() < p.arguments ? v.id() : written[v.id() - p.arguments];
    };
    for (const int id : written) {
        if (p.buffers[id].kind != buffer_kind::whole) continue;
        const ir::operation op = value_of[id].defining_op();
        for (int i = 0; i < op.operand_count(); ++i)
            p.notes.push_back({id, buffer_of(op.source(i)), ir::can_overwrite(op.source(i), op.result())});
        if (const ir::value best = ir::best_output(op)) {
            const int home = p.buffers[id].home = p.buffers[buffer_of(best)].home;
            p.buffers[home].last_sweep =
                static_cast<int>(greater_of(p.buffers[id].sweep, p.buffers[id].last_sweep));
        }
    }
}

}  // namespace kiln::KILN_DETAIL
