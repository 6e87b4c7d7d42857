// How a body holds its bools, and shows the choices that they make to the C++ compiler.
#pragma once

#include "kiln/cpu/lower/nest.hpp"

namespace kiln::KILN_DETAIL {

/// g++ 12 distributes work over the arms of nested choices, in a time that doubles with each. So it is not
/// shown more than a few in a row.
constexpr void hide_long_choices(list<instruction>& code) {
    constexpr int longest = 4;
    int choices = 0;
    for (int n = 0; n < code.count; ++n) choices += code.items[n].code == ir::opcode::where ? 1 : 0;
    if (choices <= 2 * longest) return;
    list<int> depths(code.count);
    for (int n = 0; n < code.count; ++n) {
        instruction& i = code.items[n];
        index depth = 0;
        for (int k = 0; k < 3 && i.sources[k] != none; ++k)
            depth = greater_of(depth, depths.items[i.sources[k]]);
        if (i.code == ir::opcode::where && i.type != element::boolean) i.is_hidden = ++depth >= longest;
        depths.items[n] = i.is_hidden ? 0 : static_cast<int>(depth);
    }
}

/// Bools are masks of one width. This is the one that the comparisons and choices have to convert least.
constexpr int cheapest_mask_bytes(const list<instruction>& code) {
    int uses[9] = {};
    for (int n = 0; n < code.count; ++n) {
        const instruction& i = code.items[n];
        const bool gives = i.type == element::boolean;
        if (i.kind != instruction_kind::compute)
            uses[1] += gives ? 1 : 0;
        else if (gives != (i.source_type == element::boolean || i.code == ir::opcode::where))
            ++uses[bytes_of(gives ? i.source_type : i.type)];
    }
    int best = 1;
    for (index bytes = 1, least = endless; bytes <= 8; bytes *= 2) {
        index cost = 0;
        for (index other = 1; other <= 8; other *= 2) cost += uses[other] * distance_from_zero(other - bytes);
        if (cost < least) least = cost, best = static_cast<int>(bytes);
    }
    return best;
}

}  // namespace kiln::KILN_DETAIL
