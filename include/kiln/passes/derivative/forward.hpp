// Forward mode: the tangent of an operation's result, from those of its operands.
#pragma once

#include "kiln/passes/derivative/paths.hpp"
#include "kiln/passes/derivative/transposes.hpp"

namespace kiln::KILN_DETAIL {

template <class Request>
constexpr void push_pointwise(Request& r, ir::operation op) {
    const ir::type t = derivative_type(op.result());
    const bool has_guard = is_guarded(r.w.store, op.id());
    const list<slope> slopes = pointwise_slopes(r.w, op, [&](ir::value v) { return r.is_on_path(v); });
    for (int k = 0; k < r.directions; ++k) {
        ir::value total;
        for (const slope& s : slopes) {
            const ir::value change = r.change(s.input, k);
            if (!change) continue;
            // As in a sigmoid: a divisor that has overflowed leaves the quotient 0, however fast it grows.
            const ir::operation divisor = made_by(s.input, ir::opcode::add);
            const bool is_divisor =
                op.code() == ir::opcode::divide && divisor && s.input == op.source(1) &&
                (made_by(divisor.source(0), ir::opcode::exp) || made_by(divisor.source(1), ir::opcode::exp));
            total = r.w.add(
                total, times_slope(r.w, change, s, has_guard || is_divisor ? guard::both : guard::neither));
        }
        if (total) r.set_change(op.result(), r.w.spread(r.w.convert(total, t.element), t), k);
    }
}

/// Part of a constant vector, or null if that is all zeros. A Jacobian's column then has no work for the
/// other parameters.
template <class Writer>
constexpr ir::value part_of_constant(Writer& w, ir::operation op, ir::operation all) {
    const ir::type t = derivative_type(op.result());
    list<index> numbers;
    bool is_zero = true;
    for (index i = 0; i < (t.rank == 0 ? 1 : t.extents[0]); ++i) {
        numbers.push_back(
            all.attribute(static_cast<int>(op.attribute(1) + (i > 0 ? i * op.attribute(2) : 0))));
        is_zero = is_zero && numbers.back() == 0;
    }
    return is_zero ? ir::value() : w.make(ir::opcode::constant, {}, t, numbers);
}

/// The same operation on the tangents. It is linear in its float operands, once a border's fill is 0.
template <class Request>
constexpr ir::value push_linear(Request& r, ir::operation op, int k) {
    using enum ir::opcode;
    const ir::type t = derivative_type(op.result());
    list<ir::value> operands;
    bool is_zero = true;
    for (int i = 0; i < op.operand_count(); ++i) is_zero = is_zero && !r.change(op.source(i), k);
    if (is_zero) return {};
    for (int i = 0; i < op.operand_count(); ++i) {
        const ir::value v = op.source(i);
        operands.push_back(is_float(v.element()) ? r.w.spread(r.change(v, k), derivative_type(v)) : v);
    }
    if (const ir::operation all = made_by(operands[0], constant);
        all && (op.code() == select || op.code() == slice) && operands[0].rank() == 1 &&
        t.has_constant_shape() && ir::is_constant(op.attribute(1)))
        return part_of_constant(r.w, op, all);
    list<index> attributes;
    for (int i = 0; i < op.attribute_count(); ++i)
        attributes.push_back(i == 3 && op.code() == shift ? 0 : op.attribute(i));
    return r.w.make(op.code(), operands, t, attributes);
}

template <class Request>
constexpr void push_forward(Request& r, ir::operation op) {
    using enum ir::opcode;
    const ir::opcode code = op.code();
    if (ir::is_pointwise(code)) return push_pointwise(r, op);
    if (code == foreign || code == custom || code == prod_significands) return r.refuse(op);
    const ir::value x = op.source(0);
    const slope s = ir::is_reduction(code) ? reduction_slope(r.w, op) : slope{};
    const ir::value places = code == sort ? sorted_places(r.w, op) : ir::value();
    for (int k = 0; k < r.directions; ++k) {
        ir::value change = r.change(x, k);
        if (!s.input && !places)
            change = push_linear(r, op, k);
        else if (change && places)
            change = take_places(r.w, r.w.flatten(change), places, 0, op.result().type());
        else if (change)
            change = r.w.make(sum, {times_slope(r.w, change, s, guard::neither)}, op.result().type(),
                              {op.attribute(0)});
        r.set_change(op.result(), change, k);
    }
}

}  // namespace kiln::KILN_DETAIL
