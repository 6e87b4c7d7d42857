// Short rows leave most of a vector idle. Where they follow one another in memory, as pixels do, many are
// taken as one, and an operand that all rows share, as a gain for each channel, is written out that many
// times.
#pragma once

#include "kiln/emit/call_loops.hpp"

namespace kiln::KILN_DETAIL {

/// Runs the stage and returns true, if its sorted and merged loops are of that kind.
inline bool run_lengthened_rows(loop_order& loops) {
    constexpr index room = 16 * 1024, least_length = 512;
    const stage& s = loops.s;
    if (loops.count != 2) return false;
    const int row = loops.axes[0], column = loops.axes[1];
    const index width = loops.extent(column);
    if (width >= 4 * s.wide.lanes || width % s.wide.lanes == 0) return false;
    index together = s.wide.lanes >> lesser_of(__builtin_ctzll(width), __builtin_ctz(s.wide.lanes));
    together *= parts_of(least_length, together * width);

    index shared_bytes = 0;
    for (int k = 0; k < s.operands(); ++k) {
        const placed_operand& o = loops.operands[k];
        if (o.irregular != 0 || o.is_dropped || loops.channels(k) > 1) return false;
        if (k < s.loads && o.strides[row] == 0)
            shared_bytes += o.operand->is_uniform ? 0 : together * width * o.bytes + line_bytes;
        else if (o.strides[column] != o.bytes || o.strides[row] != width * o.bytes)
            return false;
    }
    if (shared_bytes > room || loops.extent(row) < 2 * together) return false;

    auto* spare = static_cast<std::byte*>(__builtin_alloca_with_align(shared_bytes + 1, 8 * line_bytes));
    auto* const operands =
        static_cast<block_operand*>(__builtin_alloca(2 * sizeof(block_operand) * s.operands()));
    for (int k = 0; k < s.operands(); ++k) {
        const placed_operand& o = loops.operands[k];
        const index length = together * width * o.bytes;
        operands[k] = o.operand->is_uniform
                          ? loops.uniform(k)
                          : block_operand{o.data, o.strides[row] == 0 ? 0 : length, 1, 2048};
        if (o.strides[row] != 0 || o.operand->is_uniform) continue;
        loops.f.copy(o.bytes, {spare, 0, o.bytes, o.data, 0, o.strides[column], 1, width});
        for (index done = width * o.bytes; done < length; done *= 2)
            __builtin_memcpy(spare + done, spare, lesser_of(done, length - done));
        operands[k].data = spare;
        spare += round_up(length, line_bytes);
    }
    const index rows = loops.extent(row) / together;
    call_loops(loops, operands, rows, together * width, store_mode::cached);
    for (int k = 0; k < s.operands(); ++k) operands[k].data += rows * operands[k].row * operands[k].step;
    call_loops(loops, operands, 1, loops.extent(row) % together * width, store_mode::cached);
    return true;
}

}  // namespace kiln::KILN_DETAIL
