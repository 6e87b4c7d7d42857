// Bounds on the elements of a value, from its type and from the operations that give it.
#pragma once

#include "kiln/ir/border.hpp"
#include "kiln/ir/builder.hpp"
#include "kiln/passes/size_bounds.hpp"

namespace kiln::KILN_DETAIL {

/// Every element that is not NaN lies within `fixed`, and from the size `bottom` to the size `top`.
struct value_range {
    whole_bounds fixed;
    index bottom = constant_size(fixed.low), top = constant_size(fixed.high);
};

class range_finder {
public:
    constexpr explicit range_finder(ir_store& store) : store_(&store), sizes_(store.algebra()) {}

    constexpr value_range of(ir::value v) {
        if (v.is_argument() || depth_ == deepest) return {bounds_of_type(v.element())};
        if (const int at = visited_.find(v.id()); at != none) return ranges_[at];
        ++depth_;
        const value_range found = held_in(v.element(), exact_range(v.defining_op()));
        --depth_;
        visited_.push_back(v.id()), ranges_.push_back(found);
        return found;
    }

    constexpr int values_visited() const { return visited_.size(); }

private:
    static constexpr int deepest = 16;
    /// An f32 holds every whole number up to this, so no rounding crosses such a bound.
    static constexpr index exact_in_floats = 1 << 24;

    /// What is left of a range once its numbers are rounded or wrapped to `e`.
    static constexpr value_range held_in(element e, const value_range& exact) {
        const whole_bounds b = exact.fixed, type = bounds_of_type(e);
        if (is_half(e)) return {};
        if (is_float(e))
            return {{is_exact_float(b.low) ? b.low : type.low, is_exact_float(b.high) ? b.high : type.high}};
        return b.is_within(type.low, type.high) ? exact : value_range{type};
    }
    static constexpr bool is_exact_float(index n) { return n >= -exact_in_floats && n <= exact_in_floats; }

    static constexpr whole_bounds around(element e, word w) {
        if (!is_float(e)) return w < 0 && e == element::u64 ? whole_bounds{0} : whole_bounds{w, w};
        if (is_nan_word(w)) return {};
        return {float_to_integer(round_word(ir::opcode::floor, w), element::i64),
                float_to_integer(round_word(ir::opcode::ceil, w), element::i64)};
    }

    constexpr value_range either(const value_range& a, const value_range& b) const {
        return {hull_of(a.fixed, b.fixed), sizes_.minimum(a.bottom, b.bottom), sizes_.maximum(a.top, b.top)};
    }

    constexpr value_range below(index n) const {
        return {{0, greater_of(size_bounds(*store_).of(n).high, 1) - 1}, 0, sizes_.add(n, -1)};
    }

    constexpr value_range exact_range(ir::operation op) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        if (ir::is_pointwise(code)) return of_pointwise(op);
        if (code == constant) return of_constant(op);
        if (code == size) return {size_bounds(*store_).of(op.attribute(0)), op.attribute(0), op.attribute(0)};
        if (code == arange) return below(op.result().type().extents[0]);
        if (code == argsort) return below(op.source(0).type().extents[op.attribute(0)]);
        if (code == loop_index) return below(op.attribute(0));
        if (code == shift && op.attribute(2) == static_cast<index>(ir::border_mode::constant))
            return either(of(op.source(0)), {around(op.result().element(), op.attribute(3))});
        if (ir::is_view(code) || code == materialize || code == sort || code == loop_item ||
            ((code == amax || code == amin) && has_terms(op)))
            return of(op.source(0));
        if (code != concat) return {};
        value_range all = of(op.source(0));
        for (int i = 1; i < op.operand_count(); ++i) all = either(all, of(op.source(i)));
        return all;
    }

    constexpr value_range of_constant(ir::operation op) const {
        const operation_record& r = store_->operations[op.id()];
        if (r.attributes == 0) return {{0, 0}};
        const word* const words = &store_->attributes[r.first_attribute];
        const element e = op.result().element();
        // Floats are slower to bound, and a long table of them seldom gives indices.
        if (is_float(e) && r.attributes > 16) return {};
        whole_bounds all = around(e, words[0]);
        for (int i = 1; i < r.attributes; ++i)
            if (is_float(e) || words[i] < all.low || words[i] > all.high)
                all = hull_of(all, around(e, words[i]));
        return {all};
    }

