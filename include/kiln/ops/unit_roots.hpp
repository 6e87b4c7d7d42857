// The powers of w = exp(-2 pi i / n), which Fourier transforms multiply by. Angles are folded exactly before
// they are rounded, so 1, -1, i and -i come out exact.
#pragma once

#include "kiln/ops/complex.hpp"
#include "kiln/ops/views.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr double quarter_turn = 1.57079632679489661923;

/// A longer table would take too many of the compiler's steps, so each call computes it.
inline constexpr index most_tabled_roots = 1025;

struct unit_root {
    double re, im;
};

/// Of a `power` that is not negative. Each series is one statement, since clang counts statements.
constexpr unit_root root_of(index power, index n) {
    const index quarters = (8 * power + n) / (2 * n);
    const double x = quarter_turn * static_cast<double>(4 * power - quarters * n) / static_cast<double>(n),
                 y = x * x, late_s = 1 - y / 110 * (1 - y / 156 * (1 - y / 210 * (1 - y / 272))),
                 late_c = 1 - y / 90 * (1 - y / 132 * (1 - y / 182 * (1 - y / 240))),
                 s = x - x * y / 6 * (1 - y / 20 * (1 - y / 42 * (1 - y / 72 * late_s))),
                 c = 1 - y / 2 * (1 - y / 12 * (1 - y / 30 * (1 - y / 56 * late_c)));
    const index q = quarters % 4;
    return {q == 0 ? c : q == 1 ? -s : q == 2 ? -c : s, q == 0 ? -s : q == 1 ? -c : q == 2 ? s : c};
}

/// Which powers of `w`: element `(i, j)` is the power `(first_row + i) * j`, which is under `n`. One row has
/// no axis, and `inner` axes of 1 follow.
struct root_grid {
    index n, first_row, rows, columns;
    int inner;
};

constexpr complex tabled_roots(op_site& at, element e, const root_grid& grid) {
    ir::type t(computed_as(e), {grid.columns});
    if (grid.rows > 1) t = with_new_axis(t, 0, grid.rows);
    for (int i = 0; i < grid.inner; ++i) t = with_new_axis(t, t.rank, 1);
    const auto count = static_cast<int>(grid.rows * grid.columns);
    list<index> re(count), im(count);
    const bool is_single = t.element == element::f32;
    for (int i = 0; i < count; ++i) {
        const unit_root w = root_of((grid.first_row + i / grid.columns) * (i % grid.columns), grid.n);
        re.items[i] = __builtin_bit_cast(word, is_single ? double{static_cast<float>(w.re)} : w.re),
        im.items[i] = __builtin_bit_cast(word, is_single ? double{static_cast<float>(w.im)} : w.im);
    }
    return {at.recorded(at.record(ir::opcode::constant, {}, t, re), e),
            at.recorded(at.record(ir::opcode::constant, {}, t, im), e)};
}

constexpr complex unit_roots(op_site& at, element e, const root_grid& grid) {
    if (grid.rows * grid.columns <= most_tabled_roots) return tabled_roots(at, e, grid);
    value row = grid.first_row;
    if (grid.rows > 1) row = cast<double>(positions(at, grid.rows, grid.inner + 1)) + row;
    const value power = row * cast<double>(positions(at, grid.columns, grid.inner));
    const double quarter = static_cast<double>(grid.n) / 4;
    const auto cosine = [&](const value& p, double sign) {
        const value folded = abs(abs(p) - 2 * quarter) - quarter;
        return sin(converted(at, folded * (sign * quarter_turn / quarter), e));
    };
    return {cosine(power, 1), cosine(power - quarter, -1)};
}

/// `z * w`, in which the products may be fused.
constexpr complex turned(const complex& z, const complex& w) {
    return {fusable(z.re * w.re) - z.im * w.im, fusable(z.re * w.im) + z.im * w.re};
}

}  // namespace kiln::KILN_DETAIL
