// The loops of `copy_block` for a source that is dense down the rows and a destination dense along them.
#pragma once

#include "kiln/cpu/copy/copy_rows.hpp"
#include "kiln/simd/processor.hpp"
#include "kiln/util/threshold.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

KILN_INLINE index bytes_to_line(const std::byte* p) {
    return static_cast<index>(-reinterpret_cast<std::uintptr_t>(p) % cache_line);
}

/// A tile of narrower elements has more rows than the processor has buffers for unfinished lines.
constexpr bool tiles_can_stream(index bytes) { return bytes >= 4; }

/// Needs 16 bytes of rows and `lanes` columns. To stream, every row must be whole cache lines.
template <int Bytes, class Isa, int Width = (16 * Bytes < Isa::bytes ? 16 * Bytes : Isa::bytes)>
struct transposed_tiles {
    // Loads put each 16 bytes in their place for free, which leaves only shuffles within them.
    using group = regroup<Bytes, Width, 16>;
    static constexpr int rows = group::run, lanes = group::lanes;

    static KILN_INLINE void run(const block_move* move, bool stream) {
        const block_move m = *move;
        constexpr index strip = cache_line / Bytes;
        const index last_row = m.rows - rows, last = m.columns - lanes;
        for (index left = 0; left < m.columns; left += strip) {
            for (index row = 0; row <= last_row; row = next_step(row, rows, last_row)) {
                for (index at = left; at < least(left + strip, m.columns); at += lanes)
                    tile(m, row, least(at, last), stream);
            }
        }
    }

    static KILN_INLINE void tile(const block_move& m, index row, index column, bool stream) {
        const std::byte* from = m.from + row * Bytes + column * m.from_column;
        std::byte* to = m.to + row * m.to_row + column * Bytes;
        typename group::raw r[rows];
#pragma GCC unroll 16
        for (int i = 0; i < rows; ++i) group::load(r[i], from + i * m.from_column, rows * m.from_column);
        group::zip(r, __builtin_ctz(rows));
#pragma GCC unroll 16
        for (int i = 0; i < rows; ++i) {
            if (Width == Isa::bytes && tiles_can_stream(Bytes) && stream)
                leaves<Isa>::stream(to + i * m.to_row, simd::vec<typename group::element, lanes, Isa>{r[i]});
            else
                group::store(to + i * m.to_row, r[i]);
        }
    }
};

using tile_loop = void (*)(const block_move*, bool stream);

/// From this many bytes, source and destination together are well past a core's own cache.
inline constexpr index streamed_from = threshold(1 << 20);
inline constexpr index least_streamed_rows = 16;

/// Transposes a large block, whose rows are a cache line or more. A strip of columns is a few sequential
/// reads, which the processor prefetches. The writes are scattered, so they go past the cache as whole lines.
template <class Isa>
struct streamed_transpose {
    static KILN_INLINE void run(const block_move* move, tile_loop tiles) {
        const block_move m = *move;
        const index bytes = m.to_column, length = m.columns * bytes;
        const bool in_step = m.to_row % cache_line == 0;  // lines start at the same columns in every row
        const index skew = in_step ? bytes_to_line(m.to) : 0;
        // Short rows that follow one another are written as one run, so that few lines are visited twice.
        const bool as_one_run = m.to_row == length && length <= widest && (!in_step || skew != 0);
        const bool pairs_lines = in_step && bytes == 4 && length >= 4096 && runs_on_zen();
        const index strip = as_one_run                             ? length
                            : in_step && bytes < 8 && !pairs_lines ? cache_line
                                                                   : 2 * cache_line;
        const index rows = least(m.rows, band), last_top = m.rows - least_streamed_rows;
        for (index top = 0; top < m.rows; top += rows) {
            const index first = least(top, last_top);
            // Out of step, strips overlap by a line, so that each line of each row is whole in one of them.
            for (index at = 0, stop = 0; stop < length; at += strip) {
                stop = least(at + strip + (in_step ? skew : cache_line), length);
                const index start = at == 0 ? 0 : least(at + skew, stop - cache_line);
                block_move part = m;
                part.to += first * m.to_row + start;
                part.from += first * bytes + start / bytes * m.from_column;
                part.rows = least(rows, m.rows - first);
                part.columns = (stop - start) / bytes;
                if (!in_step || bytes_to_line(part.to) != 0 || stop - start != strip ||
                    !tiles_can_stream(bytes))
                    stage(part, tiles, start == 0, stop == length);
                else if (pairs_lines)
                    write_in_pairs(part, tiles);
                else
                    tiles(&part, true);
            }
        }
        simd::stream_fence<Isa>();
    }

private:
    // A band's pages, one for each row, must stay in the TLB from one strip to the next.
    static constexpr index band = 1024, chunk = 64, widest = 4 * cache_line, none_wanted = -1;

    /// Zen writes far rows quicker two lines at a time, but needs help to read twice as many.
    static KILN_INLINE void write_in_pairs(block_move m, tile_loop tiles) {
        block_move part = m;
        part.rows = least_streamed_rows;
        for (index row = 0, last = m.rows - part.rows; row <= last; row = next_step(row, part.rows, last)) {
            part.to = m.to + row * m.to_row, part.from = m.from + row * m.from_row;
            for (index i = 0; i < m.columns && row + 4 * part.rows <= m.rows; ++i)
                __builtin_prefetch(part.from + i * m.from_column + 3 * cache_line, 0, 2);
            tiles(&part, true);
        }
    }

    /// Goes through a buffer. Of the lines that a row only partly covers, writes its `head` and `tail` if
    /// asked.
    static KILN_INLINE void stage(block_move m, tile_loop tiles, bool head, bool tail) {
        using line = simd::vec<std::uint32_t, cache_line / 4, Isa>;
        alignas(cache_line) std::byte buffer[chunk * widest];
        const index bytes = m.to_column, width = m.columns * bytes, rows = least(chunk, m.rows);
        const index runs = m.to_row == width ? 1 : rows, length = m.to_row == width ? rows * width : width;
        for (index row = 0; row <= m.rows - rows; row = next_step(row, rows, m.rows - rows)) {
            const block_move part{buffer, width,         bytes, m.from + row * bytes,
                                  bytes,  m.from_column, rows,  m.columns};
            tiles(&part, false);
            // As each line goes out, one of the next chunk is asked for.
            const std::byte* wanted = part.from + rows * bytes;
            index column = row + 2 * rows <= m.rows ? 0 : none_wanted;
            for (index i = 0; i < runs; ++i) {
                std::byte* to = m.to + (row + i) * m.to_row;
                const std::byte* from = buffer + i * width;
                index at = bytes_to_line(to);
                if (head) copy_short(to, from, at);
                for (; at + cache_line <= length; at += cache_line) {
                    simd::stream(reinterpret_cast<std::uint32_t*>(to + at), read<line>(from + at));
                    if (column == none_wanted) continue;
                    __builtin_prefetch(wanted + column * m.from_column, 0, 2);
                    if (++column == m.columns) column = 0, wanted += cache_line;
                }
                if (tail) copy_short(to + at, from + at, length - at);
            }
        }
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
