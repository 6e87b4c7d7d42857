// Kernels that reach each kind of primitive, with exact results. It is built with no -m flag, so the set is
// chosen at run time, and with flags that change which functions are inlined.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <kiln/kiln.hpp>

namespace {

using namespace kiln::literals;
using kiln::value;

constexpr kiln::index length = 131;

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "wrong: %s\n", what);
    std::_Exit(1);
}

void check_floats() {
    constexpr kiln::kernel k{[](value x, value gain) {
        // A stage of doubles holds its floats in half a register, for which AVX-512 borrows AVX2's functions.
        return std::tuple{x * gain, kiln::cast<double>(x * 3 + 1), where(x < 50, sqrt(x * x), floor(x / 4)),
                          log(x + 1), kiln::cast<float>(kiln::cast<kiln::f16>(x + 2048))};
    }};
    auto x = kiln::empty<float>(kiln::shape(length));
    for (int i = 0; i < length; ++i) x(i) = static_cast<float>(i);
    const auto [scaled, doubles, chosen, logs, halves] = k(x, 2.0F);
    for (int i = 0; i < length; ++i) {
        const int quarter = i / 4;
        require(scaled(i) == 2 * i, "a scalar");
        require(doubles(i) == 3 * i + 1, "doubles");
        require(chosen(i) == (i < 50 ? i : quarter), "where");
        require(std::abs(logs(i) - std::log(i + 1.0)) < 1e-6, "log");
        require(halves(i) == 2 * std::nearbyint(1024 + i / 2.0), "f16");
    }
}

void check_pixels() {
    constexpr kiln::kernel k{[](value x) { return kiln::saturate<std::uint8_t>(flip(x, 1) * 2.0F); }};
    auto rgb = kiln::empty<std::uint8_t>(kiln::shape(length, 3_c));
    for (kiln::index i = 0; i < rgb.size(); ++i) rgb.data()[i] = static_cast<std::uint8_t>(i * 7);
    const auto bgr = k(rgb);
    for (int i = 0; i < length; ++i)
        for (int c = 0; c < 3; ++c)
            require(bgr(i, 2 - c) == (rgb(i, c) < 128 ? 2 * rgb(i, c) : 255), "pixels");
}

}  // namespace

int main() {
    check_floats();
    check_pixels();
}
