// Compiled products, pools and scans against plain loops. The data are small whole numbers, so sums are
// exact.
#include "kernel/harness.hpp"
#include "support/network_oracle.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::layout;
using kiln::shape;
using kiln::value;
using kiln::test::pool_kind;
using kiln::test::window_motion;

constexpr kiln::kernel product{[](value a, value b) { return matmul(a, b); }};
constexpr kiln::kernel dense_layer{[](value a, value b, value bias) { return relu(matmul(a, b) + bias); }};

template <class A, class B>
numbers plain_product(const A& a, const B& b) {
    const numbers left = values(a), right = values(b);
    const kiln::index rows = a.extent(0), inner = a.extent(1), columns = b.extent(1);
    numbers sums(rows * columns);
    for (kiln::index i = 0; i < rows; ++i)
        for (kiln::index k = 0; k < inner; ++k)
            for (kiln::index j = 0; j < columns; ++j)
                sums[i * columns + j] += left[i * inner + k] * right[k * columns + j];
    return sums;
}

/// One argument type for every layout, so that each kernel is compiled once.
template <class Array>
kiln::view_of<const typename Array::value_type, Array::rank()> strided(const Array& a) {
    return a;
}

constexpr std::array<int, 3> sizes[] = {{1, 1, 1},    {0, 3, 4},      {3, 0, 5},     {2, 3, 0},
                                        {1, 300, 70}, {70, 300, 1},   {7, 1, 33},    {5, 17, 15},
                                        {13, 64, 49}, {29, 1100, 67}, {150, 40, 530}};

template <window_motion M, int Groups = 1>
constexpr kiln::kernel convolve{[](value x, value w) {
    return conv2d(x, w,
                  {.stride = {M.stride[0], M.stride[1]},
                   .pad = {M.pad[0], M.pad[1]},
                   .dilation = {M.dilation[0], M.dilation[1]},
                   .groups = Groups});
}};

template <window_motion M, int Groups = 1>
constexpr kiln::kernel convolve_planes{[](value x, value w) {
    return conv2d(x, w,
                  {.stride = {M.stride[0], M.stride[1]},
                   .pad = {M.pad[0], M.pad[1]},
                   .dilation = {M.dilation[0], M.dilation[1]},
                   .groups = Groups,
                   .layout = layout::nchw});
}};

/// The same elements, dense, with axis `k` taken from axis `order[k]`.
template <class T, class Array>
kiln::tensor_of<T, 4> reordered(const Array& a, std::array<int, 4> order) {
    const auto n = [&](int k) { return a.extent(order[k]); };
    const auto s = [&](int k) { return a.stride(order[k]); };
    const kiln::view from(a.data(), shape(n(0), n(1), n(2), n(3)), kiln::strides(s(0), s(1), s(2), s(3)));
    auto to = kiln::empty<T>(from.shape());
    for (kiln::index i = 0; i < to.size(); ++i) to.data()[i] = element_at(from, i);
    return to;
}

template <window_motion M, int Groups = 1, class X, class W>
void check_both_layouts(const X& x, const W& w) {
    INFO(x.extent(1) << " by " << x.extent(2) << ", " << x.extent(3) << " to " << w.extent(3));
    const arrays expected{kiln::test::plain_conv2d(to_array(x), to_array(w), M)};
    require_same(expected, to_arrays(convolve<M, Groups>(x, w)), 0);
    const auto planes =
        convolve_planes<M, Groups>(reordered<float>(x, {0, 3, 1, 2}), reordered<float>(w, {3, 2, 0, 1}));
    require_same(expected, to_arrays(reordered<float>(planes, {0, 2, 3, 1})), 0);
}

constexpr window_motion same{.pad = {1, 1}};
constexpr window_motion sparse{.stride = {2, 3}, .pad = {2, 0}, .dilation = {2, 1}};

}  // namespace

TEMPLATE_TEST_CASE("matmul on awkward sizes and any strides", "", float, double, std::int8_t) {
    for (const auto& [m, k, n] : sizes) {
        INFO(m << " x " << k << " x " << n);
        const auto check = [](const auto& a, const auto& b) {
            REQUIRE(are_close(values(product(strided(a), strided(b))), plain_product(a, b), 0));
        };
        const auto a = noise<TestType>(shape(m, k), -100, 100), b = noise<TestType>(shape(k, n), -128, 127);
        const auto tall = noise<TestType>(shape(k, m), -9, 9), wide = noise<TestType>(shape(n, 2 * k), -9, 8);
        const auto sparse_rows = kiln::slice(wide, 1, 0, kiln::end, 2);
        check(a, b);
        check(kiln::transpose(tall), kiln::flip(b, 1));
        check(kiln::flip(a, 1), kiln::transpose(sparse_rows));
    }
}

