// A constant-velocity Kalman filter in the plane, with 4 states and 2 measurements: one long track, and 1,000
// short ones.
#include "job.hpp"

// [filter]
// x is (..., 4, 1), p is (..., 4, 4), and the measurements are (steps, ..., 2, 1).
constexpr kiln::kernel filter{[](value x0, value p0, value measurements, value f, value q, value h, value r) {
    const auto step = [&](std::array<value, 2> state, value z) {
        value x = matmul(f, state[0]), p = matmul(matmul(f, state[1]), transpose(f)) + q;
        const value ph = matmul(p, transpose(h)), s = matmul(h, ph) + r;
        x += matmul(ph, solve(s, z - matmul(h, x)));
        p -= matmul(ph, solve(s, matmul(h, p)));
        return std::tuple{std::array{x, p}, x};
    };
    return std::get<1>(kiln::scan(step, std::array{x0, p0}, measurements, 0));
}};
// [/filter]

template <int Rows, int Columns>
using matrix = std::array<float, Rows * Columns>;

struct model {
    matrix<4, 4> f, q;
    matrix<2, 4> h;
    matrix<2, 2> r;
};

// c + a b
template <int M, int K, int N>
matrix<M, N> product(const matrix<M, K>& a, const matrix<K, N>& b, matrix<M, N> c = {}) {
    for (int i = 0; i < M; ++i)
        for (int k = 0; k < K; ++k)
            for (int j = 0; j < N; ++j) c[N * i + j] += a[K * i + k] * b[N * k + j];
    return c;
}

template <int M, int N>
matrix<N, M> transposed(const matrix<M, N>& a) {
    matrix<N, M> t;
    for (int i = 0; i < M; ++i)
        for (int j = 0; j < N; ++j) t[M * j + i] = a[N * i + j];
    return t;
}

// Every size is a constant, and the 2 x 2 inverse is in closed form. Neither side knows the model's zeros.
// Tracks are the inner loop, so that their steps overlap.
[[gnu::noinline, gnu::flatten]] void plain(const float* x0, const float* p0, const float* __restrict z,
                                           const model m, float* __restrict o, long steps, long tracks) {
    std::vector<matrix<4, 1>> xs(tracks);
    std::vector<matrix<4, 4>> ps(tracks);
    for (long i = 0; i < tracks; ++i)
        std::copy_n(x0 + 4 * i, 4, xs[i].data()), std::copy_n(p0 + 16 * i, 16, ps[i].data());
    const auto ft = transposed<4, 4>(m.f);
    const auto ht = transposed<2, 4>(m.h);
    for (long t = 0; t < steps; ++t)
        for (long i = 0; i < tracks; ++i, z += 2, o += 4) {
            const auto x = product<4, 4, 1>(m.f, xs[i]);
            const auto p = product<4, 4, 4>(product<4, 4, 4>(m.f, ps[i]), ft, m.q);
            const auto ph = product<4, 4, 2>(p, ht);
            const auto s = product<2, 4, 2>(m.h, ph, m.r);
            const float scale = -1 / (s[0] * s[3] - s[1] * s[2]);
            const auto minus_gain =
                product<4, 2, 2>(ph, {s[3] * scale, -s[1] * scale, -s[2] * scale, s[0] * scale});
            xs[i] = product<4, 2, 1>(minus_gain, product<2, 4, 1>(m.h, x, {-z[0], -z[1]}), x);
            ps[i] = product<4, 2, 4>(minus_gain, product<2, 4, 4>(m.h, p), p);
            std::copy_n(xs[i].data(), 4, o);
        }
}

// `batch` is nothing, or the number of tracks.
void run(const char* name, model m, int steps, auto... batch) {
    const int tracks = (1 * ... * batch);
    floats x = noise(4 * tracks, -1, 1, 1), variances = noise(4 * tracks, 1, 9, 2), p(16 * tracks);
    floats z = noise(2 * steps * tracks, -.5F, .5F, 3), ours(4 * steps * tracks), theirs(ours.size());
    for (int i = 0; i < 4 * tracks; ++i) p[4 * i + i % 4] = variances[i];
    for (int t = 0; t < steps; ++t)
        for (int i = 0; i < 2 * tracks; ++i) z[2 * tracks * t + i] += 5 * std::sin(.02F * t + i);

    const auto start = shaped(x, batch..., 4_c, 1_c);
    const auto spread = shaped(p, batch..., 4_c, 4_c);
    const auto measured = shaped(z, steps, batch..., 2_c, 1_c);
    const kiln::view f(m.f.data(), kiln::shape(4_c, 4_c)), q(m.q.data(), kiln::shape(4_c, 4_c));
    const kiln::view h(m.h.data(), kiln::shape(2_c, 4_c));
    const kiln::view r(m.r.data(), kiln::shape(2_c, 2_c));
    EXPLAIN(filter, start, spread, measured, f, q, h, r);
    race(name, 1e-4,
         [&] { filter.into(shaped(ours, steps, batch..., 4_c, 1_c))(start, spread, measured, f, q, h, r); },
         {{"plain", [&] { plain(x.data(), p.data(), z.data(), m, theirs.data(), steps, tracks); },
           [&] { return max_diff(ours, theirs); }}});
}

int main() {
    const float dt = .1F, pp = dt * dt * dt / 3, pv = dt * dt / 2;
    const model m{.f = {1, 0, dt, 0, 0, 1, 0, dt, 0, 0, 1, 0, 0, 0, 0, 1},
                  .q = {pp, 0, pv, 0, 0, pp, 0, pv, pv, 0, dt, 0, 0, pv, 0, dt},
                  .h = {1, 0, 0, 0, 0, 1, 0, 0},
                  .r = {.09F, .02F, .02F, .09F}};
    run("Kalman filter, one track", m, 10000);
    run("Kalman filter, 1,000 tracks", m, 100, 1000);
    return failures;
}
