#pragma once

#include "kiln/util/abi.hpp"

namespace kiln {

struct end_t {
    explicit end_t() = default;
};

/// The open stop of a slice: past the last element, or before the first if the step is negative.
inline constexpr end_t end{};

}  // namespace kiln
