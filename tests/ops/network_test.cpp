// Products, pools, scans and halves through the interpreter. Sweeps of shapes are checked against plain
// loops.
#include "ops/harness.hpp"
#include "support/network_oracle.hpp"

using kiln::bf16;
using kiln::f16;
using kiln::layout;
using kiln::value;

namespace {

/// Traces `body` over the arrays, and interprets it after the passes.
template <class Body>
kiln::ir::array run(const std::vector<kiln::ir::array>& arguments, bool is_constant, const Body& body) {
    kiln::ir::module m;
    kiln::detail::tracer tracer(m);
    std::vector<kiln::index> integers;
    std::vector<value> values;
    for (const kiln::ir::array& a : arguments) {
        kiln::detail::argument_info info{a.type().element, a.type().rank};
        for (int axis = 0; axis < kiln::max_rank; ++axis) {
            integers.push_back(a.type().extents[axis]);
            info.extents[axis] = is_constant ? integers.back() : kiln::detail::dynamic;
        }
        values.push_back(tracer.argument(info));
    }
    tracer.finish({body(values[0], values.back())});
    kiln::passes::simplify(m);
    kiln::ir::verify(m);
    return kiln::ir::interpret(m, arguments, integers)[0];
}

kiln::ir::array noise(kiln::test::random_source& random, std::initializer_list<kiln::index> shape) {
    kiln::ir::array a(kiln::ir::type(kiln::element::f32, shape));
    for (kiln::index i = 0; i < a.size(); ++i) a.set(i, random.between(-9, 9));
    return a;
}

kiln::test::window_motion some_motion(kiln::test::random_source& random) {
    return {{random.between(1, 3), random.between(1, 3)},
            {random.below(3), random.below(3)},
            {random.between(1, 2), random.between(1, 2)}};
}

/// Applies `f`, which takes a layout, to an NHWC image in one of the four forms, and gives NHWC.
template <class F>
value in_form(int form, const value& image, const F& f) {
    value x = form % 2 == 1 ? transpose(image, {0, 3, 1, 2}) : image;
    const layout order = form % 2 == 1 ? layout::nchw : layout::nhwc;
    x = form < 2 ? f(x, order) : kiln::stack({f(select(x, 0, 0), order), f(select(x, 0, 1), order)});
    return form % 2 == 1 ? transpose(x, {0, 2, 3, 1}) : x;
}

}  // namespace

TEST_CASE("matmul follows NumPy") {
    GIVES("f32(2,2) 14 -13.5 -13.5 56.25", matmul(x, transpose(x)));
    GIVES("f32(2) 6 -13.5", matmul(x, row));
    GIVES("f32(2) 6 -13.5", matmul(row, transpose(x)));
    GIVES("f32() 14", matmul(row, row));
    GIVES("f32(2,2) 34 20 22 34", matmul(cube, row));
    GIVES("f32(2,2) 34 20 22 34", matmul(row, transpose(cube, {0, 2, 1})));
    GIVES("i32(2,2,2) 520 2085 1820 510 760 2055 1060 2580", matmul(cube, transpose(image)));
    GIVES("i32(2,2,2) 520 1820 2085 510 760 1060 2055 2580", matmul(image, transpose(cube, {0, 2, 1})));
    GIVES("i32(2,2,1,1) 107 19 19 85",
          matmul(expand_dims(select(cube, 0, 0), {1, 2}), expand_dims(select(cube, 0, 0), -1)));
    GIVES("f32(2,2) 0 0 0 0", matmul(transpose(none), none));
    GIVES("i32() 32782", matmul(s, u));
    GIVES("i32() 2147483620", matmul(i, j));
    GIVES("bool() 0", matmul(b, !b));
    GIVES("matmul: shapes (2, 3) and (2, 3) differ in the inner extent", matmul(x, x));
    GIVES("matmul: shapes (2, 1) and (3) differ in the inner extent", matmul(column, row));
    GIVES("matmul: the batches of shapes (2, 2, 3) and (3, 3, 1) do not broadcast",
          matmul(cube, broadcast_to(gain, {3, 3, 1})));
    GIVES("matmul: an operand has rank 0", matmul(x, gain));
}

