#include "kiln/tensor/subview.hpp"

#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/tensor/tensor.hpp"
#include "support/test.hpp"

using namespace kiln::literals;

namespace {

using ints = std::vector<int>;

ints listed(kiln::view_of<const int, 1> v) {
    ints items;
    for (int i = 0; i < v.extent(0); ++i) items.push_back(v(i));
    return items;
}

/// Its element at (z, y, x) is the number with those digits.
kiln::tensor_of<int, 3> digits() {
    auto t = kiln::empty<int>(kiln::shape(2, 3, 4));
    for (int z = 0; z < 2; ++z)
        for (int y = 0; y < 3; ++y)
            for (int x = 0; x < 4; ++x) t(z, y, x) = 100 * z + 10 * y + x;
    return t;
}

template <class T>
concept has_subviews = requires(T&& t) { kiln::slice(static_cast<T&&>(t), 0, 1); } ||
                       requires(T&& t) { kiln::select(static_cast<T&&>(t), 0, 1); } ||
                       requires(T&& t) { kiln::transpose(static_cast<T&&>(t)); } ||
                       requires(T&& t) { kiln::flip(static_cast<T&&>(t), 0); } ||
                       requires(T&& t) { kiln::expand_dims(static_cast<T&&>(t), 0); } ||
                       requires(T&& t) { kiln::squeeze(static_cast<T&&>(t), 0); } ||
                       requires(T&& t) { kiln::broadcast_to(static_cast<T&&>(t), kiln::shape(1, 1)); };
static_assert(has_subviews<kiln::tensor_of<int, 2>&> && has_subviews<kiln::view_of<int, 2>>);
static_assert(!has_subviews<kiln::tensor_of<int, 2>> && !has_subviews<const kiln::tensor_of<int, 2>>);

constexpr int counting[] = {0, 1, 2, 3, 4, 5};
static_assert(kiln::flip(kiln::transpose(kiln::view(counting, kiln::shape(2, 3))), 0)(0, 1) == 5);

}  // namespace

TEST_CASE("slice follows Python's rules") {
    const kiln::view v(counting, kiln::shape(6));
    CHECK(listed(kiln::slice(v, 0, 2)) == ints{2, 3, 4, 5});
    CHECK(listed(kiln::slice(v, 0, -100, -2, 3)) == ints{0, 3});
    CHECK(listed(kiln::slice(v, -1, 4, kiln::end, -2)) == ints{4, 2, 0});
    CHECK(listed(kiln::slice(v, 0, 4, -1, -1)).empty());
    CHECK(listed(kiln::slice(v, 0, INT64_MIN, INT64_MAX, INT64_MAX)) == ints{0});
    CHECK(listed(kiln::slice(v, 0, INT64_MAX, INT64_MIN, INT64_MIN)) == ints{5});
    CHECK_THROWS_WITH(kiln::slice(v, 0, 0, 1, 0), "slice: the step is 0 on axis 0 of shape (6)");
    CHECK_THROWS_WITH(kiln::slice(v, 1, 0), "slice: axis 1 is out of range for rank 1");

    // The expected hash is what these loops give in Python over `list(range(n))[start:stop:step] + [9]`,
    // with None in place of a stop of 8.
    std::int64_t hash = 0;
    for (int n = 0; n < 6; ++n)
        for (const int step : {-7, -3, -2, -1, 1, 2, 3, 7})
            for (int start = -7; start <= 7; ++start)
                for (int stop = -7; stop <= 8; ++stop) {
                    const kiln::view line(counting, kiln::shape(n));
                    ints items = listed(stop == 8 ? kiln::slice(line, 0, start, kiln::end, step)
                                                  : kiln::slice(line, 0, start, stop, step));
                    items.push_back(9);
                    for (const int item : items) hash = (hash * 31 + item) % 1'000'000'007;
                }
    CHECK(hash == 55607265);
}

TEST_CASE("a subview writes through to its source") {
    auto image = kiln::zeros<int>(kiln::shape(4, 6, 3_c));
    // [subviews]
    auto green = kiln::select(image, -1, 1);                    // image[:, :, 1]
    auto corner = kiln::slice(green, 0, -2);                    // green[-2:]
    auto mirrored = kiln::slice(corner, 1, -1, kiln::end, -2);  // corner[:, -1::-2]
    mirrored(0, 0) = 9;                                         // image(2, 5, 1)
    // [/subviews]
    CHECK(image(2, 5, 1) == 9);
    CHECK(mirrored.shape() == kiln::shape(2, 3));
    STATIC_REQUIRE(std::is_same_v<decltype(kiln::flip(std::as_const(image))), kiln::view_of<const int, 3>>);
}

