// Fourier transforms of a few terms, written out as elementwise work.
#pragma once

#include "kiln/ops/unit_roots.hpp"

namespace kiln::KILN_DETAIL {

/// Terms that mirror each other share their cosines, and their sines but for the sign.
constexpr list<complex> odd_butterfly(const list<complex>& x) {
    const int n = x.size();
    list<complex> sums(n), differences(n), y(n, x[0]);
    for (int j = 1; 2 * j < n; ++j) {
        sums[j] = x[j] + x[n - j], differences[j] = x[j] - x[n - j];
        y[0] += sums[j];
    }
    for (int k = 1; 2 * k < n; ++k) {
        complex even = x[0], odd = differences[1] * root_of(k, n).im;
        for (int j = 1; 2 * j < n; ++j) {
            const unit_root w = root_of(j * k, n);
            even += sums[j] * w.re;
            if (j > 1) odd = complex{fusable(odd.re), fusable(odd.im)} + differences[j] * w.im;
        }
        y[k] = {even.re - odd.im, even.im + odd.re};
        y[n - k] = {even.re + odd.im, even.im - odd.re};
    }
    return y;
}

/// `z` times the `k`th of the `n` roots, where `2 * k < n`.
constexpr complex turned_by_number(const complex& z, int k, int n) {
    if (k == 0) return z;
    const unit_root w = root_of(k, n);
    if (8 * k == n) return complex{z.re + z.im, z.im - z.re} * w.re;
    if (8 * k == 3 * n) return {(z.re - z.im) * w.re, (z.re + z.im) * w.re};
    return turned(z, {w.re, w.im});
}

constexpr list<complex> butterfly(const list<complex>& x) {
    const int n = x.size(), half = n / 2;
    if (n == 1) return x;
    if (n % 2 == 1) return odd_butterfly(x);
    list<complex> alternate[2], y(n);
    for (int j = 0; j < n; ++j) alternate[j % 2].push_back(x[j]);
    const list<complex> even = butterfly(alternate[0]), odd = butterfly(alternate[1]);
    for (int k = 0; k < half; ++k) {
        const complex &a = even[k], &b = odd[k];
        if (4 * k == n) {
            y[k] = {a.re + b.im, a.im - b.re}, y[k + half] = {a.re - b.im, a.im + b.re};
        } else {
            const complex t = turned_by_number(b, k, n);
            y[k] = a + t, y[k + half] = a - t;
        }
    }
    return y;
}

}  // namespace kiln::KILN_DETAIL
