// Gradients as compiled kernels, against formulas that were derived by hand.
#include <algorithm>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::numbers;
using kiln::value;

TEST_CASE("the gradient of a stencil is a stencil") {
    constexpr kiln::kernel pull{
        [](value x) { return vjp(correlate(x, {1, 2, 3, 4, 5}, 1, kiln::border::reflect), x, x); }};
    for (const kiln::index n : {1, 2, 3, 70}) {
        const auto x = harness::noise<float>(kiln::shape(3, n), -9, 9);
        numbers expected(x.size());
        for (kiln::index i = 0; i < x.size(); ++i)
            for (int k = 0; k < 5; ++k) {
                kiln::index j = n == 1 ? 0 : i % n + k - 2;
                while (j < 0 || j >= n) j = j < 0 ? -j : 2 * n - 2 - j;
                expected[i / n * n + j] += (k + 1.0) * x.data()[i];
            }
        CHECK(harness::values(pull(x)) == expected);
        CHECK(pull.plan(x).sweeps() == 1);
        CHECK(pull.plan(x).count("scatter") == 0);
    }
}

TEST_CASE("a gradient through scan sums over a run-time broadcast") {
    constexpr kiln::kernel pull{[](value xs, value pole) {
        const auto tick = [&](value last, value x) { return std::tuple{pole * last + x, x}; };
        return grad(sum(std::get<0>(kiln::scan(tick, 0, xs))), pole);
    }};
    for (const kiln::index steps : {0, 5})
        for (const auto& [width, poles] : {std::pair{20, 20}, {20, 1}, {1, 20}, {0, 1}}) {
            const auto xs = harness::noise<double>(kiln::shape(steps, width), -9, 9);
            const auto pole = harness::noise<double>(kiln::shape(poles), 1, 8, 0.125);
            numbers expected(poles);
            for (int i = 0; i < (width == 1 ? poles : width); ++i)
                for (kiln::index t = 0; t + 1 < steps; ++t) {
                    const auto power = static_cast<double>(steps - 1 - t);
                    expected[i % poles] += xs(t, i % width) * power * std::pow(pole(i % poles), power - 1);
                }
            CHECK(harness::are_close(harness::values(pull(xs, pole)), expected, 1e-10));
        }
}

}  // namespace
