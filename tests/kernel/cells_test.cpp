// Short last axes under index maps, which are staged as cells, and short rows that have a number each. The
// inputs are whole numbers, so every order of the terms gives the interpreter's result.
#include <algorithm>
#include <cstdint>

#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::border;
using kiln::index;
using kiln::shape;
using kiln::value;
using u8 = std::uint8_t;

TEST_CASE("cells of any length are reordered without touching what lies past the arrays") {
    constexpr kiln::kernel reorder{[](value x) { return pad(flip(x, 1), 1, 1, 2, border::constant(7)); }};
    const support::guarded_memory from_memory(1 << 16), to_memory(1 << 16);
    for (const index columns : {1, 2, 3, 5, 12})
        for (const index step : {1, -1}) {
            CAPTURE(columns, step);
            constexpr index rows = 333;
            const auto given = noise<u8>(shape(rows, columns), 0, 255);
            for (u8* const data : {from_memory.first<u8>(), from_memory.last<u8>(given.size())}) {
                std::copy_n(given.data(), given.size(), data);
                const auto x =
                    kiln::slice(kiln::view(data, given.shape()), 0, step < 0 ? -1 : 0, kiln::end, step);
                const kiln::view to(to_memory.last<u8>(rows * (columns + 3)), shape(rows, columns + 3));
                reorder.into(to)(x);
                require_same(interpreted(reorder, x), to_arrays(to), 0);
            }
        }
}

TEST_CASE("small matrices are transposed as cells, in place too") {
    constexpr kiln::kernel skew{[](value x) { return x - 2 * transpose(x, {0, 2, 1}); }};
    for (const index side : {2, 3, 7, 8, 11, 12}) {
        CAPTURE(side);
        auto x = noise<float>(shape(150, side, side), -99, 99);
        const arrays expected = interpreted(skew, x);
        require_same(expected, to_arrays(skew(x)), 0);
        skew.into(x)(x);
        require_same(expected, to_arrays(x), 0);
    }
    check_with_interpreter(skew, 0, noise<float>(shape(150, 6_c, 6_c), -99, 99));
}

TEST_CASE("a loop that steps back, or over elements, finds its cells laid out so") {
    constexpr kiln::kernel mixed{[](value x) {
        return flip(slice(x, 2, 0, 3), 2) * 3 + slice(pad(x, 1, 1, 0, border::reflect), 2, 0, 6, 2)[0][0];
    }};
    constexpr kiln::kernel halved{[](value x) { return slice(x, 1, 0, kiln::end, 2) + 1; }};
    check_with_interpreter(mixed, 0, noise<float>(shape(9, 70, 6), -99, 99));
    for (const index columns : {1, 4, 7})
        check_with_interpreter(halved, 0, noise<double>(shape(700, columns), -99, 99));
}

TEST_CASE("reductions take cells along them, down them and whole, with the same bits on any pool") {
    constexpr kiln::kernel totals{[](value x) {
        const value y = roll(x, 1, 2);
        return std::tuple{sum(y, 0), sum(y, 2), sum(y, {0, 2}), argmax(y, 0)};
    }};
    kiln::thread_pool pool(3);
    for (const index side : {2, 4, 5}) {
        CAPTURE(side);
        check_with_interpreter(totals, 0, noise<float>(shape(700, side, side), -99, 99));
        const auto x = noise<float>(shape(30000, side, side), -999, 999, 0.001);
        require_same(to_arrays(totals(x)), to_arrays(totals.on(pool)(x)), 0);
    }
}

TEST_CASE("cells of bytes are summed without overflow") {
    constexpr kiln::kernel totals{[](value x) { return sum(repeat(x, 2, 2), {0, 2}); }};
    constexpr index cells = 20000;
    const auto x = noise<u8>(shape(cells, 2, 1), 255, 255);
    CHECK(values(totals(x)) == numbers(2, 2 * 255.0 * cells));
}

