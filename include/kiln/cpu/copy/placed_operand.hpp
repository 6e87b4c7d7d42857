// An operand's addresses over one box of a stage's loop.
#pragma once

#include "kiln/cpu/code.hpp"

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
    index channel_strides[2];  // along the inner axis of a pixel, and along the outer
    index ahead;               // from an element to the one that is prefetched with it
    bool is_dropped;           // a store whose result is smaller than the loop, and ends before this box

    void become_fill() {
        data = reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&operand->fill));
        irregular = 0;
        for (index& stride : strides) stride = 0;
        channel_strides[0] = channel_strides[1] = 0;
    }
};

/// A position of a tile buffer as a count from the start of the part that it holds.
inline index slot_of(const frame& f, int id, int axis, index position) {
    id = f.p.tile_under(id);
    if (id == none || axis == f.p.buffers[id].type.rank) return position;
    const index slot = position - f.regions[id].along[axis].start;
    return slot < 0 ? slot + f.extent(id, axis) : slot;
}

[[gnu::noinline]] inline run locate_slots(const frame& f, const stage_operand& o, int axis, index i) {
    run r = f.parts->locate(f, o.at[axis], i, f.extent(o.buffer, axis));
    r.position = slot_of(f, o.buffer, axis, r.position);
    return r;
}

inline void place_operand(const frame& f, const stage& s, int k, const box& b, placed_operand& placed) {
    const stage_operand& o = f.p.operand(s, k);
    const ir::type& t = f.p.buffers[o.buffer].type;
    const memory& m = f.memories[o.buffer];
    const int tile = f.p.tile_under(o.buffer);
    placed = {&o,   tile == none ? m.data : f.memories[tile].data, {}, {}, 0, bytes_of(t.element), {}, 0,
              false};
    if (o.pixel.inner != none && f.size(t.extents[o.pixel.inner]) != 1)
        placed.channel_strides[0] = m.strides[o.pixel.inner];
    if (o.pixel.outer != none) placed.channel_strides[1] = m.strides[o.pixel.outer];
    for (int axis = o.is_table ? 1 : 0; axis < t.rank; ++axis) {
        const int along = o.at[axis].axis;
        const index first = along == none ? 0 : b.start[along];
        const index n = f.size(t.extents[axis]);
        if (k >= s.loads && first >= n) placed.is_dropped = true;
        const index count = along == none ? 1 : b.extent[along] + s.span_of(o, along);
        const index plain = first + o.at[axis].offset;
        const bool stays = n == 1 || count == 0;
        const bool is_plain = o.at[axis].chain == none && (stays || (plain >= 0 && plain + count <= n));
        const run r = !is_plain ? locate_slots(f, o, axis, first)
                      : stays   ? run{0, 0, count}
                                : run{slot_of(f, o.buffer, axis, plain), 1, count};
        if (r.length < count) {
            placed.irregular |= only_axis(along);
            placed.strides[along] = m.strides[axis];
            placed.buffer_axis[along] = static_cast<std::int8_t>(axis);
        } else if (r.is_outside) {
            placed.is_dropped = k >= s.loads;
            return placed.become_fill();
        } else {
            placed.data += r.position * m.strides[axis];
            if (count > 1) placed.strides[along] = r.slope * m.strides[axis];
        }
    }
}

}  // namespace kiln::KILN_DETAIL
