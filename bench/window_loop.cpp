// window_loop against the nested loops that a careful programmer would write, with its checks included in the
// time. Prints "workload<TAB>kiln us<TAB>hand us<TAB>ratio" (medians), and fails if the results differ.
#include "kiln/window/window_loop.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "buffer.hpp"

using namespace kiln::literals;

namespace {

using kiln::range;
using count = kiln::index;

/// Volatile, so that neither side can be specialised for the extents.
count hidden(count n) {
    const volatile count copy = n;
    return copy;
}

[[gnu::noinline]] void line_by_kiln(float* out, const float* in, count n) {
    const kiln::view to(out, kiln::shape(n));
    const kiln::view from(in, kiln::shape(n));
    kiln::window_loop(kiln::window_of(to), [](auto, float& o, float i) { o = 2 * i + 1; }, to, from);
}

[[gnu::noinline]] void line_by_hand(float* out, const float* in, count n) {
    for (count x = 0; x < n; ++x) out[x] = 2 * in[x] + 1;
}

// Ranks 2 and 4 leave a margin, so that no axes could be merged.
[[gnu::noinline]] void plane_by_kiln(float* out, const float* in, count n) {
    const kiln::shape extents(n, n);
    const kiln::window w(range(1, n - 1), range(1, n - 1));
    kiln::window_loop(
        w, [](auto at, float& o, float i) { o = i + static_cast<float>(at[0]); }, kiln::view(out, extents),
        kiln::view(in, extents));
}

[[gnu::noinline]] void plane_by_hand(float* out, const float* in, count n) {
    for (count y = 1; y < n - 1; ++y)
        for (count x = 1; x < n - 1; ++x) out[y * n + x] = in[y * n + x] + static_cast<float>(y);
}

[[gnu::noinline]] void strided_by_kiln(float* out, const float* in, count n) {
    const kiln::shape extents(n, n);
    const kiln::window w(range(1, n - 1), range(0, n, 2));
    kiln::window_loop(
        w, [](auto, float& o, float i) { o = 2 * i + 1; }, kiln::view(out, extents),
        kiln::view(in, extents, kiln::strides(1_c, n)));
}

[[gnu::noinline]] void strided_by_hand(float* out, const float* in, count n) {
    for (count y = 1; y < n - 1; ++y)
        for (count x = 0; x < n; x += 2) out[y * n + x] = 2 * in[x * n + y] + 1;
}

[[gnu::noinline]] void batch_by_kiln(float* out, const float* in, count n) {
    const kiln::shape extents(hidden(2), hidden(3), n, n);
    const kiln::window w(range(0, extents[0]), range(0, extents[1]), range(1, n - 1), range(1, n - 1));
    kiln::window_loop(
        w, [](auto, float& o, float i) { o = 2 * i + 1; }, kiln::view(out, extents), kiln::view(in, extents));
}

[[gnu::noinline]] void batch_by_hand(float* out, const float* in, count n) {
    const count images = hidden(2);
    const count channels = hidden(3);
    for (count b = 0; b < images; ++b)
        for (count c = 0; c < channels; ++c)
            for (count y = 1; y < n - 1; ++y) {
                const count row = ((b * channels + c) * n + y) * n;
                for (count x = 1; x < n - 1; ++x) out[row + x] = 2 * in[row + x] + 1;
            }
}

using loop = void (*)(float*, const float*, count);

double microseconds(loop f, float* out, const float* in, count n) {
    const int calls = n < 16 ? 500 : 10;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) f(out, in, n);
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
           calls;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// The two sides take turns on the same buffers, so that they meet the same cache and clock.
bool compare(const char* workload, loop by_kiln, loop by_hand, count n, std::size_t elements) {
    const bench::buffer<> in(elements, 1, -1, 1);
    const bench::buffer<> out(elements);
    std::vector<float> expected(elements);
    by_hand(expected.data(), in, hidden(n));
    by_kiln(out, in, hidden(n));
    const bool agree = std::equal(expected.begin(), expected.end(), out.data);

    std::vector<double> kiln_times;
    std::vector<double> hand_times;
    std::vector<double> ratios;
    for (int round = 0; round < 1000; ++round) {
        kiln_times.push_back(microseconds(by_kiln, out, in, hidden(n)));
        hand_times.push_back(microseconds(by_hand, out, in, hidden(n)));
        ratios.push_back(kiln_times.back() / hand_times.back());
    }
    std::printf("%s\t%.2f\t%.2f\t%.3f%s\n", workload, median(kiln_times), median(hand_times), median(ratios),
                agree ? "" : "\tWRONG");
    return agree;
}

}  // namespace

int main() {
    const bool agree[] = {compare("rank1", line_by_kiln, line_by_hand, 65536, 65536),
                          compare("rank2", plane_by_kiln, plane_by_hand, 258, 258 * 258),
                          compare("rank2_strided", strided_by_kiln, strided_by_hand, 258, 258 * 258),
                          compare("rank2_8x8", plane_by_kiln, plane_by_hand, 10, 10 * 10),
                          compare("rank4", batch_by_kiln, batch_by_hand, 98, 6 * 98 * 98)};
    return std::ranges::count(agree, false) == 0 ? 0 : 1;
}
