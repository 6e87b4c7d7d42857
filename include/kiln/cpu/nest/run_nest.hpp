// Runs a nest on a box: place the operands, test once whether they conform, and call the loop.
#pragma once

#include <new>

#include "kiln/cpu/band.hpp"
#include "kiln/cpu/copy/conform.hpp"
#include "kiln/cpu/copy/lengthen_rows.hpp"
#include "kiln/cpu/copy/peel.hpp"
#include "kiln/cpu/divide.hpp"
#include "kiln/cpu/nest/cached_map.hpp"
#include "kiln/cpu/nest/lengthened_map.hpp"
#include "kiln/cpu/nest/listed_loop.hpp"
#include "kiln/cpu/nest/picked_loop.hpp"
#include "kiln/cpu/nest/reduced_loop.hpp"
#include "kiln/cpu/nest/running_loop.hpp"
#include "kiln/cpu/nest/site_needs.hpp"
#include "kiln/cpu/nest/staged_whole.hpp"

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop, bool IsInlined>
constexpr auto choose_loop() {
    constexpr const loop& l = Lowered::lists.loops[Loop];
    if constexpr (l.is_running)
        return running_loop<Lowered, Loop>{};
    else if constexpr (l.form == loop_form::along)
        return reduced_loop<Lowered, Loop, IsInlined>{};
    else if constexpr (lists_rows(Lowered::lists, l))
        return listed_loop<Lowered, Loop>{};
    else if constexpr (l.picks_lanes)
        return picked_loop<Lowered, Loop>{};
    else if constexpr (!IsInlined && !is_last_resort<typename Lowered::isa> && is_cheap_map(l))
        return cached_map<Lowered, Loop>{};
    else
        return kept_loop<Lowered, Loop, IsInlined>{};
}

/// If `IsInlined`, it calls no other function.
template <class Lowered, int Loop, bool IsInlined = false>
using loop_for = decltype(choose_loop<Lowered, Loop, IsInlined>());

enum class nest_run : std::uint8_t {
    done,
    unsuited,  // The nest is optional, and the next may suit the call.
    unusual    // It suits, but needs copies or cuts, which are not compiled inline.
};

/// A call of a loop that is yet to be made.
struct placed_loop {
    void (*loop)(const block*) = nullptr;  // null if there is nothing to do
    const block* all = nullptr;

    [[gnu::always_inline]] void run() const {
        if (loop != nullptr) loop(all);
    }
};

/// What such a call points to.
template <std::size_t SiteBytes>
struct loop_room {
    alignas(block) std::byte all[sizeof(lengthened_block)];
    alignas(index) std::byte site[SiteBytes];
};

template <class Program, int Nest>
class nest_runner {
    using place = site<Program, Nest>;
    using needs = site_needs<Program, Nest>;
    static constexpr const nest& n = place::n;
    static constexpr const loop& l = place::l;
    static constexpr const stage& s = place::s;
    static constexpr int stored = Program::lists.operand(s, s.loads).buffer;
    static constexpr bool has_bands = Program::lists.sweeps[s.sweep].banded != 0;

public:
    [[gnu::always_inline]] static nest_run run(const frame& f, const box& b) {
        if constexpr (has_bands && !n.may_lie_as_it_is())
            if (f.band != nullptr) return nest_run::done;
        if constexpr (n.conforms == conformity::never)
            return conform_box(f, b), nest_run::done;
        else
            return run_apart(f, b, nullptr);
    }

