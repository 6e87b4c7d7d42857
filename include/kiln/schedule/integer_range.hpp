// Filters of bytes compute in i32, but their values often fit 16 bits. They are then stored so, and the
// stages that load them still know it.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/whole_bounds.hpp"

namespace kiln::KILN_DETAIL {

struct integer_range {
    // Named, since g++ may leave a default of INT32_MIN unevaluated in a constant expression.
    static constexpr std::int32_t no_low = INT32_MIN, no_high = INT32_MAX;
    std::int32_t low = no_low, high = no_high;

    constexpr bool fits(index least, index most) const { return low >= least && high <= most; }
    constexpr bool fits_16_bits() const { return fits(INT16_MIN, INT16_MAX) || fits(0, UINT16_MAX); }
    constexpr element narrowest() const { return fits(INT16_MIN, INT16_MAX) ? element::i16 : element::u16; }

    /// As an instruction's `bits`, where 0 stands for any range.
    constexpr word packed() const { return word{high} << 32 | static_cast<std::uint32_t>(low); }
    static constexpr integer_range unpacked(word bits) {
        return {static_cast<std::int32_t>(bits), static_cast<std::int32_t>(bits >> 32)};
    }
};

constexpr bool has_integer_range(element e) { return e <= element::u16 && e != element::i64; }

/// What does not fit an `e` may have wrapped to anything.
constexpr integer_range range_within(element e, whole_bounds exact) {
    const whole_bounds type = bounds_of_type(e);
    if (!exact.is_within(type.low, type.high)) exact = type;
    return {static_cast<std::int32_t>(exact.low), static_cast<std::int32_t>(exact.high)};
}

/// Of a pointwise operation whose last two operands lie within `a` and `b`, or whose one lies within both.
constexpr whole_bounds bounds_after(ir::opcode code, whole_bounds a, whole_bounds b) {
    using enum ir::opcode;
    if (!a.is_finite() || !b.is_finite()) return {};
    if (code == cast || code == saturate) return a;
    if (code == where) return hull_of(a, b);
    if (code == negate) return {-a.high, -a.low};
    if (code == sign) return {a.low < 0 ? -1 : 0, 1};
    if (code == abs) return {0, greater_of(-a.low, a.high)};
    if (code == shift_right && b.is_within(0, 31))
        return {lesser_of(a.low, 0), greater_of(a.high, 0) >> b.low};
    if (code == shift_left && b.is_within(0, 15))
        return bounds_of_product(a, {index{1} << b.low, index{1} << b.high});
    const bool is_known = code <= multiply || code == minimum || code == maximum ||
                          (code >= bit_and && code <= bit_xor) || code == floor_divide || code == remainder;
    return is_known ? bounds_of_result(code, a, b) : whole_bounds();
}

/// `range_of(value)` gives an operand's.
template <class RangeOf>
constexpr integer_range range_of_result(ir::operation op, RangeOf range_of) {
    using enum ir::opcode;
    const auto bounds = [&](int i) {
        const ir::value v = op.source(i);
        if (!has_integer_range(v.element())) return whole_bounds();
        const integer_range known = v.is_argument() ? range_within(v.element(), {}) : range_of(v);
        return whole_bounds{known.low, known.high};
    };
    const ir::opcode code = op.code();
    whole_bounds exact;
    constexpr int most_weights = 256;  // A longer table would use up a constant expression's steps.
    if (const int count = op.attribute_count(); code == constant && count <= most_weights)
        for (int i = 0; i < count; ++i) {
            const whole_bounds own{op.attribute(i), op.attribute(i)};
            exact = i == 0 ? own : hull_of(exact, own);
        }
    if (ir::is_view(code)) exact = bounds(0);
    if (code == shift && op.attribute(2) == static_cast<index>(ir::border_mode::constant))
        exact = hull_of(exact, {op.attribute(3), op.attribute(3)});
    if (ir::is_pointwise(code))
        exact = bounds_after(code, bounds(code == where ? 1 : 0), bounds(op.operand_count() - 1));
    return range_within(op.result().element(), exact);
}

}  // namespace kiln::KILN_DETAIL
