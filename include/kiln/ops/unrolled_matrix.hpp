// Small matrices with a value for each entry. Their algebra is then elementwise work across the batch, which
// fuses with whatever is around it.
#pragma once

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln::KILN_DETAIL {

/// Each entry keeps a last axis, so that it may also be a whole row of a matrix that has many columns.
class unrolled_matrix {
public:
    constexpr unrolled_matrix(int row_count, int column_count, const value& fill)
        : rows(row_count), columns(column_count), entries_(rows * columns, fill) {}

    constexpr value& operator()(int i, int j) { return entries_.items[i * columns + j]; }

    /// Takes the columns from `first` on from the last two axes of `x`, or else all of them as one.
    constexpr void fill(op_site& at, const value& x, int first, int count, bool as_one = false) {
        const int axis = rank_in(x) - 2;
        for (int i = 0; i < rows; ++i) {
            const value row = selected(at, x, axis, i);
            if (as_one) (*this)(i, first) = row;
            for (int j = 0; j < count && !as_one; ++j)
                (*this)(i, first + j) = strided(at, row, axis, j, 1, 1);
        }
    }

    /// The columns from `first` on, as one value.
    constexpr value from_column(op_site& at, int first) {
        const int width = columns - first;
        list<value> parts;
        for (int i = 0; i < rows; ++i)
            for (int j = first; j < columns; ++j) parts.push_back((*this)(i, j));
        if (width == 1) return joined(at, parts, -2, true);
        // Entries share their work only if one `concat` stores them all, or if they are one pixel's channels.
        value all;
        const bool is_pixel = rows <= 4 && width <= 4;
        if (!is_pixel) all = joined(at, parts, -1, false);
        list<value> lines, line;
        for (int i = 0; i < rows; ++i) {
            line.assign(parts.items + i * width, is_pixel ? width : 0);
            if (is_pixel)
                lines.push_back(joined(at, line, -1, false));
            else
                lines.push_back(strided(at, all, rank_in(all) - 1, i * width, width, 1));
        }
        return joined(at, lines, -2, true);
    }

    int rows, columns;

private:
    list<value> entries_;
};

/// Brings the greatest of column `k`, from row `k` down, to row `k`. `swaps`, if given, gets each decision.
constexpr void bring_up_pivot(unrolled_matrix& m, int k, list<value>* swaps) {
    for (int i = k + 1; i < m.rows; ++i) {
        const value is_greater = abs(m(k, k)) < abs(m(i, k));
        if (swaps != nullptr) swaps->push_back(is_greater);
        for (int j = k; j < m.columns; ++j) {
            const value upper = where(is_greater, m(i, j), m(k, j));
            m(i, j) = where(is_greater, m(k, j), m(i, j));
            m(k, j) = upper;
        }
    }
}

/// A true quotient, not a product with the reciprocal, so that equal rows cancel exactly.
constexpr void eliminate_below(unrolled_matrix& m, int k, const value& pivot) {
    for (int i = k + 1; i < m.rows; ++i) {
        const value factor = m(i, k) / pivot;
        for (int j = k + 1; j < m.columns; ++j) m(i, j) = fusable(m(i, j)) - factor * m(k, j);
    }
}

/// Leaves the solution in place of the columns past the square.
constexpr void solve_unrolled(unrolled_matrix& m) {
    const int n = m.rows;
    for (int k = 0; k < n; ++k) {
        bring_up_pivot(m, k, nullptr);
        eliminate_below(m, k, m(k, k));
    }
    for (int j = n; j < m.columns; ++j)
        for (int i = n - 1; i >= 0; --i) {
            for (int k = n - 1; k > i; --k) m(i, j) = fusable(m(i, j)) - m(i, k) * m(k, j);
            m(i, j) = m(i, j) / m(i, i);
        }
}

/// Only zeros lie under a pivot of zero, and dividing by this instead keeps them so.
constexpr value harmless(const value& pivot) { return where(pivot == 0, 1, pivot); }

/// A product of pivots is kept in f64, where it stays in range on the way.
constexpr element pivot_product_element(element e) { return is_open(e) ? e : element::f64; }

constexpr value determinant_unrolled(op_site& at, unrolled_matrix& m) {
    const element e = element_in(m(0, 0));
    list<value> swaps;
    value product;
    for (int k = 0; k < m.rows; ++k) {
        bring_up_pivot(m, k, &swaps);
        eliminate_below(m, k, harmless(m(k, k)));
        value pivot = converted(at, m(k, k), pivot_product_element(e));
        if (k > 0) pivot = product * pivot;
        product = pivot;
    }
    value result = converted(at, product, e);
    for (int i = 1; i < swaps.size(); ++i) swaps[0] = swaps[0] ^ swaps[i];
    if (!swaps.empty()) result = where(swaps[0], 0 - result, result);
    return selected(at, result, rank_in(result) - 1, 0);
}

/// The diagonal of Cholesky's factor, from its pivot.
constexpr value root_of_pivot(const value& pivot) { return sqrt(where(pivot > 0, pivot, __builtin_nan(""))); }

constexpr void cholesky_unrolled(op_site& at, unrolled_matrix& m) {
    const value zero = at.spread(at.number(element_in(m(0, 0)), 0), traced_type(m(0, 0)));
    for (int j = 0; j < m.rows; ++j)
        for (int i = j; i < m.rows; ++i) {
            for (int k = 0; k < j; ++k) m(i, j) = fusable(m(i, j)) - m(i, k) * m(j, k);
            if (i == j)
                m(j, j) = root_of_pivot(m(j, j));
            else
                m(i, j) = m(i, j) / m(j, j), m(j, i) = zero;
        }
}

}  // namespace kiln::KILN_DETAIL
