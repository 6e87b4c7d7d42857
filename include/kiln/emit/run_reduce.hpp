// Runs a stage that reduces. The order of its additions follows from the shapes and the strides of its
// inputs, never from the pool or the output, so every way of running it gives the same bits.
#pragma once

#include "kiln/emit/offset_walk.hpp"
#include "kiln/emit/run_map.hpp"

namespace kiln::KILN_DETAIL {

/// The blocks along some of a loop's axes, numbered in the loop's order.
struct block_grid {
    int count = 0;
    int axes[max_rank];
    index steps[max_rank], blocks[max_rank];
    index total = 1;

    block_grid(const loop_order& loops, axis_set among, index rows, index columns) {
        for (int i = 0; i < loops.count; ++i) {
            const int axis = loops.axes[i];
            if (!has_axis(among, axis)) continue;
            axes[count] = axis;
            steps[count] = axis == loops.row ? rows : axis == loops.column ? columns : 1;
            total *= blocks[count] = parts_of(loops.extent(axis), steps[count]);
            ++count;
        }
    }

    void go_to(index number, index* at) const {
        for (int i = count - 1; i > 0; number /= blocks[i--]) at[axes[i]] = number % blocks[i] * steps[i];
        if (count > 0) at[axes[0]] = number * steps[0];
    }
};

/// The block at `at`, cut short by the loop's ends.
inline block_place place_at(const loop_order& loops, const index* at, index rows, index columns) {
    const auto size = [&](int axis, index most) {
        return axis == none ? 1 : lesser_of(most, loops.extent(axis) - at[axis]);
    };
    return {at, size(loops.row, rows), size(loops.column, columns)};
}

class reduce_driver {
public:
    explicit reduce_driver(loop_order& loops)
        : loops_(loops), s_(loops.s), code_(loops.f.code_of(s_)), bytes_(bytes_of(s_.loop.element)) {
        for (int axis = 0; axis < loops.whole.rank; ++axis)
            (has_axis(s_.reduced, axis) ? reduced_ : kept_) *= loops.extent(axis);
    }

    void run(executor_ref workers) {
        choose_axes();
        loops_.aim_prefetches();
        const staging_need need(loops_);
        choose_block(need);
        arena_bytes_ = need.bytes(rows_, columns_);
        const block_grid results(loops_, ~s_.reduced, rows_, columns_);
        const block_grid terms(loops_, s_.reduced, rows_, columns_);
        const index parts = kept_ > most_kept_in_parts ? 1
                                                       : lesser_of(lesser_of(most_parts, terms.total),
                                                                   kept_ * reduced_ / loops_.f.p.least.task);
        if (parts > 1) {
            for (index i = 0; i < results.total; ++i) run_in_parts(workers, results, i, terms, parts);
            return;
        }
        const index tasks = greater_of(1, lesser_of(lesser_of(workers.concurrency(), results.total),
                                                    kept_ * reduced_ / loops_.f.p.least.task));
        workers.run(static_cast<int>(tasks), [&](int task) {
            const interval share = balanced_part(results.total, task, tasks);
            if (const int right = dense_factor(); right != none)
                return multiply_columns(right, results, share);
            block_runner::with(loops_, arena_bytes_, [&](block_runner& runner) {
                index at[max_rank] = {};
                alignas(line_bytes) std::byte total[strip_bytes];
                for (index i = share.start; i < share.stop; ++i) {
                    results.go_to(i, at);
                    reduce(runner, at, terms, {0, reduced_ == 0 ? 0 : terms.total}, total);
                    store(at, total);
                }
            });
        });
    }

private:
    static constexpr index strip_bytes = 4096;  // of results that are reduced together
    static constexpr index most_parts = 16, most_kept_in_parts = 64;
    static constexpr int levels = 4, radix = 64;

