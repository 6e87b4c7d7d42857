// The stage of a sort, a scatter or a foreign call. It joins a sweep like any other, and reads its operands
// from memory.
#pragma once

#include "kiln/schedule/meet_demands.hpp"

namespace kiln::KILN_DETAIL {

class routine_drafter : protected demand_meeter {
protected:
    using demand_meeter::demand_meeter;

    constexpr void produce_routine(ir::operation op, int id, draft_stage s, bool is_root) {
        const bool is_foreign = op.code() == ir::opcode::foreign;
        const auto axis = static_cast<int>(is_foreign ? 0 : op.attribute(0));
        s.header.kind = stage_kind::routine;
        s.header.routine = {op.code(), axis, static_cast<int>(op.attribute(is_foreign ? 0 : 1))};
        sweep& w = draft_.sweeps[s.header.sweep].header;
        w.has_routines = w.has_tile_buffers = true;
        if (op.code() == ir::opcode::scatter) return produce_scatter(op, id, s);

        if (!is_foreign) {
            s.header.reduced = only_axis(axis), s.header.follows[axis] = none;
            if (is_root) w.tileable &= ~s.header.reduced;
        }
        const index_map all = identity_map(op.result().rank());
        const int stage = add_stage(s, op.source(0).type());
        for (int i = 0; i < op.operand_count(); ++i) add_input(stage, op.source(i), all);
        add_store(stage, none, id, all);
    }

private:
    constexpr void add_input(int stage, ir::value v, const index_map& map) {
        append_store(stage, {store_role::input, add_demand(v, stage, {map}), {}});
    }

    /// The sweep goes over the updates. Only their outermost index axis is cut, so they keep their order.
    constexpr void produce_scatter(ir::operation op, int id, draft_stage s) {
        const ir::type updates = op.source(1).type();
        const int axis = s.header.routine.axis, index_axes = op.source(0).rank();
        index_map places, targets;
        for (int i = 0; i < index_axes; ++i) places.at[i].axis = axis + i;
        for (int i = 0; i < op.result().rank(); ++i)
            if (i != axis) targets.at[i].axis = i < axis ? i : i + index_axes - 1;
        for (int i = 0; i < max_rank; ++i) s.header.follows[i] = i < updates.rank ? i : none;

        sweep& w = draft_.sweeps[s.header.sweep].header;
        const axis_set indexed = long_axes(op.source(0).type()) << axis;
        w.domain = updates, w.tileable = indexed & (0 - indexed);
        w.is_sequential = w.writes_elsewhere = true;
        const int stage = add_stage(s, updates);
        add_input(stage, op.source(0), places);
        add_input(stage, op.source(1), identity_map(updates.rank));
        add_input(stage, op.source(2), targets);
        add_store(stage, none, id, targets);
    }
};

}  // namespace kiln::KILN_DETAIL