    /// Runs nothing yet. The call has one thread and no data to prefetch.
    template <class Room>
    KILN_LAYER static nest_run place_as_it_lies([[maybe_unused]] const frame& f,
                                                [[maybe_unused]] const box& b, [[maybe_unused]] Room& room,
                                                [[maybe_unused]] placed_loop& to) {
        if constexpr (!n.may_lie_as_it_is()) {
            return nest_run::unusual;
        } else {
            place& at = *new (room.site) place(f, b, nullptr);
            at.merge_levels();
            if (needs::is_unsuited(at)) return nest_run::unsuited;
            const block all{.operands = at.places,
                            .extents = at.extents,
                            .strides = *at.strides,
                            .channels = at.channels,
                            .may_repeat = may_repeat(f)};
            if constexpr (place::may_lengthen && l.totals == 0)
                if (at.is_worth_lengthening && !needs::needs_copies(at)) {
                    to = {lengthened_map<Program, Nest>::run,
                          new (room.all) lengthened_block{all, &at, code(f, at, all)}};
                    return nest_run::done;
                }
            if (is_rare(!needs::is_one_block(f, at))) return nest_run::unusual;
            to = {code(f, at, all), new (room.all) block(all)};
            return nest_run::done;
        }
    }

    /// Takes a small product's sums through the nest `After`, over its box `finished`. Returns false, having
    /// done nothing, unless the operands of both conform.
    template <int After>
    KILN_LAUNCHER static bool run_with_epilogue(const frame& f, const box& b, const box& finished) {
        using epilogue = site<Program, After>;
        place at(f, b, nullptr);
        if (!needs::is_small_product(at) || needs::is_unsuited(at) || is_worth_sharing(f, b)) return false;
        const epilogue after(f, finished, nullptr);
        // The last vector of a row goes back over sums that are finished.
        if (!after.conforms ||
            nests_of<Program>(f).loop_of(After).narrow.lanes != f.code.products[n.stage].lanes ||
            !may_write_twice<epilogue::l.stores>(f, Program::view.stages[epilogue::n.stage]))
            return false;
        const block last{after.places, after.extents, *after.strides};
        const block all{
            .operands = at.places, .extents = at.extents, .strides = *at.strides, .epilogue = &last};
        return f.code.products[n.stage].small(&all), true;
    }

    /// For a box that is known to be one block, in code that is built for `Isa`.
    template <class Isa>
    static KILN_INLINE void run_inline(const frame& f, const box& b) {
        using lowered = typename Program::template lowered<Isa>;
        place at(f, b, nullptr);
        at.merge_levels();
        const block all{at.places, at.extents, *at.strides, at.channels};
        loop_for<lowered, lowered::lists.nests[Nest].loop, true>::run(&all);
    }

private:
    static void run_piece(const frame& f, int, const box& b, const partial_totals& partial) {
        run_apart(f, b, &partial);
    }

    [[gnu::noinline]] static void conform_box(const frame& f, const box& b) {
        if constexpr (l.form == loop_form::map) {
            share_box(f, Nest, b, conform_map);
        } else {
            if constexpr (place::may_lengthen)
                if (const index joined = cells_to_join(f, Nest, place::most_joined_columns); joined > 1)
                    return total_in_blocks(f, Nest, b, conform_joined_totals, {rounded_terms * joined});
            total_in_blocks(f, Nest, b, conform_totals,
                            {terms_in_block(l, nests_of<Program>(f).loop_of(Nest).wide.lanes, endless)});
        }
    }

    /// Without `partial`, the box is the stage's whole part of a tile, and may have to be cut.
    KILN_LAUNCHER static nest_run run_apart(const frame& f, const box& b, const partial_totals* partial) {
        place at(f, b, partial);
        block all{at.places, at.extents, *at.strides, at.channels, f.memory_use.prefetches};
        if (all.prefetches) aim_prefetches(f, Nest, n.axes, all, at.places);
        at.merge_levels();
        if (partial == nullptr && needs::is_unsuited(at)) return nest_run::unsuited;
        constexpr const buffer& target = Program::lists.buffers[stored];
        all.streams = l.form == loop_form::map && target.kind == buffer_kind::result && f.memory_use.streams;
        all.may_repeat = may_repeat(f);
        all.holds_totals = l.form != loop_form::map && partial != nullptr && partial->holds_totals;
        if constexpr (has_bands && n.may_lie_as_it_is())
            if (f.band != nullptr) {
                if (needs::is_one_block(f, at)) f.band->keep(code(f, at, all), all, l.operands(), l.levels());
                return nest_run::done;
            }
        if (partial == nullptr && runs_in_parts(f, b, at)) return nest_run::done;
        if constexpr (n.lists_rows) {
            run_listed_rows(f, Nest, b, all, at.places, at.extents);
        } else if constexpr (n.picks_lanes) {
            picked_steps(f, Nest, all).run();
        } else if constexpr (n.peels()) {
            if constexpr (staged_whole<Program, Nest>::is_compiled)
                if (staged_whole<Program, Nest>::run(f, at, all, code(f, at, all))) return nest_run::done;
            if (!peeler::run_all(f, Nest, all, *at.maps)) conform_map(f, Nest, b, {});
        } else {
            run_as_it_lies(f, at, all, partial);
        }
        return nest_run::done;
    }

