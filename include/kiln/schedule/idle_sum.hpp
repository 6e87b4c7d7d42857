// A gradient sums over each axis that a run-time extent of 1 may have been broadcast to. In most calls none
// was, and such a sum has no terms.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// Whether it has `wide - min(n, wide)` terms, where `n` broadcasts to `wide`.
constexpr bool sums_broadcast(ir::operation sum) {
    const auto reduced = static_cast<axis_set>(sum.attribute(0));
    if (count_axes(reduced) != 1) return false;
    ir_store& store = store_of(sum);
    const index terms = sum.source(0).type().extents[__builtin_ctz(reduced)];
    const auto is = [&](index size, ir::opcode op) {
        return !ir::is_constant(size) && store.sizes[position_of(size)].kind == size_kind::integer &&
               store.sizes[position_of(size)].op == op;
    };
    if (!is(terms, ir::opcode::subtract)) return false;
    const index wide = store.sizes[position_of(terms)].a, start = store.sizes[position_of(terms)].b;
    if (!is(start, ir::opcode::minimum)) return false;
    const size_node least = store.sizes[position_of(start)];
    return (least.a == wide || least.b == wide) &&
           (ir::is_constant(wide) || store.algebra().are_related(least.a, least.b));
}

}  // namespace kiln::KILN_DETAIL
