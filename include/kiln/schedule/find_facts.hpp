// The forward walk that finds each value's facts, and marks the values that must be stored.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/choose_loop_form.hpp"
#include "kiln/schedule/follow_channels.hpp"
#include "kiln/schedule/idle_sum.hpp"
#include "kiln/schedule/index_formula.hpp"
#include "kiln/schedule/integer_range.hpp"
#include "kiln/schedule/lookup.hpp"
#include "kiln/schedule/reshape_in_tiles.hpp"
#include "kiln/schedule/split_summary.hpp"

namespace kiln::KILN_DETAIL {

class fact_finder : channel_follower {
public:
    /// Bit k of `dense_arguments` says that argument k is row-major without gaps.
    constexpr fact_finder(ir::function f, std::uint64_t dense_arguments, bool unrolls_pixels, bool sums_areas,
                          list<value_facts>& all)
        : channel_follower(store_of(f), all, dense_arguments, unrolls_pixels),
          sums_areas_(sums_areas),
          has_steps_(has_operation(store_, ir::opcode::loop_index)) {
        if (!facts_.empty()) return;
        facts_.resize(store_.values.size());
        for (const ir::value v : f.body().arguments()) facts_[v.id()].varying = long_axes(v.type());
    }

    /// Takes the operations in order.
    constexpr void visit(ir::operation op) {
        const operation_record& r = store_.operations.items[op.id()];
        if (r.results > 0 && has_integer_range(store_.type_of(r.first_result).element))
            facts_.items[r.first_result].range =
                range_of_result(op, [&](ir::value v) { return facts_.items[v.id()].range; });
        if (r.code >= ir::opcode::loop_item && r.code <= ir::opcode::loop_end)
            visit_loop(op, facts_.items[r.first_result]);
        else if (has_steps_ && is_in_step(r))
            visit_step(op, facts_.items[r.first_result]);
        else if (ir::is_pointwise(r.code) || r.code == ir::opcode::broadcast)
            visit_pointwise(r, facts_.items[r.first_result]);
        else if (r.code == ir::opcode::constant && store_.type_of(r.first_result).rank == 0)
            facts_.items[r.first_result].cost = 0;
        else if (r.code == ir::opcode::check_index)
            visit_check(op);
        else if (r.code != ir::opcode::ret)
            visit_other(op, facts_.items[r.first_result]);
    }

private:
    constexpr bool is_in_step(const operation_record& r) const {
        int i = 0;
        while (i < r.operands && !facts_.items[store_.operands.items[r.first_operand + i].source].is_in_step)
            ++i;
        return i < r.operands;
    }

    /// A recurrence is never cut into blocks, so it reads only what needs no copy.
    constexpr void regularise_operands(ir::operation op) {
        for (int i = 0; i < op.operand_count(); ++i)
            if (value_facts& source = facts_[op.source(i).id()]; source.is_irregular && !source.is_in_step)
                store(source);
    }

    constexpr void visit_step(ir::operation op, value_facts& own) {
        regularise_operands(op);
        own.is_in_step = true, own.varying = long_axes(op.result().type());
        if (const table_lookup found = lookup_of(op); found.table)
            keep_in_memory(found.table), own.looks_up = true;
    }

    constexpr void visit_loop(ir::operation op, value_facts& own) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        own.varying = long_axes(op.result().type());
        if (code == loop_stack || code == loop_result) {
            own.is_stored = own.is_whole = true;
            if (is_in_one_stage(start_of_loop(op.source(0).defining_op()))) regularise_operands(op);
            return;
        }
        const ir::operation start =
            code == loop_index ? op : op.source(code == loop_end ? 0 : 1).defining_op();
        if (is_in_one_stage(start)) {
            regularise_operands(op);
            own.is_in_step = code != loop_end;
        } else if (code == loop_state) {
            own.is_stored = own.is_whole = true;
        } else if (code == loop_item) {
            const value_facts& all = facts_[op.source(0).id()];
            own.cost = all.cost, own.is_irregular = all.is_irregular,
            own.bordered = all.bordered != 0 ? own.varying : 0;
            own.is_plain = false;
        }
    }

    constexpr void visit_check(ir::operation check) {
        value_facts& key = facts_[check.source(0).id()];
        store(key);
        key.is_whole = true, key.checked_when = check.attribute(2);
    }

