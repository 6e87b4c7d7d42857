// Median filters of 1080p bytes.
#include "job.hpp"

// [median_filter]
template <int K>
constexpr kiln::kernel median_filter{[](value x) {
    std::array<value, K * K> around;
    for (int i = 0; i < K * K; ++i)
        around[i] = neighbor(x, {i / K - K / 2, i % K - K / 2}, kiln::border::edge);
    return median(kiln::stack(around), 0);
}};
// [/median_filter]

template <std::size_t N>
[[gnu::always_inline]] inline u8 middle(std::array<u8, N> v) {
    constexpr auto pairs = [] {
        std::pair<std::array<std::array<int, 2>, 200>, std::size_t> r{};
        for (int n = N, p = 1; p < n; p *= 2)
            for (int k = p; k >= 1; k /= 2)
                for (int j = k % p; j + k < n; j += 2 * k)
                    for (int i = 0; i < k && i + j + k < n; ++i)
                        if ((i + j) / (2 * p) == (i + j + k) / (2 * p))
                            r.first[r.second++] = {i + j, i + j + k};
        return r;
    }();
    const auto order = [](u8& a, u8& b) {
        const u8 low = a < b ? a : b;
        b = a < b ? b : a, a = low;
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) __attribute__((always_inline)) {
        (order(v[pairs.first[I][0]], v[pairs.first[I][1]]), ...);
    }(std::make_index_sequence<pairs.second>{});
    return v[N / 2];
}

// Batcher's network on a padded copy, which the compiler vectorises.
template <int K>
[[gnu::noinline, gnu::flatten]] void plain(const u8* s, u8* __restrict o, u8* __restrict padded, int h,
                                           int w) {
    const long pw = w + K - 1;
    for (int y = 0; y < h + K - 1; ++y) {
        const u8* row = s + std::clamp(y - K / 2, 0, h - 1) * w;
        std::fill_n(std::copy_n(row, w, std::fill_n(padded + y * pw, K / 2, row[0])), K / 2, row[w - 1]);
    }
    for (long y = 0; y < h; ++y)
        for (long x = 0; x < w; ++x) {
            std::array<u8, K * K> v;
#pragma GCC unroll 25
            for (int i = 0; i < K * K; ++i) v[i] = padded[(y + i / K) * pw + x + i % K];
            o[y * w + x] = middle(v);
        }
}

template <int K>
void run(const char* name) {
    const int h = 1080, w = 1920;
    std::vector<u8> in = picture(h, w), ours(h * w), theirs(h * w), opencv(h * w), padded((h + K) * (w + K));
    EXPLAIN(median_filter<K>, shaped(in, h, w));
    race(
        name, 0, [&] { median_filter<K>.into(shaped(ours, h, w))(shaped(in, h, w)); },
        {
            {"plain", [&] { plain<K>(in.data(), theirs.data(), padded.data(), h, w); },
             [&] { return max_diff(ours, theirs); }},
#ifdef WITH_OPENCV
            {"OpenCV",
             [&] { cv::medianBlur(cv::Mat(h, w, CV_8U, in.data()), cv::Mat(h, w, CV_8U, opencv.data()), K); },
             [&] { return max_diff(ours, opencv); }},
#endif
        });
}

int main() {
    run<3>("median 3x3"), run<5>("median 5x5");
    return failures;
}
