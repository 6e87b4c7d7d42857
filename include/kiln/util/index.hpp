#pragma once

#include <cstddef>

#include "kiln/util/abi.hpp"

namespace kiln {

/// The type of every extent, stride, offset and count.
using index = std::ptrdiff_t;

inline constexpr int max_rank = 8;

}  // namespace kiln
