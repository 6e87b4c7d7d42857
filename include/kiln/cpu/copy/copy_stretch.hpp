// Copies of a few rows or a few columns, which are over before a choice among vector loops would be made.
#pragma once

#include "kiln/cpu/copy/block_move.hpp"
#include "kiln/launch/locate.hpp"

namespace kiln::KILN_DETAIL {

/// Rows of `Run` to `2 * Run` bytes, each as two runs that may overlap.
template <int Run>
inline void copy_runs(std::byte* to, index to_row, const std::byte* from, index from_row, index rows,
                      index bytes) {
    for (; rows > 0; --rows, to += to_row, from += from_row) {
        __builtin_memcpy(to, from, Run);
        __builtin_memcpy(to + bytes - Run, from + bytes - Run, Run);
    }
}

/// A call to `memcpy` would take as long as a short row.
[[gnu::always_inline]] inline void copy_row(std::byte* to, const std::byte* from, index length) {
    if (length >= 32 && length < line_bytes) return copy_runs<32>(to, 0, from, 0, 1, length);
    if (length >= 16 && length < 32) return copy_runs<16>(to, 0, from, 0, 1, length);
    if (length < line_bytes || length > 8 * line_bytes) {
        __builtin_memcpy(to, from, static_cast<std::size_t>(length));
        return;
    }
    const index last = length - line_bytes;
    for (index at = 0; at < last; at += line_bytes) __builtin_memcpy(to + at, from + at, line_bytes);
    __builtin_memcpy(to + last, from + last, line_bytes);
}

using row_copier = void (*)(std::byte* to, index to_row, const std::byte* from, index from_row, index rows,
                            index bytes);

inline void copy_long_rows(std::byte* to, index to_row, const std::byte* from, index from_row, index rows,
                           index bytes) {
    for (; rows > 0; --rows, to += to_row, from += from_row) copy_row(to, from, bytes);
}

/// For rows of so many `bytes`, which are more than 0.
[[gnu::always_inline]] inline row_copier copier_for(index bytes) {
    static constexpr row_copier by_bits[] = {copy_runs<1>, copy_runs<1>,  copy_runs<2>,  copy_runs<4>,
                                             copy_runs<8>, copy_runs<16>, copy_runs<32>, copy_runs<64>};
    if (bytes > 2 * line_bytes) return copy_long_rows;
    return by_bits[63 - __builtin_clzll(static_cast<std::uint64_t>(2 * bytes - 1))];
}

[[gnu::noinline]] inline void copy_byte_rows(std::byte* to, index to_row, const std::byte* from,
                                             index from_row, index rows, index bytes) {
    copier_for(bytes)(to, to_row, from, from_row, rows, bytes);
}

/// Fills four bytes or more of each row with the row's one `Pixel`, which has fewer.
template <class Pixel>
inline void spread_pixels(std::byte* to, index to_row, const std::byte* from, index from_row, index rows,
                          index bytes) {
    constexpr index run = sizeof(std::uint32_t);
    for (; rows > 0; --rows, to += to_row, from += from_row) {
        Pixel pixel;
        __builtin_memcpy(&pixel, from, sizeof(pixel));
        const std::uint32_t word = pixel * (UINT32_MAX / static_cast<Pixel>(-1));
        for (index at = 0; at < bytes - run; at += run) __builtin_memcpy(to + at, &word, run);
        __builtin_memcpy(to + bytes - run, &word, run);
    }
}

/// The columns are pixels of so many bytes, and are copied one by one.
[[gnu::always_inline]] inline void copy_stretch(const block_move& m, index pixel) {
    if (m.from_column == 0 && m.to_column == pixel && pixel <= 2 && m.columns * pixel >= 4)
        return (pixel == 1 ? spread_pixels<std::uint8_t>
                           : spread_pixels<std::uint16_t>)(m.to, m.to_row, m.from, m.from_row, m.rows,
                                                           m.columns * pixel);
    const bool is_tall = m.rows >= m.columns;
    for (index i = 0; i < (is_tall ? m.columns : m.rows); ++i)
        if (is_tall)
            copy_byte_rows(m.to + i * m.to_column, m.to_row, m.from + i * m.from_column, m.from_row, m.rows,
                           pixel);
        else
            copy_byte_rows(m.to + i * m.to_row, m.to_column, m.from + i * m.from_row, m.from_column,
                           m.columns, pixel);
}

/// A word of elements, whose own bytes are the low ones of `fill`.
[[gnu::always_inline]] inline std::uint64_t repeated_fill(std::uint64_t fill, int element_bytes) {
    for (int bits = 8 * element_bytes; bits < 64; bits *= 2) fill |= fill << bits;
    return fill;
}

/// A `row_copier` whose source is one such word.
inline void fill_long_rows(std::byte* to, index to_row, const std::byte* from, index /*from_row*/, index rows,
                           index bytes) {
    constexpr index word = sizeof(std::uint64_t), run = 4 * word;
    std::byte pattern[run];
    for (index at = 0; at < run; at += word) __builtin_memcpy(pattern + at, from, word);
    if (bytes <= run) return copy_byte_rows(to, to_row, pattern, 0, rows, bytes);
    for (; rows > 0; --rows, to += to_row) {
        for (index at = 0; at < bytes - run; at += run) __builtin_memcpy(to + at, pattern, run);
        __builtin_memcpy(to + bytes - run, pattern, run);
    }
}

[[gnu::always_inline]] inline row_copier filler_for(index bytes) {
    return bytes > index{sizeof(std::uint64_t)} ? fill_long_rows : copier_for(bytes);
}

}  // namespace kiln::KILN_DETAIL
