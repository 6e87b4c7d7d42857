#include <algorithm>
#include <cstdint>
#include <sstream>
#include <vector>

#include "kiln/window/pieces.hpp"
#include "support/test.hpp"
#include "window/oracle.hpp"

using namespace kiln::literals;
using kiln::range;
using kiln::window;
using oracle::point;
using oracle::points;
using oracle::points_of;
using oracle::values_of;

namespace {

constexpr point extents = {5, 9, 14};

void append(points& all, const points& more) { all.insert(all.end(), more.begin(), more.end()); }

points sorted(points all) {
    std::sort(all.begin(), all.end());
    return all;
}

template <class Predicate>
points only(points all, Predicate keep) {
    std::erase_if(all, [&](const point& p) { return !keep(p); });
    return all;
}

constexpr int count_pieces() {
    const window w(range(0, 5), range(0, 7));
    int pieces = 0;
    kiln::for_each_tile(w, {2, 4}, [&](auto) { pieces += 1; });
    kiln::for_each_slice(w, 1, [&](auto) { pieces += 10; });
    kiln::for_each_border(w, kiln::shape(5, 7), {1, 1}, [&](auto) { pieces += 100; });
    return pieces;
}
static_assert(count_pieces() == 6 + 50 + 400);

}  // namespace

TEST_CASE("the algebra works in constant expressions") {
    // [algebra]
    constexpr window w(range(0, 10), range(0, 8, 2));
    static_assert(w.size() == 40 && w.count(1) == 4);
    static_assert(w.shift(0, 5)[0] == range(5, 15));
    static_assert(w.grow(1, 1, 0)[1] == range(-2, 8, 2));
    static_assert(w.scale(0, 3)[0] == range(0, 30, 3));
    static_assert(w.split(0, 1, 3)[0] == range(4, 7));
    static_assert(w.intersect(window(range(8, 20), range(0, 8, 3))) == window(range(8, 10), range(0, 8, 6)));
    // [/algebra]
    STATIC_REQUIRE(w.shrink(-1, 1, 1)[1] == range(2, 5, 2));
    STATIC_REQUIRE((w.fits(kiln::shape(10, 7)) && !w.fits(kiln::shape(10, 6))));
    STATIC_REQUIRE(kiln::interior(w, kiln::shape(10, 8), {1, 1}) == window(range(1, 9), range(2, 7, 2)));
    STATIC_REQUIRE(window<>().size() == 1);
    STATIC_REQUIRE(sizeof(range(0_c, 7, 2_c)) == sizeof(kiln::index));

    std::ostringstream text;
    text << w;
    CHECK(text.str() == "window(range(0, 10, 1), range(0, 8, 2))");
}

