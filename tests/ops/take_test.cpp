// The expected values are those of numpy.take, on an axis that numpy.pad has continued.
#include "ops/harness.hpp"

namespace {

using kiln::border;

kiln::value around_three() { return kiln::arange(11) - 4; }

/// What is left of a `take` once the passes have run: whether it wraps, and in which calls it checks.
std::string work_left(harness::expression f, bool has_constant_extents) {
    harness::program p(has_constant_extents);
    p.outcome(f(harness::operands{p}));
    std::string work;
    for (const kiln::ir::operation op : p.entry().body().operations()) {
        if (op.code() == kiln::ir::opcode::less) work += "wraps ";
        if (op.code() == kiln::ir::opcode::check_index)
            work += op.attribute(2) == op.attribute(0) ? "checks " : "may check ";
    }
    return work;
}

#define LEAVES(constant, run_time, ...)                                                        \
    do {                                                                                       \
        INFO(#__VA_ARGS__);                                                                    \
        const auto f = [](const harness::operands& in) { return take(in.d, __VA_ARGS__, 0); }; \
        CHECK(work_left(f, true) == std::string_view(constant));                               \
        CHECK(work_left(f, false) == std::string_view(run_time));                              \
    } while (false)

TEST_CASE("an index counts from either end, and any other is an error that names it") {
    GIVES("f32(4) 3 3 2 1", take(row, j, 0));
    GIVES("f32() 1", take(row, -3, 0));
    GIVES("f32(4) 2 1 2 1", take(row, b, 0));
    GIVES("f32(2) 3 2", take(row, kiln::constant({-1, -2}), 0));
    GIVES("take: index 3 is outside an axis of extent 3", take(row, k3, 0));
    GIVES("take: index -4 is outside an axis of extent 3", take(row, j - 2, 0));
    GIVES("take: index -128 is outside an axis of extent 3", take(row, s, 0));
    GIVES("take: index 255 is outside an axis of extent 2", take(x, image, 0));
    GIVES("take: index 18446744073709551615 is outside an axis of extent 3", take(row, huge, 0));
    GIVES("take: index -9223372036854775808 is outside an axis of extent 3", take(row, INT64_MIN, 0));
}

TEST_CASE("a range proves nothing where arithmetic wraps") {
    GIVES("take: index 255 is outside an axis of extent 4", take(d, u % 4 - 1, 0));
    GIVES("take: index -2147483648 is outside an axis of extent 4", take(d, minimum(abs(i), 3), 0));
    GIVES("take: index 15 is outside an axis of extent 4", take(d, huge >> 60, 0));
    GIVES("f64(4) 0.25 -1.5 2.5 7", take(d, kiln::arange(d.extent(0)) * (INT64_C(1) << 62) >> 62, 0));
    GIVES("f64(4) 7 2.5 -1.5 0.25",
          take(d, minimum(kiln::cast<std::int64_t>(huge), 1) + kiln::constant({0, 1, 0, 0}), 0));
    GIVES("take: index 9 is outside an axis of extent 4",
          take(d, neighbor(u % 4, 0, 1, border::constant(9)), 0));
}

TEST_CASE("ranges remove wraps and checks") {
    LEAVES("checks wraps ", "checks wraps ", in.j);
    LEAVES("checks ", "may check ", in.u);
    LEAVES("", "may check ", in.i & 3);
    LEAVES("", "may check ", in.b);
    LEAVES("", "may check ", in.huge >> 62);
    LEAVES("wraps ", "may check wraps ", clip(in.i, -4, 3));
    LEAVES("", "may check ", kiln::cast<int>(clip(in.odd, 0, 1) * 3));
    LEAVES("", "may check ", kiln::constant({3, 0}));
    LEAVES("", "may check ", kiln::arange(in.row.extent(0)) + 1);
    LEAVES("", "", in.i % in.d.extent(0));
    LEAVES("", "", clip(in.i, 0, in.d.extent(0) - 1));
    LEAVES("", "", in.d.extent(0) - 1 - kiln::arange(in.d.extent(0)));
    LEAVES("", "", argmax(in.d, 0));
}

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
