// Stereo block matching: SAD over 9 x 9 blocks at 64 disparities, on 640 x 480 bytes.
#include "job.hpp"

constexpr int D = 64;
constexpr std::array<int, 9> box{1, 1, 1, 1, 1, 1, 1, 1, 1};
constexpr kiln::kernel match{[](value left, value right) {
    const value shifted =
        flip(windows(pad(right, 1, D - 1, 0, kiln::border::edge), 1, D), 2);  // right[y, x - d]
    value cost = abs(kiln::cast<std::int16_t>(expand_dims(left, 2)) - shifted);
    for (const int axis : {1, 0}) cost = correlate(cost, box, axis, kiln::border::edge);
    return kiln::cast<u8>(argmin(cost, 2));
}};
// The same with the disparity outermost.
constexpr kiln::kernel match_planes{[](value left, value right) {
    const value shifted =
        flip(transpose(windows(pad(right, 1, D - 1, 0, kiln::border::edge), 1, D), {2, 0, 1}), 0);
    value cost = abs(kiln::cast<std::int16_t>(left) - shifted);
    for (const int axis : {2, 1}) cost = correlate(cost, box, axis, kiln::border::edge);
    return kiln::cast<u8>(argmin(cost, 0));
}};

// One plane at a time, with nine-term sums and no running sums.
[[gnu::noinline]] void plain(const u8* __restrict l, const u8* __restrict r, u8* __restrict o, int h, int w) {
    std::vector<std::int16_t> diff(w + 8), across((h + 8) * w), best(h * w, 32767);
    std::int16_t* __restrict e = diff.data() + 4, * __restrict a = across.data(), * __restrict b = best.data();
    for (int d = 0; d < D; ++d) {
        for (long y = 0; y < h + 8; ++y) {
            const long at = std::clamp<long>(y - 4, 0, h - 1) * w;
            for (int x = 0; x < d; ++x) e[x] = std::abs(l[at + x] - r[at]);
            for (int x = d; x < w; ++x) e[x] = std::abs(l[at + x] - r[at + x - d]);
            for (int i = 1; i <= 4; ++i) e[-i] = e[0], e[w - 1 + i] = e[w - 1];
            for (long x = 0; x < w; ++x) {
                std::int16_t s = 0;
                for (int i = -4; i <= 4; ++i) s += e[x + i];
                a[y * w + x] = s;
            }
        }
        INDEPENDENT_STEPS
        for (long i = 0; i < long(h) * w; ++i) {
            std::int16_t s = 0;
            for (long j = 0; j < 9; ++j) s += a[i + j * w];
            o[i] = s < b[i] ? d : o[i], b[i] = s < b[i] ? s : b[i];
        }
    }
}

int main() {
    const int h = 480, w = 640;
    std::vector<u8> l = picture(h, w), r(h * w), ours(h * w), theirs(h * w);
    for (int i = 0; i < h * w; ++i) r[i] = l[i / w * w + std::min(i % w + 5 + i / w / 12, w - 1)];
    const auto left = shaped(l, h, w), right = shaped(r, h, w), out = shaped(ours, h, w);
    const peer loop{"plain", [&] { plain(l.data(), r.data(), theirs.data(), h, w); },
                    [&] { return max_diff(ours, theirs); }};
    EXPLAIN(match, left, right);
    EXPLAIN(match_planes, left, right);
    race("stereo (h, w, d)", 0, [&] { match.into(out)(left, right); }, {loop});
    std::ranges::fill(ours, 0);
    race("stereo (d, h, w)", 0, [&] { match_planes.into(out)(left, right); }, {loop});
    return failures;
}
