#pragma once

#include "kiln/ops/border.hpp"
#include "kiln/ops/reduction.hpp"
#include "kiln/ops/views.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// `count` elements, of which the `i`th is `x[i + offset]`.
constexpr value shifted(op_site& at, const value& x, int axis, index offset, index count,
                        const border& outside) {
    if (outside.mode == ir::border_mode::valid) return at.report("border::valid is only for correlate");
    const ir::type t = with_extent(traced_type(x), axis, count);
    if (offset == 0 && t == traced_type(x)) return at.own(x);
    const word fill = state_of(coerced(at, {{}, outside.fill}, t.element)).bits;
    return at.view(ir::opcode::shift, x, t, {axis, offset, static_cast<index>(outside.mode), fill});
}

/// The type that `correlate` sums in.
constexpr element correlation_element(const value& x, promoted taps) {
    promoted source = promoted_of(as_tensor(x));
    source.element = widened_for_products(source.element);
    return promote(source, taps).element;
}

constexpr index valid_extent(op_site& at, index n, index taps) {
    return at.at_least_zero(at.algebra().subtract(n, at.algebra().add(taps, -1)));
}

constexpr bool is_number_equal_to(const value& x, word n) {
    return is_number(x) && state_of(x).bits == state_of(typed_literal(element_in(x), n)).bits;
}

/// `total + tap * term`, without the work that a tap of 1, -1 or (on integers) 0 does not need. The first
/// time, `total` is unassigned.
constexpr value with_product(const value& total, const value& tap, value term) {
    const bool is_first = state_of(total).form == value_form::unassigned;
    if (!is_first && is_number_equal_to(tap, -1)) return total - fusable(term);
    if (!is_first && is_number_equal_to(tap, 0) && !is_float(element_in(tap))) return total;
    if (is_number_equal_to(tap, -1)) return -term;
    if (!is_number_equal_to(tap, 1)) term = tap * term;
    if (is_first) return term;
    return total + fusable(term);
}

constexpr value correlate_unrolled(op_site& at, const value& x, list<value> taps, int axis,
                                   const border& outside) {
    if (taps.empty()) return at.report("there are no taps");
    promoted common = promoted_of(taps[0]);
    for (const value& tap : taps) common = promote(common, promoted_of(tap));
    const element e = correlation_element(x, common);
    for (value& tap : taps) tap = coerced(at, tap, e);
    const value source = converted(at, as_tensor(x), e);
    const index n = traced_type(x).extents[axis];
    const int count = taps.size();
    const auto under = [&](int k) {
        if (outside.mode != ir::border_mode::valid)
            return shifted(at, source, axis, k - count / 2, n, outside);
        return strided(at, source, axis, k, valid_extent(at, n, count), 1);
    };
    // Equal taps can share a product, but the sum of two floats may overflow before it is scaled.
    const bool may_pair = !is_float(element_in(x));
    value total;
    for (int k = 0; k < count; ++k) {
        const int mirror = count - 1 - k;
        const bool is_paired = may_pair && k != mirror && is_number(taps[k]) && is_number(taps[mirror]) &&
                               state_of(taps[k]).bits == state_of(taps[mirror]).bits;
        if (is_paired && k > mirror) continue;
        value term = under(k);
        if (is_paired) term += under(mirror);
        total = with_product(total, taps[k], term);
    }
    return total;
}

constexpr value correlate_windows(op_site& at, const value& x, const value& taps, int axis,
                                  const border& outside) {
    if (!at.allows_rank(rank_in(x) + 1)) return at.own(x);
    const size_algebra sizes = at.algebra();
    const index count = traced_type(taps).extents[0];
    at.require(relation::at_most, 1, count, "there are no taps");
    const element e = correlation_element(x, promoted_of(taps));
    value source = converted(at, as_tensor(x), e);
    ir::type t = traced_type(source);
    const index n = t.extents[axis];
    if (outside.mode == ir::border_mode::valid) {
        t.extents[axis] = valid_extent(at, n, count);
    } else {
        // An empty axis has nothing to continue, and stays empty.
        const index padded = sizes.multiply(sizes.add(n, sizes.add(count, -1)), sizes.minimum(n, 1));
        source = shifted(at, source, axis, sizes.subtract(0, sizes.divide(count, 2)), padded, outside);
    }
    const value windows = at.view(ir::opcode::windows, source, with_new_axis(t, t.rank, count), {axis});
    return at.view(ir::opcode::sum, windows * converted(at, taps, e), t, {only_axis(t.rank)});
}

/// Taps of a constant length up to this become one term each.
inline constexpr index most_unrolled_taps = 32;

}  // namespace KILN_DETAIL

/// `x[i + offset]` along one axis.
constexpr value neighbor(const value& x, detail::any_integer axis, detail::any_integer offset,
                         const border& outside) {
    detail::op_site at("neighbor", x);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    return detail::shifted(at, x, a, detail::constant_size(offset), traced_type(x).extents[a], outside);
}

/// `x[i + offsets]`, with one offset for each axis.
constexpr value neighbor(const value& x, const detail::integer_list& offsets, const border& outside) {
    detail::op_site at("neighbor", x);
    const int rank = detail::rank_in(x);
    if (offsets.size() != rank)
        return at.report("rank ", rank, " needs one offset for each axis, not ", offsets.size());
    value result = at.own(x);
    for (int axis = 0; axis < rank; ++axis) result = kiln::neighbor(result, axis, offsets[axis], outside);
    return result;
}

constexpr value pad(const value& x, detail::any_integer axis, const size& before, const size& after,
                    const border& outside) {
    detail::op_site at("pad", x, before, after);
    const ir::type t = traced_type(x);
    const int a = at.axis(axis, t.rank);
    if (a == detail::none) return at.own(x);
    const detail::size_algebra sizes = at.algebra();
    const index front = at.count(before, "the width $n is negative");
    const index added = sizes.add(front, at.count(after, "the width $n is negative"));
    if (outside.mode != ir::border_mode::constant)
        at.require(detail::relation::at_most, sizes.minimum(added, 1), t.extents[a],
                   "axis $n of shape $0 is empty, so only a constant can continue it", t, {}, a);
    return detail::shifted(at, x, a, sizes.subtract(0, front), sizes.add(t.extents[a], added), outside);
}

/// Tap `k` of `n` reads offset `k - n / 2`. The sum is not normalised.
constexpr value correlate(const value& x, const detail::value_list& taps, detail::any_integer axis,
                          const border& outside) {
    detail::op_site at("correlate", x, taps);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    return detail::correlate_unrolled(at, x, taps, a, outside);
}

/// With taps that are a value of rank 1, of any length.
template <std::derived_from<value> Taps>
constexpr value correlate(const value& x, const Taps& taps, detail::any_integer axis, const border& outside) {
    detail::op_site at("correlate", x, taps);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return at.own(x);
    if (detail::rank_in(taps) != 1)
        return at.report("the taps must have rank 1, not ", detail::rank_in(taps));
    const index count = traced_type(taps).extents[0];
    if (!ir::is_constant(count) || count > detail::most_unrolled_taps)
        return detail::correlate_windows(at, x, taps, a, outside);
    detail::list<value> each;
    for (index k = 0; k < count; ++k) each.push_back(detail::selected(at, taps, 0, k));
    return detail::correlate_unrolled(at, x, each, a, outside);
}

}  // namespace kiln
