// Shortcuts that rest on the range of a value, at the ends of that range.
#include "kernel/harness.hpp"

namespace {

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

TEST_CASE("a long sum of small integers does not overflow") {
    constexpr kiln::kernel total{[](value x) { return sum(x, -1); }};
    constexpr index n = 100'003;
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

}  // namespace
