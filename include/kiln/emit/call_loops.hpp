// Shares a block between a stage's wide loop and its narrow one.
#pragma once

#include "kiln/cpu/copy/loop_order.hpp"

namespace kiln::KILN_DETAIL {

enum class store_mode : std::uint8_t {
    cached,
    streamed,         // if the block turns out to be aligned
    streamed_by_row,  // from wherever each row is aligned
    combined          // with the totals of a reduction
};

/// Whether what the stage stores is not what it reads.
inline bool may_store_twice(const frame& f, const stage& s) {
    const int id = f.p.operand(s, s.loads).buffer;
    const buffer& b = f.p.buffers[id];
    if (id == f.overwritten) return false;
    return b.kind == buffer_kind::result ? !f.memory_use.is_in_place : b.home == id;
}

/// Whether the wide loop takes the ragged end of a row, by going back over elements that are done. In a short
/// row of heavy work, that costs more than the narrow loop.
inline bool goes_back_for_tail(const frame& f, const stage& s, index columns) {
    const bool wastes = s.wide.rows == 1 && s.narrow.count > 4 && columns < 4 * s.wide.lanes &&
                        (columns & (s.wide.lanes - 1)) <= s.wide.lanes / 4;
    return !wastes && may_store_twice(f, s);
}

/// `operands` has the block's, and then room for as many more.
[[gnu::noinline]] inline void call_loops(const loop_order& loops, block_operand* operands, index rows,
                                         index pixels, store_mode how) {
    const stage& s = loops.s;
    const int id = loops.f.id_of(s);
    const stage_code& code = loops.f.code.stages[id];
    const index channels = loops.extent(loops.channel);
    const index columns = pixels * channels;
    const bool goes_back = goes_back_for_tail(loops.f, s, columns);
    index wide_columns = columns & -index{s.wide.lanes};
    if (how == store_mode::streamed_by_row &&
        (!loops_share_rows(loops.f.p, s) || columns < 4 * s.wide.lanes + line_bytes))
        wide_columns = 0;
    for (int k = 0; k < s.loads && wide_columns > 0; ++k)
        if (loops.operands[k].operand->is_row_scalar && operands[k].step != 0) wide_columns = 0;
    if (wide_columns > 0 && goes_back && how == store_mode::cached) wide_columns = columns;
    index wide_rows = wide_columns == 0 || rows < s.wide.rows ? 0 : rows;
    if (s.wide.rows > 1 && (!goes_back || wide_rows % s.wide.rows == 1)) wide_rows -= wide_rows % s.wide.rows;

    block b{operands, wide_rows, wide_columns, id, how != store_mode::cached, loops.f.memory_use.prefetches,
            channels};
    if (how == store_mode::streamed_by_row && wide_rows > 0) {
        b.columns = columns, b.shares_rows = true;
        code.wide(&b);
        return code.narrow(&b);
    }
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
