#include <algorithm>
#include <cstdint>

#include "../loops.hpp"

namespace variety::loops {

void fir_of_31(float* __restrict to, const float* __restrict v, const float* __restrict taps) {
    for (index i = 0, count = h * w - 30; i < count; ++i) {
        float total = 0;
#pragma GCC unroll 31
        for (int k = 0; k < 31; ++k) total += v[i + k] * taps[k];
        to[i] = total;
    }
}

void laplace_small(float* __restrict to, const float* __restrict v) {
    for (index y = 0; y < side; ++y) {
        const float *a = v + (y == 0 ? side - 1 : y - 1) * side, *b = v + y * side,
                    *c = v + (y + 1 == side ? 0 : y + 1) * side;
        const auto at = [&](index i, index left, index right) {
            to[y * side + i] = a[i] + c[i] + b[left] + b[right] - 4 * b[i];
        };
        at(0, side - 1, 1), at(side - 1, side - 2, 0);
        for (index i = 1; i < side - 1; ++i) at(i, i - 1, i + 1);
    }
}

void cumsum(float* __restrict to, const float* __restrict v) {
    for (index y = 0; y < h; ++y) {
        float total = 0;
        for (index i = y * w; i < y * w + w; ++i) to[i] = total += v[i];
    }
}

void cumsum_down(float* to, const float* __restrict v) {
    std::copy_n(v, w, to);
    for (index y = 1, count = w; y < h; ++y)
        for (index i = y * count; i < y * count + count; ++i) to[i] = to[i - count] + v[i];
}

void count(std::int64_t* to, const float* v) {
    std::int64_t total = 0;
    for (index i = 0, n = h * w; i < n; ++i) total += v[i] > 0.5F;
    *to = total;
}

void decimate(float* __restrict to, const float* __restrict v) {
    for (index y = 0, n = (w + 1) / 2; y < h / 2; ++y)
        for (index i = 0; i < n; ++i) to[y * n + i] = v[2 * y * w + 2 * i];
}

void box_halve(float* __restrict to, const float* __restrict v) {
    for (index y = 0, n = w / 2; y < h / 2; ++y)
        for (index i = 0; i < n; ++i) {
            const float* p = v + 4 * y * n + 2 * i;
            to[y * n + i] = (p[0] + p[1] + p[2 * n] + p[2 * n + 1]) / 4;
        }
}

void pad(float* __restrict to, const float* __restrict v) {
    for (index y = 0, count = w; y < h + 4; ++y, to += count + 4) {
        if (y < 2 || y >= h + 2) {
            std::fill_n(to, count + 4, 0.0F);
            continue;
        }
        to[0] = to[1] = to[count + 2] = to[count + 3] = 0;
        for (index i = 0; i < count; ++i) to[i + 2] = v[(y - 2) * count + i];
    }
}

void ramp(float* __restrict to, const float* __restrict v) {
    for (int y = 0, count = static_cast<int>(w); y < h; ++y)
        for (int i = 0; i < count; ++i) to[y * count + i] = v[y * count + i] * static_cast<float>(i + y);
}

void gather(float* __restrict to, const float* __restrict table, const int* __restrict ids) {
    for (index i = 0, count = h * w; i < count; ++i) to[i] = table[std::clamp(ids[i], 0, 4095)] * 2;
}

void stereo_mix(std::int16_t* __restrict to, const std::int16_t* __restrict s) {
    for (index i = 0, count = h * w; i < count; ++i)
        to[i] = static_cast<std::int16_t>((s[2 * i] + s[2 * i + 1]) >> 1);
}

void divide_by_7(int* __restrict to, const int* __restrict v) {
    for (index i = 0, count = h * w; i < count; ++i) to[i] = v[i] / 7 + v[i] % 10;
}

}  // namespace variety::loops
