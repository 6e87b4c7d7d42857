// Each element of a `while_loop`'s condition owns a part of the state. It also owns the elements of the step
// that lead to that part alone, and those do not matter once it is false.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/ir/module.hpp"

namespace kiln::KILN_DETAIL {

/// Finds, for each value of a step, the axes that stand for the condition's long ones, in their order.
class element_owners {
public:
    constexpr explicit element_owners(ir::operation end)
        : end_(end), condition_(end.source(1)), axes_(store_of(end).values.count, unreached) {
        const axis_set own = long_axes(condition_.type());
        for (int i = 3; i < end.operand_count(); i += 2)
            reach(end.source(i), own << (end.source(i).rank() - condition_.rank()));
        if (own != 0) walk();
    }

    /// Leaves out all uses but those as an index, which alone bear on a check.
    constexpr void keep_to_indices() {
        const list<index_use> uses = index_uses_;
        for (int& axes : axes_) axes = unreached;
        for (const index_use& use : uses) reach(use.places, use.axes);
        if (!uses.empty()) walk();
    }

    /// None if the elements of `v` are shared.
    constexpr axis_set owned_axes(ir::value v) const {
        return v.id() < axes_.size() && axes_[v.id()] > 0 ? axes_[v.id()] : 0;
    }

    /// The condition, so that it broadcasts to `v` with each element at what it owns. Null if they own none.
    constexpr ir::value condition_for(const ir::builder& before, ir::value v) const {
        const axis_set axes = owned_axes(v);
        if (axes == 0) return {};
        ir::value placed = condition_;
        for (int axis = placed.rank() - 1; axis >= 0; --axis)
            if (placed.type().extents[axis] == 1)
                placed =
                    before.make(ir::opcode::select, {placed}, without_axis(placed.type(), axis), {axis, 0});
        const ir::type t = v.type();
        for (int axis = 0; axis < t.rank; ++axis) {
            if (!has_axis(axes, axis))
                placed = before.make(ir::opcode::expand_dims, {placed}, with_new_axis(placed.type(), axis, 1),
                                     {axis});
            if (store_of(v).algebra().broadcast(t.extents[axis], placed.type().extents[axis]) !=
                t.extents[axis])
                return {};
        }
        return placed.type().same_shape(condition_.type()) ? condition_ : placed;
    }

    constexpr bool is_reached(ir::value v) const {
        return v.id() < axes_.size() && axes_[v.id()] != unreached;
    }

private:
    static constexpr int unreached = -2, shared = -1;

    static constexpr int with_gap(int axes, int axis, int width) {
        return axes < 0 ? axes : (axes & ((1 << axis) - 1)) | axes >> axis << (axis + width);
    }
    static constexpr int closed_up(int axes, int axis, int width) {
        if (axes < 0 || (axes >> axis & ((1 << width) - 1)) != 0) return shared;
        return (axes & ((1 << axis) - 1)) | axes >> (axis + width) << axis;
    }

    constexpr void walk() {
        // The state of an inner loop leads to its next value, which lies later. A function may be called
        // twice.
        do {
            has_changed_ = false;
            for (ir::operation op = end_.previous(); op != end_.source(0).defining_op(); op = op.previous())
                visit(op);
        } while (may_go_back_ && has_changed_);
    }

    constexpr void reach_places(ir::value v, int axes) { reach(v, axes), index_uses_.push_back({v, axes}); }

    constexpr void reach(ir::value v, int axes) {
        if (axes >= 0 && (axes & ~long_axes(v.type())) != 0) axes = shared;
        int& known = axes_[v.id()];
        if (known != unreached && known != axes) axes = shared;
        has_changed_ = has_changed_ || known != axes;
        known = axes;
    }

    constexpr void reach_broadcast(ir::value source, ir::value user, int axes) {
        reach(source, closed_up(axes, 0, user.rank() - source.rank()));
    }

