#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "kiln/tensor/subview.hpp"
#include "kiln/tensor/tensor.hpp"
#include "kiln/window/merge.hpp"
#include "kiln/window/window_loop.hpp"
#include "support/test.hpp"
#include "window/oracle.hpp"

using namespace kiln::literals;
using kiln::range;
using kiln::window;
using oracle::point;
using oracle::points_of;

namespace {

constexpr point extents = {4, 6, 9};
constexpr kiln::index room = 4096;

/// A view into the middle of `memory`. It is dense on some inner axes, and has any strides on the rest.
template <class T>
kiln::view_of<T, 3> random_view(oracle::dice& dice, std::vector<T>& memory) {
    point steps{};
    for (int axis = 2; axis >= 0; --axis) {
        const bool carries_on = axis < 2 && dice.between(0, 3) != 0;
        steps[axis] = carries_on ? steps[axis + 1] * extents[axis + 1] : dice.between(-3, 3);
    }
    return kiln::view(&memory[room / 2], kiln::shape(4, 6, 9), kiln::strides(steps[0], steps[1], steps[2]));
}

template <class T>
T* address(const kiln::view_of<T, 3>& v, const point& p) {
    return v.data() + p[0] * v.stride(0) + p[1] * v.stride(1) + p[2] * v.stride(2);
}

constexpr int digits_in_a_constant_expression() {
    int digits[] = {1, 2, 3, 4, 5, 6};
    const kiln::view v(digits, kiln::shape(2, 3_c));
    int number = 0;
    const auto append = [&](auto, int digit) { number = 10 * number + digit; };
    kiln::window_loop(window(range(1, -1, -1), range(0_c, 3_c, 2_c)), append, v);
    const auto [merged, cursor] = kiln::merge_axes(window(range(0, 1), range(0, 3)), v);
    kiln::window_loop(merged, append, cursor);
    kiln::cursor c(v);
    c.advance(0);
    c.advance(1, 2);
    c.reset(0);
    return 10 * number + *c;
}
static_assert(digits_in_a_constant_expression() == 4613'123'3);

}  // namespace

TEST_CASE("a loop reads its operands at each point") {
    const int h = 4;
    const int width = 5;
    const auto in = kiln::full(kiln::shape(h, width), 10.0F);
    auto out = kiln::zeros<float>(kiln::shape(h, width));
    // [loop]
    kiln::window w(kiln::range(1, h - 1), kiln::range(0, width, 2));  // outermost first; start, stop, step
    kiln::window_loop(w, [](auto at, float& o, const float& i) { o = i + at[0]; }, out, in);
    // [/loop]
    for (int y = 0; y < h; ++y)
        for (int x = 0; x < width; ++x) CHECK(out(y, x) == (y % 3 != 0 && x % 2 == 0 ? 10 + y : 0));
}

TEST_CASE("random windows step operands of different types and strides as nested loops do") {
    oracle::dice dice(1);
    std::vector<std::uint8_t> bytes(room);
    std::vector<double> doubles(room);
    for (int trial = 0; trial < 2000; ++trial) {
        const auto w = dice.window_in(extents);
        const auto a = random_view(dice, bytes);
        const auto b = random_view(dice, doubles);
        oracle::points seen;
        int wrong = 0;
        const auto body = [&](point at, std::uint8_t& x, const double& y) {
            seen.push_back(at);
            wrong += &x != address(a, at) || &y != address(b, at);
        };
        kiln::window_loop(w, body, a, b);
        CAPTURE(w);
        REQUIRE(seen == points_of(w));
        REQUIRE(wrong == 0);
    }
}

