// The loop of a nest whose lanes run along a kept axis. Any reduced levels lie inside each step, so that the
// totals stay in registers.
#pragma once

#include "kiln/cpu/nest/levels.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop, bool IsInlined = false>
class kept_loop {
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr index store_bytes = Lowered::lists.operand(l, l.loads).bytes();

public:
    static constexpr index least_aligned_columns = (least_aligned_bytes + store_bytes - 1) / store_bytes;

    static KILN_INLINE void run(const block* given) {
        if constexpr (l.has_short_rows) {
            run_short_rows(*given);
        } else {
            window plane = window::at_start(*given);
            typename window::plane_count planes;
            do run_rows(*given, plane);
            while (plane.next_plane(*given, planes));
        }
    }

private:
    static constexpr index wide_rows = l.wide.rows, wide_columns = l.wide.columns, lanes = l.narrow.lanes;
    using window = block_window<Lowered, Loop>;
    using totals = loop_totals<Lowered, Loop>;

    static constexpr bool is_light =
        IsInlined || (l.wide.count <= most_inlined_instructions && l.operands() <= most_inlined_operands);

    /// The columns that wide steps take.
    struct wide_part {
        index start = 0, stop = 0;
        bool streams = false;
    };

    struct wide_steps {
        static KILN_INLINE void run(const block& b, const window& w, index start, index stop, index rows,
                                    bool streams) {
            run_wide(b, w.with_strides(), {start, stop, streams}, rows);
        }
    };
    struct narrow_steps {
        static KILN_INLINE void run(const block& b, const window& w, index start, index stop, index rows,
                                    bool streams) {
            run_narrow(b, w, {start, stop, streams_ends && streams}, rows);
        }
    };

    /// Planes may be tiny too, so all that they share is found once. Rows that were cut or merged take narrow
    /// steps.
    static KILN_INLINE void run_short_rows(const block& b) {
        const index rows = window::rows_of(b), columns = window::columns_of(b);
        const index whole =
            columns == wide_columns ? static_cast<index>(static_cast<std::size_t>(rows) / wide_rows) : 0;
        const index rest = rows - whole * wide_rows;
        window plane = window::at_start(b).with_strides();
        typename window::plane_count planes;
        do {
            window w = plane;
            for (index left = whole; left > 0; --left, w.step_rows(wide_rows))
                step<true>(b, w, 0, {wide_columns, b.channels, false, &b});
            if (is_rare(rest > 0))
                window::template call<narrow_steps, IsInlined>(b, w, index{0}, window::columns_of(b), rest,
                                                               false);
        } while (plane.next_plane(b, planes));
    }

    static constexpr bool joins_rows = [] {
        for (int k = 0; k < l.loads + l.stores; ++k)
            if (const loop_operand& o = Lowered::lists.operand(l, k);
                o.row_span + o.column_span > 0 || o.channels > 1 || o.repeats > 1)
                return false;
        return l.form == loop_form::map && l.cost <= most_short_row_cost && window::spreads_scalars &&
               window::may_have_adjacent_rows && !is_last_resort<typename Lowered::isa>;
    }();

    /// A number for each row keeps short rows from being one, but a step can still take several. Returns
    /// false, having done nothing, unless they are adjacent.
    static KILN_INLINE bool run_joined_rows(window w, index rows, index columns) {
        if (!w.has_adjacent_rows(columns)) return false;
        const index together = static_cast<int>(lanes) / static_cast<int>(columns);
        std::byte room[window::operands][lanes * sizeof(index)];
        w.repeat_shared_rows(room, together * columns, columns);
        const auto strides = w.strides_of_rows(together);
        const auto repeats = lanewise::lane_repeats::of(columns);
        for (index count = together; rows > 0; count = rows)
            for (; rows >= count && rows > 0; rows -= count, w.fetch_ahead(), w.move_by(strides))
                loop_step<Lowered, Loop, false>::take(
                    w.c, 0, {.count = count * columns, .rows = count, .columns = repeats},
                    static_cast<bundle<>*>(nullptr));
        return true;
    }

    static KILN_INLINE void run_rows(const block& b, window w) {
        if constexpr (joins_rows)
            if (const index rows = window::rows_of(b), columns = window::columns_of(b);
                is_rare(columns <= lesser_of(lanes / 2, lanewise::lane_repeats::most)) &&
                rows >= least_joined_rows && run_joined_rows(w.with_strides(), rows, columns))
                return;
        for (index left = window::rows_of(b);;) {
            // Too few rows for a wide step are made up with some that are done.
            if (l.form == loop_form::map && wide_rows > 2 && left < wide_rows && left > 1 && b.may_repeat &&
                window::rows_of(b) >= wide_rows)
                w.move_rows(left - wide_rows), left = wide_rows;
            const index columns = window::columns_of(b);
            index taken = lesser_of(left, most_narrow_rows / wide_rows * wide_rows);
            wide_part wide;
            if (columns >= wide_columns && (wide_rows == 1 || left >= wide_rows))
                wide = choose_wide_part(b, w, columns, taken);
            run_columns(b, w, wide, columns, taken);
            if (left == taken) return;
            left -= taken, w.move_rows(taken);
        }
    }