TEST_CASE("matmul with a bias and an activation") {
    for (const auto& [m, k, n] : sizes) {
        INFO(m << " x " << k << " x " << n);
        const auto a = noise<float>(shape(m, k), -9, 9), b = noise<float>(shape(k, n), -8, 8);
        const auto bias = noise<float>(shape(n), -50, 50);
        numbers expected = plain_product(a, b);
        for (kiln::index i = 0; i < kiln::index{m} * n; ++i)
            expected[i] = std::max(0.0, expected[i] + bias(i % n));
        REQUIRE(are_close(values(dense_layer(a, b, bias)), expected, 0));
    }
}

TEST_CASE("matmul of batches, vectors and small constant shapes") {
    const auto row = noise<float>(shape(37), -9, 9);
    const auto batch = noise<float>(shape(3, 37, 37), -9, 9);
    check_with_interpreter(product, 0, noise<float>(shape(2, 1, 9, 37), -9, 9), batch);
    check_with_interpreter(product, 0, row, batch);
    check_with_interpreter(product, 0, batch, row);
    check_with_interpreter(product, 0, noise<float>(shape(4_c, 3_c), -9, 9),
                           noise<float>(shape(3_c, 4_c), -8, 8));
}

TEST_CASE("matmul in place, and of shapes that do not match") {
    auto a = noise<float>(shape(70, 70), -9, 9);
    const numbers expected = plain_product(a, a);
    product.into(a)(a, a);
    CHECK(are_close(values(a), expected, 0));
    auto column = noise<float>(shape(70, 1), -9, 9);
    CHECK(contains(error_of([&] { product.into(a)(column, a); }), "matmul: shapes (70, 1) and (70, 70)"));
}

TEST_CASE("conv2d in both layouts") {
    for (const auto& [side, channels, filters] :
         {std::array{3, 1, 1}, {9, 3, 17}, {12, 21, 5}, {19, 16, 66}}) {
        const auto x = noise<float>(shape(2, side, side + 4, channels), -9, 9);
        check_both_layouts<same>(x, noise<float>(shape(3, 3, channels, filters), -8, 8));
        check_both_layouts<same>(x, noise<float>(shape(1, 1, channels, filters), -8, 8));
        check_both_layouts<sparse>(x, noise<float>(shape(3, 2, channels, filters), -8, 8));
    }
}

TEST_CASE("grouped, depthwise and integer conv2d") {
    const auto x = noise<float>(shape(2, 9, 21, 18), -9, 9);
    check_both_layouts<sparse, 3>(x, noise<float>(shape(2, 3, 6, 51), -8, 8));
    const auto each = noise<float>(shape(3_c, 3_c, 1_c, 18_c), -8, 8);
    require_same({kiln::test::plain_conv2d(to_array(x), to_array(each), same)},
                 to_arrays(convolve<same, 18>(x, each)), 0);
    const auto bytes = noise<std::int8_t>(shape(1, 7, 9, 19), -128, 127);
    const auto w = noise<std::int8_t>(shape(3_c, 3_c, 19, 20), -128, 127);
    require_same({kiln::test::plain_conv2d(to_array(bytes), to_array(w), same)},
                 to_arrays(convolve<same>(bytes, w)), 0);
}

TEST_CASE("a residual block in place") {
    constexpr kiln::kernel block{
        [](value x, value w, value bias) { return relu(conv2d(x, w, {.pad = 1}) + bias + x); }};
    auto x = noise<float>(shape(11, 13, 8), -9, 9);
    const auto w = noise<float>(shape(3_c, 3_c, 8, 8), -8, 8);
    const auto bias = noise<float>(shape(8), -50, 50);
    const arrays expected = interpreted(block, x, w, bias);
    block.into(x)(x, w, bias);
    require_same(expected, to_arrays(x), 0);
}

