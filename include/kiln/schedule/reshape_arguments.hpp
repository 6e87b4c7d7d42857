// A computed value has to be stored before it is reshaped, but a dense argument is reshaped where it lies. So
// a `reshape` of a little elementwise work on such arguments becomes that work on their reshapes.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

class argument_reshaper {
public:
    /// Bit k of `dense_arguments` says that argument k is row-major without gaps.
    constexpr argument_reshaper(ir::operation reshape, std::uint64_t dense_arguments)
        : op_(reshape), before_(reshape), dense_(dense_arguments) {}

    /// A vector may be a lookup's flattened indices, which the lookup takes as they were.
    constexpr void rewrite() const {
        const ir::value source = op_.source(0);
        if (source.is_argument() || source.rank() == 0 || op_.result().rank() < 2 ||
            !is_from_arguments(source, most_reshaped_operations))
            return;
        ir::replace(op_, {reshaped(source)});
        erase_if_unused(source.defining_op(), most_reshaped_operations);
    }

private:
    constexpr bool is_from_arguments(ir::value v, int depth) const {
        if (v.rank() == 0) return true;
        if (!v.type().same_shape(op_.source(0).type())) return false;
        if (v.is_argument()) return v.id() < 64 && (dense_ >> v.id() & 1) != 0;
        const ir::operation op = v.defining_op();
        bool is_so = depth > 0 && ir::is_pointwise(op.code()) && v.has_one_use();
        for (int i = 0; i < op.operand_count() && is_so; ++i)
            is_so = is_from_arguments(op.source(i), depth - 1);
        return is_so;
    }

    constexpr ir::value reshaped(ir::value v) const {
        if (v.rank() == 0) return v;
        const ir::type t = with_element(op_.result().type(), v.element());
        if (v.is_argument()) return before_.make(ir::opcode::reshape, {v}, t);
        const ir::operation op = v.defining_op();
        list<ir::value> operands;
        for (int i = 0; i < op.operand_count(); ++i)
            operands.push_back(i > 0 && op.source(i) == op.source(0) ? ir::value(operands[0])
                                                                     : reshaped(op.source(i)));
        return make_like(before_, op, operands, t);
    }

    ir::operation op_;
    ir::builder before_;
    std::uint64_t dense_;
};

}  // namespace kiln::KILN_DETAIL
