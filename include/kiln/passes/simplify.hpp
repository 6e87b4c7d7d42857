#pragma once

#include "kiln/passes/bind_call_vars.hpp"
#include "kiln/passes/budget.hpp"
#include "kiln/passes/drop_dead.hpp"
#include "kiln/passes/expand_indices.hpp"
#include "kiln/passes/expand_products.hpp"
#include "kiln/passes/fold_constants.hpp"
#include "kiln/passes/inline_calls.hpp"
#include "kiln/passes/narrow_copies.hpp"
#include "kiln/passes/settle_open_floats.hpp"
#include "kiln/passes/share_duplicates.hpp"
#include "kiln/passes/tidy_loops.hpp"

namespace kiln::KILN_DETAIL {

/// Returns false if the budget ends before the present pass does.
constexpr bool resume_simplifying_pass(ir::module& m, progress& at, budget& work) {
    const index operations = store_of(m).operations.size();
    const index functions = store_of(m).functions.size();
    const auto run = [&](index steps, auto pass, auto&& subject) {
        const bool fits = work.take(steps);
        if (fits) pass(subject);
        return fits;
    };
    switch (at.pass) {
        case 0: return run(20 * operations + 800 * functions, passes::bind_call_vars, m);
        case 1: return run((functions > 1 ? 70 : 15) * operations + 800 * functions, passes::inline_calls, m);
        case 2:
            return run((has_open_floats(store_of(m)) ? 120 : 4) * operations, passes::settle_open_floats,
                       m.entry());
        case 3: return resume_walk(m.entry(), at, work, 70, fold_operation);
        case 4: return run(has_halves(store_of(m)) ? 200 * operations : 0, passes::narrow_copies, m.entry());
        case 5: return run(70 * operations, passes::share_duplicates, m.entry());
        // An index that nothing uses gets no check.
        case 6: return run(20 * operations, passes::drop_dead, m.entry());
        case 7:
            return resume_walk(m.entry(), at, work, 30, [&](ir::operation op) {
                if (op.code() == ir::opcode::resolve_index)
                    work.charge(expand_index(op));
                else if (op.code() == ir::opcode::loop_end)
                    work.charge(tidy_loop(op));
                else
                    expand_product(op);
            });
        // Last: the others leave orphans.
        default: return at.is_done = run(20 * operations, passes::drop_dead, m.entry());
    }
}

constexpr void resume_simplifying(ir::module& m, progress& at, budget work) {
    for (; !at.is_done; at.next_pass()) {
        at.is_done = !m.error().empty() || !m.entry();
        if (at.is_done || !resume_simplifying_pass(m, at, work)) return;
    }
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Leaves one function of one block, with no calls, no duplicates and no dead work. Stops at an error.
constexpr void simplify(ir::module& m) {
    for (detail::progress at; !at.is_done;) detail::resume_simplifying(m, at, detail::budget());
}

}  // namespace kiln::passes
