// The innermost loop of a matrix product: a few rows by a few vectors of sums, held in registers.
#pragma once

#include "kiln/cpu/product/column_strip.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

struct no_epilogue {
    static constexpr bool exists = false;
    static constexpr int operands = 0;
};

/// A `product_code::add`. The arrays are padded to whole lines.
template <class T, class Isa>
struct add_totals {
    static KILN_INLINE void run(std::byte* to, const std::byte* from, index count) {
        using V = simd::vec<T, Isa::bytes / sizeof(T), Isa>;
        for (index i = 0; i < count * index{sizeof(T)}; i += Isa::bytes)
            lanewise::write(to + i, simd::add(lanewise::read<V>(to + i), lanewise::read<V>(from + i)));
    }
};

template <class T, class Isa, class Epilogue>
struct product_loop {
    static constexpr int epilogue_operands = Epilogue::operands;
    static constexpr int lanes = Isa::bytes / sizeof(T);
    static constexpr int most_vectors = Isa::registers >= 32 ? 4 : 2;
    using V = simd::vec<T, lanes, Isa>;

    /// Stops the compiler from splitting a pointer into parts, which it would add again for every term.
    template <class Byte>
    static KILN_INLINE Byte* kept_whole(Byte* p) {
        asm("" : "+r"(p));
        return p;
    }

    /// Some of a block's rows, for the strip that starts at `column`. Each width is a function of its own,
    /// which leaves all the registers to its loop.
    template <class Strip>
    struct strip_loop {
        static constexpr int vectors = Strip::vectors;
        /// A single vector needs more rows to hide the latency of its sums. Sixes and fours make up any even
        /// count of rows, which only the widest strip gains by.
        static constexpr int most_rows = vectors == 1 ? 8 : product_rows;
        static constexpr int fewer_rows = vectors == most_vectors ? 4 : most_rows;

        const product_block& b;
        index column;
        Strip strip;
        // The right factor's strip: where its first and last vectors start, and the end of its terms.
        const std::byte *right, *last;
        const index* right_terms;

        /// Copies the strip to whole, aligned vectors that lie together.
        template <int... I>
        KILN_INLINE void pack(std::byte* panel, index* terms, std::integer_sequence<int, I...>) {
            const index depth = b.depth;
            for (index k = 0; k < depth; ++k) {
                const T* const from = reinterpret_cast<const T*>(right + right_terms[k - depth]);
                terms[k] = k * vectors * sizeof(V);
                (simd::store(reinterpret_cast<T*>(panel) + (k * vectors + I) * lanes, strip.load(from, I)),
                 ...);
            }
            right = panel, last = panel + (vectors - 1) * sizeof(V), right_terms = terms + depth;
        }

        template <int... I>
        KILN_INLINE void multiply(const index* left_rows, const index* to_rows, index first, index count,
                                  std::integer_sequence<int, I...> each) const {
            constexpr int rows = sizeof...(I) / vectors;
            const std::byte* left[rows];
#pragma GCC unroll 8
            for (int row = 0; row < rows; ++row) left[row] = kept_whole(b.left + left_rows[row]);
            // Counting up to 0 takes one instruction.
            const index* const left_terms = b.left_terms + b.depth;
            V sums[] = {(static_cast<void>(I), V{})...};
            index k = -b.depth;
            std::uintptr_t right_ahead = b.right_ahead.start_of(first);
            const index ahead_step = b.right_ahead.step;
            const auto factor = [&](int vector) KILN_INLINE_LAMBDA {
                const std::byte* const from = vector + 1 < vectors ? right + vector * sizeof(V) : last;
                return simd::load<V>(reinterpret_cast<const T*>(from + right_terms[k]));
            };
            do {
                if constexpr (vectors == most_vectors)
                    lines_ahead::ask_for(right_ahead), right_ahead += ahead_step;
                ((sums[I] = simd::fma(Strip::repeat(left[I / vectors] + left_terms[k]), factor(I % vectors),
                                      sums[I])),
                 ...);
            } while (++k != 0);
            std::byte* to[rows];
#pragma GCC unroll 8
            for (int row = 0; row < rows; ++row) to[row] = kept_whole(b.to + to_rows[row]);
            if (!b.is_first) strip.add(to, column, sums, each);
            if constexpr (Epilogue::exists)
                if (b.epilogue != nullptr) return finish(sums, first, count, each);
            strip.store(to, column, sums, each);
        }

