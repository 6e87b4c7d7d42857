// Decides how a nest's loop reaches each operand, and whether the types show that it can.
#pragma once

#include "kiln/cpu/lower/order_axes.hpp"
#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

/// How far a chain moves for each index, away from its borders: in every call if `is_sure`, or else where
/// nothing is broadcast. It is `dynamic` unless that is a constant.
constexpr index slope_of_chain(const program_view& p, int chain, bool is_sure = false) {
    index slope = 1;
    for (; chain != none; chain = p.steps[chain].previous) {
        const index_step& step = p.steps[chain];
        if (step.kind == step_kind::border) continue;
        const index factor = is_sure ? step.a : usual_factor(p.sizes, step.a);
        if (step.kind != step_kind::affine || !ir::is_constant(factor) ||
            __builtin_mul_overflow(slope, factor, &slope))
            return dynamic;
    }
    return slope;
}

/// Whether a load's extent may be a run-time 1 that is broadcast. A chain may lead into a longer axis, even
/// from a loop of that very extent.
constexpr bool may_broadcast(const stage& s, const coordinate& c, index extent) {
    return !ir::is_constant(extent) &&
           (c.axis == none || c.chain != none || extent != s.loop.extents[c.axis]);
}

/// Results share a stage even if only a call can tell that their extents are equal.
constexpr bool may_be_smaller_than_loop(const program_view& p, const stage& s, int k, int axis) {
    const stage_operand& o = p.operand(s, k);
    return s.has_unlike_results && k >= s.loads && o.at[axis].axis != none &&
           p.buffers[o.buffer].type.extents[axis] != s.loop.extents[o.at[axis].axis];
}

/// Whether a load steps over what may be pixels, or over some of their channels.
constexpr bool skips_pixels(const program_view& p, const stage& s, const stage_operand& o) {
    const ir::type& t = p.buffers[o.buffer].type;
    if (t.rank < 2) return false;
    const index channels = t.extents[t.rank - 1];
    if (ir::is_constant(channels) ? channels > most_channels : t.rank == 2) return false;
    if (const int axis = o.at[t.rank - 1].axis; s.is_copy && axis != none &&
                                                s.loop.extents[axis] != channels && axis + 1 == s.loop.rank &&
                                                p.buffers[o.buffer].kind == buffer_kind::input)
        return true;
    for (int at = o.at[t.rank - 2].chain; at != none; at = p.steps[at].previous)
        if (const index_step& step = p.steps[at];
            step.kind == step_kind::affine && ir::is_constant(step.a) && step.a != 0 && step.a != 1)
            return true;
    return false;
}

constexpr bool has_few_elements(const ir::type& t) {
    index count = 1;
    for (int axis = 0; axis < t.rank; ++axis) {
        if (t.extents[axis] < 0 || t.extents[axis] > most_fixed_elements) return false;
        count = lesser_of(count * t.extents[axis], most_fixed_elements + 1);
    }
    return count <= most_fixed_elements;
}

class access_chooser {
public:
    /// The nest's axes are set.
    constexpr access_chooser(const known_layouts& known, const stage& s, nest& n, const loop& l)
        : known_(known),
          p_(known.p),
          s_(s),
          nest_(n),
          form_(l.form),
          column_(n.axes[l.column_level()]),
          row_(n.axes[l.row_level()]),
          columns_(column_ == none ? 1 : s.loop.extents[column_]) {}

