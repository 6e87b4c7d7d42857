#pragma once

#include <cstddef>

#include "kiln/util/abi.hpp"

namespace kiln {

/// The type of every extent, stride, offset and count.
using index = std::ptrdiff_t;
static_assert(sizeof(index) == 8, "kiln needs a 64-bit target");

inline constexpr int max_rank = 8;

}  // namespace kiln
