// The loop of a nest whose lanes run along a reduced axis.
#pragma once

#include "kiln/cpu/nest/levels.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// Takes as many rows as a vector has lanes, and folds their totals into one vector. Each row's lanes meet in
/// the same order, whichever rows it is folded with.
template <class Lowered, int Loop, bool IsInlined = false>
class reduced_loop {
public:
    static KILN_INLINE void run(const block* given) {
        window plane = window::at_start(*given);
        if constexpr (l.has_one_row) {
            const folded all = total_of_row(*given, plane.with_strides(), window::columns_of(*given));
            deliver(*given, plane, fold_alone<lanes>(all), 1);
        } else {
            typename window::plane_count planes;
            do run_rows(*given, plane.with_strides());
            while (plane.next_plane(*given, planes));
        }
    }

private:
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    using window = block_window<Lowered, Loop>;
    using totals = loop_totals<Lowered, Loop>;
    static constexpr int wide_lanes = l.wide.lanes, narrow_lanes = l.narrow.lanes;
    static constexpr int lanes = lesser_of(lesser_of(narrow_lanes, totals::register_lanes), most_folded_rows);
    static constexpr bool has_one_step_rows = l.reduced == 1 && l.cost <= most_short_row_cost;
    static constexpr bool may_pack = has_one_step_rows && l.totals == 1 && lanes == narrow_lanes &&
                                     lanes >= 4 && !is_last_resort<typename Lowered::isa>;
    static constexpr bool unrolls_rows = l.cost <= most_unrolled_row_cost;
    using folded = decltype(totals::widened(totals::template first<lanes>()));
    using repeated_rows = std::byte[window::operands][lanes * sizeof(index)];
    using spreader = lanewise::spreader<typename Lowered::isa, lanes, l.total_bytes>;

    struct short_step {
        typename window::offsets strides;
        step_options options;
        int run;
        bool spreads;
        spreader to_runs;
    };

    /// For short rows. A cheap body has enough of them in flight without prefetches.
    static KILN_INLINE const block* fetching(const block& b) { return unrolls_rows ? nullptr : &b; }

    static KILN_INLINE void run_rows(const block& b, window w) {
        index left = window::rows_of(b);
        if constexpr (may_pack && (unrolls_rows || window::may_have_adjacent_rows))
            if (const index columns = window::columns_of(b);
                left >= lanes && columns <= (unrolls_rows ? lanes : lanes / 2) && columns > 0)
                run_short_rows(b, w, left & -lanes, columns), w.step_rows(left & -lanes), left &= lanes - 1;
        for (; left > 0; left -= lanes) {
            const index columns = window::columns_of(b), count = lesser_of(left, lanes);
            const window first = w;
            folded held[lanes];
            asm("" : "=m"(held));  // g++ would warn that the fold reads rows that were not set.
            if (has_one_step_rows && columns <= narrow_lanes && columns > 0)
                for (index i = 0; i < count; ++i, w.step_rows(1))
                    held[i] = total_of_short_row(w, {.count = columns, .fetching = fetching(b)});
            else
                for (index i = 0; i < count; ++i, w.step_rows(1)) held[i] = total_of_row(b, w, columns);
            deliver(b, first, fold(held, count), count);
        }
    }

    static KILN_INLINE void deliver(const block& b, const window& w, const folded& t, index count) {
        auto results = w.finished(t);
        if (b.holds_totals) results = totals::merged(w.template held_totals<lanes>(0, 0, count), results);
        w.template deliver<true, lanes>(results, 0, 0, count);
    }

    /// Where the rows are adjacent, a step takes as many as fit, each in a run of lanes. That is how they
    /// would lie part of the way through their fold.
    static KILN_INLINE void run_short_rows(const block& b, const window& w, index rows, index columns) {
        const index whole = columns <= 2 ? 2 : 2 << (31 - __builtin_clz(static_cast<unsigned>(columns - 1)));
        const bool are_adjacent = w.has_adjacent_rows(columns);
        if constexpr (unrolls_rows && l.reads_plain_rows())
            if (whole == columns && whole < lanes && are_adjacent)
                return window::template call<short_rows<true>, IsInlined>(b, w, rows, columns, whole);
        const index run = are_adjacent && (whole == columns || spreader::exists) ? whole : lanes;
        window::template call<short_rows<false>, IsInlined>(b, w, rows, columns, run);
    }

    /// Where a cheap body waits for memory, masks would slow the steps that leave no lane idle by a quarter.
    template <bool FillsLanes>
    struct short_rows {
        static KILN_INLINE void run(const block& b, const window& given, index left, index columns,
                                    index run) {
            window w = given.with_strides();
            repeated_rows room;
            const index rows = lanes >> __builtin_ctzll(run);
            if (rows > 1) w.repeat_shared_rows(room, rows * columns, columns);
            const short_step step{w.strides_of_rows(rows),
                                  {.count = FillsLanes ? lanes : rows * columns,
                                   .fetching = fetching(b),
                                   .rows = rows,
                                   .columns = lanewise::lane_repeats::of(columns)},
                                  static_cast<int>(run),
                                  run > columns && run < lanes,
                                  spreader(static_cast<int>(run), static_cast<int>(columns))};
            do {
                const window first = w;
                folded held[lanes];
                for (int i = 0; i < (unrolls_rows ? 1 : run); ++i) held[i] = take_step<FillsLanes>(w, step);
                take_runs<2, FillsLanes>(w, step, held);
                deliver(b, first, held[0], lanes);
            } while ((left -= lanes) != 0);
        }
    };

