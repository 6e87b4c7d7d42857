// Chooses how floats are computed. It is done here, once, so that every copy of a stage's body rounds alike.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/choose_loop_form.hpp"
#include "kiln/schedule/frame_result.hpp"
#include "kiln/schedule/narrow_comparison.hpp"
#include "kiln/schedule/narrow_distance.hpp"
#include "kiln/schedule/narrow_midpoint.hpp"
#include "kiln/schedule/order_passes.hpp"
#include "kiln/schedule/pair_extremes.hpp"
#include "kiln/schedule/reduce_pieces.hpp"
#include "kiln/schedule/slice_terms.hpp"
#include "kiln/schedule/slide_reductions.hpp"
#include "kiln/schedule/split_blocks.hpp"
#include "kiln/schedule/split_phases.hpp"
#include "kiln/schedule/split_reduction.hpp"
#include "kiln/schedule/split_short_rows.hpp"
#include "kiln/schedule/split_summary.hpp"
#include "kiln/schedule/spread_over_pieces.hpp"
#include "kiln/schedule/stack_backwards.hpp"
#include "kiln/schedule/unroll_reduction.hpp"

namespace kiln::KILN_DETAIL {

/// A product that is broadcast stays apart, so that it can be hoisted.
constexpr bool is_contractible(ir::value product, ir::value total) {
    return store_of(product).made_by(product.id(), ir::opcode::multiply) != nullptr &&
           product.has_one_use() &&
           (product.has_type_of(total) ||
            (product.rank() == total.rank() && long_axes(product.type()) == long_axes(total.type())));
}

/// Fuses a float product into the sum or the difference that alone uses it, unless that is marked `unfused`.
constexpr void contract_fma(ir::operation op) {
    using enum ir::opcode;
    const ir::value total = op.result();
    if (!is_float(total.element()) || store_of(op).has_mark(op.id(), ir::mark::unfused)) return;
    const int side = is_contractible(op.source(1), total) ? 1 : 0;
    if (side == 0 && !is_contractible(op.source(0), total)) return;
    const ir::operation product = op.source(side).defining_op();
    const ir::builder before(op);
    ir::value terms[3] = {product.source(0), product.source(1), op.source(1 - side)};
    if (op.code() == subtract) {
        ir::value& negated = terms[side == 0 ? 2 : terms[0].rank() < terms[1].rank() ? 0 : 1];
        negated = before.make(negate, {negated}, negated.type());
    }
    ir::replace(op, {before.make(fma, {terms[0], terms[1], terms[2]}, total.type())});
    product.erase();
}

/// Gives a division by moderate constants their reciprocals as a third operand, from which the emitter can
/// get the same quotient sooner.
constexpr void add_reciprocals(ir::operation op) {
    if (op.result().element() != element::f32) return;
    const ir::operation divisor = op.source(1).defining_op();
    if (!divisor || divisor.code() != ir::opcode::constant || divisor.attribute_count() > 16) return;
    list<word> reciprocals;
    for (int i = 0; i < divisor.attribute_count(); ++i) {
        if (divisor.attribute(i) < word_of(0x1p-30) || divisor.attribute(i) > word_of(0x1p30)) return;
        reciprocals.push_back(encode(1 / decode<float>(divisor.attribute(i))));
    }
    const ir::builder before(op);
    const ir::value inverse = before.make(ir::opcode::constant, {}, divisor.result().type(), reciprocals);
    ir::replace(op,
                {before.make(ir::opcode::divide, {op.source(0), op.source(1), inverse}, op.result().type())});
}

/// `x` cast to the integers `e`. They wrap, so a running sum that nothing else needs can be taken in them.
constexpr ir::value wrapped_to(const ir::builder& before, ir::value x, element e) {
    if (x.element() == e) return x;
    const ir::operation op = x.defining_op();
    const ir::type t = with_element(x.type(), e);
    if (op && x.has_one_use() && op.code() == ir::opcode::cumsum)
        return before.make(op.code(), {wrapped_to(before, op.source(0), e)}, t, {op.attribute(0)});
    const bool was_widened = op && op.code() == ir::opcode::cast && !is_float(op.source(0).element()) &&
                             bytes_of(op.source(0).element()) <= bytes_of(x.element());
    return was_widened ? wrapped_to(before, op.source(0), e) : before.make(ir::opcode::cast, {x}, t);
}

constexpr void narrow_running_sum(ir::operation cast) {
    const ir::value sums = cast.source(0);
    const element e = cast.result().element();
    if (!made_by(sums, ir::opcode::cumsum) || !sums.has_one_use() || !is_integer(sums.element()) ||
        !is_integer(e) || bytes_of(e) >= bytes_of(sums.element()))
        return;
    ir::replace(cast, {wrapped_to(ir::builder(cast), sums, e)});
    erase_if_unused(sums.defining_op(), max_rank + 2);
}

constexpr void narrow_conversion(ir::operation op) {
    if (op.code() == ir::opcode::cast) narrow_running_sum(op);
    if (!op.is_erased()) narrow_midpoint(op);
    if (!op.is_erased()) narrow_distance(op);
}

/// A sum that is only cast back to integers no wider than its terms is taken in those. Returns the sum.
constexpr ir::operation narrowed_sum(ir::operation sum) {
    const ir::value total = sum.result(), terms = sum.source(0);
    if (!is_integer(total.element()) || !total.has_one_use() || !made_by(terms, ir::opcode::cast)) return sum;
    const ir::operation user = *total.users().begin();
    if (user.code() != ir::opcode::cast) return sum;
    const element e = user.result().element(), from = terms.defining_op().source(0).element();
    if (!is_integer(e) || is_float(from) || bytes_of(e) > bytes_of(from) ||
        bytes_of(from) >= bytes_of(total.element()))
        return sum;
    const ir::builder before(sum);
    const ir::value narrow =
        before.make(sum.code(), {wrapped_to(before, terms, e)}, user.result().type(), {sum.attribute(0)});
    user.operand(0).set_source(narrow);
    erase_if_unused(sum, 2);
    return narrow.defining_op();
}

/// Gives an estimate of the steps that it took.
constexpr index rewrite_filters_at(ir::operation op) {
    if (op.code() != ir::opcode::shift) return split_phases(op);
    return order_passes(op) ? 5000 : 300;
}

constexpr void select_reduction(ir::operation op) {
    if (op.code() == ir::opcode::sum) op = narrowed_sum(op);
    if (pair_extremes(op) || slide_reduction(op) || split_summary(op)) return;
    const list<ir::operation> pieces = reduce_pieces(op);
    for (const ir::operation piece : pieces) select_reduction(piece);
    if (pieces.empty()) split_reduction(op), unroll_reduction(split_blocks(op));
}

constexpr void select_arithmetic_of(ir::operation op) {
    const ir::opcode code = op.code();
    if (code == ir::opcode::add || code == ir::opcode::subtract) contract_fma(op);
    if (code == ir::opcode::cast || code == ir::opcode::saturate) narrow_conversion(op);
    if (code >= ir::opcode::equal && code <= ir::opcode::less_equal) narrow_comparison(op);
    if (code == ir::opcode::shift) frame_channels(op);
    if (code == ir::opcode::concat) split_concat(op);
    if (code == ir::opcode::cumsum) split_running_sum(op);
    if (code == ir::opcode::divide) add_reciprocals(op);
    for (int i = 0; code == ir::opcode::ret && i < op.operand_count(); ++i) frame_result(op.source(i));
    if (code == ir::opcode::ret) piece_spreader(op).spread();
    if (code == ir::opcode::slice && !stack_backwards(op)) slice_terms(op);
    if (code == ir::opcode::transpose) split_transposed(op);
    if (ir::is_reduction(code)) select_reduction(op);
    if (code == ir::opcode::loop_end && start_of_loop(op).attribute(1) == 0) loop_form_chooser(op).choose();
}

/// All that scheduling changes in a function.
constexpr void select_arithmetic(ir::function f) {
    ir::walk(f, rewrite_filters_at), ir::walk(f, select_arithmetic_of);
}

}  // namespace kiln::KILN_DETAIL
