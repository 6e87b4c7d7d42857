// The expected values are those of NumPy's indexing, on axes that numpy.pad has continued.
#include "ops/harness.hpp"

namespace {

using kiln::constant;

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

}  // namespace
