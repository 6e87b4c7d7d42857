// A bilateral filter of diameter 7 (29 taps, as OpenCV's disc) on 720p bytes.
#include "job.hpp"

constexpr int R = 3;
constexpr float sigma_space = 2, sigma_colour = 25;
constexpr kiln::kernel bilateral{[](value bytes) {
    const value x = kiln::cast<float>(bytes);
    value total = 0, weight = 0;
    for (int dy = -R; dy <= R; ++dy)
        for (int dx = -R; dx <= R; ++dx) {
            if (dy * dy + dx * dx > R * R) continue;
            const value n = neighbor(x, {dy, dx}, kiln::border::edge), d = n - x;
            const value k = exp(d * d * (-.5F / (sigma_colour * sigma_colour)) -
                                (dy * dy + dx * dx) * .5F / (sigma_space * sigma_space));
            total += k * n, weight += k;
        }
    return kiln::saturate<u8>(total / weight);
}};

// With a table for the range weight, as anyone would write it.
[[gnu::noinline]] void plain(const u8* s, u8* o, int h, int w) {
    float range[256];
    for (int i = 0; i < 256; ++i) range[i] = std::exp(-.5F * i * i / (sigma_colour * sigma_colour));
    floats total(w), weight(w);
    std::vector<u8> row(w + 2 * R);
    for (int y = 0; y < h; ++y) {
        std::fill_n(total.data(), w, 0), std::fill_n(weight.data(), w, 0);
        for (int dy = -R; dy <= R; ++dy) {
            const u8* from = s + std::clamp(y + dy, 0, h - 1) * w;
            std::fill_n(std::copy_n(from, w, std::fill_n(row.data(), R, from[0])), R, from[w - 1]);
            for (int dx = -R; dx <= R; ++dx) {
                if (dy * dy + dx * dx > R * R) continue;
                const float space = std::exp(-(dy * dy + dx * dx) * .5F / (sigma_space * sigma_space));
                for (int x = 0; x < w; ++x) {
                    const int n = row[x + R + dx];
                    const float k = space * range[std::abs(n - s[y * w + x])];
                    total[x] += k * n, weight[x] += k;
                }
            }
        }
        for (int x = 0; x < w; ++x) o[y * w + x] = u8(total[x] / weight[x] + .5F);
    }
}

int main() {
    const int h = 720, w = 1280;
    std::vector<u8> in = picture(h, w), ours(h * w), theirs(h * w), opencv(h * w);
    EXPLAIN(bilateral, shaped(in, h, w));
    race(
        "bilateral, 7 wide", 1, [&] { bilateral.into(shaped(ours, h, w))(shaped(in, h, w)); },
        {
            {"plain", [&] { plain(in.data(), theirs.data(), h, w); }, [&] { return max_diff(ours, theirs); }},
#ifdef WITH_OPENCV
            {"OpenCV",
             [&] {
                 cv::bilateralFilter(cv::Mat(h, w, CV_8U, in.data()), cv::Mat(h, w, CV_8U, opencv.data()),
                                     2 * R + 1, sigma_colour, sigma_space, cv::BORDER_REPLICATE);
             },
             [&] { return max_diff(ours, opencv); }},
#endif
        });
    return failures;
}
