// The order of a reduction's additions follows from the shapes and the strides of its inputs, never from the
// pool or the output, so every way of running it gives the same bits.
#pragma once

#include "kiln/emit/block_grid.hpp"
#include "kiln/emit/cascade.hpp"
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

protected:
    index results_at(const index* at) const {
        const int axis = along_rows ? loops.row : loops.column;
        return axis == none ? 1 : lesser_of(along_rows ? rows_ : columns_, loops.extent(axis) - at[axis]);
    }

    /// To `partial`, or to the output if that is null.
    void deliver(const index* at, cascade& totals, std::byte* partial) const {
        if (partial == nullptr)
            store(at, totals.finish(), results_at(at));
        else
            __builtin_memcpy(partial, totals.finish(), results_at(at) * bytes);
    }

    /// Each thread calls `task(for_each)`. Then `for_each(add)` calls `add(at, some_blocks, partial)` for
    /// each of its strips of results. With few results of many terms, the `blocks` are cut into parts, by
    /// their number alone.
    template <class Task>
    void share_out(executor_ref workers, index blocks, const Task& task) const {
        constexpr index most_parts = 16;
        const block_grid results(loops, ~s.reduced, rows_, columns_);
        const index parts = kept > most_kept_in_parts ? 1 : lesser_of(lesser_of(most_parts, blocks), worth());
        const bool has_parts = parts > 1;
        const index shared = has_parts ? parts : results.total;
        const auto tasks =
            static_cast<int>(greater_of(1, lesser_of(lesser_of(workers.concurrency(), shared), worth())));
        alignas(line_bytes) std::byte partial[most_parts + 1][most_kept_in_parts * 8];
        for (index number = 0; number < (has_parts ? results.total : 1); ++number) {
            workers.run(tasks, [&](int own) __attribute__((noinline)) {
                task([&](const auto& add) {
                    index at[max_rank] = {};
                    const interval share = balanced_part(shared, own, tasks);
                    for (index i = share.start; i < share.stop; ++i) {
                        results.go_to(has_parts ? number : i, at);
                        add(at, has_parts ? balanced_part(blocks, i, parts) : interval{0, blocks},
                            has_parts ? partial[i] : nullptr);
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

    index rows_ = 1, columns_ = 1;  // of a block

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

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
