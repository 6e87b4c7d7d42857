// A result that is padded with a constant becomes a `concat` of the margins and its source. That is then
// computed straight into the output, and no border has to be peeled. So do padded channels, which then stay
// in registers.
#pragma once

#include "kiln/schedule/pixel.hpp"
#include "kiln/schedule/spread_over_pieces.hpp"

namespace kiln::KILN_DETAIL {

/// The constant widths of a pad. Both are 0 for any other value.
struct margins {
    ir::operation op;
    index before = 0, after = 0;

    constexpr margins() = default;
    constexpr explicit margins(ir::value v) : op(made_by(v, ir::opcode::shift)) {
        if (!op || op.attribute(2) != static_cast<index>(ir::border_mode::constant)) return;
        const index axis = op.attribute(0), offset = op.attribute(1);
        const size_algebra sizes = store_of(op).algebra();
        const auto padded = sizes.with_offset(v.type().extents[axis]),
                   inner = sizes.with_offset(op.source(0).type().extents[axis]);
        if (ir::is_constant(offset) && offset <= 0 && padded.base == inner.base &&
            padded.offset - inner.offset >= -offset)
            before = -offset, after = padded.offset - inner.offset + offset;
    }

    constexpr bool exist() const { return before + after > 0; }
};

constexpr void join_margins(const margins& widths) {
    const ir::operation pad = widths.op;
    const ir::builder before(pad);
    const ir::type whole = pad.result().type();
    const int axis = static_cast<int>(pad.attribute(0));
    const ir::value fill = before.make(ir::opcode::constant, {}, ir::type(whole.element), {pad.attribute(3)});
    const auto margin = [&](index width) {
        return before.make(ir::opcode::broadcast, {fill}, with_extent(whole, axis, width));
    };
    list<ir::value> pieces;
    if (widths.before > 0) pieces.push_back(margin(widths.before));
    pieces.push_back(pad.source(0));
    if (widths.after > 0) pieces.push_back(margin(widths.after));
    ir::replace(pad, {before.make(ir::opcode::concat, pieces, whole, {axis})});
}

constexpr void frame_channels(ir::operation shift) {
    if (const margins pad(shift.result()); pad.exist() &&
                                           pixel_of(shift.result().type()).inner == shift.attribute(0) &&
                                           shift.source(0).type().extents[shift.attribute(0)] > 0)
        join_margins(pad);
}

/// A long axis outside the pads may be a batch of short rows or small planes, which are better as cells.
constexpr void frame_result(ir::value result) {
    list<margins> pads;
    axis_set padded = 0;
    for (margins pad(result); pad.exist(); pad = margins(pad.op.source(0))) {
        if (!pad.op.result().has_one_use() || !has_long_pieces(pad.op.result().type(), pad.op.attribute(0)))
            break;
        pads.push_back(pad);
        padded |= only_axis(static_cast<int>(pad.op.attribute(0)));
    }
    if (padded == 0 || (long_axes(result.type()) & ~padded & (only_axis(last_axis(padded)) - 1)) != 0) return;
    for (const margins& pad : pads) join_margins(pad);
}

}  // namespace kiln::KILN_DETAIL
