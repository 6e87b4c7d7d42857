// The loop of a running sum of integers whose lanes run along the terms.
#pragma once

#include "kiln/cpu/nest/levels.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop>
class running_loop {
public:
    static KILN_INLINE void run(const block* given) {
        const block& b = *given;
        window plane = window::at_start(b);
        typename window::plane_count planes;
        do {
            window w = plane.with_strides();
            for (index left = window::rows_of(b); left > 0; --left, w.step_rows(1)) {
                index up = 0;
                w.template for_each<l.kept, l.column_level()>(b, [&](const window& row) KILN_INLINE_LAMBDA {
                    run_row(b, row, up);
                    up = pitch_of_results(b);
                });
            }
        } while (plane.next_plane(b, planes));
    }

private:
    using window = block_window<Lowered, Loop>;
    using body = loop_step<Lowered, Loop, false>;
    static constexpr const loop& l = body::l;
    static constexpr int lanes = body::body.lanes;
    static constexpr bool sums_areas = l.reduced > 1;

    /// Along the outer of the summed axes.
    static KILN_INLINE index pitch_of_results(const block& b) {
        return b.strides[l.kept * l.operands() + l.loads];
    }

    /// A sum of areas adds the results that lie `up` bytes before, unless that is 0.
    static KILN_INLINE void run_row(const block& b, const window& w, [[maybe_unused]] index up) {
        auto totals = loop_totals<Lowered, Loop>::template first<lanes>();
        const auto step = [&](index x, step_options options) KILN_INLINE_LAMBDA {
            if constexpr (sums_areas)
                if (is_usual(up != 0)) {
                    operand_place above = body::reach::template moved<l.loads>(w.c[l.loads], x);
                    above.at -= up;
                    body::reach::template read<l.loads, 0, 0, 0>(total_at<1>(totals), above, options);
                }
            body::take(w.c, x, options, &totals);
        };
        const index columns = window::columns_of(b);
        for (index x = 0, part = columns_before_line(w, columns);; part = columns - x) {
            if (part > 0) step(x, {part});
            x += part;
            if (x == columns) return;
            for (; keeps_going(x + lanes <= columns); x += lanes) step(x, {lanes, 1, false, &b});
        }
    }

    /// A long row's whole steps start where their stores are aligned.
    static KILN_INLINE index columns_before_line(const window& w, index columns) {
        constexpr index bytes = Lowered::lists.operand(l, l.loads).bytes();
        if (columns * bytes < least_aligned_bytes) return 0;
        return static_cast<index>((0 - reinterpret_cast<std::uintptr_t>(w.c[l.loads].at)) / bytes % lanes);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
