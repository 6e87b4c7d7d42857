// Recursive filters: a bank of 64 biquads over 48,000 samples, and a single pole along a million.
#include "job.hpp"

// [one_pole]
constexpr kiln::kernel one_pole{[](value signal, value pole) {
    const auto tick = [&](value last, value x) {
        const value y = pole * last + x;
        return std::tuple{y, y};
    };
    return std::get<1>(kiln::scan(tick, 0, signal, 0));
}};
// [/one_pole]

// [biquads]
constexpr kiln::kernel biquads{[](value signal, value c) {  // (n) and (5, m) give (n, m)
    const auto tick = [&](std::array<value, 2> z, value x) {
        const value y = c[0] * x + z[0];
        return std::tuple{std::array{c[1] * x - c[3] * y + z[1], c[2] * x - c[4] * y}, y};
    };
    return std::get<1>(kiln::scan(tick, std::array{0, 0}, signal, 0));
}};
// [/biquads]

[[gnu::noinline]] void plain(const float* __restrict x, const float* __restrict c, float* __restrict y,
                             float* __restrict z1, float* __restrict z2, long n, long m) {
    for (long t = 0; t < n; ++t)
        for (long i = 0; i < m; ++i) {
            const float o = y[t * m + i] = c[i] * x[t] + z1[i];
            z1[i] = c[m + i] * x[t] - c[3 * m + i] * o + z2[i],
            z2[i] = c[2 * m + i] * x[t] - c[4 * m + i] * o;
        }
}

[[gnu::noinline]] void plain_one_pole(const float* __restrict x, float pole, float* __restrict y, long n) {
    float s = 0;
    for (long t = 0; t < n; ++t) y[t] = s = pole * s + x[t];
}

void race_biquads() {
    const int n = 48000, m = 64;
    floats x = noise(n, -1, 1, 1), c(5 * m), ours(n * m), theirs(n * m), z1(m), z2(m);
    for (int i = 0; i < m; ++i) {
        c[i] = .05F, c[m + i] = 0, c[2 * m + i] = -.05F;
        c[3 * m + i] = -1.9F * std::cos(.1F + .04F * i), c[4 * m + i] = .9025F;
    }
    const auto loop = [&] {
        z1.assign(m, 0), z2.assign(m, 0);
        plain(x.data(), c.data(), theirs.data(), z1.data(), z2.data(), n, m);
    };
    EXPLAIN(biquads, x, shaped(c, 5, m));
    race("64 biquads", 1e-4, [&] { biquads.into(shaped(ours, n, m))(x, shaped(c, 5, m)); },
         {{"plain", loop, [&] { return max_diff(ours, theirs); }}});
}

void race_one_pole() {
    const int n = 1000000;
    const float pole = .9F;
    floats x = noise(n, -1, 1, 1), ours(n), theirs(n);
    EXPLAIN(one_pole, x, pole);
    race("one pole", 1e-5, [&] { one_pole.into(ours)(x, pole); },
         {{"plain", [&] { plain_one_pole(x.data(), pole, theirs.data(), n); },
           [&] { return max_diff(ours, theirs); }}});
}

int main() {
    race_biquads();
    race_one_pole();
    return failures;
}
