// The innermost loops of a sum of products in which no factor serves several rows.
#pragma once

#include "kiln/cpu/product/column_strip.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class T, class Isa>
struct column_product_loop {
    static constexpr int lanes = Isa::bytes / sizeof(T);
    static constexpr int most_vectors = 4;
    using V = simd::vec<T, lanes, Isa>;

    enum class kind { dense, repeated, sliding, along_rows };

    template <kind Kind, class Strip, int... I>
    static KILN_INLINE void step(const column_products& b, index column, Strip strip,
                                 std::integer_sequence<int, I...> each) {
        V sums[] = {(static_cast<void>(I), V{})...};
        const auto at = [&](const std::byte* row)
                            KILN_INLINE_LAMBDA { return reinterpret_cast<const T*>(row) + column; };
        const auto add = [&](index k, const T* right) KILN_INLINE_LAMBDA {
            const std::byte* const left = b.left + b.left_terms[k];
            ((sums[I] = simd::fma(Kind == kind::dense ? strip.load(at(left), I) : Strip::repeat(left),
                                  strip.load(right, I), sums[I])),
             ...);
        };
        if constexpr (Kind == kind::sliding) {
            // Most of these loads straddle two lines, which is slow. Terms a vector apart share theirs.
            const T* const right = at(b.right + b.right_terms[0]);
            for (index first = 0; first < b.depth; first += 2 * lanes) {
                index k = first;
                for (; k < lesser_of(first + lanes, b.depth - lanes); ++k)
                    add(k, right + k), add(k + lanes, right + k + lanes);
                for (; k < lesser_of(first + lanes, b.depth); ++k) add(k, right + k);
            }
        } else {
            for (index k = 0; k < b.depth; ++k) add(k, at(b.right + b.right_terms[k]));
        }
        strip.add_to(&b.to, column, sums, b.is_first, each);
    }

    template <kind Kind>
    static KILN_INLINE void sum_down(const column_products& b) {
        index column = 0;
        const auto take = [&]<class Strip>(Strip strip) KILN_INLINE_LAMBDA {
            step<Kind>(b, column, strip, std::make_integer_sequence<int, Strip::vectors>{});
            column += strip.columns;
        };
        while (b.columns - column == 8 * lanes || b.columns - column >= 9 * lanes)
            take(column_strip<T, Isa, 8>{8 * lanes});
        while (column < b.columns)
            column_strip<T, Isa, most_vectors>::fit(
                next_columns(b.columns - column, most_vectors * lanes, lanes), take);
    }

    /// Several rows that share the left factor, as the pixels of a depthwise convolution share its weights.
    struct shared_rows {
        static constexpr int rows = 4, vectors = Isa::registers >= 32 ? 4 : 2, columns = vectors * lanes;

        template <int... I>
        static KILN_INLINE void step(const column_products& b, index row, index column,
                                     std::integer_sequence<int, I...> each) {
            const column_strip<T, Isa, vectors> strip{columns};
            const auto at = [&](const std::byte* p)
                                KILN_INLINE_LAMBDA { return reinterpret_cast<const T*>(p) + column; };
            const std::byte* const right = b.right + row * b.right_row;
            V sums[] = {(static_cast<void>(I), V{})...};
            for (index k = 0; k < b.depth; ++k)
                ((sums[I] = simd::fma(
                      strip.load(at(b.left + b.left_terms[k]), I % vectors),
                      strip.load(at(right + b.right_terms[k] + I / vectors * b.right_row), I % vectors),
                      sums[I])),
                 ...);
            std::byte* const first = b.to + row * b.to_row;
            std::byte* const to[] = {first, first + b.to_row, first + 2 * b.to_row, first + 3 * b.to_row};
            strip.add_to(to, column, sums, true, each);
        }

        /// The last steps go back over sums that are done.
        static KILN_INLINE void run(const column_products* given) {
            const column_products b = *given;
            for (index row = 0; row < b.rows; row += rows)
                for (index column = 0; column < b.columns; column += columns)
                    step(b, lesser_of(row, b.rows - rows), lesser_of(column, b.columns - columns),
                         std::make_integer_sequence<int, rows * vectors>{});
        }

        static KILN_INLINE bool suits(const column_products& b) {
            return b.left_row == 0 && b.is_first && b.rows >= 2 * rows &&
                   (b.columns % columns == 0 || b.columns > 2 * columns);
        }
    };

    template <int... I>
    static KILN_INLINE void sum_along(const column_products& b, std::integer_sequence<int, I...>) {
        V sums[] = {(static_cast<void>(I), V{})...};
        for (index k = 0; k < b.depth; ++k) {
            const T* const left = reinterpret_cast<const T*>(b.left + b.left_terms[k]);
            const T* const right = reinterpret_cast<const T*>(b.right + b.right_terms[k]);
            const auto add = [&](index at, V sum) KILN_INLINE_LAMBDA {
                return simd::fma(simd::load<V>(left + at), simd::load<V>(right + at), sum);
            };
            index i = 0;
            for (; i + most_vectors * lanes <= b.columns; i += most_vectors * lanes)
                ((sums[I] = add(i + I * lanes, sums[I])), ...);
            for (; i + lanes <= b.columns; i += lanes) sums[0] = add(i, sums[0]);
            if (i < b.columns)
                sums[1] = simd::fma(simd::load_first<V>(left + i, b.columns - i),
                                    simd::load_first<V>(right + i, b.columns - i), sums[1]);
        }
        const auto plus = [](auto x, auto y) KILN_INLINE_LAMBDA { return simd::add(x, y); };
        using one = simd::vec<T, 1, Isa>;
        const one sum =
            simd::splat<one>(simd::fold(plus(plus(sums[0], sums[1]), plus(sums[2], sums[3])), plus));
        T* const to = reinterpret_cast<T*>(b.to);
        simd::store(to, b.is_first ? sum : plus(simd::load<one>(to), sum));
    }

    template <kind Kind>
    struct rows {
        static KILN_INLINE void run(const column_products* given) {
            for (column_products b = *given;;
                 b.to += b.to_row, b.left += b.left_row, b.right += b.right_row) {
                if constexpr (Kind == kind::along_rows)
                    sum_along(b, std::make_integer_sequence<int, most_vectors>{});
                else
                    sum_down<Kind>(b);
                if (--b.rows == 0) return;
            }
        }
    };

    static KILN_INLINE void run(const column_products* b) {
        if (b->along_rows) return enter<Isa, rows<kind::along_rows>>(b);
        if (b->slides) return enter<Isa, rows<kind::sliding>>(b);
        if (b->repeats_left) return enter<Isa, rows<kind::repeated>>(b);
        if (shared_rows::suits(*b)) return enter<Isa, shared_rows>(b);
        enter<Isa, rows<kind::dense>>(b);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
