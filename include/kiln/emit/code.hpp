// The border between the loops that are compiled for one kernel and the driver that all kernels share.
#pragma once

#include <cstddef>

#include "kiln/emit/bounds.hpp"
#include "kiln/simd/block_move.hpp"

namespace kiln::detail {

/// Rows of adjacent elements. With a `step` of 0, a row is one vector that is read again and again.
struct block_operand {
    std::byte* data;
    index row;   // in bytes
    index step;  // 0 or 1
};

/// One call of a stage's loop: no borders, no strides along a row.
struct block {
    const block_operand* operands;
    index rows, columns;
    int stage;
    bool streams;  // the stores are aligned, and should bypass the cache
    // Memory that will be needed soon, laid out like the block.
    const std::byte* ahead;
    index ahead_row;
};

/// A block to reduce, along its rows or down its columns, into dense elements at `to`.
struct reduction_block {
    std::byte* to;
    const std::byte* from;
    index row, rows, columns;
    bool is_first;  // `to` holds nothing yet
};

struct stage_code {
    void (*wide)(const block*) = nullptr;    // whole steps of `stage::wide`
    void (*narrow)(const block*) = nullptr;  // any rows and columns
    void (*reduce_rows)(const reduction_block*) = nullptr;
    void (*reduce_columns)(const reduction_block*) = nullptr;
    void (*count)(std::byte* to, index stride, index first, index count) = nullptr;
};

struct program_code {
    const stage_code* stages;
    void (*copy[4])(const block_move&);  // for elements of 1, 2, 4 and 8 bytes
    void (*fence)();
};

/// What a thread needs to run a stage.
struct frame : locator {
    const program_code& code;
    const region* regions;
    bool streams;  // whether results are too large to be worth caching

    void copy(int bytes, const block_move& move) const { code.copy[__builtin_ctz(bytes)](move); }
};

}  // namespace kiln::detail
