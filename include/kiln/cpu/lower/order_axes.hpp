// Chooses a nest's vector axis and the order of its loops, from what the types tell of the strides.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/launch/array_layout.hpp"
#include "kiln/schedule/cost_model.hpp"

namespace kiln::KILN_DETAIL {

/// The axis along which a stage reads the rows that it looks up, or none.
constexpr int axis_of_table_rows(const program_view& p, const stage& s) {
    for (int k = 0; k < s.loads; ++k)
        if (const stage_operand& o = p.operand(s, k);
            o.has_moving_table() && s.loop.extents[o.at[1].axis] != 1)
            return o.at[1].axis;
    return none;
}

/// The axis that the lanes run along, and whether the others go from the last to the first.
struct axis_order {
    int column = none;
    bool is_reversed = false;
    axis_set inner = 0;  // These come after the others.
};

class axis_chooser {
public:
    constexpr axis_chooser(const known_layouts& known, const stage& s)
        : known_(known), p_(known.p), s_(s), all_(long_axes(s.loop)), kept_(all_ & ~s.reduced) {}

    /// A store, or else the load that moves along the most axes.
    constexpr int lead() const {
        if (s_.stores > 0) return s_.loads;
        int best = none;
        for (int k = 0, most = 0; k < s_.loads; ++k) {
            const stage_operand& o = p_.operand(s_, k);
            const int moves = count_axes(axes_covered(o));
            if (moves > most && p_.buffers[o.buffer].kind != buffer_kind::positions) best = k, most = moves;
        }
        return best;
    }

    /// Lanes run where the leading operand's elements are adjacent.
    constexpr axis_order usual() const {
        if (s_.is_stencil) return {s_.column_axis};
        if (s_.sums_areas()) return {last_axis(s_.reduced)};
        if (is_small_product()) return {last_axis(kept_)};
        int column = s_.has_pixels ? none : unit_axis();
        if (const int along = axis_of_table_rows(p_, s_); along != none && !s_.has_pixels)
            column = along;
        else if (column == none || looks_up_along_last_axis())
            column = last_axis(all_);
        else if (s_.kind == stage_kind::reduce && s_.stores == 0)
            column = least_strided(column);
        const bool is_reversed = column == first_axis(all_) && column != last_axis(all_);
        if (!has_axis(s_.reduced & all_, column == none ? max_rank : column)) return {column, is_reversed};
        if (s_.kind == stage_kind::scan) return {last_axis(kept_)};
        if (needs_rising_positions()) return {last_axis(all_ & s_.reduced)};
        // A few terms would leave most lanes idle.
        const int outer = last_axis(all_ & (only_axis(column) - 1));
        const index terms = s_.loop.extents[column];
        if (ir::is_constant(terms) && terms <= most_channels && (kept_ & axis_or_none(outer)) != 0)
            return {outer};
        return {column, is_reversed};
    }

    /// Whether the leading operand may turn out to be column-major, which only a map can follow at run time.
    constexpr bool may_be_reversed() const {
        const int k = lead();
        return s_.kind == stage_kind::reduce && s_.stores == 0 && k != none && !s_.has_pixels &&
               count_axes(all_) > 1 && !needs_rising_positions() && unit_axis() == none &&
               axis_of_table_rows(p_, s_) == none &&
               p_.buffers[p_.operand(s_, k).buffer].kind == buffer_kind::input &&
               known_.unit_axis(p_.operand(s_, k).buffer) == none;
    }

    /// Whether it is a running sum of integers along adjacent results. Those can be added in any order.
    constexpr bool may_run_along() const {
        if (s_.kind != stage_kind::scan || s_.is_never_cut() || is_float(p_.carried[s_.first_carried].type))
            return false;
        const int column = unit_axis() == none ? last_axis(all_) : unit_axis();
        return (axis_or_none(column) & s_.reduced & large_axes(s_.loop)) != 0;
    }

    /// The last axis, if it alone holds terms and they may turn out to be a pixel's channels. It is none
    /// where a step can take several rows anyway, as it can in a reduction whose terms and total are words.
    constexpr int terms_that_may_be_few() const {
        const int axis = last_axis(all_);
        const bool is_plain = s_.kind == stage_kind::scan
                                  ? !s_.is_never_cut()
                                  : s_.kind == stage_kind::reduce && !s_.is_product && s_.stores == 0;
        if (!is_plain || s_.carried > (count_axes(all_) > 2 ? 2 : 1) || s_.has_pixels || kept_ == 0 ||
            (all_ & s_.reduced) != only_axis(axis) || ir::is_constant(s_.loop.extents[axis]) ||
            s_.instructions > most_twice_compiled_instructions || lead() == none ||
            (unit_axis() != axis && unit_axis() != none) || axis_of_table_rows(p_, s_) != none)
            return none;
        if (s_.kind == stage_kind::scan) return axis;
        const int bytes = bytes_of(p_.buffers[p_.operand(s_, lead()).buffer].type.element);
        return s_.carried > 1 || bytes < 4 || bytes != bytes_of(p_.carried[s_.first_carried].type) ? axis
                                                                                                   : none;
    }

