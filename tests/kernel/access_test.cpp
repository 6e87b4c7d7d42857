// Operands that a loop cannot reach as their types suggest.
#include <cstdint>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::noise;
using kiln::border;
using kiln::keepdims;
using kiln::shape;
using kiln::value;

TEST_CASE("a run-time 1 broadcasts along the columns of a stencil with channels") {
    static constexpr kiln::kernel tinted{
        [](value x, value y) { return correlate(x, {1, 2, 1}, 0, border::valid) + y; }};
    check_with_interpreter(tinted, 0, noise<float>(shape(6, 8, 3_c), -9, 9),
                           noise<float>(shape(1, 3_c), 1, 99));
}

TEST_CASE("a run-time 1 broadcasts under a gather of its own length") {
    static constexpr kiln::kernel picked{
        [](value a, value b) { return take(a + b, argmax(a, 1), 0, border::edge); }};
    auto a = kiln::full<float>(shape(1, 8), 1);
    a(0, 3) = 9;
    check_with_interpreter(picked, 0, a, noise<float>(shape(5, 8), -9, 9));
}

TEST_CASE("a tile may cut a stencil's constant channels") {
    static constexpr kiln::kernel planes{[](value x) {
        const auto y = transpose(exp(correlate(x, {1, 2, 1}, 1, border::edge)), {2, 0, 1});
        return y * y + sum(y, {1, 2}, keepdims) * 1e-5 + amax(y, {1, 2}, keepdims);
    }};
    check_with_interpreter(planes, 1e-5, noise<float>(shape(400, 400, 3_c), 0, 100, 0.005));
}

TEST_CASE("a border is copied into one column of a constant matrix") {
    static constexpr kiln::kernel joined{[](value a, value b) {
        return kiln::concat({expand_dims(neighbor(a, 0, 1, border::edge), -1), b}, -1);
    }};
    check_with_interpreter(joined, 0, noise<float>(shape(8_c), 1, 99), noise<float>(shape(8_c, 5_c), -9, -1));
}

TEST_CASE("a small constant sweep may still take several tiles") {
    static constexpr kiln::kernel rounds{[](value x) {
        for (int round = 0; round < 12; ++round) {
            const auto e = exp(x);
            x = e / sum(e, -1, keepdims);
        }
        return x;
    }};
    check_with_interpreter(rounds, 1e-12, noise<double>(shape(64_c, 64_c), 0, 6, 0.1));
}

TEST_CASE("ragged rows do not overflow a narrow total") {
    // So costly that a step takes one vector.
    static constexpr kiln::kernel costly{[](value x) {
        const auto circular = tan(x) + atan(x) + sin(x) + cos(x);
        const auto hyperbolic = asinh(x) + acosh(x) + tanh(x) + sinh(x) + cosh(x);
        return sum(
            kiln::saturate<std::uint8_t>(pow(x, x) + erf(x) + erfc(x) + log1p(x) + circular + hyperbolic));
    }};
    const auto x = kiln::full<double>(shape(62, 40), 7);
    for (const kiln::index columns : {9, 17, 33})
        CHECK(costly(kiln::view(x.data(), shape(62, columns), kiln::strides(40, 1_c)))() ==
              static_cast<std::uint64_t>(62 * columns * 255));
}

TEST_CASE("a transposed operand gives the same whether it is read as it lies or copied") {
    constexpr kiln::kernel mixed{[](value a, value b) { return a * 2 + transpose(b); }};
    for (const kiln::index rows : {1, 3, 20, 33})
        for (const kiln::index columns : {1, 5, 17, 21}) {
            CAPTURE(rows, columns);
            const auto a = harness::noise<float>(kiln::shape(rows, columns), -99, 99);
            auto b = harness::noise<float>(kiln::shape(columns, rows), 0, 9);
            const auto expected = harness::interpreted(mixed, a, b);
            harness::require_same(expected, harness::to_arrays(mixed(a, b)), 0);
            mixed.into(kiln::transpose(b))(a, b);
            harness::require_same(expected, harness::to_arrays(kiln::transpose(b)), 0);
        }
}

TEST_CASE("columns of records are read at any distance, on any pool") {
    constexpr kiln::kernel product{[](value x) { return select(x, 1, 0) * select(x, 1, -1); }};
    kiln::thread_pool pool(3);
    for (const kiln::index rows : {1, 37, 70001})
        for (const kiln::index fields : {1, 4, 5, 9}) {
            const auto x = noise<float>(shape(rows, fields), -99, 99);
            const auto found = product.on(pool)(x);
            kiln::index wrong = 0;
            for (kiln::index i = 0; i < rows; ++i) wrong += found(i) == x(i, 0) * x(i, fields - 1) ? 0 : 1;
            REQUIRE(wrong == 0);
        }
}

}  // namespace
