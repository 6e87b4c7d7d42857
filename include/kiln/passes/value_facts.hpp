// What one forward walk can tell about each value, for the choice of what to store.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/cost_model.hpp"
#include "kiln/passes/index_formula.hpp"

namespace kiln::KILN_DETAIL {

struct value_facts {
    axis_set varying = 0;   // along the other axes, all elements are equal
    axis_set bordered = 0;  // computing it applies a border along these
    int cost = 1;           // of computing it from stored values
    bool is_stored = false;
    bool is_whole = false;  // and never a tile at a time
    bool follows_reduction = false;
    // Whether it is a stored value seen through views that keep every axis, and the constant that they pad
    // with.
    bool is_plain = true;
    bool has_fill = false;
    word fill = 0;
};

/// A product is recomputed if its factors have other users too: storing the factors then takes fewer buffers.
constexpr bool has_shared_factors(ir::operation op, const list<value_facts>& facts) {
    if (op.code() != ir::opcode::multiply) return false;
    for (int i = 0; i < 2; ++i) {
        ir::operand other = op.source(i).first_use();
        while (other && other.owner() == op) other = other.next_use();
        if (!other && facts[op.source(i).id()].cost > 1) return false;
    }
    return true;
}

class fact_finder {
public:
    /// Bit k of `dense_arguments` says that argument k is row-major without gaps.
    constexpr fact_finder(ir::function f, std::uint64_t dense_arguments, list<value_facts>& all)
        : store_(store_of(f)), facts_(all), dense_(dense_arguments) {
        if (!facts_.empty()) return;
        facts_.resize(store_.values.size());
        for (const ir::value v : f.body().arguments()) facts_[v.id()].varying = long_axes(v.type());
    }

    /// Takes the operations in order.
    constexpr void visit(ir::operation op) {
        const operation_record& r = store_.operations.items[op.id()];
        if (ir::is_pointwise(r.code) || r.code == ir::opcode::broadcast)
            visit_pointwise(r, facts_.items[r.first_result]);
        else if (r.code == ir::opcode::constant && store_.type_of(r.first_result).rank == 0)
            facts_.items[r.first_result].cost = 0;
        else if (r.code != ir::opcode::ret)
            visit_other(op, facts_.items[r.first_result]);
    }

private:
    constexpr void visit_pointwise(const operation_record& r, value_facts& own) {
        own.cost = row_of(r.code).cost, own.bordered = 0, own.is_plain = false;
        const int rank = store_.type_of(r.first_result).rank;
        axis_set varying[3] = {};
        for (int i = 0; i < r.operands; ++i) {
            const int source = store_.operands.items[r.first_operand + i].source,
                      missing = rank - store_.type_of(source).rank;
            const value_facts& theirs = facts_.items[source];
            own.varying |= varying[i] = theirs.varying << missing;
            own.bordered |= theirs.bordered << missing;
            own.follows_reduction = own.follows_reduction || theirs.follows_reduction;
        }
        for (int i = 0; i < r.operands; ++i) {
            // What is broadcast is hoisted or stored if it costs much.
            const int cost = facts_.items[store_.operands.items[r.first_operand + i].source].cost;
            const bool is_hoisted = cost > 1 && varying[i] != own.varying &&
                                    (varying[i] == 0 || is_worth_storing({.is_broadcast = true}, cost));
            own.cost += is_hoisted ? 1 : cost;
        }
        if (own.cost > 1000) own.cost = 1000;
    }

    constexpr void visit_other(ir::operation op, value_facts& own) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        own.varying = long_axes(op.result().type());
        for (int i = 0; i < op.operand_count(); ++i)
            own.follows_reduction = own.follows_reduction || facts_[op.source(i).id()].follows_reduction;
        own.follows_reduction = own.follows_reduction || ir::is_reduction(code) || code == cumsum;
        own.is_whole = code == materialize;
        own.is_stored =
            own.is_whole || code == arange || code == concat || code == cumsum || ir::is_reduction(code);
        if (code == sum) store_factors(op);
        if (code == reshape)
            store_whole(op.source(0));
        else if (code == windows && can_slide_over_tiles(op))
            store(facts_[op.source(0).id()]);
        else if (code == windows)
            keep_in_memory(op.source(0));
        else if (ir::is_view(code))
            visit_view(op, own);
    }

    /// Whether the windows are of a computed value, and are only weighted by a vector and summed. They are
    /// then read by one stage, at its own indices.
    constexpr bool can_slide_over_tiles(ir::operation view) const {
        using enum ir::opcode;
        const ir::value source = view.source(0);
        if (source.is_argument() || facts_[source.id()].varying != long_axes(source.type())) return false;
        const ir::opcode code = source.defining_op().code();
        if (code == constant || code == reshape || code == windows || !view.result().has_one_use())
            return false;
        const ir::operation product = *view.result().users().begin();
        return product.code() == multiply &&
               (product.source(0).rank() == 1 || product.source(1).rank() == 1) &&
               product.result().has_one_use() && (*product.result().users().begin()).code() == sum;
    }

