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
        bool is_shared = false;
        for (const ir::operation user : op.source(i).users()) is_shared = is_shared || user != op;
        if (!is_shared && facts[op.source(i).id()].cost > 1) return false;
    }
    return true;
}

class fact_finder {
public:
    /// Bit k of `dense_arguments` says that argument k is row-major without gaps.
    constexpr fact_finder(ir::function f, std::uint64_t dense_arguments)
        : facts(store_of(f).values.size()), dense_(dense_arguments) {
        for (const ir::value v : f.body().arguments()) facts[v.id()].varying = long_axes(v.type());
        for (const ir::operation op : f.body().operations())
            if (op.code() != ir::opcode::ret) visit(op, facts[op.result().id()]);
    }

    list<value_facts> facts;

private:
    constexpr void visit(ir::operation op, value_facts& own) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        if (ir::is_pointwise(code) || code == broadcast) {
            own.cost = row_of(code).cost;
            own.bordered = 0;
            own.is_plain = false;
            const int rank = op.result().rank();
            for (int i = 0, count = op.operand_count(); i < count; ++i) {
                const ir::value source = op.source(i);
                const value_facts& theirs = facts[source.id()];
                own.varying |= theirs.varying << (rank - source.rank());
                own.bordered |= theirs.bordered << (rank - source.rank());
                own.follows_reduction = own.follows_reduction || theirs.follows_reduction;
            }
            for (int i = 0, count = op.operand_count(); i < count; ++i) {
                // What is broadcast is hoisted or stored if it costs much.
                const value_facts& theirs = facts[op.source(i).id()];
                const bool is_hoisted =
                    theirs.varying << (rank - op.source(i).rank()) != own.varying &&
                    (theirs.varying == 0 || is_worth_storing({.is_broadcast = true}, theirs.cost));
                own.cost = static_cast<int>(
                    lesser_of(own.cost + (is_hoisted ? lesser_of(theirs.cost, 1) : theirs.cost), 1000));
            }
            return;
        }
        own.varying = long_axes(op.result().type());
        if (code == constant && op.result().rank() == 0) own.cost = 0;
        for (int i = 0; i < op.operand_count(); ++i)
            own.follows_reduction = own.follows_reduction || facts[op.source(i).id()].follows_reduction;
        own.follows_reduction = own.follows_reduction || ir::is_reduction(code) || code == cumsum;
        own.is_whole = code == materialize;
        own.is_stored =
            own.is_whole || code == arange || code == concat || code == cumsum || ir::is_reduction(code);
        if (code == sum) store_factors(op);
        if (code == reshape)
            store_whole(op.source(0));
        else if (code == windows && can_slide_over_tiles(op))
            store(facts[op.source(0).id()]);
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
        if (source.is_argument() || facts[source.id()].varying != long_axes(source.type())) return false;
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
        value_facts& source = facts[op.source(0).id()];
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
            return facts[product.source(i).id()].varying
                   << (product.result().rank() - product.source(i).rank());
        };
        if (!is_matrix_product(axes(0), axes(1), static_cast<axis_set>(sum.attribute(0)))) return;
        for (int i = 0; i < 2; ++i) {
            ir::value v = product.source(i);
            while (!v.is_argument() && !facts[v.id()].is_stored && is_strided_view(v.defining_op().code()))
                v = v.defining_op().source(0);
            if (v.is_argument() || facts[v.id()].is_stored) continue;
            const ir::opcode code = v.defining_op().code();
            if (code != ir::opcode::constant && code != ir::opcode::reshape && code != ir::opcode::windows)
                store(facts[v.id()]);
        }
    }

    static constexpr bool is_strided_view(ir::opcode code) {
        return code >= ir::opcode::transpose && code <= ir::opcode::broadcast;
    }

    /// Decides now whether a stencil's computed operand is stored, so that what follows is costed from there.
    constexpr void foresee_stencil(ir::value v, int axis) {
        const ir::operation op = v.defining_op();
        if (facts[v.id()].is_stored || !op || !ir::is_pointwise(op.code()) || v.has_one_use()) return;
        usage use{.copies = 1, .shares_rows = axis == stencil_axes(v.type()).row};
        for (const ir::operation user : v.users())
            if (!use.shares_rows && user.code() == ir::opcode::shift && user.attribute(0) == axis)
                ++use.copies;
        const auto store_if_worth = [&](value_facts& candidate) {
            use.nests_borders = has_axis(candidate.bordered, axis);
            if (candidate.cost > 1 && is_worth_storing(use, candidate.cost)) store(candidate);
        };
        if (!has_shared_factors(op, facts)) return store_if_worth(facts[v.id()]);
        for (int i = 0; i < 2; ++i)
            if (op.source(i).rank() == v.rank()) store_if_worth(facts[op.source(i).id()]);
        visit(op, facts[v.id()]);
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
        store(facts[v.id()]);
        facts[v.id()].is_whole = true;
    }

    std::uint64_t dense_;
};

}  // namespace kiln::KILN_DETAIL
