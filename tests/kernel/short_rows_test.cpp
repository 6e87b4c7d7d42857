// Rows that are shorter than a vector: packed, joined, or parted in registers. The inputs are whole numbers,
// so every order of the terms gives the interpreter's result.
#include <cstdint>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::index;
using kiln::shape;
using kiln::value;
using u8 = std::uint8_t;

TEST_CASE("rows of any short length are reduced as if each were alone") {
    constexpr kiln::kernel dot{[](value a, value b) { return sum(a * b, 1); }};
    constexpr kiln::kernel greatest{[](value a) { return amax(a, 1); }};
    constexpr kiln::kernel sparse{
        [](value a, value at, value x) { return sum(a * take(x, at, 0, kiln::border::edge), 1); }};
    const auto table = noise<float>(shape(50), -9, 9);
    for (index columns = 1; columns <= 17; ++columns)
        for (const index rows : {1, 2, 9, 16, 37}) {
            CAPTURE(rows, columns);
            const auto a = noise<float>(shape(rows, columns), -9, 9);
            check_with_interpreter(dot, 0, a, noise<float>(a.shape(), 1, 5));
            check_with_interpreter(dot, 0, a, noise<float>(shape(index{1}, columns), 1, 5));
            check_with_interpreter(greatest, 0, noise<double>(a.shape(), -99, -1));
            check_with_interpreter(sparse, 0, a, noise<int>(a.shape(), -3, 60), table);
        }
}

TEST_CASE("many terms of a few results are joined") {
    constexpr kiln::kernel spread{
        [](value x, value middle) { return std::tuple{sum(abs(x - middle), 1), amin(x, 1)}; }};
    constexpr kiln::kernel total{[](value x) { return sum(x, {0, 1}); }};
    for (const index columns : {1, 3, 8, 13, 17})
        for (const index terms : {95, 96, 333, 9001}) {
            CAPTURE(terms, columns);
            check_with_interpreter(spread, 0, noise<float>(shape(2, terms, columns), -9, 9),
                                   noise<float>(shape(columns), -3, 3));
            // The greatest bytes would overflow a narrow total that took too many.
            const auto bytes = noise<u8>(shape(7, terms + 1, columns), 255, 255);
            CHECK(values(total(kiln::slice(bytes, 1, 0, terms))) ==
                  numbers(columns, 255.0 * 7 * static_cast<double>(terms)));
        }
}

TEST_CASE("rows that share an operand are joined, whatever is left over, and in place too") {
    constexpr kiln::kernel scaled{[](value x, value gain, value bias) { return x * gain + bias; }};
    for (const index columns : {1, 3, 10, 12, 31, 40})
        for (const index rows : {23, 24, 37, 64, 333}) {
            CAPTURE(rows, columns);
            auto x = noise<float>(shape(2, rows, columns), -9, 9);
            const auto gain = noise<float>(shape(columns), -9, 9), bias = noise<float>(shape(columns), 1, 7);
            check_with_interpreter(scaled, 0, x, gain, bias);
            check_with_interpreter(scaled, 0, noise<u8>(shape(rows, 4 * columns - 1), 0, 255),
                                   noise<u8>(shape(4 * columns - 1), 0, 9),
                                   noise<u8>(shape(rows, 4 * columns - 1), 1, 7));
            const auto expected = values(scaled(x, gain, bias));
            scaled.into(x)(x, gain, bias);
            CHECK(values(x) == expected);
        }
}

TEST_CASE("joined terms have the same bits on any pool, and in any output") {
    constexpr kiln::kernel total{[](value x) { return sum(x, 1); }};
    kiln::thread_pool pool(3);
    for (const index planes : {1, 2, 40}) {
        const auto x = noise<float>(shape(planes, 80000 / planes, 3), -999, 999, 0.001);
        const auto alone = total(x);
        CHECK(have_same_bits(total.on(pool)(x), alone));
        auto wide = kiln::empty<float>(shape(planes, 6));
        const auto gapped = kiln::slice(wide, 1, 0, 6, 2);
        total.into(gapped)(x);
        CHECK(values(gapped) == values(alone));
    }
}

