// Runs a stage that reduces. The order of its additions follows from the shapes and the strides of its
// inputs, never from the pool or the output, so every way of running it gives the same bits.
#pragma once

#include "kiln/emit/block_grid.hpp"
#include "kiln/emit/cascade.hpp"
#include "kiln/emit/run_block.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// A reduction's loops, with their rows and columns chosen.
struct reduction_order {
    /// With no more results than this, threads share the terms instead.
    static constexpr index most_kept_in_parts = 64;

    loop_order& loops;
    const stage& s;
    const stage_code& code;
    int bytes;
    index kept = 1, reduced = 1;  // how many results, and terms of each
    bool along_rows = true;       // each row of a block gives a result; otherwise each column does

    explicit reduction_order(loop_order& order)
        : loops(order), s(order.s), code(order.f.code_of(s)), bytes(bytes_of(s.loop.element)) {
        for (int axis = 0; axis < loops.whole.rank; ++axis)
            (has_axis(s.reduced, axis) ? reduced : kept) *= loops.extent(axis);
        const int lead = leading_operand();
        if (lead != none) loops.sort_axes(lead);
        loops.merge_axes(s.reduced);
        index kept_inside = 1;
        for (int i = loops.count - 1; i >= 0 && !has_axis(s.reduced, loops.axes[i]); --i)
            kept_inside *= loops.extent(loops.axes[i]);
        const index run = loops.extent(loops.innermost(s.reduced));
        // Overlapping windows are as dense along a kept axis as along their taps.
        const int inner = loops.innermost(~s.reduced);
        if (lead != none && loops.extent(inner) > run &&
            loops.stride(lead, inner) == loops.operands[lead].bytes)
            kept_inside = greater_of(kept_inside, loops.extent(inner));
        along_rows = kept_inside > 1 ? kept_inside < 8 && run >= 32 : run >= 16 || kept < 8;
        loops.merge_axes(~s.reduced);
        loops.column = loops.innermost(along_rows ? s.reduced : ~s.reduced);
        loops.row = loops.innermost(along_rows ? ~s.reduced : s.reduced);
    }

    /// How many threads the work is worth.
    index worth() const { return kept * reduced / loops.f.p.least.task; }

    /// Writes `count` results, from the one at `at`.
    void store(const index* at, const std::byte* totals, index count) const {
        const index stride = loops.stride(s.loads, along_rows ? loops.row : loops.column);
        loops.f.copy(
            bytes, {loops.address(s.loads, at), 0, stride == 0 ? bytes : stride, totals, 0, bytes, 1, count});
    }

private:
    /// The load that moves along the most axes.
    int leading_operand() const {
        int lead = none;
        int most = -1;
        for (int k = 0; k < s.loads; ++k) {
            int moves = 0;
            for (int i = 0; i < loops.count; ++i) moves += loops.stride(k, loops.axes[i]) != 0 ? 1 : 0;
            if (moves > most) lead = k, most = moves;
        }
        return lead;
    }
};

class reduce_driver : reduction_order {
public:
    explicit reduce_driver(const reduction_order& order) : reduction_order(order) {}

    void run(executor_ref workers) {
        loops.aim_prefetches();
        const staging_need need(loops, reduces_wide_ || combines_rows_);
        choose_block(need);
        // Down the columns, the next elements to be read lie under these.
        for (int k = 0; k < s.loads && !along_rows && columns_ < loops.extent(loops.column); ++k)
            loops.operands[k].ahead = loops.stride(k, loops.row);
        const block_grid results(loops, ~s.reduced, rows_, columns_);
        const block_grid terms(loops, s.reduced, rows_, columns_);
        // Few results of many terms: the terms are cut into parts, by their number alone.
        const index parts =
            kept > most_kept_in_parts ? 1 : lesser_of(lesser_of(most_parts, terms.total), worth());
        const bool has_parts = parts > 1;
        const index shared = has_parts ? parts : lesser_of(results.total, worth());
        const auto tasks = static_cast<int>(greater_of(1, lesser_of(workers.concurrency(), shared)));
        alignas(line_bytes) std::byte partial[most_parts + 1][most_kept_in_parts * 8];
        for (index number = 0; number < (has_parts ? results.total : 1); ++number) {
            workers.run(tasks, [&](int task) __attribute__((noinline)) {
                block_runner::with(loops, need.bytes(rows_, columns_), [&](block_runner& runner) {
                    index at[max_rank] = {};
                    const interval share = balanced_part(has_parts ? parts : results.total, task, tasks);
                    for (index i = share.start; i < share.stop; ++i) {
                        results.go_to(has_parts ? number : i, at);
                        cascade totals(code, results_at(at));
                        reduce(runner, at, terms,
                               has_parts ? balanced_part(terms.total, i, parts) : interval{0, terms.total},
                               totals);
                        if (has_parts)
                            __builtin_memcpy(partial[i], totals.finish(), sizeof(partial[i]));
                        else
                            store(at, totals.finish(), results_at(at));
                    }
                });
            });
            if (!has_parts) return;
            index at[max_rank] = {};
            results.go_to(number, at);
            const reduction_block b{partial[parts], partial[0],     sizeof(partial[0]),
                                    parts,          results_at(at), true};
            code.reduce_columns(&b);
            store(at, b.to, b.columns);
        }
    }

private:
    static constexpr index most_parts = 16;