TEST_CASE("an operand follows a window of its own, where a step of 0 broadcasts") {
    oracle::dice dice(2);
    std::vector<int> memory(room);
    for (int trial = 0; trial < 2000; ++trial) {
        const auto v = random_view(dice, memory);
        auto own = dice.window_in(extents).axes();
        point counts{};
        for (int axis = 0; axis < 3; ++axis) {
            counts[axis] = own[axis].size();
            if (dice.between(0, 2) != 0) continue;
            own[axis] = {own[axis].start(), own[axis].stop(), 0};
            counts[axis] = 11;
        }
        kiln::index right = 0;
        const auto body = [&](point at, int& x) {
            for (int axis = 0; axis < 3; ++axis) at[axis] = own[axis].start() + at[axis] * own[axis].step();
            right += &x == address(v, at);
        };
        kiln::window_loop(kiln::window_of(kiln::shape(counts[0], counts[1], counts[2])), body,
                          kiln::cursor(v, oracle::window3(own)));
        REQUIRE(right == counts[0] * counts[1] * counts[2]);
    }

    const kiln::tensor_of<int, 2> in{{1, 2, 3, 4}, {5, 6, 7, 8}};
    // [own_window]
    auto sums = kiln::zeros<int>(kiln::shape(2, 1));
    const kiln::window even_columns(kiln::range(0, 2), kiln::range(0, 4, 2));
    const kiln::window one_per_row(kiln::range(0, 2), kiln::range(0, 1, 0));
    kiln::window_loop(
        even_columns, [](auto, int& sum, int x) { sum += x; }, kiln::cursor(sums, one_per_row), in);
    // [/own_window]
    CHECK(std::array{sums(0, 0), sums(1, 0)} == std::array{4, 12});
}

TEST_CASE("merged axes visit the same elements in the same order") {
    oracle::dice dice(3);
    std::vector<int> ints(room);
    std::vector<double> doubles(room);
    int merges = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        auto axes = dice.window_in(extents).axes();
        for (int axis = 0; axis < 3; ++axis)
            if (dice.between(0, 2) != 0) axes[axis] = {0, extents[axis]};
        const oracle::window3 w(axes);
        const auto a = random_view(dice, ints);
        const auto b = random_view(dice, doubles);
        std::vector<void*> expected;
        std::vector<void*> seen;
        for (const point& p : points_of(w)) expected.insert(expected.end(), {address(a, p), address(b, p)});

        const auto [merged, in_a, in_b] = kiln::merge_axes(w, a, b);
        kiln::window_loop(
            merged, [&](auto, int& x, double& y) { seen.insert(seen.end(), {&x, &y}); }, in_a, in_b);
        REQUIRE(seen == expected);
        merges += merged.counts() != w.counts();
    }
    CHECK(merges > 500);

    auto out = kiln::zeros<float>(kiln::shape(4, 5, 3_c));
    const auto in = kiln::full(kiln::shape(4, 5, 3_c), 1.0F);
    // [merge]
    const auto [flat, to, from] = kiln::merge_axes(kiln::window_of(out), out, in);  // 1 x 1 x 60 points
    kiln::window_loop(flat, [](auto, float& o, float i) { o = 2 * i; }, to, from);
    // [/merge]
    CHECK(flat.counts() == point{1, 1, 60});
    CHECK(out(3, 4, 2) == 2);
    const auto cropped = kiln::slice(in, 1, 0, 4);
    CHECK(std::get<0>(kiln::merge_axes(kiln::window_of(cropped), cropped)).counts() == point{4, 1, 12});
}

TEST_CASE("constant ranges give the points that run-time ones do") {
    const auto check = [](const auto& w) {
        oracle::points seen;
        kiln::window_loop(w, [&](point at) { seen.push_back(at); });
        CHECK(seen == points_of(w));
    };
    check(window(range(-1_c, 2_c), range(5, 0, -2), range(3_c, 0_c, -1_c)));
    check(window(range(0_c, 100_c, 7_c), range(0_c, 2), range(1_c, 2_c)));
    check(window(range(0, 3), range(2_c, 2_c), range(0_c, 2_c)));
}

