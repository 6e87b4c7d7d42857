#pragma once

#include <initializer_list>

#include "kiln/util/entries.hpp"
#include "kiln/util/index.hpp"

namespace kiln {

/// Whether every entry of a range, a shape or strides is zero. True of an empty one.
template <class Range = std::initializer_list<index>>
KILN_ABI constexpr bool all_zero(Range&& range) {
    for (const auto& entry : detail::entries_of(range))
        if (entry != 0) return false;
    return true;
}

}  // namespace kiln
