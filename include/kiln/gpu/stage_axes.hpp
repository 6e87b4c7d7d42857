// How a stage lies across a block's threads, as far as the schedule alone decides that. The source and the
// launch both ask here, so they agree.
#pragma once

#include "kiln/gpu/tuning.hpp"

namespace kiln::KILN_DETAIL::offload {

constexpr axis_set kept_axes(const stage& s) { return long_axes(s.loop) & ~s.reduced; }
constexpr axis_set summed_axes(const stage& s) { return long_axes(s.loop) & s.reduced; }
constexpr bool is_running_sum(const stage& s) { return s.kind == stage_kind::scan && !s.is_recurrence; }

constexpr element element_at(const program_view& p, const stage& s, int k) {
    return p.buffers[p.operand(s, k).buffer].type.element;
}

/// The loop axis along which the operand's elements are likely to be closest, or none.
constexpr int axis_along_memory(const program_view& p, const stage& s, const stage_operand& o) {
    const buffer& b = p.buffers[o.buffer];
    for (int axis = b.type.rank - (b.kind == buffer_kind::windows ? 2 : 1); axis >= 0; --axis)
        if ((axis_or_none(o.at[axis].axis) & long_axes(s.loop)) != 0) return o.at[axis].axis;
    return none;
}

/// Neighbouring threads take neighbouring indices of this axis: a map's stores and a reduction's loads are
/// then coalesced.
constexpr int inner_axis(const program_view& p, const stage& s) {
    if (s.kind == stage_kind::map || s.is_recurrence) return last_axis(kept_axes(s));
    const axis_set all = long_axes(s.loop);
    for (int k = 0; k < s.loads; ++k)
        if (const stage_operand& o = p.operand(s, k); (all & ~axes_covered(o)) == 0)
            return axis_along_memory(p, s, o);
    return last_axis(all);
}

constexpr bool has_border(const program_view& p, int chain, ir::border_mode mode) {
    for (; chain != none; chain = p.steps[chain].previous)
        if (p.steps[chain].kind == step_kind::border && p.steps[chain].mode == mode) return true;
    return false;
}

/// Whether the elements are in a device's memory, and not among a kernel's numbers.
constexpr bool has_address(const program_view& p, int id) {
    const buffer_kind kind = p.buffers[p.base_of(id)].kind;
    return kind != buffer_kind::size && kind != buffer_kind::positions;
}

/// Whether operand `k` moves along `inner` on its last axis alone, so that one access may take several.
constexpr bool is_wide(const program_view& p, const stage& s, int k, int inner) {
    const stage_operand& o = p.operand(s, k);
    const ir::type& t = p.buffers[o.buffer].type;
    if (t.rank == 0 || o.is_table || o.pixel.inner != none || !has_address(p, o.buffer)) return false;
    for (int axis = 0; axis + 1 < t.rank; ++axis)
        if (o.at[axis].axis == inner || has_border(p, o.at[axis].chain, ir::border_mode::constant))
            return false;
    return t.extents[t.rank - 1] != 1 && o.at[t.rank - 1].axis == inner && o.at[t.rank - 1].chain == none;
}

/// A bit for each operand that has a wide form.
constexpr std::uint64_t wide_operands(const program_view& p, const stage& s) {
    if (s.kind > stage_kind::reduce || s.is_stencil || s.is_product ||
        s.instructions > most_wide_instructions || s.loads + s.stores > most_wide_operands)
        return 0;
    const int inner = inner_axis(p, s);
    if (inner == none || (s.kind == stage_kind::reduce && !has_axis(s.reduced, inner))) return 0;
    if (ir::is_constant(s.loop.extents[inner]) && s.loop.extents[inner] < least_wide_row) return 0;
    std::uint64_t wide = 0;
    for (int k = 0; k < s.loads + s.stores; ++k)
        if (is_wide(p, s, k, inner)) wide |= std::uint64_t{1} << k;
    return wide;
}

constexpr bool has_bit(std::uint64_t bits, int k) { return k < 64 && (bits >> k & 1) != 0; }

/// A product's axes. The result's last is among the columns, so that stores are coalesced.
struct product_axes {
    int left = 0, right = 1;  // operands
    axis_set rows, columns, batch;

    constexpr product_axes(const program_view& p, const stage& s) {
        const axis_set kept = kept_axes(s);
        axis_set own[2] = {axes_covered(p.operand(s, 0)), axes_covered(p.operand(s, 1))};
        if (last_axis(kept & own[0] & ~own[1]) > last_axis(kept & own[1] & ~own[0])) left = 1, right = 0;
        rows = kept & own[left] & ~own[right], columns = kept & own[right] & ~own[left];
        batch = kept & ~rows & ~columns;
    }
};

/// The shared memory through which a stage's threads exchange totals or factors.
constexpr index exchanged_bytes(const program_view& p, const stage& s) {
    if (s.is_recurrence) return 0;
    if (s.is_product) return 2 * product_depth * (product_side + 1) * bytes_of(s.loop.element);
    if (s.kind == stage_kind::routine) return block_threads * bytes_of(s.loop.element);
    index bytes = 0;
    for (int c = 0; c < s.carried; ++c)
        bytes += block_threads * bytes_of(p.carried[s.first_carried + c].type);
    return bytes;
}

}  // namespace kiln::KILN_DETAIL::offload
