// Gathers pixels along rows by permutes.
#pragma once

#include "kiln/cpu/copy/pick_pixels.hpp"
#include "kiln/simd/enter.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Evenly spaced pixels, for which one order serves every step. A step stores whole pixels, and then
/// spare lanes that the next one overwrites.
template <int Unit, class Isa>
struct spaced_pixels {
    using steps = pixel_steps<Unit, Isa>;
    using V = typename steps::V;
    static constexpr index width = steps::width;

    /// How many pixels that are `stride` bytes apart lie in `room`, where the first takes `first`.
    static KILN_INLINE index fitting(index room, index first, index stride) {
        return static_cast<int>(room - first) / static_cast<int>(stride) + 1;
    }

    static KILN_INLINE void run(const pixel_move* move, bool* is_done) {
        const pixel_move m = *move;
        const index written = m.pixel * m.times, gap = magnitude(m.stride);
        if (2 * written > width) return;
        const index most = least(fitting(width, written, written), m.count);
        const index each = least(fitting(2 * width, m.pixel, gap), most);
        const V order{steps::pixel_numbers(written).raw * steps::lanes_in(m.stride) +
                      steps::places(m.pixel).raw + steps::lanes_in(m.stride < 0 ? (each - 1) * gap : 0)};
        if ((each - 1) * gap + m.pixel <= width)
            copy<1>(m, each, order);
        else
            copy<2>(m, each, order);
        *is_done = true;
    }

    template <int Registers>
    static KILN_INLINE void step_in_all(const pixel_move& m, index to_at, index to_end, index at, index end,
                                        V order) {
        std::byte* to = m.to + to_at;
        if (to_end - to_at >= width && end - at >= Registers * width)
            for (index row = 0; row < m.rows; ++row, to += m.to_row)
                write(to, steps::template fetch<Registers>(m.from[row] + at, order));
        else
            for (index row = 0; row < m.rows; ++row, to += m.to_row)
                steps::write_within(
                    to, to_end - to_at,
                    steps::template fetch_within<Registers>(m.from[row] + at, end - at, order));
    }

    template <int Registers>
    static KILN_INLINE void copy(const pixel_move& m, index each, V order) {
        const index written = m.pixel * m.times, last = m.count - each;
        const index first = m.stride < 0 ? (each - 1) * m.stride : 0;
        const index end = (m.stride < 0 ? 0 : (m.count - 1) * m.stride) + m.pixel;
        const index to_end = m.count * written;
        // From `low` to `high`, a step may read and write whole registers.
        const index room = end - Registers * width - first, gap = magnitude(m.stride);
        const index low = m.stride < 0 && room < 0 ? (gap - 1 - room) / gap : 0;
        index high = least(last - each, to_end < width ? -1 : (to_end - width) / written);
        if (m.stride > 0) high = least(high, room < 0 ? -1 : room / gap);
        const index from_step = each * m.stride, to_step = each * written;
        for (index x = 0; x <= last; x = next_step(x, each, last)) {
            // Rows share the work of keeping a step within them.
            if (x < low || x > high) {
                step_in_all<Registers>(m, x * written, to_end, first + x * m.stride, end, order);
                continue;
            }
            const index further = static_cast<index>(static_cast<std::size_t>(high - x) / each);
            for (index row = 0; row < m.rows; ++row) {
                std::byte* to = m.to + row * m.to_row + x * written;
                const std::byte* from = m.from[row] + first + x * m.stride;
                for (index i = 0; i <= further; ++i, to += to_step, from += from_step)
                    write(to, steps::template fetch<Registers>(from, order));
            }
            x += further * each;
        }
    }
};

template <int Unit, class Isa>
KILN_INLINE bool permute_by(const pixel_move& m) {
    bool is_done = false;
    if constexpr (permutes_at_run_time<Unit, Isa>) {
        if ((m.pixel | m.stride) % Unit != 0) return false;
        if (m.positions == nullptr)
            enter<Isa, spaced_pixels<Unit, Isa>>(&m, &is_done);
        else
            enter<Isa, picked_pixels<Unit, Isa>>(&m, &is_done);
    }
    return is_done;
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::KILN_DETAIL {

/// Returns false, with the copy unfinished, where permutes would not pay. Writes only the pixels named. Reads
/// only the source's pixels, and gaps of up to three pixels between two of them.
template <class Isa>
KILN_ABI bool permute_pixels(const pixel_move& m) {
    using namespace lanewise;
    if (m.rows == 0 || m.count == 0 || m.stride == 0 || magnitude(m.stride) > 4 * m.pixel) return false;
    return permute_by<4, Isa>(m) || permute_by<1, Isa>(m);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
