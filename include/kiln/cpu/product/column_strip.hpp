// The few vectors of a row that a sum of products holds in registers.
#pragma once

#include <utility>

#include "kiln/cpu/product/product_block.hpp"
#include "kiln/simd/simd.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// `Vectors` vectors of adjacent columns. The last ends with the columns, and so may overlap the one
/// before it. With 0, the columns do not fill one vector.
template <class T, class Isa, int Vectors>
struct column_strip {
    static constexpr int lanes = Isa::bytes / sizeof(T);
    static constexpr bool is_partial = Vectors == 0;
    static constexpr int vectors = is_partial ? 1 : Vectors;
    using V = simd::vec<T, lanes, Isa>;

    index columns;

    KILN_INLINE index start_of(int vector) const {
        return vector > 0 && vector + 1 == Vectors ? columns - lanes : vector * lanes;
    }

    KILN_INLINE V load(const T* row, int vector) const {
        if constexpr (is_partial)
            return simd::load_first<V>(row, columns);
        else
            return simd::load<V>(row + start_of(vector));
    }

    /// Every load comes before every store, so vectors that overlap and rows that repeat are added once.
    template <int... I>
    KILN_INLINE void add(std::byte* const* rows, index column, V* sums,
                         std::integer_sequence<int, I...>) const {
        ((sums[I] = simd::add(load(reinterpret_cast<T*>(rows[I / vectors]) + column, I % vectors), sums[I])),
         ...);
    }

    template <int... I>
    KILN_INLINE void store(std::byte* const* rows, index column, const V* sums,
                           std::integer_sequence<int, I...>) const {
        const auto to = [&](int i)
                            KILN_INLINE_LAMBDA { return reinterpret_cast<T*>(rows[i / vectors]) + column; };
        if constexpr (is_partial)
            (simd::store_first(to(I), sums[I], columns), ...);
        else
            (simd::store(to(I) + start_of(I % vectors), sums[I]), ...);
    }

    static KILN_INLINE V repeat(const std::byte* element) {
        T x;
        __builtin_memcpy(&x, element, sizeof(T));
        return simd::splat<V>(x);
    }

    /// Calls `f` with the narrowest strip that holds the columns.
    template <class F>
    static KILN_INLINE void fit(index columns, F f) {
        if constexpr (Vectors > 0)
            if (columns <= greater_of((Vectors - 1) * lanes, lanes - 1))
                return column_strip<T, Isa, Vectors - 1>::fit(columns, f);
        f(column_strip{columns});
    }
};

/// How many of the `left` columns to take at once. A lone vector is slow, so none is left for the end.
KILN_INLINE constexpr index next_columns(index left, index most, index lanes) {
    return left <= most ? left : left <= most + lanes ? most - lanes : most;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
