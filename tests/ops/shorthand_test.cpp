// Expected values are NumPy's.
#include <array>
#include <type_traits>

#include "harness.hpp"

using kiln::border;
using kiln::value;

static_assert(!std::is_assignable_v<value, value> && std::is_assignable_v<value&, value>);

TEST_CASE("subscripts select or take") {
    GIVES("f32(3) 4.5 0 -6", x[1]);
    GIVES("f32() 3", x[0][-1]);
    GIVES("f32() 3", row[two]);
    GIVES("f64() 7", d[k3]);
    GIVES("f64(4) 7 2.5 2.5 0.25", d[j]);
    GIVES("select: index 2 is outside its axis of shape (2, 3)", x[2]);
    GIVES("take: the indices must be integers, not f32", d[row]);
    GIVES("[]: a mask cannot choose a shape; use where", d[b]);
}

TEST_CASE("a constant extent is an integer") {
    const harness::expression width = [](const harness::operands& in) -> value {
        return in.x.constant_extent(-1);
    };
    CHECK(harness::outcome(width, true) == "i64() 3");
    CHECK(harness::outcome(width, false) ==
          "constant_extent: axis -1 is known only at run time; give it a constant, as in shape(n, 3_c)");
    GIVES("constant_extent: axis 2 is out of range for rank 2", x.constant_extent(2));
}

TEST_CASE("more elementwise functions") {
    GIVES("f32(4) -inf 1.585 7.6439 7.9944", log2(u));
    GIVES("f64(4) -0.60206 nan 0.39794 0.8451", log10(d));
    GIVES("f64(4) 0.5 4 0.25 1", exp2(j));
    GIVES("f32(6) inf -inf nan 1290.2 6.6943 -1", cbrt(odd));
    GIVES("u8(4) 1 1 1 7", bitwise_count(s));
    GIVES("u8(4) 1 3 3 2", bitwise_count(i));
    GIVES("u8(4) 64 1 2 0", bitwise_count(huge));
    GIVES("u8(4) 1 0 1 0", bitwise_count(b));
    GIVES("f64() 33.5", sum(bitwise_count(huge)) * 0.5);
    GIVES("u64() 9", sum(bitwise_count(i)));
    GIVES("f32(4) 0.5 1.5 1.5 1", kiln::cast<int>(bitwise_count(i)) * 0.5);
    GIVES("bitwise_count: needs integers or bools, not f64", bitwise_count(d));
}

TEST_CASE("more reductions") {
    GIVES("f32(2) 3.1328 4.5111", logsumexp(x, 1));
    GIVES("f32(1,3) 4.5298 0.12693 3.0001", logsumexp(x, 0, kiln::keepdims));
    GIVES("f32() 3000", logsumexp(row * 1000));
    GIVES("f32(6) inf -inf nan 2.1475e+09 300 -1", logsumexp(expand_dims(odd, 0), 0));
    GIVES("f32(2) -inf -inf", logsumexp(none, 0));
    GIVES("f64() 2.1852", logsumexp(j));
    GIVES("f32(2) 2.0548 4.3012", stddev(x, -1));
    GIVES("f64() 1.479", stddev(j));
    GIVES("f32(2,1) 3.7417 7.5", norm(x, 1, kiln::keepdims));
    GIVES("f64() 324.09", norm(u));
    GIVES("f32() 0", norm(none));
    GIVES("norm: axis 2 is out of range for rank 2", norm(x, 2));
}

TEST_CASE("diff") {
    GIVES("f32(2,2) -3 5 -4.5 -6", diff(x));
    GIVES("f32(1,3) 3.5 2 -9", diff(x, 0));
    GIVES("f32(2,1) 8 -1.5", diff(x, 2, 1));
    GIVES("f32(2,0)", diff(x, 5, 1));
    GIVES("f32(0,2)", diff(none, 0));
    GIVES("u8(3) 201 59 253", diff(flip(u)));
    GIVES("bool(3) 1 1 0", diff(j < 1));
    GIVES("diff: the order -1 is negative", diff(x, -1, 0));
}

