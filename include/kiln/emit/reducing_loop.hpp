// A stage's loop over a block whose rows are reduced, which keeps the totals in registers.
#pragma once

#include "kiln/cpu/nest/loop_step.hpp"
#include "kiln/emit/reducers.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// The columns are whole wide steps, 256 at most. The last operand has one total for each row.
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

    /// Bytes are added two to a lane. What the upper ones add to such totals is taken out at the end.
    template <class Bytes>
    struct byte_totals {
        using pairs = simd::vec<std::uint16_t, Bytes::lanes / 2, typename Program::isa>;
        pairs both{}, upper{};

        KILN_INLINE void add(Bytes terms) {
            both = simd::add(both, lanewise::as<pairs>(terms));
            upper = simd::add(upper, lanewise::shift_down<8>(lanewise::as<pairs>(terms)));
        }
        KILN_INLINE auto lanes() const {
            const pairs lower = simd::subtract(both, lanewise::shift_up<8>(upper));
            return simd::add(simd::cast<std::int32_t>(lower), simd::cast<std::int32_t>(upper));
        }
    };

    template <class V>
    struct plain_totals {
        V total{};

        KILN_INLINE plain_totals() {
            if constexpr (!skips_widening) total = reduction::template identity<V>();
        }
        template <class Terms>
        KILN_INLINE void add(Terms terms) {
            total = typename reduction::combine{}(total, simd::cast<lanewise::lane_of<V>>(terms));
        }
        KILN_INLINE V lanes() const { return total; }
    };

    template <int... I, int... K>
    static KILN_INLINE void run(const block b, bool is_first, std::integer_sequence<int, I...>,
                                std::integer_sequence<int, K...>) {
        using terms [[maybe_unused]] = typename step::template slots_of<static_cast<int>(term_type)>;
        using T = std::conditional_t<skips_widening, std::int32_t, typename reduction::T>;
        using V = simd::vec<T, s.wide.lanes, typename Program::isa>;
        using totals_type =
            std::conditional_t<skips_widening && term_type == element::u8 && V::lanes >= 16,
                               byte_totals<simd::vec<std::uint8_t, V::lanes, typename Program::isa>>,
                               plain_totals<V>>;
        cursor rows[] = {step::template start<K>(b.operands[K])...};
        auto* const totals = reinterpret_cast<typename reduction::T*>(b.operands[s.loads].data);
        for (index row = 0; row < b.rows; ++row) {
            cursor c[] = {rows[K]...};
            totals_type total;
            for (index done = 0; done < b.columns; done += V::lanes) {
                if (b.prefetches) (void)each{(step::template prefetch<K>(c[K], false), char{})...};
                typename step::registers r;
                (void)each{(step::template execute<I>(r, c, V::lanes, false, 1), char{})...};
                total.add(r.terms::of[term]);
                (void)each{(c[K].at += V::lanes * c[K].step, char{})...};
            }
            reduction::finish_row(simd::cast<typename reduction::T>(total.lanes()), totals + row, is_first);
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
