// An element of a `constant` that a stage reads at one position is known while compiling.
#pragma once

#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// Whether the instruction reads such an element, whose bytes it then leaves in `bits`.
constexpr bool reads_known_entry(const program_view& p, const stage& s, const instruction& i, word& bits) {
    if (i.kind != instruction_kind::uniform) return false;
    const stage_operand& o = p.operand(s, i.operand);
    const buffer& b = p.buffers[o.buffer];
    if (b.kind != buffer_kind::table) return false;
    index at = 0;
    for (int axis = 0; axis < b.type.rank; ++axis) {
        const coordinate& c = o.at[axis];
        if (!c.is_fixed() || c.offset < 0 || c.offset >= b.type.extents[axis]) return false;
        at = at * b.type.extents[axis] + c.offset;
    }
    const index bytes = bytes_of(b.type.element);
    const std::uint64_t all = p.tables[static_cast<int>(b.source + at * bytes / 8)];
    bits = static_cast<word>(all >> at * bytes % 8 * 8 & ~std::uint64_t{0} >> (64 - 8 * bytes));
    return true;
}

/// Integers that are constants can be narrowed, and make shifts and divisions cheaper. Floats stay operands,
/// so that loops which differ only in their weights are compiled once.
constexpr void fold_integer_entries(const program_view& p, const stage& s, list<instruction>& code) {
    for (int n = 0; n < code.count; ++n)
        if (word bits = 0; is_integer(code.items[n].type) && reads_known_entry(p, s, code.items[n], bits))
            code.items[n] = {.kind = instruction_kind::constant, .type = code.items[n].type, .bits = bits};
}

}  // namespace kiln::KILN_DETAIL
