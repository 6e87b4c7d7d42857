// Values, use chains, blocks, the printer and the verifier.
#include <string>
#include <string_view>

#include "kiln/ir/builder.hpp"
#include "kiln/ir/print.hpp"
#include "kiln/ir/verify.hpp"
#include "support/test.hpp"

namespace {

namespace ir = kiln::ir;
using kiln::element;
using enum ir::opcode;

constexpr ir::type floats(element::f32, {4});

/// Results (v, i), then v * v and i + 1.
struct example {
    ir::module m;
    ir::function f = m.add_function("main");
    ir::builder b{f.body()};
    ir::value w = f.add_argument(floats);
    ir::operation top = b.custom("top", {w}, {floats, element::i64});
    ir::value v = top.result(0);
    ir::value i = top.result(1);
    ir::value square = b.make(multiply, {v, v}, floats);
    ir::value next = b.make(add, {i, b.constant(kiln::index{1})}, element::i64);
    ir::operation last = b.ret({square, next});
};

constexpr bool replaces_one_result() {
    example e;
    const bool before = e.v.use_count() == 2 && e.i.use_count() == 1;
    e.v.replace_all_uses_with(e.w);
    // The third use of `w` is the operation that gives `v`.
    return before && e.v.use_empty() && e.w.use_count() == 3 && e.i.has_one_use() && ir::verify(e.m);
}
static_assert(replaces_one_result());

constexpr bool prints_in_a_constant_expression() {
    example e;
    return ir::print(e.square.defining_op()).view() == "%3 = multiply %1, %1 : f32[4]";
}
static_assert(prints_in_a_constant_expression());

template <class Damage>
std::string fault_after(Damage damage) {
    example e;
    damage(e);
    CHECK_FALSE(ir::verify(e.m));
    const std::string_view message = e.m.error();
    return std::string(message.substr(message.rfind(": ") + 2));
}

}  // namespace

TEST_CASE("nothing computes in halves") {
    CHECK(fault_after([](example& e) { e.square.set_type({element::f16, {4}}); }) ==
          "f16 and bf16 must be cast to f32 first");
}

TEST_CASE("a value has a type, a size and an owner") {
    example e;
    CHECK(e.w.is_argument());
    CHECK_FALSE(e.w.defining_op());
    CHECK(e.i.defining_op() == e.top);
    CHECK(e.i.index() == 1);
    CHECK(e.v.size_in_bytes() == 16);
    e.v.set_type({element::f64, {1 << 20, 1 << 20}});
    CHECK(e.v.size_in_bytes() == kiln::index{8} << 40);
    CHECK(e.w.type() == floats);
    e.v.set_type({element::f64, {INT64_MAX / 2}});
    CHECK_THROWS_WITH(e.v.size_in_bytes(), "ir::type: the size overflows 64 bits");
    e.v.set_type({element::f64, {e.m.symbol(0)}});
    CHECK_THROWS_WITH(e.v.size_in_bytes(), "ir::type: the size depends on a run-time extent");
}

TEST_CASE("an operand can be set and cleared") {
    example e;
    const ir::operation product = e.square.defining_op();
    CHECK(ir::print_uses(e.v).view() == "%1 -> multiply#1 -> multiply#0");
    CHECK(e.v.first_use().owner() == product);
    CHECK(e.v.first_use().next_use() == product.operand(0));
    product.operand(1).set_source(e.w);
    CHECK(e.v.has_one_use());
    CHECK(ir::print_uses(e.w).view() == "%0 -> multiply#1 -> top#0");
    product.operand(0).clear();
    product.operand(0).clear();
    CHECK(e.v.use_empty());
    CHECK_FALSE(product.source(0));
    product.operand(0).set_source(e.v);
    CHECK(ir::verify(e.m));
}

TEST_CASE("replacing ends when the predicate says no, and when nothing would change") {
    example e;
    int asked = 0;
    e.v.replace_uses_if(e.w, [&](ir::operand) { return ++asked < 0; });
    CHECK(asked == 2);
    e.v.replace_all_uses_with(e.v);
    CHECK(e.v.use_count() == 2);
    e.v.replace_uses_if(e.w, [](ir::operand use) { return use.index() == 0; });
    CHECK(ir::print(e.square.defining_op()).view() == "%3 = multiply %0, %1 : f32[4]");
    CHECK(replaces_one_result());
}

TEST_CASE("erasing unlinks the operands") {
    example e;
    const ir::operation product = e.square.defining_op();
    CHECK_THROWS_WITH(product.erase(), "ir: cannot erase multiply: a result is still used");
    ir::replace(product, {e.w});
    CHECK(product.is_erased());
    CHECK(e.v.use_empty());
    CHECK(e.top.next().code() == constant);
    CHECK_THROWS_WITH(product.code(), "ir: use of an erased operation");
    CHECK_THROWS_WITH(e.top.erase(), "ir: cannot erase top: a result is still used");
}

