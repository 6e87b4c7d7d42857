// Plain C++ loops: no intrinsics and no pragmas. Sizes are compile-time constants.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "../workloads.hpp"

namespace bench::loops {

template <class W>
using in = const element_of<W>* __restrict;

template <class W>
using out = element_of<W>* __restrict;

/// The type of the arithmetic: f16 is only stored.
template <class W>
using real = std::conditional_t<std::is_same_v<element_of<W>, double>, double, float>;

template <class W>
void adam(in<W> g, out<W> m, out<W> v, out<W> p) {
    for (int i = 0; i < W::n; ++i) {
        m[i] = W::b1 * m[i] + (1 - W::b1) * g[i];
        v[i] = W::b2 * v[i] + (1 - W::b2) * g[i] * g[i];
        p[i] -= W::lr * m[i] / (std::sqrt(v[i]) + W::eps);
    }
}

template <class W>
void gelu(in<W> x, in<W> bias, out<W> result) {
    for (int i = 0; i < W::rows; ++i)
        for (int j = 0; j < W::cols; ++j) {
            const real<W> z = real<W>(x[i * W::cols + j]) + real<W>(bias[j]);
            result[i * W::cols + j] = 0.5F * z * (1 + std::tanh(W::k0 * (z + W::k1 * z * z * z)));
        }
}

template <class W>
void black_scholes(in<W> spot, in<W> strike, in<W> years, out<W> call, out<W> put) {
    const auto normal_cdf = [](float d) { return 0.5F + 0.5F * std::erf(d * W::rsqrt2); };
    for (int i = 0; i < W::n; ++i) {
        const float spread = W::vol * std::sqrt(years[i]);
        const float d1 = (std::log(spot[i] / strike[i]) + W::drift * years[i]) / spread;
        const float discounted = strike[i] * std::exp(-W::rate * years[i]);
        call[i] = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
        put[i] = call[i] - spot[i] + discounted;
    }
}

template <class W>
void softmax(in<W> x, out<W> result) {
    constexpr int n = W::cols;
    for (int i = 0; i < W::rows; ++i, x += n, result += n) {
        real<W> top = x[0], sum = 0;
        for (int j = 0; j < n; ++j) top = std::max(top, x[j]);
        for (int j = 0; j < n; ++j) sum += result[j] = std::exp(x[j] - top);
        const real<W> inverse = 1 / sum;
        for (int j = 0; j < n; ++j) result[j] *= inverse;
    }
}

template <class W>
void layer_norm(in<W> x, in<W> scale, in<W> shift, out<W> result) {
    constexpr int n = W::cols;
    for (int i = 0; i < W::rows; ++i, x += n, result += n) {
        real<W> mean = 0, squares = 0;
        for (int j = 0; j < n; ++j) mean += x[j];
        mean /= n;
        for (int j = 0; j < n; ++j) squares += (x[j] - mean) * (x[j] - mean);
        const real<W> inverse = 1 / std::sqrt(squares / n + W::eps);
        for (int j = 0; j < n; ++j) result[j] = (x[j] - mean) * inverse * scale[j] + shift[j];
    }
}

template <class W>
void preprocess(const std::uint8_t* __restrict x, out<W> result) {
    constexpr int n = W::h * W::w;
    for (int i = 0; i < n; ++i)
        for (int c = 0; c < 3; ++c) result[c * n + i] = x[3 * i + c] * W::gain(c) + W::offset(c);
}

template <class W>
const element_of<W>* clamped_row(const element_of<W>* image, int y) {
    return image + std::clamp(y, 0, W::h - 1) * W::w;
}

/// Calls `body(x, column)` along a row. `column(i)` clamps i only near the two ends.
template <class W, int Radius, class Body>
[[gnu::always_inline]] inline void along_row(Body body) {
    const auto clamped = [](int i) { return std::clamp(i, 0, W::w - 1); };
    for (int x = 0; x < Radius; ++x) body(x, clamped);
    for (int x = Radius; x < W::w - Radius; ++x) body(x, [](int i) { return i; });
    for (int x = W::w - Radius; x < W::w; ++x) body(x, clamped);
}

/// A vertical pass into one line, then a horizontal pass out of it.
template <class W>
void separable(in<W> image, out<W> result) {
    constexpr int r = W::radius;
    alignas(64) real<W> line[W::w];
    for (int y = 0; y < W::h; ++y) {
        const element_of<W>* rows[2 * r + 1];
        for (int t = -r; t <= r; ++t) rows[t + r] = clamped_row<W>(image, y + t);
        for (int x = 0; x < W::w; ++x) {
            real<W> sum = 0;
            for (int t = 0; t <= 2 * r; ++t) sum += W::taps[t] * rows[t][x];
            line[x] = sum;
        }
        along_row<W, r>([&](int x, auto column) {
            real<W> sum = 0;
            for (int t = -r; t <= r; ++t) sum += W::taps[t + r] * line[column(x + t)];
            result[y * W::w + x] = W::sharpens ? 2 * rows[r][x] - sum : sum;
        });
    }
}

/// The blur in 16-bit integers, rounded half to even.
template <class W>
void blur_bytes(in<W> image, out<W> result) {
    const auto binomial = [](auto at) {
        return std::uint16_t(at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0));
    };
    alignas(64) std::uint16_t line[W::w];
    for (int y = 0; y < W::h; ++y) {
        const std::uint8_t* rows[5];
        for (int t = -2; t <= 2; ++t) rows[t + 2] = clamped_row<W>(image, y + t);
        for (int x = 0; x < W::w; ++x) line[x] = binomial([&](int t) { return rows[t + 2][x]; });
        along_row<W, 2>([&](int x, auto column) {
            const std::uint16_t sum = binomial([&](int t) { return line[column(x + t)]; });
            result[y * W::w + x] = std::uint16_t(sum + 127 + (sum >> 8 & 1)) >> 8;
        });
    }
}

