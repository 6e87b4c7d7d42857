// Upsampling repeats each element, may mask some of the copies by their position, and filters the result.
// Each phase of it, which is every second or third element, is a shorter filter of the original elements. So
// the phases are computed apart, without their masked taps, and then interleaved.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/drop_dead.hpp"
#include "kiln/passes/fold_constants.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

class phase_splitter {
public:
    constexpr explicit phase_splitter(ir::operation repeat)
        : repeat_(repeat),
          phases_(static_cast<int>(repeat.attribute(1))),
          back_(repeat.result().rank() - static_cast<int>(repeat.attribute(0))),
          extent_(extent_of(repeat.result())),
          kinds_(store_of(repeat).values.count) {}

    /// Returns whether it changed the function. It leaves dead operations behind.
    constexpr bool split() {
        const ir::value last = find_filtered();
        if (!last || last.rank() == max_rank) return false;
        last_ = last.defining_op();
        made_.resize(kinds_.count * phases_);
        const ir::builder before(last_);
        const ir::type t = phase_type(last), part = with_new_axis(t, t.rank - back_ + 1, 1);
        const int axis = t.rank - back_ + 1;
        list<ir::value> parts;
        for (int p = 0; p < phases_; ++p)
            parts.push_back(
                before.make(ir::opcode::expand_dims, {spread(phase_of(last, p), t)}, part, {axis}));
        const ir::value stacked =
            before.make(ir::opcode::concat, parts, with_extent(part, axis, phases_), {axis});
        ir::replace(last_, {before.make(ir::opcode::reshape, {stacked}, last.type())});
        return true;
    }

private:
    /// What a value that follows from the repeat has been through.
    enum class kind : std::uint8_t { other, repeated, masked, filtered };

    constexpr index extent_of(ir::value v) const {
        return v.rank() < back_ ? 1 : v.type().extents[v.rank() - back_];
    }

    constexpr ir::type phase_type(ir::value v) const {
        return with_extent(v.type(), v.rank() - back_, extent_of(repeat_.source(0)));
    }

    /// Whether each element is its own index on the axis that is `back` from the last.
    constexpr bool is_position(ir::value v, int back) const {
        const ir::operation op = v.defining_op();
        if (!op || v.rank() < back || v.type().extents[v.rank() - back] != extent_) return false;
        if (op.code() == ir::opcode::broadcast) return is_position(op.source(0), back);
        if (op.code() != ir::opcode::expand_dims) return op.code() == ir::opcode::arange;
        return is_position(op.source(0), v.rank() - op.attribute(0) < back ? back - 1 : back);
    }

    /// Whether it is `i % phases`.
    constexpr bool is_phase(ir::operation op) const {
        if (op.code() != ir::opcode::remainder && op.code() != ir::opcode::bit_and) return false;
        const folded k = scalar_constant(op.source(1));
        const bool divides =
            op.code() == ir::opcode::remainder ? k.bits == phases_ : k.bits == phases_ - 1 && phases_ != 3;
        return k.is_known && divides && op.result().element() == element::i64 &&
               is_position(op.source(0), back_);
    }

    /// Whether it is the same throughout each phase.
    constexpr bool is_mask(ir::value v, int depth = 4) const {
        const ir::operation op = v.defining_op();
        if (!op || depth == 0 || !ir::is_pointwise(op.code())) return false;
        if (is_phase(op)) return true;
        for (int i = 0; i < op.operand_count(); ++i)
            if (op.source(i).rank() > 0 && !is_mask(op.source(i), depth - 1)) return false;
        return v.rank() > 0;
    }

    constexpr bool is_along_phases(ir::operation shift) const {
        return shift.result().rank() - shift.attribute(0) == back_;
    }

    /// Of the other borders, a phase's is not one that the IR has, unless all phases are equal.
    constexpr bool can_split_shift(ir::operation op, bool are_equal) const {
        const auto mode = static_cast<ir::border_mode>(op.attribute(2));
        if (!ir::is_constant(op.attribute(1))) return false;
        if (mode == ir::border_mode::reflect) return phases_ == 2 && distance_from_zero(op.attribute(1)) <= 2;
        return (mode == ir::border_mode::wrap || mode == ir::border_mode::constant ||
                (are_equal && mode != ir::border_mode::valid)) &&
               distance_from_zero(op.attribute(1)) <= column_reach;
    }

    /// Rows that are only repeated are quick to copy, so those need no phases.
    constexpr kind kind_of_shift(ir::operation op) const {
        const ir::value source = op.source(0);
        const bool are_equal = kinds_[source.id()] == kind::repeated;
        if (extent_of(source) != extent_ ||
            (are_equal && stencil_axes(source.type()).column != source.rank() - back_))
            return kind::other;
        if (!is_along_phases(op)) return kinds_[source.id()];
        return can_split_shift(op, are_equal) ? kind::filtered : kind::other;
    }

