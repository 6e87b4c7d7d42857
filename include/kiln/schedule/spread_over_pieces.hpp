// A result that is a little elementwise work on a `concat` becomes a `concat` of that work on each piece. The
// pieces are then written straight to the output, and not through a tile.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

/// Short rows are joined in registers, and need no help.
constexpr bool has_long_pieces(const ir::type& t, index axis) {
    return !is_parted(t.extents[axis]) || large_axes(t) >> axis > 1;
}

class piece_spreader {
public:
    /// It comes after products are fused, so the pieces round as the whole would.
    constexpr explicit piece_spreader(ir::operation ret)
        : ret_(ret), before_(ret), sizes_(store_of(ret).algebra()), whole_(ret.source(0).type()) {}

    constexpr void spread() {
        if (ret_.operand_count() > 1 || !find_path(ret_.source(0), most_spread_operations) ||
            path_.size() < 2)
            return;
        const ir::operation concat = path_[0].defining_op();
        axis_ = static_cast<int>(concat.attribute(0));
        // A `concat` of one element is broadcast, so that piece counts `all` times. Otherwise each counts
        // once.
        const index all = whole_.extents[axis_], own = path_[0].type().extents[axis_];
        const index times =
            own == all ? 1
                       : sizes_.subtract(all, sizes_.multiply(sizes_.not_one(own), sizes_.subtract(all, 1)));
        list<ir::value> pieces;
        for (int i = 0; i < concat.operand_count(); ++i) {
            start_ = sizes_.add(start_, length_);
            length_ = sizes_.multiply(concat.source(i).type().extents[axis_], times);
            ir::value piece = widened(concat.source(i), axis_, length_);
            for (int step = 1; step < path_.size(); ++step) piece = repeated_on(piece, step);
            pieces.push_back(piece);
        }
        ret_.operand(0).set_source(before_.make(concat.code(), pieces, whole_, {axis_}));
        erase_if_unused(path_.back().defining_op(), path_.size());
    }

private:
    /// Lists the values from a `concat` up to `v`. Each is used only for the next.
    constexpr bool find_path(ir::value v, int steps) {
        const ir::operation op = v.defining_op();
        if (!op || !v.has_one_use() || v.rank() != whole_.rank) return false;
        bool is_found = op.code() == ir::opcode::concat && op.operand_count() <= most_spread_pieces &&
                        has_long_pieces(v.type(), op.attribute(0));
        for (int i = 0; i < op.operand_count() && !is_found && steps > 0 && ir::is_pointwise(op.code()); ++i)
            is_found = find_path(op.source(i), steps - 1);
        if (is_found) path_.push_back(v);
        return is_found;
    }

    constexpr ir::value widened(ir::value v, int axis, index extent) const {
        if (v.type().extents[axis] == extent) return v;
        return before_.make(ir::opcode::broadcast, {v}, with_extent(v.type(), axis, extent));
    }

    constexpr ir::value part_of(ir::value v) const {
        const int axis = axis_ - (whole_.rank - v.rank());
        if (axis < 0 || v.type().extents[axis] == 1) return v;
        return before_.make(ir::opcode::slice, {widened(v, axis, whole_.extents[axis_])},
                            with_extent(v.type(), axis, length_), {axis, start_, 1});
    }

    constexpr ir::value repeated_on(ir::value piece, int step) const {
        const ir::operation op = path_[step].defining_op();
        list<ir::value> operands;
        for (int i = 0; i < op.operand_count(); ++i)
            operands.push_back(op.source(i) == path_[step - 1] ? piece : part_of(op.source(i)));
        return make_like(before_, op, operands, with_extent(op.result().type(), axis_, length_));
    }

    ir::operation ret_;
    ir::builder before_;
    size_algebra sizes_;
    ir::type whole_;
    list<ir::value> path_;
    int axis_ = none;
    index start_ = 0, length_ = 0;  // of the present piece
};

}  // namespace kiln::KILN_DETAIL