    constexpr list<loop_operand> choose() {
        list<loop_operand> operands;
        bool joins_rows = false, gathers = false;
        for (int k = 0; k < s_.loads + s_.stores; ++k) {
            const stage_operand& o = p_.operand(s_, k);
            const access how = access_of(k);
            const element type = p_.buffers[o.buffer].type.element;
            const int step = step_in_loop(k, how);
            const bool lacks_rows = k < s_.loads && row_ != none && !has_axis(axes_covered(o), row_);
            operands.push_back(
                {.how = how,
                 .type = type,
                 .channels = o.pixel.channels,
                 .row_span = o.row_span,
                 .column_span = o.column_span,
                 // One of two taps is likely aligned, and there is no telling which.
                 .has_close_taps = o.has_close_taps && o.column_span > 1,
                 .is_prefetched = o.is_prefetched && step_of(k) > 0,
                 .is_same_for_all_rows = lacks_rows,
                 .step = step,
                 .may_be_adjacent = how == access::spaced &&
                                    (nest_.picks_lanes || (s_.is_never_cut() && may_be_adjacent(k))),
                 .repeats = repeats_of(k),
                 .has_dense_rows =
                     how == access::rows && step == 1 && stride_along(k, column_) == bytes_of(type)});
            if (how == access::table) describe_table(o.buffer, operands.back());
            operands.back().is_listed = nest_.lists_rows && o.scattered != 0;
            check_positions(k);
            if (how == access::dense) check_columns(k);
            nest_.pins_columns =
                nest_.pins_columns || how == access::scalar || how == access::rows || step == 0;
            joins_rows = joins_rows || (lacks_rows && is_worth_sharing(how)) || has_parted_rows(o);
            gathers = gathers || o.scattered != 0;
        }
        if (nest_.spaces_operands || nest_.lists_rows || nest_.picks_lanes) doubt(conformity::perhaps);
        // A map that gathers is copied in blocks, whose rows may be better along another axis.
        joins_rows = joins_rows && !(gathers && form_ == loop_form::map);
        nest_.pins_rows =
            s_.is_stencil || nest_.picks_lanes || (joins_rows && s_.instructions <= most_shared_instructions);
        nest_.pins_columns = nest_.pins_columns || nest_.pins_rows;
        for (loop_operand& o : operands) o.is_same_for_all_rows = o.is_same_for_all_rows && nest_.pins_rows;
        return operands;
    }

    /// Whether a map's operands are plain, but for some that are strided and have few lanes to a vector.
    constexpr bool may_space_operands() const {
        if ((form_ != loop_form::map && form_ != loop_form::along) || s_.is_stencil || s_.has_pixels ||
            s_.is_never_cut() || column_ == none || ir::is_constant(columns_) ||
            s_.instructions > most_twice_compiled_instructions)
            return false;
        bool has_strided = false;
        for (int k = 0; k < s_.loads + s_.stores; ++k) {
            const stage_operand& o = p_.operand(s_, k);
            if (is_uneven(p_, o)) return false;
            // A computed operand may lie in an output, whose strides must not change the order of the terms.
            if (form_ != loop_form::map && !o.is_uniform &&
                p_.buffers[p_.base_of(o.buffer)].kind > buffer_kind::positions)
                return false;
            if (!is_strided(k)) continue;
            if (bytes_of(p_.buffers[o.buffer].type.element) < 4) return false;
            has_strided = true;
        }
        return has_strided;
    }

private:
    /// Whether the types show that the operand is transposed, is a column, or has a step that no load takes.
    constexpr bool is_strided(int k) const {
        const stage_operand& o = p_.operand(s_, k);
        const int unit = known_.unit_axis(o.buffer);
        if (o.is_table || o.is_uniform || unit == none || lacks_columns(o)) return false;
        if (o.at[unit].axis != column_) return true;
        const index slope = slope_of_chain(p_, o.at[unit].chain, true);
        return slope != dynamic && distance_from_zero(slope) > most_channels;
    }

    constexpr void describe_table(int id, loop_operand& table) const {
        if (const index entries = p_.buffers[id].type.extents[0]; ir::is_constant(entries))
            table.entries = entries;
        table.entry_stride = known_.stride(id, 0);
    }

    constexpr void doubt(conformity how) {
        if (how > nest_.conforms) nest_.conforms = how;
    }

    constexpr bool is_small_matrix() const {
        return ir::is_constant(columns_) && columns_ <= most_spaced_columns &&
               ir::is_constant(s_.loop.extents[row_]) && s_.loop.extents[row_] <= most_spaced_columns &&
               !may_change_columns();
    }

