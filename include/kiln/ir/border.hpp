#pragma once

#include <cstdint>

#include "kiln/ir/scalar.hpp"
#include "kiln/util/index.hpp"

namespace kiln::ir {

/// How a `shift` continues an axis. With `valid`, it never reads outside.
enum class border_mode : std::uint8_t { edge, reflect, symmetric, wrap, constant, valid };

}  // namespace kiln::ir

namespace kiln::KILN_DETAIL {

/// Where position `i` of an axis of `n` elements reads, or -1 for the constant.
constexpr index apply_border(ir::border_mode mode, index i, index n) {
    if (i >= 0 && i < n) return i;
    if (mode == ir::border_mode::constant) return -1;
    if (mode == ir::border_mode::wrap) return floor_remainder(i, n);
    if (mode == ir::border_mode::reflect) {
        const index phase = floor_remainder(i, 2 * n - 2);
        return phase < n ? phase : 2 * n - 2 - phase;
    }
    if (mode == ir::border_mode::symmetric) {
        const index phase = floor_remainder(i, 2 * n);
        return phase < n ? phase : 2 * n - 1 - phase;
    }
    return i < 0 ? 0 : n - 1;
}

}  // namespace kiln::KILN_DETAIL
