// What scheduling makes of a function: buffers, the stages that fill them, and the sweeps that run the
// stages tile by tile. It is plain data, for any processor.
#pragma once

#include <cstdint>

#include "kiln/ir/border.hpp"
#include "kiln/ir/index_check.hpp"
#include "kiln/ir/reuse.hpp"
#include "kiln/ir/store.hpp"
#include "kiln/tensor/literals.hpp"
#include "kiln/util/freeze.hpp"
#include "kiln/util/hash_table.hpp"
#include "kiln/util/index_math.hpp"
#include "kiln/util/threshold.hpp"

namespace kiln::KILN_DETAIL {

/// Sizes of work, in elements. They are the same for every instruction set, so that one plan serves all.
struct granularity {
    // What a sweep's stages visit for one tile; it stays in a second-level cache. A halo is computed twice,
    // so it asks for more.
    index tile = threshold(128 * 1024), haloed_tile = threshold(96 * 1024);
    index haloed_side = threshold(24);
    index run = threshold(256);         // of adjacent memory in a tile
    index task = threshold(32 * 1024);  // fewer are not worth waking another thread for
    index slab = threshold(192);        // of a product's terms: enough that merging the totals costs little
};

enum class step_kind : std::uint8_t {
    affine,  // a * i + b
    border,  // continues an axis of extent `a`
    divide,  // i / a
    lookup   // element i of buffer `a`
};

/// One link of a chain that turns a loop index into a position. It applies after `previous`.
struct index_step {
    step_kind kind = step_kind::affine;
    ir::border_mode mode = ir::border_mode::edge;
    int previous = none;
    index a = 0, b = 0;

    constexpr bool operator==(const index_step&) const = default;
};

constexpr std::uint64_t hash_of(const index_step& step) {
    return (step.a * hash_factor + step.b) * hash_factor + step.previous;
}

/// The position `chain(i + offset)`, where `i` is the index on a loop's `axis`, or 0 if that is none.
struct coordinate {
    int axis = none;
    int chain = none;
    index offset = 0;

    constexpr bool is_fixed() const { return axis == none && chain == none; }

    constexpr bool operator==(const coordinate&) const = default;
};

// An array of coordinates lists every element's initialiser. For `= {}`, g++ 12 shares one index range among
// all such arrays in a file's constant expressions. A write to the middle of one shortens that range, and
// later arrays then get zeros in place of `none`.
static_assert(max_rank == 8);

enum class buffer_kind : std::uint8_t {
    input,      // argument number `source`
    table,      // constants, from word `source` of the tables
    size,       // the size `source`
    positions,  // no memory: each element is its own index
    reshaped,   // the dense buffer `source`, with other extents
    windows,    // buffer `source`, with a last axis that steps along `axis`
    whole,      // in the workspace
    tile,       // in a thread's scratch, a part at a time
    result,     // result number `source`: the output itself, or a stand-in if that overlaps an input
    output      // the caller's memory for result number `source`
};

/// How a buffer's values depend on the slabs so far: see find_slabs.hpp.
struct slab_role {
    bool is_total = false, is_maximum = false, is_divisor = false;
    bool is_scaled = false;   // by the exponential of minus the maximum
    bool is_divided = false;  // by the divisor
    bool is_late = false;     // It is computed from whole totals, so only with the last slab.

    constexpr bool operator==(const slab_role&) const = default;
};

struct buffer {
    buffer_kind kind = buffer_kind::whole;
    ir::type type;
    int value = none;
    index source = 0;
    int axis = none;         // of a tile: laid out outermost; of a reshaped tile: where the two shapes part
    int sweep = none;        // that writes it
    int first_sweep = none;  // that needs its storage
    int last_sweep = none;   // that reads its storage
    int home = none;         // the buffer whose storage it has: itself, or one that it overwrites
    int next_tile = none;    // of the same sweep
    int room =
        none;  // of a tile: an earlier one that is never live with it, and has the memory if that is enough
    int slot = none;             // of a tile: its number among them
    int view = none;             // of a tile: the buffer that shows it under other extents
    int state = none;            // of a loop, with which it changes places after each step
    int uses = 0;                // of an input, in the IR
    bool is_only_table = false;  // read at looked-up indices alone
    int lies_in = none;          // a result that only reshapes it, so that a dense output can hold it
    axis_set tiled = 0;          // the axes of a tile that move with the sweep
    int slab_axis = none;        // of a tile: one of those, of which it may hold only a slab
    slab_role slab = {};
    std::uint64_t overwritable = 0;  // of a result: the arguments that it may replace, if it spans its sweep

