// Small dense matrices on the last two axes, with any batch ahead of them.
#pragma once

#include "kiln/ops/matmul.hpp"
#include "kiln/ops/pivot_loop.hpp"

namespace kiln {
namespace KILN_DETAIL {

inline constexpr index most_matrix_rows = 16;

/// Whether eliminating `n` rows beside so many columns, entry by entry, leaves most of a kernel's operations
/// free. One stage stores up to 64 entries.
constexpr bool is_worth_unrolling_matrix(index n, index columns) {
    return columns <= 64 && n * columns <= 64 && n * n * (4 * n + 9 * columns + 9) / 3 <= 1100;
}

/// The rows of a square matrix, or `none` after an error.
constexpr int square_side(op_site& at, const value& a) {
    const ir::type t = traced_type(a);
    if (t.rank < 2) return at.report("a matrix has rank 2 or more, not ", t.rank), none;
    const index rows = t.extents[t.rank - 2], columns = t.extents[t.rank - 1];
    if (!ir::is_constant(rows) || !ir::is_constant(columns))
        at.report("the last two extents must be constants; give them as such, like 3_c in a shape");
    else if (rows != columns)
        at.report("a matrix of ", rows, " x ", columns, " is not square");
    else if (rows > most_matrix_rows)
        at.report("the matrix has ", rows, " rows, and the most is ", most_matrix_rows);
    else
        return static_cast<int>(rows);
    return none;
}

constexpr value as_float_matrix(op_site& at, const value& a) {
    return as_tensor(converted(at, a, float_for(element_in(a))));
}

/// `a` and `b` are of one float type, and have `n` rows.
template <class Deferred>
constexpr value solved(op_site& at, const value& a, const value& b, int n) {
    const ir::type matrices = with_extent(traced_type(a), rank_in(a) - 1, 1);
    const ir::type result = broadcast_shapes(at, matrices, traced_type(b));
    const int last = result.rank - 1;
    const index columns = result.extents[last];
    const index width = columns > 0 && is_worth_unrolling_matrix(n, columns) ? columns : 1;
    // Entries of `a` would be broadcast along the columns, or along the batch of `b`.
    const bool is_shared = width != columns || (long_axes(with_extent(result, last, 1)) &
                                                ~(long_axes(matrices) << (result.rank - matrices.rank))) != 0;
    if (n > 0 && is_worth_unrolling_matrix(n, is_shared ? n : width)) {
        unrolled_factors factors(at, a, n);
        if (is_shared) factors.store();
        return factors.solve({at, b, n, static_cast<int>(width)});
    }
    const value start = at.spread(b, result);
    if (n == 0) return start;
    return pivot_loop<Deferred>(at, n, result.rank).solve(a, start);
}

}  // namespace KILN_DETAIL

/// The `x` for which `matmul(a, x)` is `b`, by elimination with pivoted rows. `b` is a vector, or else has
/// columns.
template <class Deferred = void>
constexpr value solve(const value& a, const value& b) {
    detail::op_site at("solve", a, b);
    const int n = detail::square_side(at, a);
    if (n == detail::none) return at.own(b);
    const ir::type left = traced_type(a), right = traced_type(b);
    if (right.rank == 0) return at.report("the right side has rank 0");
    const int down = right.rank == 1 ? 0 : right.rank - 2;
    at.require(detail::relation::equal, n, right.extents[down], "shapes $0 and $1 differ in their rows", left,
               right);
    for (int back = 3; back <= left.rank && back <= right.rank; ++back)
        at.require(detail::relation::broadcasts_with, left.extents[left.rank - back],
                   right.extents[right.rank - back], "the batches of shapes $0 and $1 do not broadcast", left,
                   right);

    const element e = detail::float_for(detail::common_element(a, b));
    value sides = detail::respelled(at, detail::as_tensor(detail::converted(at, b, e)), down, n);
    if (right.rank == 1) sides = detail::expanded(at, sides, 1);
    const value x = detail::solved<Deferred>(at, detail::as_tensor(detail::converted(at, a, e)), sides, n);
    if (right.rank > 1) return x;
    return kiln::select(x, -1, 0);
}

template <class Deferred = void>
constexpr value inv(const value& a) {
    detail::op_site at("inv", a);
    const int n = detail::square_side(at, a);
    if (n == detail::none) return at.own(a);
    const value x = detail::as_float_matrix(at, a);
    const element e = detail::element_in(x);
    if (n == 0 || !detail::is_worth_unrolling_matrix(n, n))
        return detail::solved<Deferred>(
            at, x, detail::converted(at, detail::positions(at, n, 1) == detail::positions(at, n), e), n);
    detail::unrolled_matrix identity(n, detail::typed_literal(e, 0));
    for (int i = 0; i < n; ++i) identity(i, i) = detail::typed_literal(e, 1);
    return detail::unrolled_factors(at, x, n).solve(identity);
}

template <class Deferred = void>
constexpr value det(const value& a) {
    detail::op_site at("det", a);
    const int n = detail::square_side(at, a);
    if (n == detail::none) return at.own(a);
    const value x = detail::as_float_matrix(at, a);
    if (n == 0) return kiln::prod(x, {-2, -1});
    if (!detail::is_worth_unrolling_matrix(n, 0))
        return detail::pivot_loop<Deferred>(at, n, a.rank()).determinant(x);
    return detail::unrolled_factors(at, x, n, true).determinant();
}

/// The lower triangular `l` for which `matmul(l, l')` is `a`. Only the lower triangle of `a` is read.
template <class Deferred = void>
constexpr value cholesky(const value& a) {
    detail::op_site at("cholesky", a);
    const int n = detail::square_side(at, a);
    if (n == detail::none) return at.own(a);
    const value x = detail::as_float_matrix(at, a);
    if (n == 0) return x;
    if (!detail::is_worth_unrolling_matrix(n, 0))
        return detail::pivot_loop<Deferred>(at, n, a.rank()).cholesky(x);
    return detail::cholesky_unrolled(at, x, n);
}

}  // namespace kiln
