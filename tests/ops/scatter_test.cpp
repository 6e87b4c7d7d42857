// The expected values are those of numpy.add.at, of assignment by indices, and of numpy.bincount.
#include "ops/harness.hpp"

namespace {

using kiln::constant;

TEST_CASE("scatter writes where take would read, and the last update wins") {
    GIVES("f32(3) 7 2.5 -1.5", scatter(row, j, d, 0));
    GIVES("f32(2,3) 10 -2 10 20 0 20", scatter(x, constant({0, -1}), column, 1));
    GIVES("f32(2,3) 1 -2 3 1 2 3", scatter(x, 1, row, 0));
    GIVES("u8(4) 0 30 90 255",
          scatter(u, image % 2 + reshape(constant({1, 1, 1, 1, 2, 2}), {2, 3}), image, 0));
    GIVES("bool(4) 1 1 0 0", scatter(b, constant({1, 2}), constant({true, false}), 0));
    GIVES("f32(3) 1 2 3", scatter(row, kiln::cast<int>(none), none, 0));
}

TEST_CASE("scatter_add adds every update, in the type of the base") {
    GIVES("f32(3) 8 4.5 1.75", scatter_add(row, j, d, 0));
    GIVES("u8(4) 2 5 200 255", scatter_add(u, b, 1, 0));
    GIVES("u8(4) 0 3 200 1", scatter_add(u, constant({3, 3}), 1, 0));
    GIVES("bool(4) 1 1 1 0", scatter_add(b, kiln::full<int>({256}, 1), true, 0));
    GIVES("f16(3) 1 4096 3", scatter_add(kiln::cast<kiln::f16>(row), kiln::full<int>({4094}, 1), 1, 0));
    GIVES("f32(3) 100 0 0", scatter_add(row * 0x1p24F, kiln::full<int>({100}, 0), 1, 0) - row * 0x1p24F);
    GIVES("f64(4) 7 1.5 101 127.75", scatter_add(u / 2, j, d, 0));
}

TEST_CASE("bincount and segment_sum total by bin, in the type of sum") {
    GIVES("i64(3) 2 2 0", bincount(b, 3));
    GIVES("i64(2) 5 1", bincount(image % 2, two));
    GIVES("f32(2) -4 4.5", bincount(image % 2, 2, x));
    GIVES("u64(2) 258 200", bincount(b, 2, u));
    GIVES("f32(2) 50 40", bincount(image % 4 == 2, 2, column));
    GIVES("i64(2) 0 0", bincount(kiln::cast<int>(none), 2));
    GIVES("i64(0)", bincount(kiln::cast<int>(none), 0));
    GIVES("f32(2,3) 0 0 0 5.5 -2 -3", segment_sum(x, constant({1, 1}), 2));
    GIVES("i64(2,3) 13 5 15 9 12 3", segment_sum(cube, reshape(constant({0, 1, 1, 0}), {2, 2}), 2));
}

TEST_CASE("a bad scatter is one error that names its function") {
    GIVES("scatter: index -4 is outside an axis of extent 3", scatter(row, j - 2, 0, 0));
    GIVES("scatter_add: index 255 is outside an axis of extent 3", scatter_add(row, u, 1, 0));
    GIVES("bincount: index -1 is outside an axis of extent 3", bincount(j, 3));
    GIVES("bincount: index -1 is outside an axis of extent 300", bincount(s, 300));
    GIVES("bincount: index 255 is outside an axis of extent 255", bincount(u, 255));
    GIVES("segment_sum: index -1 is outside an axis of extent 3", segment_sum(d, j, 3));
    GIVES("bincount: axis 0 of shape (0) is empty", bincount(u, 0));
    GIVES("bincount: the count -2 is negative", bincount(u, -two));
    GIVES("bincount: the indices must be integers, not f32", bincount(row, 3));
    GIVES("segment_sum: shape (2, 3) does not start with the ids' (4)", segment_sum(x, u, 3));
    GIVES("scatter: cannot broadcast shape (3) to (4)", scatter(d, j, row, 0));
    GIVES("scatter_add: floats cannot be added to u8", scatter_add(u, j, d, 0));
    GIVES("scatter: the integer 300 does not fit u8", scatter(u, j, 300, 0));
}

}  // namespace
