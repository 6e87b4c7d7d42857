// A loop runs inside one stage if it can, and else its step is sweeps that are repeated. The second attribute
// of its `loop_index` says which: the longest unrolled extent, or else the size that counts the steps.
#pragma once

#include "kiln/ir/index_check.hpp"
#include "kiln/schedule/find_lanes.hpp"
#include "kiln/schedule/unroll_reduction.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool is_in_one_stage(ir::operation start) { return ir::is_constant(start.attribute(1)); }

class loop_form_chooser {
public:
    constexpr explicit loop_form_chooser(ir::operation end)
        : store_(store_of(end)), start_(start_of_loop(end)), end_(end), changes_(changing_values(end)) {}

    constexpr void choose() {
        index longest = 0;
        if (list_results())
            for (const index each : {index{1}, longest_unrolled_state})
                if (longest == 0 && have_lanes(each)) longest = each;
        const index form = longest > 0 ? longest : store_.algebra().counter(start_.id());
        store_.attributes[store_.operations[start_.id()].first_attribute + 1] = form;
        if (longest > 0) return prepare_stage();
        for (int i = 2; i < end_.operand_count(); i += 2) copy_if_key(end_.source(i));
        for (const ir::operation user : end_.result().users()) copy_if_key(user.result());
        if (is_counted_loop(end_)) return;
        if (end_.source(1).rank() == 0) drop_choices();
        const ir::builder before(end_);
        end_.operand(1).set_source(
            before.make(ir::opcode::materialize, {any_of(before, end_.source(1))}, element::boolean));
    }

private:
    /// An index check's keys count among them. Returns false if the loop can be seen not to suit a stage.
    constexpr bool list_results() {
        for (const ir::operation user : end_.result().users()) results_.push_back(user.source(1));
        for (ir::operation op = start_.next(); op != end_; op = op.next()) {
            if (op.code() == ir::opcode::loop_index) return false;
            if (op.code() != ir::opcode::check_index) continue;
            const ir::value keys = use_of_keys(op).source();
            if (!is_counted_loop(end_) && !keys.type().same_shape(end_.source(1).type())) return false;
            checks_.push_back(op), results_.push_back(keys);
        }
        return true;
    }

    /// A check runs when its key's buffer is written, and a state's are written by several sweeps.
    static constexpr void copy_if_key(ir::value v) {
        for (const ir::operand use : v.uses())
            if (use.owner().code() == ir::opcode::check_index)
                use.set_source(ir::builder(use.owner()).make(ir::opcode::materialize, {v}, v.type()));
    }

    /// Repeated sweeps keep the old state by themselves once the one condition fails.
    constexpr void drop_choices() {
        for (int i = 2; i < end_.operand_count(); i += 2) {
            const ir::operation choice = end_.source(i + 1).defining_op();
            if (!choice || choice.code() != ir::opcode::where || choice.source(0) != end_.source(1) ||
                choice.source(2) != end_.source(i) || !choice.source(1).has_type_of(end_.source(i)))
                continue;
            end_.operand(i + 1).set_source(choice.source(1));
            if (!choice.is_used()) choice.erase();
        }
    }

    /// Results that have one batch share a stage.
    constexpr bool have_lanes(index longest) const {
        list<bool> is_taken(results_.size());
        for (int i = 0; i < results_.size(); ++i) {
            if (is_taken[i]) continue;
            const ir::type batch = lane_finder::batch_of(results_[i].type(), longest);
            lane_finder lanes(end_, changes_, longest);
            for (int k = i; k < results_.size(); ++k) {
                if (!lane_finder::batch_of(results_[k].type(), longest).same_shape(batch)) continue;
                if (lane_finder::unrolled_elements(results_[k].type(), lanes.own_map(results_[k].type())) >
                    most_loop_states)
                    return false;
                is_taken[k] = true, lanes.add_result(results_[k]);
            }
            // Bad indices end the loop for every part of the state.
            for (int k = 0; k < checks_.size() && !is_counted_loop(end_); ++k)
                if (!is_taken[results_.size() - 1 - k] || i > 0) return false;
            if (batch.rank == max_rank || !lanes.follow()) return false;
        }
        return true;
    }

    /// Any other reduction in the step leads to no result.
    static constexpr bool is_short(ir::operation reduction) {
        const ir::type t = reduction.source(0).type();
        index terms = 1;
        for (int axis = 0; axis < t.rank; ++axis) {
            if (!has_axis(static_cast<axis_set>(reduction.attribute(0)), axis)) continue;
            if (!lane_finder::is_unrolled(t.extents[axis], longest_unrolled_state)) return false;
            terms *= t.extents[axis];
        }
        return terms <= most_loop_instructions && reduction.operand_count() == 1;
    }

    constexpr void prepare_stage() {
        for (const ir::operation check : checks_) carry_key(check);
        for (ir::operation op = start_.next(), next; op != end_; op = next) {
            next = op.next();
            if (!ir::is_reduction(op.code()) || op.result().id() >= changes_.size() ||
                !changes_[op.result().id()])
                continue;
            if (!op.is_used())
                op.erase();
            else if (is_short(op))
                write_out_reduction(op);
        }
    }

    /// Makes the greatest key one more part of the state, and checks that after the loop.
    constexpr void carry_key(ir::operation check) {
        using enum ir::opcode;
        const ir::value keys = use_of_keys(check).source();
        const ir::type t = keys.type();
        const ir::builder outside(start_), before(end_);
        const ir::value zeros = outside.make(broadcast, {outside.make(constant, {}, t.element, {0})}, t);
        const ir::value greatest = ir::builder(start_.next()).make(loop_state, {zeros, start_.result()}, t);

        list<ir::value> operands;
        for (int i = 0; i < end_.operand_count(); ++i) operands.push_back(end_.source(i));
        operands.push_back(greatest), operands.push_back(before.make(maximum, {greatest, keys}, t));
        // A clamped index might keep the loop going for ever.
        if (!is_counted_loop(end_))
            operands[1] =
                before.make(bit_and, {operands[1], are_inside(check, operands.back())}, operands[1].type());
        const ir::operation longer = before.create(loop_end, operands, {element::boolean});
        ir::replace(end_, {longer.result()});
        end_ = longer;

        const ir::builder after(end_.next());
        ir::value key = after.make(loop_result, {end_.result(), greatest}, t);
        if (t.rank > 0) key = after.make(amax, {key}, t.element, {only_axis(t.rank) - 1});
        after.clone(check, [&](ir::value) { return key; });
        check.erase();
    }

    constexpr ir::value are_inside(ir::operation check, ir::value keys) const {
        using enum ir::opcode;
        const ir::builder before(end_);
        const index n = check.attribute(0);
        const bool is_signed = signed_bits_of(static_cast<index_rule>(check.attribute(1))) > 0;
        ir::value bound = before.make(ir::is_constant(n) ? constant : size, {}, element::i64, {n});
        if (is_signed) bound = before.make(add, {bound, bound}, element::i64);
        const ir::value last = before.make(subtract, {bound, before.constant(index{1})}, element::i64);
        return before.make(less_equal, {keys, before.make(saturate, {last}, keys.element())},
                           with_element(keys.type(), element::boolean));
    }

    ir_store& store_;
    ir::operation start_, end_;
    list<bool> changes_;
    list<ir::value> results_;
    list<ir::operation> checks_;
};

}  // namespace kiln::KILN_DETAIL
