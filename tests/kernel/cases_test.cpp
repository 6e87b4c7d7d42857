// Faults that libraries of this kind have shipped.
#include <sys/mman.h>

#include <cstdint>
#include <limits>

#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace harness;
using kiln::border;
using kiln::value;
using matrix = kiln::tensor_of<float, 2>;
using ints = kiln::tensor_of<std::int32_t, 1>;

constexpr int longest = 131;
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

constexpr kiln::kernel sums{[](value x) { return std::tuple{sum(x, 0), sum(x, 1), sum(x)}; }};
constexpr kiln::kernel smooth{[](value x) { return correlate(x, {1, 2, 1}, -1, border::edge); }};

template <class T>
std::vector<T> cycled(std::initializer_list<T> pattern, int length) {
    std::vector<T> all(length);
    for (int i = 0; i < length; ++i) all[i] = pattern.begin()[i % pattern.size()];
    return all;
}

constexpr value log_sum_exp(const value& x) {
    const value m = amax(x, 0);
    return m + log(sum(exp(x - m), 0));
}

}  // namespace

TEST_CASE("an output may overlap an input") {
    constexpr kiln::kernel symmetrise{[](value a) { return a + transpose(a); }};
    matrix a{{0, 1}, {2, 3}};
    symmetrise.into(a)(a);
    CHECK(values(a) == numbers{0, 3, 3, 6});
    auto ones = kiln::full(kiln::shape(100, 100), 1.0F);
    symmetrise.into(ones)(ones);
    CHECK(values(ones) == numbers(10000, 2));

    matrix row{{1, 2, 3, 4, 5}};
    smooth.into(row)(row);
    CHECK(values(row) == numbers{5, 8, 12, 16, 19});
    smooth.into(kiln::slice(row, 1, 1))(kiln::slice(row, 1, 0, -1));
    CHECK(values(row) == numbers{5, 23, 33, 48, 60});
}

TEST_CASE("a stored value lives until its last reader") {
    constexpr kiln::kernel rereads{[](value x) {
        const value kept = materialize(x + 1);
        const value row = materialize(select(kept, 0, 0) * 3);
        const value later = materialize(materialize(kept * 2) + row);
        return std::tuple{materialize(later + flip(kept)) - row, kept};
    }};
    check_with_interpreter(rereads, 0, noise<float>(kiln::shape(37, 53), -9, 9));

    // Each stored value has one way of being read again, so that no other reader keeps it alive.
    constexpr kiln::kernel one_way_each{[](value x) {
        const value direct = materialize(x + 1);
        const value viewed = materialize(materialize(direct * 2) - direct);
        const value view = transpose(viewed);
        const value total = materialize(materialize(viewed * 3) + view);
        const value row = materialize(select(total, 0, 1) + 5);
        return materialize(materialize(row * 2) + total) - row;
    }};
    check_with_interpreter(one_way_each, 0, noise<float>(kiln::shape(53, 53), -9, 9));
}

TEST_CASE("a helper's locals do not dangle") {
    constexpr kiln::kernel through_helper{[](value x) { return log_sum_exp(x); }};
    CHECK(are_close(values(through_helper(matrix{{1, 2}, {3, 4}})), {3.126928, 4.126928}, 1e-6));
}

TEST_CASE("reductions of nothing") {
    const auto nothing = kiln::zeros<float>(kiln::shape(0, 2));
    const auto [down, across, total] = sums(nothing);
    CHECK(values(down) == numbers{0, 0});
    CHECK(across.shape() == kiln::shape(0));
    CHECK(total() == 0);
    constexpr kiln::kernel largest{[](value x) { return amax(x); }};
    CHECK(error_of([&] { largest(nothing); }) == "amax: axis 0 of shape (0, 2) is empty");
}

TEST_CASE("a tail is done once, and padding is left alone") {
    constexpr kiln::kernel increment{[](value x) { return x + 1; }};
    for (const auto& [width, stop] : {std::pair{8, 6}, {16, 12}, {150, 132}}) {
        auto x = kiln::zeros<float>(kiln::shape(3, width));
        const auto inner = kiln::slice(x, 1, 1, stop);
        increment.into(inner)(inner);
        numbers expected;
        for (int i = 0; i < 3 * width; ++i) expected.push_back(i % width >= 1 && i % width < stop ? 1 : 0);
        CHECK(values(x) == expected);
    }
}

