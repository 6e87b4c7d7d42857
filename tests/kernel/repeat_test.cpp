// A `repeat` is read where its source lies, and a `tile` from one row that is written out.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace harness;
using kiln::border;
using kiln::index;
using kiln::shape;
using kiln::value;
using u8 = std::uint8_t;

TEST_CASE("repeated rows are read where they lie") {
    constexpr kiln::kernel enlarge{[](value x, value y, kiln::size times) {
        return slice(repeat(pad(x, 0, 1, 0, border::zero), times, 1), 1, 1) + y;
    }};
    for (const index times : {1, 2, 3, 5})
        for (const index rows : {2, 9, 700}) {
            CAPTURE(times, rows);
            check_with_interpreter(enlarge, 0, noise<int>(shape(2, rows, 37), -99, 99),
                                   noise<int>(shape(3, rows * times - 1, 37), 0, 9), times);
        }
}

template <class T, int Times>
void check_enlarged(index rows, index columns) {
    CAPTURE(Times, rows, columns);
    static constexpr kiln::kernel enlarge{[](value x) { return repeat(repeat(x, 2, 0), Times, 1); }};
    const auto x = noise<T>(shape(rows, columns), 0, 255);
    const index count = x.size() * 2 * Times;
    const support::guarded_memory source(x.size() * sizeof(T)), target(count * sizeof(T));
    const kiln::view from(source.last<T>(x.size()), x.shape());
    const kiln::view to(target.last<T>(count), shape(2 * rows, Times * columns));
    std::copy_n(x.data(), x.size(), from.data());
    enlarge.into(to)(from);
    index wrong = 0;
    for (index y = 0; y < to.extent(0); ++y)
        for (index i = 0; i < to.extent(1); ++i) wrong += to(y, i) == x(y / 2, i / Times) ? 0 : 1;
    REQUIRE(wrong == 0);
}

TEST_CASE("repeated columns touch nothing past their arrays") {
    for (const index rows : {1, 5})
        for (const index columns : {1, 7, 8, 33, 64, 101, 4301})
            check_enlarged<float, 2>(rows, columns), check_enlarged<u8, 4>(rows, columns);
    for (const index columns : {1, 3, 37})
        check_enlarged<float, 32>(2, columns), check_enlarged<u8, 8>(2, columns),
            check_enlarged<double, 256>(2, columns);
}

TEST_CASE("a scale for each group of columns is read where it lies, beside borders and patterns") {
    constexpr kiln::kernel scaled{[](value q, value scales, value gains, kiln::size first) {
        const value spread = slice(repeat(scales, 128, 1), 1, first, first + q.extent(1));
        return std::tuple{neighbor(q, 1, 3, border::edge) * spread,
                          slice(repeat(gains, 32, 1), 1, 0, q.extent(1)) + q};
    }};
    for (const index first : {0, 5, 128})
        for (const index columns : {1, 31, 128, 200, 384, 9000}) {
            CAPTURE(first, columns);
            check_with_interpreter(scaled, 0, noise<int>(shape(3, columns), -99, 99),
                                   noise<int>(shape(3, 80), 1, 99), noise<int>(shape(1, 300), 1, 99), first);
        }
}

TEST_CASE("rows of scaled groups are summed from a tile") {
    constexpr kiln::kernel product{
        [](value q, value scales, value x) { return sum(q * repeat(scales, 32, 1) * x, 1); }};
    for (const index rows : {1, 7, 900})
        check_with_interpreter(product, 0, noise<std::int8_t>(shape(rows, 224), -99, 99),
                               noise<float>(shape(rows, 7), 1, 9), noise<float>(shape(224), -9, 9));
    CHECK(product
              .plan(kiln::spec<std::int8_t>(shape(4096, 4096)), kiln::spec<float>(shape(4096, 128)),
                    kiln::spec<float>(shape(4096)))
              .sweeps() == 1);
}

TEST_CASE("a filter along the columns is stored before they are repeated") {
    constexpr kiln::kernel spread{[](value x) { return repeat(x - neighbor(x, 1, 1, border::edge), 3, 1); }};
    const auto x = noise<int>(shape(9, 70), -99, 99);
    check_with_interpreter(spread, 0, x);
    CHECK(spread.plan(x).workspace_bytes() > 0);
}

TEST_CASE("a large result keeps its groups at any alignment") {
    constexpr kiln::kernel scaled{[](value scales) { return repeat(scales, 32, 1) + 1; }};
    constexpr index rows = 2200, groups = 130, columns = 32 * groups;
    const auto scales = noise<int>(shape(rows, groups), 0, 9999);
    auto room = kiln::empty<int>(shape(rows * (columns + 16) + 64));
    for (const index offset : {0, 16, 5}) {
        const kiln::view out(room.data() + offset, shape(rows, columns), kiln::strides(columns + 16, 1));
        scaled.into(out)(scales);
        index wrong = 0;
        for (index y = 0; y < rows; ++y)
            for (index x = 0; x < columns; ++x) wrong += out(y, x) == scales(y, x / 32) + 1 ? 0 : 1;
        CHECK(wrong == 0);
    }
}

TEST_CASE("a block may start or end within a repeated column") {
    constexpr kiln::kernel cropped{[](value x, value y, kiln::size first) {
        return slice(repeat(x, 4, 1), 1, first, first + y.extent(1)) * 3 + y;
    }};
    const auto x = noise<u8>(shape(3, 90), 0, 255);
    for (const index first : {0, 1, 4, 7})
        for (const index columns : {1, 4, 65, 66, 132}) {
            CAPTURE(first, columns);
            const auto y = noise<float>(shape(3, columns), -9, 9);
            check_with_interpreter(cropped, 0, kiln::slice(x, 1, 0, 90, 1), y, first);
            check_with_interpreter(cropped, 0, kiln::slice(x, 1, 0, 90, 2), y, first);
        }
}

