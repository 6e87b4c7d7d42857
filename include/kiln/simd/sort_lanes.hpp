// A bitonic network over the integers in a few registers.
#pragma once

#include "kiln/simd/logic.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <int Apart>
constexpr int across(int lane) {
    return lane ^ Apart;
}

template <int Bit, int Lanes>
constexpr int second_where(int lane) {
    return (lane & Bit) != 0 ? lane + Lanes : lane;
}

template <int Lanes>
constexpr int alternate_high(int lane) {
    return alternate<Lanes>(lane) + Lanes / 2;
}

/// `Rows` registers, of which there are a power of two and at least 2. `V` may also be a plain integer.
/// While it sorts, the order runs down the columns, so that most comparisons need no shuffle.
template <class V, int Rows>
struct register_block {
    V rows[Rows];

    /// Leaves the numbers ascending along each row, and from row to row.
    KILN_INLINE void sort() {
        sort_columns<Rows>();
        if constexpr (simd::vector<V>) {
            merge_columns<V::lanes>();
            turn_to_rows<Rows>();
        }
    }

private:
    static KILN_INLINE void order(V& a, V& b) {
        const V first = a, second = b;
        if constexpr (simd::vector<V>) {
            a = lesser(first, second), b = greater(first, second);
        } else {
            // g++ would make one branch of two choices.
            a = first < second ? first : second, b = first ^ second ^ a;
        }
    }

    /// Orders each row with the one whose number differs in the bits `Apart`, of which `Half` is the highest,
    /// and then with ever nearer ones.
    template <int Half, int Apart = Half>
    KILN_INLINE void order_rows() {
        if constexpr (Half > 0) {
#pragma GCC unroll 8
            for (int pair = 0; pair < Rows / 2; ++pair) {
                const int row = pair + pair / Half * Half;
                order(rows[row], rows[row ^ Apart]);
            }
            order_rows<Half / 2>();
        }
    }

    template <int Run>
    KILN_INLINE void sort_columns() {
        if constexpr (Run > 1) {
            sort_columns<Run / 2>();
            order_rows<Run / 2, Run - 1>();
        }
    }

    template <int Apart>
    static KILN_INLINE V partners(V v) {
        return shuffle<V, across<Apart>>(v, v);
    }

    /// `upper` in the lanes whose number has the bit.
    template <int Bit>
    static KILN_INLINE V woven(V lower, V upper) {
        return shuffle<V, second_where<Bit, V::lanes>>(lower, upper);
    }

    template <int Apart>
    static KILN_INLINE V order_lanes(V v) {
        if constexpr (Apart == 0) {
            return v;
        } else {
            const V other = partners<Apart>(v);
            return order_lanes<Apart / 2>(woven<Apart>(lesser(v, other), greater(v, other)));
        }
    }

    /// Makes one run of each `Columns` sorted columns.
    template <int Columns>
    KILN_INLINE void merge_columns() {
        if constexpr (Columns > 1) {
            merge_columns<Columns / 2>();
#pragma GCC unroll 8
            for (int row = 0; row < Rows / 2; ++row) {
                V low = rows[row], high = partners<Columns - 1>(rows[Rows - 1 - row]);
                order(low, high);
                rows[row] = order_lanes<Columns / 4>(woven<Columns / 2>(low, high));
                rows[Rows - 1 - row] =
                    order_lanes<Columns / 4>(partners<Columns - 1>(woven<Columns / 2>(high, low)));
            }
            order_rows<Rows / 2>();
        }
    }

    /// Each round of interleaving moves one bit of the row's number into the lane's.
    template <int Left>
    KILN_INLINE void turn_to_rows() {
        if constexpr (Left > 1) {
#pragma GCC unroll 8
            for (int pair = 0; pair < Rows / 2; ++pair) {
                const int row = pair + pair / (Left / 2) * (Left / 2);
                const V a = rows[row], b = rows[row + Left / 2];
                rows[row] = shuffle<V, alternate<V::lanes>>(a, b);
                rows[row + Left / 2] = shuffle<V, alternate_high<V::lanes>>(a, b);
            }
            turn_to_rows<Left / 2>();
        }
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
