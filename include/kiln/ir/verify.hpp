#pragma once

#include "kiln/ir/module.hpp"
#include "kiln/ir/print.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool is_in_chain(ir::operand use) {
    for (const ir::operand link : use.source().uses())
        if (link == use) return true;
    return false;
}

constexpr bool is_defined_before(ir::value v, ir::operation user) {
    if (!v.is_argument() && v.defining_op().is_erased()) return false;
    const ir::block home = v.parent_block();
    if (home == user.parent_block()) return v.is_argument() || v.defining_op().is_before_in_block(user);
    return home.parent() == user.parent_block().parent() && home.id() < user.parent_block().id();
}

/// f16 and bf16 are only moved, widened to f32, and rounded from f32 or f64.
constexpr bool computes_in_halves(ir::operation op) {
    const ir::opcode code = op.code();
    if (!ir::is_pointwise(code) && !ir::is_reduction(code) && code != ir::opcode::cumsum) return false;
    const element from = op.source(0).element();
    const element to = op.result().element();
    if (code != ir::opcode::cast) return is_half(from) || is_half(to);
    return is_half(from) ? to != element::f32 : is_half(to) && !is_float(from);
}

constexpr const char* pointwise_fault(ir::operation op) {
    const ir::type result = op.result().type();
    const bool converts = op.code() == ir::opcode::cast || op.code() == ir::opcode::saturate;
    const element common = ir::is_predicate(op.code()) || converts ? op.source(0).element() : result.element;
    if (ir::is_predicate(op.code()) && result.element != element::boolean) return "the result must be bool";
    for (int i = 0; i < op.operand_count(); ++i) {
        const ir::type t = op.source(i).type();
        if (t.element != (op.code() == ir::opcode::where && i == 0 ? element::boolean : common))
            return "an operand has the wrong element type";
        if (t.rank > result.rank) return "an operand has a higher rank than the result";
        for (int axis = 0; axis < t.rank; ++axis) {
            const index from = t.extents[axis];
            const index to = result.extents[axis + result.rank - t.rank];
            if (ir::is_constant(from) && from != 1 && from != to) return "an operand does not broadcast";
        }
    }
    return nullptr;
}

/// How many attributes a view, a reduction or a `concat` has, and how many axes it adds to its operand.
struct axis_rule {
    int attributes, added_axes;
};

constexpr axis_rule axis_rule_of(ir::operation op) {
    using enum ir::opcode;
    switch (op.code()) {
        case transpose: return {op.source(0).rank(), 0};
        case slice: return {3, 0};
        case select: return {2, -1};
        case shift: return {4, 0};
        case repeat: return {2, 0};
        case expand_dims:
        case windows: return {1, 1};
        default: return {1, 0};
    }
}

constexpr const char* axis_fault(ir::operation op) {
    using enum ir::opcode;
    if (op.operand_count() == 0) return "wrong number of operands";
    if (op.source(0).element() != op.result().element()) return "the element type changes";
    if (op.code() == broadcast || op.code() == reshape || op.code() == materialize) return nullptr;
    const axis_rule rule = axis_rule_of(op);
    if (op.attribute_count() != rule.attributes) return "wrong number of attributes";
    const int rank = op.source(0).rank();
    const int dropped = rank - op.result().rank();
    if (ir::is_reduction(op.code())) {
        if (op.attribute(0) >> rank != 0) return "the axis is out of range";
        const bool fits = dropped == 0 || dropped == __builtin_popcountll(op.attribute(0));
        return fits ? nullptr : "the result has the wrong rank";
    }
    for (int i = 0; i < (op.code() == transpose ? rank : 1); ++i)
        if (op.attribute(i) < 0 || op.attribute(i) >= (op.code() == expand_dims ? rank + 1 : rank))
            return "the axis is out of range";
    if (op.code() == take && (op.source(1).element() != element::i64 || op.source(1).rank() != 1))
        return "the indices must be i64, of rank 1";
    return dropped == -rule.added_axes ? nullptr : "the result has the wrong rank";
}

constexpr const char* index_fault(ir::operation op) {
    const bool is_check = op.code() == ir::opcode::check_index;
    const int attributes = op.attribute_count();
    if (is_check ? attributes != 3 : attributes < 1 || attributes > 2) return "wrong number of attributes";
    const ir::type from = op.source(0).type();
    if (is_check) {
        if (op.result_count() != 0) return "wrong number of results";
        return is_unsigned_integer(from.element) && from.rank == 0 ? nullptr
                                                                   : "the key must be an unsigned scalar";
    }
    if (!is_integer(from.element)) return "the indices must be integers";
    return op.result().type() == with_element(from, element::i64)
               ? nullptr
               : "the result must be i64, in the same shape";
}

