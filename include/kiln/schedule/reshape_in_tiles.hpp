// Whether the source of a `reshape` can be computed a tile at a time, in the sweep that reads it.
#pragma once

#include "kiln/ir/operation.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// The first axis on which the two shapes may differ.
constexpr int parting_axis(const ir::type& a, const ir::type& b) {
    int axis = 0;
    while (axis < a.rank && axis < b.rank && a.extents[axis] == b.extents[axis]) ++axis;
    return axis;
}

/// Whether a tile is likely to afford all of the later axes. Up to `most_unknown` may have run-time extents.
constexpr bool has_modest_rows(const ir::type& t, int axis, int most_unknown) {
    constexpr index most_elements = 64 * 1024, usual_extent = 256;
    index elements = 1;
    int unknown = 0;
    while (++axis < t.rank && elements <= most_elements) {
        unknown += ir::is_constant(t.extents[axis]) ? 0 : 1;
        elements *=
            ir::is_constant(t.extents[axis]) ? lesser_of(t.extents[axis], most_elements + 1) : usual_extent;
    }
    return elements <= most_elements && unknown <= most_unknown;
}

/// A source that follows a reduction already has large tiles, so its rows may be planes. A reshape that is
/// only returned needs no tile, since the output can hold its source.
constexpr bool suits_tiles(ir::operation op, bool follows_reduction) {
    using enum ir::opcode;
    const ir::value source = op.source(0), result = op.result();
    if (source.is_argument() || !source.has_one_use() ||
        (result.has_one_use() && (*result.users().begin()).code() == ret))
        return false;
    const ir::opcode code = source.defining_op().code();
    if (!ir::is_pointwise(code) && code != concat && (code < transpose || code > repeat)) return false;
    const int axis = parting_axis(source.type(), result.type()), most_unknown = follows_reduction ? 2 : 1;
    return has_modest_rows(source.type(), axis, most_unknown) &&
           has_modest_rows(result.type(), axis, most_unknown);
}

}  // namespace kiln::KILN_DETAIL
