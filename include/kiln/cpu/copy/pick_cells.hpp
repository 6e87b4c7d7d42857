// Copies cells by permutes. The orders are the same for every group of cells.
#pragma once

#include "kiln/cpu/copy/pixel_steps.hpp"
#include "kiln/cpu/tuning.hpp"
#include "kiln/simd/enter.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <int Unit, class Isa>
struct picked_cells {
    using steps = pixel_steps<Unit, Isa>;
    using V = typename steps::V;
    static constexpr index width = steps::width;

    /// A step's spare lanes spill into the next group's first, so the steps are taken from the last.
    static KILN_INLINE void run(const cell_move* move) {
        const cell_move m = *move;
        for (index step = m.steps - 1; step >= 0; --step)
            if (m.windows[step].bytes <= 2 * width)
                take<2>(m, step);
            else
                take<most_window_registers>(m, step);
    }

private:
    template <int Registers>
    static KILN_INLINE void take(const cell_move& m, index step) {
        const V order = read<V>(m.orders + step * width), is_inside = read<V>(m.masks + step * width);
        const V fill{as<V>(simd::splat<simd::vec<std::uint64_t, width / 8, Isa>>(m.fill)).raw &
                     ~is_inside.raw};
        const cell_window window = m.windows[step];
        const index last = m.count - m.group, written = least(m.group * m.cell - step * width, width);
        const index to_end = m.count * m.cell - width,
                    from_end = greatest((m.count - 1) * m.stride, 0) + m.end - Registers * width;
        const auto filled = [&](V v) KILN_INLINE_LAMBDA { return V{(v.raw & is_inside.raw) | fill.raw}; };
        for (index i = 0;; i += m.group) {
            index to = i * m.cell + step * width, from = i * m.stride + window.start;
            for (; to <= to_end && from <= from_end;
                 to += m.group * m.cell, from += m.group * m.stride, i += m.group)
                write(m.to + to, filled(steps::template fetch<Registers>(m.from + from, order)));
            if (i >= m.count) return;
            // Near the ends a step keeps to its own bytes, and the last goes back over cells that are done.
            i = least(i, last);
            steps::write_within(m.to + (i * m.cell + step * width), written,
                                filled(steps::template fetch_within<Registers>(
                                    m.from + (i * m.stride + window.start), window.bytes, order)));
        }
    }
};

/// For elements and offsets that are multiples of `Unit`.
template <int Unit, class Isa>
constexpr cell_picker cell_picker_for() {
    if constexpr (permutes_at_run_time<Unit, Isa>)
        return {enter<Isa, picked_cells<Unit, Isa>, const cell_move*>, Unit, pixel_steps<Unit, Isa>::width};
    return {};
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
