#pragma once

#include <initializer_list>

#include "kiln/ops/lists.hpp"

namespace kiln::KILN_DETAIL {

/// One call of a public operation: the recording that its arguments share, and its name for messages. After
/// an error the body runs on, so each function still returns a value, though not a meaningful one.
class op_site {
public:
    /// `parts` are values, sizes and lists of them.
    template <class... Parts>
    constexpr explicit op_site(const char* name, const Parts&... parts) : name_(name) {
        (include(parts), ...);
    }

    // Above its first use, or clang leaves it undefined in a constant expression.
    template <class... Parts>
    constexpr value report(const Parts&... parts) {
        if (store().error.empty()) store().report(join(name_, ": ", parts...).view());
        return number(element::f32, 0);
    }

    constexpr void include(const size& n) { meet(home_, home_of(n)); }
    constexpr void include(const value& x) {
        meet(home_, x.home_);
        if (x.state_.form == value_form::unassigned) report("a value was never assigned");
    }
    template <class T>
    constexpr void include(const list<T>& items) {
        for (const T& item : items) include(item);
    }

    constexpr const recording_ref& home() {
        if (home_.get() == nullptr) home_ = detached_recording();
        return home_;
    }
    constexpr ir_store& store() { return *target().store; }
    constexpr size_algebra algebra() { return store().algebra(); }
    constexpr size size_for(index symbol) const { return {home_, symbol}; }
    constexpr value number(element e, word bits, strength s = strength::tensor) const {
        return {home_, number_state(e, bits, s)};
    }

    /// A condition on sizes; see `size_check` for what `cause` may hold.
    constexpr void require(relation test, index a, index b, const char* cause, const ir::type& first = {},
                           const ir::type& second = {}, index shown = 0) {
        if (a == b || (a >= lowest_constant && b >= lowest_constant && holds(test, a, b))) return;
        ir_store& s = store();
        s.require({test, a, b, name_, cause, {s.type_id(first), s.type_id(second)}, shown});
    }

    /// `n`, which may not be negative.
    constexpr index count(const size& n, const char* cause = "the extent $n is negative") {
        const index symbol = symbol_of(n);
        if (!is_never_negative(symbol)) require(relation::at_most, 0, symbol, cause, {}, {}, symbol);
        return ir::is_constant(symbol) && symbol < 0 ? 0 : symbol;
    }

    /// Every extent has been checked, so whatever is one anywhere is never negative.
    constexpr bool is_never_negative(index n, int depth = 4) {
        if (ir::is_constant(n)) return n >= 0;
        const list<ir::type>& types = store().types;
        for (int id = types.count - 1; id >= 0; --id)
            for (int at = 0; at < types.items[id].rank; ++at)
                if (types.items[id].extents[at] == n) return true;
        const size_node node = store().sizes[position_of(n)];
        if (node.kind != size_kind::integer || depth == 0) return false;
        using enum ir::opcode;
        const bool first = is_never_negative(node.a, depth - 1);
        const bool second = is_never_negative(node.b, depth - 1);
        if (node.op == maximum) return first || second;
        return first && second &&
               (node.op == add || node.op == multiply || node.op == floor_divide || node.op == minimum);
    }

    /// `max(n, 0)`, spelled so that equal lengths get one symbol.
    constexpr index at_least_zero(index n) {
        if (is_never_negative(n)) return n;
        if (ir::is_constant(n)) return 0;
        const size_node outer = store().sizes[position_of(n)];
        if (is_integer_node(outer, ir::opcode::add) && ir::is_constant(outer.b) && outer.b < 0) {
            const size_node inner = store().sizes[position_of(outer.a)];
            if (is_integer_node(inner, ir::opcode::maximum) && inner.b == 0)
                n = algebra().add(inner.a, outer.b);
        }
        return algebra().maximum(n, 0);
    }

    /// The position of an axis that may count from the last, or `none` after an error.
    constexpr int axis(index given, int rank) {
        if (given >= -rank && given < rank) return static_cast<int>(given < 0 ? given + rank : given);
        report("axis ", given, " is out of range for rank ", rank);
        return none;
    }

    constexpr axis_set axes(const list<index>& given, int rank) {
        axis_set set = 0;
        for (const index each : given) {
            const int at = axis(each, rank);
            if (at == none) continue;
            if (has_axis(set, at)) report("axis ", each, " is repeated");
            set |= only_axis(at);
        }
        return set;
    }

    constexpr bool allows_rank(int rank) {
        if (rank > max_rank) report("the rank would be ", rank, ", and the most is ", max_rank);
        return rank <= max_rank;
    }

