// Integer work that is done in another form than it is written in: packed, by a product, or along the lanes.
#include <cstdint>
#include <limits>
#include <vector>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::index;
using kiln::shape;
using kiln::value;
using u8 = std::uint8_t;

TEST_CASE("narrow extremes are folded with their positions, and the earliest wins") {
    constexpr kiln::kernel highest{[](value x) { return argmax(x, 1); }};
    constexpr kiln::kernel lowest{[](value x) { return argmin(x, 1); }};
    for (const index columns : {1, 31, 128, 300, 70000}) {
        CAPTURE(columns);
        const shape rows(columns > 300 ? index{2} : 19, columns);
        check_with_interpreter(highest, 0, noise<std::uint16_t>(rows, 65530, 65535));
        check_with_interpreter(lowest, 0, noise<std::int8_t>(rows, -128, 127));
    }
}

TEMPLATE_TEST_CASE("a midpoint is rounded down, or up, and never overflows", "", u8, std::int8_t,
                   std::int16_t) {
    constexpr kiln::kernel midpoints{[](value a, value b) {
        const value wide = kiln::cast<int>(a);
        return std::tuple{kiln::cast<TestType>(floor_divide(wide + b, 2)),
                          kiln::saturate<TestType>((wide + 1 + b) >> 1),
                          kiln::cast<TestType>((b + wide + 2) >> 1)};
    }};
    constexpr int low = std::numeric_limits<TestType>::min(), high = std::numeric_limits<TestType>::max();
    const auto a = noise<TestType>(shape(70, 1), low, high), b = noise<TestType>(shape(1, 131), low, high);
    const auto [down, up, past] = midpoints(a, b);
    int wrong = 0;
    for (index y = 0; y < 70; ++y)
        for (index x = 0; x < 131; ++x) {
            const int sum = a(y, 0) + b(0, x);
            wrong += down(y, x) != sum >> 1 || up(y, x) != (sum + 1) >> 1 ||
                             past(y, x) != static_cast<TestType>((sum + 2) >> 1)
                         ? 1
                         : 0;
        }
    CHECK(wrong == 0);
}

TEST_CASE("64-bit quotients are exact on both sides of what a double holds") {
    constexpr kiln::kernel divide{[](value a, value b) { return floor_divide(a, b); }};
    for (const int bits : {40, 52, 53, 62})
        for (const std::int64_t divisor :
             {std::int64_t{3}, std::int64_t{86400}, (std::int64_t{1} << 39) - 1}) {
            const std::int64_t quotient = ((std::int64_t{1} << bits) - 1) / divisor - 1;
            auto a = kiln::empty<std::int64_t>(shape(40));
            for (index i = 0; i < 40; ++i) a(i) = quotient * divisor - i % 2;
            const auto found = divide(a, divisor);
            for (index i = 0; i < 40; ++i) REQUIRE(found(i) == quotient - i % 2);
        }
}

TEST_CASE("integers are divided by constants, and wrap early, with the same results") {
    constexpr int greatest = std::numeric_limits<int>::max();
    constexpr kiln::kernel divide{[](value x) {
        return std::tuple{floor_divide(x, 7), x % 10, floor_divide(x, greatest), floor_divide(x, 3)};
    }};
    auto x = noise<int>(shape(99), -greatest, greatest);
    int at = 0;
    for (const int edge : {greatest, greatest - 1, -greatest, -greatest - 1, -8, -7, -1, 0, 6, 7})
        x(at++) = edge;
    const auto [sevenths, digits, signs, thirds] = divide(x);
    for (index i = 0; i < x.size(); ++i) {
        const auto quotient = [&](double divisor) { return std::floor(x(i) / divisor); };
        CAPTURE(x(i));
        REQUIRE(numbers{1.0 * sevenths(i), 1.0 * digits(i), 1.0 * signs(i), 1.0 * thirds(i)} ==
                numbers{quotient(7), x(i) - 10 * quotient(10), quotient(greatest), quotient(3)});
    }

    constexpr kiln::kernel pack{[](value a, value b) {
        const value wide = kiln::cast<int>(a);
        return kiln::cast<std::int8_t>(where(a > b, ~wide - 300, (wide << 3) ^ (wide << 9)) + b);
    }};
    check_with_interpreter(pack, 0, noise<std::int16_t>(shape(300), -999, 999),
                           noise<u8>(shape(300), 0, 255));
}

