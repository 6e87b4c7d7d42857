// The ways in which an operation has its operands stored.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/narrow_factors.hpp"
#include "kiln/schedule/value_facts.hpp"

namespace kiln::KILN_DETAIL {

class store_marker {
protected:
    constexpr store_marker(const ir_store& store, list<value_facts>& facts, std::uint64_t dense_arguments)
        : store_(store), facts_(facts), dense_(dense_arguments) {}

    static constexpr void store_as_it_is(value_facts& v) { store(v), v.keeps_type = true; }

    static constexpr void store(value_facts& v) {
        v.is_stencil = v.is_stencil || v.bordered != 0;
        v.is_stored = v.is_plain = true;
        v.has_fill = v.is_irregular = v.counts = v.is_taken = false;
        v.bordered = v.gathered = 0;
        v.cost = 1;
    }

    constexpr bool is_dense_leaf(ir::value v) const {
        const ir::opcode code = v.defining_op().code();
        return code == ir::opcode::constant || (code == ir::opcode::reshape && !facts_[v.id()].looks_up);
    }

    /// Makes sure that the value lies in memory, with any strides.
    constexpr void keep_in_memory(ir::value v) {
        if (!v.is_argument() && v.defining_op().code() != ir::opcode::windows) store_whole(v);
    }

    /// Makes sure that the value lies dense in memory.
    constexpr void store_whole(ir::value v) {
        if (facts_[v.id()].reshapes_tiles) v = v.defining_op().source(0);
        if (v.is_argument() ? v.id() < 64 && (dense_ >> v.id() & 1) != 0 : is_dense_leaf(v)) return;
        store(facts_[v.id()]);
        facts_[v.id()].is_whole = true;
    }

    /// A matrix product reads each factor many times, and from memory alone. Returns whether the sum is
    /// one, and large enough to be computed in blocks.
    constexpr bool store_factors(ir::operation sum) {
        const ir::operation product = sum.source(0).defining_op();
        if (!product || product.code() != ir::opcode::multiply) return false;
        const auto axes = [&](int i) {
            return facts_[product.source(i).id()].varying
                   << (product.result().rank() - product.source(i).rank());
        };
        if (!is_matrix_product(axes(0), axes(1), static_cast<axis_set>(sum.attribute(0)))) return false;
        const ir::type t = product.result().type();
        const auto reduced = static_cast<axis_set>(sum.attribute(0));
        const auto is_over = [&](axis_set among, index most) {
            index count = 1;
            for (int axis = 0; axis < t.rank && count <= most; ++axis)
                if (has_axis(among, axis))
                    count *=
                        ir::is_constant(t.extents[axis]) ? lesser_of(t.extents[axis], most + 1) : most + 1;
            return count > most;
        };
        // A few sums of any length are as many totals in one loop, which reads each factor once.
        const bool is_long = is_over(reduced, most_unblocked_extent);
        const index most = is_long ? most_channels : most_unblocked_extent;
        const axis_set left = axes(0) & ~axes(1) & ~reduced, right = axes(1) & ~axes(0) & ~reduced;
        // One small matrix times each of many has only short columns, though the batch belongs to their side.
        const axis_set matrices = t.rank < 3 ? 0 : 7U << (t.rank - 3);
        const bool is_batch =
            !is_long && (right & matrices) > left && !is_over(left, most) && !is_over(right & matrices, most);
        const bool is_blocked = !is_batch && (is_over(left, most) || is_over(right, most));
        const bool are_narrow = is_widened_term(product.source(0)) && is_widened_term(product.source(1));
        if (is_blocked || !is_long || is_over(~reduced, most_carried))
            store_factor(product.source(0), are_narrow), store_factor(product.source(1), are_narrow);
        return is_blocked && product.result().has_one_use();
    }

    constexpr void store_factor(ir::value v, bool is_narrow) {
        // The product itself widens such terms.
        if (is_narrow) facts_[v.id()].cost = 1, v = v.defining_op().source(0);
        while (!v.is_argument() && !facts_[v.id()].is_stored && is_strided_view(v.defining_op().code()))
            v = v.defining_op().source(0);
        facts_[v.id()].keeps_type = true;
        if (v.is_argument() || facts_[v.id()].is_stored) return;
        if (is_dense_leaf(v))
            store_whole(v);
        else if (v.defining_op().code() != ir::opcode::windows)
            store(facts_[v.id()]);
    }

    constexpr void store_costly_terms(ir::operation cumsum) {
        value_facts& terms = facts_[cumsum.source(0).id()];
        if (terms.cost > most_scanned_cost && long_axes(cumsum.result().type()) >> cumsum.attribute(0) <= 1)
            store(terms);
    }

    /// Whether a running sum of integers and the one under it go along the rows and down them, and their
    /// terms need no copy.
    constexpr bool can_sum_areas(ir::operation cumsum) const {
        const ir::value inner = cumsum.source(0);
        const ir::operation first = inner.defining_op();
        if (!first || first.code() != ir::opcode::cumsum || !inner.has_one_use() ||
            !is_integer(inner.element()) || facts_[inner.id()].sums_areas ||
            facts_[first.source(0).id()].is_irregular)
            return false;
        const axis_set both = only_axis(static_cast<int>(cumsum.attribute(0))) |
                              only_axis(static_cast<int>(first.attribute(0)));
        return count_axes(both & large_axes(inner.type())) == 2 && both > (long_axes(inner.type()) & ~both);
    }

    static constexpr bool is_strided_view(ir::opcode code) {
        return code >= ir::opcode::transpose && code <= ir::opcode::broadcast;
    }

    /// g++ makes a branch's last instruction a masked one, which it then cannot hoist: not even a division.
    constexpr void store_uniform_branch(int v) {
        while (facts_[v].cost >= row_of(ir::opcode::divide).cost) {
            const operation_record& r = store_.operations[store_.values[v].op];
            if (store_.type_of(v).rank == 0 && ir::is_pointwise(r.code)) return store(facts_[v]);
            if (r.operands == 0 || (r.operands > 1 && facts_[v].varying != 0)) return;
            v = store_.operands[r.first_operand].source;
        }
    }

    const ir_store& store_;
    list<value_facts>& facts_;
    std::uint64_t dense_;
};

}  // namespace kiln::KILN_DETAIL
