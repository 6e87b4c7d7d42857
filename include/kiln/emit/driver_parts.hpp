// The parts of the driver that most kernels never reach. They are called through pointers, so that a file
// compiles only those that its kernels need.
#pragma once

#include <cstddef>

#include "kiln/schedule/program.hpp"
#include "kiln/window/box.hpp"

namespace kiln::KILN_DETAIL {

struct run;
struct arc;
struct frame;
struct tile_grid;
struct memory;
struct locator;
struct loop_order;
struct placed_operand;
struct workspace_tables;
struct patch_copy;
struct block_cut;

struct driver_parts {
    // For index chains, and for results of unlike extents.
    run (*locate)(const locator&, const coordinate&, index i, index n) = nullptr;
    void (*cover_positions)(const locator&, const coordinate&, interval, index n, arc& need) = nullptr;
    void (*copy_irregular)(const patch_copy&) = nullptr;
    void (*cut_rows)(const loop_order&, block_cut&) = nullptr;
    void (*cut_columns)(const loop_order&, block_cut&) = nullptr;
    // For `take` and `repeat`.
    void (*copy_scattered)(const patch_copy&) = nullptr;
    bool (*needs_offsets)(const loop_order&, int k) = nullptr;
    // For an operand with several channels at each index.
    void (*copy_channels)(const patch_copy&, const placed_operand&, bool is_store) = nullptr;
    // For an operand that all rows share.
    bool (*run_lengthened_rows)(loop_order&) = nullptr;
    // For tiles with a halo.
    interval (*plain_tiles)(const locator&, const sweep&, const tile_grid&, int axis) = nullptr;
    // For a matrix product.
    void (*choose_product_tile)(const program_view&, const sweep&, size_values, index* tile) = nullptr;
    index (*panel_bytes)(const locator&, const sweep&) = nullptr;
    void (*sum_in_result)(frame&, const sweep&, memory* memories) = nullptr;
    // For a result that reshapes a stored value.
    std::byte* (*output_to_reshape_in)(const locator&, int id) = nullptr;
    // For a workspace of more than two entries.
    std::size_t (*pack)(const workspace_tables&, std::size_t count) = nullptr;
};

}  // namespace kiln::KILN_DETAIL
