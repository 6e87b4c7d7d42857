#pragma once

#include "kiln/cpu/lower/nest.hpp"

namespace kiln::KILN_DETAIL {

/// The least type in which `exact_terms` of `term` can be added.
constexpr element summing_type(element term, bool fills_words) {
    if (bytes_of(term) == 2 || fills_words) return element::i32;
    return term == element::i8 ? element::i16 : element::u16;
}

/// Sums of narrow integers are 64 bits wide, but a block's fit in 16 or 32. Gives each such total, and the
/// instructions that add to it, that type. Lanes that run along the terms are added together in it too. The
/// sources in `code` are still instructions.
constexpr void narrow_totals(list<instruction>& code, list<loop_total>& totals, loop_form form) {
    const auto is_widened = [](const instruction& i) {
        return i.kind == instruction_kind::compute && i.code == ir::opcode::cast && !is_float(i.type) &&
               bytes_of(i.type) == 8 && !is_float(i.source_type) && bytes_of(i.source_type) <= 2;
    };
    list<int> uses(code.count);
    bool fills_words = false;  // so 16 bits would be no quicker
    for (const instruction& i : code) {
        for (const int source : i.sources)
            if (source != none) ++uses.items[source];
        fills_words = fills_words || bytes_of(i.type) == 4;
    }
    for (instruction& carry : code) {
        if (carry.kind != instruction_kind::carry) continue;
        instruction& sum = code.items[carry.sources[0]];
        if (sum.code != ir::opcode::add || uses.items[carry.sources[0]] > 1) continue;
        instruction& term = code.items[sum.sources[1]];
        if (!is_widened(term) || uses.items[sum.sources[1]] > 1) continue;
        const bool adds_lanes = form == loop_form::along && term.source_type != element::boolean;
        const element e = summing_type(term.source_type, fills_words || adds_lanes);
        term.may_mix_lanes = adds_lanes && term.source_type == element::u8 && !fills_words;
        totals[carry.operand].step_type = term.type = code.items[sum.sources[0]].type = e;
        sum.type = sum.source_type = carry.type = carry.source_type = e;
    }
}

/// Within a block, the position of an extreme along one axis needs no more bits than the extreme has, or 16.
constexpr void narrow_positions(const program_view& p, const stage& s, list<instruction>& code,
                                list<loop_total>& totals) {
    if (count_axes(long_axes(s.loop) & s.reduced) != 1) return;
    for (int n = 0, count = code.count; n < count; ++n) {
        instruction& carry = code.items[n];
        if (carry.kind != instruction_kind::carry || totals[carry.operand].value.ranked_by == none) continue;
        instruction& choice = code.items[carry.sources[0]];
        instruction& position = code.items[choice.sources[2]];
        const int bytes = bytes_of(totals[totals[carry.operand].value.ranked_by].step_type);
        if (bytes == 8 || position.kind != instruction_kind::load) continue;
        const stage_operand& o = p.operand(s, position.operand);
        if (p.buffers[o.buffer].kind != buffer_kind::positions || o.at[0].chain != none ||
            o.at[0].offset != 0)
            continue;
        int uses = 0;
        for (const instruction& i : code)
            for (const int source : i.sources) uses += source == choice.sources[2] ? 1 : 0;
        if (uses > 1) continue;
        const element e = bytes == 4 ? element::i32 : element::i16;
        totals[carry.operand].step_type = position.type = code.items[choice.sources[1]].type = e;
        choice.type = choice.source_type = carry.type = carry.source_type = e;
        totals[carry.operand].origin = position.operand, position.is_from_block = true;
    }
}

}  // namespace kiln::KILN_DETAIL
