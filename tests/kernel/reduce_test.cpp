// Every reduction's loops, along rows and along columns, on every element type.
#include <cstdint>
#include <limits>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::value;
using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

// The order of the loops follows the strides, so a transposed argument takes the other loop.
constexpr kiln::kernel totals{[](value x) { return std::tuple{sum(x, 1), amax(x, 1), amin(x, 1)}; }};
constexpr kiln::kernel others{[](value x) {
    return std::tuple{prod(x % 2 * 2 - 1, 1), argmax(x, 1), argmin(x), any(x == 9, 1), all(x, 0)};
}};
constexpr kiln::kernel moments{[](value x) { return std::tuple{mean(x, 0), var(x, 1, kiln::keepdims)}; }};

template <class T, class Kernel>
void check_both_ways(const Kernel& kernel, int low, int high, double tolerance = 0) {
    for (const auto& [h, w] : {std::pair{1, 1}, {3, 5}, {67, 2}, {5, 131}, {70, 300}}) {
        INFO(h << " x " << w);
        const auto x = noise<T>(kiln::shape(h, w), low, high);
        check_with_interpreter(kernel, tolerance, kiln::view_of<const T, 2>(x));
        check_with_interpreter(kernel, tolerance, kiln::transpose(x));
    }
}

}  // namespace

TEMPLATE_TEST_CASE("sums and extremes", "", bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                   uint32_t, uint64_t, float, double) {
    // All of one sign, so that a tail padded with zeros would show.
    check_both_ways<TestType>(totals, std::is_same_v<TestType, bool> ? 0 : 1,
                              std::is_same_v<TestType, bool> ? 1 : 127);
    if constexpr (std::is_signed_v<TestType>) check_both_ways<TestType>(totals, -128, -1);
}

TEMPLATE_TEST_CASE("products, positions and truth", "", int16_t, float) {
    check_both_ways<TestType>(others, -9, 9);
}

TEST_CASE("means and variances") { check_both_ways<uint8_t>(moments, 0, 255, 1e-12); }

TEST_CASE("a NaN is found at every position") {
    auto x = noise<float>(kiln::shape(131, 131), -9, 9);
    for (int i = 0; i < 131; ++i) x(i, i) = std::numeric_limits<float>::quiet_NaN();
    for (const auto& v : {kiln::view_of<const float, 2>(x), kiln::transpose(std::as_const(x))}) {
        check_with_interpreter(totals, 0, v);
        const auto peaks = std::get<1>(others(v));
        for (int i = 0; i < 131; ++i) REQUIRE(peaks(i) == i);
    }
}

TEST_CASE("wide sums down the columns, on either side of a third level of totals") {
    constexpr kiln::kernel down{[](value x) { return sum(x, 0); }};
    constexpr kiln::index columns = 4101;
    for (const kiln::index rows : {9, 8 * 4095, 8 * 4095 + 1}) {
        // Each row starts two elements on, so little memory holds them all.
        const auto data = noise<float>(kiln::shape(2 * rows + columns), -99, 99);
        const auto got = down(kiln::view(data.data(), kiln::shape(rows, columns), kiln::strides(2, 1)));
        double expected[2] = {};
        for (kiln::index i = 0; i < 2 * rows; ++i) expected[i % 2] += data(i);
        for (kiln::index x = 0; x < columns; ++x) {
            REQUIRE(got(x) == expected[x % 2]);
            expected[x % 2] += data(x + 2 * rows) - data(x);
        }
    }
}

TEST_CASE("a reduction down the rows loses no term, whatever is left over from its groups") {
    constexpr kiln::kernel down{[](value x) { return std::tuple{sum(x, {0, 1}), amax(x, {0, 1})}; }};
    constexpr kiln::kernel sums{[](value x) { return sum(x, {0, 1}); }};
    for (const kiln::index rows : {1, 7, 8, 9, 16, 23, 70}) {
        const auto all = noise<float>(kiln::shape(3, rows + 1, 150), -99, 99);
        check_with_interpreter(down, 0, kiln::slice(all, 1, 0, rows));
        check_with_interpreter(sums, 0, kiln::slice(all, 1, 0, rows));
    }
}

TEST_CASE("the interpreter's sum of doubles does not drift") {
    constexpr kiln::kernel total{[](value x) { return sum(x); }};
    // Each term is exactly 0.1 (1 + 2^-54), so the nearest double to the sum is 10,000.
    const auto got = harness::interpreted(total, kiln::full<double>(kiln::shape(100'000), 0.1));
    CHECK(got[0].get<double>(0) == 10'000);
}