    constexpr ir::type type_with(element e, const list<size>& extents) {
        ir::type t(e);
        if (allows_rank(extents.size()))
            for (const size& n : extents) t.extents[t.rank++] = count(n);
        return t;
    }

    constexpr index elements_in(const ir::type& t, axis_set counted = ~0U) {
        index product = 1;
        for (int at = 0; at < t.rank; ++at)
            if (has_axis(counted, at)) product = algebra().multiply(product, t.extents[at]);
        return product;
    }

    /// The id of `x` in the function that is being recorded, in the type that it is computed in.
    constexpr int id_of(const value& x) {
        const int id = held_id_of(x);
        if (x.state_.element < element::f16 || !is_half(traced_type(x).element)) return id;
        return record(ir::opcode::cast, {id}, with_element(traced_type(x), element::f32));
    }

    /// The same, but an argument or a `cast` of f16 or bf16 is not widened.
    constexpr int held_id_of(const value& x) {
        recording& to = target();
        if (x.state_.form == value_form::recorded && x.home_.get() == &to) return x.state_.id;
        if (x.state_.form == value_form::recorded) {
            if (!x.home_->store->error.empty()) to.store->report(x.home_->module->error());
            return to.adopt(x.home_, x.state_.id);
        }
        const bool is_size = x.state_.form == value_form::size;
        const int op = insert(to, is_size ? ir::opcode::size : ir::opcode::constant);
        to.store->add_attribute(op, is_size ? x.state_.twin : x.state_.bits);
        return to.store->add_result(op, to.store->type_id(scalar_types[static_cast<int>(x.state_.element)]));
    }

    /// Appends an operation and gives its result's id.
    constexpr int record(ir::opcode code, items_of<int> operands, const ir::type& t,
                         items_of<index> attributes = {}) {
        ir_store& s = store();
        const int id = record(code, operands.items, operands.count, s.type_id(t));
        for (int i = 0; i < attributes.count; ++i)
            s.add_attribute(s.operations.count - 1, attributes.items[i]);
        return id;
    }
    constexpr int record(ir::opcode code, const int* operands, int count, int type) {
        recording& to = target();
        const int op = insert(to, code);
        for (int i = 0; i < count; ++i) to.store->add_operand(op, operands[i]);
        return to.store->add_result(op, type);
    }

    /// Whether `x` belongs to a kernel that is too large. The commonest operations then record nothing, so
    /// that the body ends within the compiler's limit and the error is seen.
    static constexpr bool is_past_limit(const value& x) {
        const recording* const home = x.home_.get();
        return home != nullptr && home->is_too_large;
    }

    constexpr value recorded(int id, element e, strength s = strength::tensor) const {
        return {home_, {value_form::recorded, e, s, false, id}};
    }

    /// The value `id`, which holds elements of `x`.
    constexpr value moved(int id, const value& x, strength s = strength::tensor) const {
        return {home_,
                {value_form::recorded, x.state_.element, s, false, id, 0, 0, x.state_.is_short,
                 x.state_.is_product}};
    }

    /// An operation on `x` alone. A weak float stays weak, so that a view of it widens nothing.
    constexpr value view(ir::opcode code, const value& x, ir::type t, items_of<index> attributes = {}) {
        const element e = element_in(x);
        t.element = computed_as(e);
        return moved(record(code, {id_of(x)}, t, attributes), x,
                     is_float(e) ? x.state_.strength : strength::tensor);
    }

    /// `x`, which is known to broadcast to the shape of `t`.
    constexpr value spread(const value& x, const ir::type t) {
        if (traced_type(x).same_shape(t)) return own(x);
        return view(ir::opcode::broadcast, x, t);
    }

    /// `x` in this site's recording, where the errors are.
    constexpr value own(const value& x) {
        value_state state = x.state_;
        if (state.form == value_form::recorded) state.id = held_id_of(x);
        if (state.form == value_form::unassigned) state.form = value_form::number;
        return {home_, state};
    }

private:
    constexpr recording& target() {
        recording* const known = home_.get();
        return known != nullptr ? *known : *home().get();
    }

    /// A bare operation. One that makes a new shape takes longer to trace, so it counts for more.
    static constexpr int insert(recording& to, ir::opcode code) {
        if (code != ir::opcode::constant &&
            ++to.operations + to.store->types.count / 3 > to.store->most_operations)
            to.refuse_size();
        return to.store->insert(code, to.block, none);
    }

    static constexpr bool is_integer_node(const size_node& node, ir::opcode op) {
        return node.kind == size_kind::integer && node.op == op;
    }

    const char* name_;
    recording_ref home_;
};

}  // namespace kiln::KILN_DETAIL
