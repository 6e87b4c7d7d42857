// A `take` from a table of numbers or of pixels is elementwise work on its indices, whatever their rank.
#pragma once

#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

struct table_lookup {
    ir::value table, indices;  // both null if the operation is no lookup
    bool counts_from_end = false;
};

/// The `i` of `where(i < 0, i + n, i)`, or null.
constexpr ir::value counted_from_end(ir::value place, index n) {
    using enum ir::opcode;
    const ir::operation choice = place.defining_op();
    if (!choice || choice.code() != where) return {};
    const ir::value i = choice.source(2);
    const auto applies = [&](ir::operation op, ir::opcode code, index number) {
        if (!op || op.code() != code || op.source(0) != i || op.source(1).rank() > 0) return false;
        const ir::operation given = op.source(1).defining_op();
        return given && given.code() == (ir::is_constant(number) ? constant : size) &&
               given.attribute(0) == number;
    };
    if (applies(choice.source(0).defining_op(), less, 0) && applies(choice.source(1).defining_op(), add, n))
        return i;
    return {};
}

/// Whether all of the value is in memory, whoever reads it.
constexpr bool lies_in_memory(ir::value v) {
    using enum ir::opcode;
    if (v.is_argument()) return true;
    const ir::opcode code = v.defining_op().code();
    return code == constant || code == reshape || code == materialize || code == scatter;
}

/// Indices of rank 2 or more are traced as a `take` between two reshapes. A vector of them is a lookup only
/// if the table is in memory already, since it may need few of a computed table's entries.
constexpr table_lookup lookup_of(ir::operation op) {
    using enum ir::opcode;
    if (op.code() != take && op.code() != reshape) return {};
    const ir::operation taken = op.code() == take ? op : op.source(0).defining_op();
    if (!taken || taken.code() != take || taken.attribute(0) != 0) return {};
    const ir::value table = taken.source(0);
    ir::value indices = taken.source(1);
    const ir_store& store = store_of(table);
    if (op.code() == reshape) {
        if (store.made_by(indices.id(), reshape) == nullptr) return {};
        indices = indices.defining_op().source(0);
    } else if (!lies_in_memory(table)) {
        return {};
    }
    ir::type shape = op.result().type();
    if (table.rank() > 2 || (table.rank() == 2 && (pixel_of(shape).inner != shape.rank - 1 ||
                                                   shape.extents[shape.rank - 1] != table.type().extents[1])))
        return {};
    if (table.rank() == 2) shape = without_axis(shape, shape.rank - 1);
    if (!shape.same_shape(indices.type())) return {};
    const ir::value counted = counted_from_end(indices, table.type().extents[0]);
    if (counted) indices = counted;
    // Narrow indices are clamped as they are.
    if (const ir::operation wide = indices.defining_op();
        wide && (wide.code() == cast || wide.code() == saturate)) {
        const element from = wide.source(0).element();
        if (!is_float(from) && from != element::boolean && (from != element::u64 || wide.code() == saturate))
            indices = wide.source(0);
    }
    return {table, indices, static_cast<bool>(counted)};
}

}  // namespace kiln::KILN_DETAIL
