#pragma once

#include <optional>

#include "kiln/schedule/program.hpp"

namespace kiln {

/// How far a kernel reads around an output element's own index, along one axis of an argument.
struct halo {
    index before = 0, after = 0;

    constexpr bool operator==(const halo&) const = default;
};

namespace KILN_DETAIL {

/// The offsets from a result's index on its axis `root`, counted from the last, at which something is needed.
struct reach {
    static constexpr int unused = 0, anywhere = 1;
    int root = unused;
    index low = 0, high = 0;

    constexpr void cover(const reach& other) {
        if (root == unused) *this = other;
        if (other.root != unused && other.root != root) root = anywhere;
        if (other.root == root) low = lesser_of(low, other.low), high = greater_of(high, other.high);
    }
};

/// What a chain adds to an index, away from borders. Empty if it does more than add.
template <class Program>
constexpr std::optional<index> shift_of(const Program& p, size_values size, const coordinate& c) {
    index shift = c.offset;
    for (int chain = c.chain; chain != none; chain = p.steps[chain].previous) {
        const index_step& step = p.steps[chain];
        if (step.kind == step_kind::border) continue;
        if (step.kind != step_kind::affine || size(step.a) != 1) return std::nullopt;
        shift += size(step.b);
    }
    return shift;
}

/// Follows the results' needs back through the stages.
template <class Program>
constexpr std::optional<halo> find_halo(const Program& p, size_values size, int argument, int argument_axis) {
    if (!p.loops.empty()) return std::nullopt;
    list<reach> needs(p.buffers.size() * max_rank);
    const auto need = [&](int id, int axis) -> reach& { return needs[id * max_rank + axis]; };
    const auto rank = [&](int id) { return p.buffers[id].type.rank; };
    const auto need_all = [&](int id) {
        for (int axis = 0; axis < rank(p.base_of(id)); ++axis)
            need(p.base_of(id), axis).cover({reach::anywhere});
    };
    const auto add_load = [&](int id, int axis, reach more) {
        const buffer& b = p.buffers[id];
        if (b.kind == buffer_kind::reshaped) return need_all(id);
        if (b.kind != buffer_kind::windows) return need(id, axis).cover(more);
        if (axis == b.axis) more.high += size(b.type.extents[b.type.rank - 1]) - 1;
        if (p.base_of(id) != b.source)
            need_all(id);
        else if (axis < b.type.rank - 1)
            need(static_cast<int>(b.source), axis).cover(more);
    };
    for (int i = 0; i < p.results; ++i)
        for (int id = p.result_buffer(i), axis = 0; axis < rank(id); ++axis)
            need(id, axis) = {axis - rank(id)};

    for (int i = p.swept_stages() - 1; i >= 0; --i) {
        const stage& s = p.stages[i];
        if (p.sweeps[s.sweep].only_for_check != none) continue;
        reach loop[max_rank];
        for (int axis = 0; axis < s.loop.rank; ++axis)
            if (has_axis(s.reduced, axis) ||
                (p.sweeps[s.sweep].is_sequential && s.kind == stage_kind::routine))
                loop[axis].root = reach::anywhere;
        for (int k = s.operands() - 1; k >= 0; --k) {
            const stage_operand& o = p.operand(s, k);
            for (int axis = 0; axis < rank(o.buffer); ++axis) {
                const coordinate& c = o.at[axis];
                const std::optional<index> shift = shift_of(p, size, c);
                if (k >= s.loads) {
                    const reach stored = need(o.buffer, axis);
                    if (c.axis != none)
                        loop[c.axis].cover(
                            {stored.root, stored.low - shift.value_or(0), stored.high - shift.value_or(0)});
                } else if (c.axis != none && shift) {
                    const reach at = loop[c.axis];
                    add_load(o.buffer, axis,
                             {at.root, at.low + *shift, at.high + *shift + s.span_of(o, c.axis)});
                } else if (size(p.buffers[o.buffer].type.extents[axis]) != 1) {
                    add_load(o.buffer, axis, {reach::anywhere});
                }
                for (int chain = c.chain; chain != none; chain = p.steps[chain].previous)
                    if (p.steps[chain].kind == step_kind::lookup)
                        need_all(static_cast<int>(p.steps[chain].a));
            }
        }
    }
    const reach found = need(argument, argument_axis);
    if (found.root == reach::anywhere) return std::nullopt;
    return halo{greater_of(0, -found.low), greater_of(0, found.high)};
}

}  // namespace KILN_DETAIL
}  // namespace kiln
