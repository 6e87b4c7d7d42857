// Runs a stage that keeps a running total along one axis.
#pragma once

#include "kiln/emit/block_grid.hpp"
#include "kiln/emit/run_map.hpp"

namespace kiln::KILN_DETAIL {

inline void run_scan(const frame& f, const stage& s, const box& b, executor_ref workers) {
    constexpr index most_totals = 2048;
    auto* const placed =
        static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand)));
    loop_order loops(f, s, b, placed);
    loops.sort_axes(s.loads);
    loops.merge_axes(~s.reduced);
    loops.column = loops.innermost(~0U);
    const bool along_rows = loops.column != none && has_axis(s.reduced, loops.column);
    loops.row = loops.innermost(along_rows ? ~s.reduced : s.reduced);

    const staging_need need(loops);
    const index rows = lesser_of(loops.extent(loops.row), 4);
    // Down the columns, threads share strips of them.
    const index strip =
        along_rows ? most_totals : round_up(parts_of(loops.extent(loops.column), workers.concurrency()), 64);
    const index columns = lesser_of(lesser_of(loops.extent(loops.column), lesser_of(strip, most_totals)),
                                    need.columns_for(rows, 16));
    const block_grid lines(loops, ~s.reduced, rows, columns);
    const block_grid terms(loops, s.reduced, rows, columns);
    const index tasks = greater_of(
        1, lesser_of(lesser_of(workers.concurrency(), lines.total), volume_of(b) / f.p.least.task));
    const auto scan = f.code_of(s).scan;
    workers.run(static_cast<int>(tasks), [&](int task) {
        block_runner::with(loops, need.bytes(rows, columns), [&](block_runner& runner) {
            const interval share = balanced_part(lines.total, task, tasks);
            index at[max_rank] = {};
            word totals[most_totals];
            for (index line = share.start; line < share.stop; ++line) {
                lines.go_to(line, at);
                for (index i = 0; i < terms.total; ++i) {
                    terms.go_to(i, at);
                    block_place place = place_at(loops, at, rows, columns);
                    const block_operand values = runner.values(place);
                    scan({{loops.address(s.loads, at), loops.stride(s.loads, loops.row),
                           loops.stride(s.loads, loops.column), values.data, values.row, 0, place.rows,
                           place.columns},
                          totals,
                          along_rows,
                          i == 0});
                }
            }
        });
    });
}

}  // namespace kiln::KILN_DETAIL
