// A Kalman filter's covariance prediction, F P F' + Q, with constant extents; 1,000 calls.
#include "job.hpp"

constexpr kiln::kernel predict{
    [](value p, value f, value q) { return matmul(matmul(f, p), transpose(f)) + q; }};

template <int N>
[[gnu::noinline]] void plain(const float* __restrict p, const float* __restrict f, const float* __restrict q,
                             float* __restrict o) {
    float t[N * N];
    for (int i = 0; i < N; ++i)
        for (int j = 0; j < N; ++j) {
            float s = 0;
            for (int k = 0; k < N; ++k) s += f[N * i + k] * p[N * k + j];
            t[N * i + j] = s;
        }
    for (int i = 0; i < N; ++i)
        for (int j = 0; j < N; ++j) {
            float s = q[N * i + j];
            for (int k = 0; k < N; ++k) s += t[N * i + k] * f[N * j + k];
            o[N * i + j] = s;
        }
}

template <int N>
void run(const char* name, auto n) {
    floats p = noise(N * N, -1, 1, 1), f = noise(N * N, -1, 1, 2), q = noise(N * N, -1, 1, 3), ours(N * N),
           theirs(N * N);
    const auto matrix = [&](floats& elements) { return shaped(elements, n, n); };
    const auto thousand = [](auto call) {
        return [call] {
            for (int i = 0; i < 1000; ++i) {
                call();
                asm volatile("" ::: "memory");
            }
        };
    };
    EXPLAIN(predict, matrix(p), matrix(f), matrix(q));
    race(name, 1e-5, thousand([&] { predict.into(matrix(ours))(matrix(p), matrix(f), matrix(q)); }),
         {{"plain", thousand([&] { plain<N>(p.data(), f.data(), q.data(), theirs.data()); }),
           [&] { return max_diff(ours, theirs); }}});
}

int main() {
    run<4>("Kalman predict 4 x 4", 4_c);
    run<6>("Kalman predict 6 x 6", 6_c);
    return failures;
}
