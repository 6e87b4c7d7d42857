// The forward transform of complex values. Lanes run across a batch, so no pass moves anything between
// lanes. A transform that is long, or has no batch, is first folded into a matrix, which gives it one.
#pragma once

#include "kiln/ops/butterfly.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln::KILN_DETAIL {

/// A longer transform's tile would leave the cache.
inline constexpr index longest_unfolded_transform = 1024;
/// A batch with fewer leaves most lanes idle. Folding gives that many from its square on.
inline constexpr index least_transform_lanes = 8;
/// A butterfly of more terms would not stay in registers.
inline constexpr index most_butterfly_terms = 8;

constexpr complex part_of(op_site& at, const complex& z, int axis, index start, index count, index step = 1) {
    return {strided(at, z.re, axis, start, count, step), strided(at, z.im, axis, start, count, step)};
}

/// The two halves of a `concat`, which computes both parts in one stage.
constexpr complex halves_of(op_site& at, const value& both, int axis) {
    const index n = traced_type(both).extents[axis] / 2;
    return {strided(at, both, axis, 0, n, 1), strided(at, both, axis, n, n, 1)};
}

/// The same numbers, stored in the order of their axes.
constexpr complex side_by_side(op_site& at, const complex& z, int axis) {
    return halves_of(at, joined(at, {z.re, z.im}, axis, false), axis);
}

/// An order of axes with the transform's last, but for the one that lanes run along.
class lane_order {
public:
    /// `n` is the length of the complex transform.
    constexpr lane_order(const ir::type& t, int given, index n) : axis(given) {
        int lanes = t.rank - 1;
        while (lanes >= 0 && (lanes == given || (ir::is_constant(t.extents[lanes]) &&
                                                 t.extents[lanes] < least_transform_lanes)))
            --lanes;
        folds = n > longest_unfolded_transform ||
                (lanes < 0 && n >= least_transform_lanes * least_transform_lanes);
        if (folds) return;
        for (int i = 0; i < t.rank; ++i)
            if (i != given && i != lanes) there_.push_back(i);
        axis = there_.push_back(given);
        if (lanes >= 0) there_.push_back(lanes);
        for (int i = 0; i < t.rank; ++i) back_.push_back(there_.find(i));
        crosses = lanes >= 0 && lanes < given;
        if (given == axis && (lanes < 0 || lanes == t.rank - 1)) there_.clear();
    }

    constexpr value arranged(const value& x) const { return moved(x, there_); }
    constexpr value restored(const value& x) const { return moved(x, back_); }

    int axis;              // of the transform, in this order
    bool folds = false;    // and the order is then the given one
    bool crosses = false;  // The lanes were outside the transform's axis, so arranging is worth a copy.

private:
    constexpr value moved(const value& x, const integer_list& order) const {
        if (there_.empty()) return x;
        return kiln::transpose(x, order);
    }

    integer_list there_, back_;
};

constexpr index next_radix(index n) {
    index radix = most_butterfly_terms;
    while (n % radix != 0) --radix;
    return radix;
}

/// Stockham's passes, each one stage. Between them, element `(k, m)` of two axes is bin `k` of the transform
/// of every `left`th term from `m` on. If it `goes_round`, the first bins follow the last once more.
constexpr complex transformed_in_passes(op_site& at, const complex& z, int axis, bool goes_round = false) {
    const index n = traced_type(z.re).extents[axis];
    const int inner = rank_in(z.re) - axis;
    complex state{expanded(at, z.re, axis), expanded(at, z.im, axis)};
    for (index bins = 1, left = n; left > 1;) {
        const index radix = next_radix(left);
        left /= radix;
        list<complex> terms;
        for (index j = 0; j < radix; ++j) {
            complex term = part_of(at, state, axis + 1, j * left, left);
            if (j > 0 && bins > 1)
                term = turned(term, unit_roots(at, element_in(z.re), {bins * radix, j, 1, bins, inner}));
            terms.push_back(term);
        }
        list<complex> mixed = butterfly(terms);
        if (goes_round && left == 1) mixed.push_back(mixed[0]);
        list<value> pieces;
        for (const complex& y : mixed) pieces.push_back(y.re);
        for (const complex& y : mixed) pieces.push_back(y.im);
        state = halves_of(at, joined(at, pieces, axis, false), axis);
        bins *= radix;
    }
    return {selected(at, state.re, axis + 1, 0), selected(at, state.im, axis + 1, 0)};
}

constexpr complex transformed(op_site& at, const complex& z, int axis);

constexpr complex reshaped(op_site& at, const complex& z, const ir::type& t) {
    return {at.view(ir::opcode::reshape, z.re, t), at.view(ir::opcode::reshape, z.im, t)};
}

/// Down the columns of a matrix, and then along its rows. The bins come out transposed.
constexpr complex transformed_as_matrix(op_site& at, const complex& z, int axis) {
    const ir::type t = traced_type(z.re);
    const index n = t.extents[axis];
    index rows = 1;
    for (index side = 2; side <= longest_unfolded_transform && side * side <= n; ++side)
        if (n % side == 0) rows = side;
    const complex matrix = reshaped(at, z, with_new_axis(with_extent(t, axis, n / rows), axis, rows));
    const complex down = transformed(at, matrix, axis);
    const complex roots = unit_roots(at, element_in(z.re), {n, 0, rows, n / rows, t.rank - 1 - axis});
    const complex bins = transformed(at, turned(down, roots), axis + 1);
    integer_list order;
    for (int i = 0; i <= t.rank; ++i) order.push_back(i == axis ? i + 1 : i == axis + 1 ? axis : i);
    const value both = joined(at, {transpose(bins.re, order), transpose(bins.im, order)}, axis, false);
    return halves_of(at, at.view(ir::opcode::reshape, both, with_extent(t, axis, 2 * n)), axis);
}

/// The parts have one type, whose extent on `axis` is a constant with factors 2, 3 and 5.
constexpr complex transformed(op_site& at, const complex& z, int axis) {
    const ir::type t = traced_type(z.re);
    const index n = t.extents[axis];
    if (n == 1) return z;
    if (t.rank == max_rank) {
        const axis_set outer = only_axis(axis) - 1, inner = ~outer & ~only_axis(axis);
        const ir::type merged(t.element, {at.elements_in(t, outer), n, at.elements_in(t, inner)});
        return reshaped(at, transformed(at, reshaped(at, z, merged), 1), t);
    }
    const lane_order order(t, axis, n);
    if (order.folds) return transformed_as_matrix(at, z, axis);
    complex given{order.arranged(z.re), order.arranged(z.im)};
    if (order.crosses) given = side_by_side(at, given, order.axis);
    const complex bins = transformed_in_passes(at, given, order.axis);
    return {order.restored(bins.re), order.restored(bins.im)};
}

}  // namespace kiln::KILN_DETAIL
