// The two 16-bit floats. They convert by integer arithmetic, which no compiler flag or rounding mode changes.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kiln/util/abi.hpp"

namespace kiln::KILN_DETAIL {

/// A 16-bit float with a sign, `15 - fraction` bits of exponent and `fraction` bits of fraction. A NaN keeps
/// its sign and the top of its payload, and becomes quiet.
struct half_format {
    int fraction;

    constexpr int bias() const { return (1 << (14 - fraction)) - 1; }
    constexpr unsigned infinity_bits() const { return 0x7FFFU >> fraction << fraction; }
    constexpr unsigned quiet_nan() const { return infinity_bits() | 1U << (fraction - 1); }

    /// The nearest to the double with these bits, with ties to even.
    constexpr std::uint16_t narrow(std::uint64_t bits) const {
        constexpr std::uint64_t unit = std::uint64_t{1} << 52;
        const std::uint64_t magnitude = bits << 1 >> 1;
        const int exponent = static_cast<int>(magnitude / unit) - 1023 + bias();
        const int dropped = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
        std::uint64_t result = 0;
        if (magnitude > 0x7FF * unit) {
            result = quiet_nan() | magnitude % unit >> dropped;
        } else if (exponent > 2 * bias()) {
            result = infinity_bits();
        } else if (dropped < 54) {
            // A carry out of the fraction is the step to the next exponent, or to infinity.
            const std::uint64_t scaled = magnitude % unit + (exponent < 1 ? 1 : exponent) * unit;
            result = (scaled + (std::uint64_t{1} << (dropped - 1)) - 1 + (scaled >> dropped & 1)) >> dropped;
        }
        return static_cast<std::uint16_t>(bits >> 63 << 15 | result);
    }

    /// The bits of the equal float.
    constexpr std::uint32_t widen(std::uint32_t bits) const {
        if (fraction == 7) return bits << 16;
        const std::uint32_t sign = bits >> 15 << 31;
        const std::uint32_t magnitude = bits & 0x7FFFU;
        if (magnitude == 0) return sign;
        const std::uint32_t moved = magnitude << (23 - fraction);
        if (magnitude >= infinity_bits())
            return sign | moved | (magnitude > infinity_bits() ? 0x7FC00000U : 0x7F800000U);
        const int zeros = magnitude >> fraction != 0 ? 0 : std::countl_zero(moved) - 8;
        return sign | ((moved << zeros) + (static_cast<std::uint32_t>(127 - bias() - zeros) << 23));
    }
};

/// `n` as a double that rounds to any float as `n` does: bits that do not fit are folded into the last.
template <class T>
constexpr double sticky_double(T n) {
    if constexpr (sizeof(T) < 8) {
        return static_cast<double>(n);
    } else {
        const bool fits = n >> 53 == 0 || (std::is_signed_v<T> && n >> 53 == static_cast<T>(-1));
        return static_cast<double>(fits || n % 0x800 == 0 ? n : (n | 0x800) & ~T{0x7FF});
    }
}

}  // namespace kiln::KILN_DETAIL

// Not in `detail`, whose name depends on the compiler's flags: these types pass between files.
namespace kiln::half_detail {

/// Storage only: arithmetic on it is done in `float`.
template <int Fraction>
class half {
public:
    half() = default;
    KILN_ABI constexpr half(double x)
        : bits_(detail::half_format{Fraction}.narrow(__builtin_bit_cast(std::uint64_t, x))) {}
    template <class T>
        requires std::is_integral_v<T>
    KILN_ABI constexpr half(T n) : half(detail::sticky_double(n)) {}

    KILN_ABI constexpr operator float() const {
        return __builtin_bit_cast(float, detail::half_format{Fraction}.widen(bits_));
    }

    KILN_ABI constexpr half& operator+=(float x) { return *this = float{*this} + x; }
    KILN_ABI constexpr half& operator-=(float x) { return *this = float{*this} - x; }
    KILN_ABI constexpr half& operator*=(float x) { return *this = float{*this} * x; }
    KILN_ABI constexpr half& operator/=(float x) { return *this = float{*this} / x; }

private:
    std::uint16_t bits_;
};

}  // namespace kiln::half_detail

namespace kiln {

/// IEEE 754's binary16.
using f16 = half_detail::half<10>;
/// The top half of a `float`.
using bf16 = half_detail::half<7>;

}  // namespace kiln

template <int Fraction>
class std::numeric_limits<kiln::half_detail::half<Fraction>> : public std::numeric_limits<float> {
    using half = kiln::half_detail::half<Fraction>;
    static constexpr kiln::detail::half_format format{Fraction};
    KILN_ABI static constexpr half from_bits(unsigned bits) {
        return __builtin_bit_cast(half, static_cast<std::uint16_t>(bits));
    }

public:
    static constexpr bool is_iec559 = Fraction == 10;
    static constexpr int digits = Fraction + 1;
    static constexpr int digits10 = Fraction == 10 ? 3 : 2;
    static constexpr int max_digits10 = digits10 + 2;
    static constexpr int min_exponent = 2 - format.bias();
    static constexpr int max_exponent = format.bias() + 1;
    static constexpr int min_exponent10 = Fraction == 10 ? -4 : -37;
    static constexpr int max_exponent10 = Fraction == 10 ? 4 : 38;

    KILN_ABI static constexpr half(min)() noexcept { return from_bits(1U << Fraction); }
    KILN_ABI static constexpr half(max)() noexcept { return from_bits(format.infinity_bits() - 1); }
    KILN_ABI static constexpr half lowest() noexcept {
        return from_bits(0x8000 + format.infinity_bits() - 1);
    }
    KILN_ABI static constexpr half epsilon() noexcept { return 1.0 / (1 << Fraction); }
    KILN_ABI static constexpr half round_error() noexcept { return 0.5; }
    KILN_ABI static constexpr half infinity() noexcept { return from_bits(format.infinity_bits()); }
    KILN_ABI static constexpr half quiet_NaN() noexcept { return from_bits(format.quiet_nan()); }
    KILN_ABI static constexpr half signaling_NaN() noexcept { return from_bits(format.infinity_bits() + 1); }
    KILN_ABI static constexpr half denorm_min() noexcept { return from_bits(1); }
};
