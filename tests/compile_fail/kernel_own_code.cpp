#include <kiln/kiln.hpp>

using namespace kiln::literals;
namespace ir = kiln::ir;

constexpr auto doubled = [](kiln::value x) { return x + x; };

constexpr void retype(ir::function f, kiln::element e) {
    ir::rewrite(f, [&](ir::operation op, const ir::builder& before) -> ir::value {
        if (op.code() != ir::opcode::add) return {};
        return before.make(ir::opcode::multiply, {op.source(0), op.source(1)}, ir::type(e, {3}));
    });
}

#if KILN_BAD == 1  // expect: map takes a lambda with no captures
constexpr kiln::kernel own{[](kiln::value x) { return kiln::map<float>([](auto a) { return a; }, x); }};
#elif KILN_BAD == 2
constexpr kiln::kernel own{
    [](kiln::value x) { return kiln::map<float>([k = 2](float a) { return k * a; }, x); }};
#elif KILN_BAD == 3  // expect: a pass is a lambda with no captures that takes a kiln::ir::function
constexpr kiln::kernel own{doubled, [](ir::module&) {}};
#elif KILN_BAD == 4  // expect: an operand has the wrong element type
constexpr kiln::kernel own{doubled, [](ir::function f) { retype(f, kiln::element::i32); }};
#elif KILN_BAD == 5  // expect: a kernel cannot run it
constexpr kiln::kernel own{doubled,
                           [](ir::function f) { ir::builder(f.terminator()).custom("mine", {}, {}); }};
#else
constexpr kiln::kernel own{doubled, [](ir::function f) { retype(f, kiln::element::f32); }};
#endif

void run(kiln::view<float, decltype(kiln::shape(3_c))> x) { static_cast<void>(own.plan(x).sweeps()); }
