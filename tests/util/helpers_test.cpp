#include <array>
#include <boost/hana/equal.hpp>
#include <boost/hana/integral_constant.hpp>
#include <cstdint>
#include <limits>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "kiln/tensor/layout.hpp"
#include "kiln/tensor/shape.hpp"
#include "kiln/util/all_zero.hpp"
#include "kiln/util/axes.hpp"
#include "kiln/util/fmap.hpp"
#include "kiln/util/is_close.hpp"
#include "kiln/util/narrow.hpp"
#include "kiln/util/offsets.hpp"
#include "support/test.hpp"

namespace hana = boost::hana;

namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double huge = std::numeric_limits<double>::max();
using position = std::array<kiln::index, 3>;

}  // namespace

TEST_CASE("fmap keeps the kind of container") {
    constexpr auto half = [](auto x) { return x / 2.0; };
    STATIC_REQUIRE(kiln::fmap(std::array{1, 2}, half) == std::array{0.5, 1.0});
    STATIC_REQUIRE(kiln::fmap(std::array<int, 0>{}, half).empty());
    STATIC_REQUIRE(kiln::fmap(std::array<int, 1000>{3}, half)[0] == 1.5);
    STATIC_REQUIRE(kiln::fmap(std::tuple{1, 3.0F}, half) == std::tuple{0.5, 1.5});
    STATIC_REQUIRE(kiln::fmap(std::pair{1, 3L}, half) == std::pair{0.5, 1.5});
    STATIC_REQUIRE(kiln::fmap(hana::make_tuple(1, 3L), half) == hana::make_tuple(0.5, 1.5));
    STATIC_REQUIRE(kiln::fmap(std::tuple{}, half) == std::tuple{});
    STATIC_REQUIRE(kiln::fmap(std::vector{1, 2}, half)[1] == 1.0);
    CHECK(kiln::fmap(std::list{1, 2}, half) == std::vector{0.5, 1.0});
    CHECK(kiln::fmap(std::vector{true, false}, [](bool b) { return !b; }) == std::vector{false, true});
}

TEST_CASE("fmap calls in order, and moves only from an expiring owner") {
    int calls = 0;
    CHECK(kiln::fmap(std::tuple{'a', 1, 2.0}, [&](auto) { return calls++; }) == std::tuple{0, 1, 2});

    std::vector<std::unique_ptr<int>> owners;
    owners.push_back(std::make_unique<int>(7));
    const auto values = kiln::fmap(std::move(owners), [](std::unique_ptr<int> p) { return *p; });
    CHECK(values == std::vector{7});

    std::vector<std::string> words = {"kept"};
    const auto take = [](std::string word) { return word; };
    CHECK(kiln::fmap(std::span(words), take) == std::vector<std::string>{"kept"});
    CHECK(kiln::fmap(words, take) == std::vector<std::string>{"kept"});
    CHECK(words[0] == "kept");
}

TEST_CASE("normalize_axis counts negative axes from the last") {
    STATIC_REQUIRE(kiln::normalize_axis(-1, 4) == 3);
    STATIC_REQUIRE(kiln::normalize_axis(-4, 4) == 0);
    STATIC_REQUIRE(kiln::normalize_axis(3, 4) == 3);
    for (const kiln::index axis : std::array<kiln::index, 4>{4, -5, 1LL << 32, INT64_MIN})
        CHECK_FALSE(kiln::normalize_axis(axis, 4));
    CHECK_FALSE(kiln::normalize_axis(0, 0));
}

TEST_CASE("is_close is symmetric and strict about NaN and infinity") {
    STATIC_REQUIRE(kiln::is_close(1000.0F, 1000.009));
    STATIC_REQUIRE_FALSE(kiln::is_close(1000, 1000.011));
    STATIC_REQUIRE((kiln::is_close(0, 1e-6) && !kiln::is_close(0, 1.1e-6)));
    STATIC_REQUIRE(
        (kiln::is_close(1, 2, 0.5, 0) && kiln::is_close(2, 1, 0.5, 0) && !kiln::is_close(1, 2, 0.49, 0)));
    STATIC_REQUIRE(
        (kiln::is_close(inf, inf) && !kiln::is_close(inf, -inf) && !kiln::is_close(inf, huge, 1, 1)));
    STATIC_REQUIRE((!kiln::is_close(not_a_number, not_a_number) && !kiln::is_close(0, not_a_number)));
    STATIC_REQUIRE(
        (!kiln::is_close(huge, -huge) && kiln::is_close(huge, huge) && kiln::is_close(0.0, -0.0, 0, 0)));
}

TEST_CASE("narrow accepts exactly the values that survive") {
    for (int x = -300; x <= 300; ++x) {
        if (x >= -128 && x <= 127)
            REQUIRE(kiln::narrow<std::int8_t>(x) == x);
        else
            REQUIRE_THROWS_AS(kiln::narrow<std::int8_t>(x), kiln::error);
        if (x >= 0 && x <= 255)
            REQUIRE(kiln::narrow<std::uint8_t>(static_cast<float>(x)) == x);
        else
            REQUIRE_THROWS_AS(kiln::narrow<std::uint8_t>(static_cast<float>(x)), kiln::error);
    }
    STATIC_REQUIRE(kiln::narrow<std::int64_t>(-0x1p63) == INT64_MIN);
    STATIC_REQUIRE(kiln::narrow<float>(inf) == inf);
    STATIC_REQUIRE(kiln::narrow<bool>(1));
    STATIC_REQUIRE(kiln::narrow<short>(hana::llong_c<3>) == 3);
    CHECK_THROWS_WITH(kiln::narrow<std::uint64_t>(-1), "narrow: -1 does not fit a 64-bit unsigned integer");
    CHECK_THROWS_AS(kiln::narrow<std::int64_t>(UINT64_MAX), kiln::error);
    CHECK_THROWS_AS(kiln::narrow<std::int64_t>(0x1p63), kiln::error);
    CHECK_THROWS_AS(kiln::narrow<double>(INT64_MAX), kiln::error);
    CHECK_THROWS_AS(kiln::narrow<int>(2.5), kiln::error);
    CHECK_THROWS_AS(kiln::narrow<int>(not_a_number), kiln::error);
    CHECK_THROWS_AS(kiln::narrow<float>(1e300), kiln::error);
    CHECK_THROWS_AS(kiln::narrow<bool>(2), kiln::error);
}

