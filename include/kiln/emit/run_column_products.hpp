// Runs a sum of products in which no factor serves several rows, as in a depthwise convolution or a filter.
// The products stay in registers until they are added.
#pragma once

#include "kiln/emit/offset_walk.hpp"
#include "kiln/emit/run_reduce.hpp"

namespace kiln::KILN_DETAIL {

class column_product_driver : reduction_order {
public:
    explicit column_product_driver(const reduction_order& order)
        : reduction_order(order), right_(loops.stride(1, loops.column) == bytes ? 1 : 0) {}

    /// Whether one factor's columns are dense, and the other's are dense or repeated.
    bool applies() const {
        return !along_rows && reduced > 0 && (kept > most_kept_in_parts || worth() <= 1) &&
               (loops.operands[0].irregular | loops.operands[1].irregular) == 0 &&
               loops.stride(right_, loops.column) == bytes && !loops.is_strided(1 - right_);
    }

    void run(executor_ref workers) const {
        const block_grid results(loops, ~s.reduced, 1, strip_bytes / bytes);
        const index tasks =
            greater_of(1, lesser_of(lesser_of(workers.concurrency(), results.total), worth()));
        workers.run(static_cast<int>(tasks),
                    [&](int task) { multiply(results, balanced_part(results.total, task, tasks)); });
    }

private:
    void multiply(const block_grid& results, interval share) const {
        offset_walk walk(loops, s.reduced, 1 - right_, right_);
        const index depth = reduced <= product_depth ? reduced : kept >= 256 ? 8 : 64;
        index terms[2][product_depth];
        if (depth == reduced) walk.take(depth, terms[0], terms[1]);
        index at[max_rank] = {};
        for (index i = share.start; i < share.stop; ++i) {
            results.go_to(i, at);
            const index columns = place_at(loops, at, 1, strip_bytes / bytes).columns;
            cascade totals(code, columns);
            for (index done = 0; done < reduced; done += depth) {
                const column_products b{totals.total(),
                                        loops.address(1 - right_, at),
                                        loops.address(right_, at),
                                        terms[0],
                                        terms[1],
                                        columns,
                                        lesser_of(depth, reduced - done),
                                        loops.stride(1 - right_, loops.column) == 0,
                                        totals.is_empty()};
                if (depth != reduced) walk.take(b.depth, terms[0], terms[1]);
                code.multiply_columns(&b);
                totals.count_block();
            }
            store(at, totals.finish(), columns);
        }
    }

    int right_;  // the factor whose columns are dense
};

inline void sum_products(loop_order& loops, executor_ref workers) {
    const reduction_order order(loops);
    if (const column_product_driver driver(order); driver.applies())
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