    /// The loop's axis along which operand `k` is known to be adjacent, or none.
    constexpr int unit_axis(int k) const {
        if (k == none) return none;
        const stage_operand& o = p_.operand(s_, k);
        const buffer& b = p_.buffers[o.buffer];
        const int axis = known_.unit_axis(o.buffer);
        if (axis == none) return none;
        const bool slides = b.kind == buffer_kind::windows && axis + 1 == b.type.rank && runs_along_starts(o);
        const int along = o.at[slides ? b.axis : axis].axis;
        return (all_ & axis_or_none(along)) != 0 ? along : none;
    }

    constexpr axis_order reversed() const { return {first_axis(all_), true}; }

    /// Sets the nest's axes, and the loop's form and numbers of levels.
    constexpr void arrange(axis_order order, nest& n, loop& l) const {
        const bool is_along = (axis_or_none(order.column) & s_.reduced) != 0;
        l.form = is_along ? loop_form::along : loop_form::down;
        l.has_one_row = is_along && kept_ == 0;
        l.is_running = is_along && s_.kind == stage_kind::scan;
        if (s_.kind != stage_kind::reduce && !is_along)
            l.form = s_.kind == stage_kind::map ? loop_form::map : loop_form::scan;
        if (s_.is_stencil) n.channel_axis = s_.channel_axis;
        l.kept = list_levels(kept_ & ~axis_or_none(n.channel_axis), order, is_along ? 1 : 2, n.axes);
        for (int level = 0; level < l.row_level() && s_.is_stencil; ++level)
            if (n.axes[level] == s_.row_axis) std::swap(n.axes[level], n.axes[level + 1]);
        if (l.form == loop_form::map) return;
        order.is_reversed = order.is_reversed && !needs_rising_positions();
        l.reduced = list_levels(all_ & s_.reduced, order, 1, n.axes + l.kept);
    }

private:
    /// Its rows can share a factor, which saves more than any order of the strides.
    constexpr bool is_small_product() const {
        if (s_.kind != stage_kind::reduce || s_.loads != 2 || s_.stores > 0 || s_.has_pixels || kept_ == 0)
            return false;
        const index columns = s_.loop.extents[last_axis(kept_)];
        const index terms = s_.loop.extents[last_axis(s_.reduced)];
        return ir::is_constant(columns) && ir::is_constant(terms) &&
               greater_of(columns, terms) <= most_spaced_columns &&
               is_matrix_product(axes_covered(p_.operand(s_, 0)), axes_covered(p_.operand(s_, 1)),
                                 s_.reduced);
    }

    /// Whether only the positions of a lookup move along that axis. They are likely to be neighbours.
    constexpr bool looks_up_along_last_axis() const {
        bool has_table = false;
        axis_set loaded = 0;
        for (int k = 0; k < s_.loads; ++k) {
            const stage_operand& o = p_.operand(s_, k);
            has_table = has_table || o.is_table;
            if (p_.buffers[o.buffer].kind != buffer_kind::positions) loaded |= axes_covered(o);
        }
        return has_table && s_.stores == 0 &&
               (axis_or_none(last_axis(all_)) & large_axes(s_.loop) & ~loaded) != 0;
    }

    /// Of equal extremes, a lane keeps the first that it meets.
    constexpr bool needs_rising_positions() const {
        for (int c = 0; c < s_.carried; ++c)
            if (p_.carried[s_.first_carried + c].ranked_by != none) return count_axes(all_ & s_.reduced) > 1;
        return false;
    }

    /// The loads that move along the axis, but have their adjacent elements on another.
    constexpr int strided_along(int axis) const {
        int count = 0;
        for (int k = 0; k < s_.loads; ++k)
            if (const int own = unit_axis(k);
                own != none && own != axis && has_axis(axes_covered(p_.operand(s_, k)), axis))
                ++count;
        return count;
    }

    /// Another long axis, if every load can be read in place along it and not along this one.
    constexpr int least_strided(int column) const {
        for (int k = 0; k < s_.loads && strided_along(column) > 0; ++k)
            if (const int own = unit_axis(k);
                (axis_or_none(own) & large_axes(s_.loop)) != 0 && strided_along(own) == 0)
                return own;
        return column;
    }

    constexpr int unit_axis() const { return unit_axis(lead()); }

    /// Windows are as dense along their starts as along their taps, and the starts are usually more. Even a
    /// small step between them wastes fewer lanes than a few taps would.
    constexpr bool runs_along_starts(const stage_operand& o) const {
        const buffer& b = p_.buffers[o.buffer];
        const coordinate& starts = o.at[b.axis];
        if (starts.axis == none || starts.chain == none) return starts.axis != none;
        const index step = usual_factor(p_.sizes, p_.steps[starts.chain].a);
        return is_affine(p_, starts) && step > 0 && step <= most_channels &&
               (step == 1 || is_parted(b.type.extents[b.type.rank - 1]));
    }

    static constexpr int list_levels(axis_set among, axis_order order, int least, int* axes) {
        int count = static_cast<int>(greater_of(least - count_axes(among), 0));
        for (const axis_set some : {among & ~order.inner, among & order.inner})
            for (int i = 0; i < max_rank && some != 0; ++i) {
                const int axis = order.is_reversed ? max_rank - 1 - i : i;
                if (has_axis(some, axis) && axis != order.column) axes[count++] = axis;
            }
        if ((among & axis_or_none(order.column)) != 0) axes[count++] = order.column;
        return count;
    }

    const known_layouts& known_;
    const program_view& p_;
    const stage& s_;
    axis_set all_, kept_;
};

}  // namespace kiln::KILN_DETAIL
