#pragma once

#include "kiln/passes/elementwise_builder.hpp"

namespace kiln::KILN_DETAIL {

/// Whether a reduction has at most `most` terms for each result, in every call.
constexpr bool has_few_terms(ir::operation reduction, index most) {
    const ir::type t = reduction.source(0).type();
    index terms = 1;
    for (int axis = 0; axis < t.rank; ++axis) {
        if (!has_axis(reduction.attribute(0), axis)) continue;
        if (!ir::is_constant(t.extents[axis]) || t.extents[axis] > most) return false;
        terms *= t.extents[axis];
    }
    return terms <= most;
}

constexpr ir::value reduced_like(ir::operation reduction, ir::opcode code, ir::value terms) {
    return ir::builder(reduction).make(
        code, {terms}, with_element(reduction.result().type(), terms.element()), {reduction.attribute(0)});
}

/// The f64 product of `factors`. Their significands give its sign and its digits. The sum of their logarithms
/// gives its exponent, for which it need only be right to a half, and tells of zeros, infinities and NaNs.
constexpr ir::value product_by_parts(ir::operation product, ir::value factors) {
    using enum ir::opcode;
    constexpr double per_octave = 1.4426950408889634, beyond_doubles = 1100;
    const elementwise_builder apply(product);
    const ir::value magnitudes = apply(abs, {factors});
    ir::value normal = factors;
    if (product.source(0).element() == element::f64)
        normal = apply(where, {apply(less, {magnitudes, apply.real(0x1p-1022)}),
                               apply(multiply, {factors, apply.real(0x1p64)}), factors});
    const ir::value digits =
        apply(multiply_significands, {reduced_like(product, prod_significands, normal), apply.real(1)});
    const ir::value logarithm = reduced_like(product, sum, apply(log, {magnitudes}));

    // The logarithm of digits from 1 to 2 is within 0.09 octaves of their excess over 1.
    const ir::value significand = apply(abs, {digits});
    const ir::value octaves = apply(add, {apply(multiply, {logarithm, apply.real(per_octave)}),
                                          apply(subtract, {apply.real(1), significand})});
    const ir::value exponent = apply(
        minimum,
        {apply(maximum, {apply(round, {octaves}), apply.real(-beyond_doubles)}), apply.real(beyond_doubles)});
    const ir::value whole =
        apply(multiply, {apply(times_power_of_two, {significand, exponent}), apply(sign, {digits})});
    return apply(where, {apply(isnan, {logarithm}), logarithm, whole});
}

constexpr void expand_product(ir::operation op) {
    // No product of so many f32 leaves the range of an f64, unless it is the last and gives 0 anyway.
    constexpr index most_widened = 7;
    if (op.code() != ir::opcode::prod || !is_float(op.result().element()) || has_few_terms(op, 2)) return;
    const element e = op.result().element();
    const elementwise_builder apply(op);
    const ir::value factors = apply.convert(op.source(0), element::f64);
    const ir::value wide = e == element::f32 && has_few_terms(op, most_widened)
                               ? reduced_like(op, ir::opcode::prod, factors)
                               : product_by_parts(op, factors);
    ir::replace(op, {apply.convert(wide, e)});
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Rewrites each `prod` of floats so that no grouping of its factors overflows or underflows on the way.
constexpr void expand_products(ir::function f) { ir::walk(f, detail::expand_product); }

}  // namespace kiln::passes
