// Gathers pixels at given positions. The steps' windows and orders are found once for all rows.
#pragma once

#include "kiln/cpu/copy/copy_rows.hpp"
#include "kiln/cpu/copy/pixel_steps.hpp"
#include "kiln/cpu/tuning.hpp"
#include "kiln/simd/convert.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The positions of each step must lie close together.
template <int Unit, class Isa>
struct picked_pixels {
    using steps = pixel_steps<Unit, Isa>;
    using lane = typename steps::lane;
    using V = typename steps::V;
    static constexpr index width = steps::width;

    static KILN_INLINE void run(const pixel_move* move, bool* is_done) {
        const pixel_move m = *move;
        const index gap = magnitude(m.stride);
        if (2 * m.pixel > width || m.last > INT32_MAX / 2 / gap) return;
        offset_table table;
        const source_row source{least(m.last * m.stride, 0), m.last * gap + m.pixel, table.fill(m)};
        // A step fills a register if it can, since a store that spans two lines costs twice as much.
        for (index length = width, done = 0; done < m.count * m.pixel;) {
            batch b;
            if (b.plan(m, table, source, done, length)) {
                if (b.registers == 1) b.template copy<1>(m, source);
                if (b.registers == 2) b.template copy<2>(m, source);
                if (b.registers == 3) b.template copy<3>(m, source);
                if (b.registers == 4) b.template copy<4>(m, source);
                done += b.count * length;
            } else if (length /= 2; length < 2 * m.pixel) {
                return;
            }
        }
        *is_done = true;
    }

private:
    struct source_row {
        index start, bytes;
        bool is_sorted;
    };

    struct offset_table {
        std::int32_t bytes[most_picked_pixels];
        lane lanes[most_picked_pixels + V::lanes];  // these wrap, but a step needs only their differences

        /// Returns whether the positions rise or fall throughout.
        KILN_INLINE bool fill(const pixel_move& m) {
            constexpr int group = Isa::bytes / 4;
            using positions = simd::vec<index, group, Isa>;
            using offsets = simd::vec<std::int32_t, group, Isa>;
            const auto offsets_at = [&](index x) KILN_INLINE_LAMBDA {
                const auto given = read<positions>(m.positions + x * sizeof(index));
                const auto inside =
                    simd::minimum(simd::maximum(given, positions{}), simd::splat<positions>(m.last));
                return offsets{simd::cast<std::int32_t>(inside).raw * static_cast<std::int32_t>(m.stride)};
            };
            write(lanes + m.count, V{});
            if (m.count <= group) {
                for (index x = 0; x < m.count; ++x) {
                    index given = 0;
                    __builtin_memcpy(&given, m.positions + x * sizeof(index), sizeof(index));
                    bytes[x] = static_cast<std::int32_t>((given < 0 ? 0 : least(given, m.last)) * m.stride);
                    lanes[x] = steps::lanes_in(bytes[x]);
                }
                return false;
            }
            for (index x = 0; x <= m.count - group; x = next_step(x, group, m.count - group)) {
                const offsets found = offsets_at(x);
                write(bytes + x, found);
                write(lanes + x, simd::cast<lane>(offsets{found.raw >> __builtin_ctz(Unit)}));
            }
            offsets rises{}, falls{};
            for (index x = 0; x < m.count - group; x = next_step(x, group, m.count - group - 1)) {
                const auto change = read<offsets>(bytes + x + 1).raw - read<offsets>(bytes + x).raw;
                falls.raw |= change, rises.raw |= -change;
            }
            return !simd::any(simd::less(rises, offsets{})) || !simd::any(simd::less(falls, offsets{}));
        }
    };

    /// Steps of `length` bytes each, from byte `first` of the destination's rows.
    struct batch {
        static constexpr index most_steps = 64;
        index first, length, count, registers;
        index from_at[most_steps];
        V orders[most_steps];

        /// Returns false if the windows would be too wide to pay.
        KILN_INLINE bool plan(const pixel_move& m, const offset_table& table, source_row source, index done,
                              index step) {
            first = done, length = step;
            const auto pixel = static_cast<std::uint32_t>(m.pixel);
            const std::uint32_t inverse = (1U << 24) / pixel + 1;
            const auto pixel_at = [&](index at) KILN_INLINE_LAMBDA { return at * inverse >> 24; };
            // An odd size takes two moves.
            const index plain_cost = pixel_at(length) * ((pixel & (pixel - 1)) == 0 ? 1 : 2);
            const index widest = least((plain_cost - 1) / 2, index{most_window_registers}) * width;
            const index skew = skew_of(m);
            index reach = 0, aligned_reach = 0;
            count = 0;
            for (index at = first; count < most_steps && at < m.count * m.pixel; ++count, at += length) {
                const index x = pixel_at(at), last = least(pixel_at(at + length - 1), m.count - 1);
                index low = table.bytes[last], high = low;
                for (index i = x; i < (source.is_sorted ? x + 1 : last); ++i)
                    low = least(low, table.bytes[i]), high = greatest(high, table.bytes[i]);
                const index bytes = high - low + m.pixel;
                if (bytes > widest) return false;
                from_at[count] = low;
                reach = greatest(reach, bytes);
                aligned_reach = greatest(aligned_reach, bytes + ((from_at[count] + skew) & (width - 1)));
            }
            // One more load costs less than loads that all span two lines.
            const bool aligns = skew >= 0 && reach > width && aligned_reach <= widest;
            registers = ((aligns ? aligned_reach : reach) + width - 1) / width;
            const index highest = source.start + source.bytes - registers * width;
            for (index i = 0, at = first; i < count; ++i, at += length) {
                const index wanted = from_at[i] - (aligns ? (from_at[i] + skew) & (width - 1) : 0);
                from_at[i] = greatest(least(wanted, highest), source.start);
                const index x = pixel_at(at), phase = at - x * m.pixel;
                orders[i] = {
                    steps::permute::pick(steps::pixel_numbers(m.pixel, phase), read<V>(table.lanes + x)).raw +
                    steps::places(m.pixel, phase).raw - steps::lanes_in(from_at[i])};
            }
            return true;
        }

        template <int Registers>
        KILN_INLINE void copy(const pixel_move& m, source_row source) const {
            const index writable = m.count * m.pixel - first, step = length, all = count;
            index whole = source.bytes < Registers * width ? 0 : all;  // steps that stay clear of the ends
            while (whole > 0 && (whole - 1) * step + width > writable) --whole;
            for (index row = 0; row < m.rows; ++row) {
                std::byte* const to = m.to + row * m.to_row + first;
                const std::byte* const from = m.from[row];
                for (index i = 0; i < whole; ++i)
                    write(to + i * step, steps::template fetch<Registers>(from + from_at[i], orders[i]));
                for (index i = whole; i < all; ++i)
                    steps::write_within(
                        to + i * step, writable - i * step,
                        steps::template fetch_within<Registers>(from + from_at[i], source.bytes, orders[i]));
            }
        }
    };

    /// How far past the start of a cache line all rows start. Negative if they differ, or if a register is
    /// too short for that to matter.
    static KILN_INLINE index skew_of(const pixel_move& m) {
        if (width < cache_line) return -1;
        const auto first = reinterpret_cast<std::uintptr_t>(m.from[0]);
        std::uintptr_t differences = first % Unit;
        for (index row = 1; row < m.rows && differences % width == 0; ++row)
            differences |= first ^ reinterpret_cast<std::uintptr_t>(m.from[row]);
        return differences % width == 0 ? static_cast<index>(first % width) : -1;
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
