// Storage must not be reused while a stage that runs late, or along another axis, still reads it.
#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::noise;
using kiln::keepdims;
using kiln::shape;
using kiln::value;

TEST_CASE("a product reads its factor before an earlier piece of a concat overwrites it") {
    static constexpr kiln::kernel halves{[](value x, value a, value b) {
        const auto top = amax(x, 1, keepdims);
        return kiln::concat({matmul(x, a) - top, matmul(x, b) - top}, 1);
    }};
    auto x = noise<float>(shape(40, 64), -9, 9);
    const auto a = noise<float>(shape(64, 32), -3, 3), b = noise<float>(shape(64, 32), -4, 4);
    const auto expected = harness::interpreted(halves, x, a, b);
    halves.into(x)(x, a, b);
    harness::require_same(expected, harness::to_arrays(x), 0);
}

TEST_CASE("columns that a reduction stores do not overwrite rows that a later tile reads") {
    static constexpr kiln::kernel crossed{[](value x, value y) {
        const auto e = exp(y * mean(materialize(x * 2), 1));
        return e / amax(sum(e, 0));
    }};
    harness::check_with_interpreter(crossed, 1e-5, noise<float>(shape(400_c, 400_c), 0, 9, 0.1),
                                    noise<float>(shape(400_c, 400_c), -7, 7, 0.1));
}

}  // namespace
