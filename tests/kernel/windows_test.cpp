// Reductions over sliding windows, rows that are looked up, and integers that are computed narrow.
#include <cstdint>
#include <tuple>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::contains;
using harness::noise;
using kiln::shape;
using kiln::value;

TEST_CASE("a wide box filter and a dilation are stencils in one sweep") {
    constexpr kiln::kernel box{[](value x) {
        const value total = sum(windows(windows(x, 0, 7), 1, 27), {2, 3});
        return std::tuple{kiln::cast<std::uint8_t>(floor_divide(total, 7 * 27)),
                          amax(windows(slice(x, 0, 6), 1, 27), -1)};
    }};
    check_with_interpreter(box, 0, noise<std::uint8_t>(shape(21, 150), 0, 255));
    check_with_interpreter(box, 0, noise<std::uint8_t>(shape(7, 27), 255, 255));
    const auto plan = box.plan(kiln::spec<std::uint8_t>(shape(2000, 3000)));
    CHECK(plan.sweeps() == 1);
    CHECK(plan.workspace_bytes() < 512 * 1024);
}

TEST_CASE("windows of a run-time length slide over tiles") {
    constexpr kiln::kernel erode{[](value x, kiln::size k) {
        for (const int axis : {1, 0})
            x = amin(windows(pad(x, axis, k / 2, k / 2, kiln::border::edge), axis, k), -1);
        return x;
    }};
    check_with_interpreter(erode, 0, noise<std::uint8_t>(shape(300, 200), 0, 255), 5);
    CHECK(erode.plan(kiln::spec<std::uint8_t>(shape(2000, 3000)), 15).workspace_bytes() < 512 * 1024);
}

TEST_CASE("rows of a table are read where they lie") {
    constexpr kiln::kernel bags{[](value table, value ids) { return sum(take(table, ids, 0), 1); }};
    auto table = noise<float>(shape(50, 90), -9, 9);
    const auto ids = noise<int>(shape(13, 5), -50, 49);
    const auto every = [&](kiln::index step) {
        return kiln::view(table.data(), shape(50, 90 / step), kiln::strides(90, step));
    };
    check_with_interpreter(bags, 0, every(1), ids);
    check_with_interpreter(bags, 0, every(2), ids);
    CHECK(bags.plan(table, kiln::spec<int>(shape(100'000, 5))).workspace_bytes() < 1024);
    CHECK(contains(harness::error_of([&] { bags(every(1), noise<int>(shape(2, 5), 50, 50)); }), "50"));
}

TEST_CASE("positions are computed in 32 bits only where they fit") {
    constexpr kiln::kernel ramp{[](value x, kiln::size first) {
        return x + kiln::cast<float>(floor_divide((iota(x, 1) + first) * 1000 - iota(x, 0), 3));
    }};
    const auto x = noise<float>(shape(3, 70), -9, 9);
    for (const kiln::index first : {-5LL, 1LL << 20, 3LL << 20, -3LL << 20, 1LL << 40})
        check_with_interpreter(ramp, 0, x, first);
    constexpr kiln::kernel best{[](value y) { return argmax(y); }};
    for (const kiln::index n : {50, 40'000})
        check_with_interpreter(best, 0, noise<float>(shape(3, n), -90'000, 90'000));
}

TEST_CASE("running sums of integers go along the lanes, and any divisor is vectorised") {
    constexpr kiln::kernel running{[](value x, value y) {
        return std::tuple{kiln::cast<int>(cumsum(x, 1)), floor_divide(y, kiln::cast<int>(x) * x * x),
                          x % (x >> 7)};
    }};
    for (const kiln::index n : {1, 16, 37})
        check_with_interpreter(running, 0, noise<std::int16_t>(shape(9, n), -32768, 32767),
                               noise<int>(shape(9, n), -32768, 32767, 65535));
}

TEST_CASE("running sums of integers along the rows and down them are one sweep") {
    constexpr kiln::kernel areas{[](value x) { return kiln::cast<int>(cumsum(cumsum(x, -2), -1)); }};
    const auto x = noise<std::uint8_t>(shape(2, 37, 37), 0, 255);
    for (const kiln::index n : {0, 1, 16, 37}) {
        check_with_interpreter(areas, 0, kiln::slice(x, 2, 0, n, 1));
        check_with_interpreter(areas, 0, kiln::slice(x, 1, 0, n, 1));
    }
    check_with_interpreter(areas, 0, kiln::transpose(x));
    CHECK(areas.plan(x).sweeps() == 1);
    CHECK(areas.plan(x).workspace_bytes() == 0);

    kiln::tensor_of<int, 2> ones{{1, 1, 1}, {1, 1, 1}, {1, 1, 2}}, turned(shape(3, 3));
    areas.into(kiln::transpose(turned))(ones);
    areas.into(ones)(ones);
    CHECK(ones(1, 2) == 6);
    CHECK(ones(2, 2) == 10);
    CHECK(turned(2, 1) == 6);
}

}  // namespace
