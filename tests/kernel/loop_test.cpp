// Compiled loops, beside plain ones.
#include <algorithm>
#include <array>
#include <tuple>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::contains;
using harness::noise;
using kiln::index;
using kiln::shape;
using kiln::value;
using std::tuple;

TEST_CASE("a recursive filter keeps its state in one stage") {
    static constexpr kiln::kernel smooth{[](value xs, value a) {
        return kiln::scan([&](value s, value x) { return tuple{a * s + x, a * s + x}; }, 1, xs, 0);
    }};
    kiln::thread_pool pool(2);
    for (const auto [steps, width, gains] :
         {std::array<index, 3>{900, 83, 83}, {5, 70, 1}, {0, 3, 3}, {4, 1, 1}}) {
        auto x = noise<double>(shape(width, steps), -9, 9);
        const auto a = noise<double>(shape(gains), 1, 3, 0.25);
        const auto [last, ys] = smooth.on(pool)(kiln::transpose(kiln::view(x)), a);
        for (index i = 0; i < width; ++i) {
            double s = 1;
            for (index t = 0; t < steps; ++t)
                REQUIRE(ys(t, i) == Approx(s = a(i % gains) * s + x(i, t)).margin(1e-12));
            REQUIRE(last(i) == Approx(s).margin(1e-12));
        }
    }
}

TEST_CASE("a while_loop leaves each lane when it is done, and checks only the others' indices") {
    static constexpr kiln::kernel walk{[](value next, value from) {
        const auto goes_on = [&](auto s) { return std::get<0>(s) != 99; };
        const auto step = [&](auto s) { return tuple{take(next, std::get<0>(s), 0), std::get<1>(s) + 1}; };
        return std::get<1>(kiln::while_loop(goes_on, step, tuple{from, 0}));
    }};
    std::vector<int> next{0, 2, 3, 99, 1, -2};
    auto from = noise<int>(shape(37), 1, 5);
    constexpr std::array<index, 6> lengths{0, 3, 2, 1, 4, 5};
    const auto counts = walk(next, from);
    for (index i = 0; i < from.size(); ++i) REQUIRE(counts(i) == lengths.at(from(i)));
    CHECK(contains(walk.plan(next, from).explain(), "  loop %"));

    next[3] = -7;
    CHECK(contains(harness::error_of([&] { walk(next, from); }), "index -7 is outside"));
}

TEST_CASE("an inner loop does not wait for elements that the outer one has finished") {
    static constexpr kiln::kernel odd_divisor{[](value x, value y) {
        using pair = std::array<value, 2>;
        const auto step = [](pair s) {
            const value odd =
                kiln::while_loop([](value t) { return (t & 1) == 0; }, [](value t) { return t >> 1; }, s[1]);
            return pair{minimum(s[0], odd), abs(s[0] - odd)};
        };
        const pair start = kiln::fori_loop(
            0, 1, [&](value, pair s) { return pair{s[0] + x, s[1] + y + x * 0}; }, pair{0, 0});
        return kiln::while_loop([](pair s) { return s[1] != 0; }, step, start)[0];
    }};
    CHECK(harness::values(odd_divisor(std::vector{9, 101}, std::vector{6, 58})) == harness::numbers{3, 1});
}

TEST_CASE("only an index that a step reads is an error") {
    static constexpr kiln::kernel chase{[](value next, value x, value other, kiln::size n) {
        const auto step = [&](value, tuple<value, value> s) {
            const auto [i, v] = s;
            return tuple{take(next, i, 0), v / sum(v) + sum(take(x, other, 0))};
        };
        return std::get<1>(kiln::fori_loop(0, n, step, tuple{kiln::cast<unsigned>(0), x}));
    }};
    const std::vector<unsigned> next{1, 99, 0};
    const std::vector<float> x{1, 3};
    CHECK(chase(next, x, std::vector{77}, 0)(1) == 3);
    CHECK(chase(next, x, std::vector{0}, 2)(1) == Approx(1 + 1.75 / 3));
    CHECK(contains(harness::error_of([&] { chase(next, x, std::vector{77}, 1); }), "index 77"));
    CHECK(contains(harness::error_of([&] { chase(next, x, std::vector{0}, 3); }), "index 99"));
}

