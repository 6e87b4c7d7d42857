// The loop of a reduction over a few terms. Its lanes take the results in their order, through short rows and
// small matrices, and each load is a permute of the two registers in which those lanes' elements lie.
#pragma once

#include "kiln/cpu/nest/levels.hpp"
#include "kiln/cpu/nest/picked_steps.hpp"
#include "kiln/simd/picked.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop>
class picked_loop {
public:
    static KILN_INLINE void run(const block* given) {
        const picked_step step = *static_cast<const picked_block*>(given)->step;
        window::at_start(*given).template for_each<0, step_level>(*given, [&](window w) KILN_INLINE_LAMBDA {
            for (index left = window::columns_of(*given); left > 0; left -= together) {
                take_steps(*given, w, step, left, std::make_integer_sequence<int, together>{});
                w.template move<step_level>(together);
            }
        });
    }

private:
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr int lanes = l.narrow.lanes, step_level = l.column_level();
    using isa = typename Lowered::isa;
    using window = block_window<Lowered, Loop>;
    using totals = loop_totals<Lowered, Loop>;

    /// So many steps share the loop over the terms, and its tests.
    static constexpr int together = l.cost > most_short_row_cost || is_last_resort<isa> ? 1 : 4;
    using registers = std::byte[l.loads][together][isa::bytes];

    template <int K>
    static constexpr bool is_picked = Lowered::lists.operand(l, K).is_in_memory();

    /// Those past the `left` steps repeat the last. All is read before anything is written.
    template <int... I>
    static KILN_INLINE void take_steps(const block& b, const window& w, const picked_step& step, index left,
                                       std::integer_sequence<int, I...>) {
        const index places[] = {lesser_of(I, left - 1)...};
        const auto first = totals::template first<lanes>();
        std::remove_const_t<decltype(first)> t[] = {(static_cast<void>(I), first)...};
        const window start = w.with_strides();
        fetch_ahead(start);
        start.template for_each<l.kept, l.levels()>(b, [&](const window& term) KILN_INLINE_LAMBDA {
            add_terms(term, step, places, t, std::make_integer_sequence<int, l.loads>{});
        });
        const auto deliver = [&](const auto& write) KILN_INLINE_LAMBDA {
            for_each_below<together>(0, [&](int i) KILN_INLINE_LAMBDA {
                write(w.finished(totals::widened(t[i])), [&](int c) KILN_INLINE_LAMBDA {
                    return start.c[l.loads + c].at + places[i] * start.c[l.loads + c].step;
                });
            });
        };
        const auto spacing = [&](int c) KILN_INLINE_LAMBDA { return step.total_steps[c]; };
        if (is_usual(step.has_adjacent_totals))
            deliver([&](const auto& all, const auto& at)
                        KILN_INLINE_LAMBDA { totals::write_adjacent(all, at, step.count); });
        else
            deliver([&](const auto& all, const auto& at)
                        KILN_INLINE_LAMBDA { totals::write_spaced(all, at, spacing, step.count); });
    }

    /// AMD's processors do not follow masked loads and stores by themselves.
    static KILN_INLINE void fetch_ahead(const window& w) {
        for_each_below<window::operands>(0, [&](int k) KILN_INLINE_LAMBDA {
            if (w.c[k].step == 0) return;
            const std::uintptr_t ahead =
                reinterpret_cast<std::uintptr_t>(w.c[k].at) + prefetch_distance / line_bytes * w.c[k].step;
            for_each_below<together>(
                0, [&](int i) KILN_INLINE_LAMBDA { fetch_line<3>(ahead + i * w.c[k].step); });
        });
    }

    /// The body reads each load's lanes from a register of their own.
    template <class Totals, int... K>
    static KILN_INLINE void add_terms(const window& term, const picked_step& step, const index* places,
                                      Totals* t, std::integer_sequence<int, K...>) {
        alignas(isa::bytes) registers picked;
        (void)each_of{(pick<K>(term.c[K], step.loads[K], places, picked), char{})...};
        for_each_below<together>(0, [&](int i) KILN_INLINE_LAMBDA {
            const operand_place c[] = {
                (is_picked<K> ? operand_place{picked[K][i], 0, Lowered::lists.operand(l, K).bytes(), 0, 0}
                              : term.c[K])...};
            loop_step<Lowered, Loop, false>::take(c, 0, {lanes}, t + i);
        });
    }

    template <int K>
    static KILN_INLINE void pick([[maybe_unused]] const operand_place& c,
                                 [[maybe_unused]] const picked_lanes& from,
                                 [[maybe_unused]] const index* places, [[maybe_unused]] registers& to) {
        if constexpr (is_picked<K>)
            lanewise::with_picked_load<isa>(from.order, from.words, [&](const auto& load) KILN_INLINE_LAMBDA {
                const auto first = load(c.at);
                for_each_below<together>(0,
                                         [&](int i) KILN_INLINE_LAMBDA { lanewise::write(to[K][i], first); });
                if (c.step == 0) return;
                for_each_below<together - 1>(0, [&](int i) KILN_INLINE_LAMBDA {
                    lanewise::write(to[K][i + 1], load(c.at + places[i + 1] * c.step));
                });
            });
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
