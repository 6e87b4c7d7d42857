// Reads a value's demands: how they use it, and whether their sweep can hold it a tile at a time.
#pragma once

#include "kiln/schedule/draft.hpp"

namespace kiln::KILN_DETAIL {

class demand_reader {
public:
    constexpr demand_reader(const draft& d, const list<index_step>& steps, int first, int rank)
        : draft_(d), steps_(steps), first_(first), rank_(rank) {}

    constexpr usage use(const value_facts& facts) const {
        usage result{.copies = 0, .is_gathered = facts.is_taken, .is_slid = facts.is_slid};

        for (int i = first_; i != none; i = draft_.demands.items[i].next) {
            const demand& d = draft_.demands.items[i];
            const stage& user = draft_.stages.items[d.stage].header;
            result.is_slid = result.is_slid && takes_plain_taps(user, draft_.maps.items[d.map]);
            axis_set covered = 0;
            for (int axis = 0; axis < rank_; ++axis) {
                const coordinate& c = draft_.maps.items[d.map].at[axis];
                covered |= c.axis != none ? 1U << c.axis : 0;
                if (c.chain == none) continue;
                if (is_scattered(steps_, c.chain))
                    (picks_columns(user, c) ? result.is_scattered : result.skips_rows) = true;
                if (has_axis(facts.bordered, axis) && has_step(steps_, c.chain, step_kind::divide) &&
                    picks_columns(user, c))
                    result.repeats_taps = true;
                if (has_axis(facts.bordered, axis) && has_step(steps_, c.chain, step_kind::border))
                    result.nests_borders = d.next != none || i != first_;
            }
            if ((long_axes(user.loop) & ~covered) != 0 ||
                draft_.sweeps.items[user.sweep].header.loop != draft_.open_loop)
                result.is_broadcast = true;
            kinship closest = kinship::unrelated;
            for (int earlier = first_; earlier != i && closest == kinship::unrelated;
                 earlier = draft_.demands.items[earlier].next)
                if (d.stage == draft_.demands.items[earlier].stage)
                    closest = kinship_of(d, draft_.demands.items[earlier]);
            result.copies += closest == kinship::unrelated ? 1 : 0;
            result.further_rows += closest == kinship::other_row ? 1 : 0;
        }
        // A stage of one point has nothing to hoist it out of.
        result.is_uniform = facts.varying == 0 && result.is_broadcast;
        return result;
    }

    /// The stage that would compute the value inside its users' sweep. Its sweep is none if they have
    /// several.
    constexpr draft_stage tile_stage(axis_set varying, axis_set& haloed) const {
        if (first_ == none || other_sweep(sweep_of(first_)) != none) return {};
        return shared_stage(varying, haloed);
    }

    /// The same, as if its users had one sweep.
    constexpr draft_stage shared_stage(axis_set varying, axis_set& haloed) const {
        draft_stage result;
        result.header.sweep = sweep_of(first_);
        int lead = first_;  // An idle stage reads nothing of a tile.
        while (draft_.stages.items[draft_.demands.items[lead].stage].header.is_idle &&
               draft_.demands.items[lead].next != none)
            lead = draft_.demands.items[lead].next;
        for (int i = first_; i != none; i = draft_.demands.items[i].next) {
            const demand& d = draft_.demands.items[i];
            const draft_stage& user = draft_.stages.items[d.stage];
            result.level = static_cast<int>(greater_of(result.level, user.level + 1));
            if (user.header.is_idle && i != lead) continue;
            for (int axis = 0; axis < rank_; ++axis) {
                const coordinate& c = draft_.maps.items[d.map].at[axis];
                const bool moves = has_axis(varying, axis) && c.axis != none &&
                                   !has_step(steps_, c.chain, step_kind::lookup);
                const int root = moves ? user.header.follows[c.axis] : none;
                const std::uint64_t trend = moves ? trend_after(user.trend[c.axis], c) : 0;
                if (i == lead) result.header.follows[axis] = root, result.trend[axis] = trend;
                if (root != result.header.follows[axis] || trend != result.trend[axis])
                    result.header.follows[axis] = none;
                if (root != none && (c.chain != none || c.offset != 0)) haloed |= only_axis(root);
            }
        }
        return result;
    }

    /// Of the sweeps that use the value, one with the most axes.
    constexpr int widest_sweep() const {
        const auto axes = [&](int id) {
            return count_axes(long_axes(draft_.sweeps.items[id].header.domain));
        };
        int widest = first_ == none ? none : sweep_of(first_);
        for (int i = first_; i != none; i = draft_.demands.items[i].next)
            if (sweep_of(i) != widest && axes(sweep_of(i)) > axes(widest)) widest = sweep_of(i);
        return widest;
    }

    /// One that uses the value and is not `id`, or none.
    constexpr int other_sweep(int id) const {
        for (int i = first_; i != none; i = draft_.demands.items[i].next)
            if (sweep_of(i) != id) return sweep_of(i);
        return none;
    }

    constexpr bool is_only_finished() const {
        for (int i = first_; i != none; i = draft_.demands.items[i].next)
            if (draft_.sweeps.items[sweep_of(i)].level != finishing_level) return false;
        return true;
    }

