// The device kernels of a program, and what each is given. A call launches those that suit its sizes.
#pragma once

#include "kiln/gpu/stage_axes.hpp"

namespace kiln::KILN_DETAIL::offload {

/// A schedule, with a flag for each argument that is a plain number and so has no memory.
struct device_program : program_view {
    const bool* is_number = nullptr;

    constexpr bool has_memory(int id) const {
        return has_address(*this, id) && (base_of(id) >= arguments || !is_number[base_of(id)]);
    }
};

enum class entry_kind : std::uint8_t {
    stage,    // one stage, between buffers in the device's memory
    product,  // the same, as a tiled product
    totals,   // of each block of a running sum
    merge,    // of the totals of a reduction's blocks
    places,   // lists a scatter's updates, which are then sorted
    scatter,
    sweep  // all the stages up to this one, with tiles in shared memory
};
inline constexpr int entry_kinds = 7;
inline constexpr const char* entry_names[entry_kinds] = {"stage",  "product", "totals", "merge",
                                                         "places", "scatter", "sweep"};

struct entry {
    int stage = none;
    entry_kind kind = entry_kind::stage;

    constexpr int number() const { return stage * entry_kinds + static_cast<int>(kind); }
    constexpr const char* prefix() const { return entry_names[static_cast<int>(kind)]; }
};

/// Whether the threads of a map would read the operand many times over, or across its rows.
constexpr bool is_worth_staging(const program_view& p, const stage& s, const stage_operand& o) {
    if (s.kind != stage_kind::map) return false;
    if (o.row_span > 0 || o.column_span > 0) return true;
    const int inner = inner_axis(p, s), own = axis_along_memory(p, s, o);
    return own != inner && (axes_covered(o) & large_axes(s.loop) & axis_or_none(inner)) != 0 &&
           has_axis(large_axes(s.loop), own);
}

/// Whether a tile of the operand's buffer holds all that a tile of the stage reads.
constexpr bool reads_nearby(const program_view& p, const stage_operand& o) {
    for (int axis = 0; axis < p.buffers[o.buffer].type.rank; ++axis)
        if (has_step(p.steps, o.at[axis].chain, step_kind::lookup) ||
            has_border(p, o.at[axis].chain, ir::border_mode::wrap))
            return false;
    return !o.is_table;
}

/// The buffers of which a sweep's kernel first copies a tile to shared memory.
constexpr list<int> staged_buffers(const device_program& p, const sweep& w) {
    list<int> wanted, refused, staged;
    for (int id = w.first_stage; id < w.first_stage + w.stages; ++id)
        for (int k = 0; k < p.stages[id].loads; ++k) {
            const stage_operand& o = p.operand(p.stages[id], k);
            if (!reads_nearby(p, o)) refused.intern(o.buffer);
            if (is_worth_staging(p, p.stages[id], o)) wanted.intern(o.buffer);
        }
    for (const int id : wanted)
        if (const buffer& b = p.buffers[id]; refused.find(id) == none && p.has_memory(id) &&
                                             p.buffers[p.base_of(id)].kind != buffer_kind::tile &&
                                             b.kind != buffer_kind::windows && long_axes(b.type) != 0)
            staged.push_back(id);
    return staged;
}

/// The sweep's axis that an axis of a staged buffer moves with, or none.
constexpr int root_of_staged(const program_view& p, const sweep& w, int id, int axis) {
    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i)
        for (int k = 0; k < p.stages[i].loads; ++k)
            if (const stage_operand& o = p.operand(p.stages[i], k); o.buffer == id && o.at[axis].axis != none)
                return p.stages[i].follows[o.at[axis].axis];
    return none;
}

constexpr int operands_of(const program_view& p, const sweep& w) {
    const stage& last = p.stages[w.first_stage + w.stages - 1];
    return last.first_operand + last.operands() - p.stages[w.first_stage].first_operand;
}

constexpr bool has_entry(const device_program& p, entry e) {
    const stage& s = p.stages[e.stage];
    const sweep& w = p.sweeps[s.sweep];
    switch (e.kind) {
        case entry_kind::stage: return s.kind != stage_kind::routine;
        case entry_kind::product: return s.is_product;
        case entry_kind::totals: return is_running_sum(s);
        case entry_kind::merge: return s.kind == stage_kind::reduce;
        case entry_kind::places:
        case entry_kind::scatter: return s.kind == stage_kind::routine;
        case entry_kind::sweep: break;
    }
    return e.stage == w.first_stage + w.stages - 1 && !w.has_routines && w.stages <= most_fused_stages &&
           operands_of(p, w) <= most_fused_operands && (w.stages > 1 || !staged_buffers(p, w).empty());
}

/// The axes of a stage that differ between an entry's blocks.
constexpr axis_set cut_axes(const program_view& p, const stage& s, entry_kind kind) {
    if (kind == entry_kind::places || kind == entry_kind::scatter) return 0;
    if (kind != entry_kind::sweep)
        return s.is_recurrence || kind == entry_kind::merge ? kept_axes(s) : long_axes(s.loop);
    axis_set cut = 0;
    for (int axis = 0; axis < s.loop.rank; ++axis)
        if ((axis_or_none(s.follows[axis]) & p.sweeps[s.sweep].tileable) != 0) cut |= only_axis(axis);
    return cut & kept_axes(s);
}

/// The name of an operation that only the processor runs, or nothing.
constexpr const char* operation_without_device_form(const program_view& p) {
    for (const stage& s : p.stages)
        if (s.kind == stage_kind::routine && s.routine.code != ir::opcode::scatter)
            return s.routine.code == ir::opcode::foreign ? "map" : ir::name_of(s.routine.code);
    return "";
}

}  // namespace kiln::KILN_DETAIL::offload