    void choose_axes() {
        int lead = none;
        int most = -1;
        for (int k = 0; k < s_.loads; ++k) {
            int moves = 0;
            for (int i = 0; i < loops_.count; ++i) moves += loops_.stride(k, loops_.axes[i]) != 0 ? 1 : 0;
            if (moves > most) lead = k, most = moves;
        }
        if (lead != none) loops_.sort_axes(lead);
        loops_.merge_axes(s_.reduced);
        index kept_inside = 1;
        for (int i = loops_.count - 1; i >= 0 && !has_axis(s_.reduced, loops_.axes[i]); --i)
            kept_inside *= loops_.extent(loops_.axes[i]);
        const index run = loops_.extent(loops_.innermost(s_.reduced));
        // Overlapping windows are as dense along a kept axis as along their taps.
        const int kept = loops_.innermost(~s_.reduced);
        if (lead != none && loops_.extent(kept) > run &&
            loops_.stride(lead, kept) == loops_.operands[lead].bytes)
            kept_inside = greater_of(kept_inside, loops_.extent(kept));
        along_rows_ = kept_inside > 1 ? kept_inside < 8 && run >= 32 : run >= 16 || kept_ < 8;
        loops_.merge_axes(~s_.reduced);
        loops_.column = loops_.innermost(along_rows_ ? s_.reduced : ~s_.reduced);
        loops_.row = loops_.innermost(along_rows_ ? ~s_.reduced : s_.reduced);
    }

    /// The block's length along the reduced axis is chosen first, and without regard to the other.
    void choose_block(const staging_need& need) {
        const index unit = greater_of(s_.wide.lanes, 64);
        if (along_rows_) {
            bool is_strided = false;
            for (int k = 0; k < s_.loads; ++k) is_strided = is_strided || loops_.is_strided(k);
            const index fitting = lesser_of(
                greater_of(staging_bytes / 8 / (s_.loads + 1) / (is_strided ? 4 : 1) / unit, 1) * unit, 4096);
            columns_ = lesser_of(
                s_.is_copy && !is_strided ? (loops_.operands[0].irregular != 0 ? 2048 : 4096) : fitting,
                loops_.extent(loops_.column));
            rows_ = lesser_of(greater_of(need.rows_for(columns_), is_strided ? 4 : 1), strip_bytes / bytes_);

        } else {
            rows_ = kept_ >= 256 ? 8 : 64;
            columns_ = strip_bytes / bytes_;
            if (dense_factor() == none || kept_ <= most_kept_in_parts)
                columns_ =
                    lesser_of(need.columns_for(lesser_of(rows_, loops_.extent(loops_.row)), 16), columns_);
        }
        rows_ = greater_of(1, lesser_of(rows_, loops_.extent(loops_.row)));
        columns_ = greater_of(1, lesser_of(columns_, loops_.extent(loops_.column)));
    }

    block_place place_at(const index* at) const { return detail::place_at(loops_, at, rows_, columns_); }
    index results_at(const index* at) const { return along_rows_ ? place_at(at).rows : place_at(at).columns; }

    void combine(std::byte* to, bool is_first, const std::byte* from, index row, index rows,
                 index count) const {
        const reduction_block b{to, from, row, rows, count, is_first};
        code_.reduce_columns(&b);
    }

    /// A cascade: each level takes `radix` totals of the one below, so the error grows with the logarithm.
    /// `add(i, is_first)` adds block `i` to `total`.
    template <class Add>
    void cascade(interval share, std::byte* total, index count, Add add) const {
        alignas(line_bytes) std::byte upper[levels][strip_bytes];
        const auto level = [&](int i) { return i == 0 ? total : upper[i]; };
        index held[levels] = {};
        if (share.start == share.stop) combine(total, true, total, 0, 0, count);
        for (index i = share.start; i < share.stop; ++i) {
            add(i, held[0]++ == 0);
            for (int l = 0; l + 1 < levels && held[l] == radix; held[l++] = 0)
                combine(level(l + 1), held[l + 1]++ == 0, level(l), 0, 1, count);
        }
        for (int l = 1; l < levels; ++l)
            if (held[l] > 0) combine(total, held[0]++ == 0, level(l), 0, 1, count);
    }

