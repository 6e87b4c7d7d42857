// The expected values are those of NumPy's indexing, add.at and bincount, on axes that numpy.pad has
// continued.
#include "ops/harness.hpp"

namespace {

using kiln::border, kiln::constant, kiln::gather, kiln::interp, kiln::map_coordinates;

TEST_CASE("take_along_axis replaces one index, and broadcasts the others") {
    GIVES("f32(2,2) 3 1 0 -6", take_along_axis(x, reshape(constant({2, 0, 1, -1}), {2, 2}), 1));
    GIVES("f32(1,3) 4.5 -2 -6", take_along_axis(x, reshape(constant({1, 0, -1}), {1, 3}), 0));
    GIVES("f32(2,4) 3 3 -2 1 -6 -6 0 4.5", take_along_axis(x, expand_dims(j, 0), -1));
    GIVES("f32(2,3) 10 20 10 10 10 10", take_along_axis(column, image == 200, 0));
    GIVES("f32(4) 3 3 2 1", take_along_axis(row, j, 0));
    GIVES("i16(2,1,3) 2 1 0 8 3 6", take_along_axis(cube, reshape(constant({1, 0, 1}), {1, 1, 3}), 1));
    GIVES("f32(0,2)", take_along_axis(none, kiln::cast<int>(none), 1));
    GIVES("take_along_axis: the ranks 2 and 1 differ", take_along_axis(x, j, 0));
    GIVES("take_along_axis: the indices must be integers, not f32", take_along_axis(x, x, 0));
}

TEST_CASE("gather indexes the leading axes, and the others come along") {
    GIVES("f32(4) -6 3 0 1", gather(x, {b, j}));
    GIVES("f32(2,4) -6 -6 0 4.5 3 3 -2 1", gather(x, {expand_dims(constant({-1, 0}), 1), j}));
    GIVES("f32() 0", gather(x, {1, -2}));
    GIVES("i16(2,3) 7 3 3 2 9 0", gather(cube, {constant({1, 0}), constant({0, -1})}));
    GIVES("i16(1,2,3) 7 3 3 8 4 6", gather(cube, {constant({1})}));
    GIVES("bool(2) 0 1", gather(b, {constant({1, 2})}));
    GIVES("f16(2) 3 1", gather(kiln::cast<kiln::f16>(x), {0, constant({2, 0})}));
    GIVES("f32(0,2)", gather(none, {kiln::cast<int>(none), 0}));
}

TEST_CASE("each coordinate is checked against its own axis") {
    GIVES("gather: index 3 is outside an axis of extent 3", gather(x, {0, k3}));
    GIVES("gather: index -3 is outside an axis of extent 2", gather(x, {constant({0, -3}), 0}));
    GIVES("take_along_axis: index 255 is outside an axis of extent 3", take_along_axis(x, image, 1));
    GIVES("gather: cannot take 2 coordinates for rank 1", gather(row, {j, j}));
    GIVES("gather: the indices must be integers, not f32", gather(x, {0, row}));
    GIVES("gather: shapes (4) and (2, 3) do not broadcast", gather(x, {j, image}));
    GIVES("gather: border::valid is only for correlate", gather(x, {j}, border::valid));
}

TEST_CASE("a border continues each axis by itself") {
    GIVES("f32(4) 1 1 -6 -6", gather(x, {s, i}, border::edge));
    GIVES("f32(4) 9 -6 9 4.5", gather(x, {1, j}, border::constant(9)));
    GIVES("f32(4) 0 0 0 1", gather(x, {huge, 0}, border::zero));
    GIVES("f32(4) -6 3 -2 1", gather(x, {j, j}, border::wrap));
    GIVES("f32(4) 0 3 3 1", gather(x, {j, j}, border::reflect));
    GIVES("f32(4) 1 -6 0 1", gather(x, {j, j}, border::symmetric));
    GIVES("i16(2,3) 0 0 0 2 9 0", gather(cube, {0, constant({2, 1})}, border::zero));
    GIVES("f32(4) 7 7 7 7", gather(none, {j, 0}, border::constant(7)));
    GIVES("gather: shape (0, 2) is empty", gather(none, {j, 0}, border::edge));
}

TEST_CASE("map_coordinates blends the elements around a position") {
    const auto linear = interp::bilinear;
    GIVES("f32(4) 1.25 1 3 3", map_coordinates(row, {d}, linear, border::edge));
    GIVES("f32(4) 1.25 0 1.5 0", map_coordinates(row, {d}, linear, border::zero));
    GIVES("f32(4) 1.25 2.5 2 2", map_coordinates(row, {d}, linear, border::wrap));
    GIVES("f32(4) 1.25 2.5 2.5 2", map_coordinates(row, {d}, linear, border::reflect));
    GIVES("f32(4) 1.25 1.5 3 2", map_coordinates(row, {d}, linear, border::symmetric));
    GIVES("f32() 110.62", map_coordinates(image, {0.25F, 0.5F}, linear, border::edge));
    GIVES("f32(3) 200 30 0.5", map_coordinates(image, {0, row}, linear, border::constant(0.5)));
    GIVES("f64() -1.5", map_coordinates(j, {-0.5F}, linear, border::constant(-2)));
    GIVES("f32(3) 5.5 4.25 4.5", map_coordinates(cube, {0.5, 0.5}, linear, border::edge));
    GIVES("f32() 4.875", map_coordinates(cube, {0.5, 0.5, 0.5}, linear, border::edge));
    GIVES("f32(4) 20 20 20 20", map_coordinates(column, {1, d}, linear, border::reflect));
    GIVES("f32(4) 7 7 7 7", map_coordinates(none, {d, d}, linear, border::constant(7)));
    GIVES("map_coordinates: cannot take 2 coordinates for rank 1", map_coordinates(row, {d, d}));
}

TEST_CASE("a position of NaN gives NaN, and an element with no share has no effect") {
    const auto linear = interp::bilinear;
    GIVES("f32(6) 3 1 nan 3 3 1", map_coordinates(row, {odd}, linear, border::edge));
    GIVES("f32(6) 255 0 nan 255 255 0", map_coordinates(u, {odd}, linear, border::edge));
    GIVES("f32(6) 0 0 nan 0 0 0", map_coordinates(row, {odd}, linear, border::zero));
    GIVES("f32(3) inf -inf nan", map_coordinates(odd, {row - 1}, linear, border::edge));
    GIVES("f32(3) 3 200 255", map_coordinates(u, {row}, linear, border::constant(NAN)));
}

TEST_CASE("nearest keeps the type, and takes halves away from zero") {
    GIVES("u8(4) 0 200 255 255", map_coordinates(u, {d}, interp::nearest, border::wrap));
    GIVES("u8(3) 0 3 9",
          map_coordinates(u, {constant({0.49999997F, 0.5F, -0.5F})}, interp::nearest, border::constant(9)));
}

TEST_CASE("searchsorted takes the left side, and NaN comes last") {
    GIVES("i64(2,3) 0 0 2 3 0 0", searchsorted(row, x));
    GIVES("i64(6) 4 0 4 4 4 0", searchsorted(u, odd));
    GIVES("i64(6) 3 0 4 3 3 0", searchsorted(kiln::concat({row, slice(odd, 0, 0, 3, 2)}), odd));
    GIVES("i64(4) 0 0 3 3", searchsorted(constant({2, 2, 2, 7, 7}), minimum(u, 7) * (u != 3)));
    GIVES("i64(4) 4 2 4 2", searchsorted(s, huge));
    GIVES("i64() 1", searchsorted(slice(row, 0, 0, 1), 1.5));
    GIVES("i64(3) 0 0 0", searchsorted(reshape(none, {0}), row));
    GIVES("i64(4) 0 2 100 128", searchsorted(kiln::arange(150 * two) * 2, u));
    GIVES("searchsorted: the sorted values must have rank 1, not 2", searchsorted(x, row));
}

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
