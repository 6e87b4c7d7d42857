// Tracing lambdas: parameters, results, calls inside a body, and named scalars.
#include <array>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "ops/harness.hpp"

namespace {

using kiln::element;
using kiln::value;
using kiln::detail::argument_info;
using kiln::detail::dynamic;
using kiln::detail::kernel_body;

/// The part of a kernel that a body sees.
template <class Body>
struct callable {
    Body body;

    template <class... Args>
    constexpr auto operator()(const Args&... arguments) const {
        static_assert((kiln::detail::is_traced<Args> || ...));
        return kiln::detail::trace_call<Body>(arguments...);
    }
};
template <class Body>
callable(Body) -> callable<Body>;

constexpr callable scale{[](value x, kiln::param<"gain"> gain) { return x * gain; }};
constexpr callable twice{[](const value& x) { return scale(scale(x)); }};
constexpr callable head{[](value x, kiln::size n) { return slice(x, 0, 0, n); }};
constexpr callable extremes{[](value x) { return std::tuple{amin(x), amax(x)}; }};
constexpr callable plus{[](value a, value b) { return a + b; }};

constexpr argument_info vector{element::f32, 1, {dynamic}};
constexpr argument_info integer{element::i32, 0, {}, true};
constexpr argument_info real{element::f64, 0, {}, true};
constexpr argument_info gain{element::f32, 0, {}, true, "gain"};
constexpr argument_info bias{element::f32, 0, {}, true, "bias"};

template <class Body>
constexpr bool is_rejected(Body, std::initializer_list<argument_info> arguments, std::string_view message) {
    kiln::ir::module m;
    kiln::detail::trace<Body>(m, arguments);
    return m.error() == message;
}

template <class Body>
constexpr int simplified_length(Body, std::initializer_list<argument_info> arguments) {
    kiln::ir::module m;
    kiln::detail::trace<Body>(m, arguments);
    kiln::passes::simplify(m);
    int count = 0;
    for ([[maybe_unused]] const auto op : m.entry().body().operations()) ++count;
    return m.error().empty() ? count : -1;
}

/// With `vector` as {1, 2, 3} and every number as 2.
template <class Body>
std::string results_of(Body, std::initializer_list<argument_info> arguments) {
    kiln::ir::module m;
    kiln::detail::trace<Body>(m, arguments);
    kiln::passes::bind_call_vars(m);
    REQUIRE(kiln::ir::verify(m));
    std::vector<kiln::index> integers;
    for (const argument_info& info : arguments)
        integers.resize(integers.size() + kiln::max_rank, 2 + info.rank);
    std::vector<kiln::ir::array> arrays;
    for (const kiln::ir::value v : m.entry().body().arguments()) {
        arrays.emplace_back(v.rank() == 0 ? v.type() : kiln::ir::type(v.element(), {3}));
        for (int i = 0; i < arrays.back().size(); ++i) arrays.back().set(i, v.rank() == 0 ? 2 : i + 1);
    }
    const auto run = [&] {
        std::string all;
        for (const kiln::ir::array& result : kiln::ir::interpret(m, arrays, integers))
            all += (all.empty() ? "" : "; ") + harness::show(result);
        return all;
    };
    const std::string with_calls = run();
    kiln::passes::simplify(m);
    REQUIRE(kiln::ir::verify(m));
    CHECK(run() == with_calls);
    return with_calls;
}

constexpr auto takes_each = [](value, const value&, kiln::size, const kiln::param<"p">&) { return value(1); };
constexpr auto is_generic = [](auto x) { return x; };
constexpr auto takes_int = [](value x, int) { return x; };
constexpr auto takes_no_value = [](kiln::size n) { return arange(n); };
constexpr auto takes_reference = [](value& x) { return x; };
static_assert(kernel_body<decltype(takes_each)> && !kernel_body<decltype(is_generic)> && !kernel_body<int>);
static_assert(!kernel_body<decltype(takes_int)> && !kernel_body<decltype(takes_no_value)>);
static_assert(!kernel_body<decltype(takes_reference)>);
static_assert(kiln::detail::returns_tuple<decltype(extremes.body)> &&
              !kiln::detail::returns_tuple<decltype(head.body)>);
static_assert(!kiln::detail::is_traced<float> && !kiln::detail::is_traced<decltype(kiln::arg<"g">(1))>);
static_assert(kiln::detail::is_traced<decltype(kiln::arg<"g">(value(1)))>);

static_assert(is_rejected(twice.body, {vector}, "kernel: missing arg \"gain\""));
static_assert(is_rejected(twice.body, {vector, gain, bias},
                          "kernel: unknown arg \"bias\": no kiln::param has that name"));
static_assert(is_rejected(twice.body, {vector, gain, gain}, "kernel: the arg \"gain\" is given twice"));
static_assert(is_rejected(plus.body, {vector}, "kernel: an argument is missing: the kernel takes 2, not 1"));
static_assert(is_rejected(extremes.body, {vector, real},
                          "kernel: too many arguments: the kernel takes 1, not 2"));
static_assert(is_rejected(head.body, {vector, real},
                          "kernel: argument 1 is a kiln::size, so it must be an integer"));
static_assert(is_rejected([](value x) { return scale(x, kiln::arg<"gain">(x)); }, {vector},
                          "kernel: the arg \"gain\" is not a scalar"));
static_assert(is_rejected([](value x) { return plus(x, 1, kiln::arg<"gain">(1)); }, {vector},
                          "kernel: unknown arg \"gain\": no kiln::param has that name"));
static_assert(is_rejected([](value x) { return sum(x, 3); }, {vector},
                          "sum: axis 3 is out of range for rank 1"));

// Two products and the return.
static_assert(simplified_length(twice.body, {gain, vector}) == 3);

// A long body, and a deep chain of calls, within the compilers' default limits.
constexpr auto long_body = [](value x) {
    for (int i = 0; i < 100; ++i) x = exp(x * (0.5 + i)) + x;
    return x;
};
static_assert(simplified_length(long_body, {vector}) == 401);
constexpr auto many_calls = [](value x) {
    for (int i = 0; i < 10; ++i) x = twice(x);
    return x;
};
static_assert(simplified_length(many_calls, {vector, gain}) == 21);

// A value made only of numbers counts its references, and a constant expression allows no miscount.
constexpr auto on_numbers_alone = [](value x) {
    const auto numbers = [] { return kiln::constant({1.5F, 2.0F}); };
    const value n = kiln::arange(2);
    const value flags = (n < 1.5) & (numbers() < 2) & !n & !(n == 1);
    const value shapes = transpose(n) + sum(transpose(kiln::stack({n, n})), 0) + iota(n, 0) + take(n, n, 0);
    const value reduced = argmax(kiln::stack({flags, flags})) + amax(flags) + amin(n) + var(numbers());
    const value points = floor(n) + abs(n) + sign(n) + where(flags, 1.0, 2) + pow(n, 3) + floor(numbers());
    const value stencils = correlate(n, {-1, 2, 0, 2, 1}, 0, kiln::border::edge) + resize(n, {2}, {0});
    const value resized = resize(resize(n, {6}, {0}), {2}, {0}) + resize(resize(n, {5}, {0}), {2}, {0}) +
                          resize(resize(n, {4}, {0}, kiln::interp::nearest), {2}, {0}, kiln::interp::nearest);
    return x + shapes + reduced + points + stencils + resized + head(n, n.extent(0));
};
static_assert(simplified_length(on_numbers_alone, {vector}) > 0);
static_assert(is_rejected([](value x) { return x + (kiln::cast<std::int8_t>(kiln::arange(2)) + 300); },
                          {vector}, "add: the integer 300 does not fit i8"));
static_assert(is_rejected([](value x) { return x + value(1).extent(0); }, {vector},
                          "extent: axis 0 is out of range for rank 0"));

constexpr value log_sum_exp(const value& x) {
    const value m = amax(x, 0);
    return m + log(sum(exp(x - m), 0));
}

}  // namespace

