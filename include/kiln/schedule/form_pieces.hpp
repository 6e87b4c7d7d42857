// The stages of a `concat`. Pieces of one shape are stores of one stage, so they share their work.
#pragma once

#include "kiln/schedule/form_routines.hpp"
#include "kiln/schedule/place_value.hpp"
#include "kiln/schedule/spread_over_pieces.hpp"

namespace kiln::KILN_DETAIL {

class piece_drafter : protected routine_drafter {
protected:
    using routine_drafter::routine_drafter;

    /// Mere copies have no work to share, and run better one at a time, unless they fill short rows.
    constexpr bool are_pieces_alike(ir::operation op) const {
        const ir::type t = op.result().type();
        bool gains = op.attribute(0) == t.rank - 1 && t.rank > 1 && op.operand_count() > most_channels &&
                     op.operand_count() <= most_parted_elements &&
                     t.extents[t.rank - 1] == op.operand_count();
        for (int i = 0; i < op.operand_count(); ++i) {
            if (!op.source(i).has_type_of(op.source(0))) return false;
            gains = gains || facts_.items[op.source(i).id()].cost > 1;
        }
        return gains && op.operand_count() <= most_shared_pieces;
    }

    static constexpr bool are_columns(ir::operation op) {
        for (int i = 0; i < op.operand_count(); ++i)
            if (has_axis(large_axes(op.source(i).type()), static_cast<int>(op.attribute(0)))) return false;
        return true;
    }

    /// Whether a tile can afford all of the joined axis.
    static constexpr bool is_short_concat(ir::operation op) {
        const index n = op.result().type().extents[op.attribute(0)];
        return ir::is_constant(n) && n <= longest_untiled_concat;
    }

    constexpr void produce_pieces(ir::operation op, int id, const draft_stage& whole, bool is_root,
                                  const demand_reader& reader) {
        const auto axis = static_cast<int>(op.attribute(0));
        const int root = whole.header.follows[axis];
        // Each piece is then dense, as channels that are stacked last. Long rows stay rows.
        const ir::type t = op.result().type();
        const bool joins_long_rows =
            (large_axes(t) >> axis) == 1 && !are_columns(op) && !is_parted(t.extents[axis]);
        if (program_.buffers[id].is_plain_tile() && !joins_long_rows) program_.buffers[id].axis = axis;
        const bool are_joint = are_pieces_alike(op) && (is_root || root == none);
        if (are_joint && is_root) {
            sweep& w = draft_.sweeps[whole.header.sweep].header;
            cover(w, op.source(0).type());
            w.writes_elsewhere = true;
        }

        store_pieces(op, id, whole, reader, identity_map(t.rank), are_joint);
    }

private:
    /// A piece that is itself a `concat` of long rows needs no buffer of its own.
    constexpr bool is_nested(ir::value piece) const {
        const ir::operation op = made_by(piece, ir::opcode::concat);
        return op && piece.has_one_use() && !facts_[piece.id()].is_whole &&
               has_long_pieces(piece.type(), op.attribute(0));
    }

    /// `place` leads from the indices of `op` to those of the buffer.
    constexpr void store_pieces(ir::operation op, int id, const draft_stage& whole,
                                const demand_reader& reader, const index_map& place, bool are_joint) {
        const auto axis = static_cast<int>(op.attribute(0));
        if (const int root = whole.header.follows[axis]; root != none && !are_joint) {
            sweep& w = draft_.sweeps[whole.header.sweep].header;
            w.haloed |= only_axis(root), w.uneven |= only_axis(root);
        }
        index start = 0;
        for (int i = 0, stage = none; i < op.operand_count(); ++i) {
            const ir::value piece = op.source(i);
            index_map map = place;
            if (are_joint && piece.type().extents[axis] == 1) map.at[axis] = {};
            composer_.push_affine(map.at[axis], 1, start);
            start = store_.algebra().add(start, piece.type().extents[axis]);
            draft_stage s = whole;
            s.trend[axis] = reader.trend_after(s.trend[axis], map.at[axis]);
            if (!are_joint && is_nested(piece)) {
                store_pieces(piece.defining_op(), id, s, reader, map, false);
                continue;
            }
            if (stage == none || !are_joint) stage = add_stage(s, piece.type());
            add_store(stage, add_demand(piece, stage, {identity_map(piece.rank())}), id, map);
        }
    }
};

}  // namespace kiln::KILN_DETAIL
