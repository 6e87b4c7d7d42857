// What keeps a nest's site from being one plain call of its loop: copies, cuts among its terms, or a better
// way.
#pragma once

#include "kiln/cpu/divide.hpp"
#include "kiln/cpu/nest/site.hpp"
#include "kiln/cpu/reach.hpp"

namespace kiln::KILN_DETAIL {

/// For the instruction set that the call runs on.
template <class Program>
[[gnu::always_inline]] inline const nests_view& nests_of([[maybe_unused]] const frame& f) {
    if constexpr (KILN_DISPATCHES)
        return f.code.lowered;
    else
        return Program::template lowered<simd::native>::view;
}

/// The most terms of one result that a block may have. The inner reduced level has `run` of them.
[[gnu::always_inline]] constexpr index terms_in_block(const loop& l, index wide_lanes, index run) {
    const index steps = l.rounds ? rounded_terms : exact_terms;
    // The ragged end of each run takes one more step, which an exact total must have room for.
    const index whole_steps = l.rounds ? steps : steps - rounded_terms;
    if (l.form == loop_form::along)
        return run > steps * wide_lanes / rounded_terms ? whole_steps * wide_lanes : run * rounded_terms;
    return l.form == loop_form::scan ? endless : steps;
}

template <class Program, int Nest>
class site_needs {
    using place = site<Program, Nest>;
    static constexpr const nest& n = place::n;
    static constexpr const loop& l = place::l;
    static constexpr const stage& s = place::s;

public:
    static constexpr bool may_deal_terms = l.is_cut_into_blocks() && l.form != loop_form::along && !n.peels();

    [[gnu::always_inline]] static bool is_one_block(const frame& f, const place& at) {
        return !needs_copies(at) && !at.is_worth_lengthening && !blocks_of(f, at).is_cut();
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

    [[gnu::always_inline]] static bool needs_copies(const place& at) {
        return !n.is_optional && n.conforms == conformity::perhaps &&
               (!at.conforms || (repays_joining(at) && !at.is_worth_lengthening));
    }

    [[gnu::always_inline]] static term_cut blocks_of([[maybe_unused]] const frame& f,
                                                     [[maybe_unused]] const place& at) {
        if constexpr (l.is_cut_into_blocks() && l.form != loop_form::along && n.lead != none)
            if (is_rare(f.memory_use.is_large || is_far_scan(at)) && !keeps_blocked_order(f))
                if (const term_cut streams = cut_into_streams(at); streams.is_cut()) return streams;
        if constexpr (l.is_cut_into_blocks()) {
            constexpr int inner = l.levels() - 1;
            const loop& own = nests_of<Program>(f).loop_of(Nest);
            index most = at.is_worth_lengthening
                             ? rounded_terms * rows_to_join(own, at.extents[l.column_level()])
                             : terms_in_block(l, own.wide.lanes, at.extents[inner]);
            if (l.form == loop_form::along && own.sums_in_parts && at.extents[inner] > most)
                most *= parts_in_block;
            if (terms_of(at) > most) return {most};
        }
        return {};
    }

private:
    /// Whether a product of several rows comes here or goes to the blocked one may hang on the output's
    /// strides.
    [[gnu::always_inline]] static bool keeps_blocked_order(const frame& f) {
        return n.if_single != 0 && elements_of(s.loop, f.size, n.if_single) > 1;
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
            const index rows = at.rows_in_all();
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

    /// A position within a block has few bits.
    static constexpr index most_dealt_terms = [] {
        index most = may_deal_terms ? endless : 0;
        for (int c = 0; c < l.totals; ++c)
            if (const loop_total& t = place::made.totals[l.first_total + c]; t.origin != none)
                most = lesser_of(most, bytes_of(t.step_type) == 2 ? INT16_MAX : INT32_MAX);
        return most;
    }();

    /// Down long rows a scan reads and writes a new page at each term, which no processor foresees.
    [[gnu::always_inline]] static bool is_far_scan([[maybe_unused]] const place& at) {
        if constexpr (l.form != loop_form::scan) return false;
        const index row = at.extents[l.column_level()] * l.total_bytes;
        return row >= prefetch_distance && terms_of(at) * row >= least_prefetched_bytes;
    }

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
};

}  // namespace kiln::KILN_DETAIL
