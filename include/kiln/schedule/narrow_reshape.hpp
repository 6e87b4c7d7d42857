// A computed value is stored before it is reshaped. Whole numbers are stored in the fewest bytes that hold
// them, and widened afterwards.
#pragma once

#include "kiln/schedule/integer_range.hpp"

namespace kiln::KILN_DETAIL {

/// From the operations that lie up to `depth` behind `v`.
constexpr integer_range range_behind(ir::value v, int depth) {
    if (depth == 0) return range_within(v.element(), {});
    return range_of_result(v.defining_op(),
                           [&](ir::value source) { return range_behind(source, depth - 1); });
}

constexpr void narrow_reshape(ir::operation op) {
    using enum ir::opcode;
    const ir::value source = op.source(0), result = op.result();
    if (source.element() != element::i32 || source.is_argument() || !source.has_one_use() ||
        !ir::is_pointwise(source.defining_op().code()) || !result.has_one_use())
        return;
    // Any other user would have the widened value stored again.
    const ir::operation user = *result.users().begin();
    if (!ir::is_reduction(user.code()) && user.code() != cast) return;
    constexpr int deepest = 4;
    const integer_range range = range_behind(source, deepest);
    if (!range.fits_16_bits()) return;
    const element narrow = range.fits(0, UINT8_MAX) ? element::u8 : range.narrowest();
    if (user.result().element() == narrow) return;
    const ir::builder before(op);
    const ir::value reshaped =
        before.make(reshape, {before.make(cast, {source}, with_element(source.type(), narrow))},
                    with_element(result.type(), narrow));
    user.operand(0).set_source(user.code() == cast ? reshaped : before.make(cast, {reshaped}, result.type()));
    op.erase();
}

}  // namespace kiln::KILN_DETAIL
