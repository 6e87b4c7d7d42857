// Expected values are those of NumPy 2.4, except where docs/operations.md gives another rule.
#include <array>
#include <string>

#include "kiln/tensor/slice_bounds.hpp"
#include "ops/harness.hpp"

using namespace kiln::literals;
using kiln::keepdims;

TEST_CASE("reductions") {
    GIVES("f32() 0.5", sum(x));
    GIVES("f32(2) 2 -1.5", sum(x, -1));
    GIVES("f32(1,3) 5.5 -2 -3", sum(x, 0_c, keepdims));
    GIVES("f32(1,1) 0.5", sum(x, keepdims));
    GIVES("i64(2) 28 29", sum(cube, {0, 2}));
    GIVES("i64(3) 22 17 18", sum(cube, std::array{1, 0}));
    GIVES("u64() 458", sum(u));
    GIVES("i64() 2", sum(b));
    GIVES("f64() 2.5", sum(gain));
    GIVES("f32() 6", prod(row));
    GIVES("i64() 32512", prod(s));
    GIVES("f32(2) 0.66667 -0.5", mean(x, 1));
    GIVES("f64() 114.5", mean(u));
    GIVES("f64() 4.6139e+18", mean(huge));
    GIVES("f32(3) 3.0625 1 20.25", var(x, 0));
    GIVES("f64(2,1,1) 13.222 3.8056", var(cube, {1, 2}, keepdims));
    GIVES("f32(3) 4.5 0 3", amax(x, 0));
    GIVES("i16(2,2) 1 0 3 4", amin(cube, -1));
    GIVES("f32() nan", amax(odd));
    GIVES("f32() nan", amin(odd));
    GIVES("bool() 1", amax(b));
    GIVES("bool(2,2) 1 1 0 0", any(cube > 8, 2));
    GIVES("bool(2,3) 1 1 0 1 1 1", all(cube, 1));
    GIVES("i64() 2", argmax(cube));
    GIVES("i64(2,3) 0 1 0 1 1 1", argmax(cube, 1));
    GIVES("i64(2,2,1) 1 2 1 1", argmin(cube, -1, keepdims));
    GIVES("i64() 2", argmax(odd));
    GIVES("i64() 2", argmin(odd));
    GIVES("i64() 1", argmin(b));
    GIVES("i64() 0", argmax(gain));
    GIVES("sum: axis -1 is repeated", sum(cube, {2, -1}));
    GIVES("sum: axis -4 is out of range for rank 3", sum(cube, -4));
}

TEST_CASE("reductions of nothing") {
    GIVES("f32(2) 0 0", sum(none, 0));
    GIVES("f32(0)", sum(none, 1));
    GIVES("f32(2) 1 1", prod(none, 0));
    GIVES("f32(2) nan nan", mean(none, 0));
    GIVES("bool(2) 0 0", any(none, 0));
    GIVES("bool(2) 1 1", all(none, 0));
    GIVES("f32(0)", amax(none, 1));
    GIVES("amax: axis 0 of shape (0, 2) is empty", amax(none));
    GIVES("argmin: axis 0 of shape (0, 2) is empty", argmin(none, 0));
}

TEST_CASE("views") {
    GIVES("f32(3,2) 1 4.5 -2 0 3 -6", transpose(x));
    GIVES("i16(3,2,2) 5 2 7 8 1 9 3 4 9 0 3 6", transpose(cube, {2, 0, -2}));
    GIVES("transpose: axis 0 is repeated", transpose(x, {0, 0}));
    GIVES("transpose: name each axis of rank 3 once", transpose(cube, {0, 1}));
    GIVES("f32(2,2) -2 3 0 -6", slice(x, 1, 1));
    GIVES("f32(2,2) 3 1 -6 4.5", slice(x, -1, -1, kiln::end, -2));
    GIVES("slice: the step is 0", slice(row, 0, 0, 3, 0));
    GIVES("f32(3) 4.5 0 -6", select(x, 0, -1));
    GIVES("f32(2) 3 -6", select(x, 1, two));
    GIVES("f32(2) -2 0", select(x, 1, -two));
    GIVES("select: index 2 is outside its axis of shape (2, 3)", select(x, 0, two));
    GIVES("select: index -3 is outside its axis of shape (2, 3)", select(x, 0, -3));
    GIVES("f32(2,3) 3 -2 1 -6 0 4.5", flip(x, 1));
    GIVES("f32(2,3) -6 0 4.5 3 -2 1", flip(x));
    GIVES("f32(0,2)", flip(none));
    GIVES("f32(1,3,1) 1 2 3", expand_dims(row, {0, -1}));
    GIVES("expand_dims: the rank would be 9, and the most is 8", expand_dims(cube, {0, 1, 2, 3, 4, 5}));
    GIVES("f32(2) 10 20", squeeze(column, 1));
    GIVES("f32(3) 1 2 3", squeeze(expand_dims(row, 0)));
    GIVES("squeeze: axis 0 of shape (2, 3) is not 1", squeeze(x, 0));
    GIVES("f32(2,2) 10 10 20 20", broadcast_to(column, {2, two}));
    GIVES("f64(2) 2.5 2.5", broadcast_to(gain, {two}));
    GIVES("broadcast_to: cannot broadcast shape (3) to (2)", broadcast_to(row, {two}));
    GIVES("broadcast_to: cannot broadcast rank 2 to rank 1", broadcast_to(x, {3}));
    GIVES("i64(2,3) 0 0 0 1 1 1", iota(x, 0));
    GIVES("f32(2,3) 1 -2 3 4.5 0 -6", iota(column, 1) + x);
    GIVES("i64(2,2,3) 0 0 0 1 1 1 0 0 0 1 1 1", iota(cube, -2));
}