    [[gnu::always_inline]] constexpr bool is_reshaped_tile() const {
        return kind == buffer_kind::reshaped && tiled != 0;
    }
    [[gnu::always_inline]] constexpr bool is_tile() const {
        return kind == buffer_kind::tile || is_reshaped_tile();
    }
    /// Nothing reshapes it, so its rows may be padded and its axes reordered.
    [[gnu::always_inline]] constexpr bool is_plain_tile() const {
        return kind == buffer_kind::tile && view == none;
    }
    [[gnu::always_inline]] constexpr int outermost() const { return kind == buffer_kind::tile ? axis : none; }
};

/// The axes of an array along which a pixel's channels lie, the inner one varying faster.
struct pixel_layout {
    int channels = 1;
    int inner = none, outer = none;

    constexpr bool operator==(const pixel_layout&) const = default;
    constexpr axis_set axes() const {
        return (inner == none ? 0 : 1U << inner) | (outer == none ? 0 : 1U << outer);
    }
};

/// A stage's access to a buffer. It covers `span` further rows and columns, which are a stencil's taps.
struct stage_operand {
    int buffer = none;
    coordinate at[max_rank] = {{}, {}, {}, {}, {}, {}, {}, {}};
    int row_span = 0, column_span = 0;
    std::uint64_t fill = 0;   // the bytes of a constant border
    axis_set scattered = 0;   // loop axes along which positions jump about
    pixel_layout pixel = {};  // that the loop takes at each index
    bool is_uniform = false;
    bool is_table = false;        // that indices choose from along its first axis; it counts as uniform
    bool has_close_taps = false;  // along the columns, so that a vector holds several
    bool is_prefetched = false;   // it moves through memory that may not be cached

    /// Whether the loop steps along the row that an index chooses.
    constexpr bool has_moving_table() const { return is_table && at[1].axis != none; }
};

enum class instruction_kind : std::uint8_t {
    constant,
    uniform,
    channel,  // true in the lanes of one, where a vector holds whole pixels
    compute,
    shuffle,  // of two vectors whose lanes are like values of one step
    slide,    // the value at a `column` between those of its sources, which lie `bits` apart
    look_up,
    go_on,  // has the step repeated if any lane of its source is true
    load,
    store,
    carried,  // reads a carried value
    carry,    // gives it its value for the next step
    start     // or for the first
};

/// Such an instruction gives no value.
constexpr bool has_effect(instruction_kind kind) {
    return kind == instruction_kind::go_on || kind == instruction_kind::store ||
           kind >= instruction_kind::carry;
}

struct instruction {
    instruction_kind kind = instruction_kind::compute;
    ir::opcode code = ir::opcode::add;
    element type = element::f32;
    element source_type = element::f32;  // of the last source
    int target = none;
    int sources[3] = {none, none, none};  // earlier instructions, and in the end slots of their type
    int operand = none;                   // or the number of a carried value
    int row = 0, column = 0, channel = 0;
    int further_columns = 0;  // that a load reads in lanes which the step leaves idle, for a slide
    int joined = 0;  // lookups, one for each channel, that follow each other and read whole pixels together
    word bits = 0;   // of a constant; the range of a cast to a wider integer; the bytes of a looked-up pixel;
                     // the order of a whole pixel's channels, or of a shuffle's lanes; a constant divisor;
                     // -1 or 1 for a product whose factors fit 32 bits, with or without a sign; twice a
                     // constant exponent
    bool is_bounded = false;            // exp's source is not above 0, or a quotient is moderate
    bool takes_bound = false;           // an extreme's second source is a constant that is no NaN
    bool counts_from_end = false;       // a lookup's negative index does
    bool is_even = false;               // a lookup's index is the same in every lane
    bool is_uneven_shift = false;       // its count may differ from lane to lane
    bool may_mix_lanes = false;         // a cast of bytes whose lanes are only added up
    bool is_from_block = false;         // a position counts from where its block starts
    bool is_hidden = false;             // from the optimiser: see `hide_long_choices` and `hide_shared_loads`
    bool is_hoisted = false;            // by the C++ compiler, so it costs nothing
    std::uint32_t reciprocal_rest = 0;  // what a divisor's rounded reciprocal lacks, where that is of use

