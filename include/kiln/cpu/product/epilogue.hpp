// Elementwise work after a product, such as a bias, an activation and a residual, run on its accumulators.
#pragma once

#include "kiln/cpu/nest/levels.hpp"
#include "kiln/cpu/product/product_loop.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// `Loop` is that work's own, and its operand `Sums` is the product.
template <class Lowered, int Loop, int Sums>
class epilogue {
    using window = block_window<Lowered, Loop>;

public:
    static constexpr bool exists = true;
    static constexpr int operands = window::operands;
    static constexpr bool is_light = Lowered::lists.loops[Loop].cost <= most_unrolled_epilogue;

    epilogue() = default;

    /// From a block's row `row` and column `column`.
    KILN_INLINE epilogue(const block& b, index row, index column)
        : rows_(window::at_start(b).with_strides()), column_(column) {
        rows_.step_rows(row);
    }

    /// Takes `count` sums that lie `x` columns further on.
    template <class V>
    KILN_INLINE void finish(V sums, index x, index count) const {
        loop_step<Lowered, Loop, false, Sums>::take(rows_.c, column_ + x, {count}, &sums);
    }

    KILN_INLINE void next_row() { rows_.step_rows(1); }

private:
    window rows_;
    index column_;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
