// Sorts inside compiled kernels: with their neighbours in a sweep, in place, on pools, and as stencils.
#include <algorithm>
#include <numeric>

#include "kernel/harness.hpp"

using namespace harness;
using namespace kiln::literals;
using kiln::value;

TEST_CASE("a sort of any length, along any strides and in place") {
    constexpr kiln::kernel sorted{[](value x) { return sort(x, 1); }};
    for (const auto& [rows, n] : {std::pair{0, 5}, {5, 0}, {3, 1}, {1, 3000}, {200, 7}, {40, 90}}) {
        INFO(rows << " x " << n);
        auto columns = noise<float>(kiln::shape(n, rows), -50, 50, 0.5);
        const auto x = kiln::view(columns.data(), kiln::shape(rows, n), kiln::strides(1, rows));
        numbers expected = values(x);
        for (int row = 0; row < rows; ++row)
            std::sort(&expected.data()[row * n], &expected.data()[(row + 1) * n]);
        CHECK(values(sorted(x)) == expected);
        sorted.into(x)(x);
        CHECK(values(x) == expected);
    }
}

TEST_CASE("top_k takes its keys a tile at a time, on any pool") {
    constexpr kiln::kernel nearest{
        [](value a, value b, kiln::size k) { return top_k(-abs(expand_dims(a, 1) - b), k, 1); }};
    constexpr int m = 600, n = 2000;
    const auto a = noise<int>(kiln::shape(m), -500, 500), b = noise<int>(kiln::shape(n), -500, 500);
    kiln::thread_pool pool(3);
    for (const int k : {0, 5, 700}) {
        numbers distances, positions;
        std::vector<int> order(n);
        for (int i = 0; i < m; ++i) {
            const auto distance = [&](int j) { return std::abs(a.data()[i] - b.data()[j]); };
            std::iota(order.begin(), order.end(), 0);
            std::partial_sort(order.begin(), order.begin() + k, order.end(),
                              [&](int p, int q) { return distance(p) * n + p < distance(q) * n + q; });
            for (int j = 0; j < k; ++j)
                positions.push_back(order[j]), distances.push_back(-distance(order[j]));
        }
        const auto [found, at] = nearest.on(pool)(a, b, k);
        CHECK(are_close(values(found), distances, 0));
        CHECK(are_close(values(at), positions, 0));
    }
    CHECK(nearest.plan(a, b, 5).workspace_bytes() < m * n);
    CHECK(contains(error_of([&] { nearest(a, b, n + 1); }), "top_k: the count 2001 does not fit"));
}

TEST_CASE("sort_by and median of run-time extents") {
    constexpr kiln::kernel both{[](value keys, value x) {
        const auto [sorted, moved] = sort_by(keys, 1, x);
        return std::tuple{moved, median(sorted, 1)};
    }};
    for (const int n : {1, 6, 301})
        check_with_interpreter(both, 0, noise<std::int16_t>(kiln::shape(23, n), -9, 9),
                               noise<float>(kiln::shape(23, n), 0, 999));
    const auto none = kiln::empty<std::int16_t>(kiln::shape(2, 0));
    CHECK(std::isnan(std::get<1>(both(none, kiln::empty<float>(kiln::shape(2, 0)))).data()[1]));
}

TEST_CASE("a network of floats keeps NaNs last and zeros in their order") {
    constexpr kiln::kernel sorted{[](value x) { return sort(x, 1); }};
    const float rows[] = {NAN, 0, -0.0F, -0.0F, 0, -1};
    const auto y = sorted(kiln::view(&rows[0], kiln::shape(2, 3_c)));
    const float* const at = y.data();
    CHECK((at[0] == 0 && !std::signbit(at[0]) && at[1] == 0 && std::signbit(at[1]) && std::isnan(at[2])));
    CHECK((at[3] == -1 && at[4] == 0 && std::signbit(at[4]) && at[5] == 0 && !std::signbit(at[5])));
}

TEST_CASE("the median of a stack of neighbours is one stencil") {
    constexpr kiln::kernel filter{[](value x) {
        std::array<value, 9> around;
        for (int i = 0; i < 9; ++i) around[i] = neighbor(x, {i / 3 - 1, i % 3 - 1}, kiln::border::edge);
        return median(kiln::stack(around), 0);
    }};
    constexpr int h = 13, w = 150;
    const auto image = noise<std::uint8_t>(kiln::shape(h, w), 0, 255);
    numbers expected;
    for (int at = 0; at < h * w; ++at) {
        int around[9];
        for (int i = 0; i < 9; ++i)
            around[i] = image.data()[std::clamp(at / w + i / 3 - 1, 0, h - 1) * w +
                                     std::clamp(at % w + i % 3 - 1, 0, w - 1)];
        std::sort(around, around + 9);
        expected.push_back(around[4]);
    }
    CHECK(are_close(values(filter(image)), expected, 0));
    CHECK(filter.plan(image).workspace_bytes() == 0);
}
