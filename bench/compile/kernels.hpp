// Kernels of any length, for compile_time.py. Each `rounds` records about `operations` operations.
#pragma once

#include <kiln/kiln.hpp>

namespace shapes {

using kiln::value;

/// Differs for each `i`, so that nothing is shared.
constexpr float number(int i) { return 0.3F + static_cast<float>(i) / 8192; }

constexpr value chain(value x, const value& y, int operations) {
    for (int i = 0; i < operations / 5; ++i) x = abs(x * 0.5F - y) + y * number(i);
    return x;
}

/// Forty values are live throughout, and two operations in three have a constant of their own.
constexpr value wide(const value& x, const value& y, int operations) {
    constexpr int width = 40;
    value live[width];
    for (int i = 0; i < width; ++i) live[i] = i % 2 == 0 ? x : y;
    for (int i = 0; i < (operations - width) / 3; ++i)
        live[i % width] = live[i % width] * number(2 * i) + (live[(i + 7) % width] - number(2 * i + 1));
    for (int i = 1; i < width; ++i) live[0] += live[i];
    return live[0];
}

/// Every second operation is a function such as `exp`.
constexpr value functions(value x, const value& y, int operations) {
    for (int i = 0; i < operations / 8; ++i) x = log(exp(sin(tanh(x * number(i)) + y) - y) + 1);
    return x;
}

/// One operation in 25 is a reduction along the rows.
constexpr value reductions(value x, const value& y, int operations) {
    for (int i = 0; i < operations / 25; ++i) {
        for (int k = 0; k < 4; ++k) x = abs(x * number(4 * i + k) - y) + y * number(k);
        x = (x - (i % 2 == 0 ? amax(x, -1, kiln::keepdims) : sum(x, -1, kiln::keepdims))) * y * y + y;
    }
    return x;
}

/// Steps of a five-point stencil, each of twelve operations.
constexpr value stencils(value x, const value& y, int operations) {
    for (int i = 0; i < operations / 12; ++i) {
        const auto at = [&](int axis, int offset) { return neighbor(x, axis, offset, kiln::border::edge); };
        x = x + (at(0, -1) + at(0, 1) + at(1, -1) + at(1, 1) - x * 4) * number(i) + y;
    }
    return x;
}

inline constexpr kiln::kernel callee{
    [](value x, value y, value k) { return maximum(abs(x * k - y) * y + k, x * x - y) * 0.25F + y; }};

/// Calls of a kernel of eleven operations.
constexpr value calls(value x, const value& y, int operations) {
    for (int i = 0; i < operations / 12; ++i) x = callee(x, y, number(i));
    return x;
}

/// Layers of a 3 x 3 convolution, a shift and a `relu`, each of about 15 operations.
constexpr value convolutions(value x, const value& weights, int operations) {
    for (int i = 0; i < operations / 15; ++i) x = relu(conv2d(x, weights, {.pad = 1}) - number(i));
    return x;
}

}  // namespace shapes
