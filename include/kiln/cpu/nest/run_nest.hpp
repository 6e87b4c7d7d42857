// Runs a nest on a box: place the operands, test once whether they conform, and call the loop.
#pragma once

#include <new>

#include "kiln/cpu/band.hpp"
#include "kiln/cpu/copy/conform.hpp"
#include "kiln/cpu/copy/lengthen_rows.hpp"
#include "kiln/cpu/copy/peel.hpp"
#include "kiln/cpu/divide.hpp"
#include "kiln/cpu/nest/cached_map.hpp"
#include "kiln/cpu/nest/reduced_loop.hpp"
#include "kiln/cpu/nest/running_loop.hpp"
#include "kiln/cpu/nest/staged_whole.hpp"
#include "kiln/cpu/reach.hpp"

namespace kiln::KILN_DETAIL {

/// If `IsInlined`, it calls no other function.
template <class Lowered, int Loop, bool IsInlined = false>
using loop_for =
    std::conditional_t<Lowered::lists.loops[Loop].form != loop_form::along,
                       std::conditional_t<!IsInlined && !is_last_resort<typename Lowered::isa> &&
                                              is_cheap_map(Lowered::lists.loops[Loop]),
                                          cached_map<Lowered, Loop>, kept_loop<Lowered, Loop, IsInlined>>,
                       std::conditional_t<Lowered::lists.loops[Loop].is_running, running_loop<Lowered, Loop>,
                                          reduced_loop<Lowered, Loop, IsInlined>>>;

/// The most terms of one result that a block may have. The inner reduced level has `run` of them.
[[gnu::always_inline]] constexpr index terms_in_block(const loop& l, index wide_lanes, index run) {
    const index steps = l.rounds ? rounded_terms : exact_terms;
    // The ragged end of each run takes one more step, which an exact total must have room for.
    const index whole_steps = l.rounds ? steps : steps - rounded_terms;
    if (l.form == loop_form::along)
        return run > steps * wide_lanes / rounded_terms ? whole_steps * wide_lanes : run * rounded_terms;
    return l.form == loop_form::scan ? endless : steps;
}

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
    alignas(block) std::byte all[sizeof(block)];
    alignas(index) std::byte site[SiteBytes];
};