    bool can_reduce_wide() const {
        for (int k = 0; k < s.loads; ++k)
            if (loops.operands[k].operand->is_row_scalar && !is_repeated(loops, k)) return false;
        return along_rows && code.reduce_wide != nullptr;
    }

    /// The block's length along the reduced axis is chosen first, and without regard to the other.
    void choose_block(const staging_need& need) {
        const index unit = greater_of(s.wide.lanes, 64);
        if (along_rows) {
            bool is_strided = false;
            for (int k = 0; k < s.loads; ++k) is_strided = is_strided || loops.is_strided(k);
            index fitting = lesser_of(
                greater_of(staging_bytes / 8 / (s.loads + 1) / (is_strided ? 4 : 1) / unit, 1) * unit, 4096);
            if (reduces_wide_ && !is_strided && loops.f.p.steps.empty())
                fitting = lesser_of(64 * s.wide.lanes, 4096);
            columns_ = lesser_of(
                s.is_copy && !is_strided ? (loops.operands[0].irregular != 0 ? 2048 : 4096) : fitting,
                loops.extent(loops.column));
            rows_ = lesser_of(greater_of(need.rows_for(columns_), is_strided ? 4 : 1), strip_bytes / bytes);
        } else {
            // Rows that lie a page apart are streams, of which the processor follows only so many.
            rows_ = kept * bytes >= 2048 ? 8 : kept >= 256 ? 32 : 64;
            columns_ = lesser_of(need.columns_for(lesser_of(rows_, loops.extent(loops.row)), 16),
                                 strip_bytes / bytes);
        }
        rows_ = greater_of(1, lesser_of(rows_, loops.extent(loops.row)));
        columns_ = greater_of(1, lesser_of(columns_, loops.extent(loops.column)));
    }

    index results_at(const index* at) const {
        const int axis = along_rows ? loops.row : loops.column;
        return axis == none ? 1 : lesser_of(along_rows ? rows_ : columns_, loops.extent(axis) - at[axis]);
    }

    void reduce(block_runner& runner, index* at, const block_grid& terms, interval share,
                cascade& totals) const {
        for (index i = share.start; i < share.stop && reduced > 0; ++i) {
            terms.go_to(i, at);
            block_place place = place_at(loops, at, rows_, columns_);
            if (combines_rows_) {
                const reduction_block none_yet{totals.total(), nullptr, 0, 0, place.columns, true};
                if (totals.is_empty()) code.reduce_columns(&none_yet);
                runner.combine_rows(place, totals.total());
                totals.count_block();
                continue;
            }
            const index columns = place.columns;
            const block_operand values =
                runner.values(place, reduces_wide_ ? totals.total() : nullptr, totals.is_empty());
            const reduction_block b{totals.total(), values.data,
                                    values.row,     place.rows,
                                    place.columns,  totals.is_empty() && place.columns == columns};
            if (b.columns > 0) (along_rows ? code.reduce_rows : code.reduce_columns)(&b);
            totals.count_block();
        }
    }

    bool reduces_wide_ = can_reduce_wide();
    // In a short row, each term would wait for the one above it.
    bool combines_rows_ = !along_rows && !s.is_copy && loops.extent(loops.column) >= 128;
    index rows_ = 1, columns_ = 1;
};

inline void run_reduce(const frame& f, const stage& s, const box& b, executor_ref workers) {
    auto* const placed =
        static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand)));
    loop_order loops(f, s, b, placed);
    reduce_driver(reduction_order(loops)).run(workers);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