TEST_CASE("conv2d agrees with plain loops") {
    for (int seed = 0; seed < 160; ++seed) {
        INFO("seed " << seed);
        kiln::test::random_source random(seed);
        const kiln::test::window_motion m = some_motion(random);
        const int groups = random.between(1, 3), inputs = random.between(1, 2);
        const auto w = noise(
            random, {random.between(1, 3), random.between(1, 3), inputs, groups * random.between(1, 2)});
        const auto x = noise(random, {2, random.between(5, 6), random.between(5, 7), groups * inputs});
        const bool counts_filters = groups == w.type().extents[3] && inputs == 1;
        const auto got = run({x, w}, random.one_in(2), [&](const value& image, const value& weights) {
            return in_form(seed % 4, image, [&](const value& a, layout order) {
                return conv2d(a, order == layout::nchw ? transpose(weights, {3, 2, 0, 1}) : weights,
                              {.stride = {m.stride[0], m.stride[1]},
                               .pad = {m.pad[0], m.pad[1]},
                               .dilation = {m.dilation[0], m.dilation[1]},
                               .groups = counts_filters ? weights.extent(3) : groups,
                               .layout = order});
            });
        });
        REQUIRE(kiln::test::same_values(kiln::test::plain_conv2d(x, w, m), got));
    }
}

TEST_CASE("pools agree with plain loops") {
    using kind = kiln::test::pool_kind;
    for (int seed = 0; seed < 120; ++seed) {
        INFO("seed " << seed);
        kiln::test::random_source random(seed);
        kiln::test::window_motion m = some_motion(random);
        m.dilation[0] = m.dilation[1] = 1;
        const int height = random.between(m.pad[0] + 1, 4), width = random.between(m.pad[1] + 1, 5);
        const kind how = random.among({kind::maximum, kind::average, kind::average_inside});
        const auto x = noise(random, {2, random.between(4, 6), random.between(5, 7), 2});
        const auto got = run({x}, random.one_in(2), [&](const value& image, const value&) {
            return in_form(seed % 4, image, [&](const value& a, layout order) {
                const kiln::pool_options options{{height, width},
                                                 {m.stride[0], m.stride[1]},
                                                 {m.pad[0], m.pad[1]},
                                                 order,
                                                 how == kind::average};
                return how == kind::maximum ? max_pool(a, options) : avg_pool(a, options);
            });
        });
        REQUIRE(kiln::test::same_values(kiln::test::plain_pool(how, x, height, width, m), got, 1e-6));
    }
}

TEST_CASE("the types and faults of convolutions and pools") {
    GIVES("i32(2,2,1) 107 19 65 98", conv2d(cube, expand_dims(select(select(cube, 0, 0), 0, 0), {0, 1, 3})));
    GIVES("i16(1,1,3) 8 9 9", max_pool(cube, {.size = {2, 2}}));
    GIVES("i8(1,3,1) -128 2 127", max_pool(reshape(s, {1, 4, 1}), {.size = {1, 2}, .pad = {0, 1}}));
    GIVES("bool(1,2,1) 1 1", max_pool(reshape(b, {1, 4, 1}), {.size = {1, 2}}));
    GIVES("f32(1,3,1) inf nan 300", max_pool(reshape(odd, {1, 6, 1}), {.size = {1, 2}}));
    GIVES("f32(1,1,3) 5.5 4.25 4.5", avg_pool(cube, {.size = {cube.extent(0), two}, .stride = 1}));
    GIVES("conv2d: shape (2, 2, 3) and weights (1, 1, 2, 3) differ in channels",
          conv2d(cube, expand_dims(x, {0, 1})));
    GIVES("conv2d: shape (2, 2, 3) and weights (2, 1, 1, 1) differ in channels",
          conv2d(cube, expand_dims(column, {2, 3})));
    GIVES("conv2d: the filters of weights (1, 1, 1, 4) do not divide into 3 groups",
          conv2d(cube, expand_dims(d, {0, 1, 2}), {.groups = 3}));
    GIVES("conv2d: the window (4, 1, 1, 1) does not fit shape (2, 2, 3) with its padding",
          conv2d(cube, expand_dims(d, {1, 2, 3})));
    GIVES("conv2d: the weights must have rank 4, not 2", conv2d(cube, x));
    GIVES("conv2d: a stride must be positive", conv2d(cube, expand_dims(row, {0, 1, 3}), {.stride = {1, 0}}));
    GIVES("conv2d: the padding -2 is negative", conv2d(cube, expand_dims(row, {0, 1, 3}), {.pad = -two}));
    GIVES("max_pool: an image has rank 3 or 4, not 2", max_pool(x, {.size = 1}));
    GIVES("max_pool: the window (3, 3) does not fit shape (2, 2, 3) with its padding",
          max_pool(cube, {.size = 3}));
    GIVES("avg_pool: the padding 2 is not less than the size", avg_pool(cube, {.size = 2, .pad = two}));
    GIVES("avg_pool: a run-time size needs a stride", avg_pool(cube, {.size = two}));
    GIVES("avg_pool: the layout must be nhwc or nchw", avg_pool(cube, {.layout = layout::ncw}));
}

