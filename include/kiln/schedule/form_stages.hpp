// Fusion. One backward walk takes each stage's demands through the operations, until they meet a value that
// is stored. That value gets a stage of its own, in its users' sweep where it can be tiled with them.
#pragma once

#include "kiln/schedule/form_reductions.hpp"
#include "kiln/schedule/merge_sweeps.hpp"

namespace kiln::KILN_DETAIL {

class stage_former : reduction_drafter {
public:
    constexpr stage_former(ir::function f, program& p, draft& d)
        : reduction_drafter(store_of(f), p, d), function_(f) {}

    /// Goes on with the walk, and returns whether it has ended.
    constexpr bool resume(budget& work) {
        if (draft_.at.cursor == none) start();
        for (int& op = draft_.at.cursor; op != none; op = store_.operations.items[op].previous) {
            if (!work.take(60)) return false;
            const int demands = draft_.demands.count, stages = draft_.stages.count,
                      maps = draft_.maps.count + store_.sizes.count;
            const ir::opcode code = store_.operations.items[op].code;
            if (code == ir::opcode::check_index)
                add_check({&store_, op});
            else if (code == ir::opcode::loop_end)
                draft_loop_end({&store_, op});
            else if (code != ir::opcode::ret)
                visit({&store_, store_.operations.items[op].first_result});
            if (code == ir::opcode::loop_index) draft_loop_start({&store_, op});
            work.charge(searched_ + 130 * (draft_.demands.count - demands) +
                        (500 + 3 * stages) * (draft_.stages.count - stages) +
                        100 * (draft_.maps.count + store_.sizes.count - maps));
            searched_ = 0;
        }
        for (int k = 0; k < program_.arguments; ++k) visit({&store_, k});
        return true;
    }

private:
    constexpr void start() {
        first_demand_.resize(facts_.size(), none);
        buffer_of_.resize(facts_.size(), none);
        const ir::function f = function_;
        program& p = program_;
        const ir::operation ret = f.terminator();
        p.arguments = f.body().argument_count();
        p.results = ret.operand_count();
        for (int k = 0; k < p.arguments; ++k) {
            const ir::value argument(&store_, k);
            p.buffers[add_buffer(buffer_kind::input, argument, k)].uses = argument.use_count();
            if (!facts_.items[k].is_stored) buffer_of_.items[k] = k;
        }
        for (const buffer_kind kind : {buffer_kind::result, buffer_kind::output})
            for (int i = 0; i < p.results; ++i) add_buffer(kind, ret.source(i), i);
        for (int i = 0; i < p.results; ++i) demand_result(ret.source(i), p.result_buffer(i));
        draft_.at.cursor = ret.id();
    }

    /// Results are written at level 0, so a call that fails here has not yet written over an argument.
    constexpr void add_check(ir::operation check) {
        const int key = buffer_of(check.source(0));
        least_level_.resize(program_.buffers.size());
        least_level_[key] = static_cast<int>(greater_of(least_level_[key], 1));
        program_.index_checks.push_back(
            {key, check.attribute(0), static_cast<index_rule>(check.attribute(1)), check.attribute(2)});
    }

    /// Results whose extents will usually be equal share a stage. Its loop covers the largest.
    constexpr int result_stage(const ir::type& t) {
        const size_algebra sizes = store_.algebra();
        for (int i = 0; i < draft_.stages.size(); ++i) {
            ir::type loop = draft_.stages.items[i].header.loop;
            bool alike = loop.rank == t.rank;
            for (int axis = 0; alike && axis < t.rank; ++axis)
                alike = loop.extents[axis] == t.extents[axis] || is_related_to_result(i, t, axis);
            if (!alike) continue;
            if (!loop.same_shape(t)) draft_.stages.items[i].header.has_unlike_results = true;
            for (int axis = 0; axis < t.rank; ++axis)
                loop.extents[axis] = sizes.maximum(loop.extents[axis], t.extents[axis]);
            draft_.stages.items[i].header.loop =
                draft_.sweeps[draft_.stages.items[i].header.sweep].header.domain = loop;
            return i;
        }
        return add_stage(root_stage(t, 0), t);
    }

