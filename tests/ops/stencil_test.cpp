// Expected values are those of NumPy 2.4, except where docs/operations.md gives another rule.
#include <array>
#include <cmath>

#include "ops/harness.hpp"

using kiln::border;
using kiln::interp;

TEST_CASE("pad follows numpy.pad, far past the data too") {
    GIVES("f32(18) 1 1 1 1 1 1 1 1 2 3 3 3 3 3 3 3 3 3", pad(row, 0, 7, two * 4, border::edge));
    GIVES("f32(2,4) 10 10 10 10 20 20 20 20", pad(column, 1, 2, 1, border::edge));
    GIVES("f32(18) 2 3 2 1 2 3 2 1 2 3 2 1 2 3 2 1 2 3", pad(row, 0, 7, two * 4, border::reflect));
    GIVES("f32(2,4) 10 10 10 10 20 20 20 20", pad(column, 1, 2, 1, border::reflect));
    GIVES("f32(18) 1 1 2 3 3 2 1 1 2 3 3 2 1 1 2 3 3 2", pad(row, 0, 7, two * 4, border::symmetric));
    GIVES("f32(2,4) 10 10 10 10 20 20 20 20", pad(column, 1, 2, 1, border::symmetric));
    GIVES("f32(18) 3 1 2 3 1 2 3 1 2 3 1 2 3 1 2 3 1 2", pad(row, 0, 7, two * 4, border::wrap));
    GIVES("f32(2,4) 10 10 10 10 20 20 20 20", pad(column, 1, 2, 1, border::wrap));
    GIVES("f32(3,3) 0 0 0 1 -2 3 4.5 0 -6", pad(x, 0, 1, 0, border::zero));
    GIVES("u8(7) 114 114 0 3 200 255 114", pad(u, 0, two, 1, border::constant(114)));
    GIVES("bool(5) 1 0 1 0 1", pad(b, 0, 0, 1, border::constant(true)));
    GIVES("f32(1,2) -0.5 -0.5", pad(none, 0, 1, 0, border::constant(-0.5)));
    GIVES("f32(0,2)", pad(none, 0, 0, 0, border::edge));
    GIVES("pad: axis 0 of shape (0, 2) is empty, so only a constant can continue it",
          pad(none, 0, 1, 0, border::edge));
    GIVES("pad: the width -2 is negative", pad(row, 0, -two, 0, border::edge));
    GIVES("pad: the integer -1 does not fit u8", pad(u, 0, 1, 1, border::constant(-1)));
    GIVES("pad: border::valid is only for correlate", pad(row, 0, 1, 1, border::valid));
}

TEST_CASE("neighbor") {
    static_assert(border::constant(0) == border::zero && border::constant(1) != border::zero);
    static_assert(border::edge != border::wrap);
    GIVES("f32(2,3) 4.5 4.5 0 4.5 4.5 0", neighbor(x, {1, -1}, border::edge));
    GIVES("f32(2,3) 9 9 9 -2 3 9", neighbor(x, {-1, 1}, border::constant(9)));
    GIVES("f32(2,3) -2 3 1 0 -6 4.5", neighbor(x, -1, 4, border::wrap));
    GIVES("f32(2,3) 10 1 -11 0 0 0", neighbor(x * 2 + 1, 0, 1, border::zero));
    GIVES("f32(2,3) 1 -2 3 4.5 0 -6", neighbor(column, 1, 1, border::zero) + x);
    GIVES("f32(0,2)", neighbor(none, {1, 1}, border::reflect));
    GIVES("neighbor: rank 2 needs one offset for each axis, not 1", neighbor(x, {1}, border::edge));
}

TEST_CASE("a stencil wider than the data") {
    GIVES("f32(3) 16 18 20", correlate(row, {1, 1, 1, 1, 1, 1, 1, 1, 1}, 0, border::edge));
    GIVES("f32(3) 17 18 19", correlate(row, {1, 1, 1, 1, 1, 1, 1, 1, 1}, 0, border::reflect));
    GIVES("f32(3) 20 18 16", correlate(row, {1, 1, 1, 1, 1, 1, 1, 1, 1}, 0, border::symmetric));
    GIVES("f32(3) 18 18 18", correlate(row, {1, 1, 1, 1, 1, 1, 1, 1, 1}, 0, border::wrap));
    GIVES("f32(3) 6 6 6", correlate(row, {1, 1, 1, 1, 1, 1, 1, 1, 1}, 0, border::zero));
    GIVES("f32(0)", correlate(row, {1, 1, 1, 1}, 0, border::valid));
}

