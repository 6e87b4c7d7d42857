// Neural-network functions, written over the other operations as a user could write them.
#pragma once

#include "kiln/ops/reduction.hpp"

namespace kiln {

constexpr value relu(const value& x) {
    return detail::marked(detail::arithmetic("relu", ir::opcode::maximum, x, false), ir::mark::flat_at_tie);
}

constexpr value sigmoid(const value& x) { return 1 / (1 + kiln::exp(-detail::as_float("sigmoid", x))); }

constexpr value gelu(const value& x) {
    constexpr double root_of_half = 0.70710678118654752440;
    const value real = detail::as_float("gelu", x);
    const value half = real * 0.5;
    return half * (1 + kiln::erf(real * root_of_half));
}

/// `x / 2 * (1 + tanh(u))` with `u = sqrt(2 / pi) * (x + 0.044715 x^3)`, computed as `x * sigmoid(2u)`.
constexpr value gelu_tanh(const value& x) {
    constexpr double linear = -2 * 0.79788456080286535588;
    const value real = detail::as_float("gelu_tanh", x);
    return real / (1 + kiln::exp(real * (real * real * (0.044715 * linear) + linear)));
}

constexpr value softmax(const value& x, const detail::integer_list& axes = -1) {
    const value real = detail::as_float("softmax", x);
    detail::reducer along("softmax", real, &axes, true);
    const value e =
        kiln::exp(detail::marked(real - along.reduce(ir::opcode::amax, real, true), ir::mark::holds_second));
    return e / along.reduce(ir::opcode::sum, e, true);
}

/// Normalises the last axis to mean 0 and variance 1, then scales and shifts it.
constexpr value layer_norm(const value& x, const value& scale, const value& shift,
                           const value& epsilon = 1e-5) {
    const detail::integer_list last = -1;
    const value real = detail::as_float("layer_norm", x);
    const value deviation = real - detail::reducer("layer_norm", real, &last, true).mean();
    const value variance = kiln::mean(deviation * deviation, last, keepdims);
    return deviation * kiln::rsqrt(variance + epsilon) * scale + shift;
}

}  // namespace kiln
