// Kernels for random programs to call.
#pragma once

#include "kiln/kernel/kernel.hpp"
#include "kiln/ops/ops.hpp"

namespace fuzz {

inline constexpr kiln::kernel scaled{[](kiln::value x, kiln::param<"gain"> gain) { return x * gain; }};

inline constexpr kiln::kernel scaled_twice{[](kiln::value x) { return scaled(scaled(x) + x); }};

inline constexpr kiln::kernel ordered{
    [](kiln::value x, kiln::value y) { return std::tuple{minimum(x, y), maximum(x, y)}; }};

inline constexpr kiln::kernel delayed{[](kiln::value x, kiln::size n) {
    return slice(pad(x, -1, n, 0, kiln::border::zero), -1, 0, x.extent(-1));
}};

}  // namespace fuzz
