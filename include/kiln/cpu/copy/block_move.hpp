// The descriptions of copies.
#pragma once

#include <cstddef>
#include <cstdint>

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

inline constexpr index most_picked_pixels = 512;

/// A copy of pixels from rows that lie anywhere to dense rows. A pixel is `pixel` adjacent bytes, and the
/// source's are `stride` bytes apart.
struct pixel_move {
    std::byte* to;
    index to_row;
    const std::byte* const* from;
    index rows, pixel, stride;
    index count;  // of pixels that are read from each row
    // Without positions, the first `count` pixels are written `times` times each.
    index times = 1;
    // Up to `most_picked_pixels` 64-bit integers, which are clamped to `[0, last]`. All of those pixels can
    // be read.
    const std::byte* positions = nullptr;
    index last = 0;
};

/// The bytes of a cell's source from which one register is picked.
struct cell_window {
    index start, bytes;
};

/// A copy of `count` cells, which lie `stride` bytes apart and end `end` bytes past their origins, to
/// adjacent ones of `cell` bytes. Each `group` of them takes so many `steps`.
struct cell_move {
    std::byte* to;
    const std::byte* from;
    index count, stride, end, cell, group, steps;
    const cell_window* windows;       // for each step
    const std::byte *orders, *masks;  // a register for each step; lanes outside the mask take `fill`
    std::uint64_t fill;
};

/// It permutes lanes of `unit` bytes, in registers of `width`.
struct cell_picker {
    void (*run)(const cell_move*) = nullptr;
    index unit = 0, width = 0;
};

}  // namespace kiln::KILN_DETAIL
