// Work along many short rows of a constant length becomes a `concat` of single columns. Lanes then run across
// the rows, which are parted and joined in registers.
#pragma once

#include "kiln/passes/elementwise_builder.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

/// Whether the operation's axis is the last, is from `least` to `most` long, and follows many rows.
constexpr bool is_along_short_rows(ir::operation op, index least, index most) {
    const ir::type t = op.result().type();
    const int last = t.rank - 1;
    return last > 0 && op.attribute(0) == last && t.extents[last] >= least && t.extents[last] <= most &&
           are_many_rows(t.extents[last - 1]);
}

constexpr ir::value column_of(const ir::builder& before, ir::value x, index column) {
    const int last = x.rank() - 1;
    if (x.type().extents[last] == 1) return x;
    return before.make(ir::opcode::slice, {x}, with_extent(x.type(), last, 1), {last, column, 1});
}

/// Of the elementwise work that starts with `v` and keeps its shape.
constexpr ir::value last_elementwise(ir::value v) {
    while (v.has_one_use()) {
        const ir::operation user = *v.users().begin();
        if (!ir::is_pointwise(user.code()) || !user.result().type().same_shape(v.type())) break;
        v = user.result();
    }
    return v;
}

/// Splits the end of that work, unless its rows are pixels.
constexpr void split_elementwise(ir::value v) {
    if (v.rank() == 0 || v.type().extents[v.rank() - 1] <= most_channels) return;
    v = last_elementwise(v);
    list<ir::operand> uses;
    for (const ir::operand use : v.uses()) uses.push_back(use);
    const ir::builder after(v.defining_op().next());
    list<ir::value> columns;
    for (index k = 0; k < v.type().extents[v.rank() - 1]; ++k) columns.push_back(column_of(after, v, k));
    const ir::value joined = after.make(ir::opcode::concat, columns, v.type(), {v.rank() - 1});
    for (const ir::operand use : uses) use.set_source(joined);
}

/// Elementwise work on columns stays on them, so that they are joined only at its end.
constexpr void split_elementwise_after(ir::value columns) {
    if (last_elementwise(columns) != columns) split_elementwise(columns);
}

/// A result that turns a few planes into short rows joins them in registers.
constexpr void split_transposed(ir::operation op) {
    const ir::value v = op.result(), result = last_elementwise(v);
    const int last = v.rank() - 1;
    if (has_few_columns(v.type()) && op.attribute(last) != last && result.has_one_use() &&
        (*result.users().begin()).code() == ir::opcode::ret)
        split_elementwise(v);
}

/// Shorter rows are pixels, which need no help.
constexpr void split_concat(ir::operation op) {
    if (!is_along_short_rows(op, most_channels + 1, most_parted_elements)) return;
    const ir::type t = op.result().type(), column = with_extent(t, t.rank - 1, 1);
    bool is_split = true;
    for (int i = 0; i < op.operand_count(); ++i) {
        if (const index n = op.source(i).type().extents[t.rank - 1]; !ir::is_constant(n) || n > most_channels)
            return;
        is_split = is_split && op.source(i).type() == column;
    }
    if (is_split) return split_elementwise_after(op.result());
    const ir::builder before(op);
    list<ir::value> columns;
    for (int i = 0; i < op.operand_count(); ++i)
        for (index k = 0; k < op.source(i).type().extents[t.rank - 1]; ++k) {
            const ir::value own = column_of(before, op.source(i), k);
            // The other extents are equal, but may have different names.
            columns.push_back(own.type() == column ? own : before.make(ir::opcode::broadcast, {own}, column));
        }
    const ir::value joined = before.make(op.code(), columns, t, {op.attribute(0)});
    ir::replace(op, {joined});
    split_elementwise_after(joined);
}

/// Floats are totalled as doubles, as in a stage of running sums. One addition rounds alike in either type.
constexpr void split_running_sum(ir::operation op) {
    using enum ir::opcode;
    if (!is_along_short_rows(op, 2, most_channels)) return;
    const ir::type t = op.result().type();
    const ir::builder before(op);
    const elementwise_builder elementwise(op);
    list<ir::value> columns;
    ir::value total;
    for (index k = 0; k < t.extents[t.rank - 1]; ++k) {
        const ir::value own = column_of(before, op.source(0), k);
        if (k < 2) columns.push_back(k == 0 ? own : before.make(add, {columns[0], own}, own.type()));
        if (t.extents[t.rank - 1] == 2) continue;
        const ir::value term = elementwise.convert(own, is_float(t.element) ? element::f64 : t.element);
        total = k == 0 ? term : before.make(add, {total, term}, term.type());
        if (k >= 2) columns.push_back(elementwise.convert(total, t.element));
    }
    ir::replace(op, {before.make(concat, columns, t, {op.attribute(0)})});
}

}  // namespace kiln::KILN_DETAIL
