#include "kiln/passes/simplify.hpp"

#include <cmath>
#include <cstdint>
#include <string>

#include "kiln/ir/verify.hpp"
#include "kiln/ops/ops.hpp"
#include "kiln/ops/tracer.hpp"
#include "support/test.hpp"

namespace {

namespace ir = kiln::ir;
namespace passes = kiln::passes;
using kiln::element;
using kiln::value;

/// The names of the operations that are left of `body(x, n)`, for a float and an integer vector.
std::string remainder_of(value (*body)(value, value)) {
    ir::module m;
    kiln::detail::tracer tracer(m);
    const value x = tracer.argument({element::f32, 1, {kiln::detail::dynamic}});
    const value n = tracer.argument({element::i32, 1, {kiln::detail::dynamic}});
    tracer.finish({body(x, n)});
    passes::simplify(m);
    REQUIRE(ir::verify(m));
    std::string names;
    for (const ir::operation op : m.entry().body().operations())
        if (op.code() != ir::opcode::ret) names += (names.empty() ? "" : " ") + std::string(op.name());
    return names;
}

#define LEAVES(names, ...)                                                                                \
    CHECK(remainder_of([]([[maybe_unused]] value x, [[maybe_unused]] value n) { return __VA_ARGS__; }) == \
          std::string(names))

/// main calls middle, which calls leaf. Only main and leaf mention "gain".
struct three_levels {
    static constexpr ir::type t{element::f32, {3}};
    ir::module m;
    ir::function top = m.add_function("main");
    ir::function middle = m.add_function("middle");
    ir::function leaf = m.add_function("leaf");

    constexpr explicit three_levels(std::string_view given = "gain", std::string_view called = "leaf") {
        top.variable(given, element::f32);
        forward(top, "middle");
        forward(middle, called);
        const ir::builder b(leaf.body());
        const ir::value x = leaf.add_argument(t);
        b.ret({b.make(ir::opcode::multiply, {x, b.variable("gain", element::f32)}, t)});
    }

    static constexpr void forward(ir::function f, std::string_view callee) {
        const ir::builder b(f.body());
        b.ret({b.call(callee, {f.add_argument(t)}, {t}).result()});
    }

    std::string error() {
        passes::simplify(m);
        return std::string(m.error());
    }
};

constexpr bool survives_special_floats() {
    ir::module m;
    kiln::detail::tracer tracer(m);
    const value special = kiln::constant({INFINITY, NAN, 0.0F, 1e38F, 1e-45F});
    tracer.finish({special - special, special * special, 1 / special, kiln::cast<int>(special), special < 1,
                   kiln::cast<float>(kiln::constant({1e300, 1e-300, 1e-40})), value(0.0) / 0});
    passes::simplify(m);
    return ir::verify(m);
}
static_assert(survives_special_floats());

}  // namespace

TEST_CASE("a product is one multiply of views, and halves that only move are not widened") {
    LEAVES("cast slice multiply sum", matmul(x, n));
    LEAVES("cast slice", flip(kiln::cast<kiln::f16>(x)));
    LEAVES("cast cast slice cast", kiln::cast<kiln::bf16>(flip(kiln::cast<kiln::f16>(x))));
    LEAVES("cast reshape cast exp cast", exp(reshape(kiln::cast<kiln::f16>(x), {2, -1})));
}

TEST_CASE("each folding rule fires") {
    LEAVES("", x * 1 / 1 - 0.0 + -0.0);
    LEAVES("", pow(1 * x, 1));
    LEAVES("", (((floor_divide(n + 0, 1) | 0) & -1) << 0) ^ 0);
    LEAVES("multiply", pow(x, 2));
    LEAVES("constant multiply", x / 8);
    LEAVES("constant shift_right", floor_divide(n, 16));
    LEAVES("constant bit_and", n % 16);
    LEAVES("constant", kiln::constant({1.0F, 2.0F}) * 3 + kiln::constant({4, 5}));
    LEAVES("constant add", x + select(kiln::constant({1.0F, 2.0F}), 0, 1));
    LEAVES("isnan constant constant where multiply", x * where(isnan(x), 2.0, 3.0));
    LEAVES("arange add", x + iota(x, 0));
    LEAVES("", where(true, x, -x));
    LEAVES("", reshape(repeat(slice(x, 0, 0), 1, 0), {-1}));
    LEAVES("expand_dims", transpose(expand_dims(x, 0), {0, 1}));
}

TEST_CASE("no rule loses a NaN, an infinity or the sign of a zero") {
    LEAVES("constant multiply", x * 0);
    LEAVES("constant add", x + 0);
    LEAVES("subtract", x - x);
    LEAVES("constant divide", x / 3);
    LEAVES("constant divide", x / 0x1p-140);
    LEAVES("constant pow", pow(x, 0.5));
    LEAVES("constant subtract", 0 - x);
}

TEST_CASE("duplicates are shared and dead work is dropped") {
    LEAVES("exp add multiply", (exp(x) + x) * (x + exp(x)));
    LEAVES("exp subtract subtract multiply", [&] {
        const value e = exp(x);
        return (e - x) * (x - e);
    }());
    LEAVES("shift shift add", neighbor(x, {1}, kiln::border::edge) + neighbor(x, {1}, kiln::border::wrap));
    LEAVES("negate", (static_cast<void>(log(exp(x))), -x));
}

TEST_CASE("variables are bound through every level, once") {
    three_levels p;
    passes::bind_call_vars(p.m);
    REQUIRE(ir::verify(p.m));
    const std::string bound = ir::print(p.m).str();
    CHECK(p.middle.argument(0).name() == "gain");
    CHECK(p.top.body().front().source(0) == p.top.argument(0));
    CHECK(p.middle.body().front().operand_count() == 2);
    passes::bind_call_vars(p.m);
    CHECK(ir::print(p.m).str() == bound);
    passes::inline_calls(p.m);
    REQUIRE(ir::verify(p.m));
    CHECK_FALSE(p.m.find("leaf"));
    CHECK(p.top.body().front().code() == ir::opcode::multiply);
    CHECK(p.top.body().front().source(1).name() == "gain");
}

TEST_CASE("a faulty call is an error that gives the name") {
    CHECK(three_levels("bias").error() == "call: missing arg \"gain\"");
    CHECK(three_levels("gain", "absent").error() == "call: there is no function named absent");
    CHECK(three_levels("gain", "main").error() == "call: main is in a cycle of calls");
    CHECK(three_levels("gain", "middle").error() == "call: middle is in a cycle of calls");

    three_levels extra;
    ir::builder(extra.top.terminator())
        .call("leaf", {extra.top.argument(0), extra.top.argument(1)}, {extra.t}, {"bias"});
    CHECK(extra.error() == "call: unknown arg \"bias\" for leaf");

    three_levels retyped;
    retyped.top.argument(0).set_type(element::f64);
    CHECK(retyped.error() == "call: the arg \"gain\" has two types");

    three_levels unbound;
    passes::inline_calls(unbound.m);
    CHECK(unbound.m.error() == "call: leaf is not bound");
}

TEST_CASE("blocks are merged in order") {
    ir::module m;
    const ir::function f = m.add_function("main");
    const ir::value x = f.add_argument(element::f32);
    const ir::value negated = ir::builder(f.add_block()).make(ir::opcode::negate, {x}, x.type());
    f.add_block();
    ir::builder(f.add_block()).ret({negated});
    passes::simplify(m);
    REQUIRE(ir::verify(m));
    CHECK(ir::print(m).str() == "function main(%0: f32):\n  %1 = negate %0 : f32\n  return %1\n");
}
