// A Laplacian pyramid blend of two 1024 x 1024 float images, with four levels.
#include "job.hpp"

constexpr int levels = 4;
constexpr value smooth(value x, int axis) {
    return correlate(x, {1, 4, 6, 4, 1}, axis, kiln::border::reflect);
}
constexpr value down(value x) {
    for (const int axis : {0, 1}) x = slice(smooth(x, axis), axis, 0, kiln::end, 2);
    return x / 256;
}
// To interleave zeros, each sample is repeated and every second one masked.
constexpr value up(value x) {
    for (const int axis : {1, 0}) {
        const value twice = repeat(x, 2, axis);
        x = smooth(where((iota(twice, axis) & 1) == 0, twice, 0), axis);
    }
    return x / 64;
}
constexpr value mix(value a, value b, value m, int level) {
    if (level == 0) return b + (a - b) * m;
    const value a2 = down(a), b2 = down(b), la = a - up(a2), lb = b - up(b2);
    return lb + (la - lb) * m + up(mix(a2, b2, down(m), level - 1));
}
constexpr kiln::kernel blend{[](value a, value b, value m) { return mix(a, b, m, levels); }};
constexpr kiln::kernel pyr_down{[](value x) { return down(x); }};

int mirror(int i, int n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }

[[gnu::noinline]] void plain_down(const float* __restrict s, float* __restrict o, int n) {
    floats row(n + 4);
    float* __restrict t = row.data() + 2;
    for (int y = 0; y < n / 2; ++y) {
        const auto r = [&](int d) { return s + mirror(2 * y + d, n) * n; };
        const float *a = r(-2), *b = r(-1), *c = r(0), *d = r(1), *e = r(2);
        for (int x = 0; x < n; ++x) t[x] = a[x] + e[x] + 4 * (b[x] + d[x]) + 6 * c[x];
        t[-1] = t[1], t[-2] = t[2], t[n] = t[n - 2];
        for (int x = 0; x < n / 2; ++x)
            o[y * (n / 2) + x] =
                (t[2 * x - 2] + t[2 * x + 2] + 4 * (t[2 * x - 1] + t[2 * x + 1]) + 6 * t[2 * x]) / 256;
    }
}

[[gnu::noinline]] void plain_up(const float* __restrict s, float* __restrict o, int n) {
    floats row(n + 2);
    float* __restrict t = row.data() + 1;
    for (int y = 0; y < 2 * n; ++y) {
        const float *a = s + std::abs(y / 2 - 1) * n, *b = s + y / 2 * n,
                    *c = s + std::min(y / 2 + 1, n - 1) * n;
        for (int x = 0; x < n; ++x) t[x] = y % 2 ? 4 * (b[x] + c[x]) : a[x] + 6 * b[x] + c[x];
        t[-1] = t[1], t[n] = t[n - 1];
        for (int x = 0; x < n; ++x)
            o[y * 2 * n + 2 * x] = (t[x - 1] + 6 * t[x] + t[x + 1]) / 64,
                              o[y * 2 * n + 2 * x + 1] = (t[x] + t[x + 1]) / 16;
    }
}

floats scratch[levels + 1][7];
void plain(const float* a, const float* b, const float* m, float* o, int n, int level, auto shrink,
           auto enlarge) {
    if (level == 0) {
        for (int i = 0; i < n * n; ++i) o[i] = b[i] + (a[i] - b[i]) * m[i];
        return;
    }
    float* t[7];
    for (int i = 0; i < 7; ++i)
        scratch[level][i].resize(i < 4 ? n * n / 4 : n * n), t[i] = scratch[level][i].data();
    shrink(a, t[0], n), shrink(b, t[1], n), shrink(m, t[2], n);
    plain(t[0], t[1], t[2], t[3], n / 2, level - 1, shrink, enlarge);
    enlarge(t[0], t[4], n / 2), enlarge(t[1], t[5], n / 2), enlarge(t[3], t[6], n / 2);
    for (int i = 0; i < n * n; ++i)
        o[i] = b[i] - t[5][i] + (a[i] - t[4][i] - b[i] + t[5][i]) * m[i] + t[6][i];
}

#ifdef WITH_OPENCV
cv::Mat square(const float* p, int side) { return cv::Mat(side, side, CV_32F, const_cast<float*>(p)); }
void opencv_down(const float* s, float* o, int n) { cv::pyrDown(square(s, n), square(o, n / 2)); }
void opencv_up(const float* s, float* o, int n) { cv::pyrUp(square(s, n), square(o, n * 2)); }
#endif

int main() {
    const int n = 1024;
    const auto bytes = picture(n, n);
    floats a(bytes.begin(), bytes.end()), b(a.rbegin(), a.rend()), m(n * n), ours(n * n), theirs(n * n),
        opencv(n * n);
    for (int i = 0; i < n * n; ++i) m[i] = i % n < i / n;
    const auto whole = [&](floats& f) { return shaped(f, n, n); };
    EXPLAIN(pyr_down, whole(a));
    EXPLAIN(blend, whole(a), whole(b), whole(m));
    race("pyrDown", 1e-3, [&] { pyr_down.into(shaped(ours, n / 2, n / 2))(whole(a)); },
         {
             {"plain", [&] { plain_down(a.data(), theirs.data(), n); },
              [&] { return max_diff(ours, theirs); }},
#ifdef WITH_OPENCV
             {"OpenCV", [&] { opencv_down(a.data(), opencv.data(), n); },
              [&] { return max_diff(ours, opencv); }},
#endif
         });

    // The peers keep their levels between calls too.
    std::vector<std::byte> memory(blend.plan(whole(a), whole(b), whole(m)).workspace_bytes());
    race("Laplacian blend", 1e-3, [&] { blend.with(memory).into(whole(ours))(whole(a), whole(b), whole(m)); },
         {
             {"plain",
              [&] { plain(a.data(), b.data(), m.data(), theirs.data(), n, levels, plain_down, plain_up); },
              [&] { return max_diff(ours, theirs); }},
#ifdef WITH_OPENCV
             {"OpenCV",
              [&] { plain(a.data(), b.data(), m.data(), opencv.data(), n, levels, opencv_down, opencv_up); },
              [&] { return max_diff(ours, opencv); }},
#endif
         });
    return failures;
}