TEST_CASE("a named scalar is bound through every level") {
    CHECK(results_of(twice.body, {vector, gain}) == "f32(3) 4 8 12");
    CHECK(results_of(twice.body, {gain, vector}) == "f32(3) 4 8 12");
}

TEST_CASE("an arg inside a body hides the outer one") {
    CHECK(results_of([](value x) { return scale(x) + twice(x, kiln::arg<"gain">(10)); }, {vector, gain}) ==
          "f32(3) 102 204 306");
    CHECK(results_of([](value x) { return twice(x, kiln::arg<"gain">(sum(x))); }, {vector}) ==
          "f32(3) 36 72 108");
    CHECK(results_of([](value x, kiln::param<"gain"> g) { return twice(x, kiln::arg<"gain">(g + 1)); },
                     {vector, gain}) == "f32(3) 9 18 27");
}

TEST_CASE("numbers and sizes pass through calls unchanged") {
    CHECK(results_of([](value x, kiln::size n) { return head(x, n - 1); }, {vector, integer}) == "f32(1) 1");
    CHECK(results_of([](value x, value n) { return head(x, n); }, {vector, integer}) == "f32(2) 1 2");
    CHECK(results_of([](value x, value k) { return plus(plus(x, 0.5), k); }, {vector, real}) ==
          "f32(3) 3.5 4.5 5.5");
    CHECK(results_of([](value x) { return plus(x, x.extent(0)); }, {vector}) == "f32(3) 4 5 6");
}

TEST_CASE("values made only of numbers may be passed, returned and used again") {
    const auto body = [](value x) {
        const value table = kiln::constant({10.0F, 20.0F, 30.0F});
        return std::array{plus(x, table) + table, twice(table, kiln::arg<"gain">(2)), head(table, 1)};
    };
    CHECK(results_of(body, {vector}) == "f32(3) 21 42 63; f32(3) 40 80 120; f32(1) 10");
}

TEST_CASE("several results") {
    const auto body = [](value x) {
        const auto [low, high] = extremes(x);
        return std::pair{high - low, x};
    };
    CHECK(results_of(body, {vector}) == "f32() 2; f32(3) 1 2 3");
}

TEST_CASE("a helper's local values do not dangle") {
    harness::program p(false);
    CHECK(p.outcome(log_sum_exp(p.tensor<float>({2, 2}, {1, 2, 3, 4}))) == "f32(2) 3.1269 4.1269");
}

TEST_CASE("the rank of an unassigned value, and mixing two traces, are errors") {
    CHECK_THROWS_WITH(value().rank(), "kiln: a value was never assigned");
    harness::program first(true);
    harness::program second(true);
    CHECK_THROWS_WITH(first.number(1) + second.number(1), "kiln: values of two different traces were mixed");
}
