// The addresses of one operand's part of a block.
#pragma once

#include "kiln/cpu/copy/loop_order.hpp"

namespace kiln::KILN_DETAIL {

/// `count` steps along a loop axis. Unless `axis`, the buffer's, is none, they have to be located.
struct patch_line {
    index count, stride, first;
    int axis;
};

/// Evenly spaced steps of a line, in bytes.
struct stretch {
    index offset, stride, count;
    bool is_outside;
};

struct patch_lines {
    const loop_order& loops;
    const stage_operand& operand;
    int bytes;
    std::byte* data;
    patch_line rows, columns, channels;

    bool is_regular() const { return rows.axis == none && columns.axis == none && channels.axis == none; }
    bool scatters_rows() const { return rows.axis != none && has_axis(operand.scattered, loops.row); }
    bool scatters_columns() const {
        return columns.axis != none && has_axis(operand.scattered, loops.column);
    }

    stretch stretch_at(const patch_line& l, index i) const {
        if (l.axis == none) return {i * l.stride, l.stride, l.count - i, false};
        return located_stretch(l, i);
    }

    std::byte* fill() const {
        return reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&operand.fill));
    }

private:
    [[gnu::noinline]] stretch located_stretch(const patch_line& l, index i) const {
        const run r = locate_slots(loops.f, operand, l.axis, l.first + i);
        return {r.position * l.stride, r.slope * l.stride, lesser_of(r.length, l.count - i),
                r.is_outside != 0};
    }
};

/// A patch and where it goes. A pixel's channels are adjacent there.
struct patch_copy {
    const patch_lines& from;
    std::byte* to;
    index to_row, to_column;
};

}  // namespace kiln::KILN_DETAIL