TEST_CASE("cumsum and windows") {
    GIVES("f32(2,3) 1 -1 2 4.5 4.5 -1.5", cumsum(x, -1));
    GIVES("f32(2,3) 1 -2 3 5.5 -2 -3", cumsum(x, 0));
    GIVES("u64(4) 0 3 203 458", cumsum(u, 0));
    GIVES("i64(4) 1 1 2 2", cumsum(b, 0));
    GIVES("f32(0,2)", cumsum(none, 0));
    GIVES("cumsum: axis 2 is out of range for rank 2", cumsum(x, 2));
    GIVES("f32(2,2,2) 1 -2 -2 3 4.5 0 0 -6", windows(x, 1, two));
    GIVES("f32(1,3,2) 1 4.5 -2 0 3 -6", windows(x, 0, 2));
    GIVES("windows: the length 4 does not fit its axis of shape (2, 3)", windows(x, 1, 4));
    GIVES("windows: the length 0 is not positive", windows(x, 1, two - 2));
}

TEST_CASE("halves promote as floats, and round only in a cast or a result") {
    GIVES("f16(3) 0.099976 0.19995 0.30005", kiln::cast<f16>(row) * 0.1);
    GIVES("f32(3) 0.1 0.2 0.3", kiln::cast<float>(kiln::cast<f16>(row) * 0.1));
    GIVES("f32(3) 0.1001 0.2002 0.30078", kiln::cast<float>(kiln::cast<bf16>(row * 0.1)));
    GIVES("f32(3) 2 4 6", kiln::cast<f16>(row) + kiln::cast<bf16>(row));
    GIVES("f64(4) 0.5 -3 5 14", kiln::cast<f16>(d) + d);
    GIVES("bf16(4) 1.5 4.5 202 256", u + kiln::cast<bf16>(gain - 1));
    GIVES("f32(4) 1.5 4.5 201.5 256.5", u + f16(1.5));
    GIVES("f16(6) inf -inf nan inf 300 -1", kiln::cast<f16>(odd));
    GIVES("f16(2) 0.099976 0.099976", kiln::full<f16>({two}, 0.1));
    GIVES("f16(2) 1.5 2", kiln::constant({f16(1.5), f16(2)}));
    GIVES("f16() 14", matmul(kiln::cast<f16>(row), kiln::cast<f16>(row)));
    GIVES("f16(2) 2 3", take(kiln::cast<f16>(row), kiln::arange(2) + 1, 0));
    GIVES("f16(2) 1.25 2.75", resize(kiln::cast<f16>(row), {2}, {0}));
    GIVES("bf16(3) 1 3 6", cumsum(kiln::cast<bf16>(row), 0));
    GIVES("f16(1,1,3) 8 9 9", max_pool(kiln::cast<f16>(cube), {.size = 2}));
    GIVES("f16(3) 2 0 0", where(row < 2, 2, kiln::cast<f16>(row * 0)));
    GIVES("f16(2,1) 1 2", kiln::cast<f16>(where(column < 15, 1.0F, 2.0F)));
    GIVES("bit_and: needs integers or bools, not f16", kiln::cast<f16>(row) & 1);
}
