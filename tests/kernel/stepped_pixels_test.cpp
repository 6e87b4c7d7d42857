// Pixels that are read backwards or with a step, and the resizes whose ratio is known.
#include <algorithm>
#include <limits>

#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::noise;
using harness::numbers;
using harness::values;
using kiln::index;
using kiln::interp;
using kiln::shape;
using kiln::value;
using u8 = std::uint8_t;

constexpr index widths[] = {1, 2, 3, 7, 15, 16, 17, 31, 33, 64, 65, 127, 131, 300};

template <int Step>
constexpr kiln::kernel every{[](value p) { return slice(p, 0, Step < 0 ? -1 : 0, kiln::end, Step); }};

/// The source lies against each end of its pages in turn, and ends with a pixel that is read.
template <class T, int Step, class Channels>
void check_every(Channels channels) {
    static const support::guarded_memory memory(1 << 16);
    for (const index taken : widths) {
        const index w = (taken - 1) * std::abs(Step) + 1;
        for (T* const data : {memory.first<T>(), memory.last<T>(w * channels)}) {
            const kiln::view from(data, shape(w, channels));
            for (index i = 0; i < from.size(); ++i) data[i] = static_cast<T>(i * 7 % 251);
            CAPTURE(taken, Step);
            CHECK(values(every<Step>(from)) ==
                  values(kiln::slice(from, 0, Step < 0 ? w - 1 : 0, kiln::end, Step)));
        }
    }
}

TEST_CASE("a load steps over pixels, or back through them, and touches nothing outside") {
    check_every<u8, -1>(3_c);
    check_every<u8, 2>(3_c);
    check_every<u8, 3>(4_c);
    check_every<std::int16_t, -1>(2_c);
    check_every<float, -1>(3_c);
    check_every<float, 4>(3_c);
    check_every<double, 2>(2_c);
}

TEST_CASE("stepped pixels may be parted, widened, filtered or reordered") {
    constexpr kiln::kernel grey{[](value p) {
        return sum((slice(p, 1, 0, kiln::end, 2) - slice(flip(p, 1), 1, 0, (p.extent(1) + 1) / 2)) *
                       kiln::constant({1, 2, 4}),
                   -1);
    }};
    constexpr kiln::kernel smaller{
        [](value p) { return slice(correlate(p, {1, 2, 1}, 1, kiln::border::reflect), 1, 0, kiln::end, 2); }};
    constexpr kiln::kernel mirrored_bgr{[](value p) { return flip(slice(p, 2, 0, 3), {1, 2}) * 0.5F; }};
    for (const index w : widths) {
        check_with_interpreter(grey, 0, noise<u8>(shape(3, w, 3_c), 0, 255));
        check_with_interpreter(smaller, 0, noise<u8>(shape(3, w, 3_c), 0, 255));
        check_with_interpreter(mirrored_bgr, 0, noise<u8>(shape(3, w, 4_c), 0, 255));
    }
}

TEST_CASE("stepped pixels may be transposed, be planes, or lie among other channels") {
    constexpr kiln::kernel both{[](value p) { return std::tuple{flip(p, 1), slice(p, 1, 1, kiln::end, 2)}; }};
    constexpr kiln::kernel turned{[](value p) { return flip(transpose(p, {1, 0, 2}), 1); }};
    for (const index w : widths) {
        const index h = 35;
        const auto all = noise<u8>(shape(h, w, 4_c), 0, 255);
        for (const auto& strides :
             {kiln::strides(4 * w, index{4}, index{1}), kiln::strides(index{3}, 3 * h, index{1}),
              kiln::strides(w, index{1}, h * w), kiln::strides(3 * w, index{0}, index{1})})
            check_with_interpreter(both, 0, kiln::view(all.data(), shape(h, w, 3_c), strides));
        check_with_interpreter(turned, 0, all);
    }
}

TEST_CASE("a transpose may leave pixels a step apart, as when channels become space") {
    constexpr kiln::kernel spread{[](value p) { return transpose(p, {0, 2, 1, 3}); }};
    for (const index w : widths) {
        check_with_interpreter(spread, 0, noise<float>(shape(3, w, 2_c, 2_c), -99, 99));
        const auto bytes = noise<u8>(shape(3, w, 4_c, 3_c), 0, 255);
        check_with_interpreter(spread, 0, bytes);
        check_with_interpreter(spread, 0, kiln::flip(bytes, 1));
    }
}

