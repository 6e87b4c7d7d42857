// The loop of a nest whose lanes run along a reduced axis.
#pragma once

#include "kiln/cpu/nest/levels.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop>
class reduced_loop {
public:
    static KILN_INLINE void run(const block* given) {
        window::for_each_plane(given, [](const auto&... plane) KILN_INLINE_LAMBDA { run_rows(plane...); });
    }

private:
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    using window = block_window<Lowered, Loop>;
    using totals = loop_totals<Lowered, Loop>;
    static constexpr int wide_lanes = l.wide.lanes, narrow_lanes = l.narrow.lanes;
    static constexpr int lanes = lesser_of(lesser_of(narrow_lanes, totals::register_lanes), most_folded_rows);
    static constexpr bool has_short_rows = l.reduced == 1 && l.cost <= most_short_row_cost;
    using folded = decltype(totals::widened(totals::template first<lanes>()));

    /// Takes as many rows as a vector has lanes, so that their results are one vector.
    static KILN_INLINE void run_rows(const block& b, window w, index rows, index columns) {
        for (index left = rows; left > 0; left -= lanes) {
            const index count = lesser_of(left, lanes);
            const window first = w;
            folded held[lanes];
            if (has_short_rows && columns <= narrow_lanes && columns > 0)
                for (index i = 0; i < count; ++i, w.move_rows(1)) held[i] = total_of_short_row(w, columns);
            else
                for (index i = 0; i < count; ++i, w.move_rows(1)) held[i] = total_of_row(b, w, columns);
            auto results =
                first.finished(l.totals <= 2 && count == lanes ? fold_all<l.totals <= 2 ? lanes : 1>(held)
                                                               : fold<lanes>(held, count));
            if (b.holds_totals)
                results = totals::merged(first.template held_totals<lanes>(0, 0, count), results);
            first.template deliver<true, lanes>(results, 0, 0, count);
        }
    }

    static KILN_INLINE folded total_of_short_row([[maybe_unused]] const window& w,
                                                 [[maybe_unused]] index columns) {
        auto t = totals::template first<narrow_lanes>();
        if constexpr (has_short_rows) loop_step<Lowered, Loop, false>::take(w.c, 0, {columns}, &t);
        return totals::template halved<lanes>(totals::widened(t));
    }

    static KILN_INLINE folded total_of_row(const block& b, const window& w, index columns) {
        const index whole = wide_lanes > narrow_lanes ? columns & -wide_lanes : 0;
        auto wide = totals::template first<wide_lanes>();
        auto narrow = totals::template first<narrow_lanes>();
        w.template for_each<l.kept, l.column_level()>(b, [&](const window& term) KILN_INLINE_LAMBDA {
            if constexpr (wide_lanes > narrow_lanes)
                for (index x = 0; x < whole; x += wide_lanes)
                    loop_step<Lowered, Loop, true>::take(term.c, x, {wide_lanes, 1, false, b.prefetches},
                                                         &wide);
            for (index x = whole; x < columns; x += narrow_lanes)
                loop_step<Lowered, Loop, false>::take(term.c, x, {lesser_of(narrow_lanes, columns - x)},
                                                      &narrow);
        });
        const folded rest = totals::template halved<lanes>(totals::widened(narrow));
        if (whole == 0) return rest;
        return totals::merged(totals::template halved<lanes>(totals::widened(wide)), rest);
    }

    /// Each of the `count` bundles has runs of `Run` lanes for its rows. Each row's lanes meet in the same
    /// order, whichever rows it is folded with.
    template <int Run>
    static KILN_INLINE folded fold(folded* held, index count) {
        if constexpr (Run == 1) {
            return held[0];
        } else {
            if (count == 1) return fold_alone<Run>(held[0]);
            for (index i = 0; 2 * i < count; ++i)
                held[i] = totals::template paired<Run>(held[2 * i], held[lesser_of(2 * i + 1, count - 1)]);
            return fold<Run / 2>(held, (count + 1) / 2);
        }
    }

    /// The same with no loops, for `Count` bundles whose runs are as long as they are.
    template <int Count>
    static KILN_INLINE folded fold_all(const folded* held) {
        if constexpr (Count == 1)
            return held[0];
        else
            return totals::template paired<2 * lanes / Count>(fold_all<Count / 2>(held),
                                                              fold_all<Count / 2>(held + Count / 2));
    }

    template <int Run>
    static KILN_INLINE folded fold_alone(const folded& t) {
        if constexpr (Run == 1)
            return t;
        else
            return fold_alone<Run / 2>(totals::template paired<Run>(t, t));
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
