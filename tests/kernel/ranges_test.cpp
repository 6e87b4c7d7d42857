// Shortcuts that rest on the range of a value, at the ends of that range.
#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::noise;
using kiln::index;
using kiln::value;
using u8 = std::uint8_t;
constexpr kiln::border edge = kiln::border::edge;

template <class Kernel>
void check_on_extremes(const Kernel& k) {
    for (const index w : {5, 70, 200}) {
        check_with_interpreter(k, 0, kiln::full<u8>(kiln::shape(11, w), 255));
        check_with_interpreter(k, 0, noise<u8>(kiln::shape(11, w), 0, 1, 255));
    }
}

TEST_CASE("sums of bytes that just fit 16 bits, and that just do not") {
    check_on_extremes(kiln::kernel(
        [](value x) { return kiln::cast<u8>((correlate(x, {64, 128, 64}, 1, edge) + 255) >> 8); }));
    check_on_extremes(kiln::kernel(
        [](value x) { return kiln::cast<u8>((correlate(x, {64, 128, 64}, 1, edge) + 256) >> 9); }));
    check_on_extremes(
        kiln::kernel([](value x) { return abs(correlate(x, {-128, 0, 128}, 0, edge)) * 0.5F; }));
    check_on_extremes(
        kiln::kernel([](value x) { return kiln::saturate<u8>(correlate(x, {-129, 0, 128}, 1, edge) >> 7); }));
}

TEST_CASE("a sum of bytes over a power of two rounds ties to even, and saturates") {
    constexpr kiln::kernel k{[](value x) {
        const value total = correlate(x, {-9, 40, 2}, 1, edge);
        return std::tuple{kiln::saturate<u8>(total / 16.0F), kiln::saturate<std::int8_t>(0.5F * total),
                          kiln::saturate<u8>(total / -16.0F)};
    }};
    check_with_interpreter(k, 0, noise<u8>(kiln::shape(30, 333), 0, 255));
    check_with_interpreter(k, 0, noise<u8>(kiln::shape(30, 333), 0, 9));
    check_on_extremes(kiln::kernel(
        [](value x) { return kiln::saturate<u8>(correlate(x, {64, 128, 64}, 1, edge) / 256.0F); }));
    check_on_extremes(kiln::kernel(
        [](value x) { return kiln::saturate<u8>(correlate(x, {64, 129, 64}, 1, edge) / 256.0F); }));
}