    constexpr bool is_related_to_result(int stage, const ir::type& t, int axis) const {
        for (int i = draft_.stages.items[stage].first_store; i != none; i = draft_.stores[i].next)
            if (store_.algebra().are_related(
                    program_.buffers[draft_.stores[i].operand.buffer].type.extents[axis], t.extents[axis]))
                return true;
        return false;
    }

    /// Loops keep a stage from waiting for every index check, and a repeated state has buffers of its own.
    constexpr bool can_be_stored_in_result(ir::value v) const {
        // Sorted values and their positions can then share a tile of the keys.
        if (const ir::operation op = v.defining_op();
            op && (op.code() == ir::opcode::sort || op.code() == ir::opcode::argsort) &&
            !op.source(0).is_argument() && !op.source(0).has_one_use())
            return false;
        if (!has_operation(store_, ir::opcode::loop_index)) return true;
        return !has_operation(store_, ir::opcode::check_index) && !is_last_of_repeated_state(v);
    }

    constexpr void demand_result(ir::value v, int result) {
        if (facts_.items[v.id()].is_stored && v.has_one_use() && can_be_stored_in_result(v)) {
            buffer_of_.items[v.id()] = result;
            return;
        }
        if (demand_planes(v, result)) return;
        // Results that have like pixels are unrolled together, so that they can still share a stage.
        const ir::type t = v.type();
        pixel_layout pixel;
        for (int i = 0; i < program_.results && pixel.channels == 1; ++i)
            if (const ir::value other = function_.terminator().source(i);
                !facts_.items[other.id()].is_stored && other.rank() == t.rank &&
                pixel_of(other.type()) == pixel_of(t))
                pixel = unrolled_pixel(other, t);
        const int stage = result_stage(without_channels(t, pixel));
        if (facts_.items[v.id()].is_summary)
            draft_.sweeps[draft_.stages[stage].header.sweep].level = finishing_level;
        for (int c = 0; c < pixel.channels; ++c)
            add_store(stage, add_demand(v, stage, {channel_map(t, pixel, c)}), result,
                      channel_map(t, pixel, 0), pixel, c);
    }

    constexpr bool demand_planes(ir::value v, int result) {
        const pixel_layout planes = unrolled_planes(v);
        if (planes.channels == 1 || facts_.items[v.id()].is_stored || program_.results > 1) return false;
        const ir::type t = v.type();
        const int stage = result_stage(without_channels(t, planes));
        draft_.stages.items[stage].header.unfold_channels();
        for (int c = 0; c < planes.channels; ++c)
            add_store(stage, add_demand(v, stage, {channel_map(t, planes, c)}), result,
                      channel_map(t, planes, c));
        return true;
    }

    /// Index checks compute their terms apart from the other stages. A value that the two shared would have
    /// to be stored whole, which costs far more than the check.
    constexpr void meet_checks_apart(ir::value v) {
        const value_facts& facts = facts_.items[v.id()];
        const ir::operation op = v.defining_op();
        if (facts.is_stored || facts.is_in_step || !op ||
            !(ir::is_pointwise(op.code()) || (facts.looks_up && !facts.picks_channel && !facts.picks_rows)))
            return;
        int checks = none, others = none, *after_checks = &checks, *after_others = &others;
        for (int i = first_demand_.items[v.id()]; i != none; i = draft_.demands.items[i].next) {
            demand& d = draft_.demands.items[i];
            int*& end = draft_.stages.items[d.stage].checked_when != 0 ? after_checks : after_others;
            *end = i, end = &d.next;
        }
        *after_checks = *after_others = none;
        const bool are_apart =
            checks != none && others != none &&
            !is_worth_storing(demand_reader(draft_, program_.steps, checks, v.rank()).use(facts), facts.cost);
        if (!are_apart) *after_checks = others;
        first_demand_.items[v.id()] = are_apart ? others : checks;
        for (int i = are_apart ? checks : none; i != none; i = draft_.demands.items[i].next) meet(v, i);
    }

