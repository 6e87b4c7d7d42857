// Matrices, and lists of short vectors.
#include "compare.hpp"

namespace variety {

void run_algebra(scoreboard& score) {
    const index n = h * w;
    const bench::buffer<> a(n, 1, -1, 1), b(n, 2, -1, 1), out(n);

    score.compare(
        "matrix-vector", loops::matrix_vector, [](value m, value v) { return matmul(m, v); }, view_of(out, h),
        view_of(a, h, w), view_of(b, w));
    score.compare(
        "vector-matrix", loops::vector_matrix, [](value v, value m) { return matmul(v, m); }, view_of(out, w),
        view_of(b, h), view_of(a, h, w));
    score.compare(
        "outer", loops::outer, [](value p, value q) { return expand_dims(p, 1) * q; }, view_of(out, h, w),
        view_of(a, h), view_of(b, w));
    score.compare(
        "add-transposed", loops::add_transposed, [](value p, value q) { return p + transpose(q); },
        view_of(out, h, w), view_of(a, h, w), view_of(b, w, h));
    score.compare(
        "batched-4x4", loops::batched_4x4, [](value p, value q) { return matmul(p, q); },
        view_of(out, n / 16, 4_c, 4_c), view_of(a, n / 16, 4_c, 4_c), view_of(b, n / 16, 4_c, 4_c));
    score.compare(
        "transform-points", loops::transform_points, [](value p, value t) { return matmul(p, t); },
        view_of(out, n / 3, 3_c), view_of(a, n / 3, 3_c), view_of(b, 3_c, 3_c));
    score.compare(
        "norm-of-3", loops::norm_of_3, [](value v) { return sqrt(sum(v * v, -1)); }, view_of(out, n / 3),
        view_of(a, n / 3, 3_c));
    score.compare(
        "normalise-vectors", loops::normalise_vectors,
        [](value v) { return v * rsqrt(sum(v * v, -1, kiln::keepdims)); }, view_of(out, n / 3, 3_c),
        view_of(a, n / 3, 3_c));
    score.compare(
        "distances", loops::distances,
        [](value p, value q) {
            const value d = expand_dims(p, 1) - q;
            return sum(d * d, -1);
        },
        view_of(out, h, w), view_of(a, h, 3_c), view_of(b, w, 3_c));
    score.compare(
        "centroid", loops::centroid, [](value p) { return mean(p, 0); }, view_of(out, 3),
        view_of(a, n / 3, 3));
    score.compare(
        "sum-of-8", loops::sum_of_8, [](value p) { return sum(p, -1); }, view_of(out, n / 8),
        view_of(a, n / 8, 8));
    score.compare(
        "complex-product", loops::complex_product,
        [](value p, value q) {
            const value a = select(p, 1, 0), b = select(p, 1, 1), c = select(q, 1, 0), d = select(q, 1, 1);
            return kiln::stack({a * c - b * d, a * d + b * c}, 1);
        },
        view_of(out, n / 2, 2_c), view_of(a, n / 2, 2_c), view_of(b, n / 2, 2_c));
}

}  // namespace variety