    constexpr bool operator==(const instruction&) const = default;
};

constexpr std::uint64_t hash_of(const instruction& i) {
    const word links = ((i.sources[0] * word{8191} + i.sources[1]) * 8191 + i.sources[2]) * 8191 + i.operand;
    return (links * hash_factor + i.bits + i.channel) * hash_factor + (i.row * word{1021} + i.column) * 127 +
           static_cast<int>(i.code);
}

/// A value that a stage carries from each step to the next.
struct carried_value {
    ir::opcode merge = ir::opcode::add;  // joins two that were carried apart
    element type = element::f32;
    std::uint64_t first = 0;  // its bytes before any step
    int operand = none;       // that takes it after the last
    int ranked_by = none;     // if given, a merge keeps the one that goes with the better of those
    bool starts_row = true;   // of a recurrence's state

    constexpr bool operator==(const carried_value&) const = default;
};

/// Its axes are all parallel, or some are reduced, or some are sequential. A routine has no instructions.
enum class stage_kind : std::uint8_t { map, reduce, scan, routine };

/// An IR routine's opcode and attributes.
struct routine_call {
    ir::opcode code = ir::opcode::sort;
    int axis = 0, option = 0;
};

/// One loop nest. Its operands are its loads, then what each step stores, then what takes its totals.
struct stage {
    stage_kind kind = stage_kind::map;
    axis_set reduced = 0;  // or sequential
    ir::type loop;
    int follows[max_rank] = {none, none, none, none, none, none, none, none};  // the sweep's axis
    int sweep = none;
    int first_operand = 0, loads = 0, stores = 0, totals = 0;
    int first_instruction = 0, instructions = 0;  // of one step
    int first_carried = 0, carried = 0;
    // A stencil's taps are compiled in, so its axes are fixed. Channels are folded into the columns.
    bool is_stencil = false;
    int row_axis = none, column_axis = none, channel_axis = none;
    bool has_pixels = false;  // some operand has several channels at each index
    bool is_copy = false;     // the body is one load
    bool is_product = false;  // it sums the products of two loads, each of which lacks an axis of the result
    bool is_recurrence = false;       // a scan whose step is a user's
    bool has_unlike_results = false;  // Some may turn out to be smaller than the loop.
    // It sums what a run-time extent of 1 was broadcast to, so it has no terms in most calls. It may read all
    // of a tile buffer, since a call in which it has terms runs its sweep as one tile.
    bool is_idle = false;
    routine_call routine = {};
    int slab_axis = none;    // along which it may run a slab at a time
    axis_set slab_rows = 0;  // along which the running maximum or divisor that it depends on varies
    int for_pixels = none;   // a twin for calls in which the last axis turns out to hold a few channels
    // Its share of a tile's volume is the elements of these axes, times a quarter of `weight`.
    axis_set visited = 0;
    int weight = 0;

