#include "kiln/ir/reuse.hpp"

#include <vector>

#include "support/test.hpp"

namespace {

namespace ir = kiln::ir;
using kiln::element;
using enum ir::opcode;
using enum ir::reuse_verdict;

constexpr ir::type square(element::f32, {4, 4});

struct program {
    ir::module m;
    ir::function f = m.add_function("main");
    ir::builder at_end{f.body()};
    ir::value x = f.add_argument(square);
    ir::value a = at_end.make(exp, {x}, square);
    ir::value b = at_end.make(log, {x}, square);

    constexpr ir::value plus(ir::value left, ir::value right) const {
        return at_end.make(add, {left, right}, square);
    }
};

constexpr bool takes_the_least_used() {
    program p;
    p.plus(p.a, p.x);
    return ir::best_output(p.plus(p.a, p.b).defining_op()) == p.b;
}
static_assert(takes_the_least_used());

}  // namespace

TEST_CASE("users are found in block order, whatever the order of the chain") {
    program p;
    CHECK_FALSE(ir::earliest_user(p.a));
    const ir::operation late = p.plus(p.a, p.b).defining_op();
    const ir::operation early = ir::builder(late).make(negate, {p.a}, square).defining_op();
    p.plus(p.a, p.x);
    CHECK(ir::earliest_user(p.a) == early);
    CHECK(ir::has_later_user(p.a, late));
    CHECK_FALSE(ir::has_later_user(p.b, late));
    ir::builder(p.f.add_block()).ret({p.b});
    CHECK(ir::has_later_user(p.b, late));
    CHECK(ir::earliest_user(p.b) == late);
}

TEST_CASE("operands are ordered by use count, and equals keep their order") {
    program p;
    const ir::operation op = p.at_end.custom("three", {p.x, p.b, p.a}, {square});
    CHECK(ir::operands_by_use_count(op) == std::vector{p.b, p.a, p.x});
    CHECK(takes_the_least_used());
}

TEST_CASE("an argument is overwritten only if it was donated") {
    program p;
    const ir::value result = p.plus(p.x, p.x);
    CHECK(ir::can_overwrite(p.x, result) == not_owned);
    CHECK_FALSE(ir::best_output(result.defining_op()));
    p.x.set_donated();
    CHECK(ir::best_output(result.defining_op()) == p.x);
}

TEST_CASE("storage that is read again is not reused") {
    program p;
    SECTION("as a result") {
        const ir::value result = p.plus(p.a, p.x);
        p.at_end.ret({result, p.a});
        CHECK(ir::can_overwrite(p.a, result) == used_later);
    }
    SECTION("through a view of a view") {
        const ir::value turned = p.at_end.make(transpose, {p.a}, square, {1, 0});
        const ir::value flipped = p.at_end.make(slice, {turned}, square, {0, 3, -1});
        const ir::value result = p.plus(p.a, p.x);
        CHECK(ir::can_overwrite(p.a, result) == allowed);
        p.plus(flipped, result);
        CHECK(ir::can_overwrite(p.a, result) == live_view);
    }
    SECTION("by the same operation, at another index") {
        const ir::value turned = p.at_end.make(transpose, {p.a}, square, {1, 0});
        const ir::value result = p.plus(p.a, turned);
        CHECK(ir::can_overwrite(p.a, result) == live_view);
        CHECK(ir::can_overwrite(turned, result) == not_owned);
    }
    SECTION("by broadcasting") {
        const ir::value row = p.at_end.make(sum, {p.a}, {element::f32, {1, 4}}, {1});
        CHECK(ir::can_overwrite(row, p.plus(row, p.x)) == other_type);
    }
}

TEST_CASE("the results of one sweep take different operands") {
    program p;
    const ir::value c = p.plus(p.x, p.x);
    const ir::operation op = p.at_end.create(sweep, {p.a, p.b, c}, {square, square, square}, {1, 0, 1});
    CHECK(ir::can_overwrite(p.b, op.result(0)) == read_elsewhere);
    CHECK(ir::best_output(op, 0) == p.a);
    CHECK(ir::best_output(op, 1) == c);
    CHECK_FALSE(ir::best_output(op, 2));
}
