// Lookups of two neighbouring bytes, as in a bilinear sample of a grey image, read both with one load.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/launch/array_layout.hpp"

namespace kiln::KILN_DETAIL {

/// Two joined lookups of bytes are such a pair. Both have the first's index, and the second's channel is 1.
constexpr bool is_paired_lookup(const instruction& i) { return i.joined > 0 && bytes_of(i.type) == 1; }

/// The later lookup of the entry after that of instruction `first`, or none.
constexpr int lookup_of_next_byte(const known_layouts& known, const stage& s, const list<instruction>& code,
                                  int first) {
    const instruction& own = code.items[first];
    if (own.kind != instruction_kind::look_up || !is_integer(own.type) || bytes_of(own.type) != 1 ||
        own.source_type != element::i32 || own.is_even || own.counts_from_end || own.bits != 0)
        return none;
    const int table = known.p.operand(s, own.operand).buffer;
    if (known.p.buffers[table].type.rank != 1 || known.stride(table, 0) != 1) return none;
    for (int n = first + 1; n < code.count; ++n) {
        const instruction& i = code.items[n];
        if (i.kind != own.kind || i.counts_from_end || i.bits != 0 ||
            known.p.operand(s, i.operand).buffer != table)
            continue;
        const instruction& sum = code.items[i.sources[0]];
        if (sum.kind == instruction_kind::compute && sum.code == ir::opcode::add &&
            sum.sources[0] == own.sources[0] &&
            code.items[sum.sources[1]].kind == instruction_kind::constant &&
            code.items[sum.sources[1]].bits == 1)
            return n;
    }
    return none;
}

/// The sources in `code` are still instructions.
constexpr void pair_lookups(const known_layouts& known, const stage& s, list<instruction>& code) {
    int first = 0;
    while (first < code.count && lookup_of_next_byte(known, s, code, first) == none) ++first;
    if (first == code.count) return;
    list<instruction> paired;
    list<int> moved(code.count, none);
    for (int n = 0; n < code.count; ++n) {
        if (moved.items[n] != none) continue;
        instruction own = with_moved_sources(code.items[n], moved);
        const int next = lookup_of_next_byte(known, s, code, n);
        const bool is_pair = next != none && moved.items[next] == none;
        if (is_pair) own.joined = 2;
        moved.items[n] = paired.push_back(own);
        if (is_pair) own.channel = 1, moved.items[next] = paired.push_back(own);
    }
    code = paired;
}

}  // namespace kiln::KILN_DETAIL
