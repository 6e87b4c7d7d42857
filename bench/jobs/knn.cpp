// Nearest neighbours: the 8 nearest of 4,096 points for 1,024 queries, and ORB's Hamming matcher for
// 1,000 x 1,000 descriptors.
#include "job.hpp"

constexpr int K = 8;
// [nearest]
constexpr kiln::kernel nearest{[](value queries, value points) {
    const value d = expand_dims(queries, 1) - points;
    const auto [closeness, found] = top_k(-sum(d * d, -1), K, 1);
    return kiln::cast<int>(found);
}};
// [/nearest]
constexpr kiln::kernel hamming{[](value a, value b) {
    return kiln::cast<int>(argmin(sum(bitwise_count(expand_dims(a, 1) ^ b), -1), 1));
}};

[[gnu::noinline]] void plain(const float* q, const float* p, int* o, int m, int n) {
    for (int i = 0; i < m; ++i, o += K) {
        float best[K];
        std::fill_n(best, K, INFINITY);
        for (int j = 0; j < n; ++j) {
            float s = 0;
            for (int c = 0; c < 3; ++c) s += (q[3 * i + c] - p[3 * j + c]) * (q[3 * i + c] - p[3 * j + c]);
            if (s >= best[K - 1]) continue;
            int k = K - 1;
            for (; k > 0 && s < best[k - 1]; --k) best[k] = best[k - 1], o[k] = o[k - 1];
            best[k] = s, o[k] = j;
        }
    }
}

[[gnu::noinline]] void plain_hamming(const std::uint64_t* a, const std::uint64_t* b, int* o, int n) {
    for (int i = 0; i < n; ++i)
        for (int j = 0, least = 999; j < n; ++j) {
            int s = 0;
            for (int c = 0; c < 4; ++c) s += std::popcount(a[4 * i + c] ^ b[4 * j + c]);
            if (s < least) least = s, o[i] = j;
        }
}

int main() {
    const int m = 1024, n = 4096, orbs = 1000;
    floats q = noise(3 * m, 0, 1, 1), p = noise(3 * n, 0, 1, 2);
    std::vector<int> ours(m * K), theirs(m * K);
    EXPLAIN(nearest, shaped(q, m, 3_c), shaped(p, n, 3_c));
    race("8 nearest neighbours", 0,
         [&] { nearest.into(shaped(ours, m, K))(shaped(q, m, 3_c), shaped(p, n, 3_c)); },
         {{"plain", [&] { plain(q.data(), p.data(), theirs.data(), m, n); },
           [&] { return max_diff(ours, theirs); }}});

    std::vector<std::uint64_t> bits(8 * orbs);
    std::generate(bits.begin(), bits.end(), std::mt19937_64(1));
    const kiln::view a(bits.data(), kiln::shape(orbs, 4_c)), b(&bits[4 * orbs], kiln::shape(orbs, 4_c));
    EXPLAIN(hamming, a, b);
    race("Hamming matcher", 0, [&] { hamming.into(shaped(ours, orbs))(a, b); },
         {{"plain", [&] { plain_hamming(a.data(), b.data(), theirs.data(), orbs); },
           [&] { return max_diff(ours.data(), theirs.data(), orbs); }}});
    return failures;
}
