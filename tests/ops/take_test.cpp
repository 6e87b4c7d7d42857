// The expected values are those of numpy.take, on an axis that numpy.pad has continued.
#include "ops/harness.hpp"

namespace {

using kiln::border;

kiln::value around_three() { return kiln::arange(11) - 4; }

TEST_CASE("a border continues the axis that is taken from") {
    GIVES("f32(11) 1 1 1 1 1 2 3 3 3 3 3", take(row, around_three(), 0, border::edge));
    GIVES("f32(11) 3 1 2 3 1 2 3 1 2 3 1", take(row, around_three(), 0, border::wrap));
    GIVES("f32(11) 1 2 3 2 1 2 3 2 1 2 3", take(row, around_three(), 0, border::reflect));
    GIVES("f32(11) 3 3 2 1 1 2 3 3 2 1 1", take(row, around_three(), 0, border::symmetric));
    GIVES("f32(11) 0 0 0 0 1 2 3 0 0 0 0", take(row, around_three(), 0, border::zero));
    GIVES("f32(2,4) 9 3 9 1 9 -6 9 4.5", take(x, j, 1, border::constant(9)));
    GIVES("f32(2,4) 10 10 10 10 20 20 20 20", take(column, i, 1, border::reflect));
    GIVES("f32(4) 1 3 1 1", take(row, huge, 0, border::wrap));
    GIVES("f32(4) 0 3 0 1", take(row, huge, 0, border::zero));
    GIVES("f32(2,3) 2 3 1 1 1 1", take(row, image, 0, border::wrap));
    GIVES("f32(2) 7 7", take(none, 0, 0, border::constant(7)));
    GIVES("take: axis 0 of shape (0, 2) is empty", take(none, j, 0, border::wrap));
    GIVES("take: border::valid is only for correlate", take(x, j, 0, border::valid));
}

}  // namespace
