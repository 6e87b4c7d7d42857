// The meaning of loops. The expected numbers were worked out by hand.
#include <tuple>

#include "ops/harness.hpp"

namespace {

using kiln::value;
using std::get;
using std::tuple;

tuple<value, value> running_half(const value& state, const value& x) {
    const value y = state / 2 + x;
    return {y, y};
}

value count_halvings(const value& x) {
    const auto is_large = [](const tuple<value, value>& s) { return get<0>(s) > 1; };
    const auto halve = [](const tuple<value, value>& s) { return tuple{get<0>(s) / 2, get<1>(s) + 1}; };
    return get<1>(kiln::while_loop(is_large, halve, tuple{x, 0}));
}

/// Steps each position on until the table has no positive number there, or has ended.
value skip_positives(const value& table, const value& from) {
    const auto goes_on = [&](const tuple<value, value>& s) {
        return get<1>(s) & (get<0>(s) < table.extent(0));
    };
    const auto step = [&](const tuple<value, value>& s) {
        const value is_positive = take(table, get<0>(s), 0) > 0;
        return tuple{get<0>(s) + is_positive, is_positive};
    };
    return get<0>(kiln::while_loop(goes_on, step, tuple{from, true}));
}

/// One step, for the first of two elements alone, which turns its `i` into `table[i] + table[i + 1]`. The
/// pairs lie on an axis of their own.
std::string add_pairs(int first, int second, int axis, bool calls) {
    using entries = decltype([](value table, value places) { return take(table, places, 0); });
    harness::program p(true);
    const value table = p.tensor<int>({3}, {1, 2, 3});
    const auto step = [&](const tuple<value, value>& s) {
        const value pairs = kiln::stack({get<0>(s), get<0>(s) + 1}, axis);
        return tuple{
            kiln::cast<int>(
                sum(calls ? kiln::detail::trace_call<entries>(table, pairs) : take(table, pairs, 0), axis)),
            false};
    };
    const tuple start{p.tensor<int>({2}, {first, second}), p.tensor<bool>({2}, {true, false})};
    const value last =
        get<0>(kiln::while_loop([](const tuple<value, value>& s) { return get<1>(s); }, step, start));
    return p.outcome(last);
}

TEST_CASE("an index is spared only if the element that it serves is finished, even where extents agree") {
    const int axis = GENERATE(0, 1);
    const bool calls = GENERATE(false, true);
    CAPTURE(axis, calls);
    CHECK(add_pairs(0, 9, axis, calls) == "i32(2) 3 9");
    CHECK(add_pairs(2, 0, axis, calls) == "take: index 3 is outside an axis of extent 3");
}

value sum_of_rows(const value& x, const kiln::size& count) {
    return kiln::fori_loop(0, count, [&](const value& i, const value& s) { return s + x[i]; }, 7);
}

TEST_CASE("a loop of no steps takes nothing from an empty axis") {
    GIVES("f32(2) 7 7", sum_of_rows(none, none.extent(0)));
    GIVES("take: axis 0 of shape (0, 2) is empty", sum_of_rows(none, two));
}

TEST_CASE("scan carries a state along any axis") {
    GIVES("f32(2,3) 1 -2 3 5 -1 -4.5", get<1>(kiln::scan(running_half, 0, x, 0)));
    GIVES("f32(2,3) 1 -1.5 2.25 4.5 2.25 -4.875", get<1>(kiln::scan(running_half, 0, x, -1)));
    GIVES("f32(2) 3.25 -3.875", get<0>(kiln::scan(running_half, 8, x, 1)));
    GIVES("f32(2,3) 7.5 1.5 -2 10 4 0.5", get<0>(kiln::scan(running_half, column, x)));
    GIVES("f32(2) 7 7", get<0>(kiln::scan(running_half, 7, none)));
    GIVES("f32(0,2)", get<1>(kiln::scan(running_half, 7, none)));
    GIVES("f32(3) 1 4 9",
          get<1>(kiln::scan(
              [](tuple<>, const tuple<value, value>& v) { return tuple{tuple{}, get<0>(v) * get<1>(v)}; },
              tuple{}, tuple{row, row})));
}

TEST_CASE("fori_loop counts from one size to another") {
    GIVES("f32(3) 6 12 18",
          kiln::fori_loop(two, 4, [](const value& n, const value& v) { return v * n; }, row));
    GIVES("f32(3) 1 2 3", kiln::fori_loop(4, two, [](const value& n, const value& v) { return v * n; }, row));
    GIVES("i64() 45", kiln::fori_loop(0, 10, [](const value& n, const value& v) { return v + n; }, 0));
    GIVES("i64(3) 0 10 20",
          kiln::fori_loop(0, 10, [](const value&, const value& v) { return v + kiln::arange(3); }, 0));
    GIVES("f32() 6",
          kiln::fori_loop(
              0, 3, [&table = row](const value& n, const value& v) { return v + take(table, n, 0); }, 0));
    GIVES("f32(3) 5 6 7", kiln::fori_loop(
                              0, 4,
                              [](const value& n, const value& v) {
                                  return kiln::fori_loop(
                                      0, 2, [&](const value& k, const value& w) { return w + k * (n > -1); },
                                      v);
                              },
                              row));
}

TEST_CASE("while_loop leaves each element when its condition fails") {
    GIVES("i64(4) 0 0 2 3", count_halvings(d));
    GIVES("i64(2,3) 0 0 2 3 0 0", count_halvings(x));
    GIVES("i64(0,2)", count_halvings(none));

    GIVES("f32(3) 16 32 48", kiln::while_loop([](const value& v) { return sum(v) < 50; },
                                              [](const value& v) { return v * 2; }, row));
    GIVES("i64(4) 1 1 4 4", skip_positives(d, kiln::arange(4)));
    GIVES("take: index -9 is outside an axis of extent 4", skip_positives(d, kiln::arange(4) - 9));
}

TEST_CASE("cumprod") {
    GIVES("f32(2,3) 1 -2 -6 4.5 0 -0", cumprod(x, 1));
    GIVES("u64(2,3) 10 200 30 2550 0 2700", cumprod(image, 0));
    GIVES("f32(3) 1e+30 inf 1e+30", cumprod(kiln::constant({1e30F, 1e30F, 1e-30F}), 0));
}

TEST_CASE("a loop's state keeps its type") {
    GIVES("fori_loop: the step gives f64 for a state of f32; cast one of them",
          kiln::fori_loop(0, 2, [&wide = d](const value&, const value& v) { return v + sum(wide); }, row));
    GIVES("fori_loop: shape (2) does not fit a state of shape (3)",
          kiln::fori_loop(
              0, 2, [](const value&, const value& v) { return slice(v, 0, 1); }, kiln::constant({1, 2, 3})));
    GIVES("fori_loop: the step gives 2 parts of a state that has 1",
          kiln::fori_loop(0, 2, [](const value&, const value& v) { return tuple{v, v}; }, row));
    GIVES("scan: shapes (3) and (4) differ along the axis",
          get<0>(kiln::scan([](const value& v, const auto&) { return tuple{v, v}; }, row, tuple{row, d})));
    GIVES("scan: axis 1 is out of range for rank 1", get<0>(kiln::scan(running_half, 0, row, 1)));
}

}  // namespace
