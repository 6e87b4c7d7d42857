// Small matrices with a value for each entry. Their algebra is then elementwise work across the batch, which
// fuses with whatever is around it.
#pragma once

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln::KILN_DETAIL {

/// Whether a batch lies ahead of the last axis that is not itself a few channels.
constexpr bool has_long_batch(const ir::type& t) {
    for (int axis = 0; axis + 1 < t.rank; ++axis)
        if (!ir::is_constant(t.extents[axis]) || t.extents[axis] > 4) return true;
    return false;
}

/// Each entry keeps a last axis, so that it may also be a whole row of a matrix that has many columns.
class unrolled_matrix {
public:
    constexpr unrolled_matrix(int n, const value& fill) : rows(n), columns(n), entries(n * n, fill) {}

    /// From the last two axes of `x`. With a `width` of 1, each row is one entry.
    constexpr unrolled_matrix(op_site& at, const value& x, int n, int width) : rows(n), columns(width) {
        const int axis = rank_in(x) - 2;
        for (int i = 0; i < rows; ++i) {
            const value row = selected(at, x, axis, i);
            if (width == 1) entries.push_back(row);
            for (int j = 0; j < width && width > 1; ++j) entries.push_back(strided(at, row, axis, j, 1, 1));
        }
    }

    constexpr value& operator()(int i, int j) { return entries.items[i * columns + j]; }

    constexpr value as_value(op_site& at) const {
        if (columns == 1) return joined(at, entries, -2, true);
        // Entries share their work only if one `concat` stores them all, or if they are a pixel's channels.
        const bool is_pixel = rows <= 4 && columns <= 4 && has_long_batch(traced_type(entries[0]));
        value all;
        if (!is_pixel) all = joined(at, entries, -1, false);
        list<value> lines, line;
        for (int i = 0; i < rows; ++i) {
            line.assign(entries.items + i * columns, is_pixel ? columns : 0);
            if (is_pixel)
                lines.push_back(joined(at, line, -1, false));
            else
                lines.push_back(strided(at, all, rank_in(all) - 1, i * columns, columns, 1));
        }
        return joined(at, lines, -2, true);
    }

    /// Exchanges two rows from column `first` on, where `condition` holds.
    constexpr void swap_rows(const value& condition, int upper, int lower, int first) {
        for (int j = first; j < columns; ++j) {
            value &a = (*this)(upper, j), &b = (*this)(lower, j);
            const value raised = where(condition, b, a);
            b = where(condition, a, b), a = raised;
        }
    }

    /// Takes a multiple of row `source` from row `target`, from column `first` on.
    constexpr void subtract_row(int target, const value& factor, int source, int first) {
        for (int j = first; j < columns; ++j)
            (*this)(target, j) = fusable((*this)(target, j)) - factor * (*this)(source, j);
    }

    int rows, columns;
    list<value> entries;
};

/// Only zeros lie under a pivot of zero, and dividing by this instead keeps them so.
constexpr value harmless(const value& pivot) { return where(pivot == 0, 1, pivot); }

/// A product of pivots is kept in f64, where that of any f32s stays in range on the way.
constexpr element pivot_product_element(element e) { return is_open(e) ? e : element::f64; }

/// Gaussian elimination. Each pivot comes up by a swap with every greater entry below it.
class unrolled_factors {
public:
    constexpr unrolled_factors(op_site& at, const value& a, int n, bool may_be_singular = false)
        : at_(at), m_(at, a, n, n) {
        for (int k = 0; k < n; ++k) {
            for (int i = k + 1; i < n; ++i) {
                swaps_.push_back(abs(m_(k, k)) < abs(m_(i, k)));
                m_.swap_rows(swaps_.back(), k, i, k);
            }
            value pivot = m_(k, k);
            if (may_be_singular) pivot = harmless(pivot);
            // A true quotient, not a product with the reciprocal, so that equal rows cancel exactly.
            for (int i = k + 1; i < n; ++i) m_.subtract_row(i, m_(i, k) = m_(i, k) / pivot, k, k + 1);
        }
    }

    /// For right sides that share a matrix: one stage stores its factors, where each would have had its own.
    constexpr void store() {
        list<value> parts = m_.entries;
        for (const value& swap : swaps_) parts.push_back(converted(at_, swap, element_in(parts[0])));
        const value all = joined(at_, parts, -1, false);
        int next = 0;
        for (value& entry : m_.entries) entry = strided(at_, all, rank_in(all) - 1, next++, 1, 1);
        for (value& swap : swaps_) swap = strided(at_, all, rank_in(all) - 1, next++, 1, 1) != 0;
    }

    constexpr value solve(unrolled_matrix x) {
        const int n = m_.rows;
        for (int k = 0, swap = 0; k < n; ++k) {
            for (int i = k + 1; i < n; ++i) x.swap_rows(swaps_[swap++], k, i, 0);
            for (int i = k + 1; i < n; ++i) x.subtract_row(i, m_(i, k), k, 0);
        }
        for (int i = n - 1; i >= 0; --i) {
            for (int k = n - 1; k > i; --k) x.subtract_row(i, m_(i, k), k, 0);
            for (int j = 0; j < x.columns; ++j) x(i, j) /= m_(i, i);
        }
        return x.as_value(at_);
    }

    constexpr value determinant() {
        const element e = element_in(m_(0, 0)), wide = pivot_product_element(e);
        value product = converted(at_, m_(0, 0), wide);
        for (int k = 1; k < m_.rows; ++k) product *= converted(at_, m_(k, k), wide);
        product = converted(at_, product, e);
        value is_odd = false;
        for (const value& swap : swaps_) is_odd ^= swap;
        return select(where(is_odd, 0 - product, product + 0), -1, 0);
    }

private:
    op_site& at_;
    unrolled_matrix m_;
    list<value> swaps_;
};

/// The diagonal of Cholesky's factor, from its pivot.
constexpr value root_of_pivot(const value& pivot) { return sqrt(where(pivot > 0, pivot, __builtin_nan(""))); }

constexpr value cholesky_unrolled(op_site& at, const value& a, int n) {
    unrolled_matrix m(at, a, n, n);
    const value zero = at.spread(at.number(element_in(m(0, 0)), 0), traced_type(m(0, 0)));
    for (int j = 0; j < m.rows; ++j)
        for (int i = j; i < m.rows; ++i) {
            for (int k = 0; k < j; ++k) m(i, j) = fusable(m(i, j)) - m(i, k) * m(j, k);
            if (i == j)
                m(j, j) = root_of_pivot(m(j, j));
            else
                m(i, j) = m(i, j) / m(j, j), m(j, i) = zero;
        }
    return m.as_value(at);
}

}  // namespace kiln::KILN_DETAIL