    /// Whether a map's small matrices have another long axis between their rows, as an image's blocks do.
    /// Such rows never merge, so a step takes several.
    constexpr bool has_parted_rows(const stage_operand& o) const {
        const int rank = p_.buffers[o.buffer].type.rank;
        if (form_ != loop_form::map || row_ == none || rank < 3 || o.at[rank - 1].axis != column_)
            return false;
        const int before = o.at[rank - 2].axis;
        return before != none && before != row_ && has_axis(axes_covered(o), row_) && is_small_matrix();
    }

    constexpr bool is_worth_sharing(access how) const {
        if (form_ == loop_form::down) return how >= access::dense && s_.stores == 0;
        return form_ == loop_form::map &&
               (how == access::spaced || (how == access::dense && is_small_matrix()));
    }

    /// A load that steps through, or back along, the axis where its elements are adjacent is shuffled in
    /// registers.
    constexpr int step_of(int k) const {
        const stage_operand& o = p_.operand(s_, k);
        const ir::type& t = p_.buffers[o.buffer].type;
        if (k >= s_.loads || column_ == none || nest_.channel_axis != none || o.column_span > 0 ||
            form_ == loop_form::scan || (ir::is_constant(columns_) && columns_ <= most_spaced_columns))
            return 1;
        if (o.pixel.channels > 1) return step_over_pixels(o);
        int axis = known_.unit_axis(o.buffer);
        if (axis == none) axis = last_axis(long_axes(t));
        // Windows are as dense along their starts as along their taps.
        if (axis != none && o.at[axis].axis != column_ && p_.buffers[o.buffer].kind == buffer_kind::windows &&
            axis + 1 == t.rank)
            axis = p_.buffers[o.buffer].axis;
        if (axis == none || o.at[axis].axis != column_) return 1;
        const index slope = slope_of_chain(p_, o.at[axis].chain);
        return is_step_of_load(slope, 1) ? static_cast<int>(slope) : 1;
    }

    constexpr int step_over_pixels(const stage_operand& o) const {
        const ir::type& t = p_.buffers[o.buffer].type;
        for (int axis = 0; axis < t.rank; ++axis) {
            if (o.at[axis].axis != column_) continue;
            const index slope = slope_of_chain(p_, o.at[axis].chain),
                        apart = pixels_between(t, axis, o.pixel);
            // A border is peeled by the pixels of its own axis.
            const index step = apart == 1 ? slope : slope == 1 && is_affine(p_, o.at[axis]) ? apart : 1;
            return is_step_of_load(step, o.pixel.channels) ? static_cast<int>(step) : 1;
        }
        return 1;
    }

    /// A map's load behind a `repeat` of columns by a power of two is spread in registers.
    constexpr int repeats_of(int k) const {
        const stage_operand& o = p_.operand(s_, k);
        if (form_ != loop_form::map || !has_axis(o.scattered, column_ == none ? max_rank : column_) ||
            nest_.channel_axis != none || o.column_span > 0 || o.is_table ||
            (ir::is_constant(columns_) && columns_ <= most_spaced_columns))
            return 1;
        for (const coordinate& c : o.at)
            if (c.axis == column_)
                if (const index_step& last = p_.steps[c.chain];
                    last.kind == step_kind::divide && last.a >= 2 && last.a <= most_spread_repeats &&
                    (last.a & (last.a - 1)) == 0 && is_affine(p_, {none, last.previous}) &&
                    slope_of_chain(p_, last.previous) == 1)
                    return static_cast<int>(last.a);
        return 1;
    }

    constexpr int step_in_loop(int k, access how) const {
        const stage_operand& o = p_.operand(s_, k);
        if (how == access::rows) return o.at[1].axis == column_ ? 1 : 0;
        if (how == access::position) return lacks_columns(o) && !may_change_columns() ? 0 : 1;
        return how == access::dense ? step_of(k) : 1;
    }