        /// Takes the sums of `count` rows through the epilogue. Only light work is compiled for each of them.
        template <int... I>
        KILN_INLINE void finish(const V* sums, index first, index count,
                                std::integer_sequence<int, I...>) const {
            Epilogue after(*b.epilogue, b.first_row + first, b.first_column + column);
            const auto take = [&](V sum, int i) KILN_INLINE_LAMBDA {
                if (i / vectors >= count) return;
                after.finish(sum, strip.start_of(i % vectors), Strip::is_partial ? strip.columns : lanes);
                if (i % vectors + 1 == vectors) after.next_row();
            };
            if constexpr (Epilogue::is_light) {
                (take(sums[I], I), ...);
            } else {
                const V held[] = {sums[I]...};
#pragma GCC unroll 1
                for (int i = 0; i < int{sizeof...(I)}; ++i) take(held[i], i);
            }
        }

        /// A group that runs past `stop` repeats its last row.
        template <int Rows>
        KILN_INLINE void take_group(index first, index stop) const {
            const index* left_rows = b.left_rows + first;
            const index* to_rows = b.to_rows + first;
            index repeated[2][Rows];
            if (stop - first < Rows) [[unlikely]] {
                for (index i = 0, row = 0; i < Rows; ++i, row += first + i < stop ? 1 : 0)
                    repeated[0][i] = left_rows[row], repeated[1][i] = to_rows[row];
                left_rows = repeated[0], to_rows = repeated[1];
            }
            multiply(left_rows, to_rows, first, stop - first,
                     std::make_integer_sequence<int, Rows * vectors>{});
        }

        static KILN_INLINE void run(const product_block* b, index column, index columns, index row,
                                    index stop) {
            const Strip strip{columns};
            const std::byte* const right = b->right + column * sizeof(T);
            strip_loop loop{*b,
                            column,
                            strip,
                            right,
                            right + strip.start_of(vectors - 1) * sizeof(T),
                            b->right_terms + b->depth};
            // Part of a vector is always copied, since some sets are slow to read one.
            index packed_terms[product_depth];
            if (b->packs || (Strip::is_partial && b->scratch != nullptr))
                loop.pack(b->scratch, packed_terms, std::make_integer_sequence<int, vectors>{});
            loop.last = kept_whole(loop.last);
            for (; row < stop; row += most_rows) {
                const index rest = stop - row;
                if (fewer_rows < most_rows && rest <= 2 * fewer_rows &&
                    (rest <= fewer_rows || rest > most_rows))
                    break;
                loop.template take_group<most_rows>(row, stop);
            }
            if constexpr (fewer_rows < most_rows)
                for (; row < stop; row += fewer_rows) loop.template take_group<fewer_rows>(row, stop);
        }
    };

    static KILN_INLINE void run(const product_block* b) {
        // Wide results are written a few rows at a time, so that the stores run along them.
        const index band = b->columns > 2 * most_vectors * lanes && !b->packs ? 4 * product_rows : b->rows;
        for (index row = 0; row < b->rows; row += band) {
            for (index column = 0, columns = 0; column < b->columns; column += columns) {
                columns = next_columns(b->columns - column, most_vectors * lanes, lanes);
                column_strip<T, Isa, most_vectors>::fit(columns, [&]<class Strip>(Strip) KILN_INLINE_LAMBDA {
                    enter<Isa, strip_loop<Strip>>(b, column, columns, row, lesser_of(row + band, b->rows));
                });
            }
        }
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
