// Loops whose step is recorded once. A state, `xs` or `y` is a value, or a tuple or an array of such.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "kiln/ops/complex.hpp"
#include "kiln/ops/record_loop.hpp"
#include "kiln/ops/reduction.hpp"
#include "kiln/ops/views.hpp"

namespace kiln {

namespace KILN_DETAIL {

/// `type` is a `T` with a value in place of each of its numbers.
template <class T>
struct parts_in {
    static_assert(std::is_convertible_v<T, value>,
                  "kiln: a loop takes and gives values, or a std::tuple or std::array of them");
    using type = value;
};
template <class T>
using as_values = typename parts_in<std::remove_cvref_t<T>>::type;
template <class... T>
struct parts_in<std::tuple<T...>> {
    using type = std::tuple<as_values<T>...>;
};
template <class A, class B>
struct parts_in<std::pair<A, B>> {
    using type = std::pair<as_values<A>, as_values<B>>;
};
template <class T, std::size_t Count>
struct parts_in<std::array<T, Count>> {
    using type = std::array<as_values<T>, Count>;
};

template <>
struct parts_in<complex> {
    using type = complex;
};

template <class Whole>
constexpr list<value> taken_apart(const Whole& whole, list<value> parts = {}) {
    if constexpr (!std::is_same_v<as_values<Whole>, value>)
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            using std::get;
            ((parts = taken_apart(get<I>(whole), parts)), ...);
        }(std::make_index_sequence<std::tuple_size_v<Whole>>{});
    else if constexpr (std::is_convertible_v<Whole, value>)
        parts.push_back(whole);
    return parts;
}

/// In place, since g++ 12 destroys the elements of a std::array twice when it copies them.
template <class Whole>
constexpr Whole whole_from(const list<value>& parts, [[maybe_unused]] int& next) {
    if constexpr (std::is_same_v<Whole, value>)
        return parts[next++];
    else
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return Whole{whole_from<std::tuple_element_t<I, Whole>>(parts, next)...};
        }(std::make_index_sequence<std::tuple_size_v<Whole>>{});
}

template <class Like>
constexpr as_values<Like> put_together(const list<value>& parts) {
    int next = 0;
    return whole_from<as_values<Like>>(parts, next);
}

/// The extent that all of `xs` have along the axis, or `none` after an error.
constexpr index steps_along(op_site& at, const list<value>& xs, index axis) {
    if (xs.empty()) return at.report("there is nothing to scan"), none;
    const ir::type first = traced_type(xs[0]);
    index count = none;
    for (const value& x : xs) {
        const ir::type t = traced_type(x);
        const int own = at.axis(axis, t.rank);
        if (own == none) return none;
        if (count != none)
            at.require(relation::equal, count, t.extents[own], "shapes $0 and $1 differ along the axis",
                       first, t);
        if (count == none || ir::is_constant(t.extents[own])) count = t.extents[own];
    }
    return count;
}

constexpr value item_of(op_site& at, const value& x, index axis, const value& counter) {
    const int own = at.axis(axis, rank_in(x));

    const ir::type t = with_element(without_axis(traced_type(x), own), computed_as(element_in(x)));
    const int id = at.record(ir::opcode::loop_item, {at.id_of(x), at.id_of(counter)}, t, {own});
    return at.recorded(id, element_in(x), state_of(x).strength);
}

}  // namespace KILN_DETAIL

