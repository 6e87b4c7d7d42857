// Layers of neural networks, and the statistics around them.
#include <cstdint>

#include "compare.hpp"

namespace variety {

void run_networks(scoreboard& score) {
    const index n = h * w;
    const index m = image_side, room = std::max({n, m * m * 64, index{4096} * 64, embedded_rows * 64});
    const bench::buffer<> a(room, 1, -1, 1), b(room, 2, -1, 1), out(room);
    const bench::buffer<int> ids(embedded_rows, 3, 0, 4096);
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
        [](value v) { return v * rsqrt(mean(v * v, -1, kiln::keepdims) + 1e-5F); },
        view_of(out, norm_rows, 64), view_of(a, norm_rows, 64));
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
        view_of(out, embedded_rows, 64), view_of(a, 4096, 64), view_of(ids, embedded_rows));
    score.compare(
        "max-pool", loops::max_pool, [](value v) { return max_pool(v, {.size = {2, 2}}); },
        view_of(out, 1, m / 2, m / 2, 64), view_of(a, 1, m, m, 64));
    score.compare(
        "depthwise", loops::depthwise, [](value v, value k) { return conv2d(v, k, {.groups = 64}); },
        view_of(out, 1, m - 2, m - 2, 64), view_of(a, 1, m, m, 64_c), view_of(b, 3_c, 3_c, 1_c, 64_c));
}

}  // namespace variety
