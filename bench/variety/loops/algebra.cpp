#include <algorithm>
#include <cmath>

#include "../loops.hpp"

namespace variety::loops {

void matrix_vector(float* __restrict to, const float* m, const float* v) {
    for (index y = 0; y < h; ++y) {
        float total = 0;
        for (index i = 0; i < w; ++i) total += m[y * w + i] * v[i];
        to[y] = total;
    }
}

void vector_matrix(float* __restrict to, const float* __restrict v, const float* __restrict m) {
    std::fill_n(to, w, 0.0F);
    for (index y = 0, count = w; y < h; ++y)
        for (index i = 0; i < count; ++i) to[i] += v[y] * m[y * count + i];
}

void outer(float* __restrict to, const float* __restrict p, const float* __restrict q) {
    for (index y = 0, count = w; y < h; ++y)
        for (index i = 0; i < count; ++i) to[y * count + i] = p[y] * q[i];
}

void add_transposed(float* __restrict to, const float* __restrict p, const float* __restrict q) {
    for (index y = 0, count = w, rows = h; y < rows; ++y)
        for (index i = 0; i < count; ++i) to[y * count + i] = p[y * count + i] + q[i * rows + y];
}

void batched_4x4(float* __restrict to, const float* __restrict p, const float* __restrict q) {
    for (index i = 0, count = h * w / 16; i < count; ++i, to += 16, p += 16, q += 16)
        for (int y = 0; y < 16; y += 4)
            for (int c = 0; c < 4; ++c)
                to[y + c] = p[y] * q[c] + p[y + 1] * q[4 + c] + p[y + 2] * q[8 + c] + p[y + 3] * q[12 + c];
}

void transform_points(float* __restrict to, const float* __restrict p, const float* __restrict t) {
    for (index i = 0, count = h * w / 3; i < count; ++i)
        for (int c = 0; c < 3; ++c)
            to[3 * i + c] = p[3 * i] * t[c] + p[3 * i + 1] * t[3 + c] + p[3 * i + 2] * t[6 + c];
}

void norm_of_3(float* __restrict to, const float* __restrict v) {
    for (index i = 0, count = h * w / 3; i < count; ++i, v += 3)
        to[i] = std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

void normalise_vectors(float* __restrict to, const float* __restrict v) {
    for (index i = 0, count = h * w / 3; i < count; ++i, v += 3, to += 3) {
        const float scale = 1 / std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
        for (int c = 0; c < 3; ++c) to[c] = v[c] * scale;
    }
}

void distances(float* __restrict to, const float* __restrict p, const float* __restrict q) {
    for (index y = 0, count = w; y < h; ++y)
        for (index i = 0; i < count; ++i) {
            float total = 0;
            for (int c = 0; c < 3; ++c)
                total += (p[3 * y + c] - q[3 * i + c]) * (p[3 * y + c] - q[3 * i + c]);
            to[y * count + i] = total;
        }
}

void centroid(float* __restrict to, const float* __restrict p) {
    float total[3] = {};
    for (index i = 0, count = h * w / 3; i < count; ++i)
        for (int c = 0; c < 3; ++c) total[c] += p[3 * i + c];
    for (int c = 0; c < 3; ++c) to[c] = total[c] / static_cast<float>(h * w / 3);
}

void sum_of_8(float* __restrict to, const float* __restrict p) {
    for (index y = 0, count = h * w / 8; y < count; ++y) {
        float total = 0;
        for (index i = 0; i < 8; ++i) total += p[y * 8 + i];
        to[y] = total;
    }
}

void complex_product(float* __restrict to, const float* __restrict p, const float* __restrict q) {
    for (index i = 0, count = h * w / 2; i < count; ++i) {
        to[2 * i] = p[2 * i] * q[2 * i] - p[2 * i + 1] * q[2 * i + 1];
        to[2 * i + 1] = p[2 * i] * q[2 * i + 1] + p[2 * i + 1] * q[2 * i];
    }
}

}  // namespace variety::loops
