// The border between the code that is compiled for one kernel and the code that all kernels share.
#pragma once

#include "kiln/cpu/copy/block_move.hpp"
#include "kiln/cpu/lower/nest.hpp"
#include "kiln/exec/executor.hpp"
#include "kiln/launch/bounds.hpp"

namespace kiln::KILN_DETAIL {

struct block_operand {
    std::byte* data;                 // null for a total that nobody wants
    index ahead;                     // from each element to one that will be needed soon, if any is
    index entry_stride, last_entry;  // of a table
};

/// One call of a loop. It has no borders, and each operand lies as its `access` says.
struct block {
    const block_operand* operands;
    const index* extents;  // of each level
    const index* strides;  // in bytes: each operand's on the first level, then on the next
    index channels = 1;    // from a tap to the next along a row
    bool prefetches = false;
    bool streams = false;             // the stores bypass the cache, where they fill lines
    bool may_repeat = false;          // storing an element twice does no harm
    bool holds_totals = false;        // those in memory are dense, and take in the block's
    const block* epilogue = nullptr;  // of a small product, with the same kept levels
};

/// Where a piece of a box leaves its totals: an array for each, `width` bytes apart.
struct partial_totals {
    std::byte* data = nullptr;  // if null, they go to the stage's buffers
    index width = 0;
    index steps[max_rank] = {};  // in elements
    bool holds_totals = false;
    // If the step is above 1, the piece's terms lie so far apart, and it is taken so many times, each a term
    // further on.
    index term_step = 1, turns = 1;

    /// Of total `c`, so far into the piece.
    std::byte* address(int c, index bytes, const index* at, int rank) const {
        index first = 0;
        for (int axis = 0; axis < rank; ++axis) first += at[axis] * steps[axis];
        return data + c * width + first * bytes;
    }
};

struct frame;
class band_calls;
struct placed_operand;
struct loop_order;
struct placed_nest;

struct patch_copy;
struct product_block;
struct slab_totals;

/// Runs a stage on a box of its loop.
using stage_runner = void (*)(const frame&, int stage, const box&);
/// Runs a nest on a piece of such a box, which needs no further cuts for threads or for totals.
using piece_runner = void (*)(const frame&, int nest, const box&, const partial_totals&);

/// Runs a nest's loop on the arrays of a block. It may change the first two.
using block_call = void (*)(const placed_nest&, block_operand*, index* extents, const index* strides);

struct program_code;
/// A sweep that needs nothing of its frame but where its buffers are.
using fixed_sweep = void (*)(const program_code*, const memory*, const index* offsets, std::byte* scratch);

struct loop_code {
    void (*run)(const block*) = nullptr;
    /// Merges `count` of each total at `from` into those at `to`. Without `from`, it sets them to their
    /// first.
    void (*merge)(std::byte* to, const std::byte* from, index count, index width) = nullptr;
};

struct product_code {
    /// Returns whether it ran the epilogue too. There are some terms.
    bool (*run)(loop_order&, int stage) = nullptr;
    void (*multiply)(const product_block*) = nullptr;
    void (*add)(std::byte* to, const std::byte* from, index count) = nullptr;
    index lanes = 1, columns = 1;
    void (*merge)(const slab_totals*) = nullptr;  // if its terms may come a slab at a time
    void (*small)(const block*) = nullptr;        // in place of the loop of a nest that `multiplies`
};

/// Each is null unless the program's types can reach it, so that a file compiles only what it needs.
struct copy_code {
    void (*elements[4])(const block_move&) = {};  // of 1, 2, 4 and 8 bytes
    bool (*permute)(const pixel_move&) = nullptr;
    // For borders, and for results of unlike extents.
    run (*locate)(const locator&, const coordinate&, index i, index n) = nullptr;
    void (*irregular)(const patch_copy&) = nullptr;
    // For `take` and `repeat`.
    void (*scattered)(const patch_copy&) = nullptr;
    bool (*needs_offsets)(const loop_order&, int k) = nullptr;
    // For an operand with several channels at each index.
    void (*channels)(const patch_copy&, const placed_operand&, bool is_store) = nullptr;
    // For short last axes. It returns false, having done nothing, if the nest is not to be taken as cells.
    bool (*cells)(placed_nest&, const partial_totals&, block_call) = nullptr;
    cell_picker word_cells = {}, byte_cells = {};
};

/// A program's nests, compiled for one instruction set.
struct program_code {
    nests_view lowered;
    const loop_code* loops;
    const product_code* products;     // for each stage
    const fixed_sweep* fixed_sweeps;  // for each sweep that is one function
    copy_code copies;
};

/// How a call's data sits in the caches. These are bits: g++ would read two new bytes as one, and wait for
/// that.
struct traffic {
    bool is_large : 1 = false;     // beside the near ones
    bool prefetches : 1 = false;   // and so large that this processor needs help
    bool streams : 1 = false;      // the results are too large to be worth keeping there
    bool is_in_place : 1 = false;  // some result may be written over an argument
};

/// What a thread needs to run a stage.
struct frame : locator {
    /// An aggregate would be cleared first, which shows in a small call.
    [[gnu::always_inline]] frame(const locator& at, const program_code& compiled, const index* tile_offsets,
                                 executor_ref pool, int thread_count, index room, traffic expected)
        : locator(at),
          code(compiled),
          offsets(tile_offsets),
          workers(pool),
          threads(thread_count),
          stack_room(room),
          memory_use(expected) {}

    const program_code& code;
    const index* offsets;  // of the tile buffers in `scratch`, which a product's panel begins
    executor_ref workers;
    int threads;
    index stack_room;
    traffic memory_use;
    bool takes_slabs = false;
    std::byte* scratch = nullptr;
    const region* regions = nullptr;  // of the tile buffers, unless the sweep is one tile
    // From one tile of the sweep to the next.
    int next_axis = none;
    index next_step = 0;
    band_calls* band =
        nullptr;  // If given, nothing runs, and it keeps each call of a loop that is a whole stage.

    std::byte* data_of(int id) const {
        const int tile = p.tile_under(id);
        return tile == none ? memories[id].data : scratch + offsets[tile];
    }

    /// The part of an axis that a tile buffer holds.
    arc held(int tile, int axis) const {
        return regions == nullptr ? arc{0, extent(tile, axis)} : regions[p.buffers[tile].slot].along[axis];
    }

    /// A position as a count from the start of the part that the buffer holds.
    index slot_of(int id, int axis, index position) const {
        id = regions == nullptr ? none : p.tile_under(id);
        if (id == none || axis == p.buffers[id].type.rank) return position;
        const index slot = position - held(id, axis).start;
        return slot < 0 ? slot + extent(id, axis) : slot;
    }

    void copy(int bytes, const block_move& move) const { code.copies.elements[__builtin_ctz(bytes)](move); }
};

/// Whether a map's stores cannot change what it reads.
[[gnu::always_inline]] inline bool may_store_twice(const buffer& stored, int id, const traffic& use) {
    return stored.kind == buffer_kind::result ? !use.is_in_place : stored.home == id;
}

}  // namespace kiln::KILN_DETAIL
