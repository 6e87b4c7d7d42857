// A block with borders is staged whole if it is small, and else cut. The sizes lie on both sides of each
// choice.
#include <array>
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

constexpr std::array<std::array<index, 3>, 12> sizes{{{1, 1, 1},
                                                      {1, 2, 3},
                                                      {1, 8, 9},
                                                      {2, 40, 17},
                                                      {40, 3, 18},
                                                      {9, 9, 33},
                                                      {1, 61, 75},
                                                      {1, 70, 75},
                                                      {300, 5, 21},
                                                      {3, 2, 1500},
                                                      {2, 130, 301},
                                                      {1, 1, 6000}}};

template <class T, class Kernel>
void check_all_sizes(const Kernel& kernel) {
    for (const auto& [planes, rows, columns] : sizes) {
        CAPTURE(planes, rows, columns);
        check_with_interpreter(kernel, 0, noise<T>(shape(planes, rows, columns), 0, 255));
    }
}

TEST_CASE("stencils meet every border at every size") {
    check_all_sizes<int>(kiln::kernel{[](value x) {
        return correlate(correlate(x, {1, 2, 3, 4, 5}, 2, border::reflect), {1, 3, 7}, 1, border::wrap);
    }});
    check_all_sizes<u8>(kiln::kernel{[](value x) {
        return neighbor(x, 2, -9, border::edge) ^ neighbor(x, 2, 7, border::edge) ^
               neighbor(x, 1, 2, border::constant(9)) ^ neighbor(flip(x, 2), 2, 3, border::constant(5));
    }});
}

TEST_CASE("so do copies, which are staged straight into their output") {
    check_all_sizes<std::int16_t>(
        kiln::kernel{[](value x) { return pad(pad(x, 2, 5, 20, border::edge), 1, 70, 1, border::wrap); }});
    check_all_sizes<u8>(kiln::kernel{
        [](value x) { return pad(pad(x, 2, 41, 2, border::wrap), 1, 2, 3, border::constant(7)); }});
}

TEST_CASE("a short filter down the rows is computed within one along them") {
    constexpr kiln::kernel five{[](value x) {
        return correlate(correlate(x, {1, -2, 3, 5, 7}, 1, border::reflect), {2, 3, -5, 1, 4}, 2,
                         border::edge);
    }};
    CHECK(five.plan(kiln::spec<float>(shape(1, 2160, 3840))).workspace_bytes() == 0);
    check_all_sizes<float>(five);
    // A step would leave the lanes nothing to share.
    constexpr kiln::kernel halved{[](value x) {
        return slice(
            correlate(correlate(x, {1, 4, 6, 4, 1}, 0, border::edge), {1, 4, 6, 4, 1}, 1, border::edge), 1, 0,
            kiln::end, 2);
    }};
    CHECK(halved.plan(kiln::spec<float>(shape(2160, 3840))).workspace_bytes() > 0);
    // The taps lie unevenly, and one is out of a slide's reach.
    check_all_sizes<float>(kiln::kernel{[](value x) {
        const value down = correlate(x, {3, 1, -2}, 1, border::zero);
        return neighbor(down, 2, -1, border::wrap) + 2 * down + 3 * neighbor(down, 2, 2, border::wrap) +
               5 * neighbor(down, 2, 9, border::wrap) - x;
    }});
    for (index columns = 1; columns < 40; ++columns)
        check_with_interpreter(five, 0, noise<float>(shape(1, 11, columns), 0, 255));
}

TEST_CASE("planes with borders of their own are taken a run at a time") {
    check_all_sizes<int>(kiln::kernel{[](value x) {
        const value across = neighbor(x, 2, 1, border::wrap);
        return neighbor(across, 0, -3, border::reflect) + 2 * neighbor(across, 0, 4, border::edge) +
               4 * neighbor(x, 0, 2, border::constant(7)) + 8 * neighbor(x, 0, -1, border::wrap);
    }});
}

TEST_CASE("a row may end within a repeated element") {
    constexpr kiln::kernel k{[](value fine, value coarse) {
        const value spread = slice(repeat(repeat(coarse, 2, 0), 4, 1), 0, 0, fine.extent(0));
        return fine + slice(spread, 1, 0, fine.extent(1));
    }};
    for (const index columns : {1, 2, 7, 17, 35, 66, 127, 301, 5001})
        check_with_interpreter(k, 0, noise<int>(shape(5, columns), -99, 99),
                               noise<int>(shape(3, (columns + 3) / 4), -99, 99));
}

TEST_CASE("a plane that is all border may lie among those of a pattern") {
    constexpr kiln::kernel k{[](value x, value gains) {
        const value framed = pad(gains, 0, 1, 1, border::constant(3));
        return x * tile(framed, {x.extent(1) / 2, x.extent(2) / 3});
    }};
    for (const index n : {1, 9, 1900})
        check_with_interpreter(k, 0, noise<int>(shape(3, 18, 3 * n), -99, 99),
                               noise<int>(shape(1, 2, 3), -9, 9));
}

TEST_CASE("the channels of repeated pixels are read where they lie") {
    constexpr kiln::kernel k{[](value luma, value chroma) {
        const auto wide = [&](int c) { return repeat(repeat(select(chroma, 2, c), 2, 0), 2, 1); };
        return luma * 2.0F + wide(0) - wide(1) * 3.0F;
    }};
    for (const index columns : {1, 7, 16, 45, 700}) {
        CAPTURE(columns);
        const auto luma = noise<u8>(shape(10, 2 * columns), 0, 255);
        const auto chroma = noise<u8>(shape(5, 2 * columns, 2_c), 0, 255);
        check_with_interpreter(k, 0, luma, noise<u8>(shape(5, columns, 2_c), 0, 255));
        check_with_interpreter(k, 0, luma, kiln::slice(chroma, 1, 0, 2 * columns, 2));
    }
}

TEST_CASE("an edge's single column is read at any stride") {
    static constexpr kiln::kernel slopes{
        [](value x) { return kiln::concat({slice(x, 1, 1, 2) - slice(x, 1, 0, 1), diff(x, 1) * 2}, 1); }};
    for (const kiln::index rows : {1, 20, 300})
        check_with_interpreter(slopes, 0, noise<float>(kiln::shape(rows, 9), -99, 99));
}

TEST_CASE("a stored broadcast is read in one place along its axis, under a border too") {
    static constexpr kiln::kernel k{[](value x) {
        const value totals = broadcast_to(sum(x, 0, kiln::keepdims), {x.extent(0) - 1, x.extent(1)});
        return x + pad(totals, 0, 1, 0, border::zero);
    }};
    const std::vector<float> x{1, 2, 3, 4, 5, 6, 7, 8};
    const auto y = k(kiln::view(x.data(), shape(4, 2)));
    CHECK(std::vector(y.data(), y.data() + y.size()) == std::vector<float>{1, 2, 19, 24, 21, 26, 23, 28});
    check_with_interpreter(k, 0, noise<int>(shape(70, 45), -99, 99));
}

}  // namespace
