#pragma once

#include <optional>

#include "kiln/util/index.hpp"

namespace kiln {

/// The axis counted from the outermost, given that a negative one counts from the last. Empty when out of
/// range.
KILN_ABI constexpr std::optional<int> normalize_axis(index axis, int rank) {
    if (axis < -index{rank} || axis >= rank) return std::nullopt;
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace kiln
