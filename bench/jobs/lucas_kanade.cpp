// Lucas-Kanade for 500 features with 15 x 15 patches and 5 iterations, on 640 x 480 floats.
#include "job.hpp"

#ifdef WITH_OPENCV_VIDEO
#include <opencv2/video/tracking.hpp>
#endif

constexpr int K = 15, iterations = 5;
constexpr value sample(value image, value y, value x) {
    return map_coordinates(image, {y, x}, kiln::interp::bilinear, kiln::border::edge);
}
constexpr kiln::kernel track{[](value before, value after, value points) {
    const value offset = kiln::cast<float>(kiln::arange(K)) - K / 2;
    const value x = expand_dims(select(points, 1, 0), {1, 2}) + offset,
                y = expand_dims(select(points, 1, 1), {1, 2}) + expand_dims(offset, 1);
    const value patch = sample(before, y, x);
    const value gx = sample(before, y, x + .5F) - sample(before, y, x - .5F),
                gy = sample(before, y + .5F, x) - sample(before, y - .5F, x);
    const auto total = [](value v) { return sum(v, {1, 2}, kiln::keepdims); };
    const value a = total(gx * gx) + 1, b = total(gx * gy), c = total(gy * gy) + 1, det = a * c - b * b;
    const value still = kiln::full<float>({points.extent(0), 1, 1}, 0);
    const auto refine = [&](value, std::array<value, 2> flow) {
        const auto& [u, v] = flow;
        const value e = patch - sample(after, y + v, x + u), ex = total(e * gx), ey = total(e * gy);
        return std::array{u + (c * ex - b * ey) / det, v + (a * ey - b * ex) / det};
    };
    const auto [u, v] = kiln::fori_loop(0, iterations, refine, std::array{still, still});
    return kiln::stack({squeeze(u, {1, 2}), squeeze(v, {1, 2})}, 1);
}};

[[gnu::noinline]] void plain(const float* before, const float* after, const float* points, float* o, int n,
                             int h, int w) {
    // A patch shares one set of weights, and its rows are contiguous.
    const auto cut = [&](const float* img, float y, float x, float* __restrict to) {
        const float fy = y - std::floor(y), fx = x - std::floor(x);
        const float* p = img + std::clamp(int(std::floor(y)) - K / 2, 0, h - K - 1) * w +
                         std::clamp(int(std::floor(x)) - K / 2, 0, w - K - 1);
        for (int j = 0; j < K; ++j, p += w)
            for (int i = 0; i < K; ++i) {
                const float top = p[i] + (p[i + 1] - p[i]) * fx;
                to[j * K + i] = top + (p[i + w] + (p[i + w + 1] - p[i + w]) * fx - top) * fy;
            }
    };
    for (int f = 0; f < n; ++f) {
        const float x = points[2 * f], y = points[2 * f + 1];
        float patch[K * K], gx[K * K], gy[K * K], s[K * K], t[K * K], a = 1, b = 0, c = 1, u = 0, v = 0;
        cut(before, y, x, patch), cut(before, y, x + .5F, gx), cut(before, y, x - .5F, s),
            cut(before, y + .5F, x, gy), cut(before, y - .5F, x, t);
        for (int i = 0; i < K * K; ++i)
            gx[i] -= s[i], gy[i] -= t[i], a += gx[i] * gx[i], b += gx[i] * gy[i], c += gy[i] * gy[i];
        for (int step = 0; step < iterations; ++step) {
            float ex = 0, ey = 0;
            cut(after, y + v, x + u, s);
            for (int i = 0; i < K * K; ++i) ex += (patch[i] - s[i]) * gx[i], ey += (patch[i] - s[i]) * gy[i];
            u += (c * ex - b * ey) / (a * c - b * b), v += (a * ey - b * ex) / (a * c - b * b);
        }
        o[2 * f] = u, o[2 * f + 1] = v;
    }
}

int main() {
    const int h = 480, w = 640, n = 500;
    floats before(h * w), after(h * w), points = noise(2 * n, 40, 440, 1), a(2 * n), b(2 * n);
    const auto scene = [](float y, float x) {
        return 100 * std::sin(.21F * x) * std::cos(.17F * y) + 50 * std::sin(.11F * x + .27F * y);
    };
    for (int i = 0; i < h * w; ++i)
        before[i] = scene(i / w, i % w), after[i] = scene(i / w - .7F, i % w + 1.3F);
    const auto first = shaped(before, h, w), second = shaped(after, h, w);
    const auto features = shaped(points, n, 2_c), out = shaped(a, n, 2_c);
    EXPLAIN(track, first, second, features);
    std::vector<peer> peers{{"plain",
                             [&] { plain(before.data(), after.data(), points.data(), b.data(), n, h, w); },
                             [&] { return max_diff(a, b); }}};
#ifdef WITH_OPENCV_VIDEO
    // OpenCV takes only bytes, and finds the slopes with Scharr's filter.
    cv::Mat first_bytes, second_bytes, moved, found;
    cv::Mat(h, w, CV_32F, before.data()).convertTo(first_bytes, CV_8U, 0.8, 128);
    cv::Mat(h, w, CV_32F, after.data()).convertTo(second_bytes, CV_8U, 0.8, 128);
    const cv::Mat starts(n, 1, CV_32FC2, points.data());
    peers.push_back(
        {"OpenCV",
         [&] {
             cv::calcOpticalFlowPyrLK(first_bytes, second_bytes, starts, moved, found, cv::noArray(), {K, K},
                                      0, {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, iterations, 0});
         },
         [&] { return cv::norm(moved - starts, cv::Mat(n, 1, CV_32FC2, a.data()), cv::NORM_INF); }, 0.05});
#endif
    race("sparse Lucas-Kanade", 1e-3, [&] { track.into(out)(first, second, features); }, peers);
    return failures;
}
