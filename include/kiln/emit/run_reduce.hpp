// Runs a stage that reduces, block by block.
#pragma once

#include "kiln/cpu/copy/run_block.hpp"
#include "kiln/emit/reduction_order.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class reduce_driver : reduction_order {
public:
    using reduction_order::reduction_order;
    explicit reduce_driver(const reduction_order& order) : reduction_order(order) {}

    void run(executor_ref workers) {
        loops.aim_prefetches();
        const staging_need need(loops, reduces_wide_ || combines_rows_);
        choose_block(need, workers.concurrency());
        // Down the columns, the next elements to be read lie under these.
        for (int k = 0; k < s.loads && !along_rows && columns_ < loops.extent(loops.column); ++k)
            loops.operands[k].ahead = loops.stride(k, loops.row);
        const block_grid terms(loops, s.reduced, rows_, columns_);
        share_out(workers, terms.total, [&](const auto& for_each) {
            block_runner::with(loops, need.bytes(rows_, columns_), [&](block_runner& runner) {
                for_each([&](index* at, interval blocks, std::byte* partial) {
                    cascade totals(code, results_at(at), bytes);
                    reduce(runner, at, terms, blocks, totals);
                    deliver(at, totals, partial);
                });
            });
        });
    }

private:
    bool can_reduce_wide() const {
        for (int k = 0; k < s.loads; ++k)
            if (loops.operands[k].operand->is_row_scalar && !is_repeated(loops, k)) return false;
        return along_rows && code.reduce_wide != nullptr;
    }

    /// The block's length along the reduced axis is chosen first, and without regard to the other.
    void choose_block(const staging_need& need, index threads) {
        const index unit = greater_of(s.wide.lanes, 64);
        if (along_rows) {
            bool is_strided = false;
            for (int k = 0; k < s.loads; ++k) is_strided = is_strided || loops.is_strided(k);
            index fitting = lesser_of(
                greater_of(staging_bytes / 8 / (s.loads + 1) / (is_strided ? 4 : 1) / unit, 1) * unit, 4096);
            if (reduces_wide_ && !is_strided && loops.f.p.steps.empty())
                fitting = is_float(s.loop.element) ? lesser_of(64 * s.wide.lanes, 4096) : 256 * s.wide.lanes;
            if (reduces_wide_) fitting = lesser_of(fitting, 256 * s.wide.lanes);
            columns_ = lesser_of(
                s.is_copy && !is_strided ? (loops.operands[0].irregular != 0 ? 2048 : 4096) : fitting,
                loops.extent(loops.column));
            rows_ = lesser_of(greater_of(need.rows_for(columns_), is_strided ? 4 : 1), strip_bytes / bytes);
        } else {
            // Rows that lie a page apart are streams, of which the processor follows only so many.
            rows_ = kept * bytes >= 2048 ? 8 : kept >= 256 ? 32 : 64;
            // It takes a while to find each stream, so strips are as wide as leaves one for every thread.
            const index terms = loops.extent(loops.row), share = round_up(parts_of(kept, threads), unit);
            const index widest =
                cascade::widest_strip(parts_of(terms, rows_) * (reduced / greater_of(terms, 1)));
            columns_ = lesser_of(need.columns_for(lesser_of(rows_, terms), 16),
                                 lesser_of(widest / bytes, greater_of(share, strip_bytes / bytes)));
        }
        rows_ = greater_of(1, lesser_of(rows_, loops.extent(loops.row)));
        columns_ = greater_of(1, lesser_of(columns_, loops.extent(loops.column)));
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
};

inline void run_reduce(const frame& f, const stage& s, const box& b, executor_ref workers) {
    auto* const placed =
        static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand)));
    loop_order loops(f, s, b, placed);
    reduce_driver(loops).run(workers);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
