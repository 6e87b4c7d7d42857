// f16 and bf16 in compiled kernels. tests/tensor/half_test.cpp checks the scalar types that are the oracle
// here.
#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::bf16;
using kiln::f16;
using kiln::value;

template <class T>
constexpr kiln::kernel convert{[](value x) { return kiln::cast<T>(x); }};

template <class T>
std::vector<T> every_value() {
    std::vector<T> all;
    for (int bits = 0; bits < 65536; ++bits)
        all.push_back(std::bit_cast<T>(static_cast<std::uint16_t>(bits)));
    return all;
}

/// Each half, each point midway to the next, and the `Wide` on either side of both. NaNs come in all kinds.
template <class T, class Wide>
std::vector<Wide> ties() {
    using bits = std::conditional_t<sizeof(Wide) == 4, std::uint32_t, std::uint64_t>;
    const std::vector<T> halves = every_value<T>();
    std::vector<Wide> all;
    for (std::size_t i = 1; i < halves.size(); ++i) {
        const double low = halves[i - 1];
        const double high = std::isinf(float{halves[i]}) ? 2 * low - halves[i - 2] : float{halves[i]};
        for (const double x : {low, (low + high) / 2})
            for (const int step : {-1, 0, 1})
                all.push_back(
                    std::bit_cast<Wide>(static_cast<bits>(std::bit_cast<bits>(static_cast<Wide>(x)) + step)));
    }
    return all;
}

template <class To, class From>
int mismatches(const std::vector<From>& from, const To* got) {
    int count = 0;
    for (std::size_t i = 0; i < from.size(); ++i) {
        const To expected = from[i];
        count += std::memcmp(&expected, &got[i], sizeof(To)) != 0 ? 1 : 0;
    }
    return count;
}

template <class To, class From>
void check_conversion(const std::vector<From>& from) {
    CHECK(mismatches(from, convert<To>(from).data()) == 0);
}

/// The emitter's conversion on a set that the machine's kernels may not use.
template <class Isa, int Lanes, class To, class From>
struct on_set {
    static KILN_INLINE void run(const From* from, To* to, kiln::index count) {
        using format = kiln::detail::lane_format<Isa, Lanes, 4>;
        constexpr kiln::element source = kiln::element_of<From>, target = kiln::element_of<To>;
        for (kiln::index i = 0; i < count; i += Lanes) {
            const kiln::index lanes = count - i < Lanes ? count - i : Lanes;
            typename format::template value<source> x;
            typename format::template value<target> y;
            format::template load<source>(x, reinterpret_cast<const std::byte*>(from + i), lanes);
            format::template compute<kiln::ir::opcode::cast, target>(y, x);
            format::template store<target>(reinterpret_cast<std::byte*>(to + i), y, lanes, false);
        }
    }
};

template <class Isa, int Lanes, class To, class From>
void check_on_set(const std::vector<From>& from) {
    INFO(Isa::name << ", " << Lanes << " lanes");
    std::vector<To> to(from.size());
    kiln::detail::enter<Isa, on_set<Isa, Lanes, To, From>>(from.data(), to.data(), std::ssize(from));
    CHECK(mismatches(from, to.data()) == 0);
}

template <class To, class From>
void check_everywhere(const std::vector<From>& from) {
    check_conversion<To>(from);
    check_on_set<kiln::simd::portable<16>, 8, To>(from);
#if defined(__x86_64__)
    check_on_set<kiln::simd::sse2, 2, To>(from);
    if (!__builtin_cpu_supports("avx2")) return;
    check_on_set<kiln::simd::avx2, 4, To>(from);
    check_on_set<kiln::simd::avx2, 16, To>(from);
#endif
}

}  // namespace

TEMPLATE_TEST_CASE("every value widens exactly, and every tie rounds to even", "", f16, bf16) {
    check_everywhere<float>(every_value<TestType>());
    check_everywhere<TestType>(ties<TestType, float>());
    check_everywhere<TestType>(ties<TestType, double>());
}

TEST_CASE("long integers round once") {
    std::vector<std::int64_t> from{INT64_MIN, INT64_MAX, 0};
    for (int shift = 0; shift < 55; ++shift)
        for (const std::int64_t tie : {257, 259, -257, -259})
            for (const int step : {-1, 0, 1}) from.push_back(tie * (std::int64_t{1} << shift) + step);
    check_conversion<bf16>(from);
}

TEST_CASE("a copy or a view keeps every bit") {
    constexpr kiln::kernel there_and_back{[](value x) {
        const value twice = kiln::concat({flip(x), pad(x, 0, 1, 0, kiln::border::constant(0.1))});
        return slice(flip(twice), 0, x.extent(0));
    }};
    const std::vector<f16> all = every_value<f16>();
    CHECK(std::memcmp(kiln::copy(all).data(), all.data(), 2 * all.size()) == 0);
    const auto moved = there_and_back(all);
    CHECK(std::bit_cast<std::uint16_t>(moved(0)) == 0x2E66);
    CHECK(std::memcmp(moved.data() + 1, all.data(), 2 * all.size()) == 0);
}

TEST_CASE("narrow accumulator") {
    constexpr kiln::kernel totals{[](value x) { return std::tuple{mean(x), sum(slice(x, 0, 0, 4096))}; }};
    const auto [average, total] = totals(kiln::full(kiln::shape(100000), f16(1)));
    STATIC_REQUIRE(std::is_same_v<std::remove_cvref_t<decltype(total())>, f16>);
    CHECK(float{average()} == 1);
    CHECK(float{total()} == 4096);
}

TEST_CASE("only results and cast round, at every length and in place") {
    constexpr kiln::kernel tiny_step{[](value x, value step) {
        const value moved = materialize(x + step);
        return std::tuple{(moved - x) * 4096, (kiln::cast<f16>(moved) - x) * 4096};
    }};
    for (int n = 1; n <= 131; ++n) {
        auto x = kiln::full<f16>(kiln::shape(n), 1.0F);
        auto rounded = kiln::full<f16>(kiln::shape(n), 7);
        tiny_step.into(x, rounded)(x, f16(0x1p-12));
        REQUIRE(values(x) == numbers(n, 1));
        REQUIRE(values(rounded) == numbers(n, 0));
    }
}

TEST_CASE("halves pass through calls and named arguments unrounded") {
    static constexpr kiln::kernel scale{[](value x, kiln::param<"gain"> gain) { return x * gain; }};
    constexpr kiln::kernel change{[](value x) { return scale(scale(x)) - x; }};
    const auto y = change(kiln::tensor_of<f16, 1>{1000}, kiln::arg<"gain">(f16(1 + 0x1p-10)));
    STATIC_REQUIRE(std::is_same_v<decltype(y)::value_type, f16>);
    CHECK(float{y(0)} == float{f16(1000 * (0x1p-9 + 0x1p-20))});
}

TEST_CASE("a layer of halves") {
    constexpr kiln::kernel layer{[](value x, value w, value bias) { return relu(matmul(x, w) + bias); }};
    const auto w = noise<bf16>(kiln::shape(35, 300), -9, 9);
    check_with_interpreter(layer, 0, noise<bf16>(kiln::shape(19, 300), -9, 9), kiln::transpose(w),
                           noise<bf16>(kiln::shape(35), -9, 9));
}
