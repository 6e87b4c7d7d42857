// Indices that are data, in compiled kernels: what a bad one leaves behind, and what a proved one costs.
#include <array>
#include <cstdint>
#include <numeric>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::value;
using u8 = std::uint8_t;

constexpr kiln::kernel pick{[](value x, value at) { return take(x, at, 0); }};

TEST_CASE("an index counts from either end, and a bad one is named wherever it stands") {
    const std::vector<float> x{10, 20, 30};
    CHECK(values(pick(x, std::vector{-1, -2, -3, 0, 2})) == numbers{30, 20, 10, 10, 30});
    CHECK(pick(x, std::vector<int>{}).size() == 0);
    CHECK(pick(std::vector<float>{}, std::vector<int>{}).size() == 0);
    std::vector<int> at(131, -3);
    for (int& bad : at) {
        for (const int i : {3, -4, 99, INT32_MIN}) {
            bad = i;
            REQUIRE(error_of([&] { return pick(x, at); }) ==
                    "take: index " + std::to_string(i) + " is outside an axis of extent 3");
        }
        bad = 2;
    }
}

TEST_CASE("a bad index leaves every argument intact, in place or donated") {
    constexpr kiln::kernel k{[](value x, value table, value at) { return x + take(table, at, 0); }};
    constexpr int n = 300'000;
    const std::vector<float> table{1, 2};
    std::vector<int> at(n, -1);
    at.back() = 2;
    kiln::thread_pool pool(3);
    auto x = kiln::zeros<float>(kiln::shape(n));
    CHECK_THROWS_AS(k.on(pool).into(x)(x, table, at), kiln::error);
    CHECK_THROWS_AS(k(std::move(x), table, at), kiln::error);
    // NOLINTNEXTLINE(bugprone-use-after-move): a call that fails takes nothing
    REQUIRE(values(x) == numbers(n, 0));
    at.back() = 1;
    // NOLINTNEXTLINE(bugprone-use-after-move)
    CHECK(values(k(std::move(x), table, at)) == numbers(n, 2));
}

TEST_CASE("bytes are checked only in the calls whose table is too short for them") {
    constexpr kiln::kernel curve{
        [](value table, value x) { return take(table, kiln::saturate<u8>(sqrt(x)), 0); }};
    constexpr auto image = kiln::spec<float>(kiln::shape(1080, 1920));
    constexpr auto proved = curve.plan(kiln::spec<int>(kiln::shape(256)), image);
    STATIC_REQUIRE(proved.sweeps() == 1 && proved.workspace_bytes() == 0);
    STATIC_REQUIRE(proved.halo(1, 0) == kiln::halo{});
    STATIC_REQUIRE(curve.plan(kiln::spec<int>(kiln::shape(255)), image).sweeps() == 2);

    const kiln::tensor_of<float, 2> x{{4, 0}, {1e9, 100}};
    std::vector<int> table(256);
    std::iota(table.begin(), table.end(), 1000);
    CHECK(values(curve(table, x)) == numbers{1002, 1000, 1255, 1010});
    table.pop_back();
    CHECK(error_of([&] { return curve(table, x); }) == "take: index 255 is outside an axis of extent 255");
}

}  // namespace
