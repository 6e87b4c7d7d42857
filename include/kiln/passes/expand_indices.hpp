#pragma once

#include "kiln/ir/index_check.hpp"
#include "kiln/passes/elementwise_builder.hpp"
#include "kiln/passes/value_range.hpp"

namespace kiln::KILN_DETAIL {

/// Adds a `check_index` of the greatest of the indices' keys; see ir/index_check.hpp.
constexpr void add_check(ir::operation op, ir::value indices, bool is_signed, index when) {
    using enum ir::opcode;
    const elementwise_builder apply(op);
    const element e = indices.element();
    ir::value key = indices;
    if (is_signed && !names_bins(user_of(op)))
        key = apply(bit_xor, {apply(add, {key, key}),
                              apply(shift_right, {key, apply.number(e, 8 * bytes_of(e) - 1)})});
    key = apply.convert(key, integer_element(bytes_of(e), false));
    const ir::builder before(op);
    if (key.rank() > 0) key = before.make(amax, {key}, key.element(), {only_axis(key.rank()) - 1});
    const index_rule rule = rule_for(is_signed ? bytes_of(e) : 0, user_of(op));
    before.create(check_index, {key}, {}, {op.attribute(0), static_cast<index>(rule), when});
}

/// Checks the indices, except in the calls whose sizes put all their range inside the axis. Returns whether
/// any call is left.
constexpr bool check_unless_proved(ir::operation op, const value_range& range, bool is_signed) {
    // An axis longer than this is too rare to be worth a test in each call.
    constexpr index longest_likely = 1 << 16;
    const ir::value indices = op.source(0);
    const index n = op.attribute(0);
    const size_bounds known(store_of(indices), n);
    const size_algebra sizes = store_of(indices).algebra();
    // How far the range passes each end.
    index over = 0, under = 0;
    if (!known.is_below_positive(constant_size(range.fixed.high)) && !known.is_below_positive(range.top))
        over = sizes.subtract(sizes.add(range.top, 1), n);
    if (is_signed && names_bins(user_of(op)))
        under = sizes.subtract(0, range.bottom);
    else if (is_signed && !known.is_below_positive(~range.fixed.low))
        under = sizes.subtract(sizes.subtract(0, range.bottom), n);
    const index excess = sizes.maximum(over, under);
    if (ir::is_constant(excess) && excess <= 0) return false;
    const bool may_be_proved = !ir::is_constant(excess) &&
                               (over == 0 || known.of(range.top).low < longest_likely) &&
                               (under == 0 || known.of(range.bottom).high >= -longest_likely);
    // Only no indices at all can be taken from an empty axis, and they need no check.
    add_check(op, indices, is_signed, may_be_proved ? sizes.minimum(excess, n) : n);
    return true;
}

/// A scatter reads places of any integer type, so it needs no wide copy of them.
constexpr bool is_place_of_scatter(ir::operand use) {
    return use.owner().code() == ir::opcode::scatter && use.index() == 0;
}

/// A scatter's places are stored. If the check read that value too, it would be stored whole, not by tiles.
constexpr ir::value narrow_places(ir::operation op, bool is_checked) {
    const ir::value indices = op.source(0);
    if (!is_checked || indices.is_argument() || !ir::is_pointwise(indices.defining_op().code()))
        return indices;
    return ir::builder(op).make(ir::opcode::cast, {indices}, indices.type());
}

/// Gives an estimate of the steps that it took.
constexpr index expand_index(ir::operation op) {
    using enum ir::opcode;
    const ir::value indices = op.source(0);
    const index n = op.attribute(0);
    range_finder finder(store_of(indices));
    const value_range range = finder.of(indices);
    const bool is_signed = range.fixed.low < 0 && size_bounds(store_of(indices), n).of(range.bottom).low < 0;
    const bool is_checked = check_unless_proved(op, range, is_signed);

    const elementwise_builder apply(op);
    ir::value place =
        apply.convert(indices, element::i64, indices.element() == element::u64 ? saturate : cast);
    if (is_signed && !names_bins(user_of(op)))
        place =
            apply(where, {apply(less, {place, apply.size(0)}), apply(add, {place, apply.size(n)}), place});
    else
        op.result().replace_uses_if(narrow_places(op, is_checked), is_place_of_scatter);
    ir::replace(op, {place});
    return 10'000 + 1000 * finder.values_visited();
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Replaces each `resolve_index` by arithmetic and a `check_index`, and leaves out whichever of them the
/// range of its indices makes needless. A `check_index` is never dead, so dead work should be dropped first.
constexpr void expand_indices(ir::function f) {
    ir::walk(f, [](ir::operation op) {
        if (op.code() == ir::opcode::resolve_index) detail::expand_index(op);
    });
}

}  // namespace kiln::passes
