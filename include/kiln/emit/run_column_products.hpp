// Runs a sum of products in which no factor serves several rows, as in a depthwise convolution, a filter or a
// dot product. The products stay in registers until they are added.
#pragma once

#include "kiln/cpu/product/offset_walk.hpp"
#include "kiln/emit/column_product_loop.hpp"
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
        share_out(workers, blocks_, [&](const auto& for_each) {
            term_tables terms{offset_walk(loops, tabled_axes(), left_, right_)};
            for_each(
                [&](index* at, interval blocks, std::byte* partial) { add_up(at, terms, blocks, partial); });
        });
    }

private:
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
            rows_ = greater_of(longest_run / columns_, 16);
            if (loops.stride(right_, loops.row) == 0 && loops.stride(left_, loops.column) == bytes)
                std::swap(left_, right_);
        }
    }

    /// Adds some of the blocks of the results at `at`.
    void add_up(index* at, term_tables& terms, interval blocks, std::byte* partial) const {
        if (is_direct_)
            return multiply(at, terms, 0, loops.address(s.loads, at), loops.stride(s.loads, loops.row), true);
        cascade totals(code, results_at(at), bytes);
        for (index block = blocks.start; block < blocks.stop; ++block) {
            multiply(at, terms, block, totals.total(), bytes, totals.is_empty());
            totals.count_block();
        }
        deliver(at, totals, partial);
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
    index depth_ = 1, pieces_ = 1, blocks_ = 1;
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
