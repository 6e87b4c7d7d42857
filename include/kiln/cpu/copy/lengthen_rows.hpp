// Short rows leave most of a vector idle. Where they follow one another in memory, as pixels do, only an
// operand that all rows share, as a gain for each channel, keeps them apart. It conforms once it is written
// out many times.
#pragma once

#include "kiln/cpu/copy/run_block.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// The bytes that shared rows take if `together` rows are one, or none if other operands keep the rows apart.
inline index bytes_to_lengthen(const placed_nest& loops, index together) {
    const index width = loops.extent(loops.column);
    index bytes = 0;
    for (int k = 0; k < loops.placed; ++k) {
        const placed_operand& o = loops.operands[k];
        if (loops.how(k) <= access::table) continue;
        if (loops.how(k) != access::dense || o.irregular != 0 || o.is_dropped || loops.channels(k) > 1 ||
            o.step != 1)
            return none;
        if (k < loops.s.loads && o.strides[loops.row] == 0)
            bytes += together * width * o.bytes + line_bytes;
        else if (o.strides[loops.column] != o.bytes || o.strides[loops.row] != width * o.bytes)
            return none;
    }
    return bytes;
}

/// Fills `length` bytes with copies of the operand's one row.
inline void repeat_row(const placed_nest& loops, const placed_operand& o, std::byte* to, index length) {
    const index width = loops.extent(loops.column);
    loops.f.copy(o.bytes, {to, 0, o.bytes, o.data, 0, o.strides[loops.column], 1, width});
    for (index done = width * o.bytes; done < length; done *= 2)
        __builtin_memcpy(to + done, to, lesser_of(done, length - done));
}

/// Runs the nest and returns true, if its sorted and merged loops are of that kind.
inline bool run_lengthened_rows(const placed_nest& given) {
    if (given.count != 2) return false;
    placed_nest loops = given;
    loops.row = loops.axes[0], loops.column = loops.axes[1];
    const index width = loops.extent(loops.column), lanes = loops.l.wide.lanes;
    if (width >= loops.l.narrow.lanes) return false;
    index together = lanes >> __builtin_ctzll(width);
    together *= parts_of(short_row_bytes, together * width);
    const index bytes = bytes_to_lengthen(loops, together), rows = loops.extent(loops.row) / together;
    if (bytes == none || bytes > loops.f.stack_room || rows == 0) return false;
    auto* spare = static_cast<std::byte*>(__builtin_alloca_with_align(bytes + 1, 8 * line_bytes));
    block_runner::with(loops, loops.l.row_level(), 0, [&](block_runner& runner) {
        for (int k = 0; k < loops.placed; ++k) {
            placed_operand& o = loops.operands[k];
            const index length = together * width * o.bytes;
            if (loops.how(k) <= access::table) runner.set_unmoving(k);
            if (loops.how(k) <= access::table || o.strides[loops.row] != 0) continue;
            repeat_row(loops, o, spare, length);

            o.data = spare, spare += round_up(length, line_bytes);
        }
        const auto run = [&](index first, index count, index columns) {
            for (int k = 0; k < loops.placed; ++k)
                if (const placed_operand& o = loops.operands[k]; loops.how(k) == access::dense)
                    runner.set(k, o.data + first * o.strides[loops.row], together * o.strides[loops.row],
                               o.bytes);
            if (columns > 0) runner.call(count, columns);
        };
        run(0, rows, together * width);
        run(rows * together, 1, loops.extent(loops.row) % together * width);
    });
    return true;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
