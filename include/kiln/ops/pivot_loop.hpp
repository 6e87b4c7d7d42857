// Larger matrices, as a loop over the pivots, so that a kernel's size does not depend on the matrix's. Each
// step moves what is left by one column, which keeps the pivot's place a constant.
#pragma once

#include "kiln/ops/loop.hpp"
#include "kiln/ops/stencil.hpp"
#include "kiln/ops/unrolled_matrix.hpp"

namespace kiln::KILN_DETAIL {

/// Inside, the batch follows the rows and the columns, so that lanes run across it. This and its
/// callers are templates only so that a file which has no use for them does not compile their loops.
template <class Deferred>
class pivot_loop {
public:
    /// For `n` rows, and results of that rank.
    constexpr pivot_loop(op_site& at, index n, int rank)
        : at_(at), n_(n), rank_(rank), rows_(cast<int>(positions(at, n, rank - 1))) {}

    /// `b` has the batch of `a` too.
    constexpr value solve(const value& a, const value& b) const {
        const auto forward = [&](const pair& m, const value&) {
            const elimination step(*this, m.first);
            const value side = step.pivot_row(m.second);
            return std::tuple{pair{step.rest, m.second - step.factors * side},
                              pair{select(step.top, 0, 0), select(side, 0, 0)}};
        };
        const value sides = batch_last(b);
        const pair upper = std::get<1>(scan(forward, pair{batch_last(a), sides}, rows_));
        // The newest unknown is the first of `x`, as its factor is the next in the row above.
        const auto backward = [&](const value& x, const pair& row) {
            const value u = expand_dims(row.first, 1), known = slice(x, 0, 0, -1);
            const value next = (row.second - sum(slice(u, 0, 1) * known, 0, keepdims)) / slice(u, 0, 0, 1);
            return std::tuple{concat({next, known}, 0), std::tuple{}};
        };
        return batch_first(std::get<0>(
            scan(backward, zeros_like(sides), pair{flip(upper.first, 0), flip(upper.second, 0)})));
    }

    constexpr value determinant(const value& a) const {
        const element e = element_in(a), wide = pivot_product_element(e);
        const auto forward = [&](const pair& m, const value&) {
            const elimination step(*this, m.first);
            return std::tuple{pair{step.rest, m.second * converted(at_, step.pivot, wide)},
                              select(step.source, 0, 0)};
        };
        const auto [last, sources] = scan(forward, pair{batch_last(a), typed_literal(wide, 1)}, rows_);
        const value is_inverted = (rows_ < swapped(rows_)) & (sources > swapped(sources));
        const value product = converted(at_, squeeze(last.second, {0, 1}), e);
        return where(sum(is_inverted, {0, 1}) & 1, 0 - product, product + 0);
    }

    constexpr value cholesky(const value& a) const {
        const auto step = [&](const value& m, const value&) {
            const value given = slice(m, 1, 0, 1), diagonal = root_of_pivot(slice(given, 0, 0, 1));
            const value below = slice(given, 0, 1) / diagonal;
            const value rest = fusable(slice(slice(m, 0, 1), 1, 1)) - below * swapped(below);
            // What comes in at the ends reaches no result.
            const value next = pad(pad(rest, 0, 0, 1, border::edge), 1, 0, 1, border::edge);
            return std::tuple{next, select(concat({diagonal, below, diagonal}, 0), 1, 0)};
        };
        // Row `k` of these starts at the diagonal. Rows that are one shorter move it `k` places along.
        const value columns = std::get<1>(scan(step, batch_last(a), rows_));
        const value upper = at_.view(ir::opcode::reshape, columns,
                                     with_extent(with_extent(traced_type(columns), 0, n_ + 1), 1, n_));
        return batch_first(where(rows_ < swapped(rows_), 0, swapped(slice(upper, 0, 0, n_))));
    }

private:
    using pair = std::pair<value, value>;

    /// Clears the first column. That clears the pivot's own row too, so no rows need to be swapped.
    struct elimination {
        constexpr elimination(const pivot_loop& loop, const value& a) {
            const value column = slice(a, 1, 0, 1);
            source = cast<int>(argmax(abs(column), 0, keepdims)), is_source = loop.rows_ == source;
            top = pivot_row(a), pivot = slice(top, 1, 0, 1), factors = column / harmless(pivot);
            rest = concat({fusable(slice(a, 1, 1)) - factors * slice(top, 1, 1), loop.zeros_like(column)}, 1);
        }

        constexpr value pivot_row(const value& x) const { return sum(where(is_source, x, 0), 0, keepdims); }

        value source, is_source, top, pivot, factors, rest;
    };

    constexpr value zeros_like(const value& x) const {
        return at_.spread(at_.number(element_in(x), 0), traced_type(x));
    }

    constexpr value rotated(const value& x, int first) const {
        integer_list order;
        for (int i = 0; i < rank_; ++i) order.push_back((first + i) % rank_);
        return transpose(x, order);
    }
    constexpr value batch_first(const value& x) const { return rotated(x, 2); }
    constexpr value batch_last(value x) const {
        while (rank_in(x) < rank_) x = expanded(at_, x, 0);
        return rotated(x, rank_ - 2);
    }

    /// Rows for columns.
    constexpr value swapped(const value& x) const {
        integer_list order{1, 0};
        for (int i = 2; i < rank_; ++i) order.push_back(i);
        return transpose(x, order);
    }

    op_site& at_;
    index n_;
    int rank_;
    value rows_;
};

}  // namespace kiln::KILN_DETAIL
