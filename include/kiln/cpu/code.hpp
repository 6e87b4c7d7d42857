// The border between the loops that are compiled for one kernel and the driver that all kernels share.
#pragma once

#include <cstddef>

#include "kiln/cpu/copy/block_move.hpp"
#include "kiln/exec/executor.hpp"
#include "kiln/launch/bounds.hpp"
#include "kiln/launch/product_tile.hpp"

namespace kiln::KILN_DETAIL {

/// Rows of adjacent elements. With a `step` of 0, a row is one vector that is read again and again, or one
/// element of a row scalar. For a table, `row` is the stride of its entries, and `ahead` is the last index.
struct block_operand {
    std::byte* data;
    index row;        // in bytes
    index step;       // 0 or 1
    index ahead = 0;  // from each element to one that will be needed soon
};

/// One call of a stage's loop: no borders, no strides along a row.
struct block {
    const block_operand* operands;
    index rows, columns;
    int stage;  // for loops that are interpreted, as the tests' are
    // The stores bypass the cache: the wide loop needs them aligned, and the narrow one a single store. In a
    // reduction, they combine with what is there instead.
    bool streams;
    bool prefetches;
    index channels = 1;  // from a tap to the next along a row
    // Both loops get the whole block. The wide one takes the steps that fit after each row's first line
    // boundary, and the narrow one the rest.
    bool shares_rows = false;
};

constexpr bool can_stream_by_row(const stage& s) {
    return s.kind == stage_kind::map && s.wide.rows == 1 && s.stores == 1 && !s.has_pixels;
}

/// Two passes over a block pay only where what it reads is in the cache already.
template <class Lists>
constexpr bool loops_share_rows(const Lists& p, const stage& s) {
    return can_stream_by_row(s) && p.sweeps[s.sweep].has_tile_buffers;
}

/// A block to reduce, along its rows or down its columns, into dense elements at `to`.
struct reduction_block {
    std::byte* to;
    const std::byte* from;
    index row, rows, columns;
    bool is_first;  // `to` holds nothing yet
};

/// `totals` has a word for each row or column, and carries it from block to block. The source's columns are
/// dense.
struct scan_block {
    block_move move;
    word* totals;
    bool along_rows, is_first;
};

/// `to[row][column] += left[row][k] * right[k][column]` for each `k`. Rows and terms are tables of byte
/// offsets. Columns are dense.
struct product_block {
    std::byte* to;
    const std::byte *left, *right;
    const index *to_rows, *left_rows, *left_terms, *right_terms;
    index rows, columns, depth;
    bool is_first;
    const index* left_ahead = left_terms;  // for each term, what to prefetch, as an offset from a row
    std::byte* panel = nullptr;  // if given, the loop copies each strip of `right` there, and reads the copy
};

/// `to[row][column] += left[row][k][column] * right[row][k][column]` for each `k`, or `to[row] +=` the same
/// for each column too. Terms are tables of byte offsets. Columns are dense, unless `left` repeats.
struct column_products {
    std::byte* to;
    const std::byte *left, *right;
    index to_row, left_row, right_row;
    const index *left_terms, *right_terms;
    index rows, columns, depth;
    bool repeats_left, along_rows, is_first;
    bool slides;  // `left` repeats, and each term of `right` starts one element after the last
};

struct frame;
using stage_driver = void (*)(const frame&, const stage&, const box&, executor_ref);

struct stage_code {
    void (*wide)(const block*) = nullptr;    // at least one step of `stage::wide` each way
    void (*narrow)(const block*) = nullptr;  // any rows and columns
    void (*reduce_rows)(const reduction_block*) = nullptr;
    void (*reduce_columns)(const reduction_block*) = nullptr;
    void (*count)(std::byte* to, index stride, index first, index count) = nullptr;
    void (*scan)(const scan_block&) = nullptr;
    void (*multiply)(const product_block*) = nullptr;
    void (*multiply_columns)(const column_products*) = nullptr;
    index product_lanes = 1, product_columns = 1;
    // Computes and reduces whole wide steps of rows.
    void (*reduce_wide)(const block*, bool is_first) = nullptr;
    stage_driver drive = nullptr;
};

struct program_code {
    const stage_code* stages;
    void (*copy[4])(const block_move&);  // for elements of 1, 2, 4 and 8 bytes
    void (*fence)();
    bool (*permute)(const pixel_move&) = nullptr;
};

/// How a call's data sits in the caches.
struct traffic {
    bool prefetches = false;  // it is larger than the near ones
    bool streams = false;     // the results are too large to be worth keeping there
    bool is_in_place = true;  // some result may be written over an argument
};

/// What a thread needs to run a stage.
struct frame : locator {
    const program_code& code;
    const region* regions;
    traffic memory_use;
    // From one tile of the sweep to the next.
    int next_axis = none;
    index next_step = 0;
    std::byte* panel = nullptr;  // scratch for a product
    bool fences_later = false;   // This thread's streamed stores are awaited once, after its last tile.
    int overwritten = none;      // a buffer that holds a tile which its own stage reads

    int id_of(const stage& s) const { return static_cast<int>(&s - p.stages.begin()); }
    const stage_code& code_of(const stage& s) const { return code.stages[id_of(s)]; }
    void copy(int bytes, const block_move& move) const { code.copy[__builtin_ctz(bytes)](move); }
};

}  // namespace kiln::KILN_DETAIL
