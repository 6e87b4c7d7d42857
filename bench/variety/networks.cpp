// Layers of neural networks, and the statistics around them.
#include <cstdint>

#include "compare.hpp"

namespace variety {

void run_networks(scoreboard& score) {
    const index n = h * w;
    const bench::buffer<> a(n, 1, -1, 1), b(n, 2, -1, 1), out(n);
    const bench::buffer<int> ids(8192, 3, 0, 4096);
    const bench::buffer<std::int64_t> found(n);

    score.compare(
        "softmax-of-10", loops::softmax_of_10, [](value v) { return softmax(v, -1); },
        view_of(out, n / 10, 10), view_of(a, n / 10, 10));
    score.compare(
        "softmax-down", loops::softmax_down, [](value v) { return softmax(v, 0); }, view_of(out, h, w),
        view_of(a, h, w));
    score.compare(
        "bias-of-10", loops::bias_of_10, [](value p, value q) { return relu(p + q); },
        view_of(out, n / 10, 10), view_of(a, n / 10, 10), view_of(b, 10));
    score.compare(
        "rms-norm-64", loops::rms_norm_64,
        [](value v) { return v * rsqrt(mean(v * v, -1, kiln::keepdims) + 1e-5F); }, view_of(out, 1024, 64),
        view_of(a, 1024, 64));
    score.compare(
        "standardise-columns", loops::standardise_columns,
        [](value v) { return (v - mean(v, 0)) * rsqrt(var(v, 0)); }, view_of(out, h, w), view_of(a, h, w));
    score.compare(
        "argmax", loops::argmax, [](value v) { return argmax(v, -1); }, view_of(found, h), view_of(a, h, w));
    score.compare(
        "argmax-of-10", loops::argmax_of_10, [](value v) { return argmax(v, -1); }, view_of(found, n / 10),
        view_of(a, n / 10, 10));
    score.compare(
        "argmax-of-all", loops::argmax_of_all, [](value v) { return argmax(v); }, view_of(found),
        view_of(a, h, w));
    score.compare(
        "embedding", loops::embedding, [](value table, value ids) { return take(table, ids, 0); },
        view_of(out, 8192, 64), view_of(a, 4096, 64), view_of(ids, 8192));
    score.compare(
        "max-pool", loops::max_pool, [](value v) { return max_pool(v, {.size = {2, 2}}); },
        view_of(out, 1, 56, 56, 64), view_of(a, 1, 112, 112, 64));
    score.compare(
        "depthwise", loops::depthwise, [](value v, value k) { return conv2d(v, k, {.groups = 64}); },
        view_of(out, 1, 110, 110, 64), view_of(a, 1, 112, 112, 64_c), view_of(b, 3_c, 3_c, 1_c, 64_c));
}

}  // namespace variety