    constexpr void visit_pointwise(const operation_record& r, value_facts& own) {
        own.cost = row_of(r.code).cost, own.bordered = own.gathered = 0, own.is_plain = own.is_taken = false;
        const int rank = store_.type_of(r.first_result).rank;
        axis_set varying[3] = {};
        for (int i = 0; i < r.operands; ++i) {
            const int source = store_.operands.items[r.first_operand + i].source,
                      missing = rank - store_.type_of(source).rank;
            const value_facts& theirs = facts_.items[source];
            own.varying |= varying[i] = theirs.varying << missing;
            own.bordered |= theirs.bordered << missing, own.gathered |= theirs.gathered << missing;
            own.follows_reduction = own.follows_reduction || theirs.follows_reduction;
            own.is_irregular = own.is_irregular || theirs.is_irregular;
            own.gathers_columns = own.gathers_columns || (theirs.gathers_columns && !theirs.is_stored);
            own.is_taken = own.is_taken || theirs.is_taken;
            own.is_summary = own.is_summary || theirs.is_summary;
            if (theirs.plane_axis != none && !theirs.is_stored) own.plane_axis = theirs.plane_axis + missing;
        }
        for (int i = 0; i < r.operands; ++i) {
            // What is broadcast is hoisted or stored if it costs much.
            const int cost = facts_.items[store_.operands.items[r.first_operand + i].source].cost;
            const bool is_hoisted = cost > 1 && varying[i] != own.varying &&
                                    (varying[i] == 0 || is_worth_storing({.is_broadcast = true}, cost));
            own.cost += is_hoisted ? 1 : cost;
        }
        if (own.cost > 1000) own.cost = 1000;
        follow_counts(r, varying, own);
        for (int i = 1; i < 3 && r.code == ir::opcode::where && own.varying != 0 && !has_steps_; ++i)
            store_uniform_branch(store_.operands.items[r.first_operand + i].source);
        follow_channels(r, varying, own);
    }

    /// As in `is_worth_storing_positions`: narrow work stores a narrow operand that is broadcast, such as a
    /// mask of every second row.
    constexpr void follow_counts(const operation_record& r, const axis_set* varying, value_facts& own) {
        const element e = store_.type_of(r.first_result).element;
        const bool is_narrow = e != element::boolean && bytes_of(e) < 4 && !has_steps_;
        for (int i = 0; i < r.operands; ++i) {
            const int source = store_.operands.items[r.first_operand + i].source;
            value_facts& theirs = facts_.items[source];
            const ir::type& t = store_.type_of(source);
            // A few positions become constants.
            if (theirs.counts && is_narrow && varying[i] != own.varying && bytes_of(t.element) < 4 &&
                theirs.varying != 0 && are_many_rows(t.extents[last_axis(theirs.varying)]))
                store(theirs);
            own.counts = own.counts || theirs.counts;
        }
    }

    constexpr bool can_run(const table_lookup& found) const {
        return found.table && (!found.keeps_columns() || found.has_rows || unrolls_pixels_);
    }

    /// Whether the flattened indices are never read, since lookups take them as they were.
    constexpr bool is_bypassed(ir::value flat) const {
        for (const ir::operation taken : flat.users()) {
            if (taken.code() != ir::opcode::take || taken.source(0) == flat) return false;
            for (const ir::operation user : taken.result().users())
                if (user.code() != ir::opcode::reshape || !can_run(lookup_of(user, true))) return false;
        }
        return true;
    }

    constexpr bool visit_lookup(ir::operation op, value_facts& own) {
        const table_lookup found = lookup_of(op, true);
        if (!can_run(found)) return false;

        keep_in_memory(found.table);
        // The indices are read under their own extents, even if their flattening has other users.
        if (op.code() == ir::opcode::reshape)
            if (const ir::value flat = op.source(0).defining_op().source(1); facts_[flat.id()].reshapes_tiles)
                store_whole(flat);
        const value_facts& indices = facts_[found.indices.id()];
        if (found.has_rows) {
            own.cost = row_lookup_cost, own.bordered = indices.bordered, own.is_plain = false;
            return own.looks_up = own.picks_rows = own.is_irregular = true;
        }
        own.picks_channel = found.keeps_columns();
        // A pixel's channels share their index.
        own.cost = lookup_cost + (own.picks_channel ? 0 : indices.cost);
        own.bordered = indices.bordered, own.is_irregular = indices.is_irregular, own.is_plain = false;
        own.mixes_channels = own.picks_channel || passes_on_mixing(found.indices.id());
        return own.looks_up = true;
    }

