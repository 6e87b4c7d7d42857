// Everyday kernels beside their plain loops, to find cliffs. It prints both times and their ratio.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kiln/kiln.hpp>

#include "harness.hpp"

#if !defined(__clang__)
#pragma GCC optimize("O3")  // for the plain loops
#endif

namespace {

using namespace kiln::literals;
using kiln::index;
using kiln::value;
using u8 = std::uint8_t;
constexpr kiln::border edge = kiln::border::edge;

// Not constants, so that neither side knows them.
index h = 720, w = 1283;

template <class T, class... Extents>
auto view_of(const bench::Buf<T>& buffer, Extents... extents) {
    return kiln::view(buffer.data, kiln::shape(extents...));
}

template <class Body, class Out, class Loop, class... Args>
void compare(const char* name, Body body, Out out, Loop loop, const Args&... arguments) {
    if (!bench::selected(name)) return;
    const double plain = bench::min_microseconds([&] { loop(out.data(), arguments.data()...); });
    const auto expected = kiln::copy(out);
    const double ours = bench::min_microseconds([&] { kiln::kernel(body).into(out)(arguments...); });
    const bool agree =
        std::equal(out.data(), out.data() + out.size(), expected.data(), [](double a, double b) {
            return kiln::is_close(a, b, 1e-3, std::is_same_v<typename Out::value_type, u8> ? 1 : 1e-3);
        });
    std::printf("%-22s kiln %9.1f us   loop %9.1f us   %6.2fx%s\n", name, ours, plain, plain / ours,
                agree ? "" : "   DIFFERENT");
}

constexpr auto blur_bytes = [](value x) {
    return kiln::saturate<u8>(correlate(correlate(x, {1, 2, 1}, 1, edge), {1, 2, 1}, 0, edge) / 16.0F);
};

void blur_bytes_loop(u8* __restrict o, const u8* __restrict x) {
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

void run_images() {
    const bench::Buf<u8> x(h * w * 3, 1, 0, 256), o(h * w * 3);
    const bench::Buf<> f(h * w * 3, 2, 0, 255), g(3, 3, 0.5, 1.5), r(h * w * 3);
    const auto rgb = view_of(x, h, w, 3_c);
    compare("blur-rgb", blur_bytes, view_of(o, h, w, 3_c), blur_bytes_loop, rgb);
    compare("blur-any-channels", blur_bytes, view_of(o, h, w, 3), blur_bytes_loop, view_of(x, h, w, 3));
    compare(
        "grey",
        [](value p) { return kiln::saturate<u8>(sum(p * kiln::constant({.299F, .587F, .114F}), -1)); },
        view_of(o, h, w),
        [](u8* __restrict to, const u8* __restrict p) {
            for (index i = 0, n = h * w; i < n; ++i)
                to[i] = static_cast<u8>(
                    std::lrint(.299F * p[3 * i] + .587F * p[3 * i + 1] + .114F * p[3 * i + 2]));
        },
        rgb);
    compare(
        "channel-gain", [](value p, value gain) { return p * gain; }, view_of(r, h, w, 3_c),
        [](float* __restrict to, const float* __restrict p, const float* __restrict gain) {
            for (index i = 0, n = h * w; i < n; ++i)
                for (int c = 0; c < 3; ++c) to[3 * i + c] = p[3 * i + c] * gain[c];
        },
        view_of(f, h, w, 3_c), view_of(g, 3_c));
    compare(
        "channel-max", [](value p) { return amax(p, {0, 1}); }, view_of(o, 3_c),
        [](u8* to, const u8* p) {
            u8 most[3] = {};
            for (index i = 0, n = h * w; i < n; ++i)
                for (int c = 0; c < 3; ++c) most[c] = std::max(most[c], p[3 * i + c]);
            std::copy_n(most, 3, to);
        },
        rgb);
    compare(
        "threshold", [](value p) { return kiln::cast<u8>(p > 100) * 255; }, view_of(o, h, w),
        [](u8* __restrict to, const u8* __restrict p) {
            for (index i = 0, n = h * w; i < n; ++i) to[i] = p[i] > 100 ? 255 : 0;
        },
        view_of(x, h, w));
    compare(
        "mirror-rgb", [](value p) { return flip(p, 1); }, view_of(o, h, w, 3_c),
        [](u8* __restrict to, const u8* __restrict p) {
            for (index y = 0, n = w; y < h; ++y)
                for (index i = 0; i < n; ++i)
                    for (int c = 0; c < 3; ++c) to[(y * n + i) * 3 + c] = p[(y * n + n - 1 - i) * 3 + c];
        },
        rgb);
    compare(
        "halve", [](value p) { return resize(p, {p.extent(0) / 2, p.extent(1) / 2}, {0, 1}); },
        view_of(r, h / 2, (w - 1) / 2, 3_c),
        [](float* __restrict to, const u8* __restrict p) {
            for (index y = 0, n = (w - 1) / 2; y < h / 2; ++y)
                for (index i = 0; i < n; ++i)
                    for (int c = 0; c < 3; ++c) {
                        const u8* q = p + (4 * y * n + 2 * i) * 3 + c;
                        to[(y * n + i) * 3 + c] =
                            static_cast<float>(q[0] + q[3] + q[6 * n] + q[6 * n + 3]) / 4;
                    }
        },
        view_of(x, h, w - 1, 3_c));
}

void softmax_loop(float* __restrict o, const float* __restrict x, index lines, index n, index line,
                  index step) {
    for (index i = 0; i < lines; ++i, o += line, x += line) {
        float top = x[0];
        float total = 0;
        for (index j = 0; j < n; ++j) top = std::max(top, x[j * step]);
        for (index j = 0; j < n; ++j) total += o[j * step] = std::exp(x[j * step] - top);
        for (index j = 0; j < n; ++j) o[j * step] /= total;
    }
}

void run_matrices() {
    const bench::Buf<> a(h * w, 1, -1, 1), b(h * w, 2, -1, 1), o(h * w);
    const bench::Buf<std::int64_t> found(h * w);
    const auto x = view_of(a, h, w);
    const auto out = view_of(o, h, w);
    const index n = h * w;
    compare(
        "softmax-of-10", [](value v) { return softmax(v, -1); }, view_of(o, n / 10, 10),
        [](float* to, const float* v) { softmax_loop(to, v, h * w / 10, 10, 10, 1); },
        view_of(a, n / 10, 10));
    compare(
        "softmax-down", [](value v) { return softmax(v, 0); }, out,
        [](float* to, const float* v) { softmax_loop(to, v, w, h, 1, w); }, x);
    compare(
        "argmax", [](value v) { return argmax(v, -1); }, view_of(found, h),
        [](std::int64_t* to, const float* v) {
            for (index y = 0; y < h; ++y) to[y] = std::max_element(v + y * w, v + y * w + w) - (v + y * w);
        },
        x);
    compare(
        "norm-of-3", [](value v) { return sqrt(sum(v * v, -1)); }, view_of(o, n / 3),
        [](float* __restrict to, const float* __restrict v) {
            for (index i = 0, count = h * w / 3; i < count; ++i, v += 3)
                to[i] = std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
        },
        view_of(a, n / 3, 3_c));
    compare(
        "matrix-vector", [](value m, value v) { return matmul(m, v); }, view_of(o, h),
        [](float* __restrict to, const float* m, const float* v) {
            for (index y = 0; y < h; ++y) {
                float total = 0;
                for (index i = 0; i < w; ++i) total += m[y * w + i] * v[i];
                to[y] = total;
            }
        },
        x, view_of(b, w));
    compare(
        "vector-matrix", [](value v, value m) { return matmul(v, m); }, view_of(o, w),
        [](float* __restrict to, const float* __restrict v, const float* __restrict m) {
            std::fill_n(to, w, 0.0F);
            for (index y = 0, count = w; y < h; ++y)
                for (index i = 0; i < count; ++i) to[i] += v[y] * m[y * count + i];
        },
        view_of(b, h), x);
    compare(
        "add-transposed", [](value p, value q) { return p + transpose(q); }, out,
        [](float* __restrict to, const float* __restrict p, const float* __restrict q) {
            for (index y = 0, count = w, rows = h; y < rows; ++y)
                for (index i = 0; i < count; ++i) to[y * count + i] = p[y * count + i] + q[i * rows + y];
        },
        x, view_of(b, w, h));
    compare(
        "cumsum", [](value v) { return cumsum(v, 1); }, out,
        [](float* __restrict to, const float* __restrict v) {
            for (index y = 0; y < h; ++y) {
                float total = 0;
                for (index i = y * w; i < y * w + w; ++i) to[i] = total += v[i];
            }
        },
        x);
    compare(
        "cumsum-down", [](value v) { return cumsum(v, 0); }, out,
        [](float* to, const float* __restrict v) {
            std::copy_n(v, w, to);
            for (index y = 1, count = w; y < h; ++y)
                for (index i = y * count; i < y * count + count; ++i) to[i] = to[i - count] + v[i];
        },
        x);
    compare(
        "fir-of-31", [](value v, value taps) { return correlate(v, taps, 0, kiln::border::valid); },
        view_of(o, n - 30),
        [](float* __restrict to, const float* __restrict v, const float* __restrict taps) {
            for (index i = 0, count = h * w - 30; i < count; ++i) {
                float total = 0;
#pragma GCC unroll 31
                for (int k = 0; k < 31; ++k) total += v[i + k] * taps[k];
                to[i] = total;
            }
        },
        view_of(a, n), view_of(b, 31));
    compare(
        "max-pool", [](value v) { return max_pool(v, {.size = {2, 2}}); }, view_of(o, 1, 56, 56, 64),
        [](float* __restrict to, const float* __restrict v) {
            for (index i = 0; i < 56 * 56; ++i)
                for (index c = 0; c < 64; ++c) {
                    const float* p = v + (i / 56 * 224 + i % 56 * 2) * 64 + c;
                    to[i * 64 + c] = std::max(std::max(p[0], p[64]), std::max(p[112 * 64], p[113 * 64]));
                }
        },
        view_of(a, 1, 112, 112, 64));
    compare(
        "depthwise", [](value v, value k) { return conv2d(v, k, {.groups = 64}); },
        view_of(o, 1, 110, 110, 64),
        [](float* __restrict to, const float* __restrict v, const float* __restrict k) {
            for (index i = 0; i < 110 * 110; ++i)
                for (index c = 0; c < 64; ++c) {
                    float total = 0;
                    for (index t = 0; t < 9; ++t)
                        total += v[((i / 110 + t / 3) * 112 + i % 110 + t % 3) * 64 + c] * k[t * 64 + c];
                    to[i * 64 + c] = total;
                }
        },
        view_of(a, 1, 112, 112, 64_c), view_of(b, 3_c, 3_c, 1_c, 64_c));
}

}  // namespace

int main() {
    asm volatile("" : "+m"(h), "+m"(w));
    run_images();
    run_matrices();
}
