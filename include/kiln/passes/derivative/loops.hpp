// The derivative of a loop is another loop. Its step is a copy of the first one's, and a request for the
// derivatives of that copy, which the pass expands later.
#pragma once

#include "kiln/passes/derivative/backward.hpp"

namespace kiln::KILN_DETAIL {

/// What is the same in every step must have been hoisted.
template <class Request>
class loop_differentiator {
public:
    constexpr loop_differentiator(Request& r, ir::operation end)
        : r_(r),
          w_(r.w),
          end_(end),
          start_(start_of_loop(end)),
          changes_(changing_values(end)),
          copies_(changes_.size()) {
        for (const ir::operation user : end.result().users())
            if (r.is_on_path(user.result()) && r.is_on_path(user.source(1))) results_.push_back(user);
    }

    constexpr bool is_on_path() const { return !results_.empty(); }

    /// One loop carries each state beside its tangents.
    constexpr void forward() {
        using enum ir::opcode;
        begin();
        copies_[start_.result().id()] = counter_;
        for (int i = 2; i < end_.operand_count(); i += 2) {
            const ir::value state = end_.source(i), first = state.defining_op().source(0);
            const ir::value own = copies_[state.id()] = add_state(first, state.type());
            if (!r_.is_on_path(state)) continue;
            seeds_.push_back(own);
            for (int k = 0; k < r_.directions; ++k)
                seeds_.push_back(add_state(r_.change(first, k), state.type()));
        }
        copy_step([&](ir::value given, ir::value own) {
            seeds_.push_back(own);
            for (int k = 0; k < r_.directions; ++k)
                seeds_.push_back(r_.change(given, k) ? r_.change(given, k) : w_.number(element::f32, 0));
        });
        ask(jvp);

        list<int> slots(changes_.size());  // of each state among the new ones
        for (int i = 2, slot = 2; i < end_.operand_count(); i += 2) {
            const ir::value next = copies_[end_.source(i + 1).id()];
            slots[end_.source(i).id()] = slot, carried_[slot + 1] = next, slot += 2;
            for (int k = 0; k < r_.directions && r_.is_on_path(end_.source(i)); ++k, slot += 2)
                carried_[slot + 1] = derivative_of(next, k);
        }
        list<ir::value> parts;
        for (const ir::operation op : results_)
            for (int k = 0; k < r_.directions; ++k)
                parts.push_back(op.code() == loop_stack ? derivative_of(copies_[op.source(1).id()], k)
                                                        : carried_[slots[op.source(1).id()] + 2 * k + 2]);
        const ir::value end = finish(copies_[end_.source(1).id()]);
        for (int i = 0; i < parts.size(); ++i) {
            const ir::operation op = results_[i / r_.directions];
            const ir::value whole =
                w_.copy(op, [&](int id) { return (id == op.source(0).id() ? end : parts[i]).id(); });
            r_.set_change(op.result(), whole, i % r_.directions);
        }
    }

    /// The first loop stacks its states, and the new one takes them from last to first.
    constexpr void backward() {
        using enum ir::opcode;
        if (!is_counted_loop(end_))
            return w_.store.report(
                "gradient: a path goes backwards through while_loop; use jvp or fori_loop");
        begin();
        const ir::value last = w_.size(w_.store.algebra().add(start_.attribute(0), -1));
        copies_[start_.result().id()] = w_(subtract, {last, counter_});
        for (int i = 2; i < end_.operand_count(); i += 2) restore_state(end_.source(i));
        if (!w_.store.error.empty()) return;
        copy_step([&](ir::value given, ir::value own) {
            inputs_.push_back({given, own, add_state({}, derivative_type(own))});
        });
        seed_backwards();

        list<ir::value> items;
        for (int i = 0, slot = 2; i < inputs_.size(); ++i) {
            const input& in = inputs_[i];
            const ir::value g = derivative_of(in.own, 0);
            items.push_back(g);
            if (!in.state) continue;
            carried_[slot + 1] = is_own(in.given, loop_state) ? g : w_.add(in.state, g), slot += 2;
        }
        // A loop has a state, even if nothing needs one.
        if (carried_.size() == 2) add_state({}, element::u8);
        const ir::value end = finish(w_.number(element::boolean, 1));
        for (int i = 0; i < inputs_.size(); ++i) hand_back(inputs_[i], end, items[i]);
    }

private:
    /// A state, an item or a captured value, its copy in the new step, and what carries its gradient there.
    struct input {
        ir::value given, own, state;
    };

    constexpr bool is_own(ir::value v, ir::opcode code) const {
        const ir::operation op = made_by(v, code);
        return op && op.source(1) == start_.result();
    }

    constexpr void begin() {
        counter_ = w_.make(ir::opcode::loop_index, {}, element::i64, {start_.attribute(0), 0});
        carried_ = {counter_, {}};
    }
    constexpr ir::value add_state(ir::value first, const ir::type& t) {
        carried_.push_back(w_.make(ir::opcode::loop_state, {w_.spread(first, t), counter_}, t));
        carried_.push_back(carried_.back());
        return carried_.back();
    }
    constexpr void ask(ir::opcode code) {
        const ir::request_kind kind = has_choice_ ? ir::request_kind::masked : ir::request_kind::plain;
        request_ = w_.make(code, seeds_, element::boolean, {r_.directions, static_cast<index>(kind)});
    }
    constexpr ir::value derivative_of(ir::value v, int direction) {
        return w_.make(ir::opcode::derivative, {request_, v}, derivative_type(v), {direction});
    }
    constexpr ir::value finish(ir::value condition) {
        carried_[1] = condition;
        return w_.make(ir::opcode::loop_end, carried_, element::boolean);
    }

