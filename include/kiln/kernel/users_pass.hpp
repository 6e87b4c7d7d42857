// A pass that is given to `kernel` beside the body, and the checks that keep a broken one from the scheduler.
#pragma once

#include <type_traits>

#include "kiln/ir/verify.hpp"
#include "kiln/ops/body.hpp"
#include "kiln/passes/budget.hpp"
#include "kiln/passes/drop_dead.hpp"
#include "kiln/passes/share_duplicates.hpp"

namespace kiln::KILN_DETAIL {

template <class Pass>
concept is_good_pass =
    std::is_empty_v<Pass> && std::is_default_constructible_v<Pass> && std::is_invocable_v<Pass, ir::function>;

template <class Pass>
constexpr void run_users_pass(ir::module& m, ir::function f) {
    const int arguments = f.body().argument_count(), results = f.terminator().operand_count();
    Pass{}(f);
    if (f.body().argument_count() != arguments || f.body().next())
        m.report("pass: it may not add an argument or a block");
    else if (!f.terminator() || f.terminator().operand_count() != results)
        m.report("pass: the function must end in a return of as many results as before");
}

constexpr void verify_left(ir::module& m, ir::operation op, bool can_run) {
    if (!store_of(m).error.empty()) return;
    if (const char* const fault = can_run ? operation_fault(m, op) : "a kernel cannot run it")
        m.report(join("pass: it left `", print(op).view(), "`: ", fault).view());
}

/// Simplifying would have replaced it, or only its author knows its meaning.
constexpr bool is_unschedulable(ir::opcode code) {
    using enum ir::opcode;
    return code == custom || code == call || code == variable || code == sweep || code == resolve_index ||
           (code >= vjp && code <= derivative);
}

/// The verifier looks for each operand among its source's uses.
constexpr index steps_to_verify(ir::operation op) {
    index steps = 600;
    for (int i = 0; i < op.operand_count(); ++i) steps += op.source(i) ? 30 * op.source(i).use_count() : 0;
    return steps;
}

/// Checks the entry after a pass, and then drops the work that the pass has made dead.
constexpr void resume_verifying(ir::module& m, progress& at, budget work) {
    if (at.pass == 0) {
        if (at.cursor == none && m.error().empty()) at.cursor = m.entry().body().front().id();
        while (at.cursor != none && store_of(m).error.empty()) {
            const ir::operation op(&store_of(m), at.cursor);
            if (!work.take(steps_to_verify(op))) return;
            verify_left(m, op, !is_unschedulable(op.code()));
            at.cursor = op.next().id();
        }
        at.next_pass();
    }
    at.is_done = !m.error().empty() || work.take(index{20} * store_of(m).operations.size());
    if (at.is_done && m.error().empty()) passes::drop_dead(m.entry());
}

/// The body of a kernel that has a pass.
template <class Body, class Pass>
struct with_pass : Body {
    using users_pass = Pass;
    constexpr with_pass() = default;

    /// Inside another kernel the pass gets this call's own function, so that it changes none of the caller's
    /// work.
    static constexpr void rewrite_callee(ir::module& m, ir::function f) {
        passes::share_duplicates(f);
        passes::drop_dead(f);
        list<ir::type> results;
        for (int i = 0; i < f.terminator().operand_count(); ++i)
            results.push_back(f.terminator().source(i).type());
        run_users_pass<Pass>(m, f);
        for (const ir::operation op : f.body().operations())
            verify_left(m, op, op.code() != ir::opcode::custom);
        for (int i = 0; i < results.size() && m.error().empty(); ++i)
            if (f.terminator().source(i).type() != results[i])
                m.report("pass: inside another kernel, it may not change a result's type");
    }
};

/// A body or a pass that is refused leaves the other to be checked alone.
template <class Body, class Pass>
struct choose_body {
    using type = Body;
};
template <class Body, class Pass>
    requires(!std::is_void_v<Pass> && kernel_body<Body> && is_good_pass<Pass>)
struct choose_body<Body, Pass> {
    using type = with_pass<Body, Pass>;
};

template <class Body, class Pass>
using body_with = typename choose_body<Body, Pass>::type;

}  // namespace kiln::KILN_DETAIL