    /// Whether a broadcast value is one instruction away from another that its users read anyway. That costs
    /// no more than a load, and saves the loop an operand.
    constexpr bool is_step_from_read(ir::operation op, const demand_reader& reader) {
        const int own = op.result().id();
        if (!ir::is_pointwise(op.code()) || row_of(op.code()).cost > 1 ||
            !reader.use(facts_[own]).is_broadcast)
            return false;
        for (int k = 0; k < op.operand_count(); ++k)
            for (int i = first_demand_[own]; i != none && op.source(k).rank() > 0; i = draft_.demands[i].next)
                if (find_demand(op.source(k).id(), draft_.demands[i].stage, draft_.demands[i].map) == none)
                    return false;
        return op.result().rank() > 0;
    }

    static constexpr bool is_gather_of_records(ir::operation op, const value_facts& facts) {
        return op && op.code() == ir::opcode::take && !facts.looks_up &&
               op.attribute(0) + 1 < op.result().rank();
    }

    /// Only now are all of the value's demands known.
    constexpr void choose_to_store(ir::value v, const demand_reader& reader) {
        const int id = v.id();
        value_facts& facts = facts_.items[id];
        const ir::operation op = v.defining_op();
        if (facts.picks_channel && !reader.asks_by_channel(v.type())) facts.is_stored = true;
        if (facts.picks_rows && !reader.asks_evenly(v.rank() - 1)) facts.is_stored = true;
        // A record is gathered once, and then parted in registers.
        if (is_gather_of_records(op, facts) && reader.asks_for_columns() > most_channels)
            facts.is_stored = true;
        if (may_be_stored_for_cost(op, facts) ||
            (!facts.is_stored && (facts.looks_up || facts.picks_channel)))
            facts.is_stored = is_worth_storing(reader.use(facts), facts.cost) &&
                              !is_step_from_read(op, reader) &&
                              (draft_.demands.items[first_demand_.items[id]].next == none ||
                               !has_shared_factors(op, facts_));
        if (store_.made_by(id, ir::opcode::arange) != nullptr && !reader.asks_by_element() &&
            (!reader.asks_evenly(0) || is_worth_storing_positions(reader.use(facts), v.element())))
            facts.is_stored = true;
    }

    constexpr void visit(ir::value v) {
        if (!program_.index_checks.empty()) meet_checks_apart(v);
        const int id = v.id(), first = first_demand_.items[id], rank = store_.type_of(id).rank;
        const value_facts& facts = facts_.items[id];
        if (first == none && buffer_of_.items[id] == none) return;
        if (rank == 0 && !facts.is_stored && store_.made_by(id, ir::opcode::constant) != nullptr) return;
        for (int i = facts.is_in_step ? first : none; i != none; i = draft_.demands.items[i].next) meet(v, i);
        if (facts.is_in_step) return;
        const ir::operation op = v.defining_op();
        const demand_reader reader(draft_, program_.steps, first, rank);
        if (!op && !facts.is_stored && program_.results > 1)
            merge_sweeps_of(program_, draft_, store_.algebra(), reader, facts.varying, true);
        choose_to_store(v, reader);
        const int stored = facts.is_stored ? buffer_of(v) : none;
        for (int i = first; i != none; i = draft_.demands.items[i].next) {
            if (stored != none)
                draft_.demands.items[i].buffer = stored;
            else
                meet(v, i);
        }
        if (stored == none) return;
        if (!op || op.code() < ir::opcode::loop_stack || op.code() == ir::opcode::loop_index)
            return produce(v, stored, reader);
        // The loop stores it.
        least_level_.resize(program_.buffers.size());
        least_level_[stored] = static_cast<int>(greater_of(least_level_[stored], reader.sweep_level()));
    }

    constexpr bool is_concat(ir::value v) const {
        return store_.made_by(v.id(), ir::opcode::concat) != nullptr;
    }

