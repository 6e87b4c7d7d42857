// Shares a block between a stage's wide loop and its narrow one.
#pragma once

#include "kiln/emit/loop_order.hpp"

namespace kiln::KILN_DETAIL {

enum class store_mode : std::uint8_t {
    cached,
    streamed,         // if the block turns out to be aligned
    streamed_by_row,  // by the narrow loop, which finds each row's alignment
    combined          // with the totals of a reduction
};

/// Whether what the stage stores is not what it reads.
inline bool may_store_twice(const frame& f, const stage& s) {
    const int id = f.p.operand(s, s.loads).buffer;
    const buffer& b = f.p.buffers[id];
    if (id == f.overwritten) return false;
    return b.kind == buffer_kind::result ? !f.memory_use.is_in_place : b.home == id;
}

/// `operands` has the block's, and then room for as many more.
[[gnu::noinline]] inline void call_loops(const loop_order& loops, block_operand* operands, index rows,
                                         index pixels, store_mode how) {
    const stage& s = loops.s;
    const int id = loops.f.id_of(s);
    const stage_code& code = loops.f.code.stages[id];
    const index channels = loops.extent(loops.channel);
    const index columns = pixels * channels;
    // The wide loop takes a ragged end by going back, where it may.
    const bool goes_back = may_store_twice(loops.f, s);
    index wide_columns = how == store_mode::streamed_by_row ? 0 : columns & -index{s.wide.lanes};
    for (int k = 0; k < s.loads && wide_columns > 0; ++k)
        if (loops.operands[k].operand->is_row_scalar && operands[k].step != 0) wide_columns = 0;
    if (wide_columns > 0 && goes_back && how == store_mode::cached) wide_columns = columns;
    index wide_rows = wide_columns == 0 || rows < s.wide.rows ? 0 : rows;
    if (s.wide.rows > 1 && (!goes_back || wide_rows % s.wide.rows == 1)) wide_rows -= wide_rows % s.wide.rows;

    block b{operands, wide_rows, wide_columns, id, how != store_mode::cached, loops.f.memory_use.prefetches,
            channels};
    if (wide_rows > 0) code.wide(&b);
    block_operand* const moved = operands + s.operands();
    b.operands = moved,
    b.streams = b.streams && s.stores == 1 && (!s.has_pixels || how == store_mode::combined);
    const struct {
        index row, column, rows;
    } rest[] = {{0, wide_columns, wide_rows}, {wide_rows, 0, rows - wide_rows}};
    for (const auto& part : rest) {
        b.rows = part.rows, b.columns = columns - part.column;
        if (b.rows == 0 || b.columns == 0) continue;
        for (int k = 0; k < s.operands(); ++k) {
            moved[k] = operands[k];
            const placed_operand& o = loops.operands[k];
            if (!o.operand->is_uniform)
                moved[k].data += part.row * moved[k].row +
                                 part.column * moved[k].step * o.bytes * o.operand->pixel.channels;
        }
        code.narrow(&b);
    }
}

}  // namespace kiln::KILN_DETAIL
