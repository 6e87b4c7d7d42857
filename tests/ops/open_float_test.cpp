// Floats that are made from integers. Expected values are C++'s own arithmetic, in the type that the rule
// gives.
#include <cstdint>
#include <string>
#include <vector>

#include "kiln/ir/interpret.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/ops/ops.hpp"
#include "kiln/passes/simplify.hpp"
#include "support/test.hpp"

namespace {

namespace ir = kiln::ir;
using kiln::border;
using kiln::cast;
using kiln::element;
using kiln::value;

/// Images of shape (2, 2, 1) that hold 1 everywhere, then two weak numbers that are 1.
struct operands {
    value mask, bytes, ints, longs, halves, floats, doubles, count, gain;
};

struct outcome {
    std::string types;                      // of the results
    bool has_f32 = false, has_f64 = false;  // among the values that are computed
    std::vector<double> firsts;             // each result's first element
};

outcome run(kiln::detail::value_list (*body)(const operands&)) {
    ir::module m;
    kiln::detail::tracer tracer(m);
    std::vector<ir::array> arrays;
    const auto ones = [&](element e, bool is_number = false) {
        ir::array& data = arrays.emplace_back(is_number ? ir::type(e) : ir::type(e, {2, 2, 1}));
        for (kiln::index i = 0; i < data.size(); ++i) data.set(i, 1);
        return tracer.argument({e, data.type().rank, {2, 2, 1}, is_number});
    };
    using enum element;
    const kiln::detail::value_list results = body({ones(boolean), ones(u8), ones(i32), ones(i64), ones(f16),
                                                   ones(f32), ones(f64), ones(i32, true), ones(f32, true)});
    tracer.finish(results);
    kiln::passes::simplify(m);
    REQUIRE(ir::verify(m));

    outcome found;
    for (const ir::operation op : m.entry().body().operations()) {
        found.has_f32 |= op.result_count() > 0 && op.result().element() == f32;
        found.has_f64 |= op.result_count() > 0 && op.result().element() == f64;
    }
    const std::vector<kiln::index> integers(arrays.size() * kiln::max_rank, 1);
    for (const ir::array& result : ir::interpret(m, arrays, integers)) {
        CHECK(result.type().element == results[static_cast<int>(found.firsts.size())].element());
        found.types +=
            (found.types.empty() ? "" : " ") + std::string(kiln::detail::name_of(result.type().element));
        found.firsts.push_back(result.get<double>(0));
    }
    return found;
}

/// The result's type, then the float types that are computed in.
std::string types_of(const outcome& found) {
    return found.types + " in" + (found.has_f32 ? " f32" : "") + (found.has_f64 ? " f64" : "");
}

#define RUN(...)                                                                                            \
    run([](const operands& in) -> kiln::detail::value_list {                                                \
        [[maybe_unused]] const auto& [mask, bytes, ints, longs, halves, floats, doubles, count, gain] = in; \
        return {__VA_ARGS__};                                                                               \
    })
#define TYPES(expected, ...) CHECK(types_of(RUN(__VA_ARGS__)) == (expected))

/// The expression of `tenth`, an open float, stays in f32 alone. In an f64 it has all of that type's digits.
#define STAYS_OPEN(expected, ...)                                                  \
    do {                                                                           \
        static constexpr auto of = [](const value& tenth) { return __VA_ARGS__; }; \
        TYPES("f32 in f32", of(bytes * 0.1));                                      \
        CHECK(RUN(cast<double>(of(bytes * 0.1))).firsts[0] == (expected));         \
    } while (false)

struct tenth_of {
    value operator()(const value& x) const { return x * 0.1; }
};
struct times_gain {
    value operator()(const value& x, const kiln::param<"gain">& gain) const { return x * gain; }
};

}  // namespace

TEST_CASE("short integers give f32") {
    TYPES("f32 in f32", mask * 0.1);
    TYPES("f32 in f32", mask / 3);
    TYPES("f32 in f32", sqrt(bytes / 255.0));
    TYPES("f32 in f32", bytes / count);
    TYPES("f32 in f32", (cast<int>(bytes) * bytes - count) / 3);
    TYPES("f32 in f32",
          correlate(correlate(bytes, {1, 2, 1}, 0, border::edge), {1, 2, 1}, 1, border::edge) / 16);
    TYPES("f32 in f32", flip(kiln::concat({cast<int>(bytes), bytes})) / 3);
    TYPES("f32 in f32", matmul(transpose(bytes, {0, 2, 1}), bytes) * 0.1);
    TYPES("f32 in f32", resize(bytes, {3, 5}, {0, 1}));
    TYPES("f32 in f32", avg_pool(bytes, {.size = 2, .pad = 1, .counts_pad = false}));
    TYPES("u8 in f32", kiln::saturate<std::uint8_t>(bytes * 0.3 + mask));
    TYPES("bool in f32", bytes / 255.0 > 0.2);
}