    /// Those that have to be computed whole.
    constexpr axis_set undivided_axes(ir::value v) const {
        using enum ir::opcode;
        const ir::operation op = v.defining_op();
        if (const pixel_layout planes = unrolled_planes(v); planes.channels > 1) return planes.axes();
        if (facts_.items[v.id()].sums_areas)
            return only_axis(static_cast<int>(op.attribute(0))) | undivided_axes(op.source(0));
        const bool has_one = op && (op.code() == cumsum || op.code() == sort || op.code() == argsort ||
                                    (op.code() == concat && are_pieces_alike(op) && is_short_concat(op)));
        return has_one ? only_axis(static_cast<int>(op.attribute(0))) : 0;
    }

    /// Makes the buffer a tile of its users' sweep if some axis can still be tiled, and else starts a sweep.
    constexpr draft_stage place(ir::value v, int id, const demand_reader& reader) {
        value_facts& facts = facts_.items[v.id()];
        buffer& b = program_.buffers[id];
        if (b.kind == buffer_kind::whole && !facts.is_whole) {
            for (int axis = 0; axis < b.type.rank; ++axis)
                if (!has_axis(facts.varying, axis)) b.type.extents[axis] = 1;
            axis_set haloed = 0;
            // Stacked channels are computed into planes of a tile.
            const axis_set whole = is_concat(v) && b.view == none ? 0 : unrolled_pixel(v, b.type).axes();
            draft_stage tiled = reader.tile_stage(facts.varying & ~undivided_axes(v) & ~whole, haloed);
            if (tiled.header.sweep != none &&
                draft_.sweeps[tiled.header.sweep].header.loop == draft_.open_loop &&
                joins(draft_.sweeps[tiled.header.sweep].header, tiled, haloed, facts,
                      b.view == none ? facts.varying : long_axes(program_.buffers[b.view].type))) {
                make_tile(id, tiled);
                return tiled;
            }
        }
        if (b.view != none) b.view = none, facts.is_whole = true;
        least_level_.resize(program_.buffers.size());
        const draft_stage root = root_stage(
            without_channels(without_channels(b.type, unrolled_planes(v)), unrolled_pixel(v, b.type)),
            static_cast<int>(greater_of(reader.sweep_level(), least_level_[id])));
        if (facts.is_summary && ir::is_reduction(v.defining_op().code()) && reader.is_only_finished())
            draft_.sweeps.back().level = summing_level;
        return root;
    }

    constexpr void make_tile(int id, draft_stage& writer) {
        buffer& b = program_.buffers[id];
        b.kind = buffer_kind::tile;
        for (int axis = 0; axis < b.type.rank; ++axis)
            if (writer.header.follows[axis] != none) b.tiled |= only_axis(axis);
        writer.takes_siblings = b.view == none;
        if (b.view != none) reshape_tile(id, writer);
    }

    constexpr void reshape_tile(int id, draft_stage& writer) {
        const buffer& source = program_.buffers[id];
        buffer& view = program_.buffers[source.view];
        view.axis = parting_axis(source.type, view.type);
        view.tiled = source.tiled, view.home = id, view.sweep = writer.header.sweep;
        if (!has_axis(view.tiled, view.axis)) return;
        draft_.sweeps[view.sweep].header.uneven |= only_axis(writer.header.follows[view.axis]);
        writer.trend[view.axis] = mix(writer.trend[view.axis], store_.values[view.value].type + 1);
    }

    /// `shown` are the long axes of the value as its users read it.
    static constexpr bool joins(sweep& w, const draft_stage& tiled, axis_set haloed, const value_facts& facts,
                                axis_set shown) {
        axis_set followed = 0;
        for (const int root : tiled.header.follows)
            if (root != none) followed |= only_axis(root);
        if (facts.is_idle) followed = w.tileable;
        // Tiling an axis that the value lacks would compute it again for each tile. A value that is merely
        // smaller than its users is better made once, beforehand.
        axis_set large = w.tileable;
        for (int axis = 0; axis < w.domain.rank; ++axis)
            if (w.domain.extents[axis] >= 0 && w.domain.extents[axis] <= most_channels)
                large &= ~only_axis(axis);
        const bool is_smaller = count_axes(shown) < count_axes(large) && !facts.follows_reduction;
        if ((w.tileable & followed) == 0 || is_smaller ||
            (large != 0 && (large & followed) == 0 && !facts.follows_reduction))
            return false;
        w.tileable &= followed;
        w.haloed |= haloed, w.uneven |= haloed;
        return w.has_tile_buffers = true;
    }