/// `step(state, x)` gives `std::tuple{next_state, y}` for each `x` along an axis of `xs`. The result is the
/// last state and each `y`, stacked along that axis.
template <class Step, class Start, class Xs>
constexpr auto scan(Step step, const Start& start, const Xs& xs, detail::any_integer axis = 0) {
    using given = std::invoke_result_t<Step&, detail::as_values<Start>, detail::as_values<Xs>>;
    static_assert(
        requires { requires std::tuple_size<given>::value == 2; },
        "kiln: scan: the step returns std::tuple{state, y}");
    using results = std::tuple<detail::as_values<Start>, detail::as_values<std::tuple_element_t<1, given>>>;

    const detail::list<value> starts = detail::taken_apart(start), all = detail::taken_apart(xs);
    detail::op_site at("scan", starts, all);
    const index count = detail::steps_along(at, all, axis);
    if (count == detail::none) {
        // Values that carry the error to the kernel.
        return detail::put_together<results>(
            detail::list<value>(detail::taken_apart(results()).size(), at.own(0)));
    }
    const auto trace = [&](const value& counter, const detail::list<value>& state) {
        detail::list<value> items;
        for (const value& x : all) items.push_back(detail::item_of(at, x, axis, counter));
        const given both = step(detail::put_together<Start>(state), detail::put_together<Xs>(items));
        // A scan may carry nothing, but a loop has a state.
        if (starts.empty()) return detail::traced_step{state, detail::taken_apart(std::get<1>(both)), {}};
        return detail::traced_step{
            detail::taken_apart(std::get<0>(both)), detail::taken_apart(std::get<1>(both)), {}};
    };
    detail::list<value> carried = starts;
    if (starts.empty()) carried.push_back(false);
    const detail::traced_step done = detail::loop_recorder(at, trace, carried).record(count, axis);
    return results{detail::put_together<Start>(done.next),
                   detail::put_together<std::tuple_element_t<1, given>>(done.items)};
}

/// `state = step(i, state)` for each `i` from `low` up to `high`. As a number would, `i` widens no type.
template <class Step, class Start>
constexpr detail::as_values<Start> fori_loop(const size& low, const size& high, Step step,
                                             const Start& start) {
    const detail::list<value> starts = detail::taken_apart(start);
    detail::op_site at("fori_loop", low, high, starts);
    if (starts.empty()) return {};
    const auto trace = [&](const value& counter, const detail::list<value>& state) {
        return detail::traced_step{
            detail::taken_apart(step(counter + low, detail::put_together<Start>(state))), {}, {}};
    };
    const index count = at.at_least_zero(symbol_of(high - low));
    return detail::put_together<Start>(detail::loop_recorder(at, trace, starts).record(count).next);
}

/// `state = step(state)` wherever `condition(state)` holds, until it holds nowhere.
template <class Condition, class Step, class Start>
constexpr detail::as_values<Start> while_loop(Condition condition, Step step, const Start& start) {
    const detail::list<value> starts = detail::taken_apart(start);
    detail::op_site at("while_loop", starts);
    if (starts.empty()) return {};
    const auto trace = [&](const value& /*counter*/, const detail::list<value>& state) {
        // First, so that the step's index checks can leave out the elements that are finished.
        const value given = condition(detail::put_together<Start>(state));
        at.include(given);
        const value test = detail::converted(at, given, element::boolean);
        return detail::traced_step{detail::taken_apart(step(detail::put_together<Start>(state))), {}, {test}};
    };
    return detail::put_together<Start>(detail::loop_recorder(at, trace, starts).record(INT64_MAX).next);
}

/// Element `i` along `axis` is the product of those up to and including `i`. Floats are multiplied as f64,
/// and integers in 64 bits.
template <std::convertible_to<value> X>
constexpr value cumprod(const X& given, detail::any_integer axis) {
    const value& x = given;
    detail::op_site at("cumprod", x);
    if (at.axis(axis, detail::rank_in(x)) == detail::none) return at.own(x);
    const element e = x.element();
    const element whole = detail::is_unsigned_integer(e) ? element::u64 : element::i64;
    const element wide = detail::is_float(e) ? element::f64 : whole;
    const auto step = [&](const value& product, const value& factor) {
        const value next = product * detail::converted(at, factor, wide);
        return std::tuple{next, detail::converted(at, next, detail::is_float(e) ? e : wide)};
    };
    ir::type t = detail::without_axis(traced_type(x), at.axis(axis, detail::rank_in(x)));
    return std::get<1>(
        kiln::scan(step, at.spread(detail::as_tensor(detail::typed_literal(wide, 1)), t), x, axis));
}

}  // namespace kiln