TEST_CASE("a few terms of a run-time count are taken with lanes along their results") {
    constexpr kiln::kernel brightest{[](value x) { return amax(x, -1); }};
    constexpr kiln::kernel running{[](value x) { return cumsum(x, -1); }};
    for (const index channels : {1, 3, 4, 5}) {
        CAPTURE(channels);
        check_with_interpreter(brightest, 0, noise<u8>(shape(30, 131, channels), 0, 255));
        check_with_interpreter(running, 0, noise<float>(shape(2500, channels), -99, 99));
    }
}

TEST_CASE("small transposed planes are the same whether they are read in place, as cells or as blocks") {
    constexpr kiln::kernel symmetric{[](value x) { return x + 2 * transpose(x, {0, 2, 1}); }};
    constexpr kiln::kernel traces{[](value x) { return sum(x * transpose(x, {0, 2, 1}), {1, 2}); }};
    for (const index side : {3, 8, 11, 17})
        for (const index planes : {2, 30, 200}) {
            CAPTURE(side, planes);
            const auto x = noise<float>(shape(planes, side, side), -9, 9);
            check_with_interpreter(symmetric, 0, x);
            check_with_interpreter(traces, 0, x);
        }
}

TEST_CASE("short rows that have an index each look up their own entries") {
    constexpr kiln::kernel picked{[](value offsets, value starts, value table) {
        const value own = expand_dims(starts, 1);
        const value spread = broadcast_to(own, {offsets.extent(0), offsets.extent(1)});
        return take(table, spread, 0, border::edge) + take(table, own + offsets, 0, border::edge);
    }};
    for (const index columns : {2, 3, 8})
        check_with_interpreter(picked, 0, noise<int>(shape(40, columns), 0, 2), noise<int>(shape(40), 0, 90),
                               noise<float>(shape(99), -99, 99));
}

TEST_CASE("a byte for each short row is spread over its lanes") {
    constexpr kiln::kernel masked{[](value x, value each) { return where(expand_dims(each, 1) > 99, x, 0); }};
    for (const index columns : {1, 3, 7, 16, 17})
        check_with_interpreter(masked, 0, noise<u8>(shape(150, columns), 0, 255),
                               noise<u8>(shape(150), 0, 200));
}

TEST_CASE("short rows that have a number each share a step") {
    constexpr kiln::kernel scaled{
        [](value x, value each, value bias) { return x * expand_dims(each, 1) + bias; }};
    constexpr kiln::kernel spread{[](value x, value each) { return sum(abs(x - expand_dims(each, 1)), 1); }};
    constexpr kiln::kernel shares{[](value x) { return softmax(x, 1); }};
    for (index columns = 1; columns <= 9; ++columns)
        for (const index rows : {11, 12, 37}) {
            CAPTURE(rows, columns);
            check_with_interpreter(shares, 1e-6, noise<float>(shape(rows, columns), -9, 9));
            check_with_interpreter(scaled, 0, noise<float>(shape(rows, columns), -9, 9),
                                   noise<float>(shape(rows), -9, 8), noise<float>(shape(columns), -9, 7));
            check_with_interpreter(spread, 0, noise<double>(shape(rows, columns), -9, 9),
                                   noise<double>(shape(rows), -9, 8));
        }
}

TEST_CASE("many small planes are resized a row of each at a time, and a few planes become rows") {
    constexpr kiln::kernel resized{[](value x) { return resize(x, {14, 11}, {1, 2}); }};
    constexpr kiln::kernel turned{[](value x) { return transpose(x, {0, 2, 1}); }};
    for (const index planes : {3, 15, 400})
        check_with_interpreter(resized, 1e-6, noise<float>(shape(planes, 7, 5), -99, 99));
    for (const index planes : {5, 8, 15})
        check_with_interpreter(turned, 0, noise<float>(shape(7, planes, 49), -99, 99));
}

}  // namespace
