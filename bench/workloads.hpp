// The 18 workloads: their sizes in each setting, inputs and checksums. All are row-major.
// `work` is the bytes that must move in float (inputs and outputs, once each), or a product's flops.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "settings.hpp"

namespace bench::workload {

/// Inputs are in [low, 1), or else take every value of a byte.
template <class S>
data_in<S> samples(int count, double low) {
    constexpr bool are_bytes = std::is_same_v<S, of_u8>;
    return data_in<S>(count, 1, are_bytes ? 0 : low, are_bytes ? 256 : 1);
}

template <int Log2N, class S = standard>
struct adam {
    using setting = S;
    static constexpr const char* name = Log2N == 14 ? "W1_adam_2^14" : "W1_adam_2^24";
    static constexpr int n = sized<S>(1 << Log2N, (1 << Log2N) - 3, Log2N == 14 ? 1024 : 8192, 10 << Log2N);
    static constexpr std::array shape{n};
    static constexpr double work = 7.0 * 4 * n;
    static constexpr float b1 = 0.9F, b2 = 0.999F, lr = 1e-3F, eps = 1e-8F;
    data_in<S> g{n, 1, 0.01, 1}, m{n, 2, -1, 1}, v{n, 3, 0.01, 1}, p{n, 4, -0.01, 0.01};
    double result() const { return checksum(m, 1001) + checksum(v, 1002) + 100 * checksum(p, 1003); }
};

/// 0.5 z (1 + tanh(k0 (z + k1 z^3))), where z = x + bias.
template <class S = standard>
struct gelu {
    using setting = S;
    static constexpr const char* name = "W2_gelu";
    static constexpr int rows = sized<S>(512, 509, 32, 5120), cols = sized<S>(3072, 3067, 768, 3072);
    static constexpr std::array shape{rows, cols};
    static constexpr double work = 4.0 * (2 * rows + 1) * cols;
    static constexpr float k0 = 0.7978845608F, k1 = 0.044715F;
    data_in<S> x{rows * cols, 1, -3, 3}, bias{cols, 2, -1, 1}, out{rows * cols};
    double result() const { return checksum(out); }
};

/// One log, exp and sqrt, and two erf. The put comes from put-call parity.
template <class S = standard>
struct black_scholes {
    using setting = S;
    static constexpr const char* name = "W3_black_scholes";
    static constexpr int n = sized<S>(1 << 20, 1'000'003, 8192, 10 << 20);
    static constexpr std::array shape{n};
    static constexpr double work = 5.0 * 4 * n;
    static constexpr float rate = 0.02F, vol = 0.3F, drift = rate + vol * vol / 2, rsqrt2 = 0.70710678F;
    data_in<S> spot{n, 1, 50, 150}, strike{n, 2, 50, 150}, years{n, 3, 0.25, 5}, call{n}, put{n};
    double result() const { return checksum(call, 1001) + checksum(put, 1002); }
};

template <class S = standard>
struct softmax {
    using setting = S;
    static constexpr const char* name = "W4_softmax";
    static constexpr int rows = sized<S>(4096, 4093, 128, 40960), cols = sized<S>(1024, 1021, 256, 1024);
    static constexpr std::array shape{rows, cols};
    static constexpr double work = 8.0 * rows * cols;
    data_in<S> x{rows * cols, 1, -5, 5}, out{rows * cols};
    double result() const { return checksum(out); }
};

template <class S = standard>
struct layer_norm {
    using setting = S;
    static constexpr const char* name = "W5_layernorm";
    static constexpr int rows = sized<S>(4096, 4093, 32, 40960), cols = sized<S>(768, 761, 768, 768);
    static constexpr std::array shape{rows, cols};
    static constexpr double work = 8.0 * (rows + 1) * cols;
    static constexpr float eps = 1e-5F;
    data_in<S> x{rows * cols, 1, -2, 3}, scale{cols, 2, 0.5, 1.5}, shift{cols, 3, -1, 1}, out{rows * cols};
    double result() const { return checksum(out); }
};

/// Interleaved bytes to planes of (x / 255 - mean) / deviation, which the peers fold to x * gain + offset.
template <class S = standard>
struct preprocess {
    using setting = S;
    static constexpr const char* name = "W6_preprocess";
    static constexpr int h = sized<S>(1080, 1079, 128, 3416), w = sized<S>(1920, 1913, 128, 6072);
    static constexpr std::array shape{h, w, 3};
    static constexpr double work = 15.0 * h * w;
    static constexpr float mean[3] = {0.485F, 0.456F, 0.406F}, deviation[3] = {0.229F, 0.224F, 0.225F};
    static constexpr float gain(int c) { return 1 / (255 * deviation[c]); }
    static constexpr float offset(int c) { return -mean[c] / deviation[c]; }
    data_in<S, std::uint8_t> x{h * w * 3, 1, 0, 256};
    data_in<S> out{3 * h * w};
    double result() const { return checksum(out); }
};

/// Pixels beyond the border repeat the edge.
template <class S = standard>
struct image {
    using setting = S;
    static constexpr int h = sized<S>(2160, 2159, 128, 6832), w = sized<S>(3840, 3833, 256, 12144);
    static constexpr std::array shape{h, w};
    static constexpr double work = 8.0 * h * w;
    data_in<S> x = samples<S>(h * w, 0), out{h * w};
    double result() const { return checksum(out); }
};

template <class S = standard>
struct blur : image<S> {
    static constexpr const char* name = "W7_blur";
    static constexpr bool sharpens = false;
    static constexpr int radius = 2;
    static constexpr float taps[5] = {1 / 16.F, 4 / 16.F, 6 / 16.F, 4 / 16.F, 1 / 16.F};
};

/// As cv::cornerHarris: Sobel scaled by 1/12, with the edge repeated in both the image and the products.
template <class S = standard>
struct harris : image<S> {
    static constexpr const char* name = "W8_harris";
    static constexpr float scale = 1 / 12.F, k = 0.04F;
};

/// Twice the image, less its Gaussian blur with a sigma of 1.5.
template <class S = standard>
struct unsharp : image<S> {
    static constexpr const char* name = "W9_unsharp";
    static constexpr bool sharpens = true;
    static constexpr int radius = 3;
    static constexpr float taps[7] = {0.036633F, 0.111281F, 0.216745F, 0.270682F,
                                      0.216745F, 0.111281F, 0.036633F};
};

/// c0 * centre + c1 * (six neighbours). The border of `out` stays zero.
template <class S = standard>
struct heat {
    using setting = S;
    static constexpr const char* name = "W10_heat3d";
    static constexpr int n = sized<S>(256, 251, 32, 552);
    static constexpr std::array shape{n, n, n};
    static constexpr double work = 4.0 * (n * n * n + (n - 2) * (n - 2) * (n - 2));
    static constexpr float c0 = 0.4F, c1 = 0.1F;
    data_in<S> x{n * n * n, 1, 0, 1}, out{n * n * n};
    double result() const { return checksum(out); }
};

/// out[b][j][i] = x[b][i][j]
template <class S, int Batch, int Rows, int Cols>
struct batched_transpose {
    using setting = S;
    static constexpr int batch = Batch, rows = Rows, cols = Cols;
    static constexpr std::array shape{batch, rows, cols};
    static constexpr double work = 8.0 * batch * rows * cols;
    data_in<S> x = samples<S>(batch * rows * cols, -1), out{batch * rows * cols};
    double result() const { return checksum(out); }
};

template <class S = standard>
struct transpose
    : batched_transpose<S, 1, sized<S>(4096, 4093, 128, 12960), sized<S>(4096, 4091, 256, 12960)> {
    static constexpr const char* name = "W11_transpose";
};

template <class S = standard>
struct to_nhwc : batched_transpose<S, sized<S>(8, 7, 2, 80), sized<S>(64, 61, 64, 64),
                                   sized<S>(112 * 112, 111 * 111, 16 * 16, 112 * 112)> {
    static constexpr const char* name = "W11_nchw_nhwc";
};

template <int Axis, class S = standard>
struct sum {
    using setting = S;
    using total = std::conditional_t<std::is_same_v<S, of_u8>, std::uint64_t, typename S::element>;
    static constexpr const char* name = Axis == 0 ? "W12_sum_axis0" : "W12_sum_axis1";
    static constexpr int axis = Axis, n = sized<S>(4096, 4093, 256, 12960);
    static constexpr std::array shape{n, n};
    static constexpr double work = 4.0 * (n + 1) * n;
    data_in<S> x = samples<S>(n * n, -1);
    data_in<S, total> out{n};
    double result() const { return checksum(out); }
};

/// relu(a b + bias[column])
template <int N, class S = standard>
struct matmul {
    using setting = S;
    static constexpr const char* name = N == 512 ? "W13_matmul_512" : "W13_matmul_64";
    static constexpr int n = sized<S>(N, N - 3, N / 4, N * 69 / 32);
    static constexpr std::array shape{n, n, n};
    static constexpr double work = 2.0 * n * n * n;
    data_in<S> a{n * n, 1, -1, 1}, b{n * n, 2, -1, 1}, bias{n, 3, -1, 1}, out{n * n};
    double result() const { return checksum(out); }
};

/// relu(conv + bias), with a zero padding of 1. `x` and `out` are HWC, and the weights HWIO.
template <class S = standard>
struct conv {
    using setting = S;
    static constexpr const char* name = "W14_conv3x3";
    static constexpr int side = sized<S>(56, 55, 14, 177), c = sized<S>(64, 61, 32, 64);
    static constexpr std::array shape{side, side, c};
    static constexpr double work = 2.0 * side * side * 9 * c * c;
    data_in<S> x{side * side * c, 1, -1, 1}, weights{9 * c * c, 2, -1, 1}, bias{c, 3, -1, 1};
    data_in<S> out{side * side * c};
    double result() const { return checksum(out); }
};

}  // namespace bench::workload
