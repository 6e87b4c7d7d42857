// A stage's loads. Those that lie a few rows or columns apart become taps of one operand.
#pragma once

#include "kiln/schedule/draft.hpp"

namespace kiln::KILN_DETAIL {

class load_joiner {
protected:
    constexpr load_joiner(ir_store& store, program& p, draft& d) : store_(store), program_(p), draft_(d) {}

    /// A load, with the furthest taps that have joined it. `operand.at` holds the nearest.
    struct load {
        stage_operand operand;
        bool has_fill = false;
        index last_row = 0, last_column = 0;
        std::uint64_t family = 0;  // Loads that differ in this cannot be taps of one operand.
        std::uint64_t shift = 0;   // Loads that agree in this do not trail each other.
    };

    /// The row and the column at which an instruction loads.
    struct tap {
        int instruction;
        index row, column;
    };

    constexpr void add_load(const demand& d, instruction& next) {
        const index_map& map = draft_.maps[d.map];
        const ir::type& t = program_.buffers[d.buffer].type;
        const bool is_position = program_.buffers[d.buffer].kind == buffer_kind::positions;
        load added{
            {.buffer = d.buffer, .fill = bytes_in_memory(t.element, map.fill), .is_uniform = !is_position},
            map.has_fill};
        index row = 0;
        index column = 0;
        for (int axis = 0; axis < t.rank; ++axis) {
            const coordinate& c = added.operand.at[axis] = map.at[axis];
            if (c.axis == none) continue;
            added.operand.is_uniform = false;
            if (is_scattered(program_.steps, c.chain)) added.operand.scattered |= only_axis(c.axis);
            if (c.axis == stage_.row_axis) added.last_row = row = c.offset;
            if (c.axis == stage_.column_axis) added.last_column = column = c.offset;
        }
        next.kind = added.operand.is_uniform ? instruction_kind::uniform : instruction_kind::load;
        added.family = family_of(added.operand, t.rank);
        next.operand = 0;
        while (next.operand < loads_.count && (loads_.items[next.operand].family != added.family ||
                                               !absorb(loads_.items[next.operand], added, t)))
            ++next.operand;
        if (next.operand == loads_.size()) loads_.push_back(added);
        if (next.kind == instruction_kind::load) taps_.push_back({code_.count, row, column});
    }

    constexpr void forget_loads() { loads_.clear(), taps_.clear(); }

    /// The axis before the rows along which a map has many taps, if it has none along the rows or the
    /// columns. That axis makes better rows, since unrolled rows share their loads.
    constexpr int outer_axis_of_taps() const {
        if (stage_.kind != stage_kind::map || stage_.channel_axis != none || stage_.row_axis < 1) return none;
        int taps[max_rank] = {};
        for (const load& l : loads_)
            for (const coordinate& c : l.operand.at) {
                if (c.axis == none || l.operand.is_table) continue;
                if (c.axis >= stage_.row_axis &&
                    c.offset != (c.axis == stage_.row_axis ? l.last_row : l.last_column))
                    return none;
                taps[c.axis] += is_tap(c) ? 1 : 0;
            }
        int best = none;
        for (int axis = 0, most = least_outer_taps - 1; axis < stage_.row_axis; ++axis)
            if (taps[axis] >= most && has_axis(large_axes(stage_.loop), axis)) best = axis, most = taps[axis];
        return best;
    }

    constexpr bool is_tap(const coordinate& c) const {
        return c.offset != 0 && distance_from_zero(c.offset) <= row_reach &&
               (c.chain == none || (program_.steps[c.chain].kind == step_kind::border &&
                                    program_.steps[c.chain].previous == none));
    }

    /// Counts each tap from its operand's first.
    constexpr void finish_loads() {
        for (load& l : loads_) {
            l.shift = shift_of(l.operand);
            for (const coordinate& c : l.operand.at) {
                if (c.axis == none || l.operand.is_table) continue;
                if (c.axis == stage_.row_axis) l.operand.row_span = static_cast<int>(l.last_row - c.offset);
                if (c.axis == stage_.column_axis)
                    l.operand.column_span = static_cast<int>(l.last_column - c.offset);
            }
            stage_.is_stencil = stage_.is_stencil || l.operand.row_span > 0 || l.operand.column_span > 0 ||
                                (stage_.channel_axis != none &&
                                 has_only_borders_along(stage_, l.operand, stage_.column_axis));
            program_.operands.push_back(l.operand);
        }
        stage_.is_stencil = stage_.is_stencil || takes_rows_of_pixels();
        for (const tap& t : taps_) {
            instruction& i = code_.items[t.instruction];
            const load& l = loads_.items[i.operand];
            i.row = static_cast<int>(t.row - l.last_row) + l.operand.row_span;
            i.column = static_cast<int>(t.column - l.last_column) + l.operand.column_span;

            if (i.column == 1) program_.operands[stage_.first_operand + i.operand].has_close_taps = true;
        }
        taps_.clear();
    }

