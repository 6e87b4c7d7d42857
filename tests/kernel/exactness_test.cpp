// Compiled results that a shortcut would spoil: fewer digits, a fused product, or an overflow on the way.
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "kernel/harness.hpp"

namespace {

using harness::numbers;
using harness::values;
using kiln::value;
using floats = std::vector<float>;

constexpr float inf = std::numeric_limits<float>::infinity();

}  // namespace

TEST_CASE("floats that are made from integers") {
    constexpr kiln::kernel timeline{[](value t, value dt, value milliseconds) {
        return std::tuple{t + iota(t, 0) * dt, t + (t >= 0) * 0.1, milliseconds / 1000};
    }};
    const auto [times, stepped, seconds] =
        timeline(numbers(100000), 0.1, std::vector<std::int64_t>(100000, 1700000030123));
    CHECK(times(99999) == 99999 * 0.1);
    CHECK(stepped(0) == 0.1);
    CHECK(seconds(0) == 1700000030.123);
}

TEST_CASE("a kernel on bytes computes in f32") {
    constexpr kiln::kernel soften{[](value x) {
        const value blurred = correlate(x, {1, 2, 1}, 0, kiln::border::edge) / 4.0;
        return kiln::saturate<std::uint8_t>(sqrt(resize(blurred, {7}, {0}) / 255.0) * 255);
    }};
    const std::string plan = soften.plan(kiln::spec<std::uint8_t>(kiln::shape(20))).explain();
    CHECK(harness::contains(plan, "f32"));
    CHECK_FALSE(harness::contains(plan, "f64"));
    CHECK_FALSE(harness::contains(plan, "where"));  // Its resize need not mind infinities.
}

TEST_CASE("equal products cancel") {
    constexpr kiln::kernel differences{[](value a, value b) {
        return std::tuple{sqrt(a * a - b * b), -(a * 0.7) + b * 0.7, a * 0.9 - flip(b * 0.9),
                          a * 1.1 - value(0.3F) * 1.1, (a + 1) * (a + 1) - pow(b + 1, 2)};
    }};
    const auto [root, negated, viewed, folded, power] = differences(floats(37, 0.3F), floats(37, 0.3F));
    for (const numbers& each : {values(root), values(negated), values(viewed), values(folded), values(power)})
        CHECK(each == numbers(37));

    constexpr kiln::kernel cooled_softmax{[](value x) {
        const value e = exp(x * 0.3 - amax(x) * 0.3);
        return e / sum(e);
    }};
    CHECK(values(cooled_softmax(floats{1e10F, 0})) == numbers{1, 0});
}

TEST_CASE("resize blends infinities and the largest numbers") {
    constexpr kiln::kernel stretch{[](value x, kiln::size n) { return resize(x, {n}, {0}); }};
    const numbers same = values(stretch(floats{1, NAN, 3, 4}, 4));
    CHECK((same[0] == 1 && std::isnan(same[1]) && same[2] == 3 && same[3] == 4));
    CHECK(values(stretch(floats{1, inf, inf, 2}, 8)) == numbers{1, inf, inf, inf, inf, inf, inf, 2});
    CHECK(
        harness::are_close(values(stretch(floats{-3e38F, 3e38F}, 4)), {-3e38, -1.5e38, 1.5e38, 3e38}, 1e32));
    CHECK(values(stretch(floats(3, -FLT_MAX), 101)) == numbers(101, -FLT_MAX));
    const float below = std::nextafter(FLT_MAX, 0.0F);
    CHECK(harness::are_close(values(stretch(floats{FLT_MAX, below, FLT_MAX}, 9973)), numbers(9973, FLT_MAX),
                             1e32));
}

TEST_CASE("correlate scales each tap before it adds") {
    constexpr kiln::kernel smooth{
        [](value x) { return correlate(x, {.25, .5, .25}, 0, kiln::border::edge); }};
    CHECK(values(smooth(floats(37, -FLT_MAX))) == numbers(37, -FLT_MAX));
}

TEMPLATE_TEST_CASE("an extreme with a constant keeps NaNs and the sign of zero", "", float, double) {
    constexpr kiln::kernel bounded{[](value x) {
        return std::tuple{maximum(x, 0.0),  maximum(-0.0, x), minimum(x, 0.0),
                          minimum(x, -0.0), clip(x, -1, inf), maximum(x, NAN)};
    }};
    const std::vector<TestType> x{NAN, -0.0, 0.0, -inf, inf};
    const auto [a, b, c, d, e, f] = bounded(x);
    const auto check = [](const auto& found, const std::vector<TestType>& expected) {
        for (int i = 0; i < 5; ++i) {
            CAPTURE(i, found(i), expected[i]);
            CHECK((std::isnan(expected[i])
                       ? std::isnan(found(i))
                       : found(i) == expected[i] && std::signbit(found(i)) == std::signbit(expected[i])));
        }
    };
    check(a, {NAN, 0.0, 0.0, 0.0, inf});
    check(b, {NAN, -0.0, 0.0, -0.0, inf});
    check(c, {NAN, -0.0, 0.0, -inf, 0.0});
    check(d, {NAN, -0.0, -0.0, -inf, -0.0});
    check(e, {NAN, -0.0, 0.0, -1, inf});
    check(f, {NAN, NAN, NAN, NAN, NAN});
}

TEST_CASE("a constant exponent gives the exact power where there is one") {
    static constexpr kiln::kernel powers{[](value x) {
        const value column = expand_dims(x, 1);
        return kiln::concat(
            {pow(column, kiln::arange(3)), pow(column, kiln::constant({7.0F, -1.5F})), pow(column, 0.25)}, 1);
    }};
    const std::vector<double> bases{16, 0.0625};
    CHECK(values(powers(bases)) ==
          numbers{1, 16, 256, 0x1p28, 0x1p-6, 2, 1, 0x1p-4, 0x1p-8, 0x1p-28, 64, 0.5});
}