TEST_CASE("weighted channels that just fit 32 bits, and that just do not") {
    const auto check = []<int Last>(std::integral_constant<int, Last>) {
        constexpr kiln::kernel k{[](value p) {
            const value total = sum(kiln::cast<int>(p) * kiln::constant({4'000'000, 4'000'000, Last}), -1);
            return std::tuple{total >> 16, total >> 31};
        }};
        const auto [high, top] = k(kiln::full<u8>(kiln::shape(70, 3_c), 255));
        constexpr std::int64_t total = std::int64_t{255} * (8'000'000 + Last);
        CHECK(harness::values(high) == harness::numbers(70, total >> 16));
        CHECK(harness::values(top) == harness::numbers(70, total >> 31));
    };
    check(std::integral_constant<int, 1>{});
    check(std::integral_constant<int, 421'505>{});
    check(std::integral_constant<int, -8'000'001>{});
    check_on_extremes(kiln::kernel([](value x) { return ((kiln::cast<int>(x) - 100) * 200 >> 17) + x; }));
}

TEST_CASE("each channel keeps its own integer weight, count and divisor") {
    constexpr kiln::kernel packed{[](value p) {
        const value fields = kiln::cast<int>(p) >> kiln::constant({3, 2, 3}) << kiln::constant({11, 5, 0});
        return kiln::cast<std::uint16_t>(sum(fields, -1));
    }};
    constexpr kiln::kernel mixed{
        [](value p) { return matmul(kiln::cast<int>(p), kiln::constant({{3, -2}, {-50, 7}, {11, 90}})); }};
    constexpr kiln::kernel parted{
        [](value p) { return floor_divide(kiln::cast<int>(p) - 99, kiln::constant({3, -4, 7})); }};
    const auto pixels = noise<u8>(kiln::shape(333, 3_c), 0, 255);
    check_with_interpreter(packed, 0, pixels);
    check_with_interpreter(mixed, 0, pixels);
    check_with_interpreter(parted, 0, pixels);
}

TEST_CASE("long products of 32-bit factors are whole, whatever their signs") {
    using i64 = std::int64_t;
    constexpr kiln::kernel k{[](value x) {
        const value s = kiln::cast<i64>(x), u = kiln::cast<i64>(kiln::cast<std::uint32_t>(x));
        return std::tuple{s * s, s * u, s * INT32_MIN, s * (i64{1} << 31), u * 2'000'000'001, u * -3};
    }};
    const std::array ends{INT32_MIN, INT32_MIN + 1, -1, 0, 1, 77'777, INT32_MAX};
    auto x = kiln::empty<int>(kiln::shape(100));
    for (index i = 0; i < x.size(); ++i) x(i) = ends[i % ends.size()];
    const auto [squares, mixed, by_least, past_most, scaled, negated] = k(x);
    for (index i = 0; i < x.size(); ++i) {
        const i64 s = x(i), u = static_cast<std::uint32_t>(x(i));
        REQUIRE(std::array{squares(i), mixed(i), by_least(i), past_most(i), scaled(i), negated(i)} ==
                std::array{s * s, s * u, s * INT32_MIN, s * (i64{1} << 31), u * 2'000'000'001, u * -3});
    }
}

TEST_CASE("a long sum of small integers does not overflow") {
    constexpr kiln::kernel total{[](value x) { return sum(x, -1); }};
    constexpr index n = 100'003;
    CHECK(total(kiln::full<u8>(kiln::shape(2, n), 255))(1) == std::uint64_t{255} * n);
    check_with_interpreter(total, 0, noise<u8>(kiln::shape(3, 9001), 0, 255));
    CHECK(total(kiln::full<std::uint16_t>(kiln::shape(2, n), 65535))(1) == std::uint64_t{65535} * n);
    CHECK(total(kiln::full<std::int16_t>(kiln::shape(2, n), -32768))(1) == -32768 * n);
}

TEST_CASE("a quotient that may underflow is still correctly rounded") {
    constexpr kiln::kernel k{[](value x) { return x * 0x1p-126F / 3.0F; }};
    auto bytes = kiln::empty<u8>(kiln::shape(256));
    for (index i = 0; i < 256; ++i) bytes(i) = static_cast<u8>(i);
    const auto got = k(bytes);
    for (index i = 0; i < 256; ++i) REQUIRE(got(i) == static_cast<float>(i) * 0x1p-126F / 3.0F);
}

template <float Divisor>
void check_quotients_of_integers() {
    constexpr kiln::kernel k{
        [](value x) { return std::tuple{x / Divisor, -kiln::cast<float>(x) / Divisor}; }};
    auto x = kiln::empty<int>(kiln::shape(1 << 16));
    // The last is the one dividend that two products would round wrongly for the last divisor.
    for (int i = 0; i < 1 << 16; ++i) x(i) = i < 256 ? i : i * 251;
    x(65535) = 10373444;
    const auto [plain, negated] = k(x);
    index wrong = 0;
    for (index i = 0; i < x.extent(0); ++i) {
        const float expected = static_cast<float>(x(i)) / Divisor;
        if (plain(i) != expected || negated(i) != -expected || !std::signbit(negated(i))) ++wrong;
    }
    CHECK(wrong == 0);
}

TEST_CASE("integers over a constant are correctly rounded, and keep the sign of a zero") {
    check_quotients_of_integers<255.0F>();
    check_quotients_of_integers<0.229F>();
    check_quotients_of_integers<10420791.0F>();
}

TEST_CASE("only a value less its own maximum is known not to overflow exp") {
    constexpr kiln::kernel k{
        [](value x) { return std::tuple{exp(x - amax(x, -1, kiln::keepdims)), exp(x - amax(x, -1))}; }};
    const auto [own, other] = k(kiln::tensor_of<float, 2>{{0, -1e30F}, {1e30F, 1e30F}});
    CHECK(harness::values(own) == harness::numbers{1, 0, 1, 1});
    CHECK(harness::values(other) == harness::numbers{1, 0, INFINITY, 1});
}

}  // namespace
