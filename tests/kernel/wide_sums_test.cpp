// Sums that are taken in narrow numbers or in parts, and narrow channels that are widened as they are read.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::index;
using kiln::shape;
using kiln::value;

constexpr kiln::kernel row_sums{[](value x) { return sum(x, 1); }};
constexpr kiln::kernel total{[](value x) { return sum(x); }};

template <class T>
void check_extreme_terms() {
    for (const T term : {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()})
        for (const index columns : {1, 63, 129, 1000, 32768, 70001}) {
            CAPTURE(+term, columns);
            auto x = kiln::empty<T>(shape(3, columns));
            std::fill_n(x.data(), x.size(), term);
            const auto expected = static_cast<double>(term * columns);
            CHECK(values(row_sums(x)) == numbers(3, expected));
            CHECK(values(total(x)) == numbers{3 * expected});
        }
}

TEST_CASE("the greatest narrow terms overflow no partial sum") {
    check_extreme_terms<std::uint8_t>(), check_extreme_terms<std::int8_t>();
    check_extreme_terms<std::uint16_t>(), check_extreme_terms<std::int16_t>();
    check_extreme_terms<bool>();
}

TEST_CASE("bytes are summed beside totals that keep their lanes apart") {
    constexpr kiln::kernel k{[](value p, value q) {
        return std::tuple{sum(maximum(p, q) - minimum(p, q), 1), amax(p, 1), argmin(q, 1), sum(p > q, 1)};
    }};
    for (const index columns : {5, 128, 391, 40000}) {
        const auto both = noise<std::uint8_t>(shape(2, 5, columns), 0, 255);
        check_with_interpreter(k, 0, kiln::select(both, 0, 0), kiln::select(both, 0, 1));
    }
}

TEST_CASE("a long row of floats loses no term where one part ends") {
    constexpr kiln::kernel two{[](value x) { return std::tuple{sum(x, 1), sum(x * x, 1)}; }};
    for (const index columns : {1024, 2048, 4096, 4097, 8192, 12345, 32768, 70001}) {
        CAPTURE(columns);
        const auto x = noise<float>(shape(3, columns), -9, 9);  // so every sum is exact
        check_with_interpreter(two, 0, x);
        const numbers terms = values(x);
        CHECK(values(total(x)) == numbers{std::accumulate(terms.begin(), terms.end(), 0.0)});
    }
}

TEST_CASE("short rows that fill a vector are summed like any others") {
    for (const index columns : {2, 3, 4, 8, 16})
        for (const index rows : {15, 16, 53})
            check_with_interpreter(row_sums, 0, noise<float>(shape(rows, columns), -99, 99));
}

template <class T, class To, int Channels>
void check_widened_channels() {
    constexpr kiln::kernel k{[](value x) {
        value mixed = kiln::cast<To>(select(x, 1, 0));
        for (int c = 1; c < Channels; ++c) mixed = mixed * 3 + kiln::cast<To>(select(x, 1, c));
        return mixed;
    }};
    using limits = std::numeric_limits<T>;
    check_with_interpreter(k, 0,
                           noise<T>(shape(333, boost::hana::long_c<Channels>), limits::min(), limits::max()));
}

TEST_CASE("channels keep their signs when a pixel is read as one word") {
    check_widened_channels<std::uint8_t, float, 4>(), check_widened_channels<std::int8_t, float, 4>();
    check_widened_channels<std::int8_t, std::int64_t, 2>(), check_widened_channels<std::uint16_t, int, 2>();
    check_widened_channels<std::int16_t, double, 4>();
}

TEST_CASE("an image's blocks are reduced down their columns first") {
    static constexpr kiln::kernel blocks{[](value x) { return std::tuple{sum(x, {1, 3}), amin(x, {1, 3})}; }};
    for (const index across : {1, 37}) {
        check_with_interpreter(blocks, 0, noise<std::uint16_t>(shape(3, 8_c, across, 8_c), 65000, 65535));
        check_with_interpreter(blocks, 0, noise<std::int8_t>(shape(2, 3_c, across, 3_c, 2_c), -128, -100));
        check_with_interpreter(blocks, 0, noise<float>(shape(2, 70, across, 20_c), -99, 99));
    }
}

TEST_CASE("a reduction takes the pieces of a concat one by one, and some may be empty") {
    static constexpr kiln::kernel joined{[](value a, value b) {
        return std::tuple{sum(kiln::concat({a, b}, 1), 1), amax(kiln::concat({b, a, b}, 1)),
                          any(kiln::stack({a > 9, a < -9}, 0), 0)};
    }};
    for (const index columns : {0, 1, 40})
        check_with_interpreter(joined, 0, noise<std::int16_t>(shape(5, 33), -300, -2),
                               noise<std::int16_t>(shape(5, columns), -999, -1));
    constexpr auto half = kiln::spec<float>(shape(1000, 1000));
    CHECK(joined.plan(half, half).workspace_bytes() < 64 * 1024);
}

}  // namespace