TEST_CASE("constant rows longer than a pixel are parted and joined in registers") {
    constexpr kiln::kernel mixed{[](value x, value m) { return matmul(x, m); }};
    constexpr kiln::kernel restacked{[](value x) {
        const auto at = [&](int k) { return select(x, 1, k); };
        return kiln::stack({at(6), at(0) - at(5), at(1) * at(4), at(3), at(2)}, 1);
    }};
    constexpr kiln::kernel packed{[](value x) {
        return kiln::cast<u8>(sum(kiln::cast<u8>(x > 127) << kiln::cast<u8>(kiln::arange(8)), 1));
    }};
    constexpr kiln::kernel blocks{[](value x) { return sum(x, {0, 2}); }};
    for (const index n : {0, 1, 15, 64, 131}) {
        CAPTURE(n);
        check_with_interpreter(mixed, 0, noise<float>(shape(n, 6_c), -9, 9),
                               noise<float>(shape(6_c, 2_c), -3, 3));
        check_with_interpreter(restacked, 0, noise<std::int16_t>(shape(n, 7_c), -99, 99));
        check_with_interpreter(restacked, 0, noise<double>(shape(n, 8), -99, 99));
        check_with_interpreter(packed, 0, noise<u8>(shape(n, 8_c), 0, 255));
        check_with_interpreter(blocks, 0, noise<int>(shape(9, n, 5_c), -99, 99));
    }
}

TEST_CASE("small layers take many rows column by column") {
    constexpr kiln::kernel layers{[](value x, value first, value second) {
        const value hidden = relu(matmul(x, first) - 2);
        return std::tuple{matmul(hidden, second) + x, amax(hidden, 1)};
    }};
    for (const index n : {1, 37})
        check_with_interpreter(layers, 0, noise<float>(shape(n, 5_c), -9, 9),
                               noise<float>(shape(5_c, 6_c), -3, 3), noise<float>(shape(6_c, 5_c), -2, 2));
}

TEST_CASE("short rows are joined, padded and summed along, column by column") {
    constexpr kiln::kernel stepped{[](value state, value force) {
        const value speed = slice(state, 1, 3);
        return kiln::concat({slice(state, 1, 0, 3) + speed, speed + cumsum(force, 1),
                             pad(force, 1, 1, 0, kiln::border::constant(7))},
                            1);
    }};
    for (const index n : {0, 1, 37})
        check_with_interpreter(stepped, 0, noise<float>(shape(n, 6_c), -9, 9),
                               noise<float>(shape(n, 3_c), -5, 5));
}

TEST_CASE("pixels become planes in one pass, behind a border too, and planes become rows") {
    constexpr kiln::kernel boxed{[](value x) {
        return expand_dims(transpose(pad(x, 1, 2, 3, kiln::border::constant(114)), {2, 0, 1}) * 2, 0);
    }};
    constexpr kiln::kernel framed{
        [](value x) { return pad(transpose(x) * 2, 1, 2, 3, kiln::border::constant(5)); }};
    constexpr kiln::kernel interleaved{[](value x) { return transpose(x) + 1; }};
    for (const index n : {0, 1, 70}) {
        check_with_interpreter(boxed, 0, noise<std::uint8_t>(shape(3, n, 3_c), 0, 255));
        check_with_interpreter(framed, 0, noise<float>(shape(n, 6_c), -9, 9));
        check_with_interpreter(interleaved, 0, noise<std::int16_t>(shape(5_c, n), -9, 9));
    }
}

TEST_CASE("light work on a concat needs no tile, even where its one column is broadcast") {
    constexpr kiln::kernel joined{[](value x, value a, value b) { return x - 2 * kiln::concat({a, b}, 1); }};
    for (const auto [all, first, second] :
         {std::array{70, 1, 69}, {70, 0, 1}, {70, 1, 0}, {1, 30, 40}, {0, 0, 1}}) {
        const auto x = noise<float>(shape(3, all), -9, 9), a = noise<float>(shape(3, first), -5, 5),
                   b = noise<float>(shape(3, second), -7, 7);
        check_with_interpreter(joined, 0, x, a, b);
        CHECK(joined.plan(x, a, b).workspace_bytes() == 0);
    }
}