    constexpr bool lacks_columns(const stage_operand& o) const {
        return (axes_covered(o) & (axis_or_none(column_) | axis_or_none(nest_.channel_axis))) == 0;
    }

    /// In bytes, or `dynamic`.
    constexpr index stride_along(int k, int loop_axis) const {
        const stage_operand& o = p_.operand(s_, k);
        const ir::type& t = p_.buffers[o.buffer].type;
        for (int axis = 0; axis < t.rank; ++axis) {
            const coordinate& c = o.at[axis];
            if (c.axis != loop_axis || t.extents[axis] == 1) continue;
            const index slope = slope_of_chain(p_, c.chain, true);
            index stride = known_.stride(o.buffer, axis);
            if (slope == dynamic || stride == dynamic || __builtin_mul_overflow(stride, slope, &stride))
                return dynamic;
            // A broadcast stride is 0, which is no more adjacent than any other.
            const bool may_be_zero = k < s_.loads && may_broadcast(s_, c, t.extents[axis]);
            const bool may_conform =
                nest_.channel_axis != none || stride == bytes_of(t.element) * o.pixel.channels * step_of(k);
            return may_be_zero && may_conform ? dynamic : stride;
        }
        return 0;
    }

    /// Whether many short rows, or small matrices, are read in another order than they lie in. They are then
    /// copied as cells, and not read element by element.
    constexpr bool shuffles_cells() const {
        if (columns_ > most_cell_elements / columns_ || s_.has_pixels ||
            column_ != last_axis(long_axes(s_.loop)))
            return false;
        for (int k = 0; k < s_.loads; ++k) {
            const stage_operand& o = p_.operand(s_, k);
            const index stride = o.is_uniform ? 0 : stride_along(k, column_);
            if (p_.buffers[o.buffer].kind != buffer_kind::positions && stride != 0 && stride != dynamic &&
                stride != bytes_of(p_.buffers[o.buffer].type.element) &&
                distance_from_zero(stride) <= most_window_registers * line_bytes / columns_)
                return true;
        }
        return false;
    }

    /// A few channels among many rows, or gathered pixels, run better once a call has copied them so that
    /// other axes are the columns. No operand may then rely on lacking them.
    constexpr bool may_change_columns() const {
        if (form_ != loop_form::map || s_.is_stencil || has_few_elements(s_.loop) || nest_.lists_rows ||
            axis_of_table_rows(p_, s_) != none)
            return false;
        if (ir::is_constant(columns_)) return columns_ <= most_channels || shuffles_cells();
        for (int k = 0; k < s_.loads && s_.loop.rank > 2 && !s_.has_pixels; ++k)
            if (const axis_set scattered = p_.operand(s_, k).scattered;
                (scattered & axis_or_none(row_)) != 0 && !has_axis(scattered, column_))
                return true;
        return false;
    }

    constexpr access access_of(int k) const {
        const stage_operand& o = p_.operand(s_, k);
        if (p_.buffers[o.buffer].kind == buffer_kind::positions) return access::position;
        if (o.has_moving_table()) return access::rows;
        if (o.is_uniform) return o.is_table ? access::table : access::uniform;
        if (nest_.picks_lanes) return access::spaced;
        if (o.pixel.channels > 1 || column_ == none)
            return k < s_.loads && o.pixel.channels == 1 ? access::scalar : access::dense;
        if (k < s_.loads && lacks_columns(o)) return may_change_columns() ? access::dense : access::scalar;
        const index stride = stride_along(k, column_);
        if (stride == bytes_of(p_.buffers[o.buffer].type.element) || nest_.channel_axis != none ||
            o.column_span > 0)
            return access::dense;
        if (s_.is_never_cut() || (nest_.spaces_operands && is_strided(k)) ||
            (form_ == loop_form::scan && nest_.lead != none && nest_.if_few == none && runs_across_rows()))
            return access::spaced;
        const bool is_short = ir::is_constant(columns_) && columns_ <= most_spaced_columns;
        return is_short && stride != dynamic && !may_change_columns() ? access::spaced : access::dense;
    }

