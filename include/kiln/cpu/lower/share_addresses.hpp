// A stencil's loads that lie a constant distance apart, as a filter's weights do, take one address. Each of
// their own would have to be placed, moved and kept in a register. So would a pitch that is a constant.
#pragma once

#include "kiln/cpu/lower/choose_access.hpp"

namespace kiln::KILN_DETAIL {

/// Whether the types show that no call copies the load.
constexpr bool stays_in_place(const known_layouts& known, const stage& s, const stage_operand& o,
                              const loop_operand& reach, int column) {
    const buffer& b = known.p.buffers[o.buffer];
    if (b.kind != buffer_kind::input || is_uneven(known.p, o) || reach.channels > 1) return false;
    if (reach.how != access::dense) return reach.how == access::scalar;
    for (int axis = 0; axis < b.type.rank; ++axis)
        if (const coordinate& c = o.at[axis]; c.axis == column)
            return c.chain == none && !may_broadcast(s, c, b.type.extents[axis]) &&
                   b.type.extents[axis] != 1 && reach.step == 1 &&
                   known.stride(o.buffer, axis) == reach.bytes();
    return false;
}

/// From one position to the other, or `endless` unless that is the same at every index. Both are affine.
constexpr index positions_between(const program_view& p, const coordinate& from, const coordinate& to) {
    const auto step_of = [&](const coordinate& c) {
        return c.chain == none ? index_step{.a = 1} : p.steps[c.chain];
    };
    const index_step a = step_of(from), b = step_of(to);
    if (from.axis != to.axis || a.a != b.a || !ir::is_constant(a.b) || !ir::is_constant(b.b) ||
        (a.a != 1 && from.offset != to.offset))
        return endless;
    return b.b - a.b + to.offset - from.offset;
}

/// Whether no call has an extent of 1 there, along which every position would be the same element.
constexpr bool is_never_one(const program_view& p, index extent) {
    if (ir::is_constant(extent)) return extent > 1;
    for (const size_check& check : p.checks)
        if (check.test == relation::at_most && check.b == extent && check.a > 1) return true;
    return false;
}

/// The bytes from one load to another of its buffer, or `endless` unless the types settle that.
constexpr index distance_between(const known_layouts& known, const stage_operand& from,
                                 const stage_operand& to) {
    index distance = 0;
    for (int axis = 0; axis < known.p.buffers[from.buffer].type.rank; ++axis) {
        if (from.at[axis] == to.at[axis]) continue;
        const index stride = known.stride(from.buffer, axis),
                    apart = positions_between(known.p, from.at[axis], to.at[axis]);
        if (stride == dynamic || !is_never_one(known.p, known.p.buffers[from.buffer].type.extents[axis]) ||
            distance_from_zero(stride) > INT32_MAX || distance_from_zero(apart) > INT32_MAX / max_rank)
            return endless;
        distance += apart * stride;
    }
    return distance;
}

/// The bytes from a load's row to its next, or `dynamic` unless the types settle that. A nest that `peels`
/// may take its rows a phase at a time.
constexpr index pitch_of(const known_layouts& known, const stage_operand& o, int row, bool peels) {
    if (row == none) return dynamic;
    const ir::type& t = known.p.buffers[o.buffer].type;
    for (int axis = 0; axis < t.rank; ++axis)
        if (o.at[axis].axis == row)
            return !peels && o.at[axis].chain == none && is_never_one(known.p, t.extents[axis])
                       ? known.stride(o.buffer, axis)
                       : dynamic;
    return 0;
}

/// A load that is prefetched keeps its own address, for its own distance ahead.
constexpr void share_addresses(const known_layouts& known, const stage& s, const nest& n, const loop& l,
                               list<loop_operand>& operands) {
    if (!s.is_stencil || n.channel_axis != none || s.loads > most_compared_loads) return;
    list<int> leaders;
    for (const bool is_prefetched : {true, false})
        for (int k = 0; k < s.loads; ++k) {
            const stage_operand& o = known.p.operand(s, k);
            loop_operand& own = operands[k];
            if (own.is_prefetched != is_prefetched ||
                !stays_in_place(known, s, o, own, n.axes[l.column_level()]))
                continue;
            own.pitch = pitch_of(known, o, n.axes[l.row_level()], n.peels());
            for (int i = 0; i < leaders.size() && !is_prefetched && own.follows == none; ++i)
                if (const stage_operand& leader = known.p.operand(s, leaders[i]); leader.buffer == o.buffer)
                    if (const index distance = distance_between(known, leader, o); distance != endless)
                        own.follows = leaders[i], own.distance = distance;
            if (own.follows == none) leaders.push_back(k);
        }
}

}  // namespace kiln::KILN_DETAIL
