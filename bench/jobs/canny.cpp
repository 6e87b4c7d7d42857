// Canny on 1080p bytes. kiln's hysteresis grows every edge by a pixel in each pass; the peers' is a flood
// fill.
#include "job.hpp"

constexpr int low = 50, high = 150;
constexpr kiln::kernel classify{[](value x) {  // 0: no edge, 1: weak, 2: strong
    constexpr auto edge = kiln::border::edge;
    const value gx = correlate(correlate(x, {-1, 0, 1}, 1, edge), {1, 2, 1}, 0, edge);
    const value gy = correlate(correlate(x, {1, 2, 1}, 1, edge), {-1, 0, 1}, 0, edge);
    const value m = abs(gx) + abs(gy), ay = abs(gy) << 15, t22 = abs(gx) * 13573, t67 = t22 + (abs(gx) << 16);
    const auto n = [&](int dy, int dx) { return neighbor(m, {dy, dx}, kiln::border::zero); };
    const value diagonal =
        where((gx ^ gy) < 0, (m > n(-1, 1)) & (m > n(1, -1)), (m > n(-1, -1)) & (m > n(1, 1)));
    const value peak = where(ay < t22, (m > n(0, -1)) & (m >= n(0, 1)),
                             where(ay > t67, (m > n(-1, 0)) & (m >= n(1, 0)), diagonal));
    return kiln::cast<u8>(peak & (m > low)) + kiln::cast<u8>(peak & (m > high));
}};

// [hysteresis]
constexpr value hysteresis(value marks) {  // A weak edge (1) becomes strong (2) beside a strong one.
    constexpr auto zero = kiln::border::zero;
    const auto grow = [&](auto state) {
        const value old = std::get<0>(state);
        value near = old;
        for (const int axis : {1, 0})
            near = maximum(near, maximum(neighbor(near, axis, -1, zero), neighbor(near, axis, 1, zero)));
        const value next = where(old == 1, near, old);
        return std::tuple{next, any(next != old)};
    };
    const auto has_changed = [](auto state) { return std::get<1>(state); };
    return std::get<0>(kiln::while_loop(has_changed, grow, std::tuple{marks, true})) == 2;
}
// [/hysteresis]

constexpr kiln::kernel canny{[](value x) { return kiln::cast<u8>(hysteresis(classify(x))) * 255; }};

std::vector<int> gxs, gys, mag;
[[gnu::noinline]] void plain_classify(const u8* __restrict s, u8* __restrict o, int h, int w) {
    const int p = w + 2;
    gxs.resize(h * w), gys.resize(h * w), mag.resize((h + 2) * p);
    int* __restrict gx = gxs.data(), * __restrict gy = gys.data(), * __restrict m = mag.data() + p + 1;
    for (int y = 0; y < h; ++y) {
        const u8 *a = s + std::max(y - 1, 0) * w, *b = s + y * w, *c = s + std::min(y + 1, h - 1) * w;
        const auto one = [&](int l, int x, int r) {
            const int u = a[r] - a[l] + 2 * (b[r] - b[l]) + c[r] - c[l],
                      v = c[l] - a[l] + 2 * (c[x] - a[x]) + c[r] - a[r];
            gx[y * w + x] = u, gy[y * w + x] = v, m[y * p + x] = std::abs(u) + std::abs(v);
        };
        one(0, 0, 1), one(w - 2, w - 1, w - 1);
        INDEPENDENT_STEPS
        for (int x = 1; x < w - 1; ++x) one(x - 1, x, x + 1);
    }
    for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) {
            const int *q = m + y * p + x, u = gx[y * w + x], v = gy[y * w + x];
            bool peak = false;
            if (*q > low) {
                const int ay = std::abs(v) << 15, t22 = std::abs(u) * 13573, t67 = t22 + (std::abs(u) << 16),
                          d = (u ^ v) < 0 ? p - 1 : p + 1;
                peak = ay < t22   ? *q > q[-1] && *q >= q[1]
                       : ay > t67 ? *q > q[-p] && *q >= q[p]
                                  : *q > q[-d] && *q > q[d];
            }
            o[y * w + x] = peak + (peak && *q > high);
        }
}

[[gnu::noinline]] void flood(u8* e, int h, int w) {
    std::vector<int> stack;
    for (int i = 0; i < h * w; ++i)
        if (e[i] == 2) stack.push_back(i);
    while (!stack.empty()) {
        const int y = stack.back() / w, x = stack.back() % w;
        stack.pop_back();
        for (int j = std::max(y - 1, 0); j <= std::min(y + 1, h - 1); ++j)
            for (int i = std::max(x - 1, 0); i <= std::min(x + 1, w - 1); ++i)
                if (e[j * w + i] == 1) e[j * w + i] = 2, stack.push_back(j * w + i);
    }
    for (int i = 0; i < h * w; ++i) e[i] = e[i] == 2 ? 255 : 0;
}

int main() {
    const int h = 1080, w = 1920;
    std::vector<u8> image = picture(h, w), ours(h * w), theirs(h * w), opencv(h * w);
    const auto in = shaped(image, h, w), out = shaped(ours, h, w);
    const auto from_plain = [&] { return max_diff(ours, theirs); };
    EXPLAIN(classify, in);
    EXPLAIN(canny, in);
    race("Canny before hysteresis", 0, [&] { classify.into(out)(in); },
         {{"plain", [&] { plain_classify(image.data(), theirs.data(), h, w); }, from_plain}});
    race("Canny", 0, [&] { canny.into(out)(in); },
         {
             {"plain", [&] { plain_classify(image.data(), theirs.data(), h, w), flood(theirs.data(), h, w); },
              from_plain},
#ifdef WITH_OPENCV
             {"OpenCV",
              [&] {
                  cv::Canny(cv::Mat(h, w, CV_8U, image.data()), cv::Mat(h, w, CV_8U, opencv.data()), low,
                            high);
              },
              [&] { return max_diff(ours, opencv); }},
#endif
         });
    return failures;
}
