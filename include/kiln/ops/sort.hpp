// Sorting. It is stable, a NaN is greater than every number, and the two zeros are equal.
#pragma once

#include <tuple>

#include "kiln/ops/median.hpp"

namespace kiln {

constexpr value sort(const value& x, detail::any_integer axis = -1) {
    detail::op_site at("sort", x);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    return detail::sorter(at, x, a, traced_type(x).extents[a], false).values();
}

/// The positions that `sort` takes its elements from, as i64.
constexpr value argsort(const value& x, detail::any_integer axis = -1) {
    detail::op_site at("argsort", x);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    return detail::sorter(at, x, a, traced_type(x).extents[a], false).positions();
}

/// A tuple of the sorted keys, and of each companion with its elements moved in the same way.
template <std::convertible_to<value>... Companions>
constexpr auto sort_by(const value& keys, detail::any_integer axis, const Companions&... companions) {
    detail::list<value> all{keys, companions...};
    detail::op_site at("sort_by", all);
    if (const int a = at.axis(axis, detail::rank_in(keys)); a != detail::none) {
        detail::sorter order(at, keys, a, traced_type(keys).extents[a], false);
        for (int i = 1; i < all.size(); ++i) all[i] = order.companion(all[i]);
        all[0] = order.values();
    }
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return std::make_tuple(at.own(all[I])...);
    }(std::index_sequence_for<value, Companions...>{});
}

/// A tuple of the `k` greatest elements, the greatest first, and their positions as i64. Ties go to the
/// lower.
template <std::convertible_to<size> Count>
constexpr auto top_k(const value& x, const Count& k, detail::any_integer axis = -1) {
    using pair = std::tuple<std::conditional_t<true, value, Count>, value>;
    const size count = k;
    detail::op_site at("top_k", x, count);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    const index kept = at.count(count, "the count $n is negative");
    if (a != detail::none)
        at.require(detail::relation::at_most, kept, t.extents[a],
                   "the count $n does not fit its axis of shape $0", t, {}, kept);
    if (!at.store().error.empty()) return pair(at.own(x), at.own(x));
    detail::sorter order(at, x, a, kept, true);
    const value positions = order.positions();
    return pair(order.values(), positions);
}

}  // namespace kiln
