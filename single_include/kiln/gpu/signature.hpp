// The parameters of a device kernel: one list of numbers, and a pointer for each buffer.
#pragma once

#include "kiln/gpu/entry.hpp"

namespace kiln::KILN_DETAIL::offload {

/// A box is the part of a stage, or of a staged buffer, that one block takes. On each axis it is the `length`
/// indices from `low + step * k`, where `k` is the block's place in the grid.
// clang-format off
enum class number_kind : std::uint8_t {
    size, argument,
    offset, stride,                  // of a buffer in the device's memory, in elements
    start, pitch, shift,             // of one in shared memory; `shift` is taken off for each `k`
    tiles,                           // along an axis of the grid
    step, low, length,               // of a box
    lane_bits, way_bits, run, wide,  // how threads share a box
    call, parts, partials
};
inline constexpr const char* number_names[] = {
    "size", "argument", "offset", "stride", "start", "pitch", "shift", "tiles", "step", "low", "length",
    "lane_bits", "way_bits", "run", "wide", "call", "parts", "partials"};
// clang-format on

struct number {
    number_kind kind = number_kind::size;
    int id = none, axis = none;
};

class signature {
public:
    signature() = default;

    constexpr signature(const device_program& p, entry e)
        : of(e), is_size_listed_(p.sizes.size()), is_buffer_listed_(p.buffers.size()) {
        const stage& last = p.stages[e.stage];
        const sweep& w = p.sweeps[last.sweep];
        first_stage = is_fused() ? w.first_stage : e.stage, stages = e.stage + 1 - first_stage;
        grid = is_fused() ? w.tileable : cut_axes(p, last, e.kind);
        if (is_fused()) staged = staged_buffers(p, w);
        numbers = {{number_kind::call}, {number_kind::parts}, {number_kind::partials}};
        add_each(number_kind::tiles, none, grid);
        for (int i = 0; i < stages; ++i) add_stage(p, p.stages[first_stage + i], i);
        for (int i = 0; i < staged.size(); ++i) add_box(stages + i, cut_axes_of_staged(p, staged[i]));
    }

    constexpr bool is_fused() const { return of.kind == entry_kind::sweep; }

    /// Whether the stages find the buffer in shared memory.
    constexpr bool is_shared(const program_view& p, int id) const {
        return is_fused() && (p.buffers[p.base_of(id)].kind == buffer_kind::tile || staged.find(id) != none);
    }

    constexpr axis_set cut_axes_of_staged(const program_view& p, int id) const {
        axis_set cut = 0;
        for (int axis = 0; axis < p.buffers[id].type.rank; ++axis)
            if ((axis_or_none(root_of_staged(p, p.sweeps[p.stages[of.stage].sweep], id, axis)) & grid) != 0)
                cut |= only_axis(axis);
        return cut & long_axes(p.buffers[id].type);
    }

    entry of;
    int first_stage = 0, stages = 0;  // Their boxes are numbered from 0, and those of `staged` follow.
    axis_set grid = 0;
    list<int> staged, buffers, pointers;
    list<number> numbers;

private:
    constexpr void add_each(number_kind kind, int id, axis_set axes) {
        for (int axis = 0; axes >> axis != 0; ++axis)
            if (has_axis(axes, axis)) numbers.push_back({kind, id, axis});
    }

    constexpr void add_size(index size) {
        if (ir::is_constant(size) || is_size_listed_[position_of(size)]) return;
        is_size_listed_[position_of(size)] = true;
        numbers.push_back({number_kind::size, position_of(size)});
    }

    constexpr void add_box(int box, axis_set cut) {
        for (const number_kind kind : {number_kind::step, number_kind::low, number_kind::length})
            add_each(kind, box, cut);
        numbers.push_back({number_kind::lane_bits, box});
    }

    constexpr void add_stage(const device_program& p, const stage& s, int box) {
        add_box(box, cut_axes(p, s, of.kind));
        for (const number_kind kind : {number_kind::way_bits, number_kind::run, number_kind::wide})
            numbers.push_back({kind, box});
        for (int axis = 0; axis < s.loop.rank; ++axis) add_size(s.loop.extents[axis]);
        for (int k = of.kind == entry_kind::merge ? s.loads + s.stores : 0; k < s.operands(); ++k) {
            const stage_operand& o = p.operands.items[s.first_operand + k];
            add_buffer(p, o.buffer);
            for (int axis = 0, rank = p.buffers.items[o.buffer].type.rank; axis < rank; ++axis)
                if (o.at[axis].chain != none) add_chain(p, o.at[axis].chain);
        }
    }

    constexpr void add_chain(const device_program& p, int chain) {
        for (; chain != none; chain = p.steps[chain].previous) {
            const index_step& step = p.steps[chain];
            if (step.kind == step_kind::lookup)
                add_buffer(p, static_cast<int>(step.a));
            else
                add_size(step.a), add_size(step.b);
        }
    }

    constexpr void add_buffer(const device_program& p, int id) {
        if (is_buffer_listed_.items[id]) return;
        is_buffer_listed_.items[id] = true;
        buffers.push_back(id);
        const buffer &b = p.buffers[id], &base = p.buffers[p.base_of(id)];
        for (int axis = 0; axis < b.type.rank; ++axis) add_size(b.type.extents[axis]);
        if (base.kind == buffer_kind::size) return add_size(base.source);
        if (base.kind == buffer_kind::positions) return add_each(number_kind::stride, id, long_axes(b.type));
        if (!p.has_memory(id)) return static_cast<void>(numbers.push_back({number_kind::argument, id}));
        if (is_shared(p, id)) {
            numbers.push_back({number_kind::start, id});
            add_each(number_kind::pitch, id, long_axes(b.type)), add_each(number_kind::shift, id, grid);
            if (base.kind == buffer_kind::tile) return;
        }
        pointers.push_back(id);
        numbers.push_back({number_kind::offset, id});
        add_each(number_kind::stride, id, long_axes(b.type));
    }

    list<bool> is_size_listed_, is_buffer_listed_;
};

}  // namespace kiln::KILN_DETAIL::offload