    constexpr void visit(ir::operation op) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        if (code == loop_end) return visit_inner_loop(op);
        if (code == call) return visit_call(op);
        if (op.result_count() == 0 || !is_reached(op.result())) return;
        const int axes = axes_[op.result().id()];
        if (code == reshape && visit_take_of_many(op, axes)) return;
        for (int i = 0; i < op.operand_count(); ++i)
            if (ir::is_pointwise(code) || code == broadcast || code == materialize || code == foreign ||
                code == loop_state || code == loop_result || code == resolve_index)
                reach_broadcast(op.source(i), op.result(), axes);
            else if ((code == take && i == 1) || (code == scatter && i == 0))
                reach_places(op.source(i), code == take && axes == 1 << op.attribute(0) ? 1 : shared);
            else
                reach(op.source(i), axes < 0 ? axes : axes_in_source(op, axes));
    }

    constexpr void visit_call(ir::operation call) {
        may_go_back_ = true;
        const ir::function callee(&store_of(call), store_of(call).find_function(call.callee()));
        const auto pass_on = [&](ir::value from, ir::value to) {
            if (is_reached(from)) reach(to, axes_[from.id()]);
        };
        for (int i = 0; i < call.result_count(); ++i) pass_on(call.result(i), callee.terminator().source(i));
        for (ir::operation op = callee.terminator(); op; op = op.previous()) visit(op);
        const int first = call.operand_count() - callee.body().argument_count();
        for (const ir::value v : callee.body().arguments()) pass_on(v, call.source(first + v.index()));
    }

    constexpr void visit_inner_loop(ir::operation end) {
        may_go_back_ = true;
        for (int i = 2; i < end.operand_count(); i += 2)
            if (const ir::value state = end.source(i); is_reached(state))
                reach(end.source(i + 1), axes_[state.id()]),
                    reach_broadcast(end.source(1), state, axes_[state.id()]);
    }

    /// Indices of rank 2 or more are a `take` between two reshapes.
    constexpr bool visit_take_of_many(ir::operation op, int axes) {
        const ir::operation taken = op.source(0).defining_op();
        if (!taken || taken.code() != ir::opcode::take) return false;
        const ir::operation flat = taken.source(1).defining_op();
        if (!flat || flat.code() != ir::opcode::reshape) return false;
        const auto axis = static_cast<int>(taken.attribute(0));
        const ir::type picks = flat.source(0).type();
        ir::type t = without_axis(taken.source(0).type(), axis);
        if (t.rank + picks.rank != op.result().rank()) return false;
        for (int i = 0; i < picks.rank; ++i) t = with_new_axis(t, axis + i, picks.extents[i]);
        if (!t.same_shape(op.result().type())) return false;
        reach(taken.source(0), with_gap(closed_up(axes, axis, picks.rank), axis, 1));
        reach_places(flat.source(0), closed_up(axes, 0, axis) >> picks.rank == 0 ? axes >> axis : shared);
        return true;
    }

    /// Of an operation that is not elementwise.
    static constexpr int axes_in_source(ir::operation op, int axes) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        if (code == transpose) return before_transpose(op, axes);
        if (code == reshape || code == scatter || op.attribute_count() == 0) return shared;
        const auto axis = static_cast<int>(op.attribute(0));
        if (ir::is_reduction(code)) {
            for (int k = 0; k < max_rank && op.result().rank() < op.source(0).rank(); ++k)
                if (has_axis(axis, k)) axes = with_gap(axes, k, 1);
            return axes;
        }
        if (code == expand_dims || code == loop_stack) return closed_up(axes, axis, 1);
        if (code == select || code == loop_item) return with_gap(axes, axis, 1);
        return has_axis(axes, axis) ? shared : axes;
    }

    static constexpr int before_transpose(ir::operation op, int axes) {
        int moved = 0;
        for (int axis = 0; axis < op.attribute_count(); ++axis) {
            if (!has_axis(axes, axis)) continue;
            if (moved >> op.attribute(axis) != 0) return shared;
            moved |= 1 << op.attribute(axis);
        }
        return moved;
    }

    struct index_use {
        ir::value places;
        int axes = shared;
    };

    ir::operation end_;
    ir::value condition_;
    list<index_use> index_uses_;
    list<int> axes_;  // by value: a set of axes, `unreached` or `shared`
    bool has_changed_ = false, may_go_back_ = false;
};

}  // namespace kiln::KILN_DETAIL