TEST_CASE("misuse is a clear error") {
    example e;
    example other;
    CHECK_THROWS_WITH(ir::value().type(), "ir: use of a null value");
    CHECK_THROWS_WITH(ir::operation().erase(), "ir: use of a null operation");
    CHECK_THROWS_WITH(ir::operand().source(), "ir: use of a null operand");
    CHECK_THROWS_WITH(e.v.replace_all_uses_with({}), "ir: use of a null value");
    CHECK_THROWS_WITH(e.top.result(2), "ir: result 2 of an operation that has 2");
    CHECK_THROWS_WITH(e.v.replace_all_uses_with(other.w), "ir: the replacement belongs to another module");
    CHECK_THROWS_WITH(e.b.make(negate, {other.w}, floats), "ir: an operand belongs to another module");
    CHECK_THROWS_WITH(e.m.add_function("main"), "ir: there is already a function named main");
}

TEST_CASE("order in a block survives insertions") {
    example e;
    const ir::operation first = ir::builder(e.top).constant(1.0F).defining_op();
    const ir::operation second = ir::builder(e.top).constant(2.0F).defining_op();
    CHECK(first.is_before_in_block(second));
    CHECK(second.is_before_in_block(e.top));
    CHECK_FALSE(e.top.is_before_in_block(first));
    CHECK_FALSE(first.is_before_in_block(first));
    const ir::operation later = ir::builder(e.f.add_block()).ret({});
    CHECK_THROWS_WITH(first.is_before_in_block(later), "ir: constant and return are in different blocks");
}

TEST_CASE("a walk may erase what lies ahead, and skips what it inserts") {
    example e;
    std::string seen;
    ir::walk(e.f, [&](ir::operation op) {
        seen += std::string(op.name()) + ' ';
        ir::builder(op).constant(true);
        if (op == e.top) ir::replace(e.square.defining_op(), {e.v});
    });
    CHECK(seen == "top constant add return ");
    CHECK(ir::verify(e.m));
}

TEST_CASE("a module prints") {
    constexpr kiln::index quiet_nan = 0x7FF8000000000000;
    example e;
    e.w.set_donated();
    e.f.variable("gain", element::f32);
    ir::builder(e.last).make(
        constant, {}, {element::f64, {4}},
        {kiln::detail::encode(0.25), kiln::detail::encode(-1e-9), kiln::detail::encode(1200.0), quiet_nan});
    CHECK(ir::print(e.m).str() ==
          "function main(%gain: f32, %0: donated f32[4]):\n"
          "  %1, %2 = top %0 : f32[4], i64\n"
          "  %3 = multiply %1, %1 : f32[4]\n"
          "  %4 = constant {1} : i64\n"
          "  %5 = add %2, %4 : i64\n"
          "  %7 = constant {0.25, -1e-9, 1200, nan} : f64[4]\n"
          "  return %3, %5\n");
}

TEST_CASE("the verifier names the fault") {
    const auto product = [](example& e) { return e.square.defining_op(); };
    CHECK(fault_after([&](example& e) { product(e).operand(0).clear(); }) == "an operand has no source");
    CHECK(fault_after([&](example& e) { product(e).operand(0).set_source(e.i); }) ==
          "an operand has the wrong element type");
    CHECK(fault_after([](example& e) { e.top.operand(0).set_source(e.square); }) ==
          "an operand is not defined before its use");
    CHECK(fault_after([](example& e) { e.v.set_type({element::f32, {3}}); }) ==
          "an operand does not broadcast");
    CHECK(fault_after([](example& e) { e.last.erase(); }) == "function main does not end in return");
    CHECK(fault_after([](example& e) { ir::builder(e.last).make(add, {e.w}, floats); }) ==
          "wrong number of operands");
    CHECK(fault_after([](example& e) { ir::builder(e.last).call("absent", {}, {}); }) ==
          "the function does not exist");
    CHECK(fault_after([](example& e) { ir::builder(e.last).make(slice, {e.w}, floats, {0}); }) ==
          "wrong number of attributes");
    CHECK(fault_after([](example& e) { ir::builder(e.last).make(slice, {e.w}, floats, {1, 0, 1}); }) ==
          "the axis is out of range");
    CHECK(fault_after([](example& e) {
              ir::builder(e.last).make(ir::opcode::select, {e.w}, floats, {0, 0});
          }) == "the result has the wrong rank");
}
