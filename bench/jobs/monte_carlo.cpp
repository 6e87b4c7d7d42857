// A European call from 2^20 paths.
#include "job.hpp"

// [price]
constexpr kiln::kernel price{[](value seed, kiln::size n) {
    const value z = kiln::random::normal<float>(seed, {n});
    return mean(maximum(100 * exp(.03F + .2F * z) - 100, 0));
}};
// [/price]

constexpr std::uint32_t scramble(std::uint32_t x) {
    for (const std::uint32_t odd : {0x9E3779B1U, 0x85EBCA77U, 0xC2B2AE3DU}) x = (x ^ (x >> 15)) * odd;
    return x ^ (x >> 16);
}

// It hashes a counter, which is cheaper than Philox.
[[gnu::noinline]] float plain(std::uint32_t seed, int n) {
    const auto uniform = [](std::uint32_t c) { return (float(scramble(c) >> 9) + .5F) * 0x1p-23F; };
    double total = 0;
    for (int i = 0; i < n; ++i) {
        const float z = std::sqrt(-2 * std::log(uniform(2U * i + seed))) *
                        std::cos(6.2831853F * uniform(2U * i + seed + 1));
        total += std::max(100 * std::exp(.03F + .2F * z) - 100, 0.F);
    }
    return float(total / n);
}

int main() {
    const int n = 1 << 20;
    float ours = 0, theirs = 0;
    volatile std::uint32_t seed = 7;  // so that the plain call cannot be hoisted
    // The samples differ, so the two agree only within their noise. A payoff's deviation is 15.5, and this is
    // four standard errors of the difference.
    const double tolerance = 4 * 15.5 * std::sqrt(2.0 / n);
    EXPLAIN(price, 7U, n);
    race("Monte Carlo", tolerance, [&] { price.into(ours)(7U, n); },
         {{"plain", [&] { theirs = plain(seed, n); }, [&] { return max_diff(&ours, &theirs, 1); }}});
    return failures;
}
