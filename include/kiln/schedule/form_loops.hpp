// The stages of a loop. The walk meets its end first, and its start once the step's values have been placed.
#pragma once

#include "kiln/schedule/form_pieces.hpp"
#include "kiln/schedule/stack_backwards.hpp"

namespace kiln::KILN_DETAIL {

class loop_drafter : protected piece_drafter {
protected:
    using piece_drafter::piece_drafter;

    constexpr void draft_loop_end(ir::operation end) {
        if (!is_in_one_stage(start_of_loop(end))) return open_sweeps(end);
        const index longest = start_of_loop(end).attribute(1);
        const list<bool> changes = changing_values(end);
        list<ir::operation> results;
        for (const ir::operation user : end.result().users()) results.push_back(user);
        while (!results.empty()) {
            const ir::type batch = lane_finder::batch_of(results[0].source(1).type(), longest);
            list<ir::operation> alike, others;
            lane_finder lanes(end, changes, longest);
            for (const ir::operation op : results)
                (lane_finder::batch_of(op.source(1).type(), longest).same_shape(batch) ? alike : others)
                    .push_back(op);
            for (const ir::operation op : alike) lanes.add_result(op.source(1));
            lanes.follow();
            add_recurrence(end, lanes, batch, alike);
            results = others;
            searched_ += 100 * changes.size();
        }
    }

    /// Sweeps ahead of the repeated ones give each state its start.
    constexpr void draft_loop_start(ir::operation start) {
        if (is_in_one_stage(start)) return;
        draft_.enter(program_.loops[draft_.open_loop].parent);
        const int first = draft_.stages.size();
        for (const ir::operation user : start.result().users())
            if (user.code() == ir::opcode::loop_state)
                store_in(buffer_of(user.result()), user.source(0), first);
    }

private:
    /// Each state has two buffers, which change places after a step.
    constexpr void open_sweeps(ir::operation end) {
        const ir::operation start = start_of_loop(end);
        const int condition = is_counted_loop(end) ? none : buffer_of(end.source(1));
        draft_.enter(program_.loops.push_back(
            {0, 0, draft_.open_loop, start.attribute(0), start.attribute(1), condition}));
        const int first = draft_.stages.size();
        for (int i = 2; i < end.operand_count(); i += 2) {
            const ir::value next = end.source(i + 1);
            const int state = buffer_of(end.source(i)), id = add_buffer(buffer_kind::whole, next);
            program_.buffers[id].state = state;
            value_facts& facts = facts_.items[next.id()];
            if (facts.is_stored && next.has_one_use() && !next.is_argument() &&
                next.defining_op().code() < ir::opcode::loop_item &&
                start.is_before_in_block(next.defining_op()))
                buffer_of_.items[next.id()] = id, facts.is_whole = true;
            else
                store_in(id, next, first);
        }
        for (const ir::operation user : end.result().users())
            if (user.code() == ir::opcode::loop_stack)
                store_in(buffer_of(user.result()), user.source(1), first, static_cast<int>(user.attribute(0)),
                         stacks_backwards(user)
                             ? store_.algebra().subtract(last_place_in(user), start.attribute(1))
                             : start.attribute(1));
    }

    /// In a stage from `first` on that has the same loop, or else in a new one. With an `axis`, the value is
    /// the buffer's part at that `position`.
    constexpr void store_in(int id, ir::value v, int first, int axis = none, index position = 0) {
        const ir::type t = v.type();
        const pixel_layout pixel =
            axis != none || facts_.items[v.id()].is_stored ? pixel_layout() : unrolled_pixel(v, t);
        const ir::type loop = without_channels(t, pixel);
        int stage = first;
        while (stage < draft_.stages.size() && !draft_.stages[stage].header.loop.same_shape(loop)) ++stage;
        if (stage == draft_.stages.size()) add_stage(root_stage(loop, 0), loop);
        loose_map target{channel_map(t, pixel, 0)};
        if (axis != none) target.insert_axis(axis), composer_.push_affine(target.map.at[axis], 1, position);
        for (int c = 0; c < pixel.channels; ++c)
            add_store(stage, add_demand(v, stage, {channel_map(t, pixel, c)}), id, target.map, pixel, c);
    }

