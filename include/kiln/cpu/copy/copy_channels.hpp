#pragma once

#include "kiln/cpu/copy/patch_lines.hpp"

namespace kiln::KILN_DETAIL {

/// Stages pixels whose channels may lie apart, or writes them back.
inline void copy_channels(const patch_copy& c, const placed_operand& o, bool is_store) {
    const patch_lines& p = c.from;
    const frame& f = p.loops.f;
    const auto copy = [&](std::byte* staged, index staged_row, std::byte* data, index row, index rows) {
        if (is_store)
            f.copy(p.bytes,
                   {data, row, p.columns.stride, staged, staged_row, c.to_column, rows, p.columns.count});
        else
            f.copy(p.bytes,
                   {staged, staged_row, c.to_column, data, row, p.columns.stride, rows, p.columns.count});
    };
    if (p.is_regular() && p.channels.stride != 0 && p.columns.stride == p.bytes) {
        // Planes are interleaved in registers.
        for (index y = 0; y < p.rows.count; ++y)
            copy(c.to + y * c.to_row, p.bytes, p.data + y * p.rows.stride, p.channels.stride,
                 p.channels.count);
        return;
    }
    const pixel_layout& pixel = p.operand.pixel;
    const index inner = pixel.outer == none ? pixel.channels : f.extent(p.operand.buffer, pixel.inner);
    patch_lines one = p;
    one.channels.count = 1;
    for (index i = 0; i < pixel.channels; ++i) {
        if (p.data != p.fill())
            one.data = p.data + (i % inner * o.channel_strides[0] + i / inner * o.channel_strides[1]);
        const patch_copy channel{one, c.to + i * p.bytes, c.to_row, c.to_column};
        if (p.is_regular())
            copy(channel.to, c.to_row, one.data, p.rows.stride, p.rows.count);
        else if (p.scatters_columns())
            f.code.copies.scattered(channel);
        else
            f.code.copies.irregular(channel);
    }
}

}  // namespace kiln::KILN_DETAIL
