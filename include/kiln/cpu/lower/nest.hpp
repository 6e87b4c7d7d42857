// What lowering makes of a schedule: for each stage, the order of its loops, how each operand is reached, and
// the straight-line code of a step. It is plain data, which cpu/nest/ turns into code.
#pragma once

#include "kiln/cpu/tuning.hpp"

namespace kiln::KILN_DETAIL {

/// How a step of a loop reaches an operand.
enum class access : std::uint8_t {
    uniform,   // one element throughout
    table,     // at indices that the step computes
    rows,      // the same, in a table that moves as the loop does
    position,  // not at all: its address is the loop's index
    scalar,    // one element for each row
    dense,     // adjacent elements or pixels, or elements a constant step apart
    spaced     // element by element, at any stride
};

/// With it, every step must start at a multiple of the operand's `repeats`.
inline constexpr index repeating_stride = endless;

struct loop_operand {
    access how = access::dense;
    element type = element::f32;
    int channels = 1;
    int row_span = 0, column_span = 0;
    bool has_close_taps = false, is_prefetched = false;
    bool is_same_for_all_rows = false;
    int step = 1;  // of a dense load, in pixels: -1 or up to 4; 0 for rows that the lanes cross, and for a
                   // position that they share
    bool may_be_adjacent = false;  // though it is spaced
    int repeats = 1;  // the columns that each element fills, if a block gives it `repeating_stride`
    bool has_dense_rows = false;  // a table whose rows are read
    bool is_listed = false;       // The block lists where each of its rows lies.
    int follows = none;  // A load whose address and strides it takes, so many bytes on. Its own mean nothing.
    index distance = 0;
    index pitch = dynamic;                            // from row to row, if no call or copy changes that
    index entries = dynamic, entry_stride = dynamic;  // of a table, as far as the types give them

    constexpr bool operator==(const loop_operand&) const = default;
    constexpr index bytes() const { return index{channels} * bytes_of(type); }
    constexpr bool is_same_for_all_lanes() const {
        return how == access::scalar || (how == access::position && step == 0);
    }
    constexpr bool is_in_memory() const { return how >= access::scalar; }
};

/// Whether a load whose lanes run over so many `channels` of each pixel takes its elements as they lie. Each
/// hexadecimal digit of `order`, from the lowest, names the element that a channel takes.
constexpr bool is_in_order(const loop_operand& o, int channels, word order) {
    int c = 0;
    while (c < channels && (order >> 4 * c & 15) == c) ++c;
    return c == channels && o.channels == channels && o.step == 1;
}

/// A value that a loop carries. Within a block it may be narrower than it is stored.
struct loop_total {
    carried_value value;
    element step_type = element::f32;
    int origin = none;  // If given, a position counts from where this operand starts in the block.

    constexpr bool operator==(const loop_total&) const = default;
};

/// Straight-line code for `rows` rows of `columns` elements, in vectors of `lanes`.
struct loop_body {
    int first = 0, count = 0;
    int rows = 1, lanes = 1, columns = 1;
    int slots[element_count] = {};
    int channels = 1;  // for each of `lanes`, if those of a pixel share a vector
    int prologue = 0;  // instructions that run once, before the steps of a recurrence or the rows of a map
    bool is_packed = false;  // Its lanes are like values of its one column: see pack_lone_step.hpp.

    /// Channels that are no power of two fill so many vectors, on each of which the code runs.
    constexpr int parts() const { return (channels & (channels - 1)) == 0 ? 1 : channels; }
    constexpr int vector_lanes() const { return lanes * channels / parts(); }
};

enum class loop_form : std::uint8_t {
    map,    // lanes run along a kept axis
    down,   // the same, and each lane has totals of its own
    scan,   // the same, and the totals go on from block to block
    along,  // lanes run along a reduced axis, and are folded at the end
};

/// One compiled function. Its levels are the kept ones and then the reduced ones, outermost first. Its
/// operands are its loads, its stores, and one for each total. It names no buffer and no axis, so nests that
/// do the same work share it.
struct loop {
    loop_form form = loop_form::map;
    int kept = 0, reduced = 0;
    int first_operand = 0, loads = 0, stores = 0;
    int first_total = 0, totals = 0;
    index channels = 1;           // from a tap to the next along a row, or `dynamic`
    int widest_bytes = 1;         // of its values
    int mask_bytes = 1;           // of a lane of its bools
    bool prefetches_far = false;  // to the second-level cache
    bool is_recurrence = false;   // a scan that is never cut, since its prologue starts it
    bool is_running = false;      // a scan of integers whose lanes run along its terms
    bool has_one_row = false;     // a reduction to one result
    bool has_short_rows = false;  // each of which is usually one wide step
    bool picks_lanes = false;     // of each load, by a permute
    bool repeats = false;         // its step, until no lane goes on
    bool rounds = false;          // its totals depend on the order of the terms
    bool sums_in_parts = false;   // along a long row, each of `rounded_terms` steps
    int total_bytes = 0;          // of the widest
    int cost = 0;                 // of one vector
    int sliding = none;           // a load whose next term usually lies one column further on
    loop_body wide = {}, narrow = {};

