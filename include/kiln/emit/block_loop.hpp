// A stage's loop over a block, which stores what it computes.
#pragma once

#include "kiln/emit/loop_step.hpp"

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

    template <int... I, int... K>
    static KILN_INLINE void run(const block& given, std::integer_sequence<int, I...>,
                                std::integer_sequence<int, K...>) {
        const block b = given;
        const index channels = ir::is_constant(step::known_channels) ? step::known_channels : b.channels;
        cursor rows[] = {step::template start<K>(b.operands[K])...};
        for (index left = b.rows; left > 0; left -= body.rows) {
            // A wide step that would pass the end goes back over elements that are done.
            if (left < body.rows) (void)each{(rows[K].at -= (body.rows - left) * rows[K].row, char{})...};
            cursor c[] = {rows[K]...};
            const interval lines =
                IsWide || s.has_pixels || !b.streams ? interval{} : whole_lines(c[operands - 1], b.columns);
            for (index done = 0, lanes = body.lanes; done < b.columns; done += lanes) {
                if constexpr (!IsWide) {
                    lanes = lesser_of(body.lanes, (done < lines.start ? lines.start : b.columns) - done);
                } else if (const index over = done + lanes - b.columns; __builtin_expect(over > 0, 0)) {
                    (void)each{(c[K].at -= over * c[K].step, char{})...};
                }
                // A short body is worth a copy that takes a run of whole vectors without these tests.
                if constexpr (!IsWide && Lanes == 0 && body.count <= 24) {
                    if (const index stop = done < lines.start ? 0 : lines.stop;
                        b.streams && stop - done >= body.lanes) {
                        for (; stop - done >= body.lanes; done += body.lanes) {
                            if (b.prefetches) (void)each{(step::template prefetch<K>(c[K], true), char{})...};
                            typename step::registers r;
                            (void)each{
                                (step::template execute<I>(r, c, body.lanes, true, channels), char{})...};
                            (void)each{(c[K].at += body.lanes * c[K].step, char{})...};
                        }
                        lanes = 0;
                        continue;
                    }
                }
                if (b.prefetches) (void)each{(step::template prefetch<K>(c[K], b.streams), char{})...};
                const bool streams = IsWide ? b.streams : done >= lines.start && done < lines.stop;
                typename step::registers r;
                (void)each{(step::template execute<I>(r, c, lanes, streams, channels), char{})...};
                (void)each{(c[K].at += lanes * c[K].step, char{})...};
            }
            (void)each{(rows[K].at += body.rows * rows[K].row, char{})...};
        }
    }

    /// The columns of a row that fill cache lines. The lines at its ends have to be read.
    static KILN_INLINE interval whole_lines(const cursor& output, index columns) {
        constexpr index bytes = step::template operand_bytes<operands - 1>;
        step::template fetch_line<3>(output, 0);
        step::template fetch_line<3>(output, columns * bytes - 1);
        const auto head =
            static_cast<index>((0 - reinterpret_cast<std::uintptr_t>(output.at)) % line_bytes) / bytes;
        return {lesser_of(head, columns), head + ((columns - head) & -(line_bytes / bytes))};
    }

public:
    static KILN_INLINE void run(const block* b) {
        run(*b, std::make_integer_sequence<int, body.count>{}, std::make_integer_sequence<int, operands>{});
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
