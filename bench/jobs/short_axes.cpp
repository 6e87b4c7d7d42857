// Much data along one axis and very little along the others, with run-time extents on both sides.
#include "job.hpp"

using kiln::border;
constexpr kiln::kernel product{[](value a, value b) { return matmul(a, b); }};
constexpr kiln::kernel tiled{[](value x, kiln::size n) { return pad(x, 0, 0, n, border::wrap); }};
constexpr kiln::kernel swapped{[](value x) { return transpose(x, {0, 2, 1}); }};
constexpr kiln::kernel laplace{[](value x) {
    return correlate(x, {1, -2, 1}, 1, border::edge) + correlate(x, {1, -2, 1}, 2, border::edge);
}};
constexpr kiln::kernel pool{[](value x) { return max_pool(x, {.size = 4}); }};
template <int Axis>
constexpr kiln::kernel running{[](value x) { return cumsum(x, Axis); }};

[[gnu::noinline]] void plain_product(const float* __restrict x, const float* __restrict y,
                                     float* __restrict o, int n, int k) {
    for (int b = 0; b < n; ++b)
        for (int i = 0; i < k; ++i) {
            float s = 0;
            for (int j = 0; j < k; ++j) s += x[(b * k + i) * k + j] * y[b * k + j];
            o[b * k + i] = s;
        }
}

[[gnu::noinline]] void plain_tiled(const float* __restrict x, float* __restrict o, int n, int k) {
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < k; ++j) o[i * k + j] = x[j];
}

[[gnu::noinline]] void plain_along(const float* __restrict x, float* __restrict o, int n, int k) {
    for (int i = 0; i < n; ++i) {
        float s = 0;
        for (int j = 0; j < k; ++j) o[i * k + j] = s += x[i * k + j];
    }
}

[[gnu::noinline]] void plain_down(const float* __restrict x, float* __restrict o, int n, int k) {
    std::vector<double> s(k);
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < k; ++j) o[i * k + j] = float(s[j] += x[i * k + j]);
}

[[gnu::noinline]] void plain_swapped(const float* __restrict x, float* __restrict o, int n, int k) {
    for (int b = 0; b < n; ++b)
        for (int i = 0; i < k; ++i)
            for (int j = 0; j < k; ++j) o[(b * k + i) * k + j] = x[(b * k + j) * k + i];
}

[[gnu::noinline]] void plain_laplace(const float* __restrict x, float* __restrict o, int n, int k) {
    for (int b = 0; b < n; ++b)
        for (int i = 0; i < k; ++i)
            for (int j = 0; j < k; ++j) {
                const float* p = &x[b * k * k];
                o[(b * k + i) * k + j] = p[std::max(i - 1, 0) * k + j] + p[std::min(i + 1, k - 1) * k + j] +
                                         p[i * k + std::max(j - 1, 0)] + p[i * k + std::min(j + 1, k - 1)] -
                                         4 * p[i * k + j];
            }
}

[[gnu::noinline]] void plain_pool(const float* __restrict x, float* __restrict o, int n) {
    for (int i = 0; i < n / 4; ++i)
        for (int j = 0; j < n / 4; ++j)
            for (int c = 0; c < 3; ++c) {
                float most = -INFINITY;
                for (int u = 0; u < 4; ++u)
                    for (int v = 0; v < 4; ++v)
                        most = std::max(most, x[((4 * i + u) * n + 4 * j + v) * 3 + c]);
                o[(i * (n / 4) + j) * 3 + c] = most;
            }
}

// Hides a number from the optimiser.
int opaque(int n) {
    volatile int hidden = n;
    return hidden;
}

int main() {
    floats x = noise(1 << 20, -1, 1, 1), y = noise(1 << 20, -1, 1, 2), ours(1 << 20), theirs(1 << 20);
    const auto run = [&](const char* name, double tolerance, auto kernel, auto plain) {
        std::ranges::fill(ours, 0), std::ranges::fill(theirs, 0);
        race(name, tolerance, kernel, {{"plain", plain, [&] { return max_diff(ours, theirs); }}});
    };
    int n = opaque(50000), k = opaque(3);
    run(
        "3x3 by vectors", 1e-5,
        [&] { product.into(shaped(ours, n, k, 1))(shaped(x, n, k, k), shaped(y, n, k, 1)); },
        [&] { plain_product(x.data(), y.data(), theirs.data(), n, k); });
    n = opaque(300000);
    run(
        "a period of 3, tiled", 0, [&] { tiled.into(shaped(ours, n * k))(shaped(x, k), n * k - k); },
        [&] { plain_tiled(x.data(), theirs.data(), n, k); });
    run(
        "running sums along 3", 1e-5, [&] { running<1>.into(shaped(ours, n, k))(shaped(x, n, k)); },
        [&] { plain_along(x.data(), theirs.data(), n, k); });
    run(
        "3 running sums down", 1e-3, [&] { running<0>.into(shaped(ours, n, k))(shaped(x, n, k)); },
        [&] { plain_down(x.data(), theirs.data(), n, k); });
    n = opaque(225000), k = opaque(2);
    run(
        "2x2 transposes", 0, [&] { swapped.into(shaped(ours, n, k, k))(shaped(x, n, k, k)); },
        [&] { plain_swapped(x.data(), theirs.data(), n, k); });
    n = opaque(25000), k = opaque(4);
    run(
        "Laplacians of 4x4", 1e-5, [&] { laplace.into(shaped(ours, n, k, k))(shaped(x, n, k, k)); },
        [&] { plain_laplace(x.data(), theirs.data(), n, k); });
    n = opaque(300);
    run(
        "a pool of 4 on RGB", 1e-5, [&] { pool.into(shaped(ours, n / 4, n / 4, 3_c))(shaped(x, n, n, 3_c)); },
        [&] { plain_pool(x.data(), theirs.data(), n); });
    return failures;
}
