// A stage's loop over a block whose rows are reduced, which keeps the totals in registers.
#pragma once

#include "kiln/emit/loop_step.hpp"
#include "kiln/emit/reducers.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// The columns are whole wide steps. The last operand has one total for each row.
template <class Program, int Stage>
class reducing_loop {
    using step = loop_step<Program, Stage, true>;
    using cursor = typename step::cursor;
    using each = typename step::each;
    static constexpr const stage& s = step::s;
    using reduction = reduction_loops<s.reduction, s.loop.element, typename Program::isa>;
    static constexpr instruction last = Program::lists.instructions[s.wide.first + s.wide.count - 2];
    /// A row of a block is short enough to total small integers in 32 bits.
    static constexpr bool skips_widening = s.reduction == ir::opcode::sum &&
                                           last.kind == instruction_kind::compute &&
                                           last.code == ir::opcode::cast && !is_float(last.type) &&
                                           bytes_of(last.type) == 8 && last.source_type != element::boolean &&
                                           !is_float(last.source_type) && bytes_of(last.source_type) <= 2;
    static constexpr element term_type = skips_widening ? last.source_type : s.loop.element;
    static constexpr int term = skips_widening ? last.sources[0] : last.target;
    static constexpr int instructions = s.wide.count - (skips_widening ? 2 : 1);

    template <int... I, int... K>
    static KILN_INLINE void run(const block b, bool is_first, std::integer_sequence<int, I...>,
                                std::integer_sequence<int, K...>) {
        using terms [[maybe_unused]] = typename step::template slots_of<static_cast<int>(term_type)>;
        using T = std::conditional_t<skips_widening, std::int32_t, typename reduction::T>;
        using V = simd::vec<T, s.wide.lanes, typename Program::isa>;
        cursor rows[] = {step::template start<K>(b.operands[K])...};
        auto* const totals = reinterpret_cast<typename reduction::T*>(b.operands[s.loads].data);
        for (index row = 0; row < b.rows; ++row) {
            cursor c[] = {rows[K]...};
            V total{};
            if constexpr (!skips_widening) total = reduction::template identity<V>();
            for (index done = 0; done < b.columns; done += V::lanes) {
                if (b.prefetches) (void)each{(step::template prefetch<K>(c[K], false), char{})...};
                typename step::registers r;
                (void)each{(step::template execute<I>(r, c, V::lanes, false, 1), char{})...};
                total = typename reduction::combine{}(total, simd::cast<T>(r.terms::of[term]));
                (void)each{(c[K].at += V::lanes * c[K].step, char{})...};
            }
            reduction::finish_row(simd::cast<typename reduction::T>(total), totals + row, is_first);
            (void)each{(rows[K].at += rows[K].row, char{})...};
        }
    }

public:
    static KILN_INLINE void run(const block* b, bool is_first) {
        run(*b, is_first, std::make_integer_sequence<int, instructions>{},
            std::make_integer_sequence<int, s.loads>{});
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
