// How many lanes a loop's two bodies have.
#pragma once

#include "kiln/cpu/lower/choose_access.hpp"

namespace kiln::KILN_DETAIL {

constexpr int power_of_two_for(index n) {
    int power = 1;
    while (power < n) power *= 2;
    return power;
}

constexpr index extent_of_level(const stage& s, const nest& n, int level) {
    return n.axes[level] == none ? 1 : s.loop.extents[n.axes[level]];
}

class lane_chooser {
public:
    /// The loop has its bodies' instructions and rows.
    constexpr lane_chooser(const program_view& p, const stage& s, const nest& n,
                           const list<loop_operand>& operands, const target& machine, loop& l)
        : p_(p), s_(s), nest_(n), operands_(operands), target_(machine), loop_(l) {}

    /// A stencil has `taps_down`. A body `favours_narrow` if its narrow values count for more than its
    /// widest. One that `sums_bytes` leaves most of its total's registers at 0.
    constexpr void choose(bool taps_down, bool favours_narrow, bool sums_bytes) {
        const int rows = loop_.wide.rows;
        const int narrow =
            static_cast<int>(greater_of(target_.vector_bytes / loop_.widest_bytes / channels_in_vector(), 1));
        int vectors =
            vectors_per_step(target_, loop_.cost, s_.carried, s_.has_pixels && channels_in_vector() == 1);
        if (!s_.is_recurrence)
            vectors = vectors_that_fit(target_, vectors, live_registers(narrow));
        else if (!loop_.repeats && waits_for_state(target_, loop_.cost, s_.carried))
            vectors = 4;
        if (rows > 1)
            vectors = taps_down ? 1 : vectors_per_step(target_, loop_.cost, rows * s_.carried / 2, false);
        // Only a wide step shares the loads of taps, so it should fit short rows too.
        for (const loop_operand& o : operands_)
            if (o.has_close_taps && o.column_span >= least_shared_span)
                vectors = static_cast<int>(lesser_of(vectors, 2));
        // The narrow values fill a register only if the others take two.
        if (favours_narrow && vectors == 1) vectors = 2;
        index columns = greater_of(index{narrow} * vectors, sums_bytes ? 2 * target_.vector_bytes : 0);
        const index most = nest_.picks_lanes ? endless : most_columns(narrow);
        columns = lesser_of(columns, most);
        if (loop_.is_running || nest_.spaces_operands || nest_.lists_rows || nest_.picks_lanes)
            columns = lesser_of(columns, narrow);
        loop_.wide.lanes = power_of_two_for(columns);
        loop_.has_short_rows = columns == most && is_short_row(columns);
        loop_.wide.columns = rows > 1 || loop_.has_short_rows ? static_cast<int>(columns) : loop_.wide.lanes;
        loop_.narrow.lanes = loop_.narrow.columns = static_cast<int>(lesser_of(narrow, loop_.wide.lanes));
        loop_.sliding = find_sliding_load();
    }

private:
    /// As in a filter with many taps. Terms that lie a vector apart can then share their loads.
    constexpr int find_sliding_load() const {
        const index terms = extent_of_level(s_, nest_, loop_.levels() - 1);
        if (loop_.form != loop_form::down || s_.stores > 0 || s_.carried != 1 || loop_.wide.rows > 1 ||
            loop_.wide.lanes < 4 * loop_.narrow.lanes || loop_.cost > most_paired_cost ||
            loop_.narrow.lanes >= rounded_terms || (ir::is_constant(terms) && terms <= loop_.narrow.lanes))
            return none;
        for (int k = 0; k < s_.loads; ++k) {
            const stage_operand& o = p_.operand(s_, k);
            const buffer& b = p_.buffers[o.buffer];
            if (b.kind == buffer_kind::windows && operands_[k].how == access::dense &&
                operands_[k].step == 1 && operands_[k].bytes() == loop_.widest_bytes &&
                o.at[b.axis].axis == nest_.axes[loop_.column_level()] &&
                o.at[b.type.rank - 1].axis == nest_.axes[loop_.levels() - 1])
                return k;
        }
        return none;
    }

    /// A longer row of a map may be worth streaming.
    constexpr bool is_short_row(index columns) const {
        return loop_.form <= loop_form::down && columns > 1 && loop_.narrow.channels == 1 &&
               (loop_.form == loop_form::down || columns * operands_[s_.loads].bytes() <= 2 * line_bytes);
    }

    constexpr int channels_in_vector() const { return loop_.narrow.channels / loop_.narrow.parts(); }

    /// The most that a step of so many lanes holds at once.
    constexpr int live_registers(int lanes) const {
        int live = 0;
        for (int e = 0; e < element_count; ++e)
            live += loop_.narrow.slots[e] * static_cast<int>(parts_of(index{lanes} * channels_in_vector() *
                                                                          bytes_of(static_cast<element>(e)),
                                                                      target_.vector_bytes));
        return live;
    }

    /// Lanes past a short, constant row would be idle, unless rows may be merged into longer ones.
    constexpr index most_columns(int narrow) const {
        bool is_spaced = false;
        for (int k = 0; k < s_.loads + s_.stores; ++k)
            is_spaced =
                is_spaced || (operands_[k].how == access::spaced && !operands_[k].may_be_adjacent &&
                              (!s_.is_recurrence || (axes_covered(p_.operand(s_, k)) & s_.reduced) != 0));
        const index columns = extent_of_level(s_, nest_, loop_.column_level());
        if (loop_.form == loop_form::scan && is_spaced && loop_.cost <= most_waiting_cost &&
            (columns < 1 || columns > scanned_rows))
            return scanned_rows;
        const bool stays_apart =
            is_spaced || (loop_.form == loop_form::along ? loop_.reduced == 1 : !may_merge_rows(narrow));
        return stays_apart && columns > 0 ? columns : endless;
    }

    constexpr bool may_merge_rows(int narrow) const {
        const int row = nest_.axes[loop_.row_level()], column = nest_.axes[loop_.column_level()];
        if (nest_.channel_axis != none) return true;
        bool are_alike = row != none;
        for (int k = 0; k < s_.loads && are_alike; ++k) {
            const axis_set covered = axes_covered(p_.operand(s_, k));
            are_alike = has_axis(covered, row) == has_axis(covered, column);
        }
        if (nest_.pins_columns) return are_alike && !nest_.pins_rows && !has_few_elements(s_.loop);
        // Rows that do not fill whole vectors may be lengthened, and terms joined: see lengthen_rows.hpp.
        if (row != none)
            return are_alike || loop_.form != loop_form::map || s_.loop.extents[column] % narrow != 0;
        return column != none && loop_.form == loop_form::down && !has_few_elements(s_.loop);
    }

    const program_view& p_;
    const stage& s_;
    const nest& nest_;
    const list<loop_operand>& operands_;
    target target_;
    loop& loop_;
};

}  // namespace kiln::KILN_DETAIL
