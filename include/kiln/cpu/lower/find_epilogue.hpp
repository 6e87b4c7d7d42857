#pragma once

#include "kiln/cpu/lower/choose_access.hpp"
#include "kiln/launch/product_scratch.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool is_at_own_index(const ir::type& t, const stage& s, const stage_operand& o) {
    for (int axis = 0; axis < t.rank; ++axis)
        if (o.at[axis] != coordinate{t.extents[axis] == 1 ? none : axis} ||
            (t.extents[axis] == 1) != (s.loop.extents[axis] == 1))
            return false;
    return t.rank == s.loop.rank;
}

/// Whether the nest's narrow step can take a product's accumulators as they are.
constexpr bool suits_accumulators(const nests& made, const stage& s, int id, element sums) {
    const nest& n = made.nests[id];
    const loop& l = made.loop_of(id);
    for (int k = 0; k < l.operands(); ++k)
        if (const loop_operand& o = made.operand(l, k);
            o.how == access::spaced || o.how == access::rows || o.channels > 1 || o.repeats > 1)
            return false;
    // A short, constant row may have fewer lanes than a vector. The answer must be the same for every
    // instruction set.
    const int column = n.axes[l.column_level()];
    const index columns = column == none ? 1 : s.loop.extents[column];
    if (ir::is_constant(columns) && columns < line_bytes / bytes_of(sums)) return false;
    return l.form == loop_form::map && n.conforms != conformity::never && !n.pins_rows && n.limited == 0 &&
           l.widest_bytes == bytes_of(sums);
}

/// Pairs a product with the elementwise stage that alone reads it, such as a bias and an activation.
constexpr void find_epilogue(const program_view& p, int product, nests& made) {
    const stage& s = p.stages[product];
    // The sums of narrow factors end as narrow results, which a loop of their own writes in whole vectors.
    if (has_narrow_factors(p, s)) return;
    const sweep& w = p.sweeps[s.sweep];
    const int sums = p.operand(s, s.loads).buffer;
    const ir::type& t = p.buffers[sums].type;
    int reader = none, load = none, reads = 0;
    for (int i = product + 1; i < w.first_stage + w.stages; ++i)
        for (int k = 0; k < p.stages[i].loads; ++k)
            if (p.base_of(p.operand(p.stages[i], k).buffer) == sums) reader = i, load = k, ++reads;
    if (p.buffers[sums].kind != buffer_kind::tile || reads != 1) return;
    const stage& after = p.stages[reader];
    lowered_stage& lowered = made.stages[reader];
    if (after.kind != stage_kind::map || lowered.product != none || p.operand(after, load).buffer != sums ||
        !is_at_own_index(t, after, p.operand(after, load)) ||
        !suits_accumulators(made, after, lowered.first_nest, t.element))
        return;
    lowered.product = product, lowered.sums = load;
    made.stages[product].epilogue = reader;
}

}  // namespace kiln::KILN_DETAIL
