// Sorting. It is stable, a NaN is greater than every number, and the two zeros are equal.
#pragma once

#include <tuple>

#include "kiln/ops/median.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Its callers are templates, so that a file which sorts nothing instantiates no tuple.
template <std::size_t... I>
constexpr auto as_tuple(const list<value>& items, std::index_sequence<I...> /*each*/) {
    return std::make_tuple(items[I]...);
}

}  // namespace KILN_DETAIL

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
    const index length = traced_type(x).extents[a];
    return detail::sorter(at, detail::closed_keys(at, x), a, length, false).positions();
}

/// A tuple of the sorted keys, and of each companion with its elements moved in the same way.
template <std::convertible_to<value>... Companions>
constexpr auto sort_by(const value& keys, detail::any_integer axis, const Companions&... companions) {
    detail::list<value> all{keys, companions...};
    detail::op_site at("sort_by", all);
    if (const int a = at.axis(axis, detail::rank_in(keys)); a != detail::none) {
        const index length = traced_type(keys).extents[a];
        detail::sorter order(at, detail::closed_keys(at, keys), a, length, false);
        for (int i = 1; i < all.size(); ++i) all[i] = order.companion(all[i]);
        all[0] = order.values();
    }
    for (value& each : all) each = at.own(each);
    return detail::as_tuple(all, std::index_sequence_for<value, Companions...>{});
}

/// A tuple of the `k` greatest elements, the greatest first, and their positions as i64. Ties go to the
/// lower.
template <std::convertible_to<size> Count>
constexpr auto top_k(const value& x, const Count& k, detail::any_integer axis = -1) {
    const size& count = k;
    detail::op_site at("top_k", x, count);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    const index kept = at.count(count, "the count $n is negative");
    if (a != detail::none)
        at.require(detail::relation::at_most, kept, t.extents[a],
                   "the count $n does not fit its axis of shape $0", t, {}, kept);
    if (!at.store().error.empty())
        return detail::as_tuple({at.own(x), at.own(x)}, std::index_sequence_for<value, Count>{});
    detail::sorter order(at, detail::closed_keys(at, x), a, kept, true);
    const value positions = order.positions();
    return detail::as_tuple({order.values(), positions}, std::index_sequence_for<value, Count>{});
}

}  // namespace kiln