TEST_CASE("reshape") {
    GIVES("f32(3,2) 1 -2 3 4.5 0 -6", reshape(x, {3, 2}));
    GIVES("f32(3,2) 1 -2 3 4.5 0 -6", reshape(x, kiln::shape(3, 2)));
    GIVES("f32(6) 1 4.5 -2 0 3 -6", reshape(transpose(x), {-1}));
    GIVES("i16(3,2,2) 5 1 9 2 9 0 7 3 3 8 4 6", reshape(cube, {cube.extent(2), -1, two}));
    GIVES("f32(0,4)", reshape(none, {-1, 4}));
    GIVES("reshape: cannot reshape (2, 3) to (4, -1)", reshape(x, {4, -1}));
    GIVES("reshape: cannot reshape (2, 3) to (2, 2)", reshape(x, {two, two}));
    GIVES("reshape: only one extent may be -1", reshape(x, {-1, -1}));
    GIVES("reshape: the extent -3 is negative", reshape(x, {-two, -3}));
}

TEST_CASE("joining, repeating and gathering") {
    GIVES("f32(2,7) 1 -2 3 10 1 -2 3 4.5 0 -6 20 4.5 0 -6", kiln::concat({x, column, x}, 1));
    GIVES("i16(8) 0 3 200 255 -128 -1 2 127", kiln::concat({u, s}, 0));
    GIVES("f32(2,2) -2 3 0 -6", kiln::concat({none, slice(x, 1, 1)}, 0));
    GIVES("concat: shapes (2, 3) and (2, 1) do not match", kiln::concat({x, column}, 0));
    GIVES("concat: the ranks 2 and 1 differ", kiln::concat({x, row}, 0));
    GIVES("f32(3,2) 1 2 2 4 3 6", kiln::stack({row, row * 2}, -1));
    GIVES("f32(2) 0.5 4.5", kiln::stack(std::array{sum(x), amax(x)}, 0));
    GIVES("stack: shapes (3) and (4) do not match", kiln::stack({row, d}, 0));
    GIVES("f32(2,6) 1 1 -2 -2 3 3 4.5 4.5 0 0 -6 -6", repeat(x, 2, 1));
    GIVES("f32(4,3) 1 -2 3 1 -2 3 4.5 0 -6 4.5 0 -6", repeat(x, two, 0));
    GIVES("f32(0)", repeat(row, 0, 0));
    GIVES("repeat: the count -2 is negative", repeat(row, -two, 0));
    GIVES("f32(2,4) 3 3 -2 1 -6 -6 0 4.5", take(x, j, 1));
    GIVES("f32(4) 3 3 3 1", take(row, huge, 0, kiln::border::edge));
    GIVES("f32(3) 4.5 0 -6", take(x, 1, 0));
    GIVES("f64(2,2,3) 7 -1.5 7 2.5 7 0.25 7 7 7 7 7 7", take(d, cube, 0, kiln::border::edge));
    GIVES("take: the indices must be integers, not f32", take(x, image / 100, 0));
    GIVES("f32(2,3,3) 1 -2 3 1 -2 3 1 -2 3 4.5 0 -6 1 -2 3 1 -2 3", take(x, image % 2, 0));
    GIVES("take: axis 0 of shape (0, 2) is empty", take(none, j, 0));
    GIVES("f32(0,2)", take(none, kiln::arange(0), 0));
}

TEST_CASE("slices with constant and run-time bounds agree with those of views") {
    const auto check = [](int mode, int n, int start, int stop, int step) {
        constexpr int open = 6;
        harness::program p(mode == 0);
        const kiln::value x = p.tensor<float>({n}, {});
        const kiln::size from = mode == 2 ? p.size(start) : start;
        const kiln::size to = mode == 2 ? p.size(stop) : stop;
        const kiln::value sliced =
            stop == open ? slice(iota(x, 0), 0, from, kiln::end, step) : slice(iota(x, 0), 0, from, to, step);
        using kiln::detail::slice_stop;
        const auto [first, count] = kiln::detail::resolve_slice(
            n, start, stop == open ? slice_stop(kiln::end) : slice_stop(stop), step);
        std::string expected = "i64(" + std::to_string(count) + ")";
        for (int k = 0; k < count; ++k) expected += ' ' + std::to_string(first + k * step);
        CAPTURE(mode, n, start, stop, step);
        REQUIRE(p.outcome(sliced) == expected);
    };
    for (const int mode : {0, 1, 2})
        for (const int n : {0, 1, 4})
            for (int start = -5; start <= 5; ++start)
                for (int stop = -5; stop <= 6; ++stop)
                    for (const int step : {-3, -1, 1, 2}) check(mode, n, start, stop, step);
}

TEST_CASE("equal lengths get one symbol") {
    harness::program p(false);
    const kiln::value x = p.tensor<float>({9}, {});
    const auto length = [](const kiln::value& v) { return symbol_of(v.extent(0)); };
    const kiln::value inner = slice(x, 0, 1, -1);
    CHECK(length(inner) == length(slice(x, 0, 0, -2)));
    CHECK(length(inner) == length(slice(x, 0, 2)));
    CHECK(length(inner) == length(correlate(x, {1, 2, 1}, 0, kiln::border::valid)));
    CHECK(length(slice(inner, 0, 1, -1)) == length(slice(x, 0, 2, -2)));
    CHECK(length(slice(x, 0, 0)) == length(x));
    CHECK(length(slice(x, 0, -1, kiln::end, -1)) == length(x));
    CHECK(length(arange(x.extent(0))) == length(x));
}
