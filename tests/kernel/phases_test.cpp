// Kernels that the passes cannot finish in one constant expression.
#include <cmath>
#include <kiln/kiln.hpp>
#include <vector>

#include "support/test.hpp"

namespace {

using kiln::value;

constexpr int rows = 5, columns = 37, layers = 3;

/// For values and for doubles. Each round shrinks earlier rounding errors.
template <class T>
constexpr T rounds(T x, const T& y, int layer) {
    using std::abs;
    for (int i = 1; i <= 60; ++i) x = abs(x * 0.96875 - y * (1.0 / (i + 60 * layer))) + 1.0 / 1024;
    return x;
}

constexpr kiln::kernel layered{[](value y) {
    value x = y;
    for (int layer = 0; layer < layers; ++layer) {
        x = rounds(x, y, layer);
        x = x + neighbor(x, 0, 1, kiln::border::wrap) - mean(x, 1, kiln::keepdims);
    }
    return x;
}};

std::vector<double> layered_by_loops(const std::vector<float>& y) {
    std::vector<double> x(y.begin(), y.end());
    for (int layer = 0; layer < layers; ++layer) {
        std::vector<double> inner(x.size());
        double totals[rows] = {};
        for (int i = 0; i < rows * columns; ++i)
            totals[i / columns] += inner[i] = rounds<double>(x[i], y[i], layer);
        for (int i = 0; i < rows * columns; ++i)
            x[i] = inner[i] + inner[(i + columns) % (rows * columns)] - totals[i / columns] / columns;
    }
    return x;
}

template <class Lists>
struct numbers {
    typename Lists::template of<int> all;

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        f(all, o.all);
    }
};

struct twenty_squares {
    template <int Room>
    static constexpr auto run() {
        numbers<kiln::detail::growing_lists> squares;
        for (int i = 0; i < 20; ++i) squares.all.push_back(i * i);
        return kiln::detail::freeze<Room, numbers>(squares);
    }
};

}  // namespace

TEST_CASE("a kernel of 900 operations agrees with plain loops") {
    std::vector<float> y(rows * columns);
    for (int i = 0; i < rows * columns; ++i) y[i] = static_cast<float>(i * 29 % 101) / 64;
    const std::vector<double> expected = layered_by_loops(y);
    const auto x = layered(kiln::view(y.data(), kiln::shape(rows, columns)));
    for (int i = 0; i < rows * columns; ++i)
        CHECK(std::abs(x(i / columns, i % columns) - expected[i]) < 1e-5);
}

TEST_CASE("a phase that outgrows its room is run again") {
    constexpr auto squares = kiln::detail::run_and_fit<twenty_squares, 8>();
    REQUIRE(squares.all.size() == 20);
    CHECK(squares.all[19] == 361);
}