TEST_CASE("a long running sum is the same wherever its output starts") {
    constexpr kiln::kernel running{[](value x) { return kiln::cast<int>(cumsum(x + 1, 0)); }};
    constexpr index length = 4200;
    const auto x = noise<int>(shape(length), -99, 99);
    for (index start = 0; start <= 16; ++start) {
        std::vector<int> found(length + 17, -1), expected = found;
        for (int i = 0, total = 0; i < length; ++i) expected[start + i] = total += x(i) + 1;
        running.into(kiln::view(found.data() + start, x.shape()))(x);
        REQUIRE(found == expected);
    }
}

TEST_CASE("narrow lanes each shift by a count of their own") {
    constexpr kiln::kernel shifted{[](value x, value n) { return std::tuple{x << n, x >> n}; }};
    const shape row(300);
    check_with_interpreter(shifted, 0, noise<u8>(row, 0, 255), noise<u8>(row, 0, 9));
    check_with_interpreter(shifted, 0, noise<std::int16_t>(row, -32768, 32767),
                           noise<std::int16_t>(row, -2, 18));
}

TEST_CASE("the distances between blocks of bytes are stored as bytes") {
    constexpr kiln::kernel distances{[](value a, value b) {
        return sum(reshape(abs(kiln::cast<int>(a) - b), {a.extent(0) / 4, 4, a.extent(1) / 8, 8}), {1, 3});
    }};
    const auto a = noise<u8>(shape(12, 136), 0, 255), b = noise<u8>(shape(12, 136), 0, 255);
    numbers expected(3UL * 17);
    for (index y = 0; y < 12; ++y)
        for (index x = 0; x < 136; ++x) expected[y / 4 * 17 + x / 8] += std::abs(a(y, x) - b(y, x));
    CHECK(values(distances(a, b)) == expected);
    CHECK(contains(distances.plan(a, b).explain(), "u8(12, 136): a tile"));
}

TEST_CASE("bytes are compared with limits that lie at the ends of their range, or past them") {
    constexpr kiln::kernel flags{[](value p) {
        const auto bits = [](value is_so, int first) { return kiln::cast<u8>(is_so) << first; };
        return bits(kiln::constant({-1, 0, 254}) < p, 0) | bits(p < kiln::constant({1, 255, 256}), 3) |
               bits(p <= kiln::constant({0, 255, 256}), 7);
    }};
    auto p = kiln::empty<u8>(shape(256, 3_c));
    numbers expected;
    for (int level = 0; level < 256; ++level) {
        p(level, 0) = p(level, 1) = p(level, 2) = static_cast<u8>(level);
        expected.push_back(level == 0 ? 137 : 1);
        expected.push_back((level > 0 ? 1 : 0) + (level < 255 ? 8 : 0) + 128);
        expected.push_back(level == 255 ? 137 : 136);
    }
    CHECK(values(flags(p)) == expected);
}

TEST_CASE("bools are compared as masks") {
    constexpr kiln::kernel alike{
        [](value a, value b) { return std::tuple{(a < 0) == (b < 0), (a < 0) != (b < 0)}; }};
    const auto [same, different] =
        alike(kiln::tensor_of<int, 1>{-1, -1, 1, 1}, kiln::tensor_of<int, 1>{-1, 1, -1, 1});
    CHECK(values(same) == numbers{1, 0, 0, 1});
    CHECK(values(different) == numbers{0, 1, 1, 0});
}

TEST_CASE("a constant channel is added in registers") {
    constexpr kiln::kernel opaque{
        [](value p) { return pad(flip(p, 1), 1, 0, 1, kiln::border::constant(255)); }};
    const auto p = noise<u8>(shape(131, 3_c), 0, 255);
    numbers expected;
    for (index i = 0; i < 131; ++i)
        expected.insert(expected.end(), {1.0 * p(i, 2), 1.0 * p(i, 1), 1.0 * p(i, 0), 255});
    CHECK(values(opaque(p)) == expected);
    CHECK_FALSE(contains(opaque.plan(p).explain(), "with copies"));
}

}  // namespace