    constexpr void visit_other(ir::operation op, value_facts& own) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        own.varying = long_axes(op.result().type());
        for (int i = 0; i < op.operand_count(); ++i)
            own.follows_reduction = own.follows_reduction || facts_[op.source(i).id()].follows_reduction;
        own.follows_reduction = own.follows_reduction || ir::is_reduction(code) || code == cumsum;
        if (visit_lookup(op, own) || (code == concat && visit_stacked_channels(op, own))) return;
        if (ir::is_routine(code)) return visit_routine(op, own);
        own.is_whole = code == materialize;
        own.mixes_channels = own.is_whole && passes_on_mixing(op.source(0).id());
        own.is_stored = own.is_whole || code == concat || code == cumsum || ir::is_reduction(code);
        if (code == arange) own.is_plain = false, own.counts = true;
        if (code == sum) own.is_product = store_factors(op), own.is_idle = sums_broadcast(op);
        own.is_summary = ir::is_reduction(code) && is_split_summary(op);
        if (ir::is_reduction(code) && !own.is_product) store_stencil_of_terms(op);
        if (code == cumsum) store_costly_terms(op), own.sums_areas = sums_areas_ && can_sum_areas(op);
        if (code == reshape) return visit_reshape(op, own);
        if (code == windows && can_slide_over_tiles(op))
            store_as_it_is(facts_[op.source(0).id()]);
        else if (code == windows)
            keep_in_memory(op.source(0));
        else if (ir::is_view(code))
            visit_view(op, own);
    }

    constexpr void visit_reshape(ir::operation op, value_facts& own) {
        if (is_bypassed(op.result())) return;
        value_facts& source = facts_[op.source(0).id()];
        own.reshapes_tiles =
            source.varying == long_axes(op.source(0).type()) && suits_tiles(op, source.follows_reduction);
        if (own.reshapes_tiles)
            store_as_it_is(source);
        else
            store_whole(op.source(0));
    }

    /// A routine reads its operands from memory.
    constexpr void visit_routine(ir::operation op, value_facts& own) {
        own.is_stored = true, own.is_whole = op.code() == ir::opcode::scatter;
        own.follows_reduction = own.follows_reduction || op.code() != ir::opcode::foreign;
        for (int i = 0; i < op.operand_count(); ++i)
            if (const ir::value v = op.source(i); !v.is_argument() && (v.rank() == 0 || !is_dense_leaf(v)))
                store_as_it_is(facts_[v.id()]);
            else if (!v.is_argument())
                store_whole(v);
    }

    /// Whether the windows are of a computed value, and their taps are only reduced, perhaps weighted by a
    /// vector. They are then read by one stage, at its own indices.
    constexpr bool can_slide_over_tiles(ir::operation view) const {
        using enum ir::opcode;
        const ir::value source = view.source(0);
        if (source.is_argument() || facts_[source.id()].varying != long_axes(source.type())) return false;
        const ir::opcode code = source.defining_op().code();
        if (code == constant || code == reshape || code == windows || !view.result().has_one_use())
            return false;
        ir::operation user = *view.result().users().begin();
        const bool is_weighted =
            user.code() == multiply && (user.source(0).rank() == 1 || user.source(1).rank() == 1);
        if ((is_weighted || user.code() == cast) && user.result().has_one_use())
            user = *user.result().users().begin();
        return ir::is_reduction(user.code()) && (is_weighted || has_axis(user.attribute(0), source.rank()));
    }

    /// A border's constant is put in place of a load, so only views may lie between the two.
    constexpr void keep_type_behind_views(ir::value v) {
        for (;; v = v.defining_op().source(0)) {
            facts_[v.id()].keeps_type = true;
            if (v.is_argument() || !ir::is_view(v.defining_op().code())) return;
        }
    }

    static constexpr int cost_through_view(const value_facts& source, bool is_tap) {
        return is_tap && source.is_slid ? slid_tap_cost : source.cost;
    }

    constexpr void visit_view(ir::operation op, value_facts& own) {
        using enum ir::opcode;
        if (op.code() == take && !takes_by_formula(op)) keep_in_memory(op.source(1));
        const bool is_tap = op.code() == shift && !picks_channels(op);
        if (is_tap) foresee_stencil(op.source(0), static_cast<int>(op.attribute(0)));
        value_facts& source = facts_[op.source(0).id()];
        const bool fills =
            op.code() == shift && op.attribute(2) == static_cast<int>(ir::border_mode::constant);
        if (fills && op.attribute(3) != 0) keep_type_behind_views(op.source(0));
        if (fills && (!source.is_plain || (source.has_fill && source.fill != op.attribute(3)))) store(source);

        const bool moves_axes = op.code() == transpose || op.code() == select || op.code() == expand_dims;
        own.cost = cost_through_view(source, is_tap), own.counts = source.counts;
        own.is_irregular = source.is_irregular || op.code() >= shift;
        own.gathers_columns =
            op.code() == take && op.attribute(0) + 1 == op.result().rank() && op.result().rank() > 1;
        own.bordered = moves_axes && source.bordered != 0 ? own.varying : source.bordered;
        if (is_tap) own.bordered |= only_axis(static_cast<int>(op.attribute(0)));
        own.gathered = moves_axes ? 0 : source.gathered;
        own.is_taken = op.code() == take || (source.is_taken && !moves_axes);
        if (op.code() == repeat || op.code() == take)
            own.gathered |= only_axis(static_cast<int>(op.attribute(0)));
        own.is_plain = source.is_plain && op.code() != expand_dims;
        own.has_fill = fills || source.has_fill;
        own.fill = fills ? op.attribute(3) : source.fill;
        follow_channels(op, own);
    }

    /// Only a map peels its borders off, and spreads repeated columns. A reduction would copy each such load,
    /// so it reads a tile of its terms.
    constexpr void store_stencil_of_terms(ir::operation reduction) {
        ir::value v = reduction.source(0);
        // The reduction can widen its terms itself.
        if (const ir::operation cast = made_by(v, ir::opcode::cast);
            cast && bytes_of(cast.source(0).element()) < bytes_of(v.element()))
            v = cast.source(0);
        value_facts& terms = facts_[v.id()];
        const ir::operation op = v.defining_op();
        const bool repeats_columns =
            !terms.is_taken && has_axis(terms.gathered & reduction.attribute(0), v.rank() - 1);
        if ((terms.bordered == 0 && !repeats_columns) || !may_be_stored_for_cost(op, terms) ||
            (large_axes(v.type()) & ~reduction.attribute(0)) == 0)
            return;
        // A square is as cheap to take as to load, and its root may have other users or fewer bits.
        if (op.code() == ir::opcode::multiply && op.source(0) == op.source(1))
            store(facts_[op.source(0).id()]), visit(op);
        else
            store(terms);
        if (v != reduction.source(0)) visit(reduction.source(0).defining_op());
    }

    /// See cpu/lower/slide_columns.hpp.
    constexpr bool can_slide(ir::value v, int axis, int taps) const {
        const stencil_axes axes(v.type());
        const value_facts& own = facts_[v.id()];
        return axis == axes.column && axes.channel == none && axes.row != none &&
               own.bordered == only_axis(axes.row) && v.element() == element::f32 &&
               own.cost <= most_slid_cost && taps <= most_slid_taps && reads_only_rows(v);
    }

    /// Whether no view but a shift lies between the value and memory.
    constexpr bool reads_only_rows(ir::value v) const {
        if (v.is_argument() || v.rank() == 0 || facts_[v.id()].is_stored) return true;
        const ir::operation op = v.defining_op();
        bool does = ir::is_pointwise(op.code()) || op.code() == ir::opcode::shift;
        for (int i = 0; i < op.operand_count() && does; ++i) does = reads_only_rows(op.source(i));
        return does;
    }

    constexpr void mark_slid(ir::value v) {
        value_facts& own = facts_[v.id()];
        if (own.is_slid || own.is_stored || v.is_argument() || v.rank() == 0) return;
        own.is_slid = true;
        for (int i = 0; i < v.defining_op().operand_count(); ++i) mark_slid(v.defining_op().source(i));
    }

    /// Decides now whether a stencil's computed operand is stored, so that what follows is costed from there.
    constexpr void foresee_stencil(ir::value v, int axis) {
        if (v.has_one_use()) return;
        // Each tap would be staged by itself.
        if (has_axis(facts_[v.id()].gathered, axis)) return store(facts_[v.id()]);
        const ir::operation op = v.defining_op();
        if (!may_be_stored_for_cost(op, facts_[v.id()])) return;
        usage use;
        int& further = axis == stencil_axes(v.type()).row ? use.further_rows : use.copies;
        // More copies than this change no decision.
        constexpr int most_copies = 16;
        for (ir::operand at = v.first_use(); at && further < most_copies; at = at.next_use())
            if (at.owner().code() == ir::opcode::shift && at.owner().attribute(0) == axis) ++further;
        if (can_slide(v, axis, use.copies)) return mark_slid(v);
        const auto store_if_worth = [&](value_facts& candidate) {
            use.nests_borders = has_axis(candidate.bordered, axis);
            if (candidate.cost > 1 && is_worth_storing(use, candidate.cost)) store(candidate);
        };
        if (!has_shared_factors(op, facts_)) return store_if_worth(facts_[v.id()]);
        for (int i = 0; i < 2; ++i)
            if (op.source(i).rank() == v.rank()) store_if_worth(facts_[op.source(i).id()]);
        visit(op);
    }

    bool sums_areas_, has_steps_;
};

}  // namespace kiln::KILN_DETAIL