    constexpr void visit_view(ir::operation op, value_facts& own) {
        using enum ir::opcode;
        if (op.code() == take && !takes_by_formula(op)) keep_in_memory(op.source(1));
        if (op.code() == shift) foresee_stencil(op.source(0), static_cast<int>(op.attribute(0)));
        value_facts& source = facts_[op.source(0).id()];
        const bool fills =
            op.code() == shift && op.attribute(2) == static_cast<int>(ir::border_mode::constant);
        // The constant is put in place of a load, so only views may lie between the two.
        if (fills && (!source.is_plain || (source.has_fill && source.fill != op.attribute(3)))) store(source);

        const bool moves_axes = op.code() == transpose || op.code() == select || op.code() == expand_dims;
        own.cost = source.cost;
        own.bordered = moves_axes && source.bordered != 0 ? own.varying : source.bordered;
        if (op.code() == shift) own.bordered |= only_axis(static_cast<int>(op.attribute(0)));
        own.is_plain = source.is_plain && op.code() != expand_dims;
        own.has_fill = fills || source.has_fill;
        own.fill = fills ? op.attribute(3) : source.fill;
    }

    /// A matrix product reads each factor many times, and from memory alone.
    constexpr void store_factors(ir::operation sum) {
        const ir::operation product = sum.source(0).defining_op();
        if (!product || product.code() != ir::opcode::multiply) return;
        const auto axes = [&](int i) {
            return facts_[product.source(i).id()].varying
                   << (product.result().rank() - product.source(i).rank());
        };
        if (!is_matrix_product(axes(0), axes(1), static_cast<axis_set>(sum.attribute(0)))) return;
        for (int i = 0; i < 2; ++i) {
            ir::value v = product.source(i);
            while (!v.is_argument() && !facts_[v.id()].is_stored && is_strided_view(v.defining_op().code()))
                v = v.defining_op().source(0);
            if (v.is_argument() || facts_[v.id()].is_stored) continue;
            const ir::opcode code = v.defining_op().code();
            if (code != ir::opcode::constant && code != ir::opcode::reshape && code != ir::opcode::windows)
                store(facts_[v.id()]);
        }
    }

    static constexpr bool is_strided_view(ir::opcode code) {
        return code >= ir::opcode::transpose && code <= ir::opcode::broadcast;
    }

    /// Decides now whether a stencil's computed operand is stored, so that what follows is costed from there.
    constexpr void foresee_stencil(ir::value v, int axis) {
        const ir::operation op = v.defining_op();
        if (facts_[v.id()].is_stored || !op || !ir::is_pointwise(op.code()) || v.has_one_use()) return;
        usage use{.copies = 1, .shares_rows = axis == stencil_axes(v.type()).row};
        // More copies than this change no decision.
        constexpr int most_copies = 16;
        for (ir::operand at = v.first_use(); at && !use.shares_rows && use.copies < most_copies;
             at = at.next_use())
            if (at.owner().code() == ir::opcode::shift && at.owner().attribute(0) == axis) ++use.copies;
        const auto store_if_worth = [&](value_facts& candidate) {
            use.nests_borders = has_axis(candidate.bordered, axis);
            if (candidate.cost > 1 && is_worth_storing(use, candidate.cost)) store(candidate);
        };
        if (!has_shared_factors(op, facts_)) return store_if_worth(facts_[v.id()]);
        for (int i = 0; i < 2; ++i)
            if (op.source(i).rank() == v.rank()) store_if_worth(facts_[op.source(i).id()]);
        visit(op);
    }

    static constexpr void store(value_facts& v) {
        v.is_stored = v.is_plain = true;
        v.has_fill = false;
        v.bordered = 0;
        v.cost = 1;
    }

    /// Makes sure that the value lies in memory, with any strides.
    constexpr void keep_in_memory(ir::value v) {
        if (!v.is_argument() && v.defining_op().code() != ir::opcode::windows) store_whole(v);
    }

    /// Makes sure that the value lies dense in memory.
    constexpr void store_whole(ir::value v) {
        using enum ir::opcode;
        if (v.is_argument() ? v.id() < 64 && (dense_ >> v.id() & 1) != 0
                            : v.defining_op().code() == constant || v.defining_op().code() == reshape)
            return;
        store(facts_[v.id()]);
        facts_[v.id()].is_whole = true;
    }

    const ir_store& store_;
    list<value_facts>& facts_;
    std::uint64_t dense_;
};

}  // namespace kiln::KILN_DETAIL
