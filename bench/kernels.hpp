// The workloads' kernels, written as a user would, with no hints.
#pragma once

#include <kiln/kiln.hpp>
#include <tuple>

#include "workloads.hpp"

namespace bench::kernels {

using kiln::value;
inline constexpr kiln::border edge = kiln::border::edge;

inline constexpr kiln::kernel adam{
    [](value g, value m, value v, value p, value b1, value b2, value lr, value eps) {
        m = b1 * m + (1.0F - b1) * g;
        v = b2 * v + (1.0F - b2) * g * g;
        return std::tuple{m, v, p - lr * m / (sqrt(v) + eps)};
    }};

inline constexpr kiln::kernel bias_gelu{[](value x, value bias) { return gelu_tanh(x + bias); }};

inline constexpr kiln::kernel black_scholes{[](value spot, value strike, value years) {
    using W = workload::black_scholes<>;
    const auto normal_cdf = [](value d) { return 0.5F + 0.5F * erf(d * W::rsqrt2); };
    const value spread = W::vol * sqrt(years);
    const value d1 = (log(spot / strike) + W::drift * years) / spread;
    const value discounted = strike * exp(-W::rate * years);
    const value call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    return std::tuple{call, call - spot + discounted};
}};

inline constexpr kiln::kernel row_softmax{[](value x) {
    const value e = exp(x - amax(x, -1, kiln::keepdims));
    return e / sum(e, -1, kiln::keepdims);
}};

inline constexpr kiln::kernel normalise_rows{[](value x, value scale, value shift) {
    return layer_norm(x, scale, shift, workload::layer_norm<>::eps);
}};

inline constexpr kiln::kernel preprocess{[](value rgb) {
    const value mean = kiln::constant({.485F, .456F, .406F});
    const value deviation = kiln::constant({.229F, .224F, .225F});
    return transpose((rgb / 255.0F - mean) / deviation, {2, 0, 1});
}};

inline constexpr kiln::kernel blur{[](value x) {
    return correlate(correlate(x, {1, 4, 6, 4, 1}, 1, edge), {1, 4, 6, 4, 1}, 0, edge) / 256.0F;
}};

inline constexpr kiln::kernel harris{[](value x) {
    using W = workload::harris<>;
    const value gx = correlate(correlate(x, {-1, 0, 1}, 1, edge), {1, 2, 1}, 0, edge) * W::scale;
    const value gy = correlate(correlate(x, {1, 2, 1}, 1, edge), {-1, 0, 1}, 0, edge) * W::scale;
    const auto box = [](value v) { return correlate(correlate(v, {1, 1, 1}, 1, edge), {1, 1, 1}, 0, edge); };
    const value xx = box(gx * gx), xy = box(gx * gy), yy = box(gy * gy);
    return xx * yy - xy * xy - W::k * (xx + yy) * (xx + yy);
}};

inline constexpr kiln::kernel unsharp{[](value x) {
    const auto gaussian = [](value v, int axis) {
        return correlate(v, {0.036633F, 0.111281F, 0.216745F, 0.270682F, 0.216745F, 0.111281F, 0.036633F},
                         axis, edge);
    };
    return 2.0F * x - gaussian(gaussian(x, 1), 0);
}};

constexpr value inner_cube(value x) { return slice(slice(slice(x, 0, 1, -1), 1, 1, -1), 2, 1, -1); }

inline constexpr kiln::kernel heat{[](value x) {
    value around = neighbor(x, 0, -1, edge) + neighbor(x, 0, 1, edge);
    for (const int axis : {1, 2}) around += neighbor(x, axis, -1, edge) + neighbor(x, axis, 1, edge);
    return inner_cube(workload::heat<>::c0 * x + workload::heat<>::c1 * around);
}};

inline constexpr kiln::kernel swap_last_axes{[](value x) { return transpose(x, {0, 2, 1}); }};

template <int Axis>
inline constexpr kiln::kernel sum_along{[](value x) { return sum(x, Axis); }};

inline constexpr kiln::kernel dense_layer{
    [](value a, value b, value bias) { return relu(matmul(a, b) + bias); }};

inline constexpr kiln::kernel conv_layer{
    [](value x, value weights, value bias) { return relu(conv2d(x, weights, {.pad = {1, 1}}) + bias); }};

}  // namespace bench::kernels
