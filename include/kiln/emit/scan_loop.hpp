// The loops of a running total. Floats are totalled as doubles, so the error does not grow with the length.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/simd/simd.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class T, class Isa>
struct scan_loop {
    static_assert(sizeof(T) == 8 || std::is_same_v<T, float>);
    using total_type = std::conditional_t<std::is_floating_point_v<T>, double, T>;
    static constexpr int lanes = Isa::bytes / sizeof(T);
    template <int Lanes>
    using totals_of = simd::vec<total_type, Lanes, Isa>;

    /// Adds the elements at `from` to `total`, and writes the sums.
    template <int Lanes>
    static KILN_INLINE void add(totals_of<Lanes>& total, const std::byte* from, std::byte* to) {
        total = simd::add(total, simd::cast<total_type>(lanewise::read<simd::vec<T, Lanes, Isa>>(from)));
        lanewise::write(to, simd::cast<T>(total));
    }

    /// Several rows at once, since each addition waits for the one before.
    template <int Rows>
    static KILN_INLINE void along(const block_move& m, word* totals, index first) {
        totals_of<1> held[Rows];
#pragma GCC unroll 4
        for (int i = 0; i < Rows; ++i) held[i] = lanewise::read<totals_of<1>>(totals + first + i);
        for (index column = 0; column < m.columns; ++column) {
#pragma GCC unroll 4
            for (int i = 0; i < Rows; ++i)
                add<1>(held[i], m.from + (first + i) * m.from_row + column * sizeof(T),
                       m.to + (first + i) * m.to_row + column * m.to_column);
        }
#pragma GCC unroll 4
        for (int i = 0; i < Rows; ++i) lanewise::write(totals + first + i, held[i]);
    }

    template <int Lanes>
    static KILN_INLINE void down(const block_move& m, word* totals, index column) {
        auto held = lanewise::read<totals_of<Lanes>>(totals + column);
        for (index row = 0; row < m.rows; ++row)
            add<Lanes>(held, m.from + row * m.from_row + column * sizeof(T),
                       m.to + row * m.to_row + column * m.to_column);
        lanewise::write(totals + column, held);
    }

    static KILN_INLINE void run(const scan_block* b) {
        const block_move m = b->move;
        word* const totals = b->totals;
        index done = 0;
        if (b->along_rows) {
            for (; done + 4 <= m.rows; done += 4) along<4>(m, totals, done);
            for (; done < m.rows; ++done) along<1>(m, totals, done);
            return;
        }
        for (; m.to_column == sizeof(T) && done + lanes <= m.columns; done += lanes)
            down<lanes>(m, totals, done);
        for (; done < m.columns; ++done) down<1>(m, totals, done);
    }
};

template <class T, class Isa = simd::native>
KILN_ABI void add_up(const scan_block& b) {
    // Floats start from -0, the one number that leaves both zeros as they are.
    for (index i = 0; b.is_first && i < (b.along_rows ? b.move.rows : b.move.columns); ++i)
        b.totals[i] = std::is_floating_point_v<T> ? INT64_MIN : 0;
    enter<Isa, scan_loop<T, Isa>>(&b);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
