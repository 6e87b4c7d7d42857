// Small matrices in bulk: R p + t for 100,000 points, 10,000 products of 4 x 4 poses, and ICP's 3 x 3
// cross-covariance.
#include "job.hpp"

constexpr kiln::kernel rigid{[](value p, value r, value t) { return matmul(p, transpose(r)) + t; }};
constexpr kiln::kernel compose{[](value a, value b) { return matmul(a, b); }};
constexpr kiln::kernel covariance{
    [](value p, value q) { return matmul(transpose(p - mean(p, 0)), q - mean(q, 0)); }};

[[gnu::noinline]] void plain_rigid(const float* __restrict p, const float* __restrict r,
                                   const float* __restrict t, float* __restrict o, long n) {
    for (long i = 0; i < n; ++i)
        for (int j = 0; j < 3; ++j)
            o[3 * i + j] =
                r[3 * j] * p[3 * i] + r[3 * j + 1] * p[3 * i + 1] + r[3 * j + 2] * p[3 * i + 2] + t[j];
}

[[gnu::noinline]] void plain_compose(const float* __restrict a, const float* __restrict b,
                                     float* __restrict o, long n) {
    for (long m = 0; m < 16 * n; m += 16)
        for (int i = 0; i < 4; ++i)
            for (int j = 0; j < 4; ++j) {
                float s = 0;
                for (int k = 0; k < 4; ++k) s += a[m + 4 * i + k] * b[m + 4 * k + j];
                o[m + 4 * i + j] = s;
            }
}

[[gnu::noinline]] void plain_covariance(const float* p, const float* q, float* o, long n) {
    float mp[3] = {}, mq[3] = {}, s[9] = {};
    for (long i = 0; i < n; ++i)
        for (int j = 0; j < 3; ++j) mp[j] += p[3 * i + j], mq[j] += q[3 * i + j];
    for (int j = 0; j < 3; ++j) mp[j] /= n, mq[j] /= n;
    for (long i = 0; i < n; ++i)
        for (int j = 0; j < 9; ++j) s[j] += (p[3 * i + j / 3] - mp[j / 3]) * (q[3 * i + j % 3] - mq[j % 3]);
    std::copy_n(s, 9, o);
}

int main() {
    const int n = 100000, poses = 10000;
    floats p = noise(3 * n, -1, 1, 1), q = noise(3 * n, -1, 1, 4), r = noise(9, -1, 1, 2), ours(3 * n),
           theirs(3 * n);
    const std::array<float, 3> t{1, 2, 3};
    const auto points = [&](floats& f) { return shaped(f, n, 3_c); };
    const auto matrices = [&](floats& f) { return shaped(f, poses, 4_c, 4_c); };
    const auto first = [&](long count) {
        return [&, count] { return max_diff(ours.data(), theirs.data(), count); };
    };
    EXPLAIN(rigid, points(p), shaped(r, 3_c, 3_c), t);
    EXPLAIN(compose, matrices(p), matrices(q));
    EXPLAIN(covariance, points(p), points(q));
    race("R p + t", 1e-5, [&] { rigid.into(points(ours))(points(p), shaped(r, 3_c, 3_c), t); },
         {{"plain", [&] { plain_rigid(p.data(), r.data(), t.data(), theirs.data(), n); }, first(3 * n)}});
    race("4 x 4 products", 1e-5, [&] { compose.into(matrices(ours))(matrices(p), matrices(q)); },
         {{"plain", [&] { plain_compose(p.data(), q.data(), theirs.data(), poses); }, first(16 * poses)}});
    race("cross-covariance", 1e-2, [&] { covariance.into(shaped(ours, 3_c, 3_c))(points(p), points(q)); },
         {{"plain", [&] { plain_covariance(p.data(), q.data(), theirs.data(), n); }, first(9)}});
    return failures;
}