TEST_CASE("slicing in a loop keeps one type") {
    ints numbers(20);
    std::iota(numbers.begin(), numbers.end(), 0);
    kiln::view_of<int, 1> any = kiln::view(numbers.data(), kiln::shape(20_c));
    kiln::view dense(numbers.data(), kiln::shape(20));
    for (int i = 0; i < 12; ++i) {
        any = kiln::slice(any, 0, 1);
        dense = kiln::slice(dense, 0, 1);
    }
    CHECK(listed(any) == ints{12, 13, 14, 15, 16, 17, 18, 19});
    CHECK(listed(dense) == listed(any));
    CHECK_THROWS_AS(dense = kiln::flip(dense), kiln::error);
}

TEST_CASE("select, transpose and flip move indices as NumPy does") {
    const auto t = digits();
    for (int z = 0; z < 2; ++z)
        for (int y = 0; y < 3; ++y)
            for (int x = 0; x < 4; ++x) {
                const int expected = 100 * z + 10 * y + x;
                REQUIRE(kiln::select(t, 1, y)(z, x) == expected);
                REQUIRE(kiln::select(t, -1, x - 4)(z, y) == expected);
                REQUIRE(kiln::transpose(t)(x, y, z) == expected);
                REQUIRE(kiln::transpose(t, {-1, 0, 1})(x, z, y) == expected);
                REQUIRE(kiln::flip(t, 1)(z, 2 - y, x) == expected);
                REQUIRE(kiln::flip(t, {0, -1})(1 - z, y, 3 - x) == expected);
                REQUIRE(kiln::flip(t)(1 - z, 2 - y, 3 - x) == expected);
            }
    CHECK(kiln::transpose(t, {2, 0, 1}).shape() == kiln::shape(4, 2, 3));
    CHECK(kiln::flip(kiln::slice(t, 1, 3)).shape() == kiln::shape(2, 0, 4));
    CHECK_THROWS_WITH(kiln::select(t, 1, 3), "select: index 3 is outside axis 1 of shape (2, 3, 4)");
    CHECK_THROWS_AS(kiln::select(t, 1, -4), kiln::error);
    CHECK_THROWS_WITH(kiln::transpose(t, {0, 2, -1}), "transpose: axis -1 is repeated");
    CHECK_THROWS_AS(kiln::flip(t, -4), kiln::error);
}

TEST_CASE("expand_dims, squeeze and broadcast_to add and drop axes") {
    const auto t = digits();
    const auto wide = kiln::expand_dims(t, {1, -1});
    CHECK(wide.shape() == kiln::shape(2, 1, 3, 4, 1));
    CHECK(kiln::expand_dims(t, 3).shape() == kiln::shape(2, 3, 4, 1));
    CHECK(kiln::squeeze(wide, {-1, 1})(1, 2, 3) == 123);
    CHECK(kiln::squeeze(wide, 1).shape() == kiln::shape(2, 3, 4, 1));
    CHECK(kiln::squeeze(kiln::view(counting, kiln::shape(1_c, 6, 1_c))).shape() == kiln::shape(6));
    CHECK_THROWS_WITH(kiln::squeeze(t, 0), "squeeze: axis 0 of shape (2, 3, 4) is not 1");
    CHECK_THROWS_AS(kiln::squeeze(wide), kiln::error);

    CHECK(kiln::broadcast_to(wide, {7, 2, 5, 3, 4, 9})(6, 1, 4, 2, 3, 8) == 123);
    CHECK(kiln::broadcast_to(wide, kiln::shape(2, 0, 3_c, 4, 1)).size() == 0);
    CHECK_THROWS_WITH(kiln::broadcast_to(t, {2, 3, 1}),
                      "broadcast_to: cannot broadcast shape (2, 3, 4) to (2, 3, 1)");
    CHECK_THROWS_AS(kiln::broadcast_to(t, {-1, 2, 3, 4}), kiln::error);
}