TEST_CASE("other integers give f64, unless the weak float is a float") {
    TYPES("f64 in f64", ints / 3);
    TYPES("f64 in f64", bytes / ints);
    TYPES("f64 in f64", count / 3);
    TYPES("f64 in f64", sum(bytes) / 3);
    TYPES("f64 in f64", (bytes + ints) * 0.1);
    TYPES("f64 in f64", cast<int>(cast<std::int64_t>(bytes)) * 0.1);
    TYPES("f64 in f64", bytes / 255.0 + longs);
    TYPES("f64 in f64", bytes * 0.5F + ints / 3);
    TYPES("f64 in f64", resize(ints, {3}, {0}));
    TYPES("i64 in f64", cast<std::int64_t>(longs / 3));
    TYPES("bool in f64", longs / 3 > ints);
    TYPES("f32 in f32 f64", cast<float>(longs / 3));
    TYPES("f32 in f32", longs * 0.5F + ints);
    TYPES("f32 in f32", longs * gain * 0.1);
    TYPES("f32 in f32", count * 0.1F);
    CHECK(RUN(longs * 1700000030123 / 1000).firsts[0] == 1700000030.123);
}

TEST_CASE("an open float never widens a float tensor") {
    TYPES("f32 in f32", floats + longs / 3);
    TYPES("f32 in f32", where(mask, iota(floats, 0) * 0.1, floats));
    TYPES("f32 in f32", matmul(transpose(ints / 3, {0, 2, 1}), floats));
    TYPES("f16 in f32", halves * (ints / 3));
    TYPES("bool in f32", floats < ints / 3);
}

TEST_CASE("no f64 result holds only the digits of an f32") {
    CHECK(RUN(doubles * (mask * 0.1)).firsts[0] == 0.1);
    CHECK(RUN(doubles * (ints * 3 * 0.1F)).firsts[0] == 3 * double{0.1F});
    CHECK(RUN(doubles * (count / 3)).firsts[0] == 1.0 / 3);
    CHECK(RUN(doubles * (gain / (count * 3))).firsts[0] == 1.0 / 3);
    CHECK(RUN(doubles * (bytes * where(mask, 0.1, 0.2))).firsts[0] == 0.1);
    CHECK(RUN(kiln::stack({bytes / 3, doubles})).firsts[0] == 1.0 / 3);
    CHECK(RUN(kiln::full<double>({1}, count * 3 * 0.1F)).firsts[0] == 3 * double{0.1F});
    CHECK(RUN(doubles * (cast<short>(kiln::arange(1) + 1) / 3)).firsts[0] == 1.0 / 3);
    TYPES("f64 in f64", doubles + sqrt(bytes + 1) + resize(bytes, {1}, {0}) + avg_pool(bytes, {}));
}

TEST_CASE("views, reductions, stencils and calls keep a float open") {
    using kiln::detail::trace_call;
    STAYS_OPEN(0.1, transpose(reshape(materialize(tenth), {4, 1})));
    STAYS_OPEN(0.1, take(kiln::concat({tenth, tenth}), 3, 0));
    STAYS_OPEN(0.3, pad(tenth, 0, 1, 0, border::constant(0.3)));
    STAYS_OPEN(0.1 + 0.1, sum(tenth, 0));
    STAYS_OPEN(0.1, cumsum(amax(mean(tenth, 0), 0), 0));
    STAYS_OPEN(0.1, where(tenth > 0.05, tenth, 0));
    STAYS_OPEN(0.1, resize(tenth, {5}, {0}));
    STAYS_OPEN(0.1 * 0.3, correlate(tenth, {0.3}, 0, border::edge));
    STAYS_OPEN(0.1, max_pool(tenth, {.size = 2, .pad = 1}));
    STAYS_OPEN(0.1 / 4, avg_pool(tenth, {.size = 2, .pad = 1}));
    STAYS_OPEN(0.1 * 0.1, trace_call<tenth_of>(tenth));
    STAYS_OPEN(0.1 * 0.1, trace_call<times_gain>(tenth, kiln::arg<"gain">(amax(tenth))));
    CHECK(RUN(doubles * kiln::detail::trace_call<tenth_of>(bytes)).firsts[0] == 0.1);
}

TEST_CASE("with several uses, the widest counts") {
    const outcome found = run([](const operands& in) -> kiln::detail::value_list {
        const value near_one = in.bytes + 1e-10;
        const value rest = near_one - 1;
        return {rest,    in.floats * rest, in.doubles * rest, near_one > 1, near_one == in.bytes + 1e-10,
                rest * 3};
    });
    const double rest = (1 + 1e-10) - 1;
    const auto rounded = static_cast<float>(rest);
    CHECK(found.types == "f32 f32 f64 bool bool f32");
    CHECK(found.firsts == std::vector<double>{rounded, rounded, rest, 1, 1, rounded * 3});
}