TEST_CASE("three channels that are computed alike stay as they lie, in place too") {
    constexpr kiln::kernel scaled{[](value x, value gain) {
        return where(x > gain, x * gain + kiln::constant({1.0F, 2.0F, 3.0F}), x);
    }};
    const auto gain = noise<float>(shape(3_c), 2, 7);
    for (const index n : {1, 5, 6, 11, 16, 100, 333}) {
        CAPTURE(n);
        auto x = noise<float>(shape(n, 3_c), -9, 9);
        const arrays expected = interpreted(scaled, x, gain);
        scaled.into(x)(x, gain);
        require_same(expected, to_arrays(x), 0);
    }
}

TEST_CASE("points are looked up whole") {
    constexpr kiln::kernel normals{[](value points, value corners) {
        const value u = take(points, select(corners, 1, 0), 0), v = take(points, select(corners, 1, 1), 0);
        return roll(u, -1, 1) * roll(v, 1, 1) - roll(u, 1, 1) * roll(v, -1, 1);
    }};
    constexpr kiln::kernel doubled{
        [](value table, value at) { return take(table, at, 0, kiln::border::edge) * 2; }};
    for (const index n : {1, 17, 70}) {
        check_with_interpreter(normals, 0, noise<float>(shape(40, 3_c), -9, 9),
                               noise<int>(shape(n, 2_c), -40, 39));
        check_with_interpreter(doubled, 0, noise<u8>(shape(9, 3_c), 0, 99), noise<u8>(shape(n), 0, 9));
        check_with_interpreter(doubled, 0, noise<int>(shape(5, 2_c), -9, 9), noise<u8>(shape(n), 0, 9));
        check_with_interpreter(doubled, 0, noise<float>(shape(5, 4_c), -9, 9), noise<index>(shape(n), -3, 9));
    }
}

TEST_CASE("short rows give the same results when there are too many for the cache") {
    constexpr kiln::kernel scaled{[](value x, value gain) { return x * expand_dims(gain, 1); }};
    constexpr kiln::kernel pooled{[](value x) { return sum(x, 1); }};
    for (const index w : {24, 64, 100}) {
        const index n = 400'000 / w;
        const auto x = noise<float>(shape(n, 6, w), -9, 9);
        const auto gain = noise<float>(shape(n, w), -9, 9);
        const auto products = scaled(x, gain);
        const auto sums = pooled(x);
        index wrong = 0;
        for (index i = 0; i < n; ++i)
            for (index k = 0; k < w; ++k) {
                float total = 0;
                for (index j = 0; j < 6; ++j)
                    total += x(i, j, k), wrong += products(i, j, k) != x(i, j, k) * gain(i, k) ? 1 : 0;
                wrong += sums(i, k) != total ? 1 : 0;
            }
        CHECK(wrong == 0);
    }
}

TEST_CASE("an index or a position that all lanes share is read once") {
    constexpr kiln::kernel polynomial{[](value x, value c) {
        return kiln::fori_loop(0, c.extent(0), [&](value k, value t) { return t * x + c[-1 - k]; }, x * 0);
    }};
    constexpr kiln::kernel numbered{[](value a, value b) {
        const value product = matmul(a, b);
        return product + kiln::cast<float>(kiln::cast<int>(iota(product, 0)));
    }};
    for (const index n : {0, 1, 5})
        check_with_interpreter(polynomial, 0, noise<float>(shape(70), -2, 2), noise<float>(shape(n), -5, 5));
    for (const index columns : {1, 70})
        check_with_interpreter(numbered, 0, noise<float>(shape(40, 30), -3, 3),
                               noise<float>(shape(30, columns), -3, 3));
}

TEST_CASE("a convolution of a few channels is a stencil") {
    constexpr kiln::kernel filtered{
        [](value x, value w) { return conv2d(x, w, {.pad = {0, 1}, .dilation = {1, 2}}); }};
    const auto weights = noise<float>(shape(2_c, 3_c, 3_c, 2_c), -3, 3);
    for (const index side : {3, 4, 41}) {
        const auto image = noise<float>(shape(side, side, 3_c), -9, 9);
        check_with_interpreter(filtered, 0, image, weights);
        CHECK(contains(filtered.plan(image, weights).explain(), "stencil"));
    }
}

}  // namespace