    /// Whether a map's load moves along the axis an element at a time, up to a border. Pixels are then best
    /// taken as a stencil takes them, with their channels folded into the columns.
    constexpr bool has_only_borders_along(const stage& s, const stage_operand& o, int axis) const {
        for (const coordinate& c : o.at) {
            if (c.axis != axis || axis == none || s.kind != stage_kind::map || o.scattered != 0) continue;
            for (int link = c.chain; link != none; link = program_.steps[link].previous)
                if (const index_step& step = program_.steps[link];
                    step.kind == step_kind::affine && usual_factor(store_.sizes, step.a) != 1)
                    return false;
            return has_step(program_.steps, c.chain, step_kind::border);
        }
        return false;
    }

    constexpr void mark_prefetch(stage_operand& o) const {
        const buffer_kind kind = program_.buffers[program_.base_of(o.buffer)].kind;
        const axis_set covered = axes_covered(o);
        // One that is only repeated along axes between its own, as for each head of a token, still moves on.
        const axis_set inner_axes = covered == 0 ? 0 : only_axis(last_axis(covered)) - (covered & -covered);
        o.is_prefetched = kind != buffer_kind::tile && kind != buffer_kind::table &&
                          kind != buffer_kind::positions && !o.is_table && covered != 0 &&
                          (long_axes(stage_.loop) & ~covered & ~inner_axes) == 0;
        const std::uint64_t shift = shift_of(o);
        for (int k = 0; k < loads_.count && o.is_prefetched; ++k)
            o.is_prefetched = loads_.items[k].operand.buffer != o.buffer || loads_.items[k].shift == shift ||
                              !trails(o, loads_.items[k].operand);
    }

    constexpr bool reads_positions() const {
        for (const load& l : loads_)
            if (program_.buffers[l.operand.buffer].kind == buffer_kind::positions) return true;
        return false;
    }

    ir_store& store_;
    program& program_;
    draft& draft_;
    stage stage_;
    list<instruction> code_;
    list<load> loads_;

private:
    /// Whether each of a map's loads takes a whole row of pixels or one number for it, and the rows cannot be
    /// merged. That too is best done with the channels folded into the columns.
    constexpr bool takes_rows_of_pixels() const {
        if (stage_.kind != stage_kind::map || stage_.channel_axis == none || stage_.row_axis == none ||
            !has_axis(large_axes(stage_.loop), stage_.column_axis))
            return false;
        const axis_set row = only_axis(stage_.column_axis) | only_axis(stage_.channel_axis);
        bool parts_rows = false;
        for (const load& l : loads_) {
            const stage_operand& o = l.operand;
            const axis_set covered = axes_covered(o);
            if (o.is_table || ((covered & row) != 0 && !has_adjacent_pixels(o))) return false;
            parts_rows = parts_rows || (covered != 0 && (covered & row) == 0);
            for (const coordinate& c : o.at)
                parts_rows = parts_rows || (c.axis != none && !is_affine(program_, c));
        }
        return parts_rows;
    }

    constexpr bool has_adjacent_pixels(const stage_operand& o) const {
        const ir::type& t = program_.buffers[o.buffer].type;
        if (t.rank < 2 || t.extents[t.rank - 1] != stage_.loop.extents[stage_.channel_axis]) return false;
        const coordinate &channel = o.at[t.rank - 1], &column = o.at[t.rank - 2];
        return channel == coordinate{stage_.channel_axis} && column.axis == stage_.column_axis &&
               is_affine(program_, column) && line_of(column).slope == 1;
    }

