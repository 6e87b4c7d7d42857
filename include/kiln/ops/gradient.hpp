// Derivatives. Tracing records only the request, and passes/differentiate.hpp expands it.
#pragma once

#include <tuple>

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Whether a derivative of `y` can be taken in each of `xs`.
constexpr bool can_differentiate(op_site& at, const value& y, const list<value>& xs) {
    if (!is_float(element_in(y))) at.report("needs a float to differentiate, not ", name_of(element_in(y)));
    for (const value& x : xs) {
        if (!is_float(element_in(x)))
            at.report("needs floats to differentiate by, not ", name_of(element_in(x)));
        else if (!is_number(x) && home_of(x)->bypassed.find(state_of(x).id) >= 0)
            at.report("a sort or a stencil has read this value's parts directly; materialize it first");
    }
    return at.store().error.empty();
}

/// The pass refuses a request for lost values. Tracing cannot, since a loop tries its step on its start.
constexpr index kind_for(const list<value>& xs) {
    for (const value& x : xs)
        if (is_number(x) || home_of(x)->is_copied) return static_cast<index>(ir::request_kind::lost);
    return static_cast<index>(ir::request_kind::plain);
}

/// `seed` in the type and the shape of `x`.
constexpr int seed_for(op_site& at, const value& x, const value& seed) {
    list<size> extents;
    for (int axis = 0; axis < rank_in(x); ++axis)
        extents.push_back(at.size_for(traced_type(x).extents[axis]));
    return at.id_of(broadcast_checked(at, coerced(at, seed, x.element()), extents));
}

/// Once a callee is inlined, one of its arguments may be another, or be computed from it. So the uses so far
/// read a copy.
constexpr void set_apart(op_site& at, const value& x) {
    const ir::value v(&at.store(), at.held_id_of(x));
    if (!v.is_argument() || v.parent_block().parent().id() == 0) return;
    const ir::value copy = ir::builder(v.parent_block().front()).make(ir::opcode::broadcast, {v}, v.type());
    v.replace_all_uses_with(copy);
    copy.defining_op().operand(0).set_source(v);
}

constexpr value derivative_of(op_site& at, int request, const value& x, int direction = 0) {
    const int id = at.held_id_of(x);
    const ir::type t = with_element(traced_type(x), computed_as(element_in(x)));
    return at.recorded(at.record(ir::opcode::derivative, {request, id}, t, {direction}), element_in(x),
                       is_weak(x) ? strength::scalar : strength::tensor);
}

constexpr list<value> pulled_back(const char* name, const value& y, const value* seed, list<value> xs) {
    op_site at(name, y, xs);
    if (seed != nullptr) at.include(*seed);
    if (seed == nullptr && rank_in(y) > 0)
        at.report("the loss has rank ", rank_in(y), "; sum it, or use vjp");
    if (!can_differentiate(at, y, xs)) return list<value>(xs.size(), at.own(0));
    const int output = at.held_id_of(converted(at, y, y.element()));
    const int given = seed != nullptr ? seed_for(at, y, *seed) : seed_for(at, y, 1);
    const int request = at.record(ir::opcode::vjp, {output, given}, element::boolean, {1, kind_for(xs)});
    for (value& x : xs) {
        const value g = derivative_of(at, request, x);
        set_apart(at, x), x = g;
    }
    return xs;
}

/// `request` is `x` and its tangents, of which each gives one of `y`.
constexpr list<value> pushed_forward(op_site& at, const value& y, const value& x, const list<int>& request) {
    at.held_id_of(y);
    const int asked =
        at.record(ir::opcode::jvp, request, element::boolean, {request.size() - 1, kind_for({x})});
    list<value> tangents;
    for (int k = 0; k + 1 < request.size(); ++k) tangents.push_back(derivative_of(at, asked, y, k));
    set_apart(at, x);
    return tangents;
}

template <std::size_t... I>
constexpr auto one_or_tuple(const list<value>& all, std::index_sequence<I...> /*each*/) {
    if constexpr (sizeof...(I) == 1)
        return all[0];
    else
        return std::make_tuple(all[I]...);
}

}  // namespace KILN_DETAIL

/// The gradient of `loss`, which has rank 0, in each of the floats `xs`. Several give a tuple.
template <std::convertible_to<value>... Xs>
constexpr auto grad(const value& loss, const value& x, const Xs&... xs) {
    return detail::one_or_tuple(detail::pulled_back("grad", loss, nullptr, {x, xs...}),
                                std::index_sequence_for<value, Xs...>{});
}

/// The gradient of `sum(y * dy)`, with `dy` held constant. `dy` broadcasts to `y`.
template <std::convertible_to<value>... Xs>
constexpr auto vjp(const value& y, const value& dy, const value& x, const Xs&... xs) {
    return detail::one_or_tuple(detail::pulled_back("vjp", y, &dy, {x, xs...}),
                                std::index_sequence_for<value, Xs...>{});
}

/// How fast `y` changes as `x` moves along `dx`, which broadcasts to `x`.
constexpr value jvp(const value& y, const value& x, const value& dx) {
    detail::op_site at("jvp", y, x, dx);
    if (!detail::can_differentiate(at, y, {x})) return at.own(y);
    return detail::pushed_forward(at, y, x, {at.held_id_of(x), detail::seed_for(at, x, dx)})[0];
}

/// The derivatives of `y` in each element of `p`, a vector of constant length, along a new last axis.
constexpr value jacobian(const value& y, const value& p) {
    detail::op_site at("jacobian", y, p);
    if (!detail::can_differentiate(at, y, {p})) return at.own(y);
    const ir::type t = detail::with_element(traced_type(p), detail::computed_as(p.element()));
    if (t.rank != 1 || !t.has_constant_shape())
        return at.report("the parameters must be a vector of constant length, as in shape(3_c)");
    if (!at.allows_rank(y.rank() + 1)) return at.own(y);
    const auto count = static_cast<int>(t.extents[0]);
    if (count == 0)
        return at.spread(at.number(y.element(), 0), detail::with_new_axis(traced_type(y), y.rank(), 0));
    detail::list<int> request{at.held_id_of(p)};
    detail::list<index> unit(count);
    for (int k = 0; k < count; unit[k++] = 0) {
        unit[k] = detail::word_of(1.0);
        request.push_back(at.record(ir::opcode::constant, {}, t, unit));
    }
    return detail::joined(at, detail::pushed_forward(at, y, p, request), -1, true);
}

/// `x`, through which no derivative passes.
constexpr value stop_gradient(const value& x) {
    detail::op_site at("stop_gradient", x);
    if (!detail::is_float(detail::element_in(x)) || detail::is_number(x)) return at.own(x);
    const value one = detail::typed_literal(detail::element_in(x), 1);
    const value same =
        detail::marked(detail::apply_op(at, ir::opcode::multiply, one, x), ir::mark::holds_second);
    return at.moved(state_of(same).id, x, state_of(x).strength);
}

}  // namespace kiln
