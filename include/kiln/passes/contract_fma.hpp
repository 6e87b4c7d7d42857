#pragma once

#include "kiln/ir/builder.hpp"

namespace kiln::detail {

/// A product that is broadcast stays apart, so that it can be hoisted.
constexpr bool is_contractible(ir::value product, ir::value total) {
    return !product.is_argument() && product.defining_op().code() == ir::opcode::multiply && product.has_one_use() &&
           (product.has_type_of(total) ||
            (product.rank() == total.rank() && long_axes(product.type()) == long_axes(total.type())));
}

/// Fuses each float product that only a sum or a difference uses. It is chosen here, once, so that every copy
/// of a stage's body rounds alike.
constexpr void contract_fma(ir::function f) {
    using enum ir::opcode;
    ir::walk(f, [](ir::operation op) {
        if ((op.code() != add && op.code() != subtract) || !is_float(op.result().element())) return;
        const int side = is_contractible(op.source(1), op.result()) ? 1 : 0;
        if (side == 0 && !is_contractible(op.source(0), op.result())) return;
        const ir::operation product = op.source(side).defining_op();
        const ir::builder before(op);
        ir::value terms[3] = {product.source(0), product.source(1), op.source(1 - side)};
        if (op.code() == subtract) {
            ir::value& negated = terms[side == 0 ? 2 : terms[0].rank() < terms[1].rank() ? 0 : 1];
            negated = before.make(negate, {negated}, negated.type());
        }
        ir::replace(op, {before.make(fma, {terms[0], terms[1], terms[2]}, op.result().type())});
        product.erase();
    });
}

}  // namespace kiln::detail
