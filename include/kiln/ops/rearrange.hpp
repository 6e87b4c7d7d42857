// Operations that regroup, repeat, gather or join elements.
#pragma once

#include "kiln/ops/views.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The extent that is missing from `to` to hold the elements of `from`. Extents that both have
/// cancel, as do constant factors, which keeps the symbol simple.
constexpr index inferred_extent(op_site& at, ir::type from, ir::type to) {
    for (int i = 0; i < to.rank; ++i)
        for (int j = 0; j < from.rank; ++j)
            if (to.extents[i] == from.extents[j]) to.extents[i] = from.extents[j] = 1;
    const index given = at.elements_in(to), all = at.elements_in(from);
    if (given > 0 && !ir::is_constant(all))
        if (const size_node node = at.store().sizes[position_of(all)]; node.kind == size_kind::integer &&
                                                                       node.op == ir::opcode::multiply &&
                                                                       node.b > 0 && node.b % given == 0)
            return at.algebra().multiply(node.a, node.b / given);
    return at.algebra().divide(all, given);
}

/// At most 1, and 0 in a call where `v` follows from a loop that takes no step. It looks only a little way.
constexpr index is_ever_computed(ir::value v, int& values_left) {
    const ir::operation op = v.defining_op();
    if (!op || --values_left < 0) return 1;
    const size_algebra sizes = store_of(v).algebra();
    if (op.code() == ir::opcode::loop_index) return sizes.minimum(op.attribute(0), 1);
    if (op.code() == ir::opcode::loop_result || op.code() == ir::opcode::loop_stack) return 1;
    index found = 1;
    for (int i = op.operand_count() - 1; i >= 0 && found == 1; --i)
        found = is_ever_computed(op.source(i), values_left);
    return found;
}

/// The least extent from which so many `indices` can be taken.
constexpr index least_extent_for(op_site& at, const value& indices, index count) {
    const int id = at.id_of(indices);
    int values_left = at.home()->open_loops > 0 ? 32 : 0;
    return at.algebra().minimum(count, is_ever_computed({&at.store(), id}, values_left));
}

/// `x` at the i64 `indices`, of rank 1, along `axis`.
constexpr value gathered(op_site& at, const value& x, const value& indices, int axis) {
    const ir::type from = traced_type(x);
    const index count = traced_type(indices).extents[0];
    at.require(relation::at_most, least_extent_for(at, indices, count), from.extents[axis],
               "axis $n of shape $0 is empty", from, {}, axis);
    const ir::type to = with_element(with_extent(from, axis, count), computed_as(from.element));
    return at.moved(at.record(ir::opcode::take, {at.id_of(x), at.id_of(indices)}, to, {axis}), x);
}

constexpr value joined(op_site& at, const list<value>& parts, index axis, bool adds_axis) {
    if (parts.empty()) return at.report("there is nothing to join");
    ir::type t = traced_type(parts[0]);
    const int rank = t.rank;
    const int a = at.axis(axis, rank + (adds_axis ? 1 : 0));
    if (a == none || (adds_axis && !at.allows_rank(rank + 1))) return at.own(parts[0]);
    promoted common = promoted_of(parts[0]);
    for (int i = 1; i < parts.size(); ++i) {
        const ir::type next = traced_type(parts[i]);
        if (next.rank != rank) return at.report("the ranks ", rank, " and ", next.rank, " differ");
        common = promote(common, promoted_of(parts[i]));
        for (int other = 0; other < rank; ++other) {
            if (other == a && !adds_axis) {
                t.extents[a] = at.algebra().add(t.extents[a], next.extents[a]);
                continue;
            }
            at.require(relation::equal, t.extents[other], next.extents[other],
                       "shapes $0 and $1 do not match", ir::type(traced_type(parts[0])), next);
            if (ir::is_constant(next.extents[other])) t.extents[other] = next.extents[other];
        }
    }
    list<int> ids;
    for (const value& part : parts) {
        value typed = coerced(at, part, common.element);
        if (adds_axis) typed = expanded(at, typed, a);
        ids.push_back(at.id_of(typed));
    }
    if (adds_axis) t = with_new_axis(t, a, parts.size());
    t.element = computed_as(common.element);
    const int id = ids.size() == 1 ? ids[0] : at.record(ir::opcode::concat, ids, t, {a});
    value_state state = state_of(at.recorded(id, common.element));
    state.is_short = common.is_short && common.strength == strength::tensor && bytes_of(common.element) == 4;
    return {at.home(), state};
}

}  // namespace KILN_DETAIL

/// The same elements in row-major order. One extent may be the constant -1, and is then inferred.
constexpr value reshape(const value& x, detail::size_list extents) {
    detail::op_site at("reshape", x, extents);
    int open = detail::none;
    for (int axis = 0; axis < extents.size() && axis < max_rank; ++axis) {
        if (symbol_of(extents[axis]) != -1) continue;
        if (open != detail::none) return at.report("only one extent may be -1");
        extents[open = axis] = 1;
    }
    const ir::type from = traced_type(x);
    ir::type to = at.type_with(from.element, extents);
    if (to.rank != extents.size()) return at.own(x);
    if (open != detail::none) to.extents[open] = detail::inferred_extent(at, from, to);
    const index count = at.elements_in(from);
    const ir::type shown = open == detail::none ? to : detail::with_extent(to, open, -1);
    at.require(detail::relation::equal, count, at.elements_in(to), "cannot reshape $0 to $1", from, shown);
    return at.view(ir::opcode::reshape, x, to);
}

/// Each element `n` times over, along `axis`.
constexpr value repeat(const value& x, const size& n, detail::any_integer axis) {
    detail::op_site at("repeat", x, n);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    if (a == detail::none) return at.own(x);
    const index times = at.count(n, "the count $n is negative");
    return at.view(ir::opcode::repeat, x,
                   detail::with_extent(t, a, at.algebra().multiply(t.extents[a], times)), {a, times});
}

/// Joins along an axis that the parts have.
constexpr value concat(const detail::value_list& parts, detail::any_integer axis = 0) {
    detail::op_site at("concat", parts);
    return detail::joined(at, parts, axis, false);
}

/// Joins along a new axis.
constexpr value stack(const detail::value_list& parts, detail::any_integer axis = 0) {
    detail::op_site at("stack", parts);
    return detail::joined(at, parts, axis, true);
}

}  // namespace kiln