TEMPLATE_TEST_CASE("buffers may touch an unreadable page", "", float, std::uint8_t) {
    using namespace kiln::literals;
    constexpr kiln::kernel mixed{[](value x) {
        const value planes = transpose(x, {2, 0, 1});
        return std::tuple{x + 1, kiln::cast<TestType>(smooth(planes)), amax(x, {0, 1}), flip(x, 1)};
    }};
    const support::guarded_memory in(8192), first(8192), second(8192), third(8192), fourth(8192);
    for (int n = 1; n <= longest; ++n) {
        for (const bool at_end : {false, true}) {
            const auto place = [&](const support::guarded_memory& memory, auto... extents) {
                auto* const data = at_end ? memory.last<TestType>((extents * ...)) : memory.first<TestType>();
                return kiln::view(data, kiln::shape(extents...));
            };
            const auto x = place(in, 2, n, 3_c);
            for (kiln::index i = 0; i < x.size(); ++i) x.data()[i] = static_cast<TestType>(i * 7 % 50);
            const auto plus_one = place(first, 2, n, 3);
            const auto planes = place(second, 3, 2, n);
            const auto peaks = place(third, 3);
            const auto mirrored = place(fourth, 2, n, 3);
            mixed.into(plus_one, planes, peaks, mirrored)(x);

            numbers expected[] = {values(x), {}, numbers(3, 0), values(kiln::flip(x, 1))};
            for (double& each : expected[0]) ++each;
            for (int i = 0; i < 6 * n; ++i) {
                const auto at = [&](int step) {
                    return x(i / n % 2, std::clamp(i % n + step, 0, n - 1), i / n / 2);
                };
                expected[1].push_back(at(-1) + 2 * at(0) + at(1));
                expected[2][i / n / 2] = std::max<double>(expected[2][i / n / 2], at(0));
            }
            REQUIRE(values(plus_one) == expected[0]);
            REQUIRE(values(planes) == expected[1]);
            REQUIRE(values(peaks) == expected[2]);
            REQUIRE(values(mirrored) == expected[3]);
        }
    }
}

