// Histogram equalisation of 1080p bytes.
#include "job.hpp"

// [equalize]
constexpr kiln::kernel equalize{[](value x) {
    const value counts = bincount(x, 256), cdf = cumsum(counts, 0),
                first = take(counts, argmax(counts > 0), 0);
    return take(kiln::saturate<u8>((cdf - first) * (255.0F / (select(cdf, 0, -1) - first))), x, 0);
}};
// [/equalize]

[[gnu::noinline]] void count(const u8* s, long n, std::int64_t* counts) {
    std::fill_n(counts, 256, 0);
    for (long i = 0; i < n; ++i) ++counts[s[i]];
}
[[gnu::noinline]] void plain(const u8* __restrict s, u8* __restrict o, long n) {
    std::int64_t counts[256], cdf = 0;
    count(s, n, counts);
    const auto first = *std::find_if(counts, counts + 256, [](auto c) { return c > 0; });
    u8 lut[256];
    for (int i = 0; i < 256; ++i)
        lut[i] = u8(std::max(0.F, std::nearbyint(((cdf += counts[i]) - first) * (255.F / (n - first)))));
    for (long i = 0; i < n; ++i) o[i] = lut[s[i]];
}

int main() {
    const int h = 1080, w = 1920;
    auto s = picture(h, w), a = s, b = s, c = s;
    const auto in = shaped(s, h, w), out = shaped(a, h, w);
    EXPLAIN(equalize, in);
    std::vector<peer> peers{
        {"plain", [&] { plain(s.data(), b.data(), s.size()); }, [&] { return max_diff(a, b); }}};
#ifdef WITH_OPENCV
    const cv::Mat source(h, w, CV_8U, s.data());
    cv::Mat target(h, w, CV_8U, c.data());
    peers.push_back({"OpenCV", [&] { cv::equalizeHist(source, target); }, [&] { return max_diff(a, c); }});
#endif
    race("equalizeHist", 0, [&] { equalize.into(out)(in); }, peers);
    return failures;
}
