// How many sweeps, stages and loops a kernel takes, and how much memory lies between them.
#include "kernel/harness.hpp"

namespace {

using kiln::keepdims;
using kiln::value;

constexpr auto image = kiln::spec<float>(kiln::shape(2048, 2048));

int times_in(const std::string& text, const std::string& part) {
    UNSCOPED_INFO(text);
    int times = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++times;
    return times;
}

TEST_CASE("reductions that are results share a loop with their producer") {
    constexpr kiln::kernel moments{[](value x) {
        const auto e = exp(x);
        return std::tuple{sum(e), sum(e * x)};
    }};
    constexpr auto plan = moments.plan(image);
    STATIC_REQUIRE(plan.sweeps() == 1);
    STATIC_REQUIRE(plan.workspace_bytes() < 4096);
    CHECK(times_in(plan.explain(), "    loop ") == 1);
}

TEST_CASE("argmin reads its operand once") {
    constexpr kiln::kernel nearest{[](value x) { return argmin(abs(x - 0.5)); }};
    constexpr auto plan = nearest.plan(image);
    STATIC_REQUIRE(plan.sweeps() == 1);
    STATIC_REQUIRE(plan.workspace_bytes() < 4096);
    CHECK(times_in(plan.explain(), "%0 ->") == 1);
}

TEST_CASE("a softmax sums its exponentials as it stores them") {
    constexpr kiln::kernel softmax{[](value x) {
        const auto e = exp(x - amax(x, -1, keepdims));
        return e / sum(e, -1, keepdims);
    }};
    CHECK(times_in(softmax.plan(image).explain(), "    loop ") == 3);
}

TEST_CASE("bias, activation and residual run on a product's accumulators") {
    constexpr kiln::kernel layer{[](value x, value w, value bias) { return relu(matmul(x, w) + bias) + x; }};
    constexpr auto plan = layer.plan(image, image, kiln::spec<float>(kiln::shape(2048)));
    STATIC_REQUIRE(plan.sweeps() == 1);
    CHECK(times_in(plan.explain(), "accumulators") == 1);
}

TEST_CASE("like layers share their loops") {
    constexpr kiln::kernel layers{[](value x) {
        for (int layer = 0; layer < 8; ++layer) x = materialize(tanh(x) * 2);
        return x;
    }};
    CHECK(times_in(layers.plan(image).explain(), "    loop 0") == 8);
}

TEST_CASE("checked indices are computed again rather than stored") {
    constexpr kiln::kernel sample{[](value x, value y) {
        const auto at = kiln::cast<int>(floor(y * y)) * x.extent(1) + kiln::cast<int>(floor(x * 3 + y));
        const auto flat = reshape(x, {-1});
        return take(flat, at, 0) + take(flat, at + 1, 0);
    }};
    constexpr auto plan = sample.plan(image, image);
    STATIC_REQUIRE(plan.workspace_bytes() < 4096);
    CHECK(times_in(plan.explain(), "    loop ") == 2);
}

TEST_CASE("a tile buffer takes the place of a dead one") {
    constexpr kiln::kernel chain{[](value x) {
        for (int step = 0; step < 4; ++step) {
            x = exp(x);
            x = x / sum(x, -1, keepdims);
        }
        return x;
    }};
    CHECK(times_in(chain.plan(image).explain(), "it overwrites") >= 3);
}

TEST_CASE("reductions share a loop though one is needed a stage sooner") {
    constexpr kiln::kernel coherence{[](value x) {
        const value total = sum(x, 0);
        return correlate(total * total, {1, 1, 1}, 0, kiln::border::zero) / sum(x * x, 0);
    }};
    CHECK(times_in(coherence.plan(image).explain(), "%0 ->") == 1);
}

TEST_CASE("matrices that are stacked from their elements need no buffer") {
    constexpr kiln::kernel squared{[](value x) {
        const value m = reshape(kiln::stack({x, -x, x + 1, x * x}, 1), {-1, 2, 2});
        return matmul(m, m);
    }};
    STATIC_REQUIRE(squared.plan(kiln::spec<float>(kiln::shape(100000))).workspace_bytes() == 0);
}

}  // namespace