    /// The operands conform, and have no borders.
    [[gnu::always_inline]] static void run_as_it_lies(const frame& f, place& at, block& all,
                                                      [[maybe_unused]] const partial_totals* partial) {
        if constexpr (place::may_lengthen && l.totals > 0) {
            if (at.is_worth_lengthening)
                return lengthened_rows(f, Nest, all, at.places, at.extents, *at.strides).run();
        } else if constexpr (place::may_lengthen) {
            if (at.is_worth_lengthening) {
                const lengthened_block joined{all, &at, code(f, at, all)};
                return lengthened_map<Program, Nest>::run(&joined);
            }
        }
        if constexpr (needs::may_deal_terms)
            if (partial != nullptr && partial->term_step > 1)
                return run_in_turns(f, Nest, all, at.places, at.extents, *at.strides, *partial);
        code(f, at, all)(&all);
    }

    /// Returns whether the box had to be copied or cut, and so is done.
    [[gnu::always_inline]] static bool runs_in_parts(const frame& f, const box& b,
                                                     [[maybe_unused]] const place& at) {
        if constexpr (!n.is_optional && n.conforms == conformity::perhaps)
            if (needs::needs_copies(at)) return conform_box(f, b), true;
        if constexpr (l.is_cut_into_blocks())
            if (const term_cut terms = needs::blocks_of(f, at); terms.is_cut())
                return total_in_blocks(f, Nest, b, run_piece, terms), true;
        if (is_usual(!is_worth_sharing(f, b))) return false;
        return share_box(f, Nest, b, run_piece), true;
    }

    [[gnu::always_inline]] static bool is_worth_sharing(const frame& f, [[maybe_unused]] const box& b) {
        return f.threads > 1 && (!n.multiplies || volume_of(b, ~0U) > 16 * most_small_product_steps);
    }

    [[gnu::always_inline]] static auto code(const frame& f, [[maybe_unused]] const place& at,
                                            [[maybe_unused]] const block& all) {
        if constexpr (n.multiplies)
            if (needs::is_small_product(at) && !all.holds_totals) return f.code.products[n.stage].small;
        return f.code.loops[nests_of<Program>(f).nests[Nest].loop].run;
    }

    /// Whether the stage's first `Count` stores and totals leave what it reads as it was.
    template <int Count>
    [[gnu::always_inline]] static bool may_write_twice(const frame& f, const stage& writer) {
        bool is_harmless = true;
        for_each_below<Count>(Count, [&](int k) KILN_FOLDED {
            const int id = Program::view.operand(writer, writer.loads + k).buffer;
            is_harmless = is_harmless && may_store_twice(Program::view.buffers[id], id, f.memory_use);
        });
        return is_harmless;
    }

    [[gnu::always_inline]] static bool may_repeat(const frame& f) {
        constexpr int written = l.form == loop_form::map ? 1 : s.operands() - s.loads;
        return (l.form == loop_form::map || (l.form == loop_form::down && !n.peels())) &&
               may_write_twice<written>(f, s);
    }
};

}  // namespace kiln::KILN_DETAIL
