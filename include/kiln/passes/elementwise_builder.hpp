#pragma once

#include "kiln/passes/fold_constants.hpp"

namespace kiln::KILN_DETAIL {

/// Writes a formula before an operation, and folds what is constant in it. Each operand has the shape of the
/// result, or rank 0.
class elementwise_builder {
public:
    constexpr explicit elementwise_builder(ir::operation before) : before_(before) {}

    constexpr ir::value number(element e, word bits) const {
        return before_.make(ir::opcode::constant, {}, e, {bits});
    }
    constexpr ir::value real(double x) const { return number(element::f64, word_of(x)); }
    constexpr ir::value size(index n) const {
        return before_.make(ir::is_constant(n) ? ir::opcode::constant : ir::opcode::size, {}, element::i64,
                            {n});
    }

    constexpr ir::value operator()(ir::opcode code, items_of<ir::value> operands) const {
        return make(code, operands,
                    ir::is_predicate(code) ? element::boolean : operands[operands.size() - 1].element());
    }

    constexpr ir::value convert(ir::value x, element to, ir::opcode how = ir::opcode::cast) const {
        return x.element() == to ? x : make(how, {x}, to);
    }

private:
    constexpr ir::value make(ir::opcode code, items_of<ir::value> operands, element e) const {
        ir::value widest = operands[0];
        for (const ir::value x : operands) widest = x.rank() > widest.rank() ? x : widest;
        const ir::value made = before_.make(code, operands, with_element(widest.type(), e));
        const ir::value simpler = fold_pointwise(made.defining_op());
        return simpler ? simpler : made;
    }

    ir::builder before_;
};

}  // namespace kiln::KILN_DETAIL
