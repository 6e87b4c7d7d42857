// What every call that passes the size checks makes true of a size.
#pragma once

#include "kiln/ir/store.hpp"
#include "kiln/passes/whole_bounds.hpp"

namespace kiln::KILN_DETAIL {

class size_bounds {
public:
    /// The size `positive`, if given, is taken to be at least 1.
    constexpr explicit size_bounds(ir_store& store, index positive = 0)
        : store_(&store), positive_(positive) {}

    /// An extent gets an upper bound by a size check, which this adds.
    constexpr whole_bounds of(index n, int depth = deepest) const {
        if (ir::is_constant(n)) return {n, n};
        const size_node node = store_->sizes[position_of(n)];
        whole_bounds known;
        if (node.kind == size_kind::integer && depth > 0)
            known = bounds_of_result(node.op, of(node.a, depth - 1), of(node.b, depth - 1));
        if (is_extent(n)) {
            known.low = greater_of(known.low, 0);
            if (known.high > longest_axis)
                store_->require({relation::at_most,
                                 n,
                                 longest_axis,
                                 "take",
                                 "indices cannot be computed from an extent of $n",
                                 {},
                                 n});
        }
        for (const size_check& check : store_->checks) {
            if (check.test != relation::at_most) continue;
            if (check.a == n && ir::is_constant(check.b)) known.high = lesser_of(known.high, check.b);
            if (check.b == n && ir::is_constant(check.a)) known.low = greater_of(known.low, check.a);
        }
        if (n == positive_) known.low = greater_of(known.low, 1);
        return known;
    }

    /// Whether `a` is less than the size `positive` in every call.
    constexpr bool is_below_positive(index a, int depth = deepest) const {
        if (ir::is_constant(a)) return a < (ir::is_constant(positive_) ? positive_ : 1);
        if (a == store_->algebra().add(positive_, -1)) return true;
        const size_node node = store_->sizes[position_of(a)];
        if (node.kind != size_kind::integer || depth == 0) return false;
        const bool first = is_below_positive(node.a, depth - 1);
        if (node.op == ir::opcode::minimum) return first || is_below_positive(node.b, depth - 1);
        if (node.op == ir::opcode::maximum) return first && is_below_positive(node.b, depth - 1);
        return node.op == ir::opcode::add && ir::is_constant(node.b) && node.b <= 0 && first;
    }

private:
    /// More than any memory holds, and little enough that arithmetic on positions cannot wrap.
    static constexpr index longest_axis = index{1} << 48;
    static constexpr int deepest = 5;

    constexpr bool is_extent(index n) const {
        for (const ir::type& t : store_->types)
            for (int axis = 0; axis < t.rank; ++axis)
                if (t.extents[axis] == n) return true;
        return false;
    }

    ir_store* store_;
    index positive_;
};

}  // namespace kiln::KILN_DETAIL
