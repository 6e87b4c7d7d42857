// The meanings of `sort` and its kind, by network (constant extents) and by routine (run-time ones).
#include <algorithm>
#include <bit>

#include "ops/harness.hpp"
#include "support/random.hpp"

namespace {

using kiln::value;

value values_of(const std::tuple<value, value>& both) { return std::get<0>(both); }
value second_of(const std::tuple<value, value>& both) { return std::get<1>(both); }

value twins(harness::program& p) { return p.tensor<float>({7}, {0, NAN, -0.0F, 2, -NAN, 0, -1}); }

/// `f` of rows of constant length.
template <class T>
kiln::ir::array of_rows(const std::vector<T>& elements, int length, value (*f)(const value&)) {
    kiln::ir::array rows(kiln::ir::type(kiln::element_of<T>, {std::ssize(elements) / length, length}));
    for (kiln::index i = 0; i < rows.size(); ++i) rows.set(i, elements[i]);
    kiln::detail::argument_info info{kiln::element_of<T>, 2};
    info.extents[0] = rows.size() / length, info.extents[1] = length;
    kiln::ir::module m;
    kiln::detail::tracer tracer(m);
    tracer.finish({f(tracer.argument(info))});
    return kiln::ir::interpret(m, std::vector{rows}, std::vector<kiln::index>(kiln::max_rank))[0];
}

}  // namespace

TEST_CASE("sort and argsort") {
    GIVES("f32(2,3) -2 1 3 -6 0 4.5", sort(x, -1));
    GIVES("f32(2,3) 1 -2 -6 4.5 0 3", sort(x, 0));
    GIVES("i64(2,3) 1 0 2 2 1 0", argsort(x, 1));
    GIVES("f32(6) -inf -1 300 2.1475e+09 inf nan", sort(odd));
    GIVES("f32(7) -1 0 -0 0 2 nan nan", sort(twins(p), 0));
    GIVES("i64(7) 6 0 2 5 3 1 4", argsort(twins(p), 0));
    GIVES("bool(4) 0 0 1 1", sort(b, 0));
    GIVES("i64(4) 1 3 0 2", argsort(b, 0));
    GIVES("u64(4) 0 2 9007199254740993 18446744073709551615", sort(huge, 0));
    GIVES("i16(2,2,3) 2 1 0 5 9 9 7 3 3 8 4 6", sort(cube, 1));
    GIVES("f32(4) -127.5 -100 -1.5 -0", sort(u * -0.5, 0));
    GIVES("f64(4) 0 0 0 0", kiln::cast<double>(sort(u / 255.0, 0)) - kiln::cast<double>(u) / 255);
    GIVES("f16(3) -3 -2 -1", sort(kiln::cast<kiln::f16>(-row), 0));
    GIVES("i64(2,1) 0 0", argsort(column, 1));
    GIVES("f32(0,2)", sort(none, 0));
    GIVES("i64(0,2)", argsort(none, 1));
    GIVES("i32(3) 1 2 3", sort(kiln::constant({3, 1, 2}), 0));
    GIVES("f32(2,3) -1 -2 -3 1 2 3", sort(kiln::stack({row, -row}), 0));
    GIVES("f32(6) -3 -2 -1 1 2 3", sort(kiln::concat({row, -row}), 0));
    GIVES("sort: axis 2 is out of range for rank 2", sort(x, 2));
    GIVES("argsort: axis -1 is out of range for rank 0", argsort(gain));
}

TEST_CASE("sort_by") {
    GIVES("f32(2,3) -2 1 3 -6 0 4.5", values_of(sort_by(x, 1, image)));
    GIVES("u8(2,3) 200 10 30 90 0 255", second_of(sort_by(x, 1, image)));
    GIVES("f32(2,3) 2 1 3 3 2 1", second_of(sort_by(x, 1, row)));
    GIVES("bool(4) 1 1 0 0", std::get<2>(sort_by(kiln::constant({0, 1, 0, 1}), 0, d, b)));
    GIVES("f32(3,2) 3 -6 -2 0 1 4.5", second_of(sort_by(-row, 0, transpose(x))));
    GIVES("i16(2,2,3) 2 9 0 5 1 9 7 3 3 8 4 6",
          second_of(sort_by(slice(x, 1, 0, 2) * kiln::expand_dims(kiln::constant({1, -1}), 1), 1, cube)));
    GIVES("f32(6) -3 -2 -1 3 2 1", second_of(sort_by(-kiln::arange(6), 0, kiln::concat({row, -row}))));
    GIVES("f32(2,1) 10 20", second_of(sort_by(column, 1, column)));
    GIVES("f32(0,2)", second_of(sort_by(none, 0, none)));
    GIVES("sort_by: shapes (3) and (4) differ on axis 0", second_of(sort_by(row, 0, d)));
    GIVES("sort_by: axis 1 is out of range for rank 1", second_of(sort_by(row, 1, row)));
}