constexpr const char* routine_fault(ir::operation op) {
    using enum ir::opcode;
    if (op.attribute_count() != (op.code() == foreign ? 1 : 2)) return "wrong number of attributes";
    const ir::type t = op.result().type();
    if (op.code() == foreign) {
        for (int i = 0; i < op.operand_count(); ++i)
            if (!op.source(i).type().same_shape(t)) return "an operand has another shape than the result";
        return op.attribute(0) < store_of(op).foreign.size() ? nullptr : "the function does not exist";
    }
    if (op.attribute(0) < 0 || op.attribute(0) >= t.rank) return "the axis is out of range";
    if (op.code() != scatter)
        return t.element == (op.code() == sort ? op.source(0).element() : element::i64) &&
                       t.rank == op.source(0).rank()
                   ? nullptr
                   : "the result has the wrong type";
    if (!is_integer(op.source(0).element())) return "the indices must be integers";
    if (op.source(1).rank() != t.rank - 1 + op.source(0).rank()) return "the updates have the wrong rank";
    return op.source(2).type() == t && op.source(1).element() == t.element ? nullptr
                                                                           : "the result has the wrong type";
}

constexpr const char* loop_fault(ir::operation end) {
    using enum ir::opcode;
    const ir_store& store = store_of(end);
    if (end.operand_count() < 4 || end.operand_count() % 2 != 0) return "wrong number of operands";
    if (store.made_by(end.source(0).id(), loop_index) == nullptr) return "it ends no loop";
    if (end.source(1).element() != element::boolean) return "the condition must be bool";
    for (int i = 2; i < end.operand_count(); i += 2) {
        const ir::value state = end.source(i);
        if (store.made_by(state.id(), loop_state) == nullptr ||
            state.defining_op().source(1) != end.source(0))
            return "a state is not this loop's";
        if (!state.has_type_of(end.source(i + 1)) || !state.has_type_of(state.defining_op().source(0)))
            return "a state changes its type";
    }
    return nullptr;
}

constexpr const char* call_fault(ir::module& m, ir::operation call) {
    const ir::function callee = m.find(call.callee());
    if (!callee) return "the function does not exist";
    int at = call.attribute_count() - 1;
    for (const ir::value parameter : callee.body().arguments()) {
        if (!parameter.name().empty()) continue;
        if (at >= call.operand_count() || !call.source(at).has_type_of(parameter))
            return "the arguments do not match the function's";
        ++at;
    }
    if (at != call.operand_count()) return "the arguments do not match the function's";
    const ir::operation ret = callee.terminator();
    if (!ret || ret.operand_count() != call.result_count()) return "the results do not match the function's";
    for (int i = 0; i < call.result_count(); ++i)
        if (ret.source(i) && !ret.source(i).has_type_of(call.result(i)))
            return "the results do not match the function's";
    return nullptr;
}

constexpr const char* operation_fault(ir::module& m, ir::operation op) {
    const ir::opcode code = op.code();
    const int operands = row_of(code).operands;
    if (operands >= 0 && op.operand_count() != operands) return "wrong number of operands";
    if (code < ir::opcode::call && op.result_count() != 1) return "wrong number of results";
    for (int i = 0; i < op.operand_count(); ++i) {
        if (!op.source(i)) return "an operand has no source";
        if (!is_in_chain(op.operand(i))) return "an operand is not in its source's use chain";
        if (!is_defined_before(op.source(i), op)) return "an operand is not defined before its use";
    }
    if (computes_in_halves(op)) return "f16 and bf16 must be cast to f32 first";
    if (ir::is_pointwise(code)) return pointwise_fault(op);
    if (code == ir::opcode::call) return call_fault(m, op);
    if (ir::is_routine(code)) return routine_fault(op);
    if (code == ir::opcode::loop_end) return loop_fault(op);
    if (code == ir::opcode::resolve_index || code == ir::opcode::check_index) return index_fault(op);
    if (code == ir::opcode::ret && op != op.parent_block().parent().terminator()) return "it is not last";
    if (code > ir::opcode::arange && code <= ir::opcode::materialize) return axis_fault(op);
    if (code == ir::opcode::constant) {
        const ir::type t = op.result().type();
        if (!t.has_constant_shape() || t.size_in_bytes() != index{op.attribute_count()} * bytes_of(t.element))
            return "the values do not fill the shape";
    }
    return nullptr;
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::ir {

/// Whether the module is well formed. If it is not, `m.error()` names the operation and the fault.
constexpr bool verify(module& m) {
    for (const function f : m.functions()) {
        if (!f.terminator())
            m.report(detail::join("verify: function ", f.name(), " does not end in return").view());
        for (const block b : f.blocks())
            for (const operation op : b.operations())
                if (const char* const fault = detail::operation_fault(m, op))
                    m.report(
                        detail::join("verify: in ", f.name(), ", `", print(op).view(), "`: ", fault).view());
    }
    return m.error().empty();
}

}  // namespace kiln::ir
