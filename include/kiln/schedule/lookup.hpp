// A `take` from a table of numbers, of pixels or of rows is elementwise work on its indices, whatever their
// rank.
#pragma once

#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

struct table_lookup {
    ir::value table, indices;  // both null if the operation is no lookup
    bool counts_from_end = false;
    bool has_rows = false;  // that are too long to be pixels
    index column = none;    // if given, the one that is read of a matrix

    /// Whether the result's last axis is the table's.
    constexpr bool keeps_columns() const { return table.rank() == 2 && column == none; }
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

/// The `x` that `table` pads with a zero only if it is empty. A lookup reads an empty table so by itself.
constexpr ir::value without_spare_zero(ir::value table) {
    const ir::operation pad = table.defining_op();
    if (!pad || pad.code() != ir::opcode::shift || pad.attribute(0) != 0 || pad.attribute(1) != 0 ||
        pad.attribute(2) != static_cast<index>(ir::border_mode::constant) || pad.attribute(3) != 0)
        return table;
    const index n = pad.source(0).type().extents[0];
    if (ir::is_constant(n) || table.type().extents[0] != store_of(table).algebra().maximum(n, 1))
        return table;
    return pad.source(0);
}

/// The rows of a flattened image are its pixels, which are short even where only a call tells their channels.
constexpr bool has_long_rows(ir::value table) {
    if (table.rank() != 2 || !has_axis(large_axes(table.type()), 1)) return false;
    return ir::is_constant(table.type().extents[1]) ||
           store_of(table).made_by(table.id(), ir::opcode::reshape) == nullptr;
}

/// Narrow indices are clamped as they are.
constexpr ir::value without_widening(ir::value indices) {
    const ir::operation wide = indices.defining_op();
    if (!wide || (wide.code() != ir::opcode::cast && wide.code() != ir::opcode::saturate)) return indices;
    const element from = wide.source(0).element();
    const bool keeps_order = from != element::u64 || wide.code() == ir::opcode::saturate;
    return is_integer(from) && keeps_order ? wide.source(0) : indices;
}

/// A few indices need few of a computed table's entries. Many are quicker to look up in all of it, stored,
/// than to stage, unless each names a long row.
constexpr bool repays_storing(ir::value table, ir::value indices) {
    const index entries = table.type().extents[0], count = indices.type().extents[0];
    return !has_long_rows(table) && (!ir::is_constant(count) || count > most_staged_indices ||
                                     (ir::is_constant(entries) && count >= entries));
}

/// A column of a matrix that is in memory is read where it lies.
constexpr table_lookup with_column_in_place(table_lookup found) {
    const ir::operation column = made_by(found.table, ir::opcode::select);
    if (column && found.table.rank() == 1 && column.attribute(0) == 1 &&
        ir::is_constant(column.attribute(1)) && lies_in_memory(column.source(0)))
        found.table = column.source(0), found.column = column.attribute(1);
    return found;
}

/// Indices of rank 2 or more are traced as a `take` between two reshapes.
constexpr table_lookup lookup_of(ir::operation op, bool takes_rows = false) {
    using enum ir::opcode;
    if (op.code() != take && op.code() != reshape) return {};
    const ir::operation taken = op.code() == take ? op : op.source(0).defining_op();
    if (!taken || taken.code() != take || taken.attribute(0) != 0) return {};
    const ir::value table = without_spare_zero(taken.source(0));
    ir::value indices = taken.source(1);
    const ir_store& store = store_of(table);
    if (op.code() == reshape) {
        if (store.made_by(indices.id(), reshape) == nullptr) return {};
        indices = indices.defining_op().source(0);
    } else if (!lies_in_memory(table) && (takes_by_formula(taken) || !repays_storing(table, indices))) {
        return {};
    }
    ir::type shape = op.result().type();
    const bool has_rows = takes_rows && has_long_rows(table);
    if (table.rank() > 2 || (has_rows && takes_by_formula(taken))) return {};
    if (table.rank() == 2 && (shape.rank == 0 || shape.extents[shape.rank - 1] != table.type().extents[1] ||
                              (!has_rows && pixel_of(shape).inner != shape.rank - 1)))
        return {};
    if (table.rank() == 2) shape = without_axis(shape, shape.rank - 1);
    if (!shape.same_shape(indices.type())) return {};
    const ir::value counted = counted_from_end(indices, table.type().extents[0]);
    return with_column_in_place(
        {table, without_widening(counted ? counted : indices), static_cast<bool>(counted), has_rows});
}

/// Whether the instruction is known to give one number in every lane.
constexpr bool is_even(const list<instruction>& code, int id, int depth = 4) {
    const instruction& i = code[id];
    if (i.kind != instruction_kind::compute || depth == 0)
        return i.kind == instruction_kind::constant || i.kind == instruction_kind::uniform;
    for (const int source : i.sources)
        if (source != none && !is_even(code, source, depth - 1)) return false;
    return true;
}

/// The `x` of `x + k`, where `k` is the same in every lane. Else the instruction itself.
constexpr int without_even_terms(const list<instruction>& code, int id) {
    while (code[id].kind == instruction_kind::compute && code[id].code == ir::opcode::add &&
           is_even(code, code[id].sources[1]))
        id = code[id].sources[0];
    return id;
}

/// The bytes of a pixel that a lookup can read as one u32, or 0. Its channels must be known to be adjacent.
constexpr int bytes_in_word(const buffer& table, const coordinate& channel) {
    const ir::type& t = table.type;
    const bool is_dense = table.kind == buffer_kind::reshaped || table.kind == buffer_kind::table;
    if (!is_dense || t.rank != 2 || !is_integer(t.element) || !channel.is_fixed() ||
        has_axis(large_axes(t), 1))
        return 0;
    const index bytes = t.extents[1] * bytes_of(t.element);
    return bytes <= 4 ? static_cast<int>(bytes) : 0;
}

/// Appends `read`, a lookup of one channel, as a lookup of the whole pixel and a shift. Lowering shares equal
/// instructions, so the channels share the lookup.
constexpr int add_channel_of_word(list<instruction>& code, instruction read, int bytes, index channel) {
    constexpr element whole = element::u32;
    const element e = read.type;
    read.type = whole, read.bits = bytes;
    int last = code.push_back(read);
    if (channel > 0) {
        const int count = code.push_back(
            {.kind = instruction_kind::constant, .type = whole, .bits = 8 * channel * bytes_of(e)});
        last = code.push_back({.code = ir::opcode::shift_right,
                               .type = whole,
                               .source_type = whole,
                               .sources = {last, count, none}});
    }
    return code.push_back(
        {.code = ir::opcode::cast, .type = e, .source_type = whole, .sources = {last, none, none}});
}

}  // namespace kiln::KILN_DETAIL