    void reduce(block_runner& runner, index* at, const block_grid& terms, interval share,
                std::byte* total) const {
        cascade(share, total, results_at(at), [&](index i, bool is_first) {
            terms.go_to(i, at);
            const block_place place = place_at(at);
            const block_operand values = runner.values(place);
            const reduction_block b{total, values.data, values.row, place.rows, place.columns, is_first};
            (along_rows_ ? code_.reduce_rows : code_.reduce_columns)(&b);
        });
    }

    /// The factor whose columns are dense, if the other's are dense or repeated, and the stage only
    /// multiplies them.
    int dense_factor() const {
        if (!s_.sums_products || along_rows_ || reduced_ == 0 ||
            (loops_.operands[0].irregular | loops_.operands[1].irregular) != 0)
            return none;
        const int dense = loops_.stride(1, loops_.column) == bytes_ ? 1 : 0;
        return loops_.stride(dense, loops_.column) == bytes_ && !loops_.is_strided(1 - dense) ? dense : none;
    }

    /// Keeps such products in registers until they are added.
    void multiply_columns(int right, const block_grid& results, interval share) const {
        offset_walk walk(loops_, s_.reduced, 1 - right, right);
        const index depth = reduced_ <= product_depth ? reduced_ : rows_;
        index terms[2][product_depth];
        if (depth == reduced_) walk.take(depth, terms[0], terms[1]);
        index at[max_rank] = {};
        alignas(line_bytes) std::byte total[strip_bytes];
        for (index i = share.start; i < share.stop; ++i) {
            results.go_to(i, at);
            column_products b{total,
                              loops_.address(1 - right, at),
                              loops_.address(right, at),
                              terms[0],
                              terms[1],
                              results_at(at),
                              depth,
                              loops_.stride(1 - right, loops_.column) == 0,
                              true};
            cascade({0, parts_of(reduced_, depth)}, total, b.columns, [&](index block, bool is_first) {
                b.depth = lesser_of(depth, reduced_ - block * depth), b.is_first = is_first;
                if (depth != reduced_) walk.take(b.depth, terms[0], terms[1]);
                code_.multiply_columns(&b);
            });
            store(at, total);
        }
    }

    /// Few results of many terms: the terms are cut into parts, by their number alone.
    void run_in_parts(executor_ref workers, const block_grid& results, index number, const block_grid& terms,
                      index parts) const {
        constexpr index row = most_kept_in_parts * 8;
        alignas(line_bytes) std::byte totals[most_parts + 1][row];
        const index tasks = lesser_of(workers.concurrency(), parts);
        workers.run(static_cast<int>(tasks), [&](int task) {
            block_runner::with(loops_, arena_bytes_, [&](block_runner& runner) {
                index at[max_rank] = {};
                results.go_to(number, at);
                const interval share = balanced_part(parts, task, tasks);
                for (index part = share.start; part < share.stop; ++part)
                    reduce(runner, at, terms, balanced_part(terms.total, part, parts), totals[part]);
            });
        });
        index at[max_rank] = {};
        results.go_to(number, at);
        combine(totals[most_parts], true, totals[0], row, parts, results_at(at));
        store(at, totals[most_parts]);
    }

    void store(const index* at, const std::byte* total) const {
        const int k = s_.loads;
        std::byte* const to = loops_.address(k, at);
        const index stride = loops_.stride(k, along_rows_ ? loops_.row : loops_.column);
        loops_.f.copy(bytes_, {to, 0, stride == 0 ? bytes_ : stride, total, 0, bytes_, 1, results_at(at)});
    }

    loop_order& loops_;
    const stage& s_;
    const stage_code& code_;
    int bytes_;
    index kept_ = 1, reduced_ = 1;
    bool along_rows_ = true;  // each row of a block gives a result; otherwise each column does
    index rows_ = 1, columns_ = 1, arena_bytes_ = 0;
};

inline void run_reduce(const frame& f, const stage& s, const box& b, executor_ref workers) {
    auto* const placed =
        static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand)));
    loop_order loops(f, s, b, placed);
    reduce_driver(loops).run(workers);
}

}  // namespace kiln::KILN_DETAIL