/// The documented rule, on the middle axis of `(rows, n, channels)`.
template <class Array>
numbers resized(const Array& x, index count, interp method) {
    const index n = x.extent(1);
    numbers all;
    for (index y = 0; y < x.extent(0); ++y)
        for (index i = 0; i < count; ++i)
            for (index c = 0; c < x.extent(2); ++c) {
                const auto at = [&](double j) {
                    return x(y, std::clamp(static_cast<index>(j), index{0}, n - 1), c);
                };
                const double centre = static_cast<double>((2 * i + 1) * n) / static_cast<double>(2 * count);
                const double lower = std::floor(centre - 0.5), share = centre - 0.5 - lower;
                all.push_back(method == interp::nearest ? at(centre)
                              : share == 0              ? at(lower)
                                                        : at(lower) * (1 - share) + at(lower + 1) * share);
            }
    return all;
}

template <interp Method>
constexpr kiln::kernel halve{[](value x) { return resize(x, {x.extent(1) / 2}, {1}, Method); }};

template <interp Method, int Count>
constexpr kiln::kernel sized{[](value x) { return resize(x, {Count}, {1}, Method); }};

template <interp Method>
void check_halved(const auto& x) {
    CAPTURE(x.extent(1));
    CHECK(harness::are_close(values(halve<Method>(x)), resized(x, x.extent(1) / 2, Method), 1e-4));
}

TEST_CASE("half of an odd extent is resized as any other") {
    for (index n = 0; n < 140; n += n < 12 ? 1 : 21) {
        check_halved<interp::bilinear>(noise<u8>(shape(2, n, 3_c), 0, 255));
        check_halved<interp::bilinear>(noise<float>(shape(2, n, 5), -99, 99));
        check_halved<interp::nearest>(noise<u8>(shape(2, n, 3), 0, 255));
    }
    check_halved<interp::bilinear>(noise<double>(shape(2, 11_c, 1_c), -99, 99));
}

TEST_CASE("a whole ratio of constant extents is resized as any other") {
    const auto x = noise<float>(shape(2, 60_c, 3_c), -99, 99);
    CHECK(values(sized<interp::bilinear, 30>(x)) == resized(x, 30, interp::bilinear));
    CHECK(values(sized<interp::bilinear, 20>(x)) == resized(x, 20, interp::bilinear));
    CHECK(values(sized<interp::bilinear, 10>(x)) == resized(x, 10, interp::bilinear));
    CHECK(values(sized<interp::nearest, 15>(x)) == resized(x, 15, interp::nearest));
    CHECK(values(sized<interp::nearest, 12>(x)) == resized(x, 12, interp::nearest));
}

TEST_CASE("a few results for each element are resized as any others") {
    constexpr kiln::kernel doubled{[](value x) { return resize(x, {2 * x.extent(1)}, {1}); }};
    constexpr kiln::kernel tripled{
        [](value x) { return resize(x, {x.extent(1) * 3}, {1}, interp::nearest); }};
    for (const index n : {0, 1, 2, 17, 70}) {
        const auto x = noise<u8>(shape(2, n, 3_c), 0, 255);
        CHECK(values(doubled(x)) == resized(x, 2 * n, interp::bilinear));
        CHECK(values(tripled(x)) == resized(x, 3 * n, interp::nearest));
    }
    const auto x = noise<float>(shape(2, 5_c, 7), -99, 99);
    CHECK(harness::are_close(values(sized<interp::bilinear, 15>(x)), resized(x, 15, interp::bilinear), 1e-4));
    CHECK(values(sized<interp::bilinear, 20>(x)) == resized(x, 20, interp::bilinear));
}

TEST_CASE("rows are enlarged as columns are, a tile at a time") {
    constexpr kiln::kernel both{
        [](value x) { return resize(x, {3 * x.extent(0), 4 * x.extent(1)}, {0, 1}) + 1; }};
    constexpr kiln::kernel any_size{
        [](value x, kiln::size h, kiln::size w) { return resize(x, {h, w}, {0, 1}) + 1; }};
    constexpr kiln::kernel rows{[](value x) { return resize(x, {2 * x.extent(0)}, {0}) + 1; }};
    for (const index h : {1, 2, 9}) {
        const auto x = noise<u8>(shape(h, 21, 3), 0, 255);
        CHECK(harness::are_close(values(both(x)), values(any_size(x, 3 * h, 84)), 1e-4));
        CHECK(values(rows(x)) == values(any_size(x, 2 * h, 21)));
    }
    const auto large = kiln::spec<u8>(shape(1000, 1000, 3));
    CHECK(both.plan(large).workspace_bytes() < 1 << 20);
    CHECK(rows.plan(large).workspace_bytes() < 1 << 20);
}

TEST_CASE("an element with no share in a half has no effect") {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    const float three[] = {nan, 5, nan}, four[] = {1, 3, nan, 0};
    const auto half_of = [](const float* data, index n) {
        return values(halve<interp::bilinear>(kiln::view(data, shape(1, n, 1))));
    };
    CHECK(half_of(three, 3) == numbers{5});
    CHECK(half_of(four, 4).front() == 2);
}

}  // namespace
