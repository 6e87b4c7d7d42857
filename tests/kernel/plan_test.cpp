// What a plan promises, and that calls keep to it.
#include <array>
#include <span>

#include "kernel/harness.hpp"
#include "support/allocations.hpp"
#include "support/guarded.hpp"

namespace {

using namespace harness;
using kiln::value;
using support::allocations_in;

constexpr std::size_t mebibyte = 1 << 20;
constexpr auto frame = kiln::spec<float>(kiln::shape(2160, 3840));

constexpr kiln::kernel row_softmax{[](value x) {
    auto e = exp(x - amax(x, -1, kiln::keepdims));
    return e / sum(e, -1, kiln::keepdims);
}};

constexpr kiln::kernel eight_steps{[](value x) {
    for (int step = 0; step < 8; ++step) x = materialize(x * 2 + step);
    return x - 1;
}};

constexpr kiln::kernel plus_transpose{[](value x) { return materialize(x * 2) + transpose(x); }};

constexpr value separable(const value& x, const kiln::border& outside) {
    return correlate(correlate(x, {1, 4, 6, 4, 1}, 1, outside), {1, 4, 6, 4, 1}, 0, outside);
}

template <int Border>
consteval auto plan_three_stages() {
    constexpr kiln::kernel chain{[](value x) {
        using kiln::border;
        const border all[] = {border::edge, border::reflect, border::symmetric,
                              border::wrap, border::zero,    border::valid};
        for (int stage = 0; stage < 3; ++stage) x = abs(separable(x, all[Border]));
        return x;
    }};
    return chain.plan(frame);
}

numbers softmax_by_loops(kiln::view_of<const float, 2> x) {
    numbers y;
    for (kiln::index row = 0; row < x.extent(0); ++row) {
        double total = 0;
        for (kiln::index i = 0; i < x.extent(1); ++i) total += std::exp(double{x(row, i)});
        for (kiln::index i = 0; i < x.extent(1); ++i) y.push_back(std::exp(double{x(row, i)}) / total);
    }
    return y;
}

}  // namespace

TEST_CASE("a plan from specs is a constant, and its workspace is enough") {
    constexpr auto plan = row_softmax.plan(kiln::spec<float>(kiln::shape(512, 1024)));
    STATIC_REQUIRE(plan.sweeps() == 1);
    STATIC_REQUIRE(plan.count("exp") == 1);
    STATIC_REQUIRE(plan.count("log") == 0);
    static std::array<std::byte, plan.workspace_bytes()> workspace;

    const auto x = noise<float>(kiln::shape(512, 1024), -40, 40, 0.1);
    auto y = kiln::empty<float>(x.shape());
    CHECK(allocations_in([&] { row_softmax.with(workspace).into(y)(x); }) == 0);
    CHECK(are_close(values(y), softmax_by_loops(x), 1e-8));

    const std::string text = plan.explain();
    for (const char* part : {"exp", "sweep 0", "tiles of", "buffers:", "it is the caller's"})
        CHECK(contains(text, part));
    CHECK(contains(text, "workspace: " + std::to_string(plan.workspace_bytes()) + " bytes"));
    CHECK(contains(plan.graphviz(), "digraph"));
}

TEST_CASE("the plan counts what the passes leave") {
    constexpr kiln::kernel flattened{[](value x) { return reshape(materialize(x * 2), {-1}) + 1; }};
    STATIC_REQUIRE(flattened.plan(frame).sweeps() == 2);
    constexpr kiln::kernel wasteful{[](value a, value b) {
        [[maybe_unused]] const value dead = log(a);
        return exp(a + b) * exp(b + a) * (value(2) - 1 + 3);
    }};
    constexpr auto plan = wasteful.plan(frame, frame);
    STATIC_REQUIRE(plan.count("exp") == 1);
    STATIC_REQUIRE(plan.count("add") == 1);
    STATIC_REQUIRE(plan.count("log") + plan.count("subtract") == 0);
    STATIC_REQUIRE(plan.workspace_bytes() == 0);
}

