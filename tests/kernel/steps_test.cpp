// Loads that step, run backwards or keep a pixel's channels together, and values that are held narrow.
#include <array>
#include <cstdint>
#include <tuple>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::contains;
using harness::noise;
using kiln::border;
using kiln::index;
using kiln::shape;
using kiln::value;

TEST_CASE("steps and reversals are read in place, up to their borders") {
    static constexpr kiln::kernel thin{[](value x) {
        const value second = slice(correlate(x, {1, 2, 3}, 1, border::reflect), 1, 0, kiln::end, 2);
        const value third = slice(neighbor(x, 1, 2, border::constant(7)), 1, 1, kiln::end, 3);
        return std::tuple{second, third, neighbor(flip(x, 1), 0, -1, border::wrap)};
    }};
    for (const index width : {1, 2, 33, 64, 259, 1030}) {
        const auto x = noise<std::int16_t>(shape(3, width), -999, 999);
        check_with_interpreter(thin, 0, x);
    }
}

TEST_CASE("a product of one row can be sliced with a step") {
    constexpr kiln::kernel k{
        [](value a, value b, kiln::size first) { return slice(matmul(a, b), 0, first, kiln::end, 2); }};
    const float row[] = {1, 2};
    const kiln::tensor_of<float, 2> b{{3, 4}, {5, 6}};
    const kiln::view a(+row, shape(1_c, 2));
    CHECK(harness::values(k(a, b, 0)) == harness::numbers{13, 16});
    CHECK(k(a, b, 1).size() == 0);
}

TEST_CASE("many tiny planes have their own borders") {
    static constexpr kiln::kernel around{[](value x) {
        return neighbor(x, {0, -1, 1}, border::zero) + neighbor(x, {0, 1, -2}, border::reflect);
    }};
    for (const auto [planes, side] : {std::array<index, 2>{131, 4}, {9, 1}, {40, 7}, {5, 9}, {30, 14}})
        check_with_interpreter(around, 0, noise<float>(shape(planes, side, side), -99, 99));
}

TEST_CASE("a short period is continued far") {
    static constexpr kiln::kernel continued{[](value x) { return pad(x, 1, 13, 900, border::reflect); }};
    for (const index period : {1, 2, 5})
        check_with_interpreter(continued, 0, noise<int>(shape(2, period), -99, 99));
}

TEST_CASE("channels that are computed alike share a vector") {
    static constexpr kiln::kernel products{[](value a, value b) { return matmul(a, b); }};
    check_with_interpreter(products, 0, noise<float>(shape(37, 4_c, 4_c), -9, 9),
                           noise<float>(shape(37, 4_c, 4_c), -8, 8));

    static constexpr kiln::kernel mixed{[](value x, value y) {
        return flip(x, -1) * flip(y, -1) + x * kiln::constant({1.F, 2.F, 3.F, 4.F});
    }};
    check_with_interpreter(mixed, 0, noise<float>(shape(8_c, 8_c, 4_c), -9, 9),
                           noise<float>(shape(8_c, 4_c), -8, 8));
}

TEST_CASE("sums of bytes are stored in 16 bits, and positions are narrow within a block") {
    static constexpr kiln::kernel least_box{[](value x) {
        constexpr std::array<int, 7> ones{1, 1, 1, 1, 1, 1, 1};
        return argmin(correlate(correlate(x, ones, 2, border::edge), ones, 0, border::zero), 2);
    }};
    auto x = noise<std::uint8_t>(shape(4, 1, 70'000), 100, 255);
    for (index i = 0; i < 4; ++i) x(i, 0, 69'000) = x(i, 0, 69'001) = x(i, 0, 69'002) = x(i, 0, 69'003) = 0;
    check_with_interpreter(least_box, 0, x);
    CHECK(contains(least_box.plan(x).explain(), " i16(4, 1, 70000): a tile"));
}

TEST_CASE("upsampling by zeros is computed a phase at a time") {
    static constexpr kiln::kernel enlarge{[](value x) {
        const value twice = repeat(x, 2, 1), thrice = repeat(x, 3, 0);
        return std::tuple{
            correlate(where((iota(twice, 1) & 1) == 0, twice, 0), {1, 4, 6, 5, 2}, 1, border::reflect),
            correlate(where(iota(thrice, 0) % 3 == 1, thrice, 1), {1, 2, 3, 4}, 0, border::constant(9))};
    }};
    for (const index side : {1, 2, 45})
        check_with_interpreter(enlarge, 0, noise<float>(shape(side, side), -99, 99));
    CHECK(!contains(enlarge.plan(kiln::empty<float>(shape(9, 9))).explain(), "repeat"));
}

TEST_CASE("a total over all pairs needs memory for a few rows of them") {
    constexpr kiln::kernel closeness{[](value p) {
        const value d = expand_dims(p, 1) - p;
        return sum(exp(-sum(d * d, -1)));
    }};
    STATIC_REQUIRE(closeness.plan(kiln::spec<float>(shape(40'000, 3))).workspace_bytes() <= 768 * 1024);
}

TEST_CASE("a padded result is computed straight into its output, which may hold its source") {
    constexpr kiln::kernel framed{[](value x) {
        return pad(pad(x * x + 1, 1, 0, 3, border::constant(-7)), 0, 2, 1, border::constant(5));
    }};
    for (const index rows : {0, 1, 300})
        for (const index columns : {0, 1, 401})
            check_with_interpreter(framed, 0, noise<float>(shape(rows, columns), -9, 9));
    CHECK(framed.plan(kiln::spec<float>(shape(2000, 3000))).workspace_bytes() == 0);

    auto all = noise<float>(shape(9, 40), -9, 9);
    const auto corner = kiln::slice(kiln::slice(all, 0, 0, 6, 1), 1, 0, 37, 1);
    const auto expected = harness::interpreted(framed, corner);
    framed.into(all)(corner);
    harness::require_same(expected, harness::to_arrays(all), 0);
}

TEST_CASE("the margins of halves and of booleans hold their constant") {
    constexpr kiln::kernel framed{[](value x) {
        return std::tuple{pad(kiln::cast<kiln::f16>(x), 0, 1, 0, border::constant(1.5)),
                          pad(x > 2, 0, 0, 2, border::constant(true))};
    }};
    const auto [halves, flags] = framed(std::vector<float>{2, 3});
    CHECK(harness::values(halves) == harness::numbers{1.5, 2, 3});
    CHECK(harness::values(flags) == harness::numbers{0, 1, 1, 1});
}

}  // namespace