    constexpr bool has_terms(ir::operation reduction) const {
        const ir::type t = reduction.source(0).type();
        for (int axis = 0; axis < t.rank; ++axis)
            if (has_axis(reduction.attribute(0), axis) && size_bounds(*store_).of(t.extents[axis]).low < 1)
                return false;
        return true;
    }

    constexpr value_range of_pointwise(ir::operation op) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        if (op.result().element() == element::boolean) return {};
        if (code == cast || code == saturate) return of_conversion(op);
        if (code == where) {
            const value_range first = of(op.source(1));
            return either(first, of(op.source(2)));
        }
        if (code >= floor && code <= trunc) return of(op.source(0));
        if (code == negate || code == abs) {
            const value_range x = of(op.source(0)), opposite = of_arithmetic(subtract, {{0, 0}}, x);
            if (code == negate || !opposite.fixed.is_finite()) return opposite;
            return {
                {0, greater_of(x.fixed.high, opposite.fixed.high)}, 0, sizes_.maximum(x.top, opposite.top)};
        }
        const bool is_real = is_float(op.result().element());
        if (op.operand_count() != 2 || (is_real && code > multiply && code != minimum && code != maximum))
            return {};
        const value_range a = of(op.source(0));
        if (code <= multiply && !a.fixed.is_finite()) return {};
        const value_range b = of(op.source(1));
        if (code == shift_left || code == shift_right) return of_shift(op, a, b.fixed);
        return of_arithmetic(code, a, b);
    }

    constexpr value_range of_conversion(ir::operation op) {
        const element from = op.source(0).element(), to = op.result().element();
        const value_range x = of(op.source(0));
        if (is_float(to)) return x;
        const whole_bounds type = bounds_of_type(to);
        const bool may_wrap = from == element::u64 && x.fixed.high == INT64_MAX;
        if (!is_float(from) && op.code() == ir::opcode::cast) return may_wrap ? value_range() : x;
        if (!is_float(from) && x.fixed.is_within(type.low, type.high)) return x;
        // It clamps, and a NaN gives 0.
        const whole_bounds reached = hull_of(x.fixed, {0, 0});
        return {{greater_of(reached.low, type.low), lesser_of(reached.high, type.high)}};
    }

    constexpr value_range of_shift(ir::operation op, const value_range& a, whole_bounds count) const {
        const element e = op.result().element();
        if (count.low != count.high || !count.is_within(1, 8 * bytes_of(e) - 1)) return {};
        const value_range power{count.low < 62 ? whole_bounds{index{1} << count.low, index{1} << count.low}
                                               : whole_bounds()};
        if (op.code() == ir::opcode::shift_left) return of_arithmetic(ir::opcode::multiply, a, power);
        if (a.fixed.is_finite() && power.fixed.is_finite())
            return of_arithmetic(ir::opcode::floor_divide, a, power);
        return {{a.fixed.low >> count.low, static_cast<index>(highest_of(e) >> count.low)}};
    }

    constexpr value_range of_arithmetic(ir::opcode code, const value_range& a, const value_range& b) const {
        using enum ir::opcode;
        const whole_bounds fixed = bounds_of_result(code, a.fixed, b.fixed);
        const auto apply = [&](index x, index y) { return sizes_.apply(code, x, y); };
        if (code == minimum || code == maximum)
            return {fixed, apply(a.bottom, b.bottom), apply(a.top, b.top)};
        if (code == remainder && b.fixed.low >= 0 && !ir::is_constant(b.top))
            return {fixed, 0, sizes_.maximum(sizes_.add(b.top, -1), 0)};
        if (!fixed.is_finite()) return {fixed};
        if (code == add) return {fixed, apply(a.bottom, b.bottom), apply(a.top, b.top)};
        if (code == subtract) return {fixed, apply(a.bottom, b.top), apply(a.top, b.bottom)};
        if (code == multiply && a.fixed.low >= 0 && b.fixed.low >= 0)
            return {fixed, fixed.low, apply(a.top, b.top)};
        if (code == floor_divide && b.fixed.low > 0 && b.fixed.low == b.fixed.high)
            return {fixed, apply(a.bottom, b.fixed.low), apply(a.top, b.fixed.low)};
        return {fixed};
    }

    ir_store* store_;
    size_algebra sizes_;
    list<int> visited_;
    list<value_range> ranges_;
    int depth_ = 0;
};

}  // namespace kiln::KILN_DETAIL
