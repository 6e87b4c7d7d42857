// Runs a sum of products in which no factor serves several rows, as in a depthwise convolution, a filter or a
// dot product. The products stay in registers until they are added.
#pragma once

#include "kiln/emit/column_product_loop.hpp"
#include "kiln/emit/offset_walk.hpp"
#include "kiln/emit/run_reduce.hpp"

namespace kiln::KILN_DETAIL {

class column_product_driver : reduction_order {
public:
    explicit column_product_driver(const reduction_order& order) : reduction_order(order) {
        if (loops.stride(right_, loops.column) != bytes) std::swap(left_, right_);
    }

    /// Whether one factor's columns are dense, and the other's are dense or, across results, repeated.
    bool applies() const {
        const index step = loops.stride(left_, loops.column);
        return reduced > 0 && (loops.operands[left_].irregular | loops.operands[right_].irregular) == 0 &&
               loops.stride(right_, loops.column) == bytes && (step == bytes || (step == 0 && !along_rows));
    }

    void run(executor_ref workers) {
        choose_block();
        const block_grid results(loops, ~s.reduced, rows_, columns_);
        // Few results of many terms: the terms are cut into parts, by their number alone.
        const index parts =
            kept > most_kept_in_parts ? 1 : lesser_of(lesser_of(most_parts, blocks_), worth());
        const bool has_parts = parts > 1;
        const index shared = has_parts ? parts : results.total;
        const auto tasks =
            static_cast<int>(greater_of(1, lesser_of(lesser_of(workers.concurrency(), shared), worth())));
        alignas(line_bytes) std::byte partial[most_parts + 1][most_kept_in_parts * 8];
        for (index number = 0; number < (has_parts ? results.total : 1); ++number) {
            workers.run(tasks, [&](int task) __attribute__((noinline)) {
                term_tables terms{offset_walk(loops, tabled_axes(), left_, right_)};
                index at[max_rank] = {};
                const interval share = balanced_part(shared, task, tasks);
                for (index i = share.start; i < share.stop; ++i) {
                    results.go_to(has_parts ? number : i, at);
                    if (has_parts)
                        add_up(at, terms, balanced_part(blocks_, i, parts), partial[i]);
                    else
                        add_up(at, terms, {0, blocks_}, nullptr);
                }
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
    static constexpr index longest_run = 4096;

    /// The offsets of one group of terms.
    struct term_tables {
        explicit term_tables(const offset_walk& all) : walk(all) {}

        offset_walk walk;
        index group = none, depth = 0;
        index left[product_depth], right[product_depth];
    };

    axis_set tabled_axes() const { return s.reduced & ~only_axis(loops.column); }

    /// A block is a group of `depth_` terms from the tables. Along rows, it is one piece of their runs.
    void choose_block() {
        const index length = loops.extent(loops.column);
        const index terms = along_rows ? reduced / length : reduced;
        if (along_rows) {
            columns_ = lesser_of(length, longest_run), pieces_ = parts_of(length, longest_run);
            depth_ = lesser_of(longest_run / columns_, product_depth);
        } else {
            // Long rows that lie far apart are streams, and the hardware follows only a few.
            const bool are_streams =
                kept >= 256 && distance_from_zero(loops.stride(right_, loops.row)) >= 1024;
            slides_ = loops.stride(left_, loops.column) == 0 && loops.stride(right_, loops.row) == bytes &&
                      loops.extent(loops.row) == terms;
            depth_ = are_streams && terms > 32 ? 16 : product_depth;
        }
        blocks_ = parts_of(terms, depth_) * pieces_;
        is_direct_ = blocks_ == 1 && (along_rows || loops.stride(s.loads, loops.column) == bytes);
        if (along_rows) {
            rows_ = lesser_of(parts_of(loops.f.p.least.task, reduced), strip_bytes / bytes);
            if (kept <= most_kept_in_parts) rows_ = kept;
        } else {
            loops.row = is_direct_ ? loops.innermost(~s.reduced & ~only_axis(loops.column)) : none;
            columns_ = lesser_of(length, strip_bytes / bytes);
            rows_ = longest_run / columns_;
        }
    }

    index results_at(const index* at) const {
        const block_place place = place_at(loops, at, rows_, columns_);
        return along_rows ? place.rows : place.columns;
    }

    /// Adds some of the blocks of the results at `at`. They go to `partial`, or to the output if that is
    /// null.
    void add_up(index* at, term_tables& terms, interval blocks, std::byte* partial) const {
        if (is_direct_)
            return multiply(at, terms, 0, loops.address(s.loads, at), loops.stride(s.loads, loops.row), true);
        const index count = results_at(at);
        cascade totals(code, count);
        for (index block = blocks.start; block < blocks.stop; ++block) {
            multiply(at, terms, block, totals.total(), bytes, totals.is_empty());
            totals.count_block();
        }
        if (partial == nullptr)
            store(at, totals.finish(), count);
        else
            __builtin_memcpy(partial, totals.finish(), count * bytes);
    }

    [[gnu::noinline]] void multiply(index* at, term_tables& terms, index block, std::byte* to, index to_row,
                                    bool is_first) const {
        const index group = pieces_ == 1 ? block : block / pieces_;
        if (group != terms.group) {
            if (group != terms.group + 1) terms.walk.go_to(group * depth_);
            terms.group = group, terms.depth = lesser_of(depth_, terms.walk.total - group * depth_);
            terms.walk.take(terms.depth, terms.left, terms.right);
        }
        if (along_rows) at[loops.column] = (block - group * pieces_) * columns_;
        const block_place place = place_at(loops, at, rows_, columns_);
        const column_products b{to,
                                loops.address(left_, at),
                                loops.address(right_, at),
                                to_row,
                                loops.stride(left_, loops.row),
                                loops.stride(right_, loops.row),
                                terms.left,
                                terms.right,
                                place.rows,
                                place.columns,
                                terms.depth,
                                loops.stride(left_, loops.column) == 0,
                                along_rows,
                                is_first,
                                slides_};
        code.multiply_columns(&b);
    }

    int left_ = 0, right_ = s.loads - 1;  // The right factor's columns are dense.
    index rows_ = 1, columns_ = 1, depth_ = 1, pieces_ = 1, blocks_ = 1;
    bool slides_ = false;
    bool is_direct_ = false;  // one block holds all the terms, and is written straight to the output
};

inline void sum_products(loop_order& loops, executor_ref workers) {
    const reduction_order order(loops);
    if (column_product_driver driver(order); driver.applies())
        driver.run(workers);
    else
        reduce_driver(order).run(workers);
}

inline void run_column_products(const frame& f, const stage& s, const box& b, executor_ref workers) {
    placed_operand placed[3];
    loop_order loops(f, s, b, placed);
    sum_products(loops, workers);
}

}  // namespace kiln::KILN_DETAIL