template <class W>
[[gnu::noinline]] void harris(in<W> image, out<W> gx, out<W> gy, out<W> result) {
    const auto row = clamped_row<W>;
    for (int y = 0; y < W::h; ++y) {
        const float *a = row(image, y - 1), *b = row(image, y), *c = row(image, y + 1);
        along_row<W, 1>([&](int x, auto column) {
            const int l = column(x - 1), r = column(x + 1);
            gx[y * W::w + x] = W::scale * (a[r] - a[l] + 2 * (b[r] - b[l]) + c[r] - c[l]);
            gy[y * W::w + x] = W::scale * (c[l] - a[l] + 2 * (c[x] - a[x]) + c[r] - a[r]);
        });
    }
    for (int y = 0; y < W::h; ++y) {
        const float* gx_rows[3] = {row(gx, y - 1), row(gx, y), row(gx, y + 1)};
        const float* gy_rows[3] = {row(gy, y - 1), row(gy, y), row(gy, y + 1)};
        along_row<W, 1>([&](int x, auto column) {
            float xx = 0, xy = 0, yy = 0;
            for (int i = 0; i < 3; ++i)
                for (int j = -1; j <= 1; ++j) {
                    const float dx = gx_rows[i][column(x + j)], dy = gy_rows[i][column(x + j)];
                    xx += dx * dx;
                    xy += dx * dy;
                    yy += dy * dy;
                }
            result[y * W::w + x] = xx * yy - xy * xy - W::k * (xx + yy) * (xx + yy);
        });
    }
}

template <class W>
void heat(in<W> x, out<W> result) {
    constexpr int n = W::n;
    for (int i = 1; i < n - 1; ++i)
        for (int j = 1; j < n - 1; ++j)
            for (int k = 1; k < n - 1; ++k) {
                const int p = (i * n + j) * n + k;
                result[p] = W::c0 * x[p] +
                            W::c1 * (x[p - 1] + x[p + 1] + x[p - n] + x[p + n] + x[p - n * n] + x[p + n * n]);
            }
}

template <int Extent, int Tile>
constexpr int tile_end(int start) {
    return Extent % Tile == 0 ? start + Tile : std::min(start + Tile, Extent);
}

/// A tile of 1 is the naive double loop.
template <class W, int Tile>
void transpose(in<W> x, out<W> result) {
    for (int b = 0; b < W::batch; ++b, x += W::rows * W::cols, result += W::rows * W::cols)
        for (int j0 = 0; j0 < W::cols; j0 += Tile)
            for (int i0 = 0; i0 < W::rows; i0 += Tile)
                for (int j = j0; j < tile_end<W::cols, Tile>(j0); ++j)
                    for (int i = i0; i < tile_end<W::rows, Tile>(i0); ++i)
                        result[j * W::rows + i] = x[i * W::cols + j];
}

template <class W>
void sum(in<W> x, typename W::total* __restrict result) {
    std::fill_n(result, W::n, typename W::total{});
    for (int i = 0; i < W::n; ++i)
        for (int j = 0; j < W::n; ++j) result[W::axis == 0 ? j : i] += x[i * W::n + j];
}

template <class W>
void matmul(in<W> a, in<W> b, in<W> bias, out<W> result) {
    constexpr int n = W::n;
    for (int i = 0; i < n; ++i) {
        real<W> row[n];
        for (int j = 0; j < n; ++j) row[j] = bias[j];
        for (int k = 0; k < n; ++k)
            for (int j = 0; j < n; ++j) row[j] += a[i * n + k] * b[k * n + j];
        for (int j = 0; j < n; ++j) result[i * n + j] = std::max<real<W>>(row[j], 0);
    }
}

template <class W>
void conv(in<W> image, in<W> weights, in<W> bias, out<W> result) {
    constexpr int n = W::side, c = W::c;
    for (int y = 0; y < n; ++y)
        for (int x = 0; x < n; ++x) {
            float pixel[c];
            for (int o = 0; o < c; ++o) pixel[o] = bias[o];
            for (int tap = 0; tap < 9; ++tap) {
                const int from_y = y + tap / 3 - 1, from_x = x + tap % 3 - 1;
                if (from_y < 0 || from_y >= n || from_x < 0 || from_x >= n) continue;
                for (int i = 0; i < c; ++i)
                    for (int o = 0; o < c; ++o)
                        pixel[o] += image[(from_y * n + from_x) * c + i] * weights[(tap * c + i) * c + o];
            }
            for (int o = 0; o < c; ++o) result[(y * n + x) * c + o] = std::max(pixel[o], 0.F);
        }
}

}  // namespace bench::loops
