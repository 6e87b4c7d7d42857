// A reshape of a computed value stays in its sweep.
#include <array>

#include "kernel/harness.hpp"

namespace {

using harness::check_with_interpreter;
using harness::noise;
using kiln::index;
using kiln::shape;
using kiln::value;

constexpr auto large = kiln::spec<float>(shape(2000, 3000));

TEST_CASE("a reshape that splits axes is tiled with its users") {
    constexpr kiln::kernel pooled{
        [](value x) { return amax(reshape(x * x + 1, {x.extent(0) / 2, 2, x.extent(1) / 2, 2}), {1, 3}); }};
    STATIC_REQUIRE(pooled.plan(large).sweeps() == 1);
    STATIC_REQUIRE(pooled.plan(large).workspace_bytes() <= 768 * 1024);
    for (const auto& [h, w] : {std::array<index, 2>{2, 2}, {0, 6}, {406, 334}})
        check_with_interpreter(pooled, 0, noise<float>(shape(h, w), -99, 99));
}

TEST_CASE("a reshaped tile holds whole rows of both shapes, under a border too") {
    constexpr kiln::kernel refolded{[](value x, kiln::size width) {
        const value y = reshape(x * 2, {-1, width});
        return y + neighbor(y, 0, 1, kiln::border::wrap);
    }};
    STATIC_REQUIRE(refolded.plan(large, 400).sweeps() == 1);
    const auto x = noise<float>(shape(420, 330), -99, 99);
    for (const index width : {1, 11, 330, 420, 660, 700}) check_with_interpreter(refolded, 0, x, width);
}

TEST_CASE("a reshape that is returned computes its source in the output") {
    constexpr kiln::kernel woven{
        [](value x) { return reshape(kiln::stack({x + 1, x * 3}, -1), {x.extent(0), -1}); }};
    STATIC_REQUIRE(woven.plan(large).sweeps() == 1);
    STATIC_REQUIRE(woven.plan(large).workspace_bytes() == 0);

    constexpr kiln::kernel turned{[](value x) { return reshape(x + 1, {x.extent(1), x.extent(0)}); }};
    CHECK(turned.plan(kiln::empty<float>(shape(3, 3))).workspace_bytes() == 0);

    auto memory = noise<float>(shape(2, 4), -99, 99);
    const auto x = kiln::view(memory.data(), shape(2, 2));
    const std::array before{x(0, 0), x(0, 1), x(1, 0), x(1, 1)};
    CHECK(woven.into(memory).plan(x).sweeps() == 2);
    woven.into(memory)(x);
    for (index i = 0; i < 4; ++i) {
        CHECK(memory.data()[2 * i] == before[i] + 1);
        CHECK(memory.data()[2 * i + 1] == before[i] * 3);
    }
}

TEST_CASE("indices that are also flattened are all there for their lookup") {
    constexpr kiln::kernel both{[](value i, value table) {
        const value at = i * i + 1;
        return take(table, at, 0, kiln::border::edge) +
               expand_dims(slice(reshape(at, {-1}), 0, 0, i.extent(0)), 1);
    }};
    check_with_interpreter(both, 0, noise<index>(shape(400, 300), 0, 9), noise<index>(shape(100), -99, 99));
}

TEST_CASE("elementwise work on a dense argument is reshaped with no buffer") {
    constexpr kiln::kernel heads{
        [](value x) { return transpose(reshape(x * x + 1, {x.extent(0), 4, -1}), {1, 0, 2}); }};
    const auto x = noise<int>(shape(9, 40), -99, 99);
    check_with_interpreter(heads, 0, x);
    CHECK(heads.plan(x).workspace_bytes() == 0);
}

TEST_CASE("a concat of concats writes each piece where it belongs") {
    constexpr kiln::kernel blocks{[](value a, value b) {
        return kiln::concat({kiln::concat({a, b + 1}, 1), kiln::concat({b, a - 1}, 1)}, 0);
    }};
    const auto a = noise<int>(shape(5, 33), -99, 99), b = noise<int>(shape(5, 2), -9, 9);
    check_with_interpreter(blocks, 0, a, b);
    CHECK(blocks.plan(a, b).workspace_bytes() == 0);
}

TEST_CASE("an image is cut into blocks a tile at a time") {
    static constexpr kiln::kernel blocks{[](value x) {
        const kiln::size down = x.extent(0) / 8, across = x.extent(1) / 8;
        const value cropped = slice(slice(x, 0, 0, 8 * down), 1, 0, 8 * across);
        return transpose(reshape(cropped, {down, 8, across, 8}), {0, 2, 1, 3}) * 0.5F;
    }};
    for (const kiln::index side : {7, 29, 403})
        check_with_interpreter(blocks, 0, noise<std::uint8_t>(kiln::shape(side, side + 2), 0, 255));
    CHECK(blocks.plan(kiln::spec<std::uint8_t>(kiln::shape(2000, 2000))).workspace_bytes() < 256 * 1024);
}

TEST_CASE("a stack that is reshaped to small matrices stays in registers") {
    static constexpr kiln::kernel squared{[](value x, value y) {
        const value m = reshape(kiln::stack({x, y, x + y, 1 - x, x * y, -y}, 1), {-1, 2, 3});
        return matmul(m, transpose(m, {0, 2, 1}));
    }};
    for (const kiln::index count : {0, 1, 70})
        check_with_interpreter(squared, 0, noise<float>(kiln::shape(count), -9, 9),
                               noise<float>(kiln::shape(count), -8, 9));
}

}  // namespace
