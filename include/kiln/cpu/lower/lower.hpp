// The passes from a schedule to its nests, in order.
#pragma once

#include "kiln/cpu/lower/find_epilogue.hpp"
#include "kiln/cpu/lower/form_loop.hpp"
#include "kiln/cpu/lower/list_rows.hpp"
#include "kiln/cpu/lower/pick_terms.hpp"
#include "kiln/cpu/lower/share_addresses.hpp"
#include "kiln/passes/budget.hpp"

namespace kiln::KILN_DETAIL {

struct lowering {
    known_layouts known;
    target machine;
    nests& made;
    budget work;

    /// Goes on with the stages, and returns whether all are lowered.
    constexpr bool resume() {
        const program_view& p = known.p;
        while (made.stages.size() < p.stages.size()) {
            const stage& s = p.stages[made.stages.size()];
            if (!work.take(3000 + 600 * s.operands() + 250 * s.instructions + 20 * made.loops.size()))
                return false;
            add_stage(s);
        }
        if (!work.take(60 * p.operands.size())) return false;
        for (int i = 0; i < p.stages.size(); ++i)
            if (p.stages[i].is_product) find_epilogue(p, i, made);
        return true;
    }

private:
    constexpr void add_stage(const stage& s) {
        const int first = made.nests.size();
        const axis_chooser axes(known, s);
        const int picked = terms_to_pick(known.p, s), copied = axes.terms_that_may_be_few();
        if (picked != none)
            add_nest(s, along_results(s), {.is_optional = true, .if_few = picked, .picks_lanes = true});
        if (copied != none && (picked == none || shares_terms(known.p, s)))
            add_nest(s, along_results(s), {.if_few = copied});
        if (s.is_product) {
            add_nests_for_vectors(s);
        } else if (s.kind != stage_kind::routine) {
            if (axes.may_be_reversed()) add_nest(s, axes.reversed(), {.is_optional = true});
            if (axes.may_run_along()) add_nest(s, {first_axis(s.reduced)}, {.is_optional = true});
            if (s.kind != stage_kind::scan)
                add_nest(s, axes.usual(), {.is_optional = true, .spaces_operands = true});
            if (s.kind == stage_kind::map)
                add_nest(s, axes.usual(), {.is_optional = true, .lists_rows = true});
            wide_integers wide(known.p, s, &known.p.instructions[s.first_instruction], s.instructions);
            if (const index limit = wide.limit_that_fits(); limit > 0)
                add_nest(s, axes.usual(), {.limited = wide.limited, .limit = limit}),
                    work.charge(600 * s.instructions);
            add_nest(s, axes.usual(), {});
        }
        made.stages.push_back({first, made.nests.size() - first});
    }

    static constexpr axis_order along_results(const stage& s) {
        return {last_axis(long_axes(s.loop) & ~s.reduced)};
    }

    /// Whether its constant extents leave room for a call in which it is a small product.
    static constexpr bool may_be_small(const stage& s) {
        index terms = 1, all = 1;
        for (int axis = 0; axis < s.loop.rank && all <= 16 * most_small_product_steps; ++axis) {
            const index extent =
                ir::is_constant(s.loop.extents[axis]) ? lesser_of(s.loop.extents[axis], INT32_MAX) : 1;
            all *= extent, terms *= has_axis(s.reduced, axis) ? extent : 1;
        }
        return terms <= rounded_terms && all <= 16 * most_small_product_steps;
    }

    /// A product whose one side turns out to be a vector is an ordinary sum, which takes no copies.
    constexpr void add_nests_for_vectors(const stage& s) {
        const axis_set all = long_axes(s.loop), reduced = all & s.reduced;
        const int column = last_axis(all & ~s.reduced);
        for (int k = 0; k < 2; ++k) {
            const axis_set side = all & ~s.reduced & ~axes_covered(known.p.operand(s, k));
            bool may_be_single = true;
            for (int axis = 0; axis < s.loop.rank; ++axis)
                may_be_single =
                    may_be_single && !(has_axis(side, axis) && ir::is_constant(s.loop.extents[axis]));
            // Lanes run where the other factor's elements are adjacent. Each of its rows is then read once
            // for a few vectors.
            int along = axis_chooser(known, s).unit_axis(k);
            if (along == none || has_axis(side, along))
                along = has_axis(side, column) ? last_axis(reduced) : column;
            if (may_be_single || (along == column && may_be_small(s)))
                add_nest(s, {along, false, side},
                         {.lead = k, .is_optional = true, .if_single = side, .multiplies = along == column});
        }
    }

    static constexpr bool has_plain_factors(const list<loop_operand>& operands) {
        const int left = operands[0].how == access::scalar ? 0 : 1;
        const loop_operand& right = operands[1 - left];
        return operands[left].how == access::scalar && right.how == access::dense && right.step == 1 &&
               right.channels == 1 && right.repeats == 1 && right.is_same_for_all_rows;
    }

    constexpr void add_nest(const stage& s, axis_order order, nest n) {
        const axis_chooser axes(known, s);
        loop levels;
        n.stage = made.stages.size(), n.lead = n.lead == none ? axes.lead() : n.lead;
        axes.arrange(order, n, levels);
        access_chooser chooser(known, s, n, levels);
        if ((n.spaces_operands && !chooser.may_space_operands()) ||
            (n.lists_rows &&
             !may_list_rows(known.p, s, n.axes[levels.row_level()], n.axes[levels.column_level()])))
            return work.charge(2000);
        list<loop_operand> operands = chooser.choose();
        if (n.is_optional && n.conforms == conformity::never) return;
        share_addresses(known, s, n, levels, operands);
        loop_former former(known, s, n, levels, machine, made);
        n.loop = former.form(operands);
        n.multiplies =
            n.multiplies && !has_narrow_factors(known.p, s) && !n.peels() && has_plain_factors(operands);
        made.nests.push_back(n);
        work.charge(3000 + 70 * index{former.unrolled});
    }
};

constexpr nests lower(const known_layouts& known, const target& machine) {
    nests made;
    while (!lowering{known, machine, made, budget()}.resume()) {
    }
    return made;
}

}  // namespace kiln::KILN_DETAIL
