// A reduction along the axis of a `concat` joins the reductions of its pieces, which then need no buffer.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

/// The `concat` that the reduction alone reads, perhaps through a cast, if it reduces that axis. Pixels are
/// joined in registers anyway.
constexpr ir::operation reduced_concat(ir::operation reduction) {
    ir::value terms = reduction.source(0);
    if (const ir::operation cast = made_by(terms, ir::opcode::cast); cast && terms.has_one_use())
        terms = cast.source(0);
    const ir::operation concat = made_by(terms, ir::opcode::concat);
    if (!concat || !terms.has_one_use() || concat.operand_count() > most_reduced_pieces ||
        multiplies_terms(reduction.code()))
        return {};
    const axis_set reduced = static_cast<axis_set>(reduction.attribute(0)) & ~pixel_of(terms.type()).axes();
    return has_axis(reduced, static_cast<int>(concat.attribute(0))) ? concat : ir::operation();
}

/// Returns the reductions that take its place, or none if it stays.
constexpr list<ir::operation> reduce_pieces(ir::operation op) {
    list<ir::operation> made;
    const ir::operation concat = reduced_concat(op);
    if (!concat) return made;
    const ir::builder before(op);
    const ir::type whole = op.source(0).type(), result = op.result().type();
    const auto axis = static_cast<int>(concat.attribute(0));
    ir::value total;
    for (int i = 0; i < concat.operand_count(); ++i) {
        ir::value piece = concat.source(i);
        if (piece.element() != whole.element)
            piece = before.make(ir::opcode::cast, {piece}, with_element(piece.type(), whole.element));
        // The other extents are equal, but may have different names.
        if (const ir::type t = with_extent(whole, axis, piece.type().extents[axis]); piece.type() != t)
            piece = before.make(ir::opcode::broadcast, {piece}, t);
        const ir::value own = before.make(op.code(), {piece}, result, {op.attribute(0)});
        made.push_back(own.defining_op());
        total = i == 0 ? own : before.make(step_of(op.code()), {total, own}, result);
    }
    const ir::operation terms = op.source(0).defining_op();
    ir::replace(op, {total});
    erase_if_unused(terms, 2);
    return made;
}

}  // namespace kiln::KILN_DETAIL
