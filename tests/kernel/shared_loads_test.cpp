// Loads that several terms, rows or channels share, and work that is left out. The inputs are whole numbers,
// so every order of the terms gives the interpreter's result.
#include <cstdint>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::border;
using kiln::index;
using kiln::shape;
using kiln::value;
using u8 = std::uint8_t;

TEST_CASE("a filter takes each of its taps once, however many there are") {
    constexpr kiln::kernel filter{[](value x, value taps) { return correlate(x, taps, 0, border::valid); }};
    const auto x = noise<float>(shape(700), -9, 9);
    for (const index step : {1, 2, -1})
        for (const index taps : {1, 4, 5, 8, 9, 16, 17, 31, 32, 33, 48, 49, 64, 65, 150}) {
            CAPTURE(step, taps);
            check_with_interpreter(filter, 0, kiln::slice(x, 0, step < 0 ? 699 : 0, kiln::end, step),
                                   noise<float>(shape(taps), 1, 7));
        }
    check_with_interpreter(filter, 0, noise<float>(shape(99, 2_c), -9, 9), noise<float>(shape(20), 1, 7));
}

TEST_CASE("a reduction under a step is computed only where it is read") {
    constexpr kiln::kernel decimate{
        [](value x, value taps) { return slice(correlate(x, taps, 1, border::valid), 1, 3, kiln::end, 8); }};
    constexpr kiln::kernel some_rows{[](value x) { return slice(amax(x, 0), 0, -1, kiln::end, -2); }};
    const auto taps = noise<float>(shape(11), 1, 7);
    for (const index n : {11, 14, 15, 200})
        check_with_interpreter(decimate, 0, noise<float>(shape(3, n), -9, 9), taps);
    CHECK(decimate.plan(noise<float>(shape(3, 200), -9, 9), taps).workspace_bytes() == 0);
    check_with_interpreter(some_rows, 0, noise<int>(shape(5, 7, 9), -99, 99));
}

TEST_CASE("slices whose stops may count from the end are taps, and still broadcast as NumPy's do") {
    constexpr kiln::kernel filter{[](value x) {
        value total = 0;
        for (int i = 0; i < 4; ++i) total += (i + 1) * slice(x, 0, i, x.extent(0) - 3 + i);
        return total;
    }};
    constexpr kiln::kernel unlike{[](value x) { return slice(x, 0, 0, x.extent(0) - 2) + slice(x, 0, 1); }};
    const auto x = noise<int>(shape(70), -99, 99);
    CHECK(contains(filter.plan(x).explain(), "stencil %0 ->"));
    for (const index n : {0, 1, 2, 3, 4, 70})
        check_with_interpreter(filter, 0, noise<int>(shape(n), -99, 99));
    const auto three = noise<int>(shape(3), 1, 99);
    CHECK(values(unlike(three)) == numbers{1.0 * three(0) + three(1), 1.0 * three(0) + three(2)});
}

TEST_CASE("a sum over a stencil with borders reads a tile of it") {
    constexpr kiln::kernel edges{[](value x) { return sum(abs(correlate(x, {-1, 0, 1}, 1, border::edge))); }};
    const auto x = noise<u8>(shape(400, 401), 0, 255);
    check_with_interpreter(edges, 0, x);
    CHECK(contains(edges.plan(x).explain(), "stencil %0 ->"));
    CHECK(edges.plan(kiln::spec<u8>(shape(4000, 4000))).workspace_bytes() < 1 << 20);
}

TEST_CASE("one long sum reads what lies between its borders in place") {
    constexpr kiln::kernel changes{[](value x) { return sum(abs(x - roll(x, 700, 0))); }};
    for (const index n : {1, 700, 701, 9000})
        check_with_interpreter(changes, 0, noise<int>(shape(n), -99, 99));
}

TEST_CASE("a separable filter of integers is one stage in either order, unless its passes do not commute") {
    constexpr kiln::kernel slope{[](value x) {
        return correlate(correlate(x, {1, 4, 6, 4, 1}, 0, border::reflect) * 3, {-1, 0, 3}, 1, border::zero);
    }};
    constexpr kiln::kernel framed{[](value x) {
        return correlate(correlate(x, {1, 4, 6, 4, 1}, 0, border::edge), {1, 2, 3}, 1, border::constant(5));
    }};
    for (const index rows : {1, 19}) {
        const auto x = noise<int>(shape(rows, 35), -99, 99);
        check_with_interpreter(slope, 0, x);
        check_with_interpreter(framed, 0, x);
        CHECK(slope.plan(x).workspace_bytes() == 0);
    }
}

TEST_CASE("records are gathered, and planes are cut out of a padded image") {
    constexpr kiln::kernel moved{[](value points, value frames, value at) {
        return sum(take(frames, at, 0, border::edge) * expand_dims(points, 1), 2);
    }};
    constexpr kiln::kernel boxed{
        [](value x, kiln::size bars) { return transpose(pad(x, 0, bars, 3, border::reflect), {2, 0, 1}); }};
    check_with_interpreter(moved, 0, noise<float>(shape(70, 3_c), -9, 9),
                           noise<float>(shape(5, 3_c, 3_c), -9, 9), noise<int>(shape(70), -1, 5));
    for (const index rows : {2, 40})
        check_with_interpreter(boxed, 0, noise<u8>(shape(rows, 21, 3), 0, 255), 50);
}

