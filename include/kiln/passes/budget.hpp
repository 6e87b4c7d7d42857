// A compiler limits the steps of one constant expression. So the passes can pause, be frozen, and go on in
// another. Work is counted in estimates of clang's steps, whose limit is the tighter one.
#pragma once

#include "kiln/ir/module.hpp"

namespace kiln::KILN_DETAIL {

/// Where a series of passes stands.
struct progress {
    int pass = 0;
    int cursor = none;  // within the pass, or none at its start
    bool is_done = false;

    constexpr void next_pass() { ++pass, cursor = none; }
};

/// What one constant expression may still do.
class budget {
public:
    /// Half of what clang allows, since the estimates are rough.
    static constexpr index usual = 500'000;

    constexpr explicit budget(index steps = usual) : limit_(steps) {}

    /// Takes `steps`, unless they are better left to the next expression.
    constexpr bool take(index steps) {
        return (spent_ == 0 || spent_ + steps <= limit_) && (spent_ += steps + 1) > 0;
    }
    /// For work whose amount is known only afterwards.
    constexpr void charge(index steps) { spent_ += steps; }

private:
    index limit_, spent_ = 0;
};

/// Goes on with a walk of a function that has one block, and returns whether the end was reached. `visit` may
/// do what that of `ir::walk` may, and takes about `steps` unless it adds operations.
template <class Visit>
constexpr bool resume_walk(ir::function f, progress& at, budget& work, int steps, Visit visit) {
    constexpr int batch = 32, steps_to_add = 300;
    ir_store& store = store_of(f);
    int op = at.cursor == none ? f.body().front().id() : at.cursor;
    while (op != none && work.take(batch * steps)) {
        const int before = store.operations.count;
        for (int i = 0; i < batch && op != none; ++i, op = store.operations.items[op].next)
            if (store.operations.items[op].block != none) visit(ir::operation(&store, op));
        work.charge((store.operations.count - before) * steps_to_add);
    }
    at.cursor = op;
    return op == none;
}

}  // namespace kiln::KILN_DETAIL
