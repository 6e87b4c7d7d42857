// What finite differences cannot show: ties, kinks, untaken branches, types, calls and errors.
#include <string>
#include <tuple>

#include "ops/harness.hpp"

namespace {

using kiln::value;

/// A request has no meaning until the passes have run.
void check_expanded(harness::expression f, const char* source, const char* expected) {
    INFO(source);
    for (const bool has_constant_extents : {true, false}) {
        harness::program p(has_constant_extents);
        CHECK(p.simplified_outcome(f(harness::operands{p})) == expected);
    }
}

#define EXPANDS(expected, ...)                                                                               \
    check_expanded(                                                                                          \
        [](const harness::operands& in) -> value {                                                           \
            [[maybe_unused]] const auto& [p, x, row, column, d, odd, none, b, s, u, i, j, huge, cube, image, \
                                          gain, k3, k300, largest, two] = in;                                \
            return __VA_ARGS__;                                                                              \
        },                                                                                                   \
        #__VA_ARGS__, expected)

template <class F>
value slope_of(const value& x, F f) {
    return grad(sum(f(x)), x);
}

TEST_CASE("ties share a gradient, and kinks have none") {
    EXPANDS("f32(2,3) 1 0 1 1 0.5 0", grad(sum(maximum(x, 0)), x));
    EXPANDS("f32(2,3) 1 0 1 1 0 0", grad(sum(relu(x)), x));
    EXPANDS("f32(2,3) 1 0 1 1 0 0", jvp(relu(x), x, 1));
    EXPANDS("f32(2,3) 1 -1 1 1 0 -1", grad(sum(abs(x)), x));
    EXPANDS("f32(3) 1.5 0 0.5", grad(sum(minimum(x, row)), row));
    EXPANDS("f32(3) 0.5 0 0.5", slope_of(abs(row - 2), [](const value& a) { return amax(a); }));
    EXPANDS("f32() 2",
            [](const value& a, const value& da) { return jvp(amax(a), a, da); }(abs(row - 2), row));
    EXPANDS("f32(2,3,1) 0.25 0.25 0 0.25 0.25 0",
            slope_of(expand_dims(x * 0, 2), [](const value& a) { return max_pool(a, {.size = 2}); }));
    EXPANDS("f32(2,3) 0 0 0 0 162 0", grad(prod(x), x) + 0);
    EXPANDS("f32(3) 2 2 2", slope_of(row * 0, [](const value& a) { return resize(a, {6}, {0}); }));
    EXPANDS("f32(3) 1 2 3", grad(sum(row * stop_gradient(row)), row));
    GIVES("f32(3) 1 2 3", stop_gradient(row));
}

value guarded_loop(const value& x) {
    const auto step = [&](const value& /*i*/, const value& s) { return s * sqrt(x); };
    return where(x > 0, kiln::fori_loop(0, 2, step, 1), 0);
}

TEST_CASE("the branch that is not taken adds exactly 0") {
    EXPANDS("f32(2,3) 1 2 1 1 2 2", grad(sum(where(x > 0, exp(log(sqrt(x))) * sqrt(x), 2 * x)), x));
    EXPANDS("f32(2,3) 1 2 1 1 2 2", jvp(where(x > 0, exp(log(sqrt(x))) * sqrt(x), 2 * x), x, 1));
    EXPANDS("f32(2,3) 0.5 0.35355 0.28868 0 0 0", slope_of(kiln::stack({row, -row}), [](const value& a) {
                return where(sum(a, 1) > 0, sum(sqrt(a), 1), 0);
            }));
    EXPANDS("f32(2,3) -1 0 -0.11111 -0.049383 0 0", grad(sum(grad(sum(where(x > 0, log(x), 0)), x)), x));
    EXPANDS("f32(2,3) 1 0 1 1 0 0", grad(sum(guarded_loop(x)), x));
    EXPANDS("f32(3,3) 1 1 1 2 2 2 3 3 3", slope_of(row * expand_dims(row, 1), [&](const value& w) {
                const value data = kiln::stack({row, row * NAN, row * INFINITY});
                return where(expand_dims(row, 1) < 2, matmul(data, w), 0);
            }));
    // A gradient that happens to be 0 still has a derivative.
    EXPANDS("f32(3) 2 8 18", slope_of(row * 0, [&](const value& a) {
                return grad(sum(where(row > 0, pow(a * row, 2), 0)), a);
            }));
    EXPANDS("f32(3) 0 0.25 0", slope_of((row - 2) * 200, [](const value& a) { return sigmoid(a); }) + 0);
    EXPANDS("f32(3) 0 50 0", jvp(sigmoid((row - 2) * 200), row, 1));
}

TEST_CASE("a derivative has its value's type") {
    EXPANDS("f32(3) 2 4 6", grad(sum(kiln::cast<double>(row) * row), row));
    EXPANDS("f64() 6", grad(sum(row * gain), gain));
    EXPANDS("f16(3) 2 4 6", slope_of(kiln::cast<kiln::f16>(row), [](const value& a) { return a * a; }));
    EXPANDS("f32(4) 0 3 200 255", slope_of(u / 2.0, [](const value& a) { return a * a; }));
    EXPANDS("f64(4) 0.25 -1.5 2.5 7", slope_of(j / 3, [&](const value& a) { return a * d; }));
    EXPANDS("f32(3) 2 4 6", slope_of(-row, [&](const value& dy) { return vjp(row * row, dy, row); }));
    EXPANDS("f32(3) 1 2 3", slope_of(kiln::full<float>({3}, 1),
                                     [&](const value& dy) { return vjp(row * row, dy, row) / 2; }));
    EXPANDS("f32() 2", slope_of(kiln::cast<float>(gain), [&](const value& a) { return jvp(2 * a, a, a); }));
    EXPANDS("f32(3) 0 0 0", grad(sum(x), row));
    EXPANDS("f32(3) 1 2 3", slope_of(kiln::full<float>({3}, 0), [&](const value& a) { return a * row; }));
}

value doubled_until_large(const value& x) {
    return kiln::while_loop([](const value& s) { return s < 5; }, [](const value& s) { return s * 2; }, x);
}

TEST_CASE("jacobian adds a last axis") {
    EXPANDS("f32(2,3,3) 2 1 0 -4 -2 0 6 3 0 9 4.5 0 0 0 0 -12 -6 0", [&](const value& q) {
        return jacobian(x * q[0] * q[1], q) + 0;
    }(kiln::stack({row[0], row[1], row[2]})));
    EXPANDS("f32(2) 12 8", [](const value& q) {
        return jacobian(
            kiln::fori_loop(0, 3, [&](const value&, const value& v) { return v * q[0]; }, q[1]), q);
    }(kiln::stack({row[1], row[0]})));
    EXPANDS("f32(3) 16 16 12", slope_of(doubled_until_large(row), [](const value& a) { return a * a; }));
    EXPANDS("f32(3) 8 4 2", jvp(doubled_until_large(row), row, 1));
}

value descended(const value& targets) {
    const auto step = [&](const value& /*i*/, const value& p) {
        return p - grad(sum(pow(targets - p, 2)), p) / 12;
    };
    return kiln::fori_loop(0, 2, step, 0.0);
}

value after_no_steps(const value& x, const value& far) {
    return kiln::fori_loop(0, 0, [&](const value& /*i*/, const value& s) { return s * x[far]; }, x);
}

TEST_CASE("a loop may start from a number, or take no step") {
    EXPANDS("f32() 1.5", kiln::cast<float>(descended(row)));
    EXPANDS("f32(3) 1 1 1", grad(sum(after_no_steps(row, k300)), row));
}

constexpr auto partial = [](value a, value b) { return grad(sum(a * a * b), a); };
constexpr auto cubed = [](value a) { return a * a * a; };

template <class Body, class... Args>
value call(Body /*body*/, const Args&... arguments) {
    return kiln::detail::trace_call<Body>(arguments...);
}

TEST_CASE("gradients cross calls, and a callee's arguments are independent") {
    EXPANDS("f32(3) 3 12 27", grad(sum(call(cubed, row)), row));
    EXPANDS("f32(3) 2 8 18", call(partial, row, row));
    EXPANDS("f32(3) 6 24 54", grad(sum(call(partial, row, row * row)), row));
}

value foreign(const value& x) {
    return kiln::map<float>([](float a) { return a + 1; }, x);
}

value slope_of_slope(const value& bytes) {
    const value root = sqrt(bytes * 0 + 4), power = mean(root * root), slope = jvp(power, root, 2);
    return slope + jvp(slope, power, 2);
}

TEST_CASE("a seed takes the precision that its open float settles on") {
    EXPANDS("f32() 8", slope_of_slope(s));
}

TEST_CASE("what has no derivative is an error that names it") {
    constexpr const char* through_map =
        "gradient: a path goes through kiln::map, which has no derivative; cut it with stop_gradient";
    EXPANDS(through_map, grad(sum(foreign(row)), row));
    EXPANDS(through_map, jvp(foreign(row), row, 1));
    EXPANDS("f32(3) 2 3 4", grad(sum(stop_gradient(foreign(row)) * row), row));
    EXPANDS("gradient: a path goes backwards through while_loop; use jvp or fori_loop",
            grad(sum(doubled_until_large(row)), row));
    EXPANDS("f64() 22", grad(sum(doubled_until_large(row) * gain), gain));
    EXPANDS("grad: a sort or a stencil has read this value's parts directly; materialize it first",
            slope_of(kiln::stack({row, -row, row * 2}), [](const value& a) { return median(a, 0); }));
    EXPANDS("f32(3) 0 1 0", slope_of(materialize(kiln::stack({row[0], row[1], row[2]})),
                                     [](const value& a) { return median(a); }));
    EXPANDS("grad: the loss has rank 1; sum it, or use vjp", grad(row, row));
    EXPANDS("grad: needs floats to differentiate by, not i32", grad(sum(d * j), j));
    EXPANDS("jvp: needs a float to differentiate, not bool", jvp(row > 0, row, 1));
    EXPANDS("vjp: cannot broadcast shape (4) to (3)", vjp(row * row, d, row));
    EXPANDS("jacobian: the parameters must be a vector of constant length, as in shape(3_c)", jacobian(x, x));
    EXPANDS("gradient: a value made only of numbers cannot be followed; make it depend on an argument",
            slope_of(2.0, [&](const value& a) { return a * row; }));
}

}  // namespace
