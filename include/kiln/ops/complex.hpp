// Complex numbers in a body: two real values, so every operation on values serves their parts.
#pragma once

#include <cstddef>
#include <utility>

#include "kiln/ops/elementwise.hpp"

namespace kiln {

/// The parts broadcast with each other. It is also a tuple of the two, so a body may return it.
struct complex {
    value re, im = 0;

    friend constexpr complex operator+(const complex& z) { return z; }
    friend constexpr complex operator-(const complex& z) { return {-z.re, -z.im}; }

    friend constexpr complex operator+(const complex& a, const complex& b) {
        return {a.re + b.re, a.im + b.im};
    }
    friend constexpr complex operator-(const complex& a, const complex& b) {
        return {a.re - b.re, a.im - b.im};
    }
    friend constexpr complex operator*(const complex& a, const complex& b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }

    /// By Smith's method, which squares nothing and so does not overflow early.
    friend constexpr complex operator/(const complex& a, const complex& b) {
        const value c = detail::as_float("divide", b.re), d = detail::as_float("divide", b.im);
        const value is_flat = abs(c) >= abs(d);
        const value major = where(is_flat, c, d), minor = where(is_flat, d, c);
        const value ratio = where(minor == 0, 0, minor / major), scale = major + minor * ratio;
        const value u = where(is_flat, a.re, a.im), v = where(is_flat, a.im, a.re), w = v - u * ratio;
        return {(u + v * ratio) / scale, where(is_flat, w, -w) / scale};
    }

    friend constexpr complex operator+(const complex& z, const value& x) { return {z.re + x, z.im}; }
    friend constexpr complex operator+(const value& x, const complex& z) { return {x + z.re, z.im}; }
    friend constexpr complex operator-(const complex& z, const value& x) { return {z.re - x, z.im}; }
    friend constexpr complex operator-(const value& x, const complex& z) { return {x - z.re, -z.im}; }
    friend constexpr complex operator*(const complex& z, const value& x) { return {z.re * x, z.im * x}; }
    friend constexpr complex operator*(const value& x, const complex& z) { return z * x; }
    friend constexpr complex operator/(const complex& z, const value& x) { return {z.re / x, z.im / x}; }
    friend constexpr complex operator/(const value& x, const complex& z) { return complex{x} / z; }

    friend constexpr complex& operator+=(complex& z, const auto& other) { return z = z + other; }
    friend constexpr complex& operator-=(complex& z, const auto& other) { return z = z - other; }
    friend constexpr complex& operator*=(complex& z, const auto& other) { return z = z * other; }
    friend constexpr complex& operator/=(complex& z, const auto& other) { return z = z / other; }
};

template <std::size_t Part, class Z>
    requires std::is_same_v<std::remove_cvref_t<Z>, complex>
constexpr auto&& get(Z&& z) {
    if constexpr (Part == 0)
        return static_cast<Z&&>(z).re;
    else
        return static_cast<Z&&>(z).im;
}

constexpr complex conj(const complex& z) { return {z.re, -z.im}; }
constexpr value abs(const complex& z) { return hypot(z.re, z.im); }
/// The angle, from -pi to pi.
constexpr value arg(const complex& z) { return atan2(z.im, z.re); }

}  // namespace kiln

template <>
struct std::tuple_size<kiln::complex> : std::integral_constant<std::size_t, 2> {};
template <std::size_t Part>
struct std::tuple_element<Part, kiln::complex> {
    using type = kiln::value;
};
