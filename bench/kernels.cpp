// The workloads, written as a user would: run-time extents and no hints. THREADS=2 shares the
// option pricing and the images between two threads.
#include <cstdint>
#include <cstdlib>
#include <kiln/kiln.hpp>
#include <tuple>

#include "workloads.hpp"

namespace {

using namespace kiln::literals;
using kiln::value;
constexpr kiln::border edge = kiln::border::edge;

constexpr kiln::kernel adam{[](value g, value m, value v, value p, value b1, value b2, value lr, value eps) {
    m = b1 * m + (1.0F - b1) * g;
    v = b2 * v + (1.0F - b2) * g * g;
    return std::tuple{m, v, p - lr * m / (sqrt(v) + eps)};
}};

constexpr kiln::kernel bias_gelu{[](value x, value bias) { return gelu_tanh(x + bias); }};

constexpr kiln::kernel black_scholes{[](value spot, value strike, value years) {
    using W = bench::BlackScholes;
    const auto normal_cdf = [](value d) { return 0.5F + 0.5F * erf(d * W::rsqrt2); };
    const value spread = W::vol * sqrt(years);
    const value d1 = (log(spot / strike) + W::drift * years) / spread;
    const value discounted = strike * exp(-W::rate * years);
    const value call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    return std::tuple{call, call - spot + discounted};
}};

constexpr kiln::kernel row_softmax{[](value x) {
    const value e = exp(x - amax(x, -1, kiln::keepdims));
    return e / sum(e, -1, kiln::keepdims);
}};

constexpr kiln::kernel normalise_rows{
    [](value x, value scale, value shift) { return layer_norm(x, scale, shift, bench::LayerNorm::eps); }};

constexpr kiln::kernel preprocess{[](value rgb) {
    const value mean = kiln::constant({.485F, .456F, .406F});
    const value deviation = kiln::constant({.229F, .224F, .225F});
    return transpose((rgb / 255.0F - mean) / deviation, {2, 0, 1});
}};

constexpr kiln::kernel blur{[](value x) {
    return correlate(correlate(x, {1, 4, 6, 4, 1}, 1, edge), {1, 4, 6, 4, 1}, 0, edge) / 256.0F;
}};

constexpr kiln::kernel blur_down_first{[](value x) {
    return correlate(correlate(x, {1, 4, 6, 4, 1}, 0, edge), {1, 4, 6, 4, 1}, 1, edge) / 256.0F;
}};

constexpr kiln::kernel harris{[](value x) {
    const value gx = correlate(correlate(x, {-1, 0, 1}, 1, edge), {1, 2, 1}, 0, edge) * bench::Harris::scale;
    const value gy = correlate(correlate(x, {1, 2, 1}, 1, edge), {-1, 0, 1}, 0, edge) * bench::Harris::scale;
    const auto box = [](value v) { return correlate(correlate(v, {1, 1, 1}, 1, edge), {1, 1, 1}, 0, edge); };
    const value xx = box(gx * gx), xy = box(gx * gy), yy = box(gy * gy);
    return xx * yy - xy * xy - bench::Harris::k * (xx + yy) * (xx + yy);
}};

constexpr kiln::kernel unsharp{[](value x) {
    const auto gaussian = [](value v, int axis) {
        return correlate(v, {0.036633F, 0.111281F, 0.216745F, 0.270682F, 0.216745F, 0.111281F, 0.036633F},
                         axis, edge);
    };
    return 2.0F * x - gaussian(gaussian(x, 1), 0);
}};

constexpr value inner_cube(value x) { return slice(slice(slice(x, 0, 1, -1), 1, 1, -1), 2, 1, -1); }

constexpr kiln::kernel heat{[](value x) {
    value around = neighbor(x, 0, -1, edge) + neighbor(x, 0, 1, edge);
    for (const int axis : {1, 2}) around += neighbor(x, axis, -1, edge) + neighbor(x, axis, 1, edge);
    return inner_cube(bench::Heat3d::c0 * x + bench::Heat3d::c1 * around);
}};

constexpr kiln::kernel swap_last_axes{[](value x) { return transpose(x, {0, 2, 1}); }};

template <int Axis>
constexpr kiln::kernel sum_along{[](value x) { return sum(x, Axis); }};

constexpr kiln::kernel dense_layer{[](value a, value b, value bias) { return relu(matmul(a, b) + bias); }};

constexpr kiln::kernel conv_layer{
    [](value x, value weights, value bias) { return relu(conv2d(x, weights, {.pad = {1, 1}}) + bias); }};

kiln::thread_pool& pool() {
    const char* const threads = std::getenv("THREADS");
    static kiln::thread_pool shared(threads == nullptr ? 1 : std::atoi(threads));
    return shared;
}

template <class T, class... Extents>
auto view_of(const bench::Buf<T>& buffer, Extents... extents) {
    return kiln::view(buffer.data, kiln::shape(extents...));
}

template <class W>
void run_adam() {
    bench::run<W>("", [](W& w) {
        const auto m = view_of(w.m, W::n), v = view_of(w.v, W::n), p = view_of(w.p, W::n);
        adam.into(m, v, p)(view_of(w.g, W::n), m, v, p, W::b1, W::b2, W::lr, W::eps);
    });
}

template <class W, class Kernel>
void run_image(const char* variant, const Kernel& kernel) {
    bench::run<W>(
        variant, [&](W& w) { kernel.on(pool()).into(view_of(w.out, W::h, W::w))(view_of(w.x, W::h, W::w)); });
}

template <class W>
void run_transpose() {
    bench::run<W>("", [](W& w) {
        swap_last_axes.into(view_of(w.out, W::batch, W::cols, W::rows))(
            view_of(w.x, W::batch, W::rows, W::cols));
    });
}

template <int Axis>
void run_sum() {
    bench::run<bench::Sum<Axis>>(
        "", [](auto& w) { sum_along<Axis>.into(view_of(w.out, w.n))(view_of(w.x, w.n, w.n)); });
}

template <int N>
void run_matmul() {
    bench::run<bench::Matmul<N>>("", [](auto& w) {
        dense_layer.into(view_of(w.out, N, N))(view_of(w.a, N, N), view_of(w.b, N, N), view_of(w.bias, N));
    });
}

}  // namespace

