// The description of a strided copy.
#pragma once

#include <cstddef>

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// A copy of `rows` by `columns` elements. Strides are in bytes and may be negative, and the source's may
/// be 0. The two sides do not overlap.
struct block_move {
    std::byte* to;
    index to_row, to_column;
    const std::byte* from;
    index from_row, from_column;
    index rows, columns;
};

}  // namespace kiln::KILN_DETAIL