    constexpr ir::value item_from_last(ir::value all, index axis) {
        const ir::value flipped = w_.flip(all, static_cast<int>(axis));
        return w_.make(ir::opcode::loop_item, {flipped, counter_},
                       without_axis(all.type(), static_cast<int>(axis)), {axis});
    }

    constexpr void restore_state(ir::value state) {
        if (state.rank() == max_rank) return w_.store.report("gradient: a loop's state has rank 8");
        const ir::value all = w_.make(ir::opcode::loop_stack, {end_.result(), state},
                                      with_new_axis(state.type(), 0, start_.attribute(0)), {0});
        const ir::value own = copies_[state.id()] = item_from_last(all, 0);
        if (!r_.is_on_path(state)) return;
        ir::value g;
        for (const ir::operation op : results_)
            if (op.code() == ir::opcode::loop_result && op.source(1) == state)
                g = w_.add(g, r_.change(op.result()));
        inputs_.push_back({state, own, add_state(g, state.type())});
    }

    /// The shape that the step's elementwise work broadcasts `v` to, or else its own. Its gradient is summed
    /// after the loop, so that the step stays elementwise.
    constexpr ir::type used_shape(ir::value v) const {
        ir::type widest = v.type();
        bool is_first = true;
        for (const ir::operation user : v.users()) {
            const bool is_given_back =
                user == end_ || (user.code() == ir::opcode::loop_stack && user.source(0) == end_.result());
            const int id = user.result_count() > 0 ? user.result().id() : changes_.size();
            if (!is_given_back && (id >= changes_.size() || !changes_[id])) continue;
            const ir::type t = with_element(user.result().type(), widest.element);
            if (r_.is_forward || !ir::is_pointwise(user.code()) || t.rank == max_rank ||
                (!is_first && t != widest))
                return v.type();
            widest = t, is_first = false;
        }
        return widest;
    }

    /// A captured value on the path gets a copy of its own, so that no path leads from one to another.
    template <class Capture>
    constexpr void copy_step(const Capture& capture) {
        using enum ir::opcode;
        const auto own_copy = [&](ir::value v, ir::value of) {
            return w_.make(broadcast, {of}, used_shape(v));
        };
        const auto prepare = [&](ir::value v) {
            if (copies_.items[v.id()]) return;
            copies_.items[v.id()] = r_.is_on_path(v) ? own_copy(v, v) : v;
            if (r_.is_on_path(v)) capture(v, copies_.items[v.id()]);
        };
        for (ir::operation op = start_.next(); op != end_; op = op.next()) {
            const ir::value v = op.result();
            if (copies_.items[v.id()]) continue;
            has_choice_ =
                has_choice_ || (r_.is_on_path(v) && (op.code() == where || is_guarded(w_.store, op.id())));
            if (!r_.is_forward && is_own(v, loop_item)) {
                copies_[v.id()] = item_from_last(op.source(0), op.attribute(0));
                if (r_.is_on_path(v))
                    inputs_.push_back({v, copies_[v.id()] = own_copy(v, copies_[v.id()]), {}});
                continue;
            }
            for (int i = 0; i < op.operand_count(); ++i) prepare(op.source(i));
            copies_.items[v.id()] = w_.copy(op, [&](int id) { return copies_.items[id].id(); });
        }
        for (int i = 1; i < end_.operand_count(); i += 2) prepare(end_.source(i));
        for (const ir::operation op : results_) prepare(op.source(1));
    }

    constexpr void seed_backwards() {
        for (int i = 2, k = 0; i < end_.operand_count(); i += 2)
            if (r_.is_on_path(end_.source(i)))
                seeds_.push_back(copies_[end_.source(i + 1).id()]), seeds_.push_back(inputs_[k++].state);
        for (const ir::operation op : results_) {
            has_choice_ = has_choice_ || r_.is_masked(op.result());
            if (op.code() != ir::opcode::loop_stack || !r_.change(op.result())) continue;
            seeds_.push_back(copies_[op.source(1).id()]);
            seeds_.push_back(item_from_last(r_.change(op.result()), op.attribute(0)));
        }
        ask(ir::opcode::vjp);
    }

    constexpr void hand_back(const input& in, ir::value end, ir::value item) {
        using enum ir::opcode;
        const ir::operation op = in.given.defining_op();
        if (in.state)
            return add_gradient(r_, is_own(in.given, loop_state) ? op.source(0) : in.given,
                                w_.make(loop_result, {end, in.state}, in.state.type()), has_choice_);
        const int axis = static_cast<int>(op.attribute(0)) + item.rank() - in.given.rank();
        const ir::value all = w_.flip(
            w_.make(loop_stack, {end, item}, with_new_axis(item.type(), axis, start_.attribute(0)), {axis}),
            axis);
        add_gradient(r_, op.source(0), all, has_choice_);
    }

    Request& r_;
    decltype(Request::w)& w_;
    ir::operation end_, start_;
    list<bool> changes_;
    list<ir::value> copies_;       // by value of the first loop
    list<ir::operation> results_;  // of the first loop, on the path
    list<ir::value> carried_;      // the operands of the new loop's end
    list<ir::value> seeds_;        // those of the new request
    list<input> inputs_;
    ir::value counter_, request_;
    bool has_choice_ = false;  // so that any gradient may be masked
};

}  // namespace kiln::KILN_DETAIL
