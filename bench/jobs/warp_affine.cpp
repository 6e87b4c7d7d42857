// warpAffine with bilinear sampling and an edge border, on 1080p bytes: grey and RGB.
#include "job.hpp"

// [warp]
constexpr kiln::kernel warp{[](value image, value m) {
    const value y = expand_dims(kiln::cast<float>(kiln::arange(image.extent(0))), 1);
    const value x = kiln::cast<float>(kiln::arange(image.extent(1)));
    const auto at = [&](int i) { return select(m, 0, i); };
    const value sx = at(0) * x + at(1) * y + at(2), sy = at(3) * x + at(4) * y + at(5);
    return kiln::saturate<u8>(map_coordinates(image, {sy, sx}, kiln::interp::bilinear, kiln::border::edge));
}};
// [/warp]

template <int C>
[[gnu::noinline]] void plain(const u8* __restrict s, u8* __restrict o, int h, int w, const float* m) {
    for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) {
            const float sx = m[0] * x + m[1] * y + m[2], sy = m[3] * x + m[4] * y + m[5];
            const int ix = int(std::floor(sx)), iy = int(std::floor(sy));
            const float fx = sx - ix, fy = sy - iy;
            const int x0 = std::clamp(ix, 0, w - 1), x1 = std::clamp(ix + 1, 0, w - 1);
            const int y0 = std::clamp(iy, 0, h - 1) * w, y1 = std::clamp(iy + 1, 0, h - 1) * w;
            for (int c = 0; c < C; ++c) {
                const float a = s[(y0 + x0) * C + c], b = s[(y0 + x1) * C + c], d = s[(y1 + x0) * C + c],
                            e = s[(y1 + x1) * C + c];
                const float top = a + (b - a) * fx, low = d + (e - d) * fx;
                o[(y * w + x) * C + c] = u8(top + (low - top) * fy + .5F);
            }
        }
}

template <int C>
void run(const char* name, int h, int w, auto shape) {
    auto s = picture(h, w * C), a = s, b = s, c = s;
    floats m{.96F, -.26F, 170, .26F, .96F, -220};
    const kiln::view in(s.data(), shape), out(a.data(), shape);
    EXPLAIN(warp, in, m);
    std::vector<peer> peers{
        {"plain", [&] { plain<C>(s.data(), b.data(), h, w, m.data()); }, [&] { return max_diff(a, b); }}};
#ifdef WITH_OPENCV
    const cv::Mat source(h, w, CV_8UC(C), s.data()), matrix(2, 3, CV_32F, m.data());
    cv::Mat target(h, w, CV_8UC(C), c.data());
    // OpenCV rounds positions to 1/32 of a pixel, so up to 1/32 of the greatest step in the picture is its
    // own.
    peers.push_back({"OpenCV",
                     [&] {
                         cv::warpAffine(source, target, matrix, {w, h},
                                        cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
                     },
                     [&] { return std::max(0.0, max_diff(a, c) - 255.0 / 32); }});
#endif
    race(name, 1, [&] { warp.into(out)(in, m); }, peers);
}

int main() {
    run<1>("warpAffine grey", 1080, 1920, kiln::shape(1080, 1920));
    run<3>("warpAffine RGB", 1080, 1920, kiln::shape(1080, 1920, 3_c));
    return failures;
}