TEST_CASE("repeated columns may come from a tile, and go to pixels or to an operand's own memory") {
    constexpr kiln::kernel blended{[](value y, value u) {
        const value wide = repeat(repeat(correlate(u, {1, 2, 1}, 0, border::edge), 2, 0), 2, 1);
        return kiln::stack({y + wide, y, y - wide}, -1);
    }};
    constexpr kiln::kernel added{[](value y, value u) { return y + repeat(repeat(u, 2, 0), 2, 1); }};
    kiln::thread_pool pool(3);
    for (const index n : {1, 19, 301}) {
        auto y = noise<float>(shape(2 * n, 2 * n), -99, 99);
        const auto u = noise<float>(shape(n, n), -9, 9);
        require_same(interpreted(blended, y, u), to_arrays(blended.on(pool)(y, u)), 0);
        const arrays expected = interpreted(added, y, u);
        added.into(y)(y, u);
        require_same(expected, to_arrays(y), 0);
    }
}

TEST_CASE("short patterns are laid end to end from any start, in rows of any length") {
    constexpr kiln::kernel dithered{[](value x, value gains, value steps, kiln::size first) {
        const auto laid = [&](value pattern) {
            const value wide = tile(pattern, {x.extent(1), x.extent(2) + first});
            return slice(slice(wide, 0, 0, x.extent(1)), 1, first, first + x.extent(2));
        };
        return x * laid(gains) + laid(steps);
    }};
    for (const auto& [rows, columns] : {std::pair<index, index>{1, 9000}, {5, 7}, {70, 131}, {9, 5300}})
        for (const auto& [down, across] : {std::pair<index, index>{2, 2}, {1, 3}, {3, 1}, {2, 97}}) {
            CAPTURE(rows, columns, down, across);
            check_with_interpreter(dithered, 0, noise<int>(shape(2, rows, columns), -99, 99),
                                   noise<int>(shape(down, across), -9, 9),
                                   noise<u8>(shape(rows == 70 ? 3 : down, 5), 0, 255), across / 2);
        }
}

TEST_CASE("a pattern may be computed, and each plane may have its own") {
    constexpr kiln::kernel striped{[](value x, value pattern) {
        return x + tile(materialize(pattern * 2), {x.extent(1) / 2, x.extent(2) / 3});
    }};
    kiln::thread_pool pool(3);
    const auto pattern = noise<int>(shape(3, 2, 3), -99, 99);
    for (const index n : {1, 5, 111}) {
        const auto x = noise<int>(shape(3, 2 * n, 3 * n), -99, 99);
        require_same(interpreted(striped, x, pattern), to_arrays(striped.on(pool)(x, pattern)), 0);
    }
}

TEST_CASE("many small planes are enlarged together, and those in a border by themselves") {
    constexpr kiln::kernel enlarge{[](value x) { return repeat(repeat(x, 2, 2), 2, 3) + 1; }};
    constexpr kiln::kernel framed{
        [](value x) { return repeat(repeat(pad(x, 0, 1, 1, border::zero), 2, 2), 2, 3) + 1; }};
    for (const index planes : {1, 20, 333}) {
        const auto x = noise<float>(shape(2, planes, 7, 7), -99, 99);
        check_with_interpreter(enlarge, 0, x);
        check_with_interpreter(enlarge, 0, kiln::slice(x, 2, 0, 6, 1));
        check_with_interpreter(framed, 0, x);
    }
}

TEST_CASE("long repeats fill their runs, from any place within one") {
    constexpr kiln::kernel held{[](value x, kiln::size times, kiln::size skipped) {
        return slice(repeat(x, times, 1), 1, skipped, -1);
    }};
    for (const index rows : {1, 9})
        for (const index times : {3, 5, 8, 33, 700})
            for (const index skipped : {0, 2}) {
                check_with_interpreter(held, 0, noise<float>(shape(rows, 13), 0, 999), times, skipped);
                check_with_interpreter(held, 0, noise<u8>(shape(rows, 13, 3), 0, 255), times, skipped);
            }
}

TEST_CASE("a filter of repeated elements has the borders of the repeated image") {
    constexpr kiln::kernel smoothed{[](value x) {
        const value large = correlate(repeat(repeat(x, 2, 0), 2, 1), {1, 2, 5}, 0, border::edge);
        return neighbor(large, 1, -3, border::symmetric) * 7 + neighbor(large, 1, 1, border::edge) - large;
    }};
    constexpr kiln::kernel stepped{
        [](value x) { return correlate(repeat(x, 6, 1), {1, 2, 5}, 1, border::wrap); }};
    for (const index rows : {1, 5})
        for (const index columns : {1, 2, 41}) {
            check_with_interpreter(smoothed, 0, noise<float>(shape(rows, columns), -99, 99));
            check_with_interpreter(stepped, 0, noise<float>(shape(rows, columns), -99, 99));
        }
}

TEST_CASE("work behind a repeat is done only on the rows that a resize reads") {
    constexpr kiln::kernel shrunk{[](value luma, value chroma, kiln::size rows) {
        return resize(luma * 0.5F + repeat(repeat(chroma, 2, 0), 2, 1) * 0.25F, {rows}, {0});
    }};
    const auto luma = kiln::spec<std::uint8_t>(shape(40, 64)),
               chroma = kiln::spec<std::uint8_t>(shape(20, 32));
    CHECK_FALSE(contains(shrunk.plan(luma, chroma, 6).explain(), "f32(40, 64)"));
}

}  // namespace