TEST_CASE("top_k") {
    GIVES("f32(2,2) 3 1 4.5 0", values_of(top_k(x, 2, -1)));
    GIVES("i64(2,2) 2 0 0 1", second_of(top_k(x, two, -1)));
    GIVES("i64(1,3) 1 1 0", second_of(top_k(x, 1, 0)));
    GIVES("f32(5) nan nan 2 0 -0", values_of(top_k(twins(p), 5, 0)));
    GIVES("i64(5) 1 4 3 0 2", second_of(top_k(twins(p), 5, 0)));
    GIVES("i8(3) 127 2 -1", values_of(top_k(s, 3)));
    GIVES("i64(2) 0 2", second_of(top_k(b, 2)));
    GIVES("f32(2,0)", values_of(top_k(x, 0, 1)));
    GIVES("top_k: the count 4 does not fit its axis of shape (2, 3)", values_of(top_k(x, 4, 1)));
    GIVES("top_k: the count -2 is negative", second_of(top_k(x, -two, 1)));
}

TEST_CASE("median") {
    GIVES("f32(2) 1 0", median(x, 1));
    GIVES("f32(1,3) 2.75 -1 -1.5", median(x, 0, kiln::keepdims));
    GIVES("f32() 0.5", median(x));
    GIVES("f32(1,1) 0.5", median(x, kiln::keepdims));
    GIVES("f64(2) 4 5", median(cube, {0, 2}));
    GIVES("f64(1,2,1) 4 5", median(cube, {2, 0}, kiln::keepdims));
    GIVES("f64() 101.5", median(u));
    GIVES("f64() 0.5", median(b));
    GIVES("f32() nan", median(odd));
    GIVES("f32() nan", median(twins(p)));
    GIVES("f32(2) nan nan", median(none, 0));
    GIVES("f64(2) nan nan", median(kiln::cast<int>(none), 0));
    GIVES("f32(0)", median(none, 1));
    GIVES("f32() 0", median(row * -0.0F));
    GIVES("f32() 3e+38", median(row * 0 + 3e38F));
    GIVES("u8(4) 3 3 200 200", median(kiln::stack({u, flip(u), clip(u, 3, 200)}), 0));
    GIVES("bool(4) 1 0 1 0", median(kiln::stack({b, !b, b}), 0));
    GIVES("i32(2) -7 5", median(windows(i, 0, 3), -1));
    GIVES("i64() 50", median(kiln::arange(101)));
    GIVES("f64() 49.5", median(kiln::arange(100)));
    GIVES("f64(1,2) 105 60", median(windows(windows(image, 0, 2), 1, 2), {-2, -1}));
    GIVES("median: axis 0 is repeated", median(x, {0, 0}));
}

TEST_CASE("networks of every length agree with std::sort") {
    kiln::test::random_source random(1);
    constexpr int rows = 40;
    for (int n = 1; n <= 51; ++n) {
        INFO(n);
        std::vector<int> elements(rows * n);
        for (int& x : elements) x = random.between(-n, n);
        const kiln::ir::array sorted = of_rows(elements, n, [](const value& x) { return sort(x, 1); });
        const kiln::ir::array middle = of_rows(elements, n, [](const value& x) { return median(x, 1); });
        int faults = 0;
        for (int row = 0; row < rows; ++row) {
            int* const own = &elements[row * n];
            std::sort(own, own + n);
            for (int i = 0; i < n; ++i) faults += sorted.get<int>(row * n + i) != own[i] ? 1 : 0;
            const int twice = own[n / 2] + own[(n - 1) / 2];
            faults += 2 * middle.get<double>(row) != twice ? 1 : 0;
        }
        CHECK(faults == 0);
    }
}

TEST_CASE("a median's network is right on every pattern of zeros and ones") {
    for (const int n : {9, 15, 21, 25}) {
        const kiln::detail::median_network found(n);
        // Bit k of a wire belongs to the pattern whose first six elements spell k.
        std::uint64_t low[6] = {}, at_least[64] = {}, faults = 0;
        for (unsigned k = 0; k < 64; ++k) {
            for (int i = 0; i < 6; ++i) low[i] |= std::uint64_t{k >> i & 1} << k;
            for (int ones = 0; ones <= std::popcount(k); ++ones) at_least[ones] |= std::uint64_t{1} << k;
        }
        for (unsigned rest = 0; rest < 1U << (n - 6); ++rest) {
            std::uint64_t wires[25];
            for (int i = 0; i < n; ++i) wires[i] = i < 6 ? low[i] : -std::uint64_t{rest >> (i - 6) & 1};
            for (const auto& c : found.network) {
                const std::uint64_t a = wires[c.low], b = wires[c.high];
                wires[c.low] = a & b, wires[c.high] = a | b;
            }
            faults |= wires[found.result] ^ at_least[std::max(n / 2 + 1 - std::popcount(rest), 0)];
        }
        CHECK(faults == 0);
    }
}
