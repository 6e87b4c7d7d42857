// Expands each request for derivatives, from first to last, so that a later one differentiates the earlier.
#pragma once

#include "kiln/passes/budget.hpp"
#include "kiln/passes/derivative/forward.hpp"
#include "kiln/passes/derivative/loops.hpp"
#include "kiln/passes/drop_dead.hpp"

namespace kiln::KILN_DETAIL {

template <class Lists>
class differentiator {
public:
    constexpr differentiator(ir::function f, progress& at, Lists& state, budget& work)
        : function_(f), store_(store_of(f)), at_(at), state_(state), work_(work) {}

    /// Returns whether the pass has ended.
    constexpr bool resume() {
        using enum derivative_step;
        derivative_step& step = state_.at.step;
        if (step == start) {
            work_.charge(index{20} * store_.operations.count);
            passes::drop_dead(function_);
            step = search, at_.cursor = function_.body().front().id();
        }
        while (step != finish && store_.error.empty())
            if (!(step == search ? find_request() : expand())) return false;
        return !store_.error.empty() || resume_walk(function_, at_, work_, 30, [&](ir::operation op) {
            if (is_guarded(store_, op.id())) write_out_guard<formula_writer<Lists>>(op);
        });
    }

private:
    using current = request<Lists>;
    static constexpr index steps_to_pass = 30, steps_to_follow = 150, steps_for_rule = 400,
                           steps_to_add = 400;

    /// The loops that it passes hold no request any more, and are tidied for those that follow.
    constexpr bool find_request() {
        using enum ir::opcode;
        for (int& op = at_.cursor; op != none; op = store_.operations.items[op].next) {
            const ir::opcode code = store_.operations.items[op].code;
            const bool is_request = code == vjp || code == jvp;
            if (!work_.take(code == loop_end ? 60 * store_.values.count : steps_to_pass)) return false;
            if (code == loop_end) hoist_unchanging({&store_, op});
            if (!is_request) continue;
            if (ir::operation(&store_, op).attribute(1) == static_cast<index>(ir::request_kind::lost))
                store_.report(
                    "gradient: a value made only of numbers cannot be followed; make it depend on an "
                    "argument");
            // So that some operation stands before it.
            ir::builder(ir::operation(&store_, op)).constant(true);
            state_.at = {derivative_step::find_sources, op, store_.operations.items[op].previous};
            current({&store_, op}, state_).start();
            return true;
        }
        state_.at.step = derivative_step::finish;
        return true;
    }

    constexpr bool expand() {
        current r({&store_, state_.at.request}, state_);
        return mark_paths(r) && walk_paths(r);
    }

    constexpr bool mark_paths(current& r) {
        using enum derivative_step;
        for (derivative_step& step = state_.at.step; step != apply_rules;) {
            for (list<int>& pending = state_.pending; !pending.empty();) {
                if (!work_.take(steps_to_follow)) return false;
                const int v = pending.items[--pending.count];
                step == find_sources ? r.follow_sources(v) : r.follow_users(v);
            }
            step == find_sources ? r.start_paths() : seed(r);
            step = step == find_sources ? find_paths : apply_rules;
        }
        return true;
    }

    constexpr bool walk_paths(current& r) {
        for (int& op = at_.cursor; op != none && store_.error.empty();) {
            const operation_record& record = store_.operations.items[op];
            const bool has_rule = record.results > 0 && r.is_on_path({&store_, record.first_result}),
                       is_loop =
                           record.code == (r.is_forward ? ir::opcode::loop_index : ir::opcode::loop_end);
            if (!work_.take(is_loop ? 200 * store_.values.count : has_rule ? steps_for_rule : steps_to_pass))
                return false;
            const int before = store_.operations.count;
            if (is_loop) op = visit_loop(r, {&store_, op}).id();
            if (has_rule) visit(r, {&store_, op});
            work_.charge((store_.operations.count - before) * steps_to_add);
            const operation_record& done = store_.operations.items[op];
            op = !r.is_forward ? done.previous : op == state_.at.before ? none : done.next;
        }
        if (store_.error.empty()) answer(r);
        return true;
    }

    constexpr void seed(current& r) {
        for (int i = 0; i < r.op.operand_count(); i += r.directions + 1)
            for (int k = 0; k < r.directions; ++k) {
                const ir::value v = r.op.source(i), given = r.op.source(i + 1 + k);
                if (!r.is_forward)
                    add_gradient(r, v, given,
                                 r.op.attribute(1) == static_cast<index>(ir::request_kind::masked));
                else if (!r.w.is_number(given, 0))
                    // An open float may have settled on another precision than its seed.
                    r.set_change(v, r.w.convert(given, derivative_type(v).element), k);
            }
        at_.cursor = r.is_forward ? function_.body().front().id() : state_.at.before;
    }

    constexpr void visit(current& r, ir::operation op) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        bool has_rule = false;
        for (int i = 0;
             i < op.operand_count() && code != loop_stack && code != loop_result && code != loop_state; ++i)
            has_rule = has_rule || r.is_on_path(op.source(i));
        if (r.is_forward) {
            if (has_rule) push_forward(r, op);
        } else if (const ir::value g = complete_gradient(r, op.result(), takes_wider(r, op)); g && has_rule) {
            pull_back(r, op, g);
        }
    }

    /// From the end of a loop that the walk meets first, to the other if the loop is on the path.
    constexpr ir::operation visit_loop(current& r, ir::operation met) {
        if (!r.is_entered(r.is_forward ? met.result() : met.source(0))) return met;
        ir::operation end = met;
        for (ir::operand use = met.result().first_use(); end.code() != ir::opcode::loop_end;
             use = use.next_use())
            end = use.owner();
        if (loop_differentiator loop(r, end); loop.is_on_path())
            r.is_forward ? loop.forward() : loop.backward();
        return r.is_forward ? end : start_of_loop(end);
    }

    constexpr void answer(current& r) {
        for (const ir::value v : function_.body().arguments())
            if (!r.is_forward && r.is_on_path(v)) complete_gradient(r, v, true);
        list<ir::value> answers;
        for (const ir::operation asked : r.op.result().users()) {
            const ir::type t = asked.result().type();
            ir::value found = r.change(asked.source(1), static_cast<int>(asked.attribute(0)));
            if (found) found = r.w.convert(sum_run_time_broadcasts(r.w, found, t), t.element);
            // A copy, or a later request would confuse it with an equal derivative or with the seed.
            answers.push_back(r.w.make(ir::opcode::broadcast, {found ? found : r.w.number(t.element, 0)}, t));
        }
        for (const ir::value each : answers) ir::replace(r.op.result().first_use().owner(), {each});
        r.op.erase();
        state_.flags.clear(), state_.changes.clear();
        state_.at.step = derivative_step::search, at_.cursor = store_.operations.items[state_.at.before].next;
    }

    ir::function function_;
    ir_store& store_;
    progress& at_;
    Lists& state_;
    budget& work_;
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Replaces each `derivative` by the operations that compute it. `f` has one block, no calls and no open
/// floats, and is not yet folded or shared: a value's identity says what a derivative is taken in.
template <class Lists = detail::derivative_lists<detail::growing_lists>>
constexpr void differentiate(ir::function f) {
    Lists state;
    detail::progress at;
    for (detail::budget work; !detail::differentiator(f, at, state, work).resume();) work = detail::budget();
}

}  // namespace kiln::passes
