// One Lloyd step of k-means.
#include "job.hpp"

// [lloyd]
constexpr kiln::kernel lloyd{[](value points, value centres) {
    const kiln::size k = centres.extent(0);
    const value d = points - expand_dims(centres, 1), label = argmin(sum(d * d, -1), 0);
    return segment_sum(points, label, k) / expand_dims(maximum(bincount(label, k), 1), 1);
}};
// [/lloyd]

template <int D>
[[gnu::noinline]] void plain(const float* p, const float* c, float* o, int n, int k) {
    std::vector<double> sums(k * D), counts(k);
    for (int i = 0; i < n; ++i) {
        int best = 0;
        float least = INFINITY;
        for (int j = 0; j < k; ++j) {
            float s = 0;
            for (int d = 0; d < D; ++d) s += (p[i * D + d] - c[j * D + d]) * (p[i * D + d] - c[j * D + d]);
            if (s < least) least = s, best = j;
        }
        ++counts[best];
        for (int d = 0; d < D; ++d) sums[best * D + d] += p[i * D + d];
    }
    for (int i = 0; i < k * D; ++i) o[i] = float(sums[i] / std::max(counts[i / D], 1.));
}

template <int D>
void run(const char* name, int n, int k, auto dims) {
    floats p = noise(n * D, 0, 1, 1), c = noise(k * D, 0, 1, 2), a = c, b = c;
    const auto points = shaped(p, n, dims), centres = shaped(c, k, dims), out = shaped(a, k, dims);
    EXPLAIN(lloyd, points, centres);
    race(name, 2e-3, [&] { lloyd.into(out)(points, centres); },
         {{"plain", [&] { plain<D>(p.data(), c.data(), b.data(), n, k); }, [&] { return max_diff(a, b); }}});
}

int main() {
    run<3>("k-means 240k x 3, k=16", 240000, 16, 3_c);
    run<32>("k-means 20k x 32, k=64", 20000, 64, 32);
    return failures;
}
