#include <array>
#include <tuple>

#include "ops/derivatives.hpp"
#include "support/random.hpp"

namespace {

using derivatives::shape;
using kiln::border;
using kiln::value;

constexpr bool is_always_constant = false;
const std::array<border, 5> borders{border::edge, border::reflect, border::symmetric, border::wrap,
                                    border::constant(2)};

value places(const value& w, const kiln::size& n) { return kiln::cast<int>(w * 7) % n; }

TEST_CASE("the slope of each elementwise operation") {
    const shape first{2, 3}, second{3};
#define KILN_ROW(name, operands, cost) \
    DERIVES(kiln::name(x + (kiln::ir::opcode::name == kiln::ir::opcode::acosh ? 1 : 0)));
    KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
    DERIVES((x + w) * (x - w) / -x + rsqrt(w));
    DERIVES(pow(x, w) + pow(x - 0.5, 2) + pow(-x, 3) + pow(2, w));
    DERIVES(atan2(x - 0.5, w - 0.5) * hypot(x, -w));
    DERIVES(abs(x - w) * sign(x - 0.5) + (x * 5) % w + floor_divide(x, w));
    DERIVES(x * (floor(x * 3) + ceil(w * 3) + round(x * 3) + trunc(w * 3) + kiln::cast<int>(x * 4)));
    DERIVES(minimum(x, w) * maximum(x, w * w) + clip(x, 0.3, w) + where(x < w, x * w, exp(w)));
    DERIVES(relu(x - w) + sigmoid(x) * gelu(w) + gelu_tanh(x) + materialize(x * w));
}

TEST_CASE("gradients sum over whatever was broadcast") {
    const std::vector<shape> shapes{{}, {1}, {3}, {2, 1}, {1, 3}, {2, 3}, {1, 1}, {0, 1}, {2, 1, 3}};
    for (const shape& first : shapes)
        for (const shape& second : shapes) {
            if (first.size() > 1 && second.size() > 1 && first[0] * second[0] == 0 && first != second &&
                first[first.size() - 2] + second[second.size() - 2] == 2)
                continue;
            DERIVES(sin(x * w) * x + exp(w));
        }
    const shape first{1, 3}, second{4, 1};
    DERIVES(broadcast_to(x * x, {2, 4, 3}) * neighbor(sin(x * w), 0, 1, border::edge));
}

TEST_CASE("the gradients of views") {
    const shape first{4, 5}, second{5};
    DERIVES(transpose(expand_dims(x * w, 1), {2, 0, 1}));
    DERIVES(reshape(flip(x * w), {2, -1}));
    DERIVES(x[1] * x[-1] * w[2] + select(x, 1, 3)[0] + slice(x, 1, 2, 3) * x[1]);
    DERIVES(kiln::concat({x * x, expand_dims(w, 0), x}, 0) * kiln::stack({w[0], w[1] * w[0], 1, w[4], w[0]}));
    DERIVES(repeat(x * w, 3, 1) + tile(w * w, 3));
    DERIVES(repeat(x * x, x.extent(0), 0) + sum(repeat(w, 0, 0)) + roll(w, x.extent(0) - 1, 0));
    DERIVES(sin(windows(x, 1, 3)) + sum(sin(windows(x * w, 0, x.extent(1) - 3))));
    DERIVES(sum(sin(windows(repeat(w, 5, 0), 0, 20)), 0) * sum(diff(cumsum(x * x, 0), 2, 1)));
    for (const int step : {1, 2, 3, -1, -2, 20})
        for (const int start : {0, 1, -1, 9}) DERIVES(slice(x * w, 1, start, kiln::end, step) * 3);
    for (const auto method : {kiln::interp::nearest, kiln::interp::bilinear})
        DERIVES(resize(x * w, {7, 2}, {0, 1}, method));
}

TEST_CASE("the gradient of every border, at every extent") {
    for (const border& outside : borders)
        for (const kiln::index n : {0, 1, 2, 3, 7}) {
            const shape first{n, 2}, second{5};
            for (const int offset : {-20, -4, -1, 2, 3}) DERIVES(neighbor(x * x, 0, offset, outside));
            DERIVES(correlate(x, w, 0, outside) + sum(correlate(x, w, 0, border::valid)));
            if (n == 0) continue;
            DERIVES(pad(x * x, 0, 2, 9, outside));
            DERIVES(take(x * x, kiln::cast<int>(w * 30) - 12, 0, outside));
        }
    const shape first{4, 5}, second{3, 3};
    for (const border& outside : borders) {
        DERIVES(correlate(x, w, {0, 1}, outside));
        DERIVES(map_coordinates(x, {w * 9 - 2, transpose(w) * 7 - 1}, kiln::interp::bilinear, outside));
    }
}

TEST_CASE("the gradients of reductions and networks") {
    shape first{3, 2, 5}, second{5};
    DERIVES(sum(x * w, {0, 2}) * mean(x) + prod(x + w, {0, 2}) + norm(x, {0, 2}));
    DERIVES(amax(x * w, 1, kiln::keepdims) * amin(x, 2, kiln::keepdims) + var(x, 0) + stddev(w));
    DERIVES(softmax(x * w) * logsumexp(x, 0) + layer_norm(x, w, w * w) + cumprod(x, 2));
    DERIVES(matmul(x, w) + sum(sin(matmul(x, transpose(x[0] * w))), 2));
    DERIVES(where(x[0] < 0.5, matmul(matmul(x[1], transpose(x[2] * w)), x[0]), 0));
    DERIVES(kiln::einsum<"ijk,k->ji">(x, w));
    first = {2, 5, 6, 2}, second = {3, 2, 2, 4};
    DERIVES(conv2d(x, w, {.stride = {2, 1}, .pad = 1, .dilation = {1, 2}}));
    DERIVES(conv2d(transpose(x, {0, 3, 1, 2}), transpose(w, {3, 2, 0, 1}), {.layout = kiln::layout::nchw}));
    DERIVES(conv2d(x, slice(w, 2, 0, 1), {.groups = 2}));
    DERIVES(max_pool(x * x, {.size = 2, .pad = 1}) * sum(avg_pool(x, {.size = 3, .stride = 2})));
    DERIVES(max_pool(x * x, {.size = 4, .stride = 1}) + avg_pool(x * x, {.size = 4, .stride = 1}));
}

TEST_CASE("the gradients of gathers, scatters and sorts") {
    shape first{4, 3}, second{6, 3};
    DERIVES(take(x * x, places(w, 3) - 1, 1));
    DERIVES(gather(x * x, {places(w, 4), places(w * 3, 3)}) * take_along_axis(x, places(w, 4), 0));
    DERIVES(scatter_add(x * x, places(select(w, 1, 0), 4), w * w, 0));
    DERIVES(scatter(x * x, places(select(w, 1, 0), 3), w * w, 0));
    DERIVES(scatter(x[0], places(w, 2), w * w, 0) * bincount(places(w, 3), 3, w));
    DERIVES(segment_sum(w * w, places(select(w, 1, 1), 4), 4) * x);
    for (const kiln::index n : {3, 12}) {
        first = {2, n, 2}, second = {2, n, 2};
        DERIVES(sort(x * w, 1) * std::get<1>(sort_by(x, 1, w)));
        DERIVES(std::get<0>(top_k(x * x, 2, 1)) * median(w, 1, kiln::keepdims));
    }
}

TEST_CASE("the gradients of small matrices and spectra") {
    constexpr bool is_always_constant = true;  // NOLINT(misc-const-correctness)
    for (const kiln::index n : {3, 9}) {
        const shape first{n, n}, second{n, 2};
        DERIVES(solve(x + kiln::eye<double>(n, n, 1) * 3, w));
        DERIVES(det(x + kiln::eye<double>(n)) * inv(x + kiln::eye<double>(n) * 3));
        DERIVES(cholesky(matmul(x, transpose(x)) + kiln::eye<double>(n)));
    }
    const shape first{2, 12}, second{12};
    DERIVES(abs(fft(kiln::complex{x, w * x}, 1)) + irfft(rfft(x, 1) * rfft(w, 0), 12, 1));
}

value filtered(const value& x, const value& w, int axis) {
    const auto [last, ys] =
        kiln::scan([&](const value& s, const value& item) { return std::tuple{sin(s * w + item), s * item}; },
                   w * w, x, axis);
    return sum(ys, axis) + last;
}

value pendulum(const value& x, const value& w) {
    const auto step = [&](const value& i, const std::tuple<value, value, value>& state) {
        const auto [angle, speed, count] = state;
        return std::tuple{angle + 0.1 * speed, speed - sin(angle) * x[i] * exp(w[0]), count + (angle > 0.5)};
    };
    const auto [angle, speed, count] = kiln::fori_loop(0, x.extent(0), step, std::tuple{w, 0, 0});
    return angle * (count + 1);
}

value nested_loops(const value& x, const value& w) {
    const auto outer = [&](const value& s, const value& item) {
        const auto inner = [&](const value& i, const value& v) { return cos(v * item + sum(v * w) * i); };
        return std::tuple{kiln::fori_loop(0, 2, inner, s), w};
    };
    const auto [last, ys] = kiln::scan(outer, w, x);
    return last * ys;
}

value descent(const value& x, const value& w) {
    const auto step = [&](const value& /*i*/, const value& p) {
        const auto [gp, gx] = grad(sum(sin(x * p)), p, x);
        return p - 0.1 * gp + 0.1 * sum(gx, 0);
    };
    return kiln::fori_loop(0, 3, step, w * sum(x));
}

TEST_CASE("gradients through loops, and inside them") {
    for (const kiln::index steps : {0, 1, 4})
        for (const kiln::index width : {1, 3}) {
            const shape first{steps, 3}, second{width};
            DERIVES(filtered(x, w, 0) + filtered(transpose(x), w[0], 1));
            if (steps > 0) DERIVES(pendulum(x, w));
            DERIVES(nested_loops(x, w));
            DERIVES(descent(x, w));
            DERIVES(std::get<1>(kiln::scan(
                [&](std::tuple<> nothing, const value& item) { return std::tuple{nothing, sin(item)}; },
                std::tuple{}, x)));
        }
}

value random_step(kiln::test::random_source& random, const value& a, const value& b) {
    const auto pick = [&](int low, int high) { return static_cast<int>(random.between(low, high)); };
    const int axis = pick(0, 1), n = pick(-3, 3);
    const border outside = borders.at(pick(0, 4));
    const auto damp = [&](const value& /*i*/, const value& s) { return sin(s * b + flip(s, axis)); };
    switch (pick(0, 17)) {
        case 0: return a * b;
        case 1: return a - tanh(b);
        case 2: return a / (2 + cos(b));
        case 3: return where(sin(a * 3) < 0.43, sqrt(1.43 - sin(a * 3)), b);
        case 4: return maximum(a, cos(b) + 0.01);
        case 5: return neighbor(a, axis, n, outside) * 1.5;
        case 6: return correlate(a, {0.3, -1, 0.5, 1}, axis, outside);
        case 7: return mean(a, axis, kiln::keepdims) + b;
        case 8: return softmax(a, axis);
        case 9: return cumsum(flip(a, axis), axis);
        case 10: return slice(pad(a, axis, 2, 1, outside), axis, 1, a.extent(axis) + 1);
        case 11: return matmul(sin(matmul(a, transpose(a))), a) * 0.3;
        case 12:
            return slice(repeat(a, 2, axis), axis, 1, kiln::end, 2) * expand_dims(select(b, axis, 0), axis);
        case 13: return reshape(transpose(a), {a.extent(0), a.extent(1)});
        case 14: return kiln::fori_loop(0, n, damp, a + b);
        case 15: return resize(resize(a, {5}, {axis}), {a.extent(axis)}, {axis});
        case 16: return slice(kiln::concat({a, a * a}, axis), axis, 1, a.extent(axis) + 1);
        default: return jvp(sin(a * b), a, a) + grad(sum(cos(a + b)), b);
    }
}

TEST_CASE("the derivatives of random programs") {
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
        CAPTURE(seed);
        const auto program = [&](const value& x, const value& w) {
            kiln::test::random_source random(seed);
            std::vector<value> made{x, w};
            for (int i = 0; i < 6; ++i) {
                const value other = made[random.between(0, i + 1)];
                made.push_back(random_step(random, made.back(), other));
            }
            return made.back() + made[3];
        };
        const auto extent = [&](int bit, kiln::index n) { return (seed / 2 >> bit) % 4 == 0 ? 1 : n; };
        derivatives::trial(program, {extent(0, 3), extent(2, 4)}, {extent(3, 3), extent(5, 4)}, seed % 2 == 0)
            .check();
    }
}

}  // namespace