    /// Leaves `Run / 2` totals that cover all the rows. If the rows are unrolled, only so many steps are
    /// taken yet.
    template <int Run, bool FillsLanes>
    static KILN_INLINE void take_runs(window& w, const short_step& step, folded* held) {
        for_each_below<unrolls_rows ? Run / 2 : 0>(
            0, [&](int i) KILN_INLINE_LAMBDA { held[Run / 2 + i] = take_step<FillsLanes>(w, step); });
        if constexpr (Run < (FillsLanes ? lanes / 2 : lanes)) {
            if (step.run > Run)
                take_runs<2 * Run, FillsLanes>(w, step, held);
            else if constexpr (spreader::exists && !FillsLanes)
                if (step.spreads)
                    for_each_below<Run>(0, [&](int i) KILN_INLINE_LAMBDA {
                        held[i] = totals::picked(step.to_runs, held[i]);
                    });
        }
        for_each_below<Run / 2>(0, [&](int i) KILN_INLINE_LAMBDA {
            held[i] = totals::template paired<Run>(held[2 * i], held[2 * i + 1]);
        });
    }

    template <bool FillsLanes>
    static KILN_INLINE folded take_step(window& w, const short_step& step) {
        if constexpr (unrolls_rows && !FillsLanes) w.fetch_ahead();
        const folded total = total_of_short_row(w, step.options);
        return w.move_by(step.strides), total;
    }

    static KILN_INLINE folded total_of_short_row([[maybe_unused]] const window& w,
                                                 [[maybe_unused]] step_options options) {
        auto t = totals::template first<narrow_lanes>();
        if constexpr (has_one_step_rows) loop_step<Lowered, Loop, false>::take(w.c, 0, options, &t);
        return totals::template folded<lanes>(t);
    }

    static KILN_INLINE folded total_of_row(const block& b, const window& w, index columns) {
        const index whole = wide_lanes > narrow_lanes ? columns & -wide_lanes : 0;
        auto wide = totals::template first<wide_lanes>();
        auto narrow = totals::template first<narrow_lanes>();
        w.template for_each<l.kept, l.column_level()>(b, [&](const window& term) KILN_INLINE_LAMBDA {
            if constexpr (wide_lanes > narrow_lanes)
                for (index x = 0; keeps_going(x < whole);) {
                    loop_step<Lowered, Loop, true>::take(term.c, x, {wide_lanes, 1, false, &b}, &wide);
                    x += wide_lanes;
                    if constexpr (l.sums_in_parts)
                        if (is_rare(x % (rounded_terms * wide_lanes) == 0))
                            narrow = totals::merged(narrow, totals::template halved<narrow_lanes>(wide)),
                            wide = totals::template first<wide_lanes>();
                }
            using body = loop_step<Lowered, Loop, false>;
            if constexpr (l.cost <= most_unmasked_row_cost) {
                const index ragged = columns & (narrow_lanes - 1);
                for (index x = whole; x < columns - ragged; x += narrow_lanes)
                    body::take(term.c, x, {narrow_lanes}, &narrow);
                if (ragged > 0) body::take(term.c, columns - ragged, {ragged}, &narrow);
            } else {
                for (index x = whole; x < columns; x += narrow_lanes)
                    body::take(term.c, x, {.count = lesser_of(narrow_lanes, columns - x), .fetching = &b},
                               &narrow);
            }
        });
        if (whole == 0) return totals::template folded<lanes>(narrow);
        const folded most = totals::template folded<lanes>(wide);
        return l.totals > 1 && !l.sums_in_parts && whole == columns
                   ? most
                   : totals::merged(most, totals::template folded<lanes>(narrow));
    }

    static KILN_INLINE folded fold(folded* held, index count) {
        if constexpr (l.totals > 2)
            return count == 1 ? fold_alone<lanes>(held[0]) : fold_in_loops<lanes>(held, count);
        else
            return fold_all<0, lanes>(held, count);
    }

    /// Each of the `count` bundles has runs of `Run` lanes for its rows.
    template <int Run>
    static KILN_INLINE folded fold_in_loops(folded* held, index count) {
        if constexpr (Run == 1) {
            return held[0];
        } else {
            for (index i = 0; 2 * i < count; ++i)
                held[i] = totals::template paired<Run>(held[2 * i], held[lesser_of(2 * i + 1, count - 1)]);
            return fold_in_loops<Run / 2>(held, (count + 1) / 2);
        }
    }

    /// So many `Rows` from `First` on, which is one of the `count` that there are. A few rows take only the
    /// shuffles that they need.
    template <int First, int Rows>
    static KILN_INLINE folded fold_all(const folded* held, [[maybe_unused]] index count) {
        if constexpr (Rows == 1) {
            return held[First];
        } else {
            constexpr int middle = First + Rows / 2;
            // Not const: without -m flags, g++ would copy it through the stack in halves, and then wait.
            folded low = fold_all<First, Rows / 2>(held, count), high = low;
            if (count > middle) high = fold_all<middle, Rows / 2>(held, count);
            return totals::template paired<2 * lanes / Rows>(low, high);
        }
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
