// Takes a demand for a value one operation further back: to its operands, or to the memory that holds it.
#pragma once

#include "kiln/schedule/drafter.hpp"
#include "kiln/schedule/slice_lengths.hpp"

namespace kiln::KILN_DETAIL {

class demand_meeter : protected drafter {
protected:
    constexpr demand_meeter(ir_store& store, program& p, draft& d)
        : drafter(store, p, d), composer_(&p.steps, store.algebra()) {}

    /// Passes a demand on to the value's operands.
    constexpr void meet(ir::value v, int id) {
        using enum ir::opcode;
        const ir::operation op = v.defining_op();
        const ir::opcode code = op ? op.code() : size;
        const demand d = draft_.demands.items[id];
        if (code == constant && v.rank() == 0) return;
        if (code >= loop_item) {
            meet_in_loop(op, id);
        } else if (facts_.items[v.id()].looks_up) {
            const table_lookup found = lookup_of(op, true);
            loose_map m{draft_.maps.items[d.map], d.loose};
            if (found.keeps_columns()) m.remove_axis(v.rank() - 1);
            const int indices = add_demand(found.indices, d.stage, m);
            draft_.demands.items[id].sources[0] = indices,
            draft_.demands.items[id].buffer = buffer_of(found.table);
        } else if (code == concat) {
            loose_map m{draft_.maps.items[d.map], d.loose};
            index& channel = m.map.at[op.attribute(0)].offset;
            int piece = 0;
            while (channel >= op.source(piece).type().extents[op.attribute(0)])
                channel -= op.source(piece++).type().extents[op.attribute(0)];
            const int source = add_demand(op.source(piece), d.stage, m);
            draft_.demands.items[id].sources[0] = source;
        } else if (code == constant || code == size || code == arange || code == reshape ||
                   (code == windows && !asks_for_one_tap(v, d))) {
            const int leaf = facts_.items[v.id()].is_stored ? add_leaf(v) : buffer_of(v);
            draft_.demands.items[id].buffer = leaf;
            if (code == windows) demand_under_windows(op, d);
            if (code == reshape) demand_under_reshape(op, d, leaf);
        } else if (ir::is_pointwise(code) || code == broadcast || code == materialize) {
            const operation_record& r = store_.operations.items[op.id()];
            for (int i = 0; i < r.operands; ++i) {
                const int source = demand_broadcast(store_.operands.items[r.first_operand + i].source, d);
                draft_.demands.items[id].sources[i] = source;
            }
        } else {
            const int table = code == take && !takes_by_formula(op) ? buffer_of(op.source(1)) : none;
            if (table != none) read_by(table, d.stage);
            const int source = add_demand(op.source(0), d.stage,
                                          composer_.through(op, {draft_.maps.items[d.map], d.loose}, table));
            draft_.demands.items[id].sources[0] = source;
        }
        if (draft_.demands.items[id].buffer != none) read_by(draft_.demands.items[id].buffer, d.stage);
    }

    /// One given tap of the windows is a slice of their source.
    constexpr bool asks_for_one_tap(ir::value windows, const demand& d) const {
        const coordinate& tap = draft_.maps.items[d.map].at[windows.rank() - 1];
        return tap.is_fixed() && tap.offset >= 0 && tap.offset < windows.type().extents[windows.rank() - 1] &&
               !draft_.maps.items[d.map].has_fill;
    }

    /// Of a loop's index, an item of what it scans, or a state that a stage carries.
    constexpr void meet_in_loop(ir::operation op, int id) {
        if (op.code() == ir::opcode::loop_state) return;
        const demand d = draft_.demands.items[id];
        const ir::operation start = op.code() == ir::opcode::loop_index ? op : op.source(1).defining_op();
        coordinate now;
        if (is_in_one_stage(start))
            now.axis = draft_.stages[d.stage].header.loop.rank - 1;
        else
            composer_.push_affine(now, 1, start.attribute(1));

        loose_map m{draft_.maps.items[d.map], d.loose};
        const auto axis = static_cast<int>(op == start ? 0 : op.attribute(0));
        m.insert_axis(axis), m.map.at[axis] = now;
        const int met = op == start ? map_id(m.map) : add_demand(op.source(0), d.stage, m);
        demand& own = draft_.demands.items[id];
        if (op != start)
            own.sources[0] = met;
        else
            own.map = met,
            own.buffer = facts_.items[d.value].is_stored ? add_leaf(op.result()) : buffer_of(op.result());
    }

    /// A demand that no instruction meets. It places the windows' source, as if that were read with a halo.
    constexpr void demand_under_windows(ir::operation view, const demand& d) {
        const ir::value source = view.source(0);
        if (!facts_.items[source.id()].is_stored || facts_.items[source.id()].is_whole) return;
        index_map map = draft_.maps.items[d.map];
        map.at[source.rank()] = {};
        ++map.at[view.attribute(0)].offset;
        add_demand(source, d.stage, {map});
    }

    /// The same for a reshape, whose source moves with the view up to the axis at which their shapes part.
    constexpr void demand_under_reshape(ir::operation op, const demand& d, int view) {
        const ir::value source = op.source(0);
        value_facts& facts = facts_.items[source.id()];
        if (!facts_.items[d.value].reshapes_tiles || facts.is_whole) return;
        // Each demand for a stored reshape has a view of its own.
        facts.is_whole = facts_.items[d.value].is_stored;
        if (facts.is_whole) return;
        const int parting = parting_axis(source.type(), op.result().type());
        program_.buffers[buffer_of(source)].view = view;
        index_map map;
        for (int axis = 0; axis <= parting && axis < source.rank() && axis < op.result().rank(); ++axis)
            map.at[axis] = draft_.maps.items[d.map].at[axis];
        add_demand(source, d.stage, {map});
    }

    /// A buffer that is read as a table or under other extents has no demand to order its sweep by.
    constexpr void read_by(int buffer, int stage) {
        const int base = program_.base_of(buffer);
        least_level_.resize(program_.buffers.size());
        const int level = draft_.sweeps[draft_.stages.items[stage].header.sweep].level + 1;
        least_level_[base] = static_cast<int>(greater_of(least_level_[base], level));
    }

    constexpr int demand_broadcast(int source, const demand& d) {
        if (store_.values.items[source].type == store_.values.items[d.value].type &&
            facts_.items[source].varying == facts_.items[d.value].varying)
            return add_demand(source, d.stage, d.map, d.loose);
        const ir::type& from = store_.type_of(source);
        if (from.rank == 0) return add_demand(source, d.stage, nowhere_, 0);
        const ir::type& to = store_.type_of(d.value);
        const int missing = to.rank - from.rank;
        loose_map m{{}, d.loose >> missing};
        for (int axis = 0; axis < from.rank; ++axis) {
            m.map.at[axis] = draft_.maps.items[d.map].at[axis + missing];
            if (may_stretch(store_.sizes, store_.algebra(), from.extents[axis], to.extents[axis + missing]))
                m.loose |= only_axis(axis);
        }
        return add_demand({&store_, source}, d.stage, m);
    }

    map_composer composer_;
};

}  // namespace kiln::KILN_DETAIL
