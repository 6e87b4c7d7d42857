// Sorting as many integers as the registers hold, with no branch.
#pragma once

#include "kiln/simd/enter.hpp"
#include "kiln/simd/memory.hpp"
#include "kiln/simd/sort_lanes.hpp"
#include "kiln/util/index_math.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class T, class Isa>
using full_vector = simd::vec<T, Isa::bytes / sizeof(T), Isa>;

template <class T>
inline constexpr T highest_code = static_cast<T>(~std::make_unsigned_t<T>{0} >> 1);

/// Sorts up to `most` numbers. It reads past them, and writes back what it finds past their place.
template <class T, class Isa>
struct short_integer_sort {
    /// Two lanes gain nothing, and SSE2 cannot compare them. A wide portable vector may be no register.
    static constexpr bool has_lanes = Isa::bytes > 2 * sizeof(T) &&
                                      (Isa::bytes == 16 || !std::is_same_v<Isa, simd::portable<Isa::bytes>>);
    static constexpr index lanes = has_lanes ? Isa::bytes / sizeof(T) : 1;
    static constexpr int most_rows = Isa::registers == 32 || !has_lanes ? 16 : 8;
    static constexpr index most = most_rows * lanes;

    /// Each size is a function of its own, so that their spills do not add up on the stack.
    template <int Rows = most_rows>
    static KILN_INLINE void sort(const T* from, T* to, index count) {
        if constexpr (Rows > most_rows / 4)
            if (count <= Rows / 2 * lanes) return sort<Rows / 2>(from, to, count);
        enter<Isa, in_rows<Rows>>(from, to, count);
    }

private:
    template <int Rows>
    struct in_rows {
        static KILN_INLINE void run(const T* from, T* to, index count) {
            if constexpr (has_lanes)
                in_vectors<Rows>(from, to, count);
            else
                in_scalars<Rows>(from, to, count);
        }
    };

    template <int Rows>
    static KILN_INLINE void in_vectors(const T* from, T* to, index count) {
        using V = full_vector<T, Isa>;
        const V filler = simd::splat<V>(highest_code<T>);
        lanewise::register_block<V, Rows> block;
#pragma GCC unroll 16
        for (int row = 0; row < Rows; ++row)
            block.rows[row] = simd::where(simd::first_lanes<typename V::mask_type>(count - row * lanes),
                                          simd::load<V>(from + row * lanes), filler);
        block.sort();
#pragma GCC unroll 16
        for (int row = 0; row < Rows; ++row)
            simd::store(to + row * lanes,
                        simd::where(simd::first_lanes<typename V::mask_type>(count - row * lanes),
                                    block.rows[row], simd::load<V>(to + row * lanes)));
    }

    template <int Rows>
    static KILN_INLINE void in_scalars(const T* from, T* to, index count) {
        lanewise::register_block<T, Rows> block;
#pragma GCC unroll 16
        for (int row = 0; row < Rows; ++row) {
            const T is_inside = (row - count) >> 63;
            block.rows[row] = (from[row] & is_inside) | (highest_code<T> & ~is_inside);
        }
        block.sort();
        // The filler goes to the last place, until the number that belongs there overwrites it.
#pragma GCC unroll 16
        for (int row = Rows - 1; row >= 0; --row) to[lesser_of(row, count - 1)] = block.rows[row];
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
