// NumPy's stencils add slices such as `x[i : n - 7 + i]`. Their lengths have different symbols, since a stop
// that turns out negative counts from the end. Yet none is ever stretched to another's length, so they can be
// taps of one operand.
#pragma once

#include "kiln/schedule/index_formula.hpp"

namespace kiln::KILN_DETAIL {

/// A length that is `usual` unless that is negative. It is then 0, or else `usual + axis` if that is more.
struct slice_length {
    size_algebra::offset_size usual;
    index axis = 0;
};

constexpr slice_length length_behind(const list<size_node>& nodes, const size_algebra& sizes, index extent) {
    const size_node& whole = nodes.items[position_of(extent)];
    if (whole.kind != size_kind::integer || whole.op != ir::opcode::maximum || whole.b != 0)
        return {sizes.with_offset(extent)};
    const size_algebra::offset_size span = sizes.with_offset(whole.a);
    const size_node& stop = nodes.items[position_of(span.base)];
    if (stop.kind != size_kind::from_end || span.offset > 0 || !is_small(span.offset)) return {span};
    const size_algebra::offset_size given = sizes.with_offset(stop.a);
    return is_small(given.offset) ? slice_length{{given.base, given.offset + span.offset}, stop.b}
                                  : slice_length{span};
}

/// Whether the extent `from` may be 1 in a call where `to`, which it broadcasts to, is more.
constexpr bool may_stretch(const list<size_node>& nodes, const size_algebra& sizes, index from, index to) {
    if (from == to) return false;
    if (ir::is_constant(from) || ir::is_constant(to)) return true;
    slice_length common = length_behind(nodes, sizes, sizes.last_member(from));
    for (index rest : {from, to})
        for (; rest != 1; rest = sizes.other_members(rest)) {
            const slice_length own = length_behind(nodes, sizes, sizes.last_member(rest));
            if (common.axis == 0) common.axis = own.axis;
            if (own.usual != common.usual || (own.axis != 0 && own.axis != common.axis)) return true;
        }
    return false;
}

}  // namespace kiln::KILN_DETAIL
