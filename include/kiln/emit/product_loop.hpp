// The innermost loop of a matrix product: a few rows by a few vectors of sums, held in registers.
#pragma once

#include <utility>

#include "kiln/emit/code.hpp"
#include "kiln/simd/simd.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class T, class Isa>
struct product_loop {
    static constexpr int lanes = Isa::bytes / sizeof(T);
    static constexpr int most_vectors = Isa::registers >= 32 ? 4 : 2;
    using V = simd::vec<T, lanes, Isa>;

    template <int Vectors, int... I>
    static KILN_INLINE void rows_of(const product_block& b, index first, std::integer_sequence<int, I...>) {
        const std::byte* left[product_rows];
#pragma GCC unroll 8
        for (int row = 0; row < product_rows; ++row)
            left[row] = b.left + b.left_rows[lesser_of(first + row, b.rows - 1)];
        V sums[] = {(static_cast<void>(I), V{})...};
        for (index k = 0; k < b.depth; ++k) {
            const T* const right = reinterpret_cast<const T*>(b.right + b.right_terms[k]);
            const index term = b.left_terms[k];
            const auto factor = [&](int row) KILN_INLINE_LAMBDA {
                T x;
                __builtin_memcpy(&x, left[row] + term, sizeof(T));
                return simd::splat<V>(x);
            };
            ((sums[I] = simd::fma(factor(I / Vectors), simd::load<V>(right + I % Vectors * lanes), sums[I])),
             ...);
        }
        const index last = b.columns - (Vectors - 1) * lanes;
        const auto store = [&](int row, int vector, V sum) KILN_INLINE_LAMBDA {
            if (first + row >= b.rows) return;
            T* const to = reinterpret_cast<T*>(b.to + b.to_rows[first + row]) + vector * lanes;
            if (vector + 1 < Vectors || last == lanes)
                simd::store(to, b.is_first ? sum : simd::add(simd::load<V>(to), sum));
            else
                simd::store_first(to, b.is_first ? sum : simd::add(simd::load_first<V>(to, last), sum), last);
        };
        (store(I / Vectors, I % Vectors, sums[I]), ...);
    }

    template <int Vectors = most_vectors>
    static KILN_INLINE void choose(const product_block& b) {
        if constexpr (Vectors > 1)
            if (b.columns <= (Vectors - 1) * lanes) return choose<Vectors - 1>(b);
        for (index row = 0; row < b.rows; row += product_rows)
            rows_of<Vectors>(b, row, std::make_integer_sequence<int, product_rows * Vectors>{});
    }

    static KILN_INLINE void run(const product_block* given) {
        const product_block b = *given;
        choose(b);
    }
};

/// The same where no factor serves several rows, as in a depthwise convolution or a filter.
template <class T, class Isa>
struct column_product_loop {
    static constexpr int lanes = Isa::bytes / sizeof(T);

    template <int Lanes, bool RepeatsLeft>
    static KILN_INLINE void step(const column_products& b, index column, index count) {
        using V = simd::vec<T, Lanes, Isa>;
        const auto load = [&](const std::byte* row) KILN_INLINE_LAMBDA {
            const T* const p = reinterpret_cast<const T*>(row) + column;
            return count == Lanes ? simd::load<V>(p) : simd::load_first<V>(p, count);
        };
        V sum{};
        for (index k = 0; k < b.depth; ++k) {
            T x{};
            if constexpr (RepeatsLeft) __builtin_memcpy(&x, b.left + b.left_terms[k], sizeof(T));
            sum = simd::fma(RepeatsLeft ? simd::splat<V>(x) : load(b.left + b.left_terms[k]),
                            load(b.right + b.right_terms[k]), sum);
        }
        T* const to = reinterpret_cast<T*>(b.to) + column;
        simd::store(to, b.is_first ? sum : simd::add(simd::load<V>(to), sum));
    }

    template <bool RepeatsLeft>
    static KILN_INLINE void run(const column_products& b) {
        index column = 0;
        for (; column + 4 * lanes <= b.columns; column += 4 * lanes)
            step<4 * lanes, RepeatsLeft>(b, column, 4 * lanes);
        for (; column < b.columns; column += lanes)
            step<lanes, RepeatsLeft>(b, column, lesser_of(lanes, b.columns - column));
    }

    static KILN_INLINE void run(const column_products* given) {
        const column_products b = *given;
        if (b.repeats_left)
            run<true>(b);
        else
            run<false>(b);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
