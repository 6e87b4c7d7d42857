// The workloads' sizes, inputs and checksums. All are row-major.
// `bytes` is the compulsory traffic: inputs and outputs, once each.
#pragma once

#include <cstdint>

#include "harness.hpp"

namespace bench {

template <int Log2N>
struct Adam {
    static constexpr const char* name = Log2N == 14 ? "W1_adam_2^14" : "W1_adam_2^24";
    static constexpr int n = 1 << Log2N;
    static constexpr float b1 = 0.9f, b2 = 0.999f, lr = 1e-3f, eps = 1e-8f;
    static constexpr double bytes = 7.0 * 4 * n;
    Buf<> g{n, 1, 0.01, 1}, m{n, 2, -1, 1}, v{n, 3, 0.01, 1}, p{n, 4, -0.01, 0.01};
    double sum() const { return checksum(m, 1001) + checksum(v, 1002) + 100 * checksum(p, 1003); }
};

struct Gelu {  // 0.5 z (1 + tanh(k0 (z + k1 z^3))), z = x + bias
    static constexpr const char* name = "W2_gelu";
    static constexpr int rows = 512, cols = 3072;
    static constexpr float k0 = 0.7978845608f, k1 = 0.044715f;
    static constexpr double bytes = 4.0 * (2 * rows + 1) * cols;
    Buf<> x{rows * cols, 1, -3, 3}, bias{cols, 2, -1, 1}, out{rows * cols};
    double sum() const { return checksum(out); }
};

struct BlackScholes {  // one log, exp and sqrt, two erf; the put comes from put-call parity
    static constexpr const char* name = "W3_black_scholes";
    static constexpr int n = 1 << 20;
    static constexpr float rate = 0.02f, vol = 0.3f, drift = rate + vol * vol / 2;
    static constexpr float rsqrt2 = 0.70710678f;
    static constexpr double bytes = 5.0 * 4 * n;
    Buf<> spot{n, 1, 50, 150}, strike{n, 2, 50, 150}, years{n, 3, 0.25, 5}, call{n}, put{n};
    double sum() const { return checksum(call, 1001) + checksum(put, 1002); }
};

struct Softmax {
    static constexpr const char* name = "W4_softmax";
    static constexpr int rows = 4096, cols = 1024;
    static constexpr double bytes = 8.0 * rows * cols;
    Buf<> x{rows * cols, 1, -5, 5}, out{rows * cols};
    double sum() const { return checksum(out); }
};

struct LayerNorm {
    static constexpr const char* name = "W5_layernorm";
    static constexpr int rows = 4096, cols = 768;
    static constexpr float eps = 1e-5f;
    static constexpr double bytes = 8.0 * (rows + 1) * cols;
    Buf<> x{rows * cols, 1, -2, 3}, scale{cols, 2, 0.5, 1.5}, shift{cols, 3, -1, 1}, out{rows * cols};
    double sum() const { return checksum(out); }
};

struct Preprocess {  // peers fold (x/255 - mean)/std into x * gain + offset
    static constexpr const char* name = "W6_preprocess";
    static constexpr int h = 1080, w = 1920;
    static constexpr float mean[3] = {0.485f, 0.456f, 0.406f}, stdev[3] = {0.229f, 0.224f, 0.225f};
    static constexpr float gain(int c) { return 1 / (255 * stdev[c]); }
    static constexpr float offset(int c) { return -mean[c] / stdev[c]; }
    static constexpr double bytes = 15.0 * h * w;
    Buf<std::uint8_t> x{h * w * 3, 1, 0, 256};
    Buf<> out{3 * h * w};
    double sum() const { return checksum(out); }
};

struct Image {
    static constexpr int h = 2160, w = 3840;
    static constexpr double bytes = 8.0 * h * w;
    Buf<> x{h * w, 1, 0, 1}, out{h * w};
    double sum() const { return checksum(out); }
};
struct Blur : Image {
    static constexpr const char* name = "W7_blur";
    static constexpr int radius = 2;
    static constexpr float taps[5] = {1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f};
};
// As cv::cornerHarris: Sobel scaled by 1/12, and BOTH the image and the products are clamped.
struct Harris : Image {
    static constexpr const char* name = "W8_harris";
    static constexpr float scale = 1 / 12.f, k = 0.04f;
};
struct Unsharp : Image {  // sigma = 1.5
    static constexpr const char* name = "W9_unsharp";
    static constexpr int radius = 3;
    static constexpr float taps[7] = {0.036633f, 0.111281f, 0.216745f, 0.270682f,
                                      0.216745f, 0.111281f, 0.036633f};
};

struct Heat3d {  // out = c0 * centre + c1 * (six neighbours); the border of out stays zero
    static constexpr const char* name = "W10_heat3d";
    static constexpr int n = 256;
    static constexpr float c0 = 0.4f, c1 = 0.1f;
    static constexpr double bytes = 4.0 * (n * n * n + (n - 2) * (n - 2) * (n - 2));
    Buf<> x{n * n * n, 1, 0, 1}, out{n * n * n};
    double sum() const { return checksum(out); }
};

template <int Batch, int Rows, int Cols>
struct BatchedTranspose {  // out[b][j][i] = x[b][i][j]
    static constexpr int batch = Batch, rows = Rows, cols = Cols;
    static constexpr double bytes = 8.0 * batch * rows * cols;
    Buf<> x{batch * rows * cols, 1, -1, 1}, out{batch * rows * cols};
    double sum() const { return checksum(out); }
};
struct Transpose : BatchedTranspose<1, 4096, 4096> {
    static constexpr const char* name = "W11_transpose";
};
struct ToNhwc : BatchedTranspose<8, 64, 112 * 112> {
    static constexpr const char* name = "W11_nchw_nhwc";
};

template <int Axis>
struct Sum {
    static constexpr const char* name = Axis == 0 ? "W12_sum_axis0" : "W12_sum_axis1";
    static constexpr int n = 4096;
    static constexpr double bytes = 4.0 * (n + 1) * n;
    Buf<> x{n * n, 1, -1, 1}, out{n};
    double sum() const { return checksum(out); }
};

template <int N>
struct Matmul {  // relu(a b + bias[column])
    static constexpr const char* name = N == 512 ? "W13_matmul_512" : "W13_matmul_64";
    static constexpr int n = N;
    static constexpr double bytes = 4.0 * (3 * n + 1) * n, flops = 2.0 * n * n * n;
    Buf<> a{n * n, 1, -1, 1}, b{n * n, 2, -1, 1}, bias{n, 3, -1, 1}, out{n * n};
    double sum() const { return checksum(out); }
};

struct Conv {  // x and out are HWC, weights HWIO; zero padding 1; relu(conv + bias)
    static constexpr const char* name = "W14_conv3x3";
    static constexpr int hw = 56, c = 64;
    static constexpr double bytes = 4.0 * (2 * hw * hw + 9 * c + 1) * c;
    static constexpr double flops = 2.0 * hw * hw * 9 * c * c;
    Buf<> x{hw * hw * c, 1, -1, 1}, weights{9 * c * c, 2, -1, 1}, bias{c, 3, -1, 1}, out{hw * hw * c};
    double sum() const { return checksum(out); }
};

}  // namespace bench
