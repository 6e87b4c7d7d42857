// Every constant by which loops are fitted to a processor. Those of tiles are in schedule/program.hpp, since
// one plan serves every processor.
#pragma once

#include "kiln/launch/locate.hpp"
#include "kiln/schedule/cost_model.hpp"
#include "kiln/simd/config.hpp"

namespace kiln::KILN_DETAIL {

/// All that lowering knows of an instruction set.
struct target {
    int vector_bytes = 64;
    int registers = 32;
};

/// Independent vectors in one step of a loop: they hide latency, until the registers run out.
constexpr int vectors_per_step(const target& t, int cost, int totals, bool has_pixels) {
    if (cost > 400 || 4 * totals > t.registers) return 1;
    const bool is_light = cost <= (has_pixels ? t.registers / 2 : t.registers < 32 ? 14 : 200);
    return is_light && 8 * totals <= t.registers ? 4 : 2;
}

/// A short recurrence waits for its own state, so it takes four vectors if their states fit the registers.
/// What no step changes can be read from the stack.
constexpr bool waits_for_state(const target& t, int cost, int totals) {
    return cost <= 40 && 6 * totals <= t.registers;
}

/// Fewer of them, if each holds so many registers that more than a few would be spilled.
constexpr int vectors_that_fit(const target& t, int vectors, int live) {
    while (vectors > 1 && 4 * vectors * live > 5 * t.registers) vectors /= 2;
    return vectors;
}

/// The rows that a stencil spans are computed again by each step, so a taller one takes more rows at once.
/// Rows that are a feature map's pixels are few, and those short of a step are slow.
constexpr int stencil_rows_per_step(const target& t, int instructions, int span, bool are_pixels) {
    if (instructions > 400) return 1;
    if (instructions > 160) return 2;
    if (t.registers < 32 || are_pixels) return span > 2 ? 6 : 4;
    if (span > 4) return 12;
    return span > 2 ? 8 : 6;
}

/// Several rows at once are harder on the hardware's prefetching than one, so they must save real work.
constexpr bool is_worth_unrolling(int one_row, int all_rows, int rows) {
    return 5 * all_rows <= 4 * rows * one_row;
}

/// Taps that span so many columns give each vector enough work that two make a step.
inline constexpr int least_shared_span = 6;

/// A value of so many operations is cut from its neighbours' lanes rather than computed again. Any set cuts
/// four lanes of 4 bytes in one instruction.
inline constexpr int least_slid_work = 2, widest_slide = 4;

/// Among no more loads, it pays to compare each with the others, for those that can share an address.
inline constexpr int most_compared_loads = 64;

/// Rows that share a load are taken four at a time, or all together if there are no more than this.
inline constexpr int shared_rows = 4, most_shared_rows = 8;
/// Single rows keep so many such loads in registers.
constexpr int most_hoisted_loads(const target& t) { return 3 * t.registers / 4; }
/// A longer body gains too little from sharing a load to be compiled once for each row.
inline constexpr int most_shared_instructions = 32;

/// A constant row up to this long is cheaper to read element by element than to copy first.
inline constexpr index most_spaced_columns = 16;
/// A running total along the rows takes this many of them at once, since each term waits for the last.
inline constexpr int scanned_rows = 4;
/// A step that costs more has enough work for whole vectors, even if it reads them element by element.
inline constexpr int most_waiting_cost = 20;

/// A sweep of constant extents, and of no more elements and instructions than these, is compiled as one
/// function, with its extents and strides as constants.
inline constexpr index most_fixed_elements = 4096;
inline constexpr int most_fixed_instructions = 256;

/// The launch of a kernel with no more stages places their operands itself, which saves each a few
/// nanoseconds.
inline constexpr int most_inlined_stages = 6;
/// A body with more has its inner loops in functions of their own. Each call of one takes about 30
/// instructions.
inline constexpr int most_inlined_instructions = 48, most_inlined_operands = 4;

/// A body of up to so many instructions is compiled once more, for calls whose positions fit 32 bits.
inline constexpr int most_twice_compiled_instructions = 64;

/// Rows that are too short for a wide step are taken this many at a time.
inline constexpr index most_narrow_rows = 32;
/// A reduction's body that costs no more is compiled once more, for rows that take one step.
inline constexpr int most_short_row_cost = 40;

/// A stencil with so many dense operands has its single rows compiled once more, without masks.
inline constexpr int least_unmasked_loads = 8;
/// A map's body that costs no more is compiled once more, for data in the cache.
inline constexpr int most_cached_map_cost = 24;

/// A reduction's body that costs no more is compiled for whole vectors too, since it would take as long to
/// find its idle lanes.
inline constexpr int most_unmasked_row_cost = 10;

/// One that costs no more than this is written out for each of the rows that are folded together.
inline constexpr int most_unrolled_row_cost = 6;
/// Down the rows, such a cheap term is written out `streams_at_once` times, and long rows need no prefetches.
inline constexpr int most_unrolled_term_cost = 6;

/// A filter's term that costs no more waits for its loads, most of which span two lines.
inline constexpr int most_paired_cost = 6;

/// So many short rows repay a step that takes several of them.
inline constexpr index least_joined_rows = 12;

/// The rows whose totals are folded together, so that they share the shuffles.
inline constexpr int most_folded_rows = 16;

/// One lane adds up so many floats in sequence, and one level of a cascade so many totals of the one below.
inline constexpr index rounded_terms = 64;
/// A block takes so many such parts of a row. Rows that were cut shorter would keep the processor from
/// fetching ahead, and longer blocks would leave threads too few to share.
inline constexpr index parts_in_block = 8;
/// Bytes can be added this many times in 16 bits.
inline constexpr index exact_terms = 256;
/// Rows that lie this far apart are streams, of which the processor follows only so many.
inline constexpr index stream_pitch = threshold(1024), streams_at_once = 8;
/// The totals of a strip of results stay in the nearest cache.
inline constexpr index most_strip_bytes = threshold(16 * 1024);
/// Threads share a reduction's terms, in up to so many parts, if its totals take no more than this.
inline constexpr index most_parts = 16, most_part_bytes = 256;

/// What a sweep's stages visit for one band, as `tile_volume` counts it, and the stack that its calls may
/// take.
inline constexpr index band_elements = threshold(8192), most_band_bytes = 3 * 1024;

/// A call whose arrays take this much may miss the near caches, and results this large are not worth keeping.
/// Zen fetches from its third level well enough by itself.
inline constexpr index least_prefetched_bytes = threshold(1 << 20),
                       least_prefetched_bytes_on_zen = threshold(8 << 20),
                       least_streamed_bytes = threshold(8 << 20);
/// Zen writes to its third level faster than past it. Only a call that also reads much from there gains by
/// streaming results that would fit.
inline constexpr index zen_cache_bytes = threshold(32 << 20);
/// This decides how terms are grouped, so it follows the build and not the processor.
inline constexpr index least_large_bytes =
    KILN_TUNED_FOR_ZEN ? least_prefetched_bytes_on_zen : least_prefetched_bytes;
inline constexpr index prefetch_distance = threshold(4096);
/// A cheaper term of a reduction along the rows has enough loads in flight without that.
inline constexpr int least_prefetching_cost = 4;
/// In a shorter row, the steps up to the first whole line cost more than aligned or streamed stores save. A
/// step of several rows has to take them row by row. Zen gains little from aligning stores that are cached.
inline constexpr index least_streamed_row_bytes = threshold(768),
                       least_aligned_bytes = threshold(KILN_TUNED_FOR_ZEN ? 16 * 1024 : 2048);

/// A loop takes longer to start than fewer rows than this, if they are no longer than that. It then goes
/// along an outer axis.
inline constexpr index few_rows = 8, short_row = 64;

/// Up to this exponent, products are quicker than a logarithm. They cost about so much in all.
inline constexpr double most_constant_exponent = 16;
inline constexpr int constant_power_cost = 12;

/// A pixel's channels share a vector if that leaves at most so many instructions.
inline constexpr int most_rolled_instructions = 64;

/// The like instructions of a lone recurrence share so many lanes: wider shuffles would lengthen its chain.
inline constexpr int most_packed_lanes = 4;
/// A shorter step waits for its own results, and a longer one has too many for a constant expression.
inline constexpr int least_packed_instructions = 24, most_packed_instructions = 1200;
/// An instruction that costs so much repays gathering its sources from several vectors.
inline constexpr int least_gathered_cost = 8;

/// So many rows, of no more bytes than these, repay writing out an operand that they share. It takes four.
inline constexpr index least_lengthened_rows = greater_of(threshold(24), 4), most_lengthened_bytes = 160;
/// So many terms, for no more results than these, repay giving each result several totals. Threads never part
/// so few results, or the order of their terms would depend on the pool.
inline constexpr index least_joined_terms = threshold(96), most_joined_results = 16, most_joined_bytes = 4096;
/// So many rows of so few columns repay the copies that make them long.
inline constexpr index least_short_rows = threshold(192);
/// A body that costs no more takes such rows as they lie, if its results have gaps between them.
inline constexpr int most_uncopied_cost = 20;
/// So many results, of a few terms each, repay the copies that put lanes along them.
inline constexpr index least_parted_results = threshold(96);
/// So many results repay finding the permutes for a reduction over a few terms. A product has a quicker way.
inline constexpr index least_picked_results = threshold(96), least_picked_products = threshold(512);
/// Its cells have no more results than this, and so many of them stay in the cache.
inline constexpr index most_picked_terms = 8, most_picked_results = 64, most_picked_cells = threshold(1024);
/// Each load's order and masks take registers.
inline constexpr int most_picked_loads = 6, most_picked_totals = 4;
constexpr index most_terms_to_pick(index lanes) { return lesser_of(lanes / 2 + 2, most_picked_terms); }
/// Other nests fill their lanes well enough with more columns: those whose lanes run along the columns
/// anyway, and those that write out the terms that many columns share.
constexpr index most_columns_to_pick(index lanes, bool runs_along_columns, bool shares_terms) {
    if (runs_along_columns) return lesser_of(lanes / 2, 6);
    return shares_terms ? most_picked_results / 2 : endless;
}
/// A cell has no more elements than these. Its copy reads over gaps, which must be too short to hold a page.
inline constexpr index most_cell_elements = 128, most_cell_reach = 2048;
/// One permute picks from so many registers.
inline constexpr int most_window_registers = 4;
/// The stack that the patterns of a nest's cells may take.
inline constexpr index most_pattern_bytes = 4 * 1024;
/// Staged blocks stay in the nearest cache, beside the data that is read in place.
inline constexpr index most_staging_bytes = 20 * 1024;
/// Rows and planes that are read again soon are taken so many elements at a time, to stay in the cache.
inline constexpr index most_strip_elements = threshold(32 * 1024);
/// Gathered rows of more columns than a pixel, and no more than this, are read from a list of their places.
/// The stack has room for so many lists.
inline constexpr index most_listed_columns = 512, most_listed_loads = 4;
/// A gathered row of so many columns is read where it lies, as a block of its own.
inline constexpr index least_lone_columns = threshold(1024);
/// So many pixels in a row repay parting all their channels at once, as a block of their own.
inline constexpr index least_split_columns = threshold(256);
/// Rows up to this long are staged whole, which is quicker than cutting off their borders.
inline constexpr index short_row_bytes = threshold(512);
/// So many short rows, with borders only above and below, are read where they lie.
inline constexpr index least_peeled_rows = threshold(24);
/// Columns that are repeated up to so many times are spread in registers. A block that is cut keeps whole
/// groups of them.
inline constexpr index most_spread_repeats = 256;
/// Rows that are repeated up to so many times are read where they lie, a phase at a time.
inline constexpr index most_phases = 4;
/// A transposed operand with no more is read element by element sooner than its copy is set up.
inline constexpr index most_spaced_elements = threshold(1024), most_spaced_rows = 32;
/// So is each of many transposed planes, unless it is so small that a few permutes take it.
inline constexpr index most_spaced_plane = 256, most_permuted_plane = 64;
/// A block that is copied takes as long to set up as so many elements take to compute.
inline constexpr index least_block_elements = threshold(1024);
/// A pattern that is laid end to end fewer times is peeled like any border.
inline constexpr index least_cycles = 4;
/// A reduction stages this much. It is fixed, since it decides how terms are grouped.
inline constexpr index reduction_staging_bytes = 8 * 1024;

/// The stack that a call shares among a small workspace, staged blocks and totals. With its other frames, it
/// stays within 48 KiB.
inline constexpr index stack_bytes = 40 * 1024, least_stack_room = 7 * 1024;
/// What a gather, a large transpose, a product or a staged reduction takes for itself.
inline constexpr index copy_stack_bytes = 14 * 1024;

/// A product of no more steps would not repay setting up its blocks. The first limit is for one that takes
/// the blocked product's inner loop anyway, and the second for one that runs as an ordinary sum.
inline constexpr index most_small_product_steps = threshold(32 * 1024), most_summed_product_steps = 320;
/// Fewer multiplications are quicker as an ordinary sum in any case.
inline constexpr index least_listed_products = 400;

[[gnu::always_inline]] constexpr bool is_small_product(std::uint64_t rows_and_terms, index columns,
                                                       bool multiplies) {
    return rows_and_terms * static_cast<std::uint64_t>((columns + 15) / 16) <=
           static_cast<std::uint64_t>(multiplies ? most_small_product_steps : most_summed_product_steps);
}

/// So few columns would leave a block's vectors mostly idle, or take as long to transpose as to multiply.
/// Each result is better taken along its terms.
[[gnu::always_inline]] constexpr bool are_few_long_dots(std::uint64_t columns, std::uint64_t results,
                                                        std::uint64_t terms) {
    return (columns <= 4 || (columns <= 12 && results <= 144)) && terms >= 16 * columns + 64;
}

/// A matrix with no more results is over before its factor could be transposed, however few its terms are.
inline constexpr std::uint64_t most_dotted_results = 100;

/// Work after a product that costs no more than this is compiled once for each accumulator.
inline constexpr int most_unrolled_epilogue = 10;

}  // namespace kiln::KILN_DETAIL