    /// Whether each demand is for one given channel.
    constexpr bool asks_by_channel(const ir::type& t) const {
        const axis_set pixel = pixel_of(t).axes();
        for (int i = first_; i != none; i = draft_.demands.items[i].next)
            for (int axis = 0; axis < rank_; ++axis)
                if (const coordinate& c = draft_.maps.items[draft_.demands.items[i].map].at[axis];
                    has_axis(pixel, axis) && (!c.is_fixed() || c.offset < 0 || c.offset >= t.extents[axis]))
                    return false;
        return true;
    }

    /// How many of the demands are for one given place on the last axis.
    constexpr int asks_for_columns() const {
        int count = 0;
        for (int i = first_; i != none; i = draft_.demands.items[i].next)
            count += draft_.maps.items[draft_.demands.items[i].map].at[rank_ - 1].is_fixed() ? 1 : 0;
        return count;
    }

    /// Whether each demand is for one given element of a vector.
    constexpr bool asks_by_element() const {
        for (int i = first_; i != none; i = draft_.demands.items[i].next)
            if (!draft_.maps.items[draft_.demands.items[i].map].at[0].is_fixed()) return false;
        return true;
    }

    /// Whether each demand steps evenly along an axis of the value, in a stage whose columns are not pixels.
    constexpr bool asks_evenly(int axis) const {
        for (int i = first_; i != none; i = draft_.demands.items[i].next) {
            const demand& d = draft_.demands.items[i];
            const int chain = draft_.maps.items[d.map].at[axis].chain;
            if (draft_.stages.items[d.stage].header.channel_axis != none ||
                (chain != none &&
                 (steps_.items[chain].kind != step_kind::affine || steps_.items[chain].previous != none)))
                return false;
        }
        return true;
    }

    /// More than the level of any sweep that uses the value. What finishes a summary counts as a result.
    constexpr int sweep_level() const {
        int level = 0;
        for (int i = first_; i != none; i = draft_.demands.items[i].next) {
            const int own = draft_.sweeps.items[sweep_of(i)].level;
            level = static_cast<int>(greater_of(level, own == finishing_level ? 1 : own + 1));
        }
        return level;
    }

    /// Borders, broadcasts and near offsets leave a trend as it is.
    constexpr std::uint64_t trend_after(std::uint64_t trend, const coordinate& c) const {
        const auto is_near = [](index offset) { return offset >= -column_reach && offset <= column_reach; };
        if (!is_near(c.offset)) trend = mix(trend, c.offset);
        for (int link = c.chain; link != none; link = steps_.items[link].previous) {
            const index_step& step = steps_.items[link];
            const bool is_shift = step.kind == step_kind::affine && (step.a == 1 || !ir::is_constant(step.a));
            if (step.kind != step_kind::border && !is_shift)
                trend = mix(mix(trend, step.a), static_cast<int>(step.kind));
            if (!is_near(step.b)) trend = mix(trend, step.b);
        }
        return trend;
    }

private:
    constexpr int sweep_of(int demand) const {
        return draft_.stages.items[draft_.demands.items[demand].stage].header.sweep;
    }

    /// An image's pixels count as columns, however many channels they have.
    constexpr bool picks_columns(const stage& user, const coordinate& c) const {
        return c.axis == user.column_axis ||
               (c.axis == user.row_axis && user.channel_axis == none &&
                count_axes(long_axes(user.loop)) > 2 && has_step(steps_, c.chain, step_kind::lookup));
    }

    constexpr bool is_tap(const coordinate& c) const {
        return c.chain == none ||
               (steps_.items[c.chain].kind == step_kind::border && steps_.items[c.chain].previous == none);
    }

    /// Whether a map goes over the value's rows and columns one by one, as its own.
    constexpr bool takes_plain_taps(const stage& user, const index_map& map) const {
        if (rank_ < 2 || user.kind != stage_kind::map || user.has_pixels || user.channel_axis != none)
            return false;
        const coordinate &row = map.at[rank_ - 2], &column = map.at[rank_ - 1];
        return row.axis == user.row_axis && column.axis == user.column_axis && is_tap(row) && is_tap(column);
    }

    enum class kinship : std::uint8_t { unrelated, other_row, other_channel };

    constexpr kinship kinship_of(const demand& a, const demand& b) const {
        kinship found = kinship::other_channel;
        const stage& s = draft_.stages.items[a.stage].header;
        for (int axis = 0; axis < rank_; ++axis) {
            const coordinate& x = draft_.maps.items[a.map].at[axis];
            const coordinate& y = draft_.maps.items[b.map].at[axis];
            if (x == y || (x.is_fixed() && y.is_fixed())) continue;
            if (s.kind != stage_kind::map || x.axis == none || x.axis != s.row_axis || y.axis != x.axis)
                return kinship::unrelated;
            if (!is_tap(x) || !is_tap(y) || distance_from_zero(x.offset - y.offset) > row_reach)
                return kinship::unrelated;
            found = kinship::other_row;
        }
        return found;
    }

    const draft& draft_;
    const list<index_step>& steps_;
    int first_, rank_;
};

}  // namespace kiln::KILN_DETAIL