    constexpr bool may_be_adjacent(int k) const {
        const stage_operand& o = p_.operand(s_, k);
        const int unit = known_.unit_axis(o.buffer);
        return stride_along(k, column_) == dynamic && (unit == none || o.at[unit].axis == column_);
    }

    /// Whether a running total goes along the axis on which its results are adjacent.
    constexpr bool runs_across_rows() const {
        const stage_operand& store = p_.operand(s_, s_.loads);
        int axis = known_.unit_axis(store.buffer);
        if (axis == none) axis = last_axis(long_axes(s_.loop));
        return has_axis(s_.reduced, axis);
    }

    constexpr void peel(int k, const coordinate& c) {
        // What is peeled off is copied to adjacent elements, and for a copy those are its output's.
        const bool is_spaced =
            access_of(k) == access::spaced || (s_.is_copy && access_of(s_.loads) == access::spaced);

        const bool can_peel =
            form_ == loop_form::map && c.axis != none && c.axis != nest_.channel_axis &&
            (c.axis != column_ || slope_of_chain(p_, c.chain) == step_of(k) || repeats_of(k) > 1) &&
            !is_spaced && !(may_change_columns() && ir::is_constant(columns_));
        for (int level = nest_.mapped_levels; level < most_levels && can_peel; ++level)
            if (nest_.axes[level] == c.axis) nest_.mapped_levels = level + 1;
        // A call may find too many borders to peel.
        doubt(can_peel ? conformity::perhaps : conformity::never);
    }

    constexpr void check_positions(int k) {
        const stage_operand& o = p_.operand(s_, k);
        for (int axis = o.is_table ? 1 : 0; axis < p_.buffers[o.buffer].type.rank; ++axis) {
            if (!is_affine(p_, o.at[axis])) peel(k, o.at[axis]);
            if (may_be_smaller_than_loop(p_, s_, k, axis)) doubt(conformity::perhaps);
        }
    }

    constexpr void expect(index stride, index wanted) {
        if (stride == dynamic || wanted == dynamic)
            doubt(conformity::perhaps);
        else if (stride != wanted)
            doubt(conformity::never);
    }

    constexpr void check_columns(int k) {
        const stage_operand& o = p_.operand(s_, k);
        const ir::type& t = p_.buffers[o.buffer].type;
        const index bytes = bytes_of(t.element);
        if (o.pixel.inner != none) {
            expect(
                ir::is_constant(t.extents[o.pixel.inner]) ? known_.stride(o.buffer, o.pixel.inner) : dynamic,
                bytes);
            if (o.pixel.outer != none)
                expect(known_.stride(o.buffer, o.pixel.outer), bytes * t.extents[o.pixel.inner]);
        }
        if (nest_.channel_axis != none) {
            const index channels = s_.loop.extents[nest_.channel_axis];
            expect(stride_along(k, nest_.channel_axis), bytes);
            expect(stride_along(k, column_), ir::is_constant(channels) ? channels * bytes : dynamic);
            // A tile may hold only some of the channels.
            if (p_.sweeps[s_.sweep].has_tile_buffers) doubt(conformity::perhaps);
        } else if (column_ != none) {
            expect(stride_along(k, column_), bytes * o.pixel.channels * step_of(k));
            // Short rows that do not merge are better copied.
            if (ir::is_constant(columns_) && may_change_columns() && row_ != none && !s_.has_pixels &&
                stride_along(k, row_) != bytes * columns_)
                doubt(conformity::perhaps);
            if (form_ == loop_form::map && !ir::is_constant(columns_) && !s_.has_pixels &&
                skips_pixels(p_, s_, o))
                doubt(conformity::perhaps);
        }
    }

    const known_layouts& known_;
    const program_view& p_;
    const stage& s_;
    nest& nest_;
    loop_form form_;
    int column_, row_;
    index columns_;
};

}  // namespace kiln::KILN_DETAIL
