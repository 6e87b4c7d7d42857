// An operand's addresses over one box of a stage's loop.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/cpu/lower/choose_access.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

/// Along most loop axes the addresses are evenly spaced. The others are irregular, and are located run by
/// run.
struct placed_operand {
    const stage_operand* operand;
    std::byte* data;          // at the box's start on the regular axes, and at position 0 on the others
    index strides[max_rank];  // by loop axis; on an irregular one, the buffer's own
    std::int8_t buffer_axis[max_rank];
    axis_set irregular;
    int bytes;
    int step;                  // in pixels, from each column to the next as a loop reads them
    index channel_strides[2];  // along the inner axis of a pixel, and along the outer
    bool is_dropped;           // a store whose result is smaller than the loop, and ends before this box

    void become_fill() {
        data = reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&operand->fill));
        irregular = 0;
        for (index& stride : strides) stride = 0;
        channel_strides[0] = channel_strides[1] = 0;
    }
};

[[gnu::noinline]] inline run locate_slots(const frame& f, const stage_operand& o, int axis, index i) {
    run r = f.code.copies.locate(f, o.at[axis], i, f.extent(o.buffer, axis));
    r.position = f.slot_of(o.buffer, axis, r.position);
    return r;
}

/// The run from loop index `first`, of which `count` are wanted. Only a border, a gather or the end of a
/// result that is smaller than its stage's loop can make it shorter.
[[gnu::always_inline]] inline run first_run(const frame& f, const stage_operand& o, int axis, index first,
                                            index count) {
    const coordinate& c = o.at[axis];
    const index n = f.extent(o.buffer, axis);
    if (!is_affine(f.p, c)) return locate_slots(f, o, axis, first);
    if (n == 1 || count == 0) return {0, 0, count};
    run r{first + c.offset, 1, count};
    if (c.chain != none) {
        const index_step& step = f.p.steps[c.chain];
        r.slope = f.size(step.a), r.position = r.position * r.slope + f.size(step.b);
    }
    const index last = r.position + r.slope * (count - 1);
    const bool is_inside = lesser_of(r.position, last) >= 0 && greater_of(r.position, last) < n;
    if (!is_inside && f.code.copies.locate != nullptr) return locate_slots(f, o, axis, first);
    r.position = f.slot_of(o.buffer, axis, r.position);
    return r;
}

/// The loop takes `count` elements along the buffer's `axis`, and `r` is the first run of those.
[[gnu::always_inline]] inline void follow_run(placed_operand& placed, const run& r, index count, int axis,
                                              index stride) {
    const int along = placed.operand->at[axis].axis;
    if (r.length < count) {
        placed.irregular |= only_axis(along);
        placed.strides[along] = stride;
        placed.buffer_axis[along] = static_cast<std::int8_t>(axis);
    } else {
        placed.data += r.position * stride;
        if (count > 1) placed.strides[along] = r.slope * stride;
    }
}

KILN_LAUNCHER inline void place_operand(const frame& f, const stage& s, int k, const box& b,
                                        placed_operand& placed) {
    const stage_operand& o = f.p.operand(s, k);
    const ir::type& t = f.p.buffers[o.buffer].type;
    const memory& m = f.memories[o.buffer];
    placed.operand = &o, placed.data = f.data_of(o.buffer), placed.bytes = bytes_of(t.element);
    placed.step = 1, placed.irregular = 0, placed.is_dropped = false;
    placed.channel_strides[0] = placed.channel_strides[1] = 0;
    for (index& stride : placed.strides) stride = 0;
    if (o.pixel.inner != none && f.size(t.extents[o.pixel.inner]) != 1)
        placed.channel_strides[0] = m.strides[o.pixel.inner];
    if (o.pixel.outer != none) placed.channel_strides[1] = m.strides[o.pixel.outer];
    // Most coordinates have no chain, and lie in a buffer that is held whole.
    const bool is_plain = !s.has_unlike_results && (f.regions == nullptr || f.p.tile_under(o.buffer) == none);
    for (int axis = o.is_table ? 1 : 0; axis < t.rank; ++axis) {
        const int along = o.at[axis].axis;
        const index first = along == none ? 0 : b.start[along];
        const index n = f.size(t.extents[axis]);
        const index count = along == none ? 1 : b.extent[along] + s.span_of(o, along);
        if (o.at[axis].chain == none && is_plain) {
            if (n != 1)
                follow_run(placed, {first + o.at[axis].offset, 1, count}, count, axis, m.strides[axis]);
            continue;
        }
        if (k >= s.loads && first >= n) placed.is_dropped = true;
        const run r = first_run(f, o, axis, first, count);
        if (r.is_outside && r.length >= count) {
            placed.is_dropped = k >= s.loads;
            return placed.become_fill();
        }
        follow_run(placed, r, count, axis, m.strides[axis]);
    }
}

}  // namespace kiln::KILN_DETAIL
