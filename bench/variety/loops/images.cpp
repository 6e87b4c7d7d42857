#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "../loops.hpp"

namespace variety::loops {

void blur(u8* __restrict o, const u8* __restrict x) {
    for (index y = 0; y < h; ++y) {
        const u8 *a = x + std::max<index>(y - 1, 0) * w * 3, *b = x + y * w * 3,
                 *c = x + std::min(y + 1, h - 1) * w * 3;
        const auto at = [&](index i, index left, index right) {
            const auto down = [&](index j) { return a[j] + 2 * b[j] + c[j]; };
            o[y * w * 3 + i] = static_cast<u8>((down(left) + 2 * down(i) + down(right) + 8) / 16);
        };
        for (index i = 0; i < 3; ++i) at(i, i, i + 3), at(w * 3 - 1 - i, w * 3 - 4 - i, w * 3 - 1 - i);
        for (index i = 3; i < w * 3 - 3; ++i) at(i, i - 3, i + 3);
    }
}

void erode(u8* __restrict to, const u8* __restrict p) {
    // By value: g++ 12 does not vectorise a choice between references into the image.
    const auto least = [](u8 a, u8 b, u8 c) { return std::min(std::min(a, b), c); };
    for (index y = 0, n = w; y < h; ++y) {
        const u8 *a = p + std::max<index>(y - 1, 0) * n, *b = p + y * n, *c = p + std::min(y + 1, h - 1) * n;
        const auto down = [&](index i) { return least(a[i], b[i], c[i]); };
        to[y * n] = std::min(down(0), down(1)), to[y * n + n - 1] = std::min(down(n - 2), down(n - 1));
        for (index i = 1; i < n - 1; ++i) to[y * n + i] = least(down(i - 1), down(i), down(i + 1));
    }
}

void threshold(u8* __restrict to, const u8* __restrict p) {
    for (index i = 0, n = h * w; i < n; ++i) to[i] = p[i] > 100 ? 255 : 0;
}

void lookup_table(u8* __restrict to, const u8* __restrict p, const u8* __restrict table) {
    for (index i = 0, n = h * w; i < n; ++i) to[i] = table[p[i]];
}

void frame_difference(std::uint64_t* to, const u8* p, const u8* q) {
    std::uint64_t total = 0;
    for (index y = 0; y < h; ++y) {
        int row = 0;
        for (index i = y * w; i < y * w + w; ++i) row += std::abs(p[i] - q[i]);
        total += row;
    }
    *to = total;
}

void grey(u8* __restrict to, const u8* __restrict p) {
    for (index i = 0, n = h * w; i < n; ++i)
        to[i] = static_cast<u8>(.299F * p[3 * i] + .587F * p[3 * i + 1] + .114F * p[3 * i + 2] + 0.5F);
}

void channel_gain(float* __restrict to, const float* __restrict p, const float* __restrict gain) {
    for (index i = 0, n = h * w; i < n; ++i)
        for (int c = 0; c < 3; ++c) to[3 * i + c] = p[3 * i + c] * gain[c];
}

void channel_max(u8* to, const u8* p) {
    u8 most[3] = {};
    for (index i = 0, n = h * w; i < n; ++i)
        for (int c = 0; c < 3; ++c) most[c] = std::max(most[c], p[3 * i + c]);
    std::copy_n(most, 3, to);
}

void blend_rgba(u8* __restrict to, const u8* __restrict p, const u8* __restrict q) {
    for (index i = 0, n = h * w; i < n; ++i)
        for (int c = 0; c < 4; ++c) {
            const float alpha = static_cast<float>(p[4 * i + 3]) * (1 / 255.0F);
            to[4 * i + c] = static_cast<u8>(p[4 * i + c] * alpha + q[4 * i + c] * (1 - alpha) + 0.5F);
        }
}

void swap_channels(u8* __restrict to, const u8* __restrict p) {
    for (index i = 0, n = h * w; i < n; ++i)
        for (int c = 0; c < 3; ++c) to[3 * i + c] = p[3 * i + 2 - c];
}

void stack_planes(u8* __restrict to, const u8* __restrict p, const u8* __restrict q) {
    for (index i = 0, count = h * w; i < count; ++i)
        to[3 * i] = p[i], to[3 * i + 1] = q[i], to[3 * i + 2] = static_cast<u8>(p[i] + q[i]);
}

void mirror_rgb(u8* __restrict to, const u8* __restrict p) {
    for (index y = 0, n = w; y < h; ++y)
        for (index i = 0; i < n; ++i)
            for (int c = 0; c < 3; ++c) to[(y * n + i) * 3 + c] = p[(y * n + n - 1 - i) * 3 + c];
}

void halve(float* __restrict to, const u8* __restrict p) {
    for (index y = 0, n = (w - 1) / 2; y < h / 2; ++y)
        for (index i = 0; i < n; ++i)
            for (int c = 0; c < 3; ++c) {
                const u8* q = p + (4 * y * n + 2 * i) * 3 + c;
                to[(y * n + i) * 3 + c] = static_cast<float>(q[0] + q[3] + q[6 * n] + q[6 * n + 3]) / 4;
            }
}

void upsample(u8* __restrict to, const u8* __restrict p) {
    for (index y = 0, n = w; y < 2 * h; ++y)
        for (index i = 0; i < n; ++i) to[2 * (y * n + i)] = to[2 * (y * n + i) + 1] = p[y / 2 * n + i];
}

}  // namespace variety::loops