    constexpr kind kind_of(ir::operation op) const {
        if (op.result_count() != 1 || extent_of(op.result()) != extent_) return kind::other;
        if (op.code() == ir::opcode::shift) return kind_of_shift(op);
        kind own = kind::repeated;
        for (int i = 0; i < op.operand_count(); ++i) {
            const ir::value v = op.source(i);
            kind theirs = kinds_[v.id()];
            if (theirs == kind::other && extent_of(v) != 1) {
                if (!is_mask(v)) return kind::other;
                theirs = kind::masked;
            }
            if (theirs > own) own = theirs;
        }
        return ir::is_pointwise(op.code()) ? own : kind::other;
    }

    /// The one filtered value that the rest of the function uses, or null.
    constexpr ir::value find_filtered() {
        const ir_store& store = store_of(repeat_);
        kinds_[repeat_.result().id()] = kind::repeated;
        ir::value found;
        int uses_left = repeat_.result().use_count();
        for (ir::operation op = repeat_.next(); op && uses_left > 0; op = op.next()) {
            const operation_record& r = store.operations.items[op.id()];
            int used = 0;
            for (int i = 0; i < r.operands; ++i)
                used += kinds_.items[store.operands.items[r.first_operand + i].source] != kind::other ? 1 : 0;
            if (used == 0) continue;
            uses_left -= used;
            const kind own = kind_of(op);
            if (own != kind::other) kinds_[op.result().id()] = own, uses_left += op.result().use_count();
            for (int i = 0; i < r.operands && own == kind::other; ++i) {
                if (kinds_[op.source(i).id()] != kind::filtered) continue;
                if (found && found != op.source(i)) return {};
                found = op.source(i);
            }
        }
        return found;
    }

    constexpr ir::value spread(ir::value v, const ir::type& t) const {
        return v.type() == t ? v : ir::builder(last_).make(ir::opcode::broadcast, {v}, t);
    }

    /// It may have a lower rank than its type, to which it broadcasts.
    constexpr ir::value phase_of(ir::value v, int p) {
        if (v == repeat_.result()) return repeat_.source(0);
        if (extent_of(v) == 1) return v;
        if (kinds_[v.id()] == kind::repeated) p = 0;
        if (const ir::value known = made_[v.id() * phases_ + p]) return known;
        const ir::operation op = v.defining_op();
        ir::value& made = made_[v.id() * phases_ + p];
        if (ir::is_pointwise(op.code())) return made = computed_phase(op, p);
        if (is_along_phases(op)) return made = shifted_phase(op, p);
        const ir::value source = spread(phase_of(op.source(0), p), phase_type(op.source(0)));
        return made = make_like(ir::builder(last_), op, {source}, phase_type(v));
    }

    constexpr ir::value computed_phase(ir::operation op, int p) {
        const ir::builder before(last_);
        if (is_phase(op)) return before.constant(index{p});
        list<ir::value> operands;
        bool is_scalar = true;
        for (int i = 0; i < op.operand_count(); ++i) {
            operands.push_back(phase_of(op.source(i), p));
            is_scalar = is_scalar && operands.back().rank() == 0;
        }
        if (const folded chosen = scalar_constant(operands[0]);
            op.code() == ir::opcode::where && chosen.is_known)
            return operands[chosen.bits != 0 ? 1 : 2];
        list<index> marks;
        if (op.attribute_count() > 0) marks.push_back(op.attribute(0));
        const ir::value made =
            before.make(op.code(), operands,
                        is_scalar ? ir::type(op.result().element()) : phase_type(op.result()), marks);
        const ir::value simpler = is_scalar ? fold_pointwise(made.defining_op()) : ir::value();
        return simpler ? simpler : made;
    }

    /// A reflection keeps each element in its phase. It repeats the end of the phase that does not reach the
    /// border.
    constexpr ir::value shifted_phase(ir::operation op, int p) {
        const index offset = floor_quotient(p + op.attribute(1), phases_),
                    from = p + op.attribute(1) - offset * phases_;
        auto mode = static_cast<ir::border_mode>(op.attribute(2));
        const ir::value source = phase_of(op.source(0), static_cast<int>(from));
        if (offset == 0 || (source.rank() == 0 && mode != ir::border_mode::constant)) return source;
        if (mode == ir::border_mode::reflect && (offset < 0) == (from == 1)) mode = ir::border_mode::edge;
        const ir::type t = phase_type(op.result());
        return ir::builder(last_).make(ir::opcode::shift, {spread(source, t)}, t,
                                       {op.attribute(0), offset, static_cast<index>(mode), op.attribute(3)});
    }

    ir::operation repeat_, last_;
    int phases_, back_;  // The axis is `back_` from the end.
    index extent_;
    list<kind> kinds_;
    list<ir::value> made_;
};

/// Gives an estimate of the steps that it took.
constexpr index split_phases(ir::operation op) {
    if (op.code() != ir::opcode::repeat || op.attribute(1) < 2 || op.attribute(1) > most_channels) return 0;
    const index operations = store_of(op).operations.count;
    if (!phase_splitter(op).split()) return 10 * operations;
    passes::drop_dead(op.parent_block().parent());
    return 40 * operations;
}

}  // namespace kiln::KILN_DETAIL
