#pragma once

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// The elements of an `arange`.
template <class T>
KILN_ABI void count_up(std::byte* to, index stride, index first, index count) {
    for (index i = 0; i < count; ++i) {
        const auto number = static_cast<T>(first + i);
        __builtin_memcpy(to + i * stride, &number, sizeof(T));
    }
}

}  // namespace kiln::KILN_DETAIL
