#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/ir/fold.hpp"

namespace kiln::KILN_DETAIL {

/// A larger constant is left as it is: folding it would cost more steps than it is worth.
inline constexpr int most_folded_elements = 64;

constexpr folded scalar_constant(ir::value v) {
    const ir_store& store = store_of(v);
    const operation_record* const r = store.made_by(v.id(), ir::opcode::constant);
    return r != nullptr && v.rank() == 0 ? folded{true, store.attributes.items[r->first_attribute]}
                                         : folded{};
}

/// A pointwise operation on constants that are scalars or have the result's shape.
constexpr ir::value fold_elements(ir::operation op) {
    ir::operation in[3];
    for (int i = 0; i < op.operand_count(); ++i) {
        in[i] = made_by(op.source(i), ir::opcode::constant);
        if (!in[i]) return {};
    }
    const ir::type t = op.result().type();
    int count = 1;
    for (int i = 0; i < op.operand_count(); ++i) {
        if (op.source(i).rank() == 0) continue;
        if (!op.source(i).type().same_shape(t) || in[i].attribute_count() > most_folded_elements) return {};
        count = in[i].attribute_count();
    }
    list<index> words;
    for (int at = 0; at < count; ++at) {
        word w[3] = {};
        for (int i = 0; i < op.operand_count(); ++i)
            w[i] = in[i].attribute(op.source(i).rank() == 0 ? 0 : at);
        const folded known = fold(op.code(), op.source(0).element(), t.element, w[0], w[1], w[2]);
        if (!known.is_known) return {};
        words.push_back(known.bits);
    }
    return ir::builder(op).make(ir::opcode::constant, {}, t, words);
}

/// Whether `x code k` is `x` for every `x`, the zeros included.
constexpr bool is_neutral(ir::opcode code, element e, word k) {
    using enum ir::opcode;
    if (code == multiply || code == divide || code == pow) return k == (is_float(e) ? word_of(1.0) : 1);
    if (is_float(e)) return (code == subtract && k == 0) || (code == add && k == INT64_MIN);
    if (code == floor_divide) return k == 1;
    if (code == bit_and) return k == wrap_to(e, UINT64_MAX);
    return k == 0 && (code == add || code == subtract || code == bit_or || code == bit_xor ||
                      code == shift_left || code == shift_right);
}

/// A bool that is made an integer, only to be multiplied or shifted left by `k`, chooses between constants.
constexpr ir::value scaled_bool(ir::operation op, ir::value x, word k) {
    using enum ir::opcode;
    const ir::operation flag = made_by(x, cast);
    if ((op.code() != multiply && op.code() != shift_left) || !flag || !x.has_one_use() ||
        flag.source(0).element() != element::boolean)
        return {};
    const element e = x.element();
    const folded scaled = fold(op.code(), e, e, 1, k, 0);
    if (!scaled.is_known) return {};
    const ir::builder before(op);
    return before.make(
        where,
        {flag.source(0), before.make(constant, {}, e, {scaled.bits}), before.make(constant, {}, e, {0})},
        x.type());
}

/// `x code k`, in a cheaper form.
constexpr ir::value reduce_strength(ir::operation op, ir::value x, word k) {
    using enum ir::opcode;
    if (!x.has_type_of(op.result())) return {};
    const element e = x.element();
    if (is_neutral(op.code(), e, k)) return x;
    const auto with = [&](ir::opcode code, word bits) {
        const ir::builder before(op);
        return before.make(code, {x, before.make(constant, {}, e, {bits})}, x.type());
    };
    if (is_float(e)) {
        if (op.code() == pow && k == word_of(2.0)) return ir::builder(op).make(multiply, {x, x}, x.type());
        const bool is_power_of_two = k << 12 == 0 && magnitude_of(k) != 0 && is_moderate(k);
        return op.code() == divide && is_power_of_two ? with(multiply, word_of(1 / real_of(k))) : ir::value();
    }
    if (const ir::value chosen = scaled_bool(op, x, k)) return chosen;
    if (k <= 0 || (k & (k - 1)) != 0) return {};
    // g++ would double bytes so many times.
    if (op.code() == multiply && bytes_of(e) == 1 && k > 4) return with(shift_left, __builtin_ctzll(k));
    if (op.code() == floor_divide) return with(shift_right, __builtin_ctzll(k));
    return op.code() == remainder ? with(bit_and, k - 1) : ir::value();
}

/// `v` as an `e`, if it is an i64 `arange` or one with more axes.
constexpr ir::value retyped_arange(const ir::builder& before, ir::value v, element e) {
    const ir::operation op = v.defining_op();
    if (!op || v.element() != element::i64) return {};
    const ir::type t = with_element(v.type(), e);
    if (op.code() == ir::opcode::arange) return before.make(op.code(), {}, t);
    if (op.code() != ir::opcode::broadcast && op.code() != ir::opcode::expand_dims) return {};
    const ir::value inner = retyped_arange(before, op.source(0), e);
    if (!inner) return {};
    if (op.code() == ir::opcode::broadcast) return before.make(op.code(), {inner}, t);
    return before.make(op.code(), {inner}, t, {op.attribute(0)});
}

constexpr ir::value fold_conversion(ir::operation op) {
    const ir::value x = op.source(0);
    const element to = op.result().element();
    if (x.element() == to) return x;
    if (is_half(to)) return {};
    // Integers that were only widened.
    if (const ir::operation wide = made_by(x, ir::opcode::cast);
        wide && op.code() == ir::opcode::cast && wide.source(0).element() == to && is_integer(to) &&
        is_integer(x.element()) && bytes_of(x.element()) >= bytes_of(to))
        return wide.source(0);
    const ir::builder before(op);
    if (const ir::operation choice = made_by(x, ir::opcode::where)) {
        const folded a = scalar_constant(choice.source(1));
        const folded b = scalar_constant(choice.source(2));
        if (!a.is_known || !b.is_known) return {};
        const auto arm = [&](word k) {
            return before.make(ir::opcode::constant, {}, to, {convert(op.code(), k, x.element(), to)});
        };
        return before.make(ir::opcode::where, {choice.source(0), arm(a.bits), arm(b.bits)},
                           op.result().type());
    }
    return op.code() == ir::opcode::cast && to != element::boolean ? retyped_arange(before, x, to)
                                                                   : ir::value();
}

constexpr ir::value fold_pointwise(ir::operation op) {
    const ir_store& store = store_of(op);
    const operation_record& r = store.operations.items[op.id()];
    const ir::opcode code = r.code;
    int constants = 0;
    for (int i = 0; i < r.operands; ++i)
        constants +=
            store.made_by(store.operands.items[r.first_operand + i].source, ir::opcode::constant) != nullptr
                ? 1
                : 0;
    if (constants == r.operands)
        if (const ir::value known = fold_elements(op)) return known;
    if (code >= ir::opcode::cast) return fold_conversion(op);
    if (constants == 0 || op.operand_count() < 2 || code == ir::opcode::fma || ir::is_predicate(code))
        return {};
    const folded first = scalar_constant(op.source(0));
    if (code == ir::opcode::where) {
        const ir::value chosen = op.source(first.bits != 0 ? 1 : 2);
        return first.is_known && chosen.has_type_of(op.result()) ? chosen : ir::value();
    }
    if (const folded second = scalar_constant(op.source(1)); second.is_known)
        return reduce_strength(op, op.source(0), second.bits);
    return first.is_known && ir::is_commutative(code) ? reduce_strength(op, op.source(1), first.bits)
                                                      : ir::value();
}

constexpr bool is_identity_view(ir::operation op) {
    using enum ir::opcode;
    if (!op.source(0).has_type_of(op.result())) return false;
    switch (op.code()) {
        case transpose:
            for (int axis = 0; axis < op.attribute_count(); ++axis)
                if (op.attribute(axis) != axis) return false;
            return true;
        case slice: return op.attribute(1) == 0 && op.attribute(2) == 1;
        case shift: return op.attribute(1) == 0;
        case repeat: return op.attribute(1) == 1;
        default: return op.code() == broadcast || op.code() == reshape;
    }
}

/// What a `select` takes from a `stack`, so that the other parts may be dead.
constexpr ir::value selected_piece(ir::operation op) {
    const ir::operation joined =
        op.code() == ir::opcode::select ? made_by(op.source(0), ir::opcode::concat) : ir::operation();
    if (!joined || joined.attribute(0) != op.attribute(0) || op.attribute(1) < 0 ||
        op.attribute(1) >= joined.operand_count())
        return {};
    for (int i = 0; i <= op.attribute(1); ++i)
        if (joined.source(i).type().extents[op.attribute(0)] != 1) return {};
    const ir::operation part =
        made_by(joined.source(static_cast<int>(op.attribute(1))), ir::opcode::expand_dims);
    return part && part.attribute(0) == op.attribute(0) && part.source(0).has_type_of(op.result())
               ? part.source(0)
               : ir::value();
}

constexpr ir::value fold_view(ir::operation op) {
    if (is_identity_view(op)) return op.source(0);
    if (const ir::value piece = selected_piece(op)) return piece;
    const ir::operation table = made_by(op.source(0), ir::opcode::constant);
    if (!table || op.code() != ir::opcode::select || op.result().rank() != 0 ||
        !ir::is_constant(op.attribute(1)))
        return {};
    return ir::builder(op).make(ir::opcode::constant, {}, op.result().type(),
                                {table.attribute(static_cast<int>(op.attribute(1)))});
}

constexpr void fold_operation(ir::operation op) {
    const ir::opcode code = op.code();
    if (!ir::is_pointwise(code) && !ir::is_view(code)) return;
    if (operation_record& r = store_of(op).operations.items[op.id()];
        r.attributes > 0 && ir::is_pointwise(code) &&
        op.attribute(0) >= static_cast<index>(ir::mark::holds_second))
        r.attributes = 0;
    const ir::value simpler = ir::is_pointwise(code) ? fold_pointwise(op) : fold_view(op);
    if (simpler) ir::replace(op, {simpler});
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Computes what constants decide, and drops or cheapens operations that a constant makes trivial. Every
/// rewrite is exact: none loses a NaN, an infinity or the sign of a zero. Leaves unused constants behind.
constexpr void fold_constants(ir::function f) { ir::walk(f, detail::fold_operation); }

}  // namespace kiln::passes
