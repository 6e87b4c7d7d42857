// A pass of one's own: log(1 + x) becomes log1p(x), which keeps its precision where x is tiny.
#include <iostream>

#include "kiln/ir/builder.hpp"
#include "kiln/ir/interpret.hpp"
#include "kiln/ir/print.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/passes/drop_dead.hpp"

namespace ir = kiln::ir;

namespace {

// [pass]
constexpr bool is_one(ir::value v) {
    const ir::operation op = v.defining_op();
    return op && op.code() == ir::opcode::constant && v.rank() == 0 &&
           ir::constant_array(op).get<double>(0) == 1;
}

/// Leaves a sum alone if something else reads it too.
constexpr void use_log1p(ir::function f) {
    ir::rewrite(f, [](ir::operation op, const ir::builder& before) -> ir::value {
        if (op.code() != ir::opcode::log || !op.source(0).has_one_use()) return {};
        const ir::operation sum = op.source(0).defining_op();
        if (!sum || sum.code() != ir::opcode::add) return {};
        for (const int side : {0, 1}) {
            if (!is_one(sum.source(side))) continue;
            return before.make(ir::opcode::log1p, {sum.source(1 - side)}, op.result().type());
        }
        return {};
    });
    kiln::passes::drop_dead(f);
}
// [/pass]

// [build]
constexpr void build(ir::module& m) {
    const ir::type vector(kiln::element::f32, {m.symbol(0)});
    const ir::function f = m.add_function("main");
    const ir::builder b(f.body());
    const ir::value x = f.add_argument(vector);
    const ir::value sum = b.make(ir::opcode::add, {b.constant(1.0F), x}, vector);
    b.ret({b.make(ir::opcode::log, {sum}, vector)});
}
// [/build]

// The same code runs inside the compiler.
static_assert([] {
    ir::module m;
    build(m);
    use_log1p(m.entry());
    return ir::verify(m) && m.entry().body().front().code() == ir::opcode::log1p;
}());

// [interpret]
float run(ir::module& m, float x) {
    ir::array input(ir::type(kiln::element::f32, {1}));
    input.set(0, x);
    return ir::interpret(m, {input}, {1})[0].get<float>(0);  // Symbol 0 is 1.
}
// [/interpret]

}  // namespace

int main() {
    constexpr float tiny = 1e-10F;
    ir::module m;
    build(m);
    const float before = run(m, tiny);
    std::cout << ir::print(m) << "gives " << before << "\n\n";
    use_log1p(m.entry());
    const float after = run(m, tiny);
    std::cout << ir::print(m) << "gives " << after << '\n';
    return ir::verify(m) && before == 0 && after == tiny ? 0 : 1;
}