TEST_CASE("a pixel's channels share one number, and so does a row of pixels") {
    constexpr kiln::kernel masked{[](value x, value weights) { return x * weights + 1; }};
    constexpr kiln::kernel faded{
        [](value x, value gains) { return neighbor(x, 0, 1, border::wrap) * gains - x; }};
    for (const index width : {1, 15, 16, 83}) {
        CAPTURE(width);
        const auto rgb = noise<u8>(shape(4, width, 3_c), 0, 255);
        check_with_interpreter(masked, 0, noise<float>(rgb.shape(), -9, 9),
                               noise<float>(shape(4, width, 1_c), 0, 9));
        check_with_interpreter(masked, 0, noise<u8>(shape(width, 4_c), 0, 9),
                               noise<u8>(shape(width, 1_c), 0, 9));
        for (const index rows : {1, 4})
            check_with_interpreter(faded, 0, rgb, noise<float>(shape(rows, 1_c, 1_c), -9, 9));
    }
}

TEST_CASE("taps along an outer axis share their planes, whether or not the inner axes are one") {
    constexpr kiln::kernel smooth{[](value x) { return correlate(x, {1, 4, 6, 4, 1}, 0, border::edge); }};
    for (const index planes : {1, 4, 11}) {
        const auto x = noise<int>(shape(planes, 6, 37), -99, 99);
        for (const index columns : {1, 20, 37})
            check_with_interpreter(smooth, 0, kiln::slice(x, 2, 0, columns, 1));
    }
}

TEST_CASE("taps of bytes and of 16 bits are cut from loads that they share") {
    constexpr kiln::kernel reach{[](value x) {
        value most = x;
        for (const int by : {-5, -4, -1, 2, 3, 6}) most = maximum(most, neighbor(x, 1, by, border::zero));
        return most;
    }};
    for (const index columns : {7, 139, 140, 333}) {
        check_with_interpreter(reach, 0, noise<u8>(shape(3, columns), 0, 255));
        check_with_interpreter(reach, 0, noise<std::int16_t>(shape(3, columns), -999, 999));
    }
}

TEST_CASE("a stencil's loads may share an address, in either direction and on planes or pixels") {
    constexpr kiln::kernel on_pixels{[](value x, value w) { return conv2d(x, w, {.groups = 20}); }};
    constexpr kiln::kernel on_planes{
        [](value x, value w) { return conv2d(x, w, {.pad = 1, .groups = 2, .layout = kiln::layout::nchw}); }};
    const auto weights = noise<float>(shape(3_c, 3_c, 1_c, 20_c), -8, 9);
    const auto turned =
        kiln::view(weights.data() + 160, weights.shape(), kiln::strides(-60_c, -20_c, 20_c, 1_c));
    for (const index side : {3, 4, 11}) {
        const auto x = noise<float>(shape(2, side, side + 1, 20_c), -9, 9);
        check_with_interpreter(on_pixels, 0, x, turned);
        check_with_interpreter(on_planes, 0, noise<float>(shape(2, 2_c, side, 37), -9, 9),
                               noise<float>(shape(2_c, 1_c, 3_c, 3_c), -8, 9));
    }
}

TEST_CASE("a stencil's constant pitch holds where its rows are taken by phase, or are few") {
    constexpr kiln::kernel with_repeats{[](value x, value y) { return diff(x, 1) + repeat(y, 2, 0); }};
    constexpr kiln::kernel depthwise{[](value x, value w) { return conv2d(x, w, {.groups = 32}); }};
    check_with_interpreter(with_repeats, 0, noise<float>(shape(40_c, 71_c), -9, 9),
                           noise<float>(shape(20_c, 70_c), -8, 9));
    for (const index side : {3, 4, 7})
        check_with_interpreter(depthwise, 0, noise<float>(shape(1, side, side, 32_c), -9, 9),
                               noise<float>(shape(3_c, 3_c, 1_c, 32_c), -8, 9));
}

TEST_CASE("loads along an axis that is broadcast lie no distance apart") {
    constexpr kiln::kernel stencil{[](value x, value planes) {
        const value both = x * planes;
        return diff(diff(both, 0), 1);
    }};
    for (const index count : {1, 3}) {
        const auto x = noise<float>(shape(3, 9, 40_c), -9, 9);
        const auto planes = noise<float>(shape(count, 9_c, 40_c), -8, 9);
        check_with_interpreter(stencil, 0, x, planes);
        check_with_interpreter(stencil, 0, x, noise<float>(shape(1_c, 9_c, 40_c), -8, 9));
        check_with_interpreter(stencil, 0, x, noise<float>(shape(count, 1_c, 40_c), -8, 9));
        check_with_interpreter(stencil, 0, x, noise<float>(shape(count, 1_c, 1_c), -8, 9));
    }
}

}  // namespace
