#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "../loops.hpp"

namespace variety::loops {
namespace {

void softmax(float* __restrict o, const float* __restrict x, index lines, index n, index line, index step) {
    for (index i = 0; i < lines; ++i, o += line, x += line) {
        float top = x[0];
        float total = 0;
        for (index j = 0; j < n; ++j) top = std::max(top, x[j * step]);
        for (index j = 0; j < n; ++j) total += o[j * step] = std::exp(x[j * step] - top);
        for (index j = 0; j < n; ++j) o[j * step] /= total;
    }
}

}  // namespace

void softmax_of_10(float* to, const float* v) { softmax(to, v, h * w / 10, 10, 10, 1); }

void softmax_down(float* to, const float* v) { softmax(to, v, w, h, 1, w); }

void bias_of_10(float* __restrict to, const float* __restrict p, const float* __restrict q) {
    for (index y = 0, count = h * w / 10; y < count; ++y)
        for (index i = 0; i < 10; ++i) to[y * 10 + i] = std::max(p[y * 10 + i] + q[i], 0.0F);
}

void rms_norm_64(float* __restrict to, const float* __restrict v) {
    for (index y = 0, rows = norm_rows; y < rows; ++y, to += 64, v += 64) {
        float total = 0;
        for (index i = 0; i < 64; ++i) total += v[i] * v[i];
        const float scale = 1 / std::sqrt(total / 64 + 1e-5F);
        for (index i = 0; i < 64; ++i) to[i] = v[i] * scale;
    }
}

void standardise_columns(float* __restrict to, const float* __restrict v) {
    const index rows = h, count = w;
    std::vector<float> middle(count), spread(count);
    for (index y = 0; y < rows; ++y)
        for (index i = 0; i < count; ++i) middle[i] += v[y * count + i];
    for (float& each : middle) each /= static_cast<float>(rows);
    for (index y = 0; y < rows; ++y)
        for (index i = 0; i < count; ++i)
            spread[i] += (v[y * count + i] - middle[i]) * (v[y * count + i] - middle[i]);
    for (float& each : spread) each = 1 / std::sqrt(each / static_cast<float>(rows));
    for (index y = 0; y < rows; ++y)
        for (index i = 0; i < count; ++i) to[y * count + i] = (v[y * count + i] - middle[i]) * spread[i];
}

void argmax(std::int64_t* to, const float* v) {
    for (index y = 0; y < h; ++y) to[y] = std::max_element(v + y * w, v + y * w + w) - (v + y * w);
}

void argmax_of_10(std::int64_t* to, const float* v) {
    for (index y = 0; y < h * w / 10; ++y)
        to[y] = std::max_element(v + y * 10, v + y * 10 + 10) - (v + y * 10);
}

void argmax_of_all(std::int64_t* to, const float* v) { *to = std::max_element(v, v + h * w) - v; }

void embedding(float* __restrict to, const float* __restrict table, const int* __restrict ids) {
    for (index y = 0, rows = embedded_rows; y < rows; ++y)
        for (index i = 0; i < 64; ++i) to[y * 64 + i] = table[ids[y] * index{64} + i];
}

void max_pool(float* __restrict to, const float* __restrict v) {
    const index n = image_side;
    for (index y = 0; y < n / 2; ++y)
        for (index x = 0; x < n / 2; ++x, to += 64) {
            const float *p = v + (2 * y * n + 2 * x) * 64, *q = p + n * 64;
            for (index c = 0; c < 64; ++c)
                to[c] = std::max(std::max(p[c], p[c + 64]), std::max(q[c], q[c + 64]));
        }
}

void depthwise(float* __restrict to, const float* __restrict v, const float* __restrict k) {
    const index n = image_side;
    for (index y = 0; y < n - 2; ++y)
        for (index x = 0; x < n - 2; ++x, to += 64)
            for (index c = 0; c < 64; ++c) {
                float total = 0;
                for (index t = 0; t < 9; ++t)
                    total += v[((y + t / 3) * n + x + t % 3) * 64 + c] * k[t * 64 + c];
                to[c] = total;
            }
}

}  // namespace variety::loops