TEST_CASE("a state of small matrices is unrolled") {
    static constexpr kiln::kernel chain{[](value factors, value start) {
        const auto step = [](tuple<value, value> s, value m) {
            const value product = matmul(transpose(m, {0, 2, 1}), std::get<0>(s));
            return tuple{tuple{product / amax(abs(product), {1, 2}, kiln::keepdims), std::get<1>(s) + 1},
                         sum(product, 1)};
        };
        const auto [last, sums] = kiln::scan(step, tuple{start, 0}, factors, 1);
        return tuple{std::get<0>(last), std::get<1>(last), sums};
    }};
    const auto factors = noise<double>(shape(21, 6, 2_c, 2_c), 1, 9);
    const auto start = noise<double>(shape(2_c, 3_c), 1, 7);
    check_with_interpreter(chain, 1e-12, factors, start);
    CHECK(!contains(chain.plan(factors, start).explain(), "in each step"));
}

TEST_CASE("a state with no long axes has its lanes along its rows") {
    static constexpr kiln::kernel track{[](value f, value start, value noises) {
        const auto step = [&](value p, value q) {
            const value next = matmul(matmul(f, p), transpose(f)) + q;
            return tuple{where(next > 3, 3, next), sum(next[1])};
        };
        return kiln::scan(step, start, noises);
    }};
    static constexpr kiln::kernel square{[](value m, value limit) {
        const auto goes_on = [&](auto s) { return std::get<0>(s)[0][2] < limit; };
        const auto step = [&](auto s) { return tuple{matmul(std::get<0>(s), m), std::get<1>(s) + 1}; };
        return kiln::while_loop(goes_on, step, tuple{m, 0});
    }};
    const auto f = noise<float>(shape(5_c, 5_c), -9, 9, 0.04), start = noise<float>(shape(5_c, 5_c), 0, 8);
    for (const index steps : {0, 1, 9})
        check_with_interpreter(track, 1e-5, f, start, noise<float>(shape(steps, 5_c, 5_c), -3, 4));
    CHECK(contains(track.plan(f, start, noise<float>(shape(9, 5_c, 5_c), 0, 1)).explain(),
                   "4 lanes along the state's rows"));
    for (const int limit : {0, 5000})
        check_with_interpreter(square, 0, noise<int>(shape(4_c, 4_c), 1, 3), limit);
}

TEST_CASE("a step with stencils and reductions is repeated as sweeps") {
    static constexpr kiln::kernel relax{[](value x, value sources, kiln::size n) {
        const auto is_hot = [](value v) { return amax(v) > 4; };
        const auto spread = [](value v) { return correlate(v, {0.25, 0.4, 0.25}, 0, kiln::border::edge); };
        const auto step = [&](value v, value heat) {
            const value cooled =
                kiln::while_loop(is_hot, spread, v + heat / sum(exp(x / 9)) + mean(heat) / 9000);
            return tuple{cooled,
                         kiln::fori_loop(0, n, [&](value i, value s) { return s + i * mean(cooled); }, 0)};
        };
        return kiln::scan(step, x, sources);
    }};
    for (const auto [steps, width, n] : {std::array<index, 3>{4, 700, 3}, {0, 5, 1}, {3, 1, 0}}) {
        const auto x = noise<double>(shape(width), 0, 9);
        const auto sources = noise<double>(shape(steps, width), 0, 9000);
        check_with_interpreter(relax, 1e-12, x, sources, n);
    }
}

TEST_CASE("a backward scan stores its steps in their final places") {
    static constexpr kiln::kernel returns{[](value xs) {
        const auto step = [](value s, value x) { return tuple{x - s, 2 * x + s}; };
        return flip(std::get<1>(kiln::scan(step, 1, flip(xs, 0), 0)), 0);
    }};
    static constexpr kiln::kernel swept{[](value xs) {
        const auto step = [](value s, value x) { return tuple{x - flip(s), x + s}; };
        return flip(std::get<1>(kiln::scan(step, 0 * sum(xs, 0), xs, 0)), 0);
    }};
    for (const index steps : {0, 1, 9}) {
        check_with_interpreter(returns, 0, noise<float>(shape(steps, 70), -9, 9));
        check_with_interpreter(swept, 0, noise<float>(shape(steps, 70), -9, 9));
    }
    CHECK(returns.plan(kiln::spec<float>(shape(500, 500))).workspace_bytes() == 0);
}

}  // namespace
