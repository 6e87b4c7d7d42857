// A stage's loop over a block, which stores what it computes.
#pragma once

#include "kiln/cpu/nest/loop_step.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// The narrow loop takes a row's last elements with the same instructions as the wide one.
template <class Program, int Stage, bool IsWide, int Lanes = 0>
class block_loop {
    using step = loop_step<Program, Stage, IsWide, Lanes>;
    using cursor = typename step::cursor;
    using each = typename step::each;
    static constexpr const stage& s = step::s;
    static constexpr stage_body body = step::body;
    static constexpr int operands = s.operands();
    static constexpr bool aligns_rows = loops_share_rows(Program::lists, s);

    template <int... I, int... K>
    static KILN_INLINE void take_step(const block& b, cursor* c, index lanes, bool streams,
                                      std::integer_sequence<int, I...>, std::integer_sequence<int, K...>) {
        const index channels = ir::is_constant(step::known_channels) ? step::known_channels : b.channels;
        if (b.prefetches) (void)each{(step::template prefetch<K>(c[K], b.streams), char{})...};
        typename step::registers r;
        (void)each{(step::template execute<I>(r, c, lanes, streams, channels), char{})...};
        (void)each{(c[K].at += lanes * c[K].step, char{})...};
    }

    template <int... K>
    static KILN_INLINE void run_row(const block& b, cursor* c, std::integer_sequence<int, K...> all) {
        constexpr std::make_integer_sequence<int, body.count> instructions;
        const auto skip = [&](index columns)
                              KILN_INLINE_LAMBDA { (void)each{(c[K].at += columns * c[K].step, char{})...}; };
        if constexpr (IsWide) {
            index left = b.columns;
            if constexpr (aligns_rows) {
                if (b.shares_rows) {
                    const index head = whole_lines(c[operands - 1], b.columns).start;
                    fetch_ends(c[operands - 1], b.columns, 0);
                    skip(head), left = (left - head) & -body.lanes;
                }
            }
            for (;; left = body.lanes) {
                do take_step(b, c, body.lanes, b.streams, instructions, all);
                while ((left -= body.lanes) >= body.lanes);
                if (left == 0) return;
                // A step that would pass the end goes back over elements that are done.
                skip(left - body.lanes);
            }
        } else {
            interval lines{0, b.streams && s.kind == stage_kind::reduce ? b.columns : 0};
            if constexpr (s.kind == stage_kind::map && s.stores == 1 && !s.has_pixels) {
                if (b.streams) lines = whole_lines(c[operands - 1], b.columns);
                if (b.streams && !b.shares_rows) fetch_ends(c[operands - 1], b.columns, 2);
            }
            for (index done = 0; done < b.columns;) {
                if (aligns_rows && b.shares_rows && done == lines.start) {
                    const index taken = (b.columns - done) & -s.wide.lanes;
                    skip(taken), done += taken;
                    if (done == b.columns) return;
                }
                const index lanes =
                    lesser_of(body.lanes, (done < lines.start ? lines.start : b.columns) - done);
                take_step(b, c, lanes, done >= lines.start && done < lines.stop, instructions, all);
                done += lanes;
            }
        }
    }

    template <int... K>
    static KILN_INLINE void run(const block b, std::integer_sequence<int, K...> all) {
        cursor rows[] = {step::template start<K>(b.operands[K])...};
        for (index left = b.rows; left > 0; left -= body.rows) {
            if (left < body.rows) (void)each{(rows[K].at -= (body.rows - left) * rows[K].row, char{})...};
            cursor c[] = {rows[K]...};
            run_row(b, c, all);
            (void)each{(rows[K].at += body.rows * rows[K].row, char{})...};
        }
    }

    /// The lines at the ends of a row are not written whole, so they have to be read.
    static KILN_INLINE void fetch_ends(cursor output, index columns, index rows_ahead) {
        output.ahead = rows_ahead * output.row;
        step::template fetch_line<3>(output, 0);
        step::template fetch_line<3>(output, columns * step::template operand_bytes<operands - 1> - 1);
    }

    /// The columns of a row that fill cache lines.
    static KILN_INLINE interval whole_lines(const cursor& output, index columns) {
        constexpr index bytes = step::template operand_bytes<operands - 1>;
        const auto head =
            static_cast<index>((0 - reinterpret_cast<std::uintptr_t>(output.at)) % line_bytes) / bytes;
        return {lesser_of(head, columns), head + ((columns - head) & -(line_bytes / bytes))};
    }

public:
    static KILN_INLINE void run(const block* b) { run(*b, std::make_integer_sequence<int, operands>{}); }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