TEST_CASE("narrow converts containers") {
    STATIC_REQUIRE(kiln::narrow<int>(position{1, 2, 3}) == std::array{1, 2, 3});
    STATIC_REQUIRE(kiln::narrow<int>(kiln::shape(4, hana::llong_c<3>)) == std::array{4, 3});
    CHECK(kiln::narrow<int>(std::vector<std::vector<long>>{{1}, {2, 3}}) ==
          std::vector<std::vector<int>>{{1}, {2, 3}});
    CHECK_THROWS_AS(kiln::narrow<std::int32_t>(std::vector{1LL, 1LL << 31}), kiln::error);
}

TEST_CASE("all_zero reads any range") {
    STATIC_REQUIRE(
        (kiln::all_zero(position{}) && !kiln::all_zero(position{0, 0, 1}) && kiln::all_zero({0, 0})));
    STATIC_REQUIRE(kiln::all_zero(kiln::strides(0, hana::llong_c<0>)));
    CHECK(kiln::all_zero(std::vector<int>{}));
    CHECK(kiln::all_zero(std::list{0.0, -0.0}));
    CHECK_FALSE(kiln::all_zero(std::vector{not_a_number}));
}

TEST_CASE("ravel, unravel and offset_of agree with nested loops") {
    const kiln::shape shape(2, hana::llong_c<3>, 5);
    kiln::index flat = 0;
    for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 3; ++j)
            for (int k = 0; k < 5; ++k, ++flat) {
                REQUIRE(kiln::ravel(shape, position{i, j, k}) == flat);
                REQUIRE(kiln::ravel(std::vector{2, 3, 5}, {i, j, k}) == flat);
                REQUIRE(kiln::unravel(shape, flat) == position{i, j, k});
                REQUIRE(kiln::unravel(std::vector{2, 3, 5}, flat) == std::vector<kiln::index>{i, j, k});
                REQUIRE(kiln::offset_of(kiln::strides(-7, 0, 1LL << 31), position{i, j, k}) ==
                        -7LL * i + (1LL << 31) * k);
            }
    STATIC_REQUIRE(kiln::ravel(kiln::shape<>(), std::array<kiln::index, 0>{}) == 0);
    STATIC_REQUIRE(kiln::unravel(position{2, 3, 5}, 29) == position{1, 2, 4});
}

TEST_CASE("ravel and unravel refuse what lies outside the shape") {
    const kiln::shape shape(2, 3);
    CHECK_THROWS_WITH(kiln::ravel(shape, {0, 3}), "ravel: position (0, 3) is outside shape (2, 3)");
    CHECK_THROWS_AS(kiln::ravel(shape, {-1, 0}), kiln::error);
    CHECK_THROWS_WITH(kiln::ravel(shape, {1}), "ravel: position (1) and shape (2, 3) differ in rank");
    CHECK_THROWS_WITH(kiln::unravel(shape, 6), "unravel: index 6 is outside shape (2, 3)");
    CHECK_THROWS_AS(kiln::unravel(shape, -1), kiln::error);
    CHECK_THROWS_WITH(kiln::unravel(kiln::shape(2, 0), 0), "unravel: shape (2, 0) has no elements");
    CHECK_THROWS_AS(kiln::ravel(position{4, 1LL << 62, 1}, {3, 0, 0}), kiln::error);
    CHECK_THROWS_AS(kiln::offset_of(kiln::strides(1LL << 62), {2}), kiln::error);
}

TEST_CASE("axis_of and dim_at follow the letters of a layout's name") {
    using kiln::dim;
    using kiln::layout;
    const std::pair<layout, std::string> layouts[] = {{layout::ncw, "ncw"},     {layout::nwc, "nwc"},
                                                      {layout::nchw, "nchw"},   {layout::nhwc, "nhwc"},
                                                      {layout::ncdhw, "ncdhw"}, {layout::ndhwc, "ndhwc"}};
    const std::pair<dim, char> dims[] = {
        {dim::batch, 'n'}, {dim::channel, 'c'}, {dim::depth, 'd'}, {dim::height, 'h'}, {dim::width, 'w'}};
    for (const auto& [order, name] : layouts) {
        const auto rank = static_cast<int>(name.size());
        for (const auto& [which, letter] : dims) {
            if (const auto axis = static_cast<int>(name.find(letter)); axis < 0) {
                CHECK_THROWS_AS(kiln::axis_of(order, which), kiln::error);
            } else {
                CHECK(kiln::axis_of(order, which) == axis);
                CHECK(kiln::dim_at(order, axis) == which);
                CHECK(kiln::dim_at(order, axis - rank) == which);
            }
        }
        CHECK_THROWS_AS(kiln::dim_at(order, rank), kiln::error);
    }
    STATIC_REQUIRE(kiln::axis_of(layout::nhwc, dim::channel) == 3);
    CHECK_THROWS_WITH(kiln::axis_of(layout::nwc, dim::height), "axis_of: layout nwc has no height dimension");
}