int main() {
    run_adam<bench::Adam<14>>();
    run_adam<bench::Adam<24>>();
    bench::run<bench::Gelu>("", [](auto& w) {
        bias_gelu.into(view_of(w.out, w.rows, w.cols))(view_of(w.x, w.rows, w.cols), view_of(w.bias, w.cols));
    });
    bench::run<bench::BlackScholes>("", [](auto& w) {
        black_scholes.on(pool()).into(view_of(w.call, w.n), view_of(w.put, w.n))(
            view_of(w.spot, w.n), view_of(w.strike, w.n), view_of(w.years, w.n));
    });
    bench::run<bench::Softmax>(
        "", [](auto& w) { row_softmax.into(view_of(w.out, w.rows, w.cols))(view_of(w.x, w.rows, w.cols)); });
    bench::run<bench::LayerNorm>("", [](auto& w) {
        normalise_rows.into(view_of(w.out, w.rows, w.cols))(
            view_of(w.x, w.rows, w.cols), view_of(w.scale, w.cols), view_of(w.shift, w.cols));
    });
    bench::run<bench::Preprocess>(
        "", [](auto& w) { preprocess.into(view_of(w.out, 3_c, w.h, w.w))(view_of(w.x, w.h, w.w, 3_c)); });
    run_image<bench::Blur>("", blur);
    run_image<bench::Blur>("down_first", blur_down_first);
    run_image<bench::Harris>("", harris);
    run_image<bench::Unsharp>("", unsharp);
    bench::run<bench::Heat3d>("", [](auto& w) {
        const auto out = view_of(w.out, w.n, w.n, w.n);
        heat.into(kiln::slice(kiln::slice(kiln::slice(out, 0, 1, -1), 1, 1, -1), 2, 1, -1))(
            view_of(w.x, w.n, w.n, w.n));
    });
    run_transpose<bench::Transpose>();
    run_transpose<bench::ToNhwc>();
    run_sum<0>();
    run_sum<1>();
    run_matmul<512>();
    run_matmul<64>();
    bench::run<bench::Conv>("", [](auto& w) {
        conv_layer.into(view_of(w.out, 1, w.hw, w.hw, w.c))(
            view_of(w.x, 1, w.hw, w.hw, w.c), view_of(w.weights, 3, 3, w.c, w.c), view_of(w.bias, w.c));
    });
}