    /// The stage's last axis is the steps. A `while_loop` has one, which it repeats.
    constexpr void add_recurrence(ir::operation end, const lane_finder& lanes, const ir::type& batch,
                                  const list<ir::operation>& results) {
        const ir::type loop =
            with_new_axis(batch, batch.rank, is_counted_loop(end) ? start_of_loop(end).attribute(0) : 1);
        int level = 0;
        for (const ir::operation op : results) {
            const int id = buffer_of(op.result());
            least_level_.resize(program_.buffers.size());
            level = static_cast<int>(greater_of(level, least_level_[id]));
        }
        const int stage = add_stage(root_stage(loop, level), loop);
        draft_.sweeps.back().header.writes_elsewhere = true;
        for (const ir::operation op : results)
            if (op.code() == ir::opcode::loop_stack) add_items(stage, op, lanes.own_map(op.source(1).type()));
        for (int i = 2; i < end.operand_count(); i += 2) {
            if (!lanes.is_reached(end.source(i))) continue;
            int last = none;
            for (const ir::operation op : results)
                if (op.code() == ir::opcode::loop_result && op.source(1) == end.source(i))
                    last = buffer_of(op.result());
            add_state(stage, end, i, lanes.map_of(end.source(i)), last);
        }
    }

    /// Of a value's unrolled element number `n`.
    constexpr loose_map element_map(int stage, const ir::type& t, lane_map lanes, index n) const {
        loose_map m;
        for (int axis = t.rank - 1; axis >= 0; --axis) {
            if (lanes[axis] == none) {
                m.map.at[axis].offset = n % t.extents[axis], n /= t.extents[axis];
                continue;
            }
            m.map.at[axis].axis = lanes[axis];
            if (t.extents[axis] != draft_.stages[stage].header.loop.extents[lanes[axis]])
                m.loose |= only_axis(axis);
        }
        return m;
    }

    constexpr void add_items(int stage, ir::operation op, lane_map lanes) {
        const ir::value item = op.source(1);
        const auto axis = static_cast<int>(op.attribute(0));
        for (index n = 0, count = lane_finder::unrolled_elements(item.type(), lanes); n < count; ++n) {
            loose_map m = element_map(stage, item.type(), lanes, n);
            const int stored = add_demand(item, stage, m);
            m.insert_axis(axis), m.map.at[axis].axis = draft_.stages[stage].header.loop.rank - 1;
            if (stacks_backwards(op)) composer_.push_affine(m.map.at[axis], -1, last_place_in(op));
            add_store(stage, stored, buffer_of(op.result()), m.map);
        }
    }

    /// The state is the end's operand `i`. `last` is the buffer of its last value, if this stage gives that.
    constexpr void add_state(int stage, ir::operation end, int i, lane_map lanes, int last) {
        detail::stage& s = draft_.stages[stage].header;
        s.kind = stage_kind::scan, s.is_recurrence = true;
        s.reduced = only_axis(s.loop.rank - 1), s.follows[s.loop.rank - 1] = none;
        draft_.sweeps[s.sweep].header.tileable &= ~s.reduced;
        if (last != none) program_.buffers[last].sweep = s.sweep;

        const ir::value state = end.source(i);
        for (index n = 0, count = lane_finder::unrolled_elements(state.type(), lanes); n < count; ++n) {
            const loose_map m = element_map(stage, state.type(), lanes, n);
            draft_store carried{
                store_role::carried, add_demand(end.source(i + 1), stage, m), {.buffer = last}};
            for (int axis = 0; axis < max_rank; ++axis) carried.operand.at[axis] = m.map.at[axis];
            carried.state = add_demand(state, stage, m);
            carried.start = add_demand(state.defining_op().source(0), stage, m);
            append_store(stage, carried);
            if (!is_counted_loop(end))
                append_store(stage,
                             {store_role::condition,
                              demand_broadcast(end.source(1).id(), demand(draft_.demands[carried.state])),
                              {}});
        }
    }
};

}  // namespace kiln::KILN_DETAIL