TEST_CASE("correlate with constant taps") {
    GIVES("f32(2,3) -4 0 4 15 -6 -27", correlate(x, {1, 4, 6, 4, 1}, 1, border::reflect));
    GIVES("f32(2,3) 3.5 2 -9 3.5 2 -9", correlate(x, {-1, 0, 1}, 0, border::edge));
    GIVES("f64(4) 2.125 -0.5 -0.25 6", correlate(d, {1, 0.5}, 0, border::constant(2)));
    GIVES("f64(2) 7.25 7", correlate(d, {3, -1, 2}, 0, border::valid));
    GIVES("f32(3) 2 4 6", correlate(row, {2}, 0, border::edge));
    GIVES("i32(4) 3 200 252 55", correlate(u, {-1, 0, 1}, 0, border::edge));
    GIVES("i32(4) 0 0 0 0", correlate(u, {0, 0}, 0, border::edge));
    GIVES("f32(4) 64.5 51.5 164.5 177.5", correlate(u, std::array{0.25, 0.5, 0.25}, 0, border::wrap));
    GIVES("f32(6) nan nan nan nan 300 -1", correlate(odd, {0, 1, 0}, 0, border::edge));
    GIVES("f32(3) 7 13.5 8", correlate(row, {gain, 1, k3}, 0, border::zero));
    GIVES("correlate: there are no taps", correlate(row, {}, 0, border::zero));
}

TEST_CASE("correlate with taps that are a value") {
    GIVES("f32(2,3) -3 6 13 13.5 -13.5 -30", correlate(x, row, 1, border::symmetric));
    GIVES("i32(2,3) 480 -600 90 -745 400 -210", correlate(image, j, 0, border::reflect));
    GIVES("f32(2) 606 1168", correlate(u, row, 0, border::valid));
    GIVES("f32(3) 1547 1586 1547", correlate(row, kiln::arange(40), 0, border::wrap));
    GIVES("f32(0,2)", correlate(none, row, 0, border::edge));
    GIVES("correlate: there are no taps", correlate(row, select(none, 1, 0), 0, border::edge));
    GIVES("correlate: the taps must have rank 1, not 2", correlate(row, x, 0, border::edge));
}

TEST_CASE("resize subtracts only floats that are sure to be moderate") {
    GIVES("f32(8) inf inf inf inf inf 2.25 2.75 3",
          resize(where(u < 9, INFINITY, u * 0.0 + (u > 200) + 2), {8}, {0}));
    GIVES("f32(4) inf inf inf 85", resize(slice(255 / u, 0, 0, 2), {4}, {0}));
    GIVES("f32(4) inf inf inf inf", resize(slice(u + 1, 0, 0, 2) / 0.0 * 1e-30, {4}, {0}));
    GIVES("f32(4) -3e+38 -1.5e+38 1.5e+38 3e+38", resize(slice(u - 1.5, 0, 0, 2) * 2e38, {4}, {0}));
    GIVES("f32(4) 0 inf inf inf",
          resize(pad(slice(u, 0, 0, 1) * 0.5, 0, 0, 1, border::constant(INFINITY)), {4}, {0}));
}

TEST_CASE("resize") {
    GIVES("f32(3,4) 10 128.75 136.25 30 132.5 112.19 85 60 255 95.625 33.75 90",
          resize(image, {3, two * 2}, {0, 1}, interp::bilinear));
    GIVES("f32(1,2) 124.38 70", resize(image, {two, 1}, {-1, 0}, interp::bilinear));
    GIVES("f32(2,3) 10 200 30 255 0 90", resize(image, {2}, {0}, interp::bilinear));
    GIVES("f64(7) 0.25 -0.375 -1.375 0.5 2.8214 5.3929 7", resize(d, {7}, {0}, interp::bilinear));
    GIVES("u8(3,5) 10 10 200 30 30 255 255 0 90 90 255 255 0 90 90",
          resize(image, {3, 5}, {0, 1}, interp::nearest));
    GIVES("u8(2) 3 255", resize(u, {two}, {0}, interp::nearest));
    GIVES("f32(0)", resize(row, {0}, {0}, interp::bilinear));
    GIVES("resize: axis 0 of shape (0, 2) is empty", resize(none, {2}, {0}, interp::nearest));
    GIVES("resize: needs one size for each axis, not 2 for 1", resize(x, {2, 2}, {0}, interp::nearest));
}
