// Small calls with constant extents, beside the plain loop and Eigen's fixed-size types.
#include <Eigen/Core>
#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>
#include <vector>

#include "harness.hpp"

namespace {

using namespace kiln::literals;
using kiln::value;

template <int Rows, int Columns>
using matrix = Eigen::Matrix<float, Rows, Columns, Columns == 1 ? Eigen::ColMajor : Eigen::RowMajor>;

/// Writes its first argument from the other three.
using routine = void (*)(float*, const float*, const float*, const float*);

template <int N>
struct kalman {
    static constexpr kiln::kernel predict{
        [](value p, value f, value q) { return matmul(matmul(f, p), transpose(f)) + q; }};

    static void with_kiln(float* to, const float* p, const float* f, const float* q) {
        const auto square = [](auto* data) {
            return kiln::view(
                data, kiln::shape(std::integral_constant<int, N>{}, std::integral_constant<int, N>{}));
        };
        predict.into(square(to))(square(p), square(f), square(q));
    }

    static void with_loop(float* __restrict to, const float* __restrict p, const float* __restrict f,
                          const float* __restrict q) {
        float fp[N * N];
        for (int i = 0; i < N; ++i)
            for (int j = 0; j < N; ++j) {
                float total = 0;
                for (int k = 0; k < N; ++k) total += f[N * i + k] * p[N * k + j];
                fp[N * i + j] = total;
            }
        for (int i = 0; i < N; ++i)
            for (int j = 0; j < N; ++j) {
                float total = q[N * i + j];
                for (int k = 0; k < N; ++k) total += fp[N * i + k] * f[N * j + k];
                to[N * i + j] = total;
            }
    }

    static void with_eigen(float* to, const float* p, const float* f, const float* q) {
        using given = Eigen::Map<const matrix<N, N>>;
        Eigen::Map<matrix<N, N>>(to).noalias() = given(f) * given(p) * given(f).transpose() + given(q);
    }
};

struct matrix_by_vector {
    static constexpr kiln::kernel apply{[](value m, value v) { return matmul(m, v); }};

    static void with_kiln(float* to, const float* m, const float* v, const float*) {
        apply.into(kiln::view(to, kiln::shape(12_c)))(kiln::view(m, kiln::shape(12_c, 8_c)),
                                                      kiln::view(v, kiln::shape(8_c)));
    }

    static void with_loop(float* __restrict to, const float* __restrict m, const float* __restrict v,
                          const float*) {
        for (int i = 0; i < 12; ++i) {
            float total = 0;
            for (int k = 0; k < 8; ++k) total += m[8 * i + k] * v[k];
            to[i] = total;
        }
    }

    static void with_eigen(float* to, const float* m, const float* v, const float*) {
        Eigen::Map<matrix<12, 1>>(to).noalias() =
            Eigen::Map<const matrix<12, 8>>(m) * Eigen::Map<const matrix<8, 1>>(v);
    }
};

/// Four rows of 16, which lie 32 apart.
struct pitched {
    static constexpr kiln::kernel axpy{[](value x, value y) { return x * 1.5 + y; }};

    static void with_kiln(float* to, const float* x, const float* y, const float*) {
        const auto rows = [](auto* data) {
            return kiln::view(data, kiln::shape(4_c, 16_c), kiln::strides(32_c, 1_c));
        };
        axpy.into(rows(to))(rows(x), rows(y));
    }

    static void with_loop(float* __restrict to, const float* __restrict x, const float* __restrict y,
                          const float*) {
        for (int row = 0; row < 4 * 32; row += 32)
            for (int i = row; i < row + 16; ++i) to[i] = x[i] * 1.5F + y[i];
    }

    static void with_eigen(float* to, const float* x, const float* y, const float*) {
        using given = Eigen::Map<const matrix<4, 16>, 0, Eigen::OuterStride<32>>;
        Eigen::Map<matrix<4, 16>, 0, Eigen::OuterStride<32>> rows(to);
        rows = given(x) * 1.5F + given(y);
    }
};

/// Returns whether the three agree.
template <class Case>
bool compare(const char* name) {
    constexpr int room = 128;
    const bench::buffer<> a(room, 1, -1, 1), b(room, 2, -1, 1), c(room, 3, -1, 1), out(room);
    std::vector<float> first;
    bool agree = true;
    std::printf("%-18s", name);
    for (const routine each : {Case::with_kiln, Case::with_loop, Case::with_eigen}) {
        std::fill_n(out.data, room, 0.0F);
        const double microseconds =
            bench::min_microseconds([&] { bench::opaque(each)(out.data, a.data, b.data, c.data); });
        if (first.empty()) first.assign(out.data, out.data + room);
        for (int i = 0; i < room; ++i) agree = agree && std::abs(out.data[i] - first[i]) < 1e-5F;
        std::printf("%10.1f", 1000 * microseconds);
    }
    std::puts(agree ? "" : "   DIFFERENT");
    return agree;
}

}  // namespace

int main() {
    std::printf("%-18s%10s%10s%10s\n", "nanoseconds", "kiln", "loop", "Eigen");
    const bool results[] = {compare<kalman<4>>("Kalman 4x4"), compare<kalman<6>>("Kalman 6x6"),
                            compare<matrix_by_vector>("12x8 by a vector"), compare<pitched>("pitched 4x16")};
    return std::ranges::count(results, false) == 0 ? 0 : 1;
}
