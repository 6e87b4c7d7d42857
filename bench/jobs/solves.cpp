// A batch of 6 x 6 systems, beside a plain elimination and Eigen's fixed-size one, each in a loop.
#include "job.hpp"

#ifdef WITH_EIGEN
#include <Eigen/LU>
#endif

constexpr int N = 6;
constexpr kiln::kernel solves{[](value a, value b) { return solve(a, b); }};

[[gnu::noinline]] void plain(const float* a, const float* b, float* __restrict x, int count) {
    for (; count > 0; --count, a += N * N, b += N, x += N) {
        float m[N][N + 1];
        for (int i = 0; i < N; ++i) std::copy_n(a + N * i, N, m[i]), m[i][N] = b[i];
        for (int k = 0; k < N; ++k) {
            int best = k;
            for (int i = k + 1; i < N; ++i) best = std::abs(m[i][k]) > std::abs(m[best][k]) ? i : best;
            std::swap(m[k], m[best]);
            for (int i = k + 1; i < N; ++i) {
                const float factor = m[i][k] / m[k][k];
                for (int j = k + 1; j <= N; ++j) m[i][j] -= factor * m[k][j];
            }
        }
        for (int i = N - 1; i >= 0; --i) {
            for (int j = i + 1; j < N; ++j) m[i][N] -= m[i][j] * x[j];
            x[i] = m[i][N] / m[i][i];
        }
    }
}

#ifdef WITH_EIGEN
[[gnu::noinline]] void with_eigen(const float* a, const float* b, float* x, int count) {
    using matrix = Eigen::Matrix<float, N, N>;
    using vector = Eigen::Matrix<float, N, 1>;
    using stored = Eigen::Matrix<float, N, N, Eigen::RowMajor>;
    for (; count > 0; --count, a += N * N, b += N, x += N)
        vector::Map(x) = Eigen::PartialPivLU<matrix>(stored::Map(a)).solve(vector::Map(b));
}
#endif

int main() {
    const int count = 10000;
    floats a = noise(count * N * N, -1, 1, 1), b = noise(count * N, -1, 1, 2), ours(b), theirs(b), eigen(b);
    // Large entries at shuffled places keep each system well conditioned, and still make it swap rows.
    std::mt19937 generator(3);
    std::array<int, N> places{0, 1, 2, 3, 4, 5};
    for (int s = 0; s < count; ++s) {
        std::shuffle(places.begin(), places.end(), generator);
        for (int i = 0; i < N; ++i) a[(s * N + i) * N + places[i]] += N;
    }
    const auto matrices = shaped(a, count, 6_c, 6_c);
    EXPLAIN(solves, matrices, shaped(b, count, 6_c, 1_c));
    race("10,000 solves of 6 x 6", 1e-5,
         [&] { solves.into(shaped(ours, count, 6_c, 1_c))(matrices, shaped(b, count, 6_c, 1_c)); },
         {
             {"plain", [&] { plain(a.data(), b.data(), theirs.data(), count); },
              [&] { return max_diff(ours, theirs); }},
#ifdef WITH_EIGEN
             {"Eigen", [&] { with_eigen(a.data(), b.data(), eigen.data(), count); },
              [&] { return max_diff(ours, eigen); }},
#endif
         });
    return failures;
}
