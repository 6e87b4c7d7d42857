// Copies of a few rows or a few columns, which are over before a choice among vector loops would be made.
#pragma once

#include "kiln/cpu/copy/block_move.hpp"
#include "kiln/launch/locate.hpp"

namespace kiln::KILN_DETAIL {

/// Rows of `Run` to `2 * Run` bytes, each as two runs that may overlap.
template <int Run>
[[gnu::always_inline]] inline void copy_runs(std::byte* to, index to_row, const std::byte* from,
                                             index from_row, index rows, index bytes) {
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

[[gnu::noinline]] inline void copy_byte_rows(std::byte* to, index to_row, const std::byte* from,
                                             index from_row, index rows, index bytes) {
    constexpr index run = 32;
    if (bytes < 4)
        return bytes == 1 ? copy_runs<1>(to, to_row, from, from_row, rows, 1)
                          : copy_runs<2>(to, to_row, from, from_row, rows, bytes);
    if (bytes <= 8) return copy_runs<4>(to, to_row, from, from_row, rows, bytes);
    if (bytes <= 16) return copy_runs<8>(to, to_row, from, from_row, rows, bytes);
    if (bytes <= run) return copy_runs<16>(to, to_row, from, from_row, rows, bytes);
    if (bytes <= 2 * run) return copy_runs<run>(to, to_row, from, from_row, rows, bytes);

    for (; rows > 0; --rows, to += to_row, from += from_row) copy_row(to, from, bytes);
}

/// The columns are pixels of so many bytes, and are copied one by one.
[[gnu::always_inline]] inline void copy_stretch(const block_move& m, index pixel) {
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

/// Fills rows of `bytes` with such an element.
[[gnu::noinline]] inline void fill_stretch(std::byte* to, index to_row, index rows, index bytes,
                                           std::uint64_t fill, int element_bytes) {
    fill = repeated_fill(fill, element_bytes);
    constexpr index length = 128;
    std::uint64_t pattern[length / sizeof(fill)];
    for (std::uint64_t& each : pattern) each = fill;
    const auto* const from = reinterpret_cast<const std::byte*>(pattern);
    for (index row = 0; row < rows && bytes > length; ++row)
        copy_byte_rows(to + row * to_row, length, from, 0, bytes / length, length);
    const index rest = lesser_of(bytes, length);
    copy_byte_rows(to + bytes - rest, to_row, from, 0, rows, rest);
}

}  // namespace kiln::KILN_DETAIL