    /// The columns before the wide part come first: an idle lane over a line that was just streamed would
    /// wait for memory. Two turns of one loop compile the narrow steps once.
    static KILN_INLINE void run_columns(const block& b, const window& w, wide_part wide,
                                        [[maybe_unused]] index columns, index rows) {
        for (bool is_head = can_align && is_rare(wide.start > 0);; is_head = false) {
            if (!is_head && wide.stop > 0)
                window::template call<wide_steps, is_light>(b, w, wide.start, wide.stop, rows, wide.streams);
            if constexpr (wide_rows * wide_columns > 1 || can_align)
                if (is_head || wide.stop < columns)
                    window::template call<narrow_steps, is_light>(
                        b, w, is_head ? 0 : wide.stop, is_head ? wide.start : columns, rows, wide.streams);
            if (is_usual(!is_head)) return;
        }
    }

    /// Also leaves `rows` with those that are taken at once.
    static KILN_INLINE wide_part choose_wide_part(const block& b, [[maybe_unused]] const window& w,
                                                  index columns, index& rows) {
        wide_part wide;
        rows -= static_cast<index>(static_cast<std::size_t>(rows) % wide_rows);
        if (is_rare(columns >= least_aligned_columns || (can_align && b.streams))) {
            rows = wide_rows;
            if constexpr (can_align)
                if (wide_rows == 1 || b.streams) wide = aligned_part(b, w.with_strides(), columns);
        }
        wide.stop = end_of_wide_steps(b, wide, columns);
        return wide;
    }

    static KILN_INLINE index end_of_wide_steps(const block& b, wide_part part, index columns) {
        const auto rest = static_cast<index>(static_cast<std::size_t>(columns - part.start) % wide_columns);
        // Each narrow step of a reduction waits for all its terms, so two take longer than a wide one.
        if constexpr (l.form == loop_form::down)
            return b.may_repeat && rest > lanes ? columns : columns - rest;
        if (!b.may_repeat) return columns - rest;
        if (is_rare(part.streams)) return columns - rest % streamed_columns;
        return rest > (wide_rows > 1 ? 0 : greater_of(lanes, wide_columns / 2)) ? columns : columns - rest;
    }

    static KILN_INLINE void run_wide(const block& b, window w, wide_part part, index rows) {
        if constexpr (l.form == loop_form::scan && !l.is_recurrence && l.totals == 1 && !IsInlined)
            if (b.holds_totals && b.extents[l.levels() - 1] == 1) return add_one_term(b, w, part, rows);
        const index last = part.stop - wide_columns;
        do {
            // A step that would pass the end goes back over elements that are done.
            for (index x = part.start, again = 0;; again = x - last, x = last) {
                do
                    step<true>(b, w, x,
                               {.count = wide_columns,
                                .channels = b.channels,
                                .streams = part.streams,
                                .fetching = &b,
                                .again = again});
                while (keeps_going((x += wide_columns) <= last));
                if (x == part.stop) break;
            }
            w.step_rows(wide_rows);
        } while ((rows -= wide_rows) != 0);
    }

    /// Long rows of a running sum go one at a time. Their totals are dense, so a step needs no tests.
    static KILN_INLINE void add_one_term(const block& b, window w, wide_part part, index rows) {
        const index channels = b.channels;
        do {
            for (index x = part.start; x < part.stop; x += wide_columns) {
                const auto at = [&](int) KILN_INLINE_LAMBDA {
                    return w.c[window::first_total].at + x * l.total_bytes;
                };
                auto total = totals::template read<l.wide.lanes>(at, wide_columns);
                loop_step<Lowered, Loop, true>::take(w.c, x, {wide_columns, channels}, &total);
                totals::write_adjacent(total, at, wide_columns);
            }
            w.step_rows(1);
        } while (--rows != 0);
    }

    static constexpr bool has_several_narrow_steps = wide_columns > lanes && !l.has_short_rows;

