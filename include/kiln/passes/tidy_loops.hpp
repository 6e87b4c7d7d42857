// A loop's operations lie between its `loop_index` and its `loop_end`.
#pragma once

#include "kiln/ir/element_owners.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool has_operation(const ir_store& store, ir::opcode code) {
    int op = 0;
    while (op < store.operations.count &&
           (store.operations.items[op].code != code || store.operations.items[op].block == none))
        ++op;
    return op < store.operations.count;
}

constexpr ir::operation start_of_loop(ir::operation end) { return end.source(0).defining_op(); }

/// A loop of a given count has a constant condition.
constexpr bool is_counted_loop(ir::operation end) { return start_of_loop(end).attribute(0) != INT64_MAX; }

constexpr bool reads_any(const ir_store& store, const operation_record& r, const list<bool>& values) {
    int i = 0;
    while (i < r.operands && !values.items[store.operands.items[r.first_operand + i].source]) ++i;
    return i < r.operands;
}

/// For each value, whether it changes from step to step. A loop inside this one counts as changing, and so
/// does an index that is yet to get its check, since a loop of no steps must not fail it.
constexpr list<bool> changing_values(ir::operation end) {
    const ir_store& store = store_of(end);
    list<bool> changes(store.values.count);
    for (int op = start_of_loop(end).id(); op != end.id(); op = store.operations.items[op].next)
        if (const operation_record& r = store.operations.items[op]; r.results > 0)
            changes.items[r.first_result] = r.code == ir::opcode::loop_index ||
                                            r.code == ir::opcode::resolve_index ||
                                            reads_any(store, r, changes);
    return changes;
}

/// Whether any element of the bools is true, as a bool of rank 0.
constexpr ir::value any_of(const ir::builder& before, ir::value flags) {
    using enum ir::opcode;
    if (flags.rank() == 0) return flags;
    const ir::value bytes = before.make(cast, {flags}, with_element(flags.type(), element::u8));
    const ir::value most = before.make(amax, {bytes}, element::u8, {only_axis(flags.rank()) - 1});
    return before.make(not_equal, {most, before.constant(std::uint8_t{0})}, element::boolean);
}

/// The use of a check's keys: by the reduction that finds the greatest, or by the check if there is one key.
constexpr ir::operand use_of_keys(ir::operation check) {
    const ir::operation greatest = check.source(0).defining_op();
    return (greatest && greatest.code() == ir::opcode::amax ? greatest : check).operand(0);
}

/// The indices that a check's keys were made from, as far as `owners` knows of them.
constexpr ir::value indices_of(ir::value keys, const element_owners& owners) {
    while (!owners.is_reached(keys)) {
        const ir::operation op = keys.defining_op();
        if (!op || !ir::is_pointwise(op.code())) break;
        const ir::value source = op.source(op.code() == ir::opcode::where ? 1 : 0);
        if (!source.type().same_shape(keys.type())) break;
        keys = source;
    }
    return keys;
}

/// A step also runs on the elements that are finished, and on all of them once at the end. What only they
/// need keeps no inner loop going, and fails no index check.
constexpr void spare_finished_elements(ir::operation end, const list<bool>& changes) {
    using enum ir::opcode;
    const ir::value condition = end.source(1);
    const ir::operation first = changes[condition.id()] ? condition.defining_op() : start_of_loop(end);
    list<ir::operation> loops, checks;
    for (ir::operation op = first.next(); op && op != end; op = op.next()) {
        if (op.code() == check_index) checks.push_back(op);
        if (op.code() == loop_end && !is_counted_loop(op) && first.is_before_in_block(start_of_loop(op)))
            loops.push_back(op);
    }
    if (loops.empty() && checks.empty()) return;

    element_owners owners(end);
    const auto mask_for = [&](ir::operation before, ir::value v) {
        const ir::value placed = owners.condition_for(ir::builder(before), v);
        return placed ? placed : any_of(ir::builder(before), condition);
    };
    list<ir::value> masks;
    for (const ir::operation op : loops) masks.push_back(mask_for(start_of_loop(op), op.source(1)));
    owners.keep_to_indices();
    for (int i = 0; i < loops.size(); ++i) {
        const ir::value own = loops[i].source(1);
        loops[i].operand(1).set_source(ir::builder(loops[i]).make(bit_and, {own, masks[i]}, own.type()));
    }
    for (const ir::operation op : checks) {
        const ir::builder before(op);
        const ir::value keys = use_of_keys(op).source(), mask = mask_for(op, indices_of(keys, owners));
        ir::value key =
            before.make(where, {mask, keys, before.make(constant, {}, keys.element(), {0})}, keys.type());
        if (key.rank() > 0) key = before.make(amax, {key}, key.element(), {only_axis(key.rank()) - 1});
        op.operand(0).set_source(key);
    }
}

constexpr void hoist_unchanging(ir::operation end) {
    ir_store& store = store_of(end);
    const list<bool> changes = changing_values(end);
    const int start = start_of_loop(end).id();
    for (int op = store.operations.items[start].next, next = none; op != end.id(); op = next) {
        const operation_record& r = store.operations.items[op];
        next = r.next;
        if (r.results > 0 ? changes.items[r.first_result] : reads_any(store, r, changes)) continue;
        if (r.code == ir::opcode::check_index) {
            word& when = store.attributes[r.first_attribute + 2];
            when = store.algebra().minimum(when, start_of_loop(end).attribute(0));
        }
        store.move_before(op, start);
    }
}

/// As it is if a step assigns to a variable that it has captured.
constexpr bool is_step_used_outside(ir::operation end) {
    for (ir::operation op = start_of_loop(end); op != end; op = op.next())
        for (int i = 0; i < op.result_count(); ++i)
            for (const ir::operation user : op.result(i).users())
                if (end.is_before_in_block(user) && user.source(0) != end.result()) return true;
    return false;
}

/// Gives an estimate of the steps that it took.
constexpr index tidy_loop(ir::operation end) {
    if (!is_counted_loop(end)) spare_finished_elements(end, changing_values(end));
    hoist_unchanging(end);
    if (is_step_used_outside(end))
        store_of(end).report("loop: a value of the step is used after the loop; return it in the state");
    return index{is_counted_loop(end) ? 100 : 300} * store_of(end).values.count;
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Moves out of each loop what is the same in every step, and keeps a `while_loop`'s finished elements from
/// failing an index check. Indices must be expanded.
constexpr void tidy_loops(ir::function f) {
    ir::walk(f, [](ir::operation op) {
        if (op.code() == ir::opcode::loop_end) detail::tidy_loop(op);
    });
}

}  // namespace kiln::passes