TEST_CASE("eight materialized steps share one buffer") {
    constexpr auto plan = eight_steps.plan(kiln::spec<float>(kiln::shape(1024, 1024)));
    STATIC_REQUIRE(plan.sweeps() == 9);
    STATIC_REQUIRE(plan.workspace_bytes() >= 4 * mebibyte);
    STATIC_REQUIRE(plan.workspace_bytes() <= 4 * mebibyte + 256);

    const auto x = noise<float>(kiln::shape(1024, 1024), -9, 9);
    auto y = kiln::empty<float>(x.shape());
    CHECK(allocations_in([&] { eight_steps.into(y)(x); }) == 1);
    numbers expected = values(x);
    for (double& each : expected) each = 256 * each + 246;
    CHECK(are_close(values(y), expected, 0));
}

TEST_CASE("with and into never allocate, on a pool and in place too") {
    kiln::thread_pool pool(3);
    const auto original = noise<float>(kiln::shape(500, 500), -40, 40, 0.1);
    const auto check = [&](const auto& kernel) {
        const auto expected = kernel(original);
        // The workspace ends at an unreadable page, so its size sets its alignment.
        for (const std::size_t spare : {0, 1, 35}) {
            auto x = original;
            const auto call = kernel.on(pool).into(x);
            const std::size_t bytes = call.plan(x).workspace_bytes() + spare;
            const support::guarded_memory memory(bytes + 1);
            const std::span workspace(memory.last<std::byte>(static_cast<kiln::index>(bytes)), bytes);
            CHECK(allocations_in([&] { call.with(workspace)(x); }) == 0);
            CHECK(have_same_bits(x, expected));
        }
    };
    check(row_softmax);
    check(eight_steps);
    check(plus_transpose);
}

TEST_CASE("a small call needs no allocation even without a workspace") {
    auto x = noise<float>(kiln::shape(4, 10), -9, 9);
    CHECK(allocations_in([&] { row_softmax.into(x)(x); }) == 0);
}

TEST_CASE("too small a workspace is refused before anything is written") {
    const auto original = noise<float>(kiln::shape(50, 50), -9, 9);
    auto x = original;
    const auto plan = plus_transpose.into(x).plan(x);
    CHECK(plan.workspace_bytes() > plus_transpose.plan(x).workspace_bytes());
    CHECK(contains(plan.explain(), "overlaps an input"));

    std::vector<std::byte> workspace(plan.workspace_bytes() - 1);
    CHECK(contains(error_of([&] { plus_transpose.with(workspace).into(x)(x); }),
                   "needs " + std::to_string(plan.workspace_bytes())));
    CHECK(have_same_bits(x, original));
}

TEST_CASE("three stencils at 4K make one sweep in a mebibyte, on every border") {
    const auto check = [](const auto& plan) {
        CHECK(plan.sweeps() == 1);
        CHECK(plan.workspace_bytes() <= mebibyte);
    };
    [&]<int... Border>(std::integer_sequence<int, Border...>) {
        (check(plan_three_stages<Border>()), ...);
    }(std::make_integer_sequence<int, 6>{});
    constexpr kiln::kernel with_taps{[](value x, value taps) {
        for (const int axis : {0, 1, 0}) x = correlate(x, taps, axis, kiln::border::wrap);
        return x;
    }};
    check(with_taps.plan(frame, kiln::spec<float>(kiln::shape(21))));
}

TEST_CASE("a constant plan of a stencil is possible for a huge image") {
    constexpr kiln::kernel twice{
        [](value x) { return separable(exp(separable(x, kiln::border::edge)), kiln::border::reflect); }};
    constexpr auto plan = twice.plan(kiln::spec<float>(kiln::shape(400'000, 400'000)));
    STATIC_REQUIRE(plan.workspace_bytes() > 0 && plan.workspace_bytes() < mebibyte);
}