TEST_CASE("offsets past 2^31") {
    constexpr kiln::index stride = kiln::index{1} << 31;
    void* const mapping = mmap(nullptr, 2 * stride + 1, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(mapping != MAP_FAILED);
    const kiln::view v(static_cast<std::uint8_t*>(mapping), kiln::shape(3), kiln::strides(stride));
    for (int i = 0; i < 3; ++i) v(i) = static_cast<std::uint8_t>(i + 1);
    constexpr kiln::kernel far_apart{[](value x) { return std::tuple{sum(x), flip(x) + x}; }};
    std::uint64_t total = 0;
    far_apart.into(total, v)(v);
    CHECK(total == 6);
    CHECK(values(v) == numbers{4, 4, 4});
    munmap(mapping, 2 * stride + 1);
}

TEST_CASE("long sums do not stall at 2^24") {
    constexpr kiln::index rows = 17'000'000;
    constexpr kiln::kernel down{[](value x) { return sum(x, 0); }};
    const matrix ones{{1, 1}};
    CHECK(values(down(kiln::broadcast_to(ones, {rows, 2}))) == numbers{rows, rows});
    const auto tenths = kiln::full(kiln::shape(1'000'000, 3), 0.1F);
    CHECK(are_close(values(down(tenths)), numbers(3, 1e6 * 0.1F), 0.2));
}

TEST_CASE("vector and tail agree") {
    constexpr kiln::kernel awkward{[](value zero, value nan) {
        return std::tuple{minimum(zero, -zero), maximum(nan, zero), round(zero + 2.5F)};
    }};
    std::vector<bool> signs;
    for (int n = 1; n <= longest; ++n) {
        const auto [zeros, nans, twos] = awkward(std::vector<float>(n), std::vector<float>(n, not_a_number));
        for (int i = 0; i < n; ++i) signs.push_back(std::signbit(zeros(i)));
        REQUIRE(std::ranges::all_of(values(nans), [](double x) { return std::isnan(x); }));
        REQUIRE(values(twos) == numbers(n, 2));
    }
    CHECK(signs == std::vector<bool>(signs.size(), signs[0]));
}

TEST_CASE("saturation") {
    constexpr kiln::kernel narrowed{
        [](value x) { return std::tuple{kiln::saturate<std::uint8_t>(x), kiln::saturate<std::int32_t>(x)}; }};
    for (int n = 1; n <= longest; ++n) {
        const auto [bytes, words] =
            narrowed(cycled<float>({infinity, -infinity, not_a_number, 0x1p31F, 300, -1}, n));
        REQUIRE(values(bytes) == cycled<double>({255, 0, 0, 255, 255, 0}, n));
        REQUIRE(values(words) == cycled<double>({INT32_MAX, INT32_MIN, 0, INT32_MAX, 300, -1}, n));
    }
}

TEST_CASE("integers never trap") {
    constexpr kiln::kernel risky{
        [](value a, value b, value by) { return std::tuple{floor_divide(a, b), a % b, a << by, a >> by}; }};
    const auto [quotient, rest, left, right] =
        risky(ints{INT32_MIN, -7, 7, 5}, ints{-1, 2, -2, 0}, ints{32, 33, 64, 1000});
    CHECK(values(quotient) == numbers{INT32_MIN, -4, -4, 0});
    CHECK(values(rest) == numbers{0, 1, -1, 0});
    CHECK(values(left) == numbers{0, 0, 0, 0});
    CHECK(values(right) == numbers{-1, -1, 0, 0});
}

TEST_CASE("a stencil wider than the data") {
    constexpr kiln::kernel nine_taps{[](value x, value taps) {
        const auto under = [&](const border& b) { return correlate(x, {1, 1, 1, 1, 1, 1, 1, 1, 1}, 0, b); };
        return kiln::stack({under(border::edge), under(border::reflect), under(border::symmetric),
                            under(border::wrap), under(border::zero), correlate(x, taps, 0, border::reflect)},
                           0);
    }};
    CHECK(values(nine_taps(std::vector<float>{1, 2, 3}, std::vector<float>(9, 1))) ==
          numbers{16, 18, 20, 17, 18, 19, 20, 18, 16, 18, 18, 18, 6, 6, 6, 17, 18, 19});
}

TEST_CASE("every pool gives the same bits") {
    // Between them, these use each of the IR's reductions and its running total.
    constexpr kiln::kernel others{
        [](value x) { return std::tuple{prod(1 + x * 1e-4F), var(x, 0), argmax(x, 1), cumsum(x, 0)}; }};
    kiln::thread_pool pools[] = {kiln::thread_pool(1), kiln::thread_pool(2), kiln::thread_pool(3),
                                 kiln::thread_pool(7)};
    for (const auto& shape : {kiln::shape(700, 1031), kiln::shape(3, 400'001), kiln::shape(300'007, 2)}) {
        const auto x = noise<float>(shape, -9999, 9999, 1e-3);
        const auto [down, across, total] = sums(x);
        const auto smoothed = smooth(x);
        const auto [product, spread, peaks, running] = others(x);
        for (kiln::thread_pool& pool : pools) {
            const auto shared = sums.on(pool)(x);
            CHECK(have_same_bits(std::get<0>(shared), down));
            CHECK(have_same_bits(std::get<1>(shared), across));
            CHECK(have_same_bits(std::get<2>(shared), total));
            CHECK(have_same_bits(smooth.on(pool)(x), smoothed));
            const auto more = others.on(pool)(x);
            CHECK(have_same_bits(std::get<0>(more), product));
            CHECK(have_same_bits(std::get<1>(more), spread));
            CHECK(have_same_bits(std::get<2>(more), peaks));
            CHECK(have_same_bits(std::get<3>(more), running));
        }
    }
}

TEST_CASE("a worker may call a kernel on its own pool") {
    kiln::thread_pool pool(3);
    const auto x = kiln::full(kiln::shape(600, 1000), 1.0F);
    auto totals = kiln::zeros<float>(kiln::shape(6));
    pool.run(6, [&](int task) { totals(task) = std::get<2>(sums.on(pool)(x))(); });
    CHECK(values(totals) == numbers(6, 600'000));
}
