// Operand reuse: whether an operation may write its result over one of its operands.
#pragma once

#include <vector>

#include "kiln/ir/builder.hpp"
#include "kiln/util/stable_order.hpp"

namespace kiln::ir {

/// The first operation of the value's own block that uses it; null if none does.
constexpr operation earliest_user(value v) {
    operation earliest;
    for (const operation user : v.users())
        if (user.parent_block() == v.parent_block() && (!earliest || user.is_before_in_block(earliest)))
            earliest = user;
    return earliest;
}

/// The operands' sources, least used first. Equals keep their order.
KILN_VECTOR_CONSTEXPR std::vector<value> operands_by_use_count(operation op) {
    const int count = op.operand_count();
    detail::list<index> order(2 * count), uses(count);
    for (int i = 0; i < count; ++i) uses[i] = op.source(i).use_count();
    detail::stable_order(count, order.items, order.items + count,
                         [&](index a, index b) { return uses.items[a] < uses.items[b]; });
    std::vector<value> sources;
    sources.reserve(count);
    for (int i = 0; i < count; ++i) sources.push_back(op.source(static_cast<int>(order[i])));
    return sources;
}

/// Whether `v` is used after `op`. A user in another block counts as later.
constexpr bool has_later_user(value v, operation op) {
    for (const operation user : v.users())
        if (user.parent_block() != op.parent_block() || op.is_before_in_block(user)) return true;
    return false;
}

/// Whether the function may write the value's storage: a view has none, and a constant's is shared.
constexpr bool is_owned(value v) {
    if (v.is_argument()) return v.is_donated();
    const opcode code = v.defining_op().code();
    return !is_view(code) && code != opcode::constant && code != opcode::size && code != opcode::arange;
}

/// Whether `op` or a later operation reads the storage of `v` through a view.
constexpr bool has_live_view(value v, operation op) {
    for (const operation user : v.users()) {
        if (!is_view(user.code())) continue;
        for (const operation reader : user.result().users())
            if (reader == op) return true;
        if (has_later_user(user.result(), op) || has_live_view(user.result(), op)) return true;
    }
    return false;
}

/// Whether `op` reads each element of `v` only at the index that it is writing. A sweep has one attribute for
/// each operand, which says so.
constexpr bool reads_only_in_place(operation op, value v) {
    if (op.code() != opcode::sweep) return is_pointwise(op.code()) || op.code() == opcode::materialize;
    for (int i = 0; i < op.operand_count(); ++i)
        if (op.source(i) == v && op.attribute(i) == 0) return false;
    return true;
}

enum class reuse_verdict : std::uint8_t {
    allowed,
    not_owned,
    other_type,
    used_later,
    live_view,
    read_elsewhere
};

/// Whether `result` may take the storage of `operand`, or the first reason why not.
constexpr reuse_verdict can_overwrite(value operand, value result) {
    const operation op = result.defining_op();
    if (!is_owned(operand)) return reuse_verdict::not_owned;
    if (!operand.has_type_of(result)) return reuse_verdict::other_type;
    if (has_later_user(operand, op)) return reuse_verdict::used_later;
    if (has_live_view(operand, op)) return reuse_verdict::live_view;
    return reads_only_in_place(op, operand) ? reuse_verdict::allowed : reuse_verdict::read_elsewhere;
}

/// The least used operand that result `i` may overwrite, and that no earlier result takes. Null means a new
/// buffer.
constexpr value best_output(operation op, int i = 0) {
    detail::list<value> taken;
    value best;
    for (int result = 0; result <= i; ++result) {
        best = {};
        for (int k = 0; k < op.operand_count(); ++k)
            if (const value candidate = op.source(k);
                taken.find(candidate) < 0 &&
                can_overwrite(candidate, op.result(result)) == reuse_verdict::allowed &&
                (!best || candidate.use_count() < best.use_count()))
                best = candidate;
        taken.push_back(best);
    }
    return best;
}

}  // namespace kiln::ir
