// Reductions over one loop share a stage, with each other and with a stored value that they read.
#pragma once

#include "kiln/schedule/draft.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool moves_alike(const draft_stage& a, const draft_stage& b, axis_set among) {
    for (int axis = 0; axis < max_rank; ++axis)
        if (has_axis(among, axis) &&
            (a.header.follows[axis] != b.header.follows[axis] || a.trend[axis] != b.trend[axis]))
            return false;
    return true;
}

/// Whether nothing that the stage reads is stored yet, so that it can still be moved earlier.
constexpr bool has_no_producers(const draft& d, int stage) {
    for (int i = 0; i < d.demands.count; ++i)
        if (d.demands.items[i].stage == stage && d.demands.items[i].buffer != none) return false;
    return true;
}

/// A stage that can carry `totals` more for the reduction `s`, or none. It can run as early as `s` would. If
/// `s` has a sweep to itself, that is the last one drafted. A result stays at level 0, after every index
/// check.
constexpr int find_reducing_sibling(const draft& d, const draft_stage& s, bool is_root, int totals) {
    const draft_sweep& own = d.sweeps[s.header.sweep];
    for (int i = 0; i < d.stages.count; ++i) {
        const draft_stage& other = d.stages.items[i];
        if (other.header.kind != stage_kind::reduce || other.header.reduced != s.header.reduced) continue;
        const draft_sweep& theirs = d.sweeps[other.header.sweep];
        const bool runs_in_time = is_root ? other.level == 0 && theirs.level >= own.level &&
                                                (own.level > 0 || theirs.level == 0) &&
                                                theirs.header.domain.same_shape(own.header.domain)
                                          : other.header.sweep == s.header.sweep;
        if (runs_in_time && !other.header.is_product && other.channels == s.channels &&
            other.checked_when == s.checked_when && other.header.carried + totals <= most_carried &&
            other.header.loop.same_shape(s.header.loop) && moves_alike(other, s, ~0U) &&
            (is_root || other.level >= s.level || (other.level > 0 && has_no_producers(d, i))))
            return i;
    }
    return none;
}

/// Of the demands from `first` on, that of a reduction which reads each element of the value once, in order,
/// before any other stage does. None if there is none.
constexpr int find_reducing_host(const draft& d, int first, const ir::type& t) {
    const auto runs_before = [&](const draft_stage& a, const draft_stage& b) {
        const int level = d.sweeps[a.header.sweep].level, other = d.sweeps[b.header.sweep].level;
        return a.header.sweep == b.header.sweep ? a.level > b.level : level > other;
    };
    int earliest = first;
    for (int i = first; i != none; i = d.demands[i].next)
        if (runs_before(d.stages[d.demands[i].stage], d.stages[d.demands[earliest].stage])) earliest = i;
    const demand& own = d.demands[earliest];
    const draft_stage& host = d.stages[own.stage];
    if (host.header.kind != stage_kind::reduce || host.header.is_product || host.channels > 1 ||
        own.loose != 0 || !host.header.loop.same_shape(t))
        return none;
    for (int axis = 0; axis < t.rank; ++axis)
        if (d.maps[own.map].at[axis] != coordinate{t.extents[axis] == 1 ? none : axis}) return none;
    for (int i = first; i != none; i = d.demands[i].next)
        if (i != earliest && !runs_before(host, d.stages[d.demands[i].stage])) return none;
    return d.maps[own.map].has_fill ? none : earliest;
}

}  // namespace kiln::KILN_DETAIL
