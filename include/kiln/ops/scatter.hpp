// Writing and summing at indices that are data.
#pragma once

#include "kiln/ops/take.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// So few terms lose no more digits in f32 than a block of `sum` does.
inline constexpr index most_single_terms = 64;

/// The type in which a scatter into `e` works. A bin may take any number of terms, one after another.
constexpr element scattered_as(element e, bool adds, index count) {
    if (e == element::boolean) return adds ? element::i64 : element::u8;
    const bool is_long = !ir::is_constant(count) || count > most_single_terms;
    return adds && is_long && is_float(e) ? element::f64 : computed_as(e);
}

/// The result has the type `e`, which is not open.
constexpr value scattered(op_site& at, index_user user, element e, const value& base, const value& indices,
                          const value& updates, int axis) {
    const ir::type t = traced_type(base), picks = traced_type(indices);
    list<size> extents;
    for (int i = 0; i < t.rank; ++i) {
        if (i != axis) extents.push_back(at.size_for(t.extents[i]));
        for (int k = 0; k < picks.rank && i == axis; ++k) extents.push_back(at.size_for(picks.extents[k]));
    }
    const index count = at.elements_in(picks);
    at.require(relation::at_most, at.algebra().minimum(count, 1), t.extents[axis],
               "axis $n of shape $0 is empty", t, {}, axis);
    const bool adds = user != index_user::scatter;
    const element held = scattered_as(e, adds, count);
    const auto widened = [&](const value& x) { return as_tensor(converted(at, coerced(at, x, e), held)); };
    const int places = at.id_of(checked_places(at, indices, t.extents[axis], user));
    const int terms = at.id_of(broadcast_checked(at, widened(updates), extents));
    const int id = at.record(ir::opcode::scatter, {places, terms, at.id_of(widened(base))},
                             with_element(t, held), {axis, adds ? 1 : 0});
    return converted(at, at.recorded(id, held), e);
}

constexpr value scattered_into(index_user user, const value& base, const value& indices, const value& updates,
                               index axis) {
    op_site at(name_of(user), base, indices, updates);
    const int a = axis_to_take(at, base, indices, axis);
    if (a == none) return at.own(base);
    element e = element_in(base);
    if (user == index_user::scatter_add && !is_float(e) && is_float(element_in(updates)))
        return at.report("floats cannot be added to ", name_of(e));
    if (is_float(e) && (is_open(e) || is_weak(base))) e = returned_as(common_element(base, updates));
    return scattered(at, user, e, base, indices, updates, a);
}

/// Sums of the parts of `x` that its leading axes name, which have the shape of `bins`.
constexpr value summed_in_bins(op_site& at, index_user user, const value& x, const value& bins,
                               const size& n) {
    const ir::type t = traced_type(x);
    element e = x.element();
    if (!is_float(e)) e = is_unsigned_integer(e) ? element::u64 : element::i64;
    ir::type to(e, {at.count(n, "the count $n is negative")});
    if (!are_indices(at, bins) || !at.allows_rank(t.rank - rank_in(bins) + 1)) return at.own(x);
    for (int axis = rank_in(bins); axis < t.rank; ++axis) to.extents[to.rank++] = t.extents[axis];
    return scattered(at, user, e, at.spread(at.number(e, 0), to), bins, x, 0);
}

}  // namespace KILN_DETAIL

/// `base`, with `updates` where `take(base, indices, axis)` would read. The last update of an element wins.
constexpr value scatter(const value& base, const value& indices, const value& updates,
                        detail::any_integer axis) {
    return detail::scattered_into(detail::index_user::scatter, base, indices, updates, axis);
}

/// The same, but every update is added.
constexpr value scatter_add(const value& base, const value& indices, const value& updates,
                            detail::any_integer axis) {
    return detail::scattered_into(detail::index_user::scatter_add, base, indices, updates, axis);
}

/// The sum of the `weights` in each of `n` bins, in the type that `sum` gives. They broadcast to `bins`.
constexpr value bincount(const value& bins, const size& n, const value& weights = 1) {
    detail::op_site at("bincount", bins, n, weights);
    detail::list<size> extents;
    for (int axis = 0; axis < detail::rank_in(bins); ++axis)
        extents.push_back(at.size_for(traced_type(bins).extents[axis]));
    if (detail::rank_in(weights) > extents.size())
        return at.report("the weights have rank ", detail::rank_in(weights), ", and the bins ",
                         extents.size());
    return detail::summed_in_bins(at, detail::index_user::bincount,
                                  detail::broadcast_checked(at, weights, extents), bins, n);
}

/// Row `i` of `n` is the sum of the rows of `x` whose id is `i`. `ids` has the leading axes of `x`.
constexpr value segment_sum(const value& x, const value& ids, const size& n) {
    detail::op_site at("segment_sum", x, ids, n);
    const ir::type t = traced_type(x), given = traced_type(ids);
    if (given.rank > t.rank) return at.report("the ids have rank ", given.rank, ", and the rows ", t.rank);
    for (int axis = 0; axis < given.rank; ++axis)
        at.require(detail::relation::equal, t.extents[axis], given.extents[axis],
                   "shape $0 does not start with the ids' $1", t, given);
    return detail::summed_in_bins(at, detail::index_user::segment_sum, x, ids, n);
}

}  // namespace kiln
