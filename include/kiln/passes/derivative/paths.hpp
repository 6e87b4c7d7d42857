// One request for derivatives, and the values on a path from its inputs to its outputs.
#pragma once

#include "kiln/passes/derivative/slopes.hpp"
#include "kiln/passes/tidy_loops.hpp"

namespace kiln::KILN_DETAIL {

enum class derivative_step : std::uint8_t { start, search, find_sources, find_paths, apply_rules, finish };

/// Where the pass stands, so that it can be frozen.
template <class Lists>
struct derivative_lists {
    typename Lists::template of<int> flags;    // by value
    typename Lists::template of<int> changes;  // by value and direction: the id of its derivative, plus 1
    typename Lists::template of<int> pending;
    struct {
        derivative_step step;
        int request, before;  // a `vjp` or a `jvp`, and the operation that stood before it
    } at = {};

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        f(flags, o.flags), f(changes, o.changes), f(pending, o.pending);
        at = {o.at.step, o.at.request, o.at.before};
    }
};

/// A `vjp` or a `jvp` that is being expanded. Its operands are values, each followed by its seeds.
template <class Lists>
class request {
public:
    constexpr request(ir::operation asked, Lists& state)
        : op(asked),
          w(asked, state.flags.count),
          directions(static_cast<int>(asked.attribute(0))),
          is_forward(asked.code() == ir::opcode::jvp),
          state_(state) {}

    constexpr bool is_on_path(ir::value v) const { return has(v.id(), on_path); }
    /// Whether the loop of this index has ended before the request. The state of one that has not is a given.
    constexpr bool is_entered(ir::value counter) const { return has(counter.id(), reaches_output); }
    /// Whether a `where` may have put zeros in its gradient, which must stay zeros.
    constexpr bool is_masked(ir::value v) const { return has(v.id(), masked); }
    constexpr void set_masked(ir::value v, bool is) const {
        int& flags = state_.flags.items[v.id()];
        flags = is ? flags | masked : flags & ~masked;
    }

    constexpr ir::value change(ir::value v, int direction = 0) const {
        return {&w.store, is_on_path(v) ? state_.changes.items[v.id() * directions + direction] - 1 : none};
    }
    constexpr void set_change(ir::value v, ir::value to, int direction = 0) const {
        state_.changes.items[v.id() * directions + direction] = to.id() + 1;
    }

    constexpr void start() const {
        state_.flags = list<int>(w.store.values.count);
        state_.changes = list<int>(w.store.values.count * directions);
        for_each_end(is_forward, [&](ir::value v) { mark(v.id(), 0, reaches_output); });
    }
    constexpr void start_paths() const {
        for_each_end(!is_forward, [&](ir::value v) { mark(v.id(), reaches_output, on_path); });
    }

    /// Passes `reaches_output` back from one value.
    constexpr void follow_sources(int v) const {
        using enum ir::opcode;
        const ir_store& store = w.store;
        const int made = store.values.items[v].op;
        if (made == none) return;
        const operation_record& r = store.operations.items[made];
        const ir::operation own(&w.store, made);
        if (r.code == loop_result || r.code == loop_stack)
            state_.flags[own.source(0).defining_op().source(0).id()] |= reaches_output;
        if (r.code == loop_state && !is_entered(own.source(1))) return;
        for (int i = 0; i < r.operands; ++i)
            if (carries_derivative(store, made, i))
                mark(store.operands.items[r.first_operand + i].source, 0, reaches_output);
        if (r.code != loop_state) return;
        for (const ir::operand use : own.result().uses())
            if (use.owner().code() == loop_end && use.index() % 2 == 0)
                mark(use.owner().source(use.index() + 1).id(), 0, reaches_output);
    }

    /// Passes `on_path` on from one value.
    constexpr void follow_users(int v) const {
        using enum ir::opcode;
        const ir_store& store = w.store;
        for (int use = store.values.items[v].first_use; use != none; use = store.operands.items[use].next) {
            const int owner = store.operands.items[use].owner;
            const operation_record& r = store.operations.items[owner];
            const int i = use - r.first_operand;
            const auto is_in_given_loop = [&](int k) {
                return !has(store.operands.items[r.first_operand + k].source, reaches_output);
            };
            if (r.code == loop_end && i % 2 == 1 && !is_in_given_loop(0))
                mark(store.operands.items[use - 1].source, reaches_output, on_path);
            else if (carries_derivative(store, owner, i) && !(r.code == loop_state && is_in_given_loop(1)))
                mark(r.first_result, reaches_output, on_path);
        }
    }

    constexpr void refuse(ir::operation met) const {
        w.store.report(join("gradient: a path goes through ",
                            met.code() == ir::opcode::foreign ? "kiln::map" : met.name(),
                            ", which has no derivative; cut it with stop_gradient")
                           .view());
    }

    ir::operation op;
    formula_writer<Lists> w;
    int directions;
    bool is_forward;

private:
    static constexpr int reaches_output = 1, on_path = 2, masked = 4;

    constexpr bool has(int v, int flag) const {
        return v < state_.flags.count && (state_.flags.items[v] & flag) != 0;
    }
    constexpr void mark(int v, int needed, int flag) const {
        if (v >= state_.flags.count || (state_.flags.items[v] & (needed | flag)) != needed) return;
        state_.flags.items[v] |= flag, state_.pending.push_back(v);
    }

    /// The values whose derivatives are asked for, or else those that have seeds.
    template <class Visit>
    constexpr void for_each_end(bool is_asked, const Visit& visit) const {
        if (is_asked)
            for (const ir::operation user : op.result().users()) visit(user.source(1));
        else
            for (int i = 0; i < op.operand_count(); i += directions + 1) visit(op.source(i));
    }

    Lists& state_;
};

}  // namespace kiln::KILN_DETAIL
