// Larger matrices, as a loop over the pivots. Each step works on the whole matrix and masks what is finished,
// so a kernel's size does not depend on the matrix's.
#pragma once

#include "kiln/ops/loop.hpp"
#include "kiln/ops/take.hpp"
#include "kiln/ops/unrolled_matrix.hpp"

namespace kiln::KILN_DETAIL {

/// The steps of factorisations of `n` rows. `k` is a pivot's position.
class pivot_loop {
public:
    constexpr pivot_loop(op_site& at, index n)
        : at_(at), n_(n), rows_(cast<int>(positions(at, n, 1))), columns_(cast<int>(positions(at, n))) {}

    constexpr value identity(element e) const { return converted(at_, rows_ == columns_, e); }

    /// `b` has the batch of `a` too.
    constexpr value solve(const value& a, const value& b) const {
        using pair = std::array<value, 2>;
        const auto forward = [&](const value& k, const pair& m) {
            const elimination step(*this, m[0], k);
            return pair{step.of(m[0]), step.of(m[1])};
        };
        const pair upper = fori_loop(0, n_, forward, pair{a, b});
        const auto backward = [&](const value& i, const value& x) {
            const value k = n_ - 1 - i, column = line(upper[0], k, -1);
            const value known = line(x, k, -2) / line(column, k, -2);
            return where(rows_ < k, x - column * known, where(rows_ == k, known, x));
        };
        return fori_loop(0, n_, backward, upper[1]);
    }

    constexpr value determinant(const value& a) const {
        const element e = element_in(a), wide = pivot_product_element(e);
        using pair = std::array<value, 2>;
        const auto forward = [&](const value& k, const pair& m) {
            const elimination step(*this, m[0], k);
            const value pivot = converted(at_, where(step.source == k, step.pivot, 0 - step.pivot), wide);
            return pair{step.of(m[0]), m[1] * pivot};
        };
        const value one =
            at_.spread(as_tensor(typed_literal(wide, 1)), traced_type(line(line(a, 0, -1), 0, -2)));
        return converted(at_, squeeze(fori_loop(0, n_, forward, pair{a, one})[1], {-2, -1}), e);
    }

    constexpr value cholesky(const value& a) const {
        const auto step = [&](const value& k, const value& m) {
            const value given = line(m, k, -1), diagonal = root_of_pivot(line(given, k, -2));
            const value column = where(rows_ > k, given / diagonal, where(rows_ == k, diagonal, 0));
            const value row = expand_dims(select(column, -1, 0), -2);
            return where(columns_ > k, m - column * row, where(columns_ == k, column, m));
        };
        return fori_loop(0, n_, step, fusable(a));
    }

private:
    /// Row or column `k`, which keeps its axis.
    static constexpr value line(const value& x, const value& k, int axis) {
        return expand_dims(take(x, k, axis, border::edge), axis);
    }

    /// Swaps row `k` with the one below that has the greatest entry in column `k`, and clears that column.
    struct elimination {
        constexpr elimination(const pivot_loop& loop, const value& a, const value& position)
            : rows(loop.rows_), k(position) {
            const value column = line(a, k, -1);
            source = cast<int>(argmax(where(rows < k, -1, abs(column)), -2, keepdims));
            pivot = source_row(column);
            factors = where(rows == source, line(column, k, -2), column) / harmless(pivot);
        }

        constexpr value source_row(const value& x) const {
            return sum(where(rows == source, x, 0), -2, keepdims);
        }

        constexpr value of(const value& x) const {
            const value top = source_row(x), swapped = where(rows == source, line(x, k, -2), x);
            return where(rows > k, swapped - factors * top, where(rows == k, top, x));
        }

        value rows, k, source, pivot, factors;
    };

    op_site& at_;
    index n_;
    value rows_, columns_;
};

}  // namespace kiln::KILN_DETAIL
