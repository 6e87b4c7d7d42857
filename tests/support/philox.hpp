// Philox4x32-10 as its paper gives it, and the numbers that the documentation derives from its stream.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace kiln::test {

using philox_block = std::array<std::uint32_t, 4>;

inline philox_block plain_philox(philox_block x, std::uint64_t key) {
    auto k0 = static_cast<std::uint32_t>(key), k1 = static_cast<std::uint32_t>(key >> 32);
    for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
        const std::uint64_t a = std::uint64_t{0xD2511F53} * x[0], b = std::uint64_t{0xCD9E8D57} * x[2];
        x = {static_cast<std::uint32_t>(b >> 32) ^ x[1] ^ k0, static_cast<std::uint32_t>(b),
             static_cast<std::uint32_t>(a >> 32) ^ x[3] ^ k1, static_cast<std::uint32_t>(a)};
    }
    return x;
}

/// Draw `p` of 32 or 64 bits.
inline std::uint64_t plain_draw(std::uint64_t seed, std::uint64_t p, int bits) {
    if (bits == 64) return plain_draw(seed, 2 * p, 32) | plain_draw(seed, 2 * p + 1, 32) << 32;
    return plain_philox({static_cast<std::uint32_t>(p / 4), static_cast<std::uint32_t>(p / 4 >> 32), 0, 0},
                        seed)[p % 4];
}

inline double plain_normal(std::uint64_t seed, std::uint64_t p, int bits) {
    const auto fraction = [&](std::uint64_t at, long double offset) {
        return std::ldexp(static_cast<long double>(plain_draw(seed, at, bits)) + offset, -bits);
    };
    const long double angle = 2 * std::numbers::pi_v<long double> * fraction(p | 1, 0);
    return static_cast<double>(std::sqrt(-2 * std::log(fraction(p - p % 2, 0.5))) *
                               (p % 2 == 0 ? std::cos(angle) : std::sin(angle)));
}

}  // namespace kiln::test