    constexpr int operands() const { return loads + stores + totals; }
    /// A running sum along the rows and down them. Its second carried value is its own result a row before.
    constexpr bool sums_areas() const {
        return kind == stage_kind::scan && !is_recurrence && (reduced & (reduced - 1)) != 0;
    }
    /// Its operands are then reached where they lie, whatever their strides.
    constexpr bool is_never_cut() const { return is_recurrence || sums_areas(); }
    [[gnu::always_inline]] constexpr std::uint64_t volume(std::uint64_t elements) const {
        return elements * weight / 4;
    }

    /// For a stage that stores pixels: their channels are unrolled, so no other axis is folded into the
    /// columns.
    constexpr void unfold_channels() {
        has_pixels = true;
        if (channel_axis != none) row_axis = column_axis, column_axis = channel_axis, channel_axis = none;
    }

    /// How many further indices of a loop axis the operand's taps cover.
    constexpr index span_of(const stage_operand& o, int axis) const {
        return axis == row_axis ? o.row_span : axis == column_axis ? o.column_span : 0;
    }
};

/// Stages that run tile by tile. The last ones write whole buffers, and the domain covers their extents.
struct sweep {
    ir::type domain;
    axis_set tileable = 0;
    axis_set haloed = 0;    // axes on which some stage needs more than the tile
    axis_set uneven = 0;    // those, and the axes on which it needs whole periods of a reshape
    axis_set vectored = 0;  // axes along which some stage is likely to run its lanes
    axis_set banded = 0;    // axes along which every stage moves evenly with the tile
    int first_stage = 0, stages = 0;
    int first_tile = none, tile_buffers = 0;
    bool has_tile_buffers = false;  // or needs scratch for a product or a routine
    int loop = none;                // the innermost that repeats it
    bool has_routines = false;
    int slab_product = none;         // whose reduced axis a tile may take a slab at a time
    bool is_sequential = false;      // Its tiles all write one buffer, so they run in order.
    bool writes_elsewhere = false;   // than at the domain's own indices
    int product = none;              // the last stage that is one
    index fixed_volume = INT64_MAX;  // of all its stages, if that is a constant
    bool is_counted = true;          // false for one that prepares a scalar or a vector
    int only_for_check = none;       // one of the checks that alone need it, and are skipped together
};

/// A loop whose step is some sweeps. Those of a loop inside it start later and end sooner.
struct sweep_loop {
    int first = 0, last = 0;
    int parent = none;
    index count = 0;
    index counter = 0;     // the size that is the step's number
    int condition = none;  // a buffer of one byte. The loop ends as soon as a sweep writes 0 to it.
};

/// An IR `check_index`. It is made as soon as a sweep has written the buffer `key`, and so before any result
/// is.
struct index_check {
    int key = none;
    index extent = 0;
    index_rule rule = index_rule::from_start;
    index when = 0;  // Calls in which this size is not positive skip it.
};

/// Why a sweep's result did or did not take the storage of one of its operands.
struct reuse_note {
    int result = none, operand = none;
    ir::reuse_verdict verdict = ir::reuse_verdict::allowed;
};

/// Buffer k is argument k. Then come the results, then their outputs. The sweeps' stages are followed by
/// their twins for pixels.
template <class Lists>
struct program_lists {
    template <class T>
    using of = typename Lists::template of<T>;

    of<size_node> sizes;
    of<size_check> checks;
    of<ir::type> types;
    of<index> extents;  // the sizes that are a run-time extent of some type
    of<std::uint64_t> tables;
    of<buffer> buffers;
    of<index_step> steps;
    of<stage_operand> operands;
    of<instruction> instructions;
    of<carried_value> carried;
    of<stage> stages;
    of<sweep> sweeps;
    of<sweep_loop> loops;
    of<reuse_note> notes;
    of<index_check> index_checks;
    int arguments = 0, results = 0;
    std::uint64_t modest_extent = 0;  // a power of two; below it, no type has too many elements to count
    granularity least = {};

    constexpr int swept_stages() const {
        return sweeps[sweeps.size() - 1].first_stage + sweeps[sweeps.size() - 1].stages;
    }
    [[gnu::always_inline]] constexpr int result_buffer(int i) const { return arguments + i; }
    [[gnu::always_inline]] constexpr int output_buffer(int i) const { return arguments + results + i; }
    constexpr const stage_operand& operand(const stage& s, int k) const {
        return operands[s.first_operand + k];
    }