TEST_CASE("one channel hides the layout") {
    const float pixels[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const kiln::tensor_of<float, 4> oihw{{{{1, 1}, {1, 1}}}, {{{1, 0}, {0, -1}}}};
    const auto planes = convolve_planes<window_motion{}>(kiln::view(pixels, shape(1, 1, 3, 3)), oihw);
    CHECK(values(planes) == numbers{8, 12, 20, 24, -4, -4, -4, -4});
    const auto mixed = convolve<window_motion{}>(kiln::view(pixels, shape(1, 3, 3, 1)),
                                                 reordered<float>(oihw, {2, 3, 1, 0}));
    CHECK(values(mixed) == numbers{8, -4, 12, -4, 20, -4, 24, -4});
}

TEST_CASE("pools") {
    constexpr kiln::kernel pools{[](value x) {
        return std::tuple{max_pool(x, {.size = {2, 2}}),
                          max_pool(x, {.size = {4, 3}, .stride = {2, 2}, .pad = {1, 1}}),
                          avg_pool(x, {.size = 3, .stride = 2, .pad = 1}),
                          avg_pool(x, {.size = {4, 3}, .stride = 2, .pad = 1, .counts_pad = false})};
    }};
    constexpr window_motion padded{.stride = {2, 2}, .pad = {1, 1}};
    for (const int channels : {1, 3, 37}) {
        const auto x = noise<float>(shape(2, 11, 38, channels), -20, 1);
        const kiln::ir::array a = to_array(x);
        require_same(
            {plain_pool(pool_kind::maximum, a, 2, 2, {.stride = {2, 2}}),
             plain_pool(pool_kind::maximum, a, 4, 3, padded), plain_pool(pool_kind::average, a, 3, 3, padded),
             plain_pool(pool_kind::average_inside, a, 4, 3, padded)},
            to_arrays(pools(x)), 1e-6);
    }
}

TEST_CASE("cumsum along each axis") {
    constexpr kiln::kernel totals{[](value x) { return std::tuple{cumsum(x, 0), cumsum(x > 0, 1) - 1}; }};
    for (const auto& extents : {shape(0, 3), shape(1, 1), shape(3, 5000), shape(700, 67)}) {
        const auto x = noise<float>(extents, -9, 9);
        const kiln::index columns = x.extent(1);
        numbers down = values(x), across(down.size());
        for (kiln::index i = 0; i < x.size(); ++i) {
            across[i] = (i % columns == 0 ? -1 : across[i - 1]) + (down[i] > 0 ? 1 : 0);
            if (i >= columns) down[i] += down[i - columns];
        }
        const auto [first, second] = totals(x);
        REQUIRE(are_close(values(first), down, 0));
        REQUIRE(are_close(values(second), across, 0));
    }
}

TEST_CASE("every pool of threads gives the same bits") {
    const auto a = noise<float>(shape(130, 700), -999, 999, 0.013),
               b = noise<float>(shape(700, 90), -999, 999, 0.007);
    const auto bias = noise<float>(shape(90), -9, 9);
    const auto x = noise<float>(shape(2, 30, 33, 16), -999, 999, 0.013);
    const auto w = noise<float>(shape(3, 3, 16, 24), -999, 999, 0.007);
    const auto layer = dense_layer(a, b, bias);
    const auto features = convolve<same>(x, w);
    for (const int threads : {1, 2, 3, 7}) {
        kiln::thread_pool pool(threads);
        CHECK(have_same_bits(dense_layer.on(pool)(a, b, bias), layer));
        CHECK(have_same_bits(convolve<same>.on(pool)(x, w), features));
    }
}

TEST_CASE("a few weights for each channel, or for each of a few filters, make a stencil") {
    static constexpr kiln::kernel pixels{
        [](value x, value w) { return relu(conv2d(x, w, {.pad = 1, .groups = w.extent(3)})); }};
    static constexpr kiln::kernel planes{
        [](value x, value w) { return conv2d(x, w, {.groups = w.extent(0), .layout = layout::nchw}); }};
    static constexpr kiln::kernel bank{[](value x, value w) { return matmul(windows(x, 0, 9_c), w); }};
    for (const kiln::index side : {3, 19})
        for (const kiln::index channels : {1, 21}) {
            check_with_interpreter(pixels, 0, noise<float>(shape(2, side, side, channels), -9, 9),
                                   noise<float>(shape(3_c, 3_c, 1_c, channels), -8, 9));
            check_with_interpreter(planes, 0, noise<float>(shape(2, channels, side, side), -9, 9),
                                   noise<float>(shape(channels, 1_c, 3_c, 2_c), -8, 9));
        }
    check_with_interpreter(bank, 0, noise<float>(shape(100), -9, 9), noise<float>(shape(9_c, 2_c), -8, 9));
}