    constexpr void produce(ir::value v, int id, const demand_reader& reader) {
        if (const value_facts& facts = facts_.items[v.id()]; program_.results > 1 && !facts.is_whole)
            merge_sweeps_of(program_, draft_, store_.algebra(), reader, facts.varying & ~undivided_axes(v),
                            false);
        const int sweeps = draft_.sweeps.size();
        draft_stage s = place(v, id, reader);
        const bool is_root = draft_.sweeps.size() > sweeps;
        const ir::type t = program_.buffers[id].type;
        const ir::operation op = v.defining_op();
        const ir::opcode code = op ? op.code() : ir::opcode::materialize;
        const bool takes_siblings = s.takes_siblings;
        s.takes_siblings = false;
        if (ir::is_reduction(code)) return produce_reduction(op, id, s, is_root);
        if (ir::is_routine(code)) return produce_routine(op, id, s, is_root);
        const pixel_layout pixel = unrolled_pixel(v, t);
        if (code == ir::opcode::concat && (pixel.channels == 1 || program_.buffers[id].is_plain_tile()))
            return produce_pieces(op, id, s, is_root, reader);
        if (code == ir::opcode::cumsum) return produce_running_sum(op, id, s);
        const pixel_layout planes = unrolled_planes(v), unrolled = planes.channels > 1 ? planes : pixel;
        if (ir::is_pointwise(code) && unrolled.channels == 1 && store_in_reduction(v, id, s, is_root)) return;
        s.takes_siblings = takes_siblings && unrolled.channels == 1 && !facts_.items[v.id()].gathers_columns;
        const int sibling = s.takes_siblings ? find_sibling(s, t) : none;
        const int stage = sibling != none ? sibling : add_stage(s, without_channels(t, unrolled));
        if (planes.channels > 1) draft_.stages.items[stage].header.unfold_channels();
        for (int c = 0; c < unrolled.channels; ++c) {
            index_map map = channel_map(t, unrolled, c);
            for (int axis = 0; axis < t.rank; ++axis)
                if (!has_axis(facts_.items[v.id()].varying, axis)) map.at[axis] = {};
            const int own = draft_.demands.push_back({v.id(), stage, map_id(map)});
            meet(v, own);
            if (planes.channels > 1)
                add_store(stage, own, id, channel_map(t, planes, c));
            else
                add_store(stage, own, id, channel_map(t, pixel, 0), pixel, c);
        }
    }

    constexpr void produce_running_sum(ir::operation op, int id, draft_stage s) {
        const ir::type t = program_.buffers[id].type;
        s.header.kind = stage_kind::scan;
        s.header.reduced = undivided_axes(op.result());
        for (int axis = 0; axis < t.rank; ++axis)
            if (has_axis(s.header.reduced, axis)) s.header.follows[axis] = none;
        if (program_.buffers[id].kind != buffer_kind::tile)
            draft_.sweeps[s.header.sweep].header.tileable &= ~s.header.reduced;
        const ir::value terms = (s.header.sums_areas() ? op.source(0).defining_op() : op).source(0);
        const int stage = add_stage(s, t);
        add_store(stage, add_demand(terms, stage, {identity_map(t.rank)}), id, identity_map(t.rank));
    }

    constexpr int find_sibling(const draft_stage& s, const ir::type& t) const {
        for (int i = 0; i < draft_.stages.count; ++i) {
            if (draft_.stages.items[i].level != s.level ||
                draft_.stages.items[i].header.sweep != s.header.sweep)
                continue;
            const draft_stage& other = draft_.stages.items[i];
            bool same = other.takes_siblings && other.header.loop.same_shape(t);
            for (int axis = 0; same && axis < t.rank; ++axis)
                same = other.header.follows[axis] == s.header.follows[axis] &&
                       other.trend[axis] == s.trend[axis];
            if (same) return i;
        }
        return none;
    }

    ir::function function_;
};

}  // namespace kiln::KILN_DETAIL
