// Sorting a short constant axis as elementwise work on its slices, which fuses with what is around it.
#pragma once

#include "kiln/ops/comparators.hpp"
#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln::KILN_DETAIL {

/// `select(x, axis, i)`. Of a stack or of windows it is taken from their sources, so that nothing is stored.
constexpr value slice_at(op_site& at, const value& x, int axis, index i) {
    using enum ir::opcode;
    const ir::type t = traced_type(x);
    const ir::operation op = ir::value(&at.store(), at.id_of(x)).defining_op();
    if (op && (op.code() == expand_dims || op.code() == concat || op.code() == windows))
        at.home()->bypassed.push_back(op.result().id());
    if (op && op.code() == expand_dims && op.attribute(0) == axis) return at.moved(op.source(0).id(), x);
    if (op && op.code() == concat && op.attribute(0) == axis) {
        int piece = 0;
        index rest = i, extent = 0;
        while (ir::is_constant(extent = op.source(piece).type().extents[axis]) && rest >= extent)
            rest -= extent, ++piece;
        if (ir::is_constant(extent) &&
            op.source(piece).type() == with_extent(op.result().type(), axis, extent))
            return slice_at(at, at.moved(op.source(piece).id(), x), axis, rest);
    }
    if (op && op.code() == windows && op.attribute(0) != axis) {
        const auto along = static_cast<int>(op.attribute(0));
        const value source = at.moved(op.source(0).id(), x);
        if (axis == t.rank - 1) return strided(at, source, along, i, t.extents[along], 1);
        return at.view(windows, slice_at(at, source, axis, i), without_axis(t, axis),
                       {along - (axis < along ? 1 : 0)});
    }
    return selected(at, x, axis, i);
}

/// At each position of the constant `axes`, in row-major order.
constexpr list<value> slices_of(op_site& at, const value& x, axis_set axes) {
    const ir::type t = traced_type(x);
    list<value> slices{at.own(x)};
    for (int axis = 0, dropped = 0; axis < t.rank; ++axis) {
        if (!has_axis(axes, axis)) continue;
        list<value> finer;
        for (const value& slice : slices)
            for (index i = 0; i < t.extents[axis]; ++i)
                finer.push_back(slice_at(at, slice, axis - dropped, i));
        slices = finer, ++dropped;
    }
    return slices;
}

/// Only the wires in the set `wanted` are right afterwards. A NaN spreads to all that depend on it.
constexpr void run_network(op_site& at, list<comparator> network, list<value>& wires, std::uint64_t wanted) {
    mark_needed(network, wanted);
    for (const comparator& c : network) {
        if (!c.needs_low && !c.needs_high) continue;
        value &low = wires.items[c.low], &high = wires.items[c.high];
        const value first = low;
        if (c.needs_low) low = apply_op(at, ir::opcode::minimum, first, high);
        if (c.needs_high) high = apply_op(at, ir::opcode::maximum, first, high);
    }
}

/// The first few of some slices, by insertion. Only neighbours ever meet, so ties stay as they were.
class insertion {
    /// `exchange(earlier, later)` leaves the two in order. It is above its first use, or clang leaves it
    /// undefined in a constant expression.
    template <class Exchange>
    constexpr list<value> moved(list<value> slices, const Exchange& exchange) const {
        for (int next = 1; next < slices.size(); ++next) {
            const int last = next < kept_ ? next : kept_;
            slices[last] = slices[next];
            for (int i = last; i > 0; --i) exchange(slices[i - 1], slices[i]);
        }
        slices.resize(kept_);
        return slices;
    }

    static constexpr void exchange_unless(op_site& at, const value& stays, value& earlier, value& later) {
        const value first = earlier;
        earlier = choose(at, stays, first, later), later = choose(at, stays, later, first);
    }

    int kept_ = 0;
    list<value> stays_;

public:
    list<value> keys;

    static constexpr index steps(index length, index kept) {
        return kept * (kept - 1) / 2 + (length - kept) * kept;
    }

    constexpr insertion() = default;
    constexpr insertion(op_site& at, const list<value>& slices, int kept, bool descends) : kept_(kept) {
        using enum ir::opcode;
        keys = moved(slices, [&](value& earlier, value& later) {
            value &low = descends ? later : earlier, &high = descends ? earlier : later;
            value stays = apply_op(at, less_equal, low, high);
            if (is_float(element_in(high))) {
                stays = apply_op(at, bit_or, stays, apply_op(at, isnan, high));
                exchange_unless(at, stays, earlier, later);
                // This changes nothing, but g++ 12 takes exponential time to compare choices of choices.
                earlier = apply_op(at, minimum, earlier, earlier);
            } else {
                const value first = low;
                low = apply_op(at, minimum, first, high), high = apply_op(at, maximum, first, high);
            }
            stays_.push_back(stays);
        });
    }

    /// Other slices, moved as the keys were.
    constexpr list<value> follow(op_site& at, const list<value>& slices) const {
        int step = 0;
        return moved(slices, [&](value& earlier, value& later) {
            exchange_unless(at, stays_[step++], earlier, later);
        });
    }
};

}  // namespace kiln::KILN_DETAIL
