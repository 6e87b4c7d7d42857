// The tracer records a float that is made from integers as an f64, since its later uses are not known yet.
// It marks the operations that would accept an f32 instead.
#pragma once

#include "kiln/ir/builder.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool has_open_floats(const ir_store& store) {
    int op = 0;
    while (op < store.operations.count && !store.has_mark(op, ir::mark::accepts_f32)) ++op;
    return op < store.operations.count;
}

/// Works on the records, not the handles, so that the largest kernel fits one constant expression.
class float_settler {
public:
    constexpr explicit float_settler(ir::function f)
        : store_(store_of(f)),
          first_op_(f.body().front().id()),
          may_narrow_(store_.values.count),
          narrow_type_(store_.types.count, none) {}

    constexpr void run() {
        const auto next = [&](int op) { return store_.operations.items[op].next; };
        for (int op = first_op_; op != none; op = next(op)) note_result(store_.operations.items[op]);
        for (int op = first_op_; op != none; op = next(op))
            if (!inherits_precision(op) && !store_.has_mark(op, ir::mark::accepts_f32))
                pending_.push_back(op);
        while (!pending_.empty()) keep_operands_wide(pending_.items[--pending_.count]);
        for (int op = first_op_; op != none; op = next(op)) settle(op);
    }

private:
    static constexpr bool has_any_precision(ir::opcode code) {
        return code <= ir::opcode::materialize || code == ir::opcode::sort || code == ir::opcode::loop_item ||
               code == ir::opcode::loop_state || code == ir::opcode::derivative;
    }

    constexpr void note_result(const operation_record& r) {
        if (has_any_precision(r.code))
            may_narrow_.items[r.first_result] = store_.type_of(r.first_result).element == element::f64;
    }

    /// Whether the operation needs only as many digits as its result does. A conversion starts anew.
    constexpr bool inherits_precision(int op) const {
        const operation_record& r = store_.operations.items[op];
        return has_any_precision(r.code) && r.code != ir::opcode::cast && r.code != ir::opcode::saturate &&
               may_narrow_.items[r.first_result];
    }

    constexpr void keep_operands_wide(int op) {
        const operation_record& r = store_.operations.items[op];
        for (int i = 0; i < r.operands; ++i)
            if (const int v = store_.operands.items[r.first_operand + i].source; may_narrow_.items[v])
                keep_wide(v);
    }

    /// What it is compared with stays wide too, or equal numbers would differ.
    constexpr void keep_wide(int v) {
        may_narrow_.items[v] = false;
        pending_.push_back(store_.values.items[v].op);
        for (int use = store_.values.items[v].first_use; use != none; use = store_.operands.items[use].next)
            if (const int user = store_.operands.items[use].owner;
                store_.has_mark(user, ir::mark::accepts_f32))
                pending_.push_back(user);
    }

    constexpr void settle(int op) {
        const operation_record r = store_.operations.items[op];
        if (store_.has_mark(op, ir::mark::accepts_f32)) store_.operations.items[op].attributes = 0;
        if (!has_any_precision(r.code) || !may_narrow_.items[r.first_result]) return;
        // A derivative names a value, so no cast may come between them.
        if (inherits_precision(op) && r.code != ir::opcode::derivative)
            for (int i = 0; i < r.operands; ++i) narrow_operand(op, r.first_operand + i);
        store_.values.items[r.first_result].type = narrow_type_of(r.first_result);
        // A constant's attributes are all numbers, and a shift's last one is its fill.
        const int numbers = r.code == ir::opcode::constant ? r.attributes
                            : r.code == ir::opcode::shift  ? 1
                                                           : 0;
        for (int i = r.first_attribute + r.attributes - numbers; i < r.first_attribute + r.attributes; ++i)
            store_.attributes.items[i] = round_to(element::f32, store_.attributes.items[i]);
    }

    constexpr void narrow_operand(int op, int use) {
        const int source = store_.operands.items[use].source;
        if (store_.type_of(source).element != element::f64) return;
        const int cast = store_.insert(ir::opcode::cast, store_.operations.items[op].block, op);
        store_.add_operand(cast, source);
        store_.unlink(use);
        store_.link(use, store_.add_result(cast, narrow_type_of(source)));
    }

    constexpr int narrow_type_of(int v) {
        int& known = narrow_type_.items[store_.values.items[v].type];
        return known != none ? known : known = store_.type_id(with_element(store_.type_of(v), element::f32));
    }

    ir_store& store_;
    int first_op_;
    list<bool> may_narrow_;  // by value: it is an f64 that no use is known to need
    list<int> narrow_type_;  // by type, once it is known
    list<int> pending_;      // operations whose operands must stay f64
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Computes in f32 each f64 that reaches only operations marked `accepts_f32`, and removes those marks. `f`
/// has one block and no calls. Leaves casts that change nothing behind.
constexpr void settle_open_floats(ir::function f) {
    if (detail::has_open_floats(store_of(f))) detail::float_settler(f).run();
}

}  // namespace kiln::passes