TEST_CASE("roll and tile") {
    GIVES("f32(2,3) 3 1 -2 -6 4.5 0", roll(x, 1, 1));
    GIVES("f32(3) 2 3 1", roll(row, -7, 0));
    GIVES("f32(3) 2 3 1", roll(row, two));
    GIVES("f32(3) 3 1 2", roll(row, 3'000'000'001, 0));
    GIVES("f32(2,3) -6 1 -2 3 4.5 0", roll(x, 1));
    GIVES("f32(2,3) 0 -6 4.5 -2 3 1", roll(x, {1, two}, {0, 1}));
    GIVES("f32(0,2)", roll(none, two, 0));
    GIVES("f32(6) 1 2 3 1 2 3", tile(row, two));
    GIVES("f32(2,6) 1 2 3 1 2 3 1 2 3 1 2 3", tile(row, {2, 2}));
    GIVES("f32(4,1) 10 20 10 20", tile(column, 2, 0));
    GIVES("f32(2,3) 10 10 10 20 20 20", tile(column, {3}));
    GIVES("f32(0,4)", tile(none, {2, 2}));
    GIVES("f32(0)", tile(row, 0));
    GIVES("tile: the count -1 is negative", tile(row, 1 - two));
}

TEST_CASE("eye and linspace are open floats") {
    GIVES("f64(2,2) 1 0 0 1", kiln::eye(two));
    GIVES("i32(2,3) 0 1 0 0 0 1", kiln::eye<int>(2, 3, 1));
    GIVES("f32(2,3) 2 -2 3 4.5 1 -6", x + kiln::eye(2, 3));
    GIVES("eye: the extent -1 is negative", kiln::eye(-1));
    GIVES("f64(5) 0 0.25 0.5 0.75 1", kiln::linspace(0, 1, 5));
    GIVES("f32(2) 0 0.5", kiln::linspace(0.F, 1.F, two, false));
    GIVES("f32(3) 2 3.75 5.5", row + linspace(1, gain, row.extent(0)));
    GIVES("f32(2,3) 1 2 3 0 0 0", linspace(row, 0, 2));
    GIVES("i32(4) -1 -1 0 1", kiln::linspace<int>(-1, 1, 4));
    GIVES("f64(1) 3", linspace(k3, 9, 1));
    GIVES("f64(0)", kiln::linspace(0, 1, 0));
    GIVES("bool() 1", kiln::linspace(0.1, 0.9, 8)[-1] == 0.9);
    GIVES("linspace: the count -2 is negative", kiln::linspace(0, 1, -two));
}

TEST_CASE("constants of any rank") {
    GIVES("i32(2,2) 1 2 3 4", kiln::constant({{1, 2}, {3, 4}}));
    GIVES("f32(2,1) 1 2", kiln::constant({{1.F}, {2.F}}));
    GIVES("f64(1,2,2) 1 2 3 4", kiln::constant({{{1., 2.}, {3., 4.}}}));
    GIVES("i32(2,3) 1 2 3 4 5 6", kiln::constant(std::array<std::array<int, 3>, 2>{{{1, 2, 3}, {4, 5, 6}}}));
}

TEST_CASE("taps on two axes") {
    const auto same = [](harness::expression a, harness::expression b) {
        for (const bool has_constant_extents : {true, false})
            CHECK(harness::outcome(a, has_constant_extents) == harness::outcome(b, has_constant_extents));
    };
    GIVES("f32(2,3) 4 -5 6 20 10.5 -20", correlate(x, {{1, 2}, {3, 4}}, {0, 1}, border::zero));
    GIVES("f32(1,2) 10.5 -20", correlate(x, kiln::constant({{1, 2}, {3, 4}}), {0, 1}, border::valid));
    GIVES("f32(1,2) 4 -17", correlate(x, kiln::constant({{1, 2}, {3, 4}}), {-1, 0}, border::valid));
    GIVES("f32(1,1) 257.5", correlate(x, kiln::cast<float>(image) - 100, {0, 1}, border::valid));
    GIVES("i32(2,3) 435 -560 230 -500 545 -150",
          correlate(image, {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}}, {0, 1}, border::edge));
    // Taps of a run-time shape slide as windows, and an outer product is two passes.
    same(
        [](const harness::operands& in) {
            return correlate(in.cube, in.column * in.row, {0, 2}, border::reflect);
        },
        [](const harness::operands& in) {
            return correlate(correlate(in.cube, in.row, 2, border::reflect), {10, 20}, 0, border::reflect);
        });
    GIVES("f32(0,2)", correlate(none, x, {0, 1}, border::edge));
    GIVES("correlate: there are no taps", correlate(x, none, {0, 1}, border::edge));
    GIVES("correlate: axis 0 is repeated", correlate(x, x, {0, 0}, border::edge));
    GIVES("correlate: on two axes the taps must have rank 2, not 1", correlate(x, row, {0, 1}, border::edge));
    GIVES("correlate: the rows of taps differ in length", correlate(x, {{1, 2}, {3}}, {0, 1}, border::edge));
}

TEST_CASE("einsum") {
    using kiln::einsum;
    GIVES("f32(2,2) 14 -13.5 -13.5 56.25", einsum<"ij,kj->ik">(x, x));
    GIVES("f32(2) 6 -13.5", einsum<"ij, j">(x, row));
    GIVES("f32(3,2) 1 4.5 -2 0 3 -6", einsum<"ba">(x));
    GIVES("f32(3,2) 1 4.5 -4 0 9 -18", einsum<"ij,j->ji">(x, row));
    GIVES("f32() 70.25", einsum<"ij,ij">(x, x));
    GIVES("f32(3,3) 1 2 3 2 4 6 3 6 9", einsum<"i,j">(row, row));
    GIVES("f32(3) 5.5 -2 -3", einsum<"ij->j">(x));
    GIVES("i16(3,2) 5 8 1 4 9 6", einsum<"iij->ji">(cube));
    GIVES("i32(3) 13 5 15", einsum<"ii...">(cube));
    GIVES("i32(2) 8 6", einsum<"iji->j">(slice(cube, 2, 0, 2)));
    GIVES("f32(2,2) 34 20 22 34", einsum<"...k,k">(cube, row));
    GIVES("f32(2,2) 30 9 10 0", einsum<"...k,...k->...">(cube, x));
    GIVES("f32() -210", einsum<"ia,ij,j->">(column, x, row));
    GIVES("f32(2) 266.25 -840.38", einsum<"ij,kj,kl,l->i">(x, x, x, row));
    GIVES("f32(2) 20 -30", einsum<"ij,ij->i">(x, column));
    GIVES("f32(3) 2.5 5 7.5", einsum<",i">(gain, row));
    GIVES("f32(2,2) 0 0 0 0", einsum<"ki,kj">(none, none));
    GIVES("bool() 1", einsum<"i,i">(b, b));
    GIVES("i32() 105034", einsum<"i,i">(u, u));
}

TEST_CASE("einsum names its mistakes") {
    using kiln::einsum;
    GIVES("einsum: \"i.j\" is not letters, with commas, \"...\" and \"->\"", einsum<"i.j">(x));
    GIVES("einsum: \"ij,j\" is for 2 operands, not 1", einsum<"ij,j">(x));
    GIVES("einsum: operand 1 has rank 1, but 2 letters", einsum<"ij,jk">(x, row));
    GIVES("einsum: no operand has the output's letter k", einsum<"ij->k">(x));
    GIVES("einsum: the output repeats the letter i", einsum<"ij->ii">(x));
    GIVES("einsum: the output lacks the \"...\" of the operands", einsum<"...j->j">(x));
    GIVES("einsum: the axes of a repeated letter differ in shape (2, 3)", einsum<"ii">(x));
    GIVES("einsum: shapes (2, 3) and (2, 3) differ on an axis that they share", einsum<"ij,jk">(x, x));
}