TEST_CASE("intersect keeps the common points, for every pair of short ranges") {
    std::vector<range<>> ranges;
    for (const int start : {-7, -1, 0, 2, 13})
        for (const int stop : {-9, 0, 3, 14, 25})
            for (const int step : {-6, -4, -3, -1, 1, 2, 3, 4, 6, 40}) ranges.emplace_back(start, stop, step);
    int wrong = 0;
    for (const auto& a : ranges) {
        wrong += a.size() != std::ssize(values_of(a));
        for (const auto& b : ranges) {
            auto common = values_of(a);
            const auto others = values_of(b);
            wrong += (a == b) != (common == others);
            std::erase_if(common, [&](auto i) { return std::count(others.begin(), others.end(), i) == 0; });
            wrong += values_of(window(a).intersect(window(b))[0]) != common;
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("shift, scale, grow, shrink and fits agree with the points") {
    oracle::dice dice(1);
    for (int trial = 0; trial < 500; ++trial) {
        const auto w = dice.window_in(extents);
        const auto axis = dice.between(0, 2);
        const auto n = dice.between(1, 3) * (trial % 2 == 0 ? 1 : -1);
        CAPTURE(w, axis, n);
        const points all = points_of(w);
        REQUIRE(w.size() == std::ssize(all));

        points shifted = all;
        points scaled = all;
        for (point& p : shifted) p[axis] += n;
        for (point& p : scaled) p[axis] *= n;
        REQUIRE(points_of(w.shift(axis, n)) == shifted);
        REQUIRE(points_of(w.scale(axis - 3, n)) == scaled);
        const auto is_outside = [&](const point& p) { return p[axis] < 0 || p[axis] >= extents[axis]; };
        REQUIRE(w.shift(axis, n).fits(kiln::shape(5, 9_c, 14)) == only(shifted, is_outside).empty());

        auto values = values_of(w[axis]);
        if (values.empty()) continue;
        const auto step = w[axis].step();
        auto grown = values;
        grown.insert(grown.begin(), values.front() - step);
        grown.insert(grown.end(), {values.back() + step, values.back() + 2 * step});
        REQUIRE(values_of(w.grow(axis, 1, 2)[axis]) == grown);
        values.erase(values.begin());
        values.resize(values.size() < 2 ? 0 : values.size() - 2);
        REQUIRE(values_of(w.shrink(axis, 1, 2)[axis]) == values);
    }
}

TEST_CASE("splits are balanced, and hold each point once") {
    oracle::dice dice(2);
    for (int trial = 0; trial < 500; ++trial) {
        const auto w = dice.window_in(extents);
        const auto axis = dice.between(0, 2);
        const auto parts = dice.between(1, 9);
        CAPTURE(w, axis, parts);
        std::vector<kiln::index> values;
        points all;
        for (int part = 0; part < parts; ++part) {
            const auto piece = w.split(axis, part, parts);
            const auto extra = piece.count(axis) - w.count(axis) / parts;
            REQUIRE((extra == 0 || extra == 1));
            for (const auto i : values_of(piece[axis])) values.push_back(i);
            append(all, points_of(piece));
        }
        REQUIRE(values == values_of(w[axis]));
        REQUIRE(sorted(all) == sorted(points_of(w)));
    }
}

TEST_CASE("tiles and slices hold each point once") {
    oracle::dice dice(3);
    for (int trial = 0; trial < 300; ++trial) {
        const auto w = dice.window_in(extents);
        const point sizes = {dice.between(1, 3), dice.between(1, 5), dice.between(1, 20)};
        CAPTURE(w, sizes);
        points all;
        kiln::index tiles = 0;
        kiln::for_each_tile(w, sizes, [&](const auto& tile) {
            ++tiles;
            for (int axis = 0; axis < 3; ++axis) REQUIRE(tile.count(axis) <= sizes[axis]);
            append(all, points_of(tile));
        });
        REQUIRE(sorted(all) == sorted(points_of(w)));
        const auto across = [&](int axis) { return (w.count(axis) + sizes[axis] - 1) / sizes[axis]; };
        REQUIRE(tiles == across(0) * across(1) * across(2));

        const int outer = trial % 4;
        all.clear();
        kiln::for_each_slice(w, outer, [&](const auto& slice) {
            for (int axis = 0; axis < 3; ++axis)
                REQUIRE(slice.count(axis) == (axis < outer ? 1 : w.count(axis)));
            append(all, points_of(slice));
        });
        REQUIRE(all == points_of(w));
    }
}

TEST_CASE("the interior and the border pieces divide a window by a stencil's reach") {
    oracle::dice dice(4);
    const kiln::shape shape(5, 9, 14);
    for (int trial = 0; trial < 500; ++trial) {
        const auto w = dice.window_in(extents);
        const point radius = {dice.between(0, 1), dice.between(0, 5), dice.between(0, 3)};
        CAPTURE(w, radius);
        const auto is_inside = [&](const point& p) {
            for (int axis = 0; axis < 3; ++axis)
                if (p[axis] < radius[axis] || p[axis] + radius[axis] >= extents[axis]) return false;
            return true;
        };
        REQUIRE(points_of(kiln::interior(w, shape, radius)) == only(points_of(w), is_inside));
        points border;
        kiln::for_each_border(w, shape, radius, [&](const auto& piece) {
            REQUIRE(piece.size() > 0);
            append(border, points_of(piece));
        });
        REQUIRE(sorted(border) == sorted(only(points_of(w), [&](const point& p) { return !is_inside(p); })));
    }
}

TEST_CASE("the algebra refuses what has no answer") {
    const window w(range(0, 4), range(0, 6));
    const auto ignore = [](auto) {};
    CHECK_THROWS_WITH(w.split(0, 2, 2), "split: there is no part 2 of 2");
    CHECK_THROWS_AS(w.split(0, 0, 0), kiln::error);
    CHECK_THROWS_WITH(w.split(2, 0, 1), "window: axis 2 is out of range for rank 2");
    CHECK_THROWS_WITH(w.validate(kiln::shape(4, 5)),
                      "window: range(0, 6, 1) leaves axis 1 of an operand of shape (4, 5)");
    CHECK_NOTHROW(w.validate(kiln::shape(4, 6)));
    CHECK_THROWS_WITH(w.scale(0, 0).size(), "window: the step of range(0, 0, 0) is 0");
    CHECK_THROWS_WITH(w.shift(0, INT64_MAX), "shift: the window overflows 64 bits");
    CHECK_THROWS_AS(w.scale(1, INT64_MAX), kiln::error);
    CHECK_THROWS_AS(w.grow(1, 0, INT64_MAX), kiln::error);
    CHECK_THROWS_AS(range(INT64_MIN, INT64_MAX).size(), kiln::error);
    CHECK_THROWS_AS(window(range(0, 1LL << 32), range(0, 1LL << 32)).size(), kiln::error);
    CHECK_THROWS_AS(kiln::for_each_tile(w, {0, 1}, ignore), kiln::error);
    CHECK_THROWS_AS(kiln::for_each_slice(w, 3, ignore), kiln::error);
    CHECK_THROWS_AS(kiln::interior(w, kiln::shape(4, 6), {-1, 0}), kiln::error);
    CHECK(range(5, 0, INT64_MIN).size() == 1);
}