    constexpr bool is_cut_into_blocks() const {
        return totals > 0 && !is_recurrence && !is_running && !picks_lanes;
    }
    /// A cheap reduction that reads one row after another, or whole lines. Zen fetches those best by itself.
    constexpr bool reads_plain_rows() const {
        return form == loop_form::along && !prefetches_far && cost < least_prefetching_cost &&
               (reduced == 1 || has_one_row || narrow.lanes * widest_bytes == line_bytes);
    }
    /// The fewer instructions lie between such a reduction's loads, the more lines the processor waits for at
    /// once.
    constexpr bool is_cheap_down_rows() const {
        return form == loop_form::down && cost <= most_unrolled_term_cost;
    }
    constexpr int levels() const { return kept + reduced; }
    constexpr int operands() const { return loads + stores + totals; }
    constexpr int column_level() const { return form == loop_form::along ? levels() - 1 : kept - 1; }
    /// The level whose steps may follow one another in memory, a short row at a time.
    constexpr int joined_level() const { return totals > 0 ? levels() - 1 : row_level(); }
    constexpr int row_level() const { return form == loop_form::along ? kept - 1 : kept - 2; }
};

/// For code that is being copied: `moved` has the new place of each instruction so far.
constexpr instruction with_moved_sources(instruction i, const list<int>& moved) {
    for (int k = 0; k < 3 && i.sources[k] != none; ++k) i.sources[k] = moved.items[i.sources[k]];
    return i;
}

/// Whether a loop can reach a nest's operands where they lie.
enum class conformity : std::uint8_t { always, perhaps, never };

inline constexpr int most_levels = max_rank + 2;

/// One way to run a stage.
struct nest {
    int stage = none, loop = none;
    // Of each level. None is a level of one step.
    int axes[most_levels] = {none, none, none, none, none, none, none, none, none, none};
    int channel_axis = none;  // folded into the columns
    int lead = none;          // the operand whose strides chose the order
    conformity conforms = conformity::always;
    int mapped_levels = 0;  // up to the last on which some load has a border, or gathers
    bool pins_columns = false, pins_rows = false;  // the code relies on which axis they are
    // An optional nest serves only calls that conform to it, and in which these axes have one element, or
    // whose product is small or thin.
    bool is_optional = false;
    axis_set if_single = 0;
    // A product's rows then share one factor, and can go through the blocked product's inner loop.
    bool multiplies = false;
    // It serves only calls in which this axis holds a few terms, for many results.
    int if_few = none;
    bool picks_lanes = false;  // for those terms, and makes no copies
    // It reads strided operands as they lie, and serves only calls in which a copy would gain nothing.
    bool spaces_operands = false;
    // It reads gathered rows where they lie, and serves only calls in which those are short.
    bool lists_rows = false;
    // It serves only calls in which these operands, which are positions or numbers, are within the limit.
    std::uint64_t limited = 0;
    index limit = endless;

    constexpr bool peels() const { return mapped_levels > 0; }
    /// Whether some boxes are one plain call of its loop.
    constexpr bool may_lie_as_it_is() const {
        return conforms != conformity::never && !peels() && !picks_lanes;
    }
};

/// A stage's optional nests come first. A product has no others, since its last resort is cpu/product/.
struct lowered_stage {
    int first_nest = 0, nests = 0;
    int epilogue = none;  // of a product: the stage that can run on its accumulators
    int product = none;   // of such a stage
    int sums = none;      // and its load of them

    constexpr bool operator==(const lowered_stage&) const = default;
};

template <class Lists>
struct nest_lists {
    template <class T>
    using of = typename Lists::template of<T>;

    of<lowered_stage> stages;
    of<nest> nests;
    of<loop> loops;
    of<loop_operand> operands;
    of<loop_total> totals;
    of<instruction> instructions;

    constexpr const loop& loop_of(int id) const { return loops[nests[id].loop]; }
    /// The last of a product's nests that `multiplies`, or none.
    constexpr int multiplier_of(int stage) const {
        const lowered_stage& own = stages[stage];
        for (int id = own.first_nest + own.nests - 1; id >= own.first_nest; --id)
            if (nests[id].multiplies) return id;
        return none;
    }
    constexpr const loop_operand& operand(const loop& l, int k) const {
        return operands[l.first_operand + k];
    }

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        f(stages, o.stages), f(nests, o.nests), f(loops, o.loops), f(operands, o.operands);
        f(totals, o.totals), f(instructions, o.instructions);
    }
};

using nests = nest_lists<growing_lists>;
using nests_view = nest_lists<viewed_lists>;

}  // namespace kiln::KILN_DETAIL
