// Copies a block of elements between any two pairs of strides, in registers where the strides allow.
#pragma once

#include "kiln/cpu/copy/transpose.hpp"
#include "kiln/simd/enter.hpp"

namespace kiln::KILN_DETAIL::lanewise {

KILN_INLINE void swap_axes(block_move& m) {
    m = {m.to, m.to_column, m.to_row, m.from, m.from_column, m.from_row, m.columns, m.rows};
}

KILN_INLINE void flip_rows(block_move& m) {
    m.to += (m.rows - 1) * m.to_row;
    m.from += (m.rows - 1) * m.from_row;
    m.to_row = -m.to_row;
    m.from_row = -m.from_row;
}

/// Restates the move so that columns are the destination's inner axis, ascending, and as long as can be.
KILN_ABI __attribute__((noinline)) inline void put_in_order(block_move& m) {
    if (m.rows == 1 || (m.columns > 1 && magnitude(m.to_column) <= magnitude(m.to_row))) swap_axes(m);
    if (m.to_row < 0) flip_rows(m);
    swap_axes(m);
    if (m.rows == 1) return;
    if (m.from_row < 0) flip_rows(m);
    if (m.to_row == m.columns * m.to_column && m.from_row == m.columns * m.from_column) {
        m.columns *= m.rows;
        m.rows = 1;
    }
}

template <int Bytes>
KILN_ABI __attribute__((noinline)) void copy_elements(const block_move& move) {
    const block_move m = move;
    for (index row = 0; row < m.rows; ++row) {
        std::byte* to = m.to + row * m.to_row;
        const std::byte* from = m.from + row * m.from_row;
#pragma GCC unroll 4
        for (index i = 0; i < m.columns; ++i)
            __builtin_memcpy(to + i * m.to_column, from + i * m.from_column, Bytes);
    }
}

/// Dense rows of `Run` to `2 * Run` bytes, such as pixels.
template <int Run>
KILN_INLINE void copy_short_rows(block_move m, index bytes) {
    for (index row = 0; row < m.rows; ++row)
        copy_ends<Run>(reinterpret_cast<char*>(m.to + row * m.to_row),
                       reinterpret_cast<const char*>(m.from + row * m.from_row), bytes);
}

/// A loop in registers, and the least length that it takes.
struct copy_loop {
    void (*run)(const block_move*);
    index lanes;
};

template <class Isa, class Loop>
inline constexpr copy_loop loop_of{enter<Isa, Loop, const block_move*>, Loop::lanes};

/// Everything that depends on the element and the set, so that the choice among them is compiled once.
struct copy_loops {
    index bytes;
    void (*elements)(const block_move&);
    copy_loop dense, filled, reversed, split[3], merge[3];
    tile_loop tiles, narrow_tiles;
    index tile_columns;
    void (*streamed)(const block_move*, tile_loop);
};

KILN_INLINE bool try_loop(copy_loop loop, index length, const block_move& m) {
    if (length < loop.lanes) return false;
    loop.run(&m);
    return true;
}

/// For a source whose columns are 2 to 4 elements apart.
KILN_INLINE bool try_split(const copy_loops& loops, index channels, block_move& m) {
    const copy_loop split = loops.split[channels - 2];
    const bool is_planes = m.from_row == loops.bytes && m.rows <= channels;
    if (is_planes && m.rows == channels) return try_loop(split, m.columns, m);
    // The last pixel is left to the plain loop, since its other channels may not be there.
    if (m.columns <= split.lanes) return false;
    block_move part = m;
    --part.columns;
    if (!is_planes) part.rows = 1;
    for (index row = 0; row < m.rows; row += part.rows) {
        part.to = m.to + row * m.to_row;
        part.from = m.from + row * m.from_row;
        split.run(&part);
    }
    m.to += part.columns * m.to_column;
    m.from += part.columns * m.from_column;
    m.columns = 1;
    return false;
}

/// For a destination with dense rows. On false, `m` is what is left to do.
KILN_INLINE bool try_registers(const copy_loops& loops, block_move& m) {
    const index bytes = loops.bytes;
    if (m.from_column == bytes) {
        const index length = m.columns * bytes;
        if (length <= 4)
            copy_short_rows<2>(m, length);
        else if (length <= 8)
            copy_short_rows<4>(m, length);
        else if (length <= 16)
            copy_short_rows<8>(m, length);
        else
            return try_loop(loops.dense, length, {m.to, m.to_row, 1, m.from, m.from_row, 1, m.rows, length});
        return true;
    }
    if (m.from_row == bytes && m.columns >= 2 && m.columns <= 4 && m.to_row == m.columns * bytes)
        return try_loop(loops.merge[m.columns - 2], m.rows, m);
    if (m.from_column == 0) return try_loop(loops.filled, m.columns, m);
    if (m.from_column == -bytes) return try_loop(loops.reversed, m.columns, m);
    for (index channels = 2; channels <= 4; ++channels)
        if (m.from_column == channels * bytes) return try_split(loops, channels, m);
    if (m.from_row != bytes || m.rows * bytes < 16 || m.columns * bytes < 16) return false;
    if (m.columns < loops.tile_columns)
        loops.narrow_tiles(&m, false);
    else if (m.rows * m.columns * bytes < streamed_from || m.columns * bytes < cache_line ||
             m.rows < least_streamed_rows)
        loops.tiles(&m, false);
    else
        loops.streamed(&m, loops.tiles);
    return true;
}

KILN_ABI __attribute__((noinline)) inline void copy_with(const copy_loops& loops, const block_move& move) {
    block_move m = move;
    put_in_order(m);
    if (m.to_column == loops.bytes && try_registers(loops, m)) return;
    // Short rows run better down the columns, in bands that stay in the cache.
    constexpr index short_row = 4, band = 128;
    if (m.columns > short_row || m.rows <= m.columns) return loops.elements(m);
    for (index row = 0; row < m.rows; row += band)
        loops.elements({m.to + row * m.to_row, m.to_column, m.to_row, m.from + row * m.from_row,
                        m.from_column, m.from_row, m.columns, m.rows - row < band ? m.rows - row : band});
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::KILN_DETAIL {

/// Writes only the elements named. Reads only those, and gaps of up to three elements between two of them.
template <int Bytes, class Isa>
KILN_ABI void copy_block(const block_move& m) {
    using namespace lanewise;
    static constexpr copy_loops loops{
        Bytes,
        copy_elements<Bytes>,
        loop_of<Isa, dense_rows<Isa>>,
        loop_of<Isa, filled_rows<Bytes, Isa>>,
        loop_of<Isa, reversed_rows<Bytes, Isa>>,
        {loop_of<Isa, split_channels<Bytes, 2, Isa>>, loop_of<Isa, split_channels<Bytes, 3, Isa>>,
         loop_of<Isa, split_channels<Bytes, 4, Isa>>},
        {loop_of<Isa, merge_channels<Bytes, 2, Isa>>, loop_of<Isa, merge_channels<Bytes, 3, Isa>>,
         loop_of<Isa, merge_channels<Bytes, 4, Isa>>},
        enter<Isa, transposed_tiles<Bytes, Isa>>,
        enter<Isa, transposed_tiles<Bytes, Isa, 16>>,
        transposed_tiles<Bytes, Isa>::lanes,
        enter<Isa, streamed_transpose<Isa>>};
    constexpr index not_worth_choosing = 32;
    if (m.rows * m.columns <= not_worth_choosing)
        copy_elements<Bytes>(m);
    else
        copy_with(loops, m);
}

}  // namespace kiln::KILN_DETAIL