TEST_CASE("ranks 0, 1 and 8 work") {
    float one = 1;
    kiln::window_loop(window<>(), [](auto, float& x) { x += 1; }, kiln::view(&one, kiln::shape<>()));
    CHECK(one == 2);

    std::vector<int> line = {1, 2, 3};
    const int tens[] = {10, 20, 30};
    kiln::window_loop(window(range(1, 3)), [](auto, int& x, int y) { x += y; }, line, tens);
    CHECK(line == std::vector{1, 22, 33});

    auto t = kiln::zeros<int>(kiln::shape(2, 1, 3, 2_c, 1_c, 2, 3, 2));
    kiln::window_loop(kiln::window_of(t), [next = 0](auto, int& x) mutable { x = next++; }, t);
    std::vector<int> expected(144);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(std::vector(t.data(), t.data() + 144) == expected);
}

TEST_CASE("a cursor advances and resets by axis") {
    std::uint16_t pixels[4 * 8] = {};
    // [cursor]
    const kiln::window odd_columns(kiln::range(0, 4), kiln::range(1, 6, 2));
    kiln::cursor c(pixels, kiln::shape(4, 6), kiln::byte_pitch{16}, odd_columns);
    c.advance(0);     // row 1
    c.advance(1, 2);  // column 5
    *c = 7;
    c.reset(1);  // column 1
    // [/cursor]
    CHECK(pixels[8 + 5] == 7);
    CHECK(c.pointer() == &pixels[8 + 1]);
    CHECK(c.byte_offset() == 18);

    // A loop starts where the cursor is, and has that much less room.
    kiln::window_loop(window(range(0, 3), range(0, 1)), [](auto, auto& x) { x = 9; }, c);
    CHECK(std::array{pixels[1], pixels[9], pixels[25]} == std::array<std::uint16_t, 3>{0, 9, 9});
    CHECK_THROWS_AS(kiln::window_loop(odd_columns, [](auto, auto) {}, c), kiln::error);

    kiln::cursor bottom_up(&pixels[24], kiln::shape(4, 6), kiln::byte_pitch{-16});
    bottom_up.advance(0, 3);
    CHECK(bottom_up.pointer() == &pixels[0]);
    CHECK_THROWS_WITH(kiln::cursor(pixels, kiln::shape(4, 6), kiln::byte_pitch{13}),
                      "cursor: a pitch of 13 bytes misaligns elements of 2 bytes");

    kiln::cursor wide(kiln::view(pixels, kiln::shape(3), kiln::strides(1LL << 31)));
    wide.advance(0, 2);
    CHECK(wide.byte_offset() == 1LL << 33);
}

TEST_CASE("a bad window is refused before the first iteration") {
    auto t = kiln::zeros<int>(kiln::shape(3, 4));
    int calls = 0;
    const auto body = [&](auto, int) { ++calls; };
    CHECK_THROWS_WITH(kiln::window_loop(window(range(0, 3), range(0, 4, 0)), body, t),
                      "window: the step of range(0, 4, 0) is 0");
    CHECK_THROWS_WITH(kiln::window_loop(window(range(0, 4), range(0, 4)), body, t),
                      "window: range(0, 4, 1) leaves axis 0 of an operand of shape (3, 4)");
    CHECK_THROWS_AS(kiln::window_loop(window(range(0, 0), range(0_c, 4_c, 0_c)), body, t), kiln::error);
    CHECK_THROWS_AS(kiln::window_loop(window(range(0, 3), range(3, -2, -1)), body, t), kiln::error);
    CHECK_THROWS_AS(kiln::cursor(t, window(range(0, 3), range(4, 4, 0))), kiln::error);
    const kiln::cursor narrow(t, window(range(0, 3), range(0, 4, 2)));
    CHECK_THROWS_WITH(kiln::window_loop(kiln::window_of(t), body, narrow),
                      "window: a loop of (3, 4) points leaves a cursor's window of (3, 2) points, "
                      "starting at point (0, 0)");

    // Only points count: not a stop beyond the last one, nor the bounds of an empty window.
    kiln::window_loop(window(range(0, INT64_MAX), range(9, 9)), body, t);
    CHECK(calls == 0);
    kiln::window_loop(window(range(2, 100, INT64_MAX), range(0, 6, 3)), body, t);
    CHECK(calls == 2);
}