    [[gnu::always_inline]] constexpr bool skips(int sweep, size_values size) const {
        const int check = sweeps[sweep].only_for_check;
        return check != none && size(index_checks[check].when) <= 0;
    }

    /// In every call.
    [[gnu::always_inline]] constexpr bool is_one_tile(int sweep) const {
        return sweeps.items[sweep].fixed_volume <= least.tile;
    }

    /// The buffer that owns the memory which `id` shows.
    constexpr int base_of(int id) const {
        while (buffers[id].kind == buffer_kind::reshaped || buffers[id].kind == buffer_kind::windows)
            id = static_cast<int>(buffers[id].source);
        return id;
    }

    /// The tile buffer that `id` is, or is windows of. None if there is none. A reshaped tile counts as one,
    /// since it has a region and strides of its own.
    constexpr int tile_under(int id) const {
        if (buffers[id].kind == buffer_kind::windows) id = static_cast<int>(buffers[id].source);
        return buffers[id].is_tile() ? id : none;
    }

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        f(sizes, o.sizes), f(checks, o.checks), f(types, o.types), f(tables, o.tables), f(buffers, o.buffers);
        f(steps, o.steps), f(operands, o.operands), f(instructions, o.instructions), f(stages, o.stages);
        f(extents, o.extents), f(carried, o.carried);
        f(sweeps, o.sweeps), f(loops, o.loops), f(notes, o.notes), f(index_checks, o.index_checks);
        arguments = o.arguments, results = o.results, modest_extent = o.modest_extent, least = o.least;
    }
};

using program = program_lists<growing_lists>;
using program_view = program_lists<viewed_lists>;

/// The loop axes that an operand moves along.
constexpr axis_set axes_covered(const stage_operand& o) {
    axis_set covered = 0;
    for (int i = 0; i < max_rank; ++i) covered |= o.at[i].axis != none ? 1U << o.at[i].axis : 0;
    return covered;
}

template <class Program>
constexpr bool is_affine(const Program& p, const coordinate& c) {
    return c.chain == none ||
           (p.steps[c.chain].kind == step_kind::affine && p.steps[c.chain].previous == none);
}

/// Whether the operand has a border, a division or a lookup.
template <class Program>
constexpr bool is_uneven(const Program& p, const stage_operand& o) {
    for (const coordinate& c : o.at)
        if (!is_affine(p, c)) return true;
    return false;
}

/// The loop axes along which it has those.
template <class Program>
constexpr axis_set uneven_axes(const Program& p, const stage_operand& o) {
    axis_set uneven = 0;
    for (const coordinate& c : o.at) uneven |= c.axis != none && !is_affine(p, c) ? only_axis(c.axis) : 0;
    return uneven;
}

/// A factor in a chain, where nothing is broadcast. It is `dynamic` if that does not settle it.
template <class Sizes>
constexpr index usual_factor(const Sizes& sizes, index factor) {
    if (ir::is_constant(factor)) return factor;
    const size_node& node = sizes[position_of(factor)];
    if (node.kind == size_kind::not_one) return 1;
    if (node.kind != size_kind::integer || node.op != ir::opcode::multiply) return dynamic;
    const index a = usual_factor(sizes, node.a), b = usual_factor(sizes, node.b);
    index product = 0;
    return a == dynamic || b == dynamic || __builtin_mul_overflow(a, b, &product) ? dynamic : product;
}

/// Whether a sum over `reduced` of products, whose factors vary along `a` and `b`, is a matrix product.
constexpr bool is_matrix_product(axis_set a, axis_set b, axis_set reduced) {
    return (a & ~b & ~reduced) != 0 && (b & ~a & ~reduced) != 0 && (a & b & reduced) != 0;
}

}  // namespace kiln::KILN_DETAIL