template <class Program, int Nest>
class nest_runner {
    using place = site<Program, Nest>;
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
            if (is_unsuited(at)) return nest_run::unsuited;
            if (is_rare(!is_one_block(f, at))) return nest_run::unusual;
            to.all = new (room.all) block{.operands = at.places,
                                          .extents = at.extents,
                                          .strides = *at.strides,
                                          .channels = at.channels,
                                          .may_repeat = may_repeat(f)};
            to.loop = code(f, at, *to.all);
            return nest_run::done;
        }
    }

    /// Takes a small product's sums through the nest `After`, over its box `finished`. Returns false, having
    /// done nothing, unless the operands of both conform.
    template <int After>
    KILN_LAUNCHER static bool run_with_epilogue(const frame& f, const box& b, const box& finished) {
        using epilogue = site<Program, After>;
        place at(f, b, nullptr);
        if (!is_small_product(at) || is_unsuited(at) || is_worth_sharing(f, b)) return false;
        const epilogue after(f, finished, nullptr);
        bool suits =
            after.conforms && lowered(f).loop_of(After).narrow.lanes == f.code.products[n.stage].lanes;
        // The last vector of a row goes back over sums that are finished.
        for_each_below<epilogue::l.stores>(epilogue::l.stores, [&](int k) KILN_FOLDED {
            const int id = Program::view.operand(epilogue::s, epilogue::l.loads + k).buffer;
            suits = suits && may_store_twice(Program::view.buffers[id], id, f.memory_use);
        });
        if (!suits) return false;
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

    [[gnu::always_inline]] static const nests_view& lowered(const frame& f) {
        if constexpr (KILN_DISPATCHES)
            return f.code.lowered;
        else
            return Program::template lowered<simd::native>::view;
    }

    [[gnu::noinline]] static void conform_box(const frame& f, const box& b) {
        if constexpr (l.form == loop_form::map) {
            share_box(f, Nest, b, conform_map);
        } else {
            if constexpr (place::may_lengthen)
                if (const index joined = cells_to_join(f, Nest, place::most_joined_columns); joined > 1)
                    return total_in_blocks(f, Nest, b, conform_joined_totals, {rounded_terms * joined});
            total_in_blocks(f, Nest, b, conform_totals,
                            {terms_in_block(l, lowered(f).loop_of(Nest).wide.lanes, endless)});
        }
    }

    /// Without `partial`, the box is the stage's whole part of a tile, and may have to be cut.
    KILN_LAUNCHER static nest_run run_apart(const frame& f, const box& b, const partial_totals* partial) {
        place at(f, b, partial);
        block all{at.places, at.extents, *at.strides, at.channels, f.memory_use.prefetches};
        if (all.prefetches) aim_prefetches(f, Nest, n.axes, all, at.places);
        at.merge_levels();
        if (partial == nullptr && is_unsuited(at)) return nest_run::unsuited;
        constexpr const buffer& target = Program::lists.buffers[stored];
        all.streams = l.form == loop_form::map && target.kind == buffer_kind::result && f.memory_use.streams;
        all.may_repeat = may_repeat(f);
        all.holds_totals = l.form != loop_form::map && partial != nullptr && partial->holds_totals;
        if constexpr (has_bands && n.may_lie_as_it_is())
            if (f.band != nullptr) {
                if (is_one_block(f, at)) f.band->keep(code(f, at, all), all, l.operands(), l.levels());
                return nest_run::done;
            }
        if (partial == nullptr && runs_in_parts(f, b, at)) return nest_run::done;
        if constexpr (n.peels()) {
            if constexpr (staged_whole<Program, Nest>::is_compiled)
                if (staged_whole<Program, Nest>::run(f, at, all, code(f, at, all))) return nest_run::done;
            if (!peeler::run_all(f, Nest, all, *at.maps)) conform_map(f, Nest, b, {});
        } else {
            if constexpr (place::may_lengthen)
                if (at.is_worth_lengthening) {
                    lengthened_rows(f, Nest, all, at.places, at.extents, *at.strides)
                        .run<(l.totals > 0)>(f.stack_room);
                    return nest_run::done;
                }
            if constexpr (may_deal_terms)
                if (partial != nullptr && partial->term_step > 1)
                    return run_in_turns(f, Nest, all, at.places, at.extents, *at.strides, *partial),
                           nest_run::done;
            code(f, at, all)(&all);
        }
        return nest_run::done;
    }

    [[gnu::always_inline]] static bool is_one_block(const frame& f, const place& at) {
        return !needs_copies(at) && !at.is_worth_lengthening && !blocks_of(f, at).is_cut();
    }

    /// Returns whether the box had to be copied or cut, and so is done.
    [[gnu::always_inline]] static bool runs_in_parts(const frame& f, const box& b,
                                                     [[maybe_unused]] const place& at) {
        if constexpr (!n.is_optional && n.conforms == conformity::perhaps)
            if (needs_copies(at)) return conform_box(f, b), true;
        if constexpr (l.is_cut_into_blocks())
            if (const term_cut terms = blocks_of(f, at); terms.is_cut())
                return total_in_blocks(f, Nest, b, run_piece, terms), true;
        if (is_usual(!is_worth_sharing(f, b))) return false;
        return share_box(f, Nest, b, run_piece), true;
    }

    [[gnu::always_inline]] static bool is_worth_sharing(const frame& f, [[maybe_unused]] const box& b) {
        return f.threads > 1 && (!n.multiplies || volume_of(b, ~0U) > 16 * most_small_product_steps);
    }

    [[gnu::always_inline]] static index terms_of(const place& at) {
        index terms = 1;
        for_each_below<l.reduced>(0, [&](int i) KILN_FOLDED { terms *= at.extents[l.kept + i]; });
        return terms;
    }

    /// Whether it has several rows of a product, and enough terms to repay listing them.
    [[gnu::always_inline]] static bool repays_listing(const place& at) {
        const index rows = at.extents[l.row_level()], terms = terms_of(at);
        return rows > 1 && terms <= rounded_terms &&
               rows * terms * at.extents[l.column_level()] >= least_listed_products;
    }

    [[gnu::always_inline]] static bool is_small_product(const place& at) {
        return repays_listing(at) && at.strides[l.column_level()][l.loads] == l.total_bytes;
    }

    /// The blocked product is quicker with strided sums, but it may take several axes of terms in another
    /// order.
    [[gnu::always_inline]] static bool is_unsuited(const place& at) {
        if constexpr (n.multiplies && l.reduced == 1)
            if (repays_listing(at) && !is_small_product(at)) return true;
        return n.is_optional && !at.conforms;
    }

    [[gnu::always_inline]] static auto code(const frame& f, [[maybe_unused]] const place& at,
                                            [[maybe_unused]] const block& all) {
        if constexpr (n.multiplies)
            if (is_small_product(at) && !all.holds_totals) return f.code.products[n.stage].small;
        return f.code.loops[lowered(f).nests[Nest].loop].run;
    }

    [[gnu::always_inline]] static bool may_repeat(const frame& f) {
        constexpr const buffer& target = Program::lists.buffers[stored];
        return l.form == loop_form::map && may_store_twice(target, stored, f.memory_use);
    }

    [[gnu::always_inline]] static bool needs_copies(const place& at) {
        return !n.is_optional && n.conforms == conformity::perhaps &&
               (!at.conforms || (repays_joining(at) && !at.is_worth_lengthening));
    }

    /// Peeling suits all but the shortest rows, unless it has to cut each, or each small plane.
    [[gnu::always_inline]] static index most_short_columns([[maybe_unused]] const place& at) {
        // A cheap body that fills over half of its lanes is quicker than the copies.
        if constexpr (!n.peels())
            return l.cost > most_uncopied_cost ? l.narrow.lanes - 1 : l.narrow.lanes / 2;
        const bool cuts_often = n.mapped_levels == l.kept || at.extents[l.row_level()] < least_parted_rows;
        return cuts_often && !s.is_stencil ? most_parted_elements - 1 : most_channels;
    }

    /// Whether its few rows have borders too, and a plane is too large for a cell.
    [[gnu::always_inline]] static bool has_uneven_planes([[maybe_unused]] const place& at) {
        bool is_uneven = false;
        if constexpr (n.peels())
            for_each_below<l.loads>(l.loads, [&](int k) KILN_FOLDED {
                is_uneven = is_uneven || !at.maps[l.row_level()][k].is_even();
            });
        const index rows = at.extents[l.row_level()];
        return is_uneven && rows < least_parted_rows &&
               rows * at.extents[l.column_level()] > most_cell_elements;
    }

    /// Whether the rows are so short and so many that they are better copied end to end.
    [[gnu::always_inline]] static bool repays_joining([[maybe_unused]] const place& at) {
        if constexpr (l.form != loop_form::map)
            return has_parted_terms(at);
        else if constexpr (n.pins_columns || s.has_pixels)
            return false;
        else {
            if (at.extents[l.column_level()] > most_short_columns(at) || has_uneven_planes(at)) return false;
            index rows = 1;
            for_each_below<l.kept - 1>(0, [&](int level) KILN_FOLDED { rows *= at.extents[level]; });
            // Rows with gaps between them would be stored an element at a time, which only a costly body
            // repays.
            const index* const pitches = at.strides[l.row_level()];
            return rows >= least_short_rows &&
                   (l.cost > most_uncopied_cost || n.peels() || at.extents[l.column_level()] == 1 ||
                    pitches[l.loads] == at.extents[l.column_level()] * at.strides[l.column_level()][l.loads]);
        }
    }

    [[gnu::always_inline]] static bool has_parted_terms([[maybe_unused]] const place& at) {
        if constexpr (!may_have_cells(s, n.axes[l.column_level()]) ||
                      (l.form != loop_form::along && !place::may_lengthen)) {
            return false;
        } else {
            constexpr int row = l.form == loop_form::along ? l.levels() - 2 : l.levels() - 1;
            const index columns = at.extents[l.column_level()];
            if (is_usual(columns > l.narrow.lanes / 4) || at.extents[row] < 2 * Program::view.least.run)
                return false;
            bool are_parted = false;
            for_each_below<l.loads>(l.loads, [&](int k) KILN_FOLDED {
                const loop_operand& o = place::made.operand(l, k);
                are_parted = are_parted || (o.how == access::dense && at.strides[row][k] != 0 &&
                                            at.strides[row][k] != columns * o.bytes() * o.step);
            });
            return are_parted;
        }
    }

    static constexpr bool may_deal_terms = l.is_cut_into_blocks() && l.form != loop_form::along && !n.peels();
    /// A position within a block has few bits.
    static constexpr index most_dealt_terms = [] {
        index most = may_deal_terms ? endless : 0;
        for (int c = 0; c < l.totals; ++c)
            if (const loop_total& t = place::made.totals[l.first_total + c]; t.origin != none)
                most = lesser_of(most, bytes_of(t.step_type) == 2 ? INT16_MAX : INT32_MAX);
        return most;
    }();

    /// Long rows that leave the cache are read from end to end: several at once, or for a scan each in turn.
    [[gnu::always_inline]] static term_cut cut_into_streams(const place& at) {
        const index terms = at.extents[l.levels() - 1];
        const index pitch = distance_from_zero(at.strides[l.levels() - 1][n.lead]);
        if (pitch < stream_pitch || terms <= 2 * streams_at_once || at.is_worth_lengthening) return {};
        constexpr index spare = n.peels() ? 0 : stack_bytes - copies_of<Program>.stack_room();
        if constexpr (l.form == loop_form::down) return {streams_at_once, terms <= most_dealt_terms, spare};
        const bool is_long = may_deal_terms && at.extents[l.column_level()] * l.total_bytes >= stream_pitch;
        return {is_long ? 1 : streams_at_once, is_long, spare};
    }

    [[gnu::always_inline]] static term_cut blocks_of([[maybe_unused]] const frame& f,
                                                     [[maybe_unused]] const place& at) {
        if constexpr (l.is_cut_into_blocks()) {
            constexpr int inner = l.levels() - 1;
            if constexpr (l.form != loop_form::along && n.lead != none)
                if (is_rare(f.memory_use.is_large) && !(n.multiplies && repays_listing(at)))
                    if (const term_cut streams = cut_into_streams(at); streams.is_cut()) return streams;
            const loop& own = lowered(f).loop_of(Nest);
            index most = at.is_worth_lengthening
                             ? rounded_terms * rows_to_join(own, endless, at.extents[l.column_level()])
                             : terms_in_block(l, own.wide.lanes, at.extents[inner]);
            if (l.form == loop_form::along && own.sums_in_parts && at.extents[inner] > most)
                most *= parts_in_block;
            if (terms_of(at) > most) return {most};
        }
        return {};
    }
};

}  // namespace kiln::KILN_DETAIL