    /// Down the rows first, so that they share the work of leaving lanes idle. The processor cannot foresee
    /// that order, so they prefetch.
    static KILN_INLINE void run_narrow(const block& b, const window& w, wide_part part, index rows) {
        index x = part.start;
        const index stop = part.stop;
        do {
            index count = lesser_of(lanes, stop - x);
            // A whole vector that covers some elements twice is quicker than a part of one.
            if (l.form == loop_form::map && !has_cheap_parts && count < lanes && stop >= lanes &&
                b.may_repeat && !b.streams)
                x = stop - lanes, count = lanes;
            if (tests_for_whole_steps && is_usual(count == lanes))
                run_narrow_rows(b, w.with_strides(), x, lanes, rows, part.streams);
            else
                run_narrow_rows(b, w.with_strides(), x, count, rows, part.streams);
            x += count;
        } while (x != stop);
    }

    static KILN_INLINE void run_narrow_rows(const block& b, window row, index x, index count, index rows,
                                            bool streams) {
        using body = loop_step<Lowered, Loop, false>;
        constexpr int shared = l.form == loop_form::map ? l.narrow.prologue : 0;
        constexpr bundle<>* no_totals = nullptr;
        [[maybe_unused]] typename body::registers r;
        if constexpr (shared > 0)
            body::template take_part<0, shared>(r, row.c, x, {count, b.channels}, no_totals);
        do {
            const step_options options{count, b.channels, streams, has_several_narrow_steps ? &b : nullptr};
            if constexpr (shared > 0)
                body::template take_part<shared, l.narrow.count - shared>(r, row.c, x, options, no_totals);
            else
                step<false>(b, row, x, options);
            row.step_rows(1);
        } while (--rows != 0);
    }

    /// The rows that wide steps leave are mostly whole vectors. A masked load cannot be part of another
    /// instruction, and g++ gives each an address of its own.
    static constexpr bool tests_for_whole_steps = [] {
        int dense = 0;
        for (int k = 0; k < l.loads; ++k) dense += Lowered::lists.operand(l, k).how == access::dense ? 1 : 0;
        return wide_rows > 1 && dense >= least_unmasked_loads && !is_last_resort<typename Lowered::isa>;
    }();

    template <bool IsWide>
    static KILN_INLINE void step(const block& b, const window& w, index x, step_options options) {
        using body = loop_step<Lowered, Loop, IsWide>;
        if constexpr (l.form == loop_form::map)
            body::take(w.c, x, options, static_cast<bundle<>*>(nullptr));
        else
            carry_through<body>(b, w, x, options, std::make_integer_sequence<int, body::body.rows>{});
    }

    static constexpr bool unrolls_terms = l.is_cheap_down_rows() && wide_rows == 1 && l.sliding == none &&
                                          !l.has_short_rows && !IsInlined &&
                                          !is_last_resort<typename Lowered::isa>;

    template <class Body, int... Row>
    static KILN_INLINE void carry_through(const block& b, const window& w, index x, step_options options,
                                          std::integer_sequence<int, Row...>) {
        constexpr int width = Body::body.lanes;
        const auto first = totals::template first<width>();
        std::remove_const_t<decltype(first)> t[] = {(static_cast<void>(Row), first)...};
        if constexpr (l.form == loop_form::scan && !l.is_recurrence)
            if (b.holds_totals) ((t[Row] = w.template held_totals<width>(Row, x, options.count)), ...);
        if constexpr (l.form != loop_form::down) options.fetching = nullptr;
        typename Body::registers r;
        constexpr int prologue = Body::body.prologue;
        if constexpr (prologue > 0) Body::template take_part<0, prologue>(r, w.c, x, options, t);
        const auto add_term = [&](const window& term) KILN_INLINE_LAMBDA {
            Body::template take_part<prologue, Body::body.count - prologue>(r, term.c, x, options, t);
        };
        bool is_done = false;
        if constexpr (l.sliding != none) is_done = total_in_pairs<Body>(b, w, x, options, t[0]);
        if constexpr (unrolls_terms && Body::body.lanes > lanes) {
            if (is_usual(!b.prefetches)) {
                options.fetching = nullptr;
                w.template for_each_unrolled<streams_at_once>(b, add_term);
                is_done = true;
            }
        }
        for (; !is_done; is_done = !l.repeats || !r.goes_on) {
            r.goes_on = false;
            w.template for_each<l.kept, l.levels()>(b, add_term);
        }
        const auto deliver = [&](int row, auto total) KILN_INLINE_LAMBDA {
            if constexpr (l.form == loop_form::down)
                if (b.holds_totals) {
                    const auto held = w.template held_totals<width>(row, x, options.count);
                    total = totals::merged(held, total);
                    if (is_rare(options.again > 0))
                        total = totals::with_first_lanes(held, total, options.again);
                }
            w.template deliver<false, Body::body.columns>(total, row, x, options.count);
        };
        (deliver(Row, w.finished(totals::widened(t[Row]))), ...);
    }