    constexpr std::uint64_t family_of(const stage_operand& o, int rank) const {
        std::uint64_t hash = o.buffer;
        for (int axis = 0; axis < rank; ++axis) {
            const coordinate& c = o.at[axis];
            int chain = c.chain;
            while (chain != none && program_.steps[chain].kind == step_kind::border)
                chain = program_.steps[chain].previous;
            hash = mix(mix(hash, chain),
                       c.axis == stage_.row_axis || c.axis == stage_.column_axis ? 0 : c.offset);
        }
        return hash;
    }

    /// Whether `bordered` is `plain` with a border at the buffer's own ends, which no plain read reaches.
    constexpr bool adds_idle_border(const coordinate& bordered, const coordinate& plain, index extent) const {
        if (bordered.chain == none || plain.axis == none) return false;
        const index_step& last = program_.steps[bordered.chain];
        return last.kind == step_kind::border && last.previous == plain.chain && last.a == extent &&
               (last.mode != ir::border_mode::constant || stage_.loop.extents[plain.axis] == extent);
    }

    /// Widens the taps along a coordinate of `joint` to `offset`, if that is near enough.
    constexpr bool reaches(load& joint, coordinate& c, index offset) const {
        const bool is_row = c.axis == stage_.row_axis;
        if (program_.buffers[joint.operand.buffer].kind == buffer_kind::positions ||
            stage_.kind != stage_kind::map || c.axis == none || (!is_row && c.axis != stage_.column_axis))
            return false;
        index& last = is_row ? joint.last_row : joint.last_column;
        last = greater_of(last, offset);
        c.offset = lesser_of(c.offset, offset);
        // Slices that do not overlap share nothing.
        const index extent = stage_.loop.extents[c.axis];
        return last - c.offset <= (is_row ? row_reach : column_reach) &&
               (extent <= 0 || c.chain != none || last - c.offset < extent);
    }

    /// Makes `added` a tap of `known`, if the two differ only by short steps along the rows and columns.
    constexpr bool absorb(load& known, const load& added, const ir::type& t) const {
        if (known.operand.buffer != added.operand.buffer || known.operand.is_table) return false;
        if (known.has_fill && added.has_fill && known.operand.fill != added.operand.fill) return false;
        load joint = known;
        if (added.has_fill) joint.has_fill = true, joint.operand.fill = added.operand.fill;
        for (int axis = 0; axis < t.rank; ++axis) {
            coordinate& c = joint.operand.at[axis];
            const coordinate& other = added.operand.at[axis];
            if (c.axis != other.axis) return false;
            if (adds_idle_border(other, c, t.extents[axis]))
                c.chain = other.chain;
            else if (c.chain != other.chain && !adds_idle_border(c, other, t.extents[axis]))
                return false;
            if (c.offset != other.offset && !reaches(joint, c, other.offset)) return false;
        }
        known = joint;
        return true;
    }

    static constexpr std::uint64_t shift_of(const stage_operand& o) {
        std::uint64_t hash = 0;
        for (int axis = 0; axis < max_rank; ++axis)
            hash = (hash * hash_factor + o.at[axis].offset) * hash_factor + o.at[axis].chain;
        return hash;
    }

    /// A coordinate away from its borders, as far as small constants give it.
    struct line {
        index start, slope;
    };

    constexpr line line_of(const coordinate& c) const {
        int chain = c.chain;
        while (chain != none && program_.steps[chain].kind == step_kind::border)
            chain = program_.steps[chain].previous;
        index_step step = chain == none ? index_step{.a = 1} : program_.steps[chain];
        step.a = usual_factor(store_.sizes, step.a);
        const bool is_known = step.kind == step_kind::affine && step.previous == none && is_small(step.a) &&
                              is_small(step.b) && is_small(c.offset);
        return is_known ? line{c.offset * step.a + step.b, step.a} : line{c.offset, 1};
    }

    /// Whether `o` reads what `leader` has read shortly before.
    constexpr bool trails(const stage_operand& o, const stage_operand& leader) const {
        for (int axis = 0; axis < max_rank; ++axis) {
            if (o.at[axis].axis != leader.at[axis].axis) return false;
            const line own = line_of(o.at[axis]), ahead = line_of(leader.at[axis]);
            const index lag = ahead.start - own.start;
            if (lag != 0 && !has_axis(o.pixel.axes(), axis))
                return own.slope == ahead.slope && own.slope > 0 && lag % own.slope == 0 && lag > 0 &&
                       lag <= row_reach;
        }
        return false;
    }

    list<tap> taps_;
};

}  // namespace kiln::KILN_DETAIL
