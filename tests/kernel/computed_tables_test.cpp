// Gathers whose source is computed or is a view, and gathers of short rows.
#include <algorithm>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::index;
using kiln::shape;
using kiln::value;

TEST_CASE("many indices look up a computed table, and keep no copy of themselves") {
    static constexpr kiln::kernel scores{[](value m, value i) {
        return take(m[1], i, 0) + take(select(m, 1, 2), i, 0) * take(cumsum(m[0], 0) + 1, i, 0);
    }};
    for (const index count : {0, 3, 100}) {
        const auto indices = noise<int>(shape(count), -5, 4);
        check_with_interpreter(scores, 0, noise<float>(shape(6, 5), -9, 9), indices);
        check_with_interpreter(scores, 0, noise<float>(shape(5_c, 40_c), -9, 9), indices);
    }
    CHECK(scores.plan(kiln::spec<float>(shape(6, 5)), kiln::spec<int>(shape(100000))).workspace_bytes() <
          1024);
}

TEST_CASE("one index computes one entry") {
    static constexpr kiln::kernel entry{[](value x, value i) { return take(exp(x), i, 0); }};
    CHECK(entry.plan(kiln::spec<float>(shape(100000)), kiln::spec<int>(shape(1_c))).workspace_bytes() < 1024);
}

TEST_CASE("gathered rows are read where they lie, in every plane") {
    static constexpr kiln::kernel blended{[](value x, value i, value weights) {
        return take(x, i, 1) * expand_dims(weights, 1) - take(x, i + 1, 1, kiln::border::edge);
    }};
    kiln::thread_pool pool(3);
    for (const index rows : {1, 129, 300})
        for (const index columns : {3, 5, 16, 70})
            for (const index entries : {1, 7}) {
                const auto x = noise<float>(shape(4, entries, columns), -99, 99);
                const auto i = noise<int>(shape(rows), -1, static_cast<int>(entries) - 1);
                const auto weights = noise<float>(shape(rows), -9, 9);
                require_same(interpreted(blended, x, i, weights), to_arrays(blended.on(pool)(x, i, weights)),
                             0);
            }
    CHECK(contains(
        blended
            .plan(kiln::spec<float>(shape(4, 7, 16)), kiln::spec<int>(shape(9)), kiln::spec<float>(shape(9)))
            .explain(),
        "with listed rows"));
}

TEST_CASE("an image that is known to grow is a ramp of its ramp, across tiles") {
    static constexpr kiln::kernel doubled{
        [](value x) { return resize(x, {x.extent(0) * 2, x.extent(1) * 2}, {0, 1}); }};
    const index height = 90, width = 70, depth = 6;
    auto x = kiln::empty<float>(shape(height, width, depth));
    for (index i = 0; i < x.size(); ++i) x.data()[i] = static_cast<float>(i);
    const auto place = [](index i, index n) {
        return std::clamp(0.5 * static_cast<double>(i) - 0.25, 0.0, static_cast<double>(n - 1));
    };
    numbers expected;
    for (index row = 0; row < 2 * height; ++row)
        for (index column = 0; column < 2 * width; ++column)
            for (int c = 0; c < depth; ++c)
                expected.push_back((place(row, height) * width + place(column, width)) * depth + c);
    CHECK(are_close(values(doubled(x)), expected, 0));
}

}  // namespace