    /// Returns false, having done nothing, if no terms share loads. The second terms of the pairs have a
    /// total of their own, so that they need not wait for the first. Both start from `total`, which holds no
    /// term yet.
    template <class Body, class Total>
    static KILN_INLINE bool total_in_pairs(const block& b, const window& w, index x, step_options options,
                                           Total& total) {
        if (!w.slides_past(b, lanes)) return false;
        Total both[] = {total, total};
        w.template for_each<l.kept, l.levels() - 1>(b, [&](const window& run) KILN_INLINE_LAMBDA {
            run.template for_each_in_pairs<lanes>(b, [&](const window& term, int place) KILN_INLINE_LAMBDA {
                options.shares_loads = place != none;
                Body::take(term.c, x, options, both + (place == 1 ? 1 : 0));
            });
        });
        total = totals::merged(both[0], both[1]);
        return true;
    }

    /// Whether a part of a vector takes only a mask.
    static constexpr bool has_cheap_parts = [] {
        for (int k = 0; k < l.loads + l.stores; ++k)
            if (const loop_operand& o = Lowered::lists.operand(l, k);
                o.channels > 1 || o.step != 1 || o.how == access::spaced || o.how == access::table)
                return false;
        return Lowered::isa::bytes == line_bytes;
    }();

    /// A step must not start within an element that is repeated.
    static constexpr index most_repeats = [] {
        index most = 1;
        for (int k = 0; k < l.loads; ++k) most = greater_of(most, Lowered::lists.operand(l, k).repeats);
        return most;
    }();

    /// The fewest that fill whole lines in every store, and end where a step may start.
    static constexpr index streamed_columns = [] {
        index most = most_repeats;
        for (int k = l.loads; k < l.loads + l.stores; ++k) {
            const index bytes = Lowered::lists.operand(l, k).bytes();
            most = greater_of(most, line_bytes / (bytes & -bytes));
        }
        return most;
    }();

    /// Lines that several rows fill bit by bit would be flushed half empty.
    static constexpr bool can_align = [] {
        for (int k = l.loads; k < l.loads + l.stores; ++k) {
            const loop_operand& o = Lowered::lists.operand(l, k);
            if (o.how != access::dense || (wide_rows > 1 && l.wide.lanes * bytes_of(o.type) < line_bytes))
                return false;
        }
        return l.form == loop_form::map && l.wide.columns == l.wide.lanes && !l.has_short_rows;
    }();

    /// A line at a row's end would have to be read, and the streamed stores would wait for it. Words can go
    /// past the cache one by one instead, unless several rows or results would each leave a line unfinished.
    static constexpr bool streams_ends = [] {
        if (!can_align || wide_rows > 1 || l.stores > 1 || l.narrow.channels > 1) return false;
        const loop_operand& o = Lowered::lists.operand(l, l.loads);
        return o.channels == 1 && o.bytes() >= 4;
    }();

    /// Starts the wide steps where the stores reach a whole line.
    static KILN_INLINE wide_part aligned_part(const block& b, const window& w, index columns) {
        const index length = columns * store_bytes;
        const auto address = [&](int k)
                                 KILN_INLINE_LAMBDA { return reinterpret_cast<std::uintptr_t>(w.c[k].at); };
        // The least `head` that brings the address to a line, if any does. Odd factors have inverses.
        constexpr index odd = store_bytes / (store_bytes & -store_bytes), unit = store_bytes / odd;
        constexpr index inverse = [] {
            index n = 1;
            while (n * odd % line_bytes != 1) ++n;
            return n;
        }();
        const auto head = static_cast<index>((0 - address(l.loads)) * inverse % line_bytes / unit);
        const bool has_ragged_ends = head > 0 || length % line_bytes != 0;
        if (columns - head < wide_columns || head % most_repeats != 0 ||
            (has_ragged_ends && length < (wide_rows > 1 ? 2 : 1) * least_streamed_row_bytes))
            return {};
        std::uintptr_t bits = 0;
        [&]<int... K>(std::integer_sequence<int, K...>) KILN_INLINE_LAMBDA {
            constexpr index bytes[] = {Lowered::lists.operand(l, l.loads + K).bytes()...};
            (void)each_of{(
                bits |= (address(l.loads + K) + head * bytes[K]) | (wide_rows > 1 ? w.c[l.loads + K].row : 0),
                char{})...};
        }(std::make_integer_sequence<int, l.stores>{});
        const bool streams = b.streams && bits % line_bytes == 0;
        // Lines at a row's ends that are not written whole have to be read. Streamed stores would wait.
        if (!streams_ends && streams && wide_rows == 1 && has_ragged_ends) {
            const std::uintptr_t later_row = address(l.loads) + 2 * w.c[l.loads].row;
            fetch_line<3>(later_row), fetch_line<3>(later_row + length - 1);
        }
        return {streams || wide_rows == 1 ? head : 0, 0, streams};
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
