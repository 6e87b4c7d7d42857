// The loops of `copy_block` that run along a row: dense, filled, reversed, and with 2 to 4 channels.
// Each needs a row of at least `lanes` elements: its last step moves back to end with the row, and so
// copies some elements twice.
#pragma once

#include "kiln/cpu/copy/block_move.hpp"
#include "kiln/simd/regroup.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

inline constexpr index cache_line = 64;

KILN_INLINE index greatest(index a, index b) { return a > b ? a : b; }
KILN_INLINE index least(index a, index b) { return a < b ? a : b; }
KILN_INLINE index magnitude(index stride) { return stride < 0 ? -stride : stride; }

/// The start of the step after the one at `at`, when the last must start at `last`. Past `last` at the end.
KILN_INLINE index next_step(index at, index step, index last) {
    return at + step > last && at != last ? last : at + step;
}

/// The widest register in which one instruction puts elements of `Bytes` in any order.
template <int Bytes, class Isa>
inline constexpr int permute_bytes = leaves<Isa>::template permutes_whole<Bytes> ? Isa::bytes : 16;

/// Two spans share a register where a whole one cannot be permuted.
template <int Bytes, class Isa, int Span = permute_bytes<Bytes, Isa>>
using permuter = regroup<Bytes, (Span == 16 && Isa::bytes > 16 ? 32 : Span), Span>;

/// Columns are bytes here, so that all element sizes share it.
template <class Isa>
struct dense_rows {
    static constexpr int lanes = 16;

    static KILN_INLINE void run(const block_move* move) {
        if (move->columns >= Isa::bytes)
            copy<Isa::bytes>(*move);
        else
            copy<lanes>(*move);
    }

    template <int Width>
    static KILN_INLINE void copy(block_move m) {
        using group = regroup<8, Width, Width>;
        const index last = m.columns - Width;
        for (index row = 0; row < m.rows; ++row) {
            std::byte* to = m.to + row * m.to_row;
            const std::byte* from = m.from + row * m.from_row;
            typename group::raw r;
            for (index at = 0; at < last; at += Width) {
                group::load(r, from + at, 0);
                group::store(to + at, r);
            }
            group::load(r, from + last, 0);
            group::store(to + last, r);
        }
    }
};

template <int Bytes, class Isa>
struct filled_rows {
    using group = regroup<Bytes, (Isa::bytes < 32 ? 16 : 32), (Isa::bytes < 32 ? 16 : 32)>;
    static constexpr int lanes = group::lanes;

    static KILN_INLINE void run(const block_move* move) {
        const block_move m = *move;
        const index last = m.columns - lanes;
        for (index row = 0; row < m.rows; ++row) {
            typename group::element x;
            __builtin_memcpy(&x, m.from + row * m.from_row, Bytes);
            const auto r = typename group::raw{} + x;
            std::byte* to = m.to + row * m.to_row;
            for (index at = 0; at < last; at += lanes) group::store(to + at * Bytes, r);
            group::store(to + last * Bytes, r);
        }
    }
};

template <int Bytes, class Isa>
struct reversed_rows {
    using group = permuter<Bytes, Isa>;
    static constexpr int lanes = group::lanes;

    static KILN_INLINE void run(const block_move* move) {
        const block_move m = *move;
        const index last = m.columns - lanes;
        for (index row = 0; row < m.rows; ++row) {
            for (index at = 0; at <= last; at = next_step(at, lanes, last)) {
                typename group::raw r;
                group::load(r, m.from + row * m.from_row - (at + group::run - 1) * Bytes, -16);
                if constexpr (Bytes == 1 && !leaves<Isa>::has_byte_shuffle) {
                    auto pairs = raw_of<std::uint16_t, 16>(r);
                    regroup<2, 16, 16>::reverse(pairs);
                    r = typename group::raw(pairs << 8 | pairs >> 8);
                } else {
                    group::reverse(r);
                }
                group::store(m.to + row * m.to_row + at * Bytes, r);
            }
        }
    }
};

/// How pixels of `Channels` elements are held: in `count` registers, `count / Channels` for each channel.
template <int Bytes, int Channels, class Isa>
struct pixel_registers {
    static constexpr bool blends = Channels == 3 && leaves<Isa>::has_byte_shuffle;
    using group = permuter<Bytes, Isa>;
    static constexpr int count = Channels == 3 && !blends ? 6 : Channels, each = count / Channels;
    static constexpr int lanes = group::lanes * each, width = group::lanes * Bytes, span = group::run * Bytes;
    // This many perfect shuffles turn pixels into planes, and for 2 or 4 channels a few more turn them back.
    static constexpr int zips_to_planes = __builtin_ctz(group::run * each), zips_to_pixels = Channels / 2;
};

/// From pixels to planes. `rows` may be less than `Channels`; whole pixels are read all the same.
template <int Bytes, int Channels, class Isa>
struct split_channels : pixel_registers<Bytes, Channels, Isa> {
    static KILN_INLINE void run(const block_move* move) {
        using held = pixel_registers<Bytes, Channels, Isa>;
        using group = typename held::group;
        const block_move m = *move;
        const index last = m.columns - held::lanes;
        for (index at = 0; at <= last; at = next_step(at, held::lanes, last)) {
            typename group::raw r[held::count];
#pragma GCC unroll 6
            for (int i = 0; i < held::count; ++i)
                group::load(r[i], m.from + at * Channels * Bytes + i * held::span, held::count * held::span);
            if constexpr (held::blends)
                group::split_three(r);
            else if constexpr (Channels != 3 && held::span == held::width)
                group::unzip(r, held::zips_to_pixels);
            else
                group::zip(r, held::zips_to_planes);
#pragma GCC unroll 6
            for (int i = 0; i < held::count; ++i) {
                if (i >= held::each && i / held::each >= m.rows) break;
                group::store(m.to + i / held::each * m.to_row + at * Bytes + i % held::each * held::width,
                             r[i]);
            }
        }
    }
};

/// From planes to pixels. Here a column is a channel, and a row is a pixel.
template <int Bytes, int Channels, class Isa>
struct merge_channels : pixel_registers<Bytes, Channels, Isa> {
    static KILN_INLINE void run(const block_move* move) {
        using held = pixel_registers<Bytes, Channels, Isa>;
        using group = typename held::group;
        const block_move m = *move;
        const index last = m.rows - held::lanes;
        for (index at = 0; at <= last; at = next_step(at, held::lanes, last)) {
            typename group::raw r[held::count];
#pragma GCC unroll 6
            for (int i = 0; i < held::count; ++i) {
                const std::byte* plane = m.from + i / held::each * m.from_column;
                regroup<Bytes, held::width, held::width>::load(
                    r[i], plane + at * Bytes + i % held::each * held::width, 0);
            }
            if constexpr (held::blends)
                group::merge_three(r);
            else if constexpr (Channels == 3)
                group::unzip(r, held::zips_to_planes);
            else
                group::zip(r, held::zips_to_pixels);
#pragma GCC unroll 6
            for (int i = 0; i < held::count; ++i)
                group::store(m.to + at * Channels * Bytes + i * held::span, r[i], held::count * held::span);
        }
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
