#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

/// The reduced extents must be constants.
constexpr index terms_of(const ir::type& t, axis_set reduced) {
    index terms = 1;
    for (int axis = 0; axis < t.rank; ++axis) terms *= has_axis(reduced, axis) ? t.extents[axis] : 1;
    return terms;
}

/// `x`, or a broadcast of it, in which each reduced axis of `terms` is missing or has a constant extent.
constexpr ir::value with_known_terms(const ir::builder& before, ir::value x, const ir::type& terms,
                                     axis_set reduced) {
    ir::type t = x.type();
    for (int axis = 0, missing = terms.rank - t.rank; axis < t.rank; ++axis)
        if (has_axis(reduced, axis + missing) && t.extents[axis] != 1)
            t.extents[axis] = terms.extents[axis + missing];
    return t.same_shape(x.type()) ? x : before.make(ir::opcode::broadcast, {x}, t);
}

/// What such an `x` gives to term number `term` of the reduction.
constexpr ir::value part_of_term(ir::operation op, ir::value x, index term) {
    const ir::type from = op.source(0).type();
    const ir::builder before(op);
    for (int axis = from.rank - 1, own = x.rank() - 1; own >= 0; --axis, --own) {
        if (!has_axis(static_cast<axis_set>(op.attribute(0)), axis)) continue;
        const index at = x.type().extents[own] == 1 ? 0 : term % from.extents[axis];
        term /= from.extents[axis];
        if (op.result().rank() == from.rank)
            x = before.make(ir::opcode::slice, {x}, with_extent(x.type(), own, 1), {own, at, 1});
        else
            x = before.make(ir::opcode::select, {x}, without_axis(x.type(), own), {own, at});
    }
    return x;
}

/// Makes a reduction over constant extents elementwise work.
constexpr void write_out_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type(), to = op.result().type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    const index terms = terms_of(from, reduced);
    const ir::builder before(op);
    // A sum starts from +0, so it is never -0.
    const ir::value zero =
        op.code() == sum && is_float(to.element) ? before.make(constant, {}, to.element, {0}) : ir::value();
    ir::value total = zero;
    if (zero && x.has_one_use() && store_of(x).made_by(x.id(), multiply) != nullptr) {
        const ir::operation product = x.defining_op();
        const ir::value a = with_known_terms(before, product.source(0), from, reduced),
                        b = product.source(1) == product.source(0)
                                ? a
                                : with_known_terms(before, product.source(1), from, reduced);
        for (index term = 0; term < terms; ++term) {
            const ir::value left = part_of_term(op, a, term);
            total = before.make(fma, {left, a == b ? left : part_of_term(op, b, term), total}, to);
        }
        ir::replace(op, {total});
        return product.erase();
    }
    for (index term = 0; term < terms; ++term) {
        const ir::value part = part_of_term(op, x, term);
        total = term == 0 ? part : before.make(step_of(op.code()), {total, part}, to);
    }
    ir::replace(op, {zero ? before.make(add, {total, zero}, to) : total});
}

/// Whether `v` shows windows at every position, as a convolution's patches are.
constexpr bool is_of_patches(ir::value v) {
    using enum ir::opcode;
    for (int windowed = 0; !v.is_argument(); v = v.defining_op().source(0)) {
        const ir::operation op = v.defining_op();
        if (op.code() == windows && ++windowed == 2) return true;
        const bool skips_taps = op.code() == slice && op.attribute(0) >= v.rank() - 2;
        if (op.code() != windows && op.code() != transpose && op.code() != expand_dims && !skips_taps &&
            (op.code() != slice || op.attribute(2) != 1))
            return false;
    }
    return false;
}

/// Whether the sum filters an image of a few channels with a few weights. It is then a stencil over pixels,
/// where a product would leave most lanes idle.
constexpr bool is_small_convolution(ir::operation sum) {
    if (sum.code() != ir::opcode::sum ||
        store_of(sum).made_by(sum.source(0).id(), ir::opcode::multiply) == nullptr)
        return false;
    const ir::operation product = sum.source(0).defining_op();
    const ir::type t = product.result().type(), weights = product.source(1).type();
    const auto reduced = static_cast<axis_set>(sum.attribute(0));
    const int first = t.rank - weights.rank;
    if (!is_of_patches(product.source(0)) || first < 1 || __builtin_ctz(reduced) < first ||
        (ir::is_constant(t.extents[first - 1]) && t.extents[first - 1] < least_parted_rows))
        return false;
    index count = 1, results = 1;
    for (int axis = first; axis < t.rank; ++axis) {
        if (t.extents[axis] < 1 || t.extents[axis] > most_written_weights) return false;
        count *= t.extents[axis], results *= has_axis(reduced, axis) ? 1 : t.extents[axis];
    }
    return count <= most_written_weights && results <= most_channels;
}

constexpr bool has_few_terms(const ir::type& t, axis_set reduced) {
    for (int axis = 0; axis < t.rank; ++axis)
        if (has_axis(reduced, axis) && (t.extents[axis] < 1 || t.extents[axis] > most_channels)) return false;
    return terms_of(t, reduced) <= most_channels || (reduced & long_axes(t) & ~pixel_of(t).axes()) == 0;
}

/// The innermost reduced axis, if it is short and constant, follows many rows that are kept, and has at most
/// a pixel inside it. Else none.
constexpr int short_row_of_terms(const ir::type& t, axis_set reduced) {
    const axis_set all = long_axes(t);
    if ((all & reduced) == 0) return none;
    const int axis = 31 - __builtin_clz(all & reduced);
    const axis_set outer = all & (only_axis(axis) - 1), inner = all & ~outer & ~only_axis(axis);
    if (t.extents[axis] < 1 || t.extents[axis] > most_written_terms || outer == 0 || count_axes(inner) > 1 ||
        (inner & large_axes(t)) != 0)
        return none;
    const int rows = 31 - __builtin_clz(outer);
    const bool are_many = !ir::is_constant(t.extents[rows]) || t.extents[rows] >= least_parted_rows;
    return are_many && !has_axis(reduced, rows) ? axis : none;
}

/// Writes out a reduction of a few terms, or over a pixel, or the part of one that runs along short rows.
constexpr void unroll_reduction(ir::operation op) {
    using enum ir::opcode;
    const ir::value x = op.source(0);
    const ir::type from = x.type();
    const auto reduced = static_cast<axis_set>(op.attribute(0));
    if (is_small_convolution(op)) return write_out_reduction(op);
    const bool is_whole = has_few_terms(from, reduced);
    const int row = is_whole ? none : short_row_of_terms(from, reduced);
    if (!is_whole && (row == none || op.code() == prod_significands || op.code() == prod)) return;
    // Weighted windows slide over a tile only if one stage reads them.
    if (const ir::operation product = x.defining_op(); product && product.code() == multiply)
        for (int i = 0; i < 2; ++i)
            if (store_of(x).made_by(product.source(i).id(), windows) != nullptr) return;
    if (is_whole || (long_axes(from) & reduced) == only_axis(row)) return write_out_reduction(op);
    const ir::value rows = ir::builder(op).make(op.code(), {x}, with_extent(from, row, 1), {only_axis(row)});
    op.operand(0).set_source(rows);
    write_out_reduction(rows.defining_op());
}

}  // namespace kiln::KILN_DETAIL
