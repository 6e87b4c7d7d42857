// Compiled gathers and scatters, beside plain loops.
#include <algorithm>
#include <limits>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter, harness::noise, harness::numbers, harness::values;
using kiln::index, kiln::shape, kiln::value;

TEST_CASE("map_coordinates is one stage across the channels, and stores nothing") {
    constexpr kiln::kernel warp{[](value image, value y, value x) {
        return map_coordinates(image, {y, x}, kiln::interp::bilinear, kiln::border::constant(7));
    }};
    for (const index h : {0, 1, 9}) {
        const index w = 11;
        const auto image = noise<std::uint8_t>(shape(h, w, 3_c), 0, 255);
        const auto y = noise<float>(shape(5, 37), -8, 40, 0.25), x = noise<float>(shape(5, 37), -8, 48, 0.25);
        numbers expected;
        for (index i = 0; i < 3 * y.size(); ++i) {
            const double row = y.data()[i / 3], column = x.data()[i / 3];
            double total = 0;
            for (index r = -3; r < 14; ++r)
                for (index c = -3; c < 14; ++c) {
                    const bool is_inside = r >= 0 && r < h && c >= 0 && c < w;
                    total += std::max(0.0, 1 - std::abs(row - double(r))) *
                             std::max(0.0, 1 - std::abs(column - double(c))) *
                             (is_inside ? image(r, c, i % 3) : 7);
                }
            expected.push_back(total);
        }
        CHECK(values(warp(image, y, x)) == expected);
        CHECK(harness::contains(warp.plan(image, y, x).explain(), "workspace: 0 bytes"));
    }
}

TEST_CASE("neighbouring bytes are looked up together, at and past both ends of a table") {
    constexpr kiln::kernel sampled{[](kiln::value image, kiln::value p) {
        return map_coordinates(image, {p / 4, flip(p, 0) / 2}, kiln::interp::bilinear, kiln::border::edge);
    }};
    constexpr kiln::kernel stepped{[](kiln::value table, kiln::value i) {
        return std::tuple{take(table, i, 0, kiln::border::edge), take(table, i + 1, 0, kiln::border::edge)};
    }};
    auto indices = noise<int>(kiln::shape(70), -3, 303);
    indices(0) = -1, indices(1) = 299, indices(2) = std::numeric_limits<int>::min();
    indices(69) = std::numeric_limits<int>::max();
    for (const kiln::index n : {1, 2, 3, 300}) {
        check_with_interpreter(stepped, 0, noise<std::int8_t>(kiln::shape(n), -128, 127), indices);
        for (const kiln::index rows : {1, 9})
            check_with_interpreter(sampled, 0, noise<std::uint8_t>(kiln::shape(rows, n), 0, 255),
                                   noise<float>(kiln::shape(70), -9, 40));
    }
}

TEST_CASE("searchsorted agrees with lower_bound at every length") {
    constexpr kiln::kernel search{[](value sorted, value x) { return searchsorted(sorted, x); }};
    const auto x = noise<float>(shape(77), -2, 42);
    for (index n = 0; n < 70; ++n) {
        auto sorted = noise<float>(shape(n), 0, 40);
        std::sort(sorted.data(), sorted.data() + n);
        numbers expected;
        for (const double each : values(x))
            expected.push_back(
                double(std::lower_bound(sorted.data(), sorted.data() + n, each) - sorted.data()));
        CHECK(values(search(sorted, x)) == expected);
    }
}

TEST_CASE("a histogram counts every byte, and names a bin that it lacks") {
    constexpr kiln::kernel count{[](value x, kiln::size n) { return bincount(x, n); }};
    for (const index columns : {0, 1, 5, 1001}) {
        const auto x = noise<std::uint8_t>(shape(303, columns), 0, 200);
        for (const index bins : {201, 256, 2000}) {
            numbers expected(bins);
            for (const double each : values(x)) ++expected[std::size_t(each)];
            CHECK(values(count(x, bins)) == expected);
        }
    }
    const auto high = noise<std::uint8_t>(shape(1, 1), 200, 200);
    CHECK(harness::error_of([&] { count(high, 200); }) ==
          "bincount: index 200 is outside an axis of extent 200");
}

TEST_CASE("scatters take rows of any length, on a middle axis") {
    constexpr kiln::kernel both{[](value base, value i, value x) {
        return std::tuple{scatter(base, i, x, 1), scatter_add(base, i, x, 1)};
    }};
    for (const index row : {0, 1, 3, 23})
        for (const index count : {0, 4, 5000}) {
            const auto base = noise<float>(shape(2, 7, row), -9, 9),
                       x = noise<float>(shape(2, count, row), -99, 99);
            const auto i = noise<int>(shape(count), -7, 6);
            numbers last = values(base), sums = last;
            for (index at = 0; at < x.size(); ++at) {
                const index to =
                    (at / row / count * 7 + (i.data()[at / row % count] + 7) % 7) * row + at % row;
                last[to] = x.data()[at], sums[to] += x.data()[at];
            }
            const auto [written, added] = both(base, i, x);
            CHECK(values(written) == last);
            CHECK(values(added) == sums);
        }
}

}  // namespace
