// The loops that reduce a block. They depend on the operation and the element alone, so kernels share them.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/simd/simd.hpp"
#include "kiln/window/vector_steps.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <ir::opcode Reduction, element E, class Isa>
struct reduction_loops {
    using T = type_of<E>;
    static constexpr int lanes = Isa::bytes / sizeof(T);
    using V = simd::vec<T, lanes, Isa>;

    struct combine {
        template <class A>
        KILN_INLINE A operator()(A a, A b) const {
            if constexpr (Reduction == ir::opcode::sum)
                return simd::add(a, b);
            else if constexpr (Reduction == ir::opcode::prod)
                return simd::multiply(a, b);
            else if constexpr (Reduction == ir::opcode::prod_significands)
                return simd::multiply_significands(a, b);
            else if constexpr (Reduction == ir::opcode::amax)
                return simd::maximum(a, b);
            else
                return simd::minimum(a, b);
        }
    };

    template <class Any = V>
    static KILN_INLINE Any identity() {
        constexpr std::uint64_t bits = bytes_in_memory(E, identity_of(Reduction, E));
        return lanewise::splat_bits<Any>(static_cast<lanewise::unsigned_of<sizeof(T)>>(bits));
    }

    template <class Any>
    static KILN_INLINE void finish_row(Any total, T* to, bool is_first) {
        using one = simd::vec<T, 1, Isa>;
        const one result = simd::splat<one>(simd::fold(total, combine{}));
        simd::store(to, is_first ? result : combine{}(simd::load<one>(to), result));
    }

    /// One result for each row.
    struct rows {
        static KILN_INLINE void run(const reduction_block* given) {
            const reduction_block b = *given;
            const combine op;
            for (index row = 0; row < b.rows; ++row) {
                const T* const from = reinterpret_cast<const T*>(b.from + row * b.row);
                T* const to = reinterpret_cast<T*>(b.to) + row;
                // Ice Lake's memory serves four streams quicker than one, and Zen 5's the reverse.
                const index quarter = b.columns / 4 & -lanes, done = 4 * quarter;
                const index apart = KILN_TUNED_FOR_ZEN ? lanes : quarter;
                V total = identity();
                if (quarter > 0) {
                    V second = total, third = total, fourth = total;
                    for (index i = 0; i < quarter; i += lanes) {
                        const T* const p = from + (KILN_TUNED_FOR_ZEN ? 4 * i : i);
                        total = op(total, simd::load<V>(p)), second = op(second, simd::load<V>(p + apart));
                        third = op(third, simd::load<V>(p + 2 * apart));
                        fourth = op(fourth, simd::load<V>(p + 3 * apart));
                    }
                    total = op(op(total, second), op(third, fourth));
                }
                for_each_vector<lanes>(
                    b.columns - done,
                    [&](index i) KILN_INLINE_LAMBDA { total = op(total, simd::load<V>(from + done + i)); },
                    [&](index i, index count) KILN_INLINE_LAMBDA {
                        const V last = simd::load_first<V>(from + done + i, count);
                        total = op(total, simd::where(simd::first_lanes<typename V::mask_type>(count), last,
                                                      identity()));
                    });
                finish_row(total, to, b.is_first);
            }
        }
    };

    /// One result for each column.
    struct columns {
        static KILN_INLINE void step(const reduction_block& b, index left, index i, index count) {
            const combine op;
            const auto load = [&](const std::byte* row) KILN_INLINE_LAMBDA {
                const T* const p = reinterpret_cast<const T*>(row) + i;
                return count == lanes ? simd::load<V>(p) : simd::load_first<V>(p, count);
            };
            V total = identity();
            const std::byte* at = b.from;
            const auto four = [&](const std::byte* p) KILN_INLINE_LAMBDA {
                return op(op(load(p), load(p + b.row)), op(load(p + 2 * b.row), load(p + 3 * b.row)));
            };
            for (; left >= 8; left -= 8, at += 8 * b.row)
                total = op(total, op(four(at), four(at + 4 * b.row)));
            for (; left > 0; --left, at += b.row) total = op(total, load(at));
            // The totals are in the driver's scratch, which is padded to whole vectors.
            T* const to = reinterpret_cast<T*>(b.to) + i;
            simd::store(to, b.is_first ? total : op(simd::load<V>(to), total));
        }

        static KILN_INLINE void run(const reduction_block* given) {
            // A few rows are long ones. Eight at a time make a loop that is short enough to run far ahead.
            const index group = given->rows <= 32 ? 8 : given->rows;
            reduction_block b = *given;
            for (index left = b.rows;; left -= group, b.from += group * b.row, b.is_first = false) {
                b.rows = lesser_of(group, left);
                index done = 0;
                if (b.rows == 8)
                    for (; done + lanes <= b.columns; done += lanes) step(b, 8, done, lanes);
                for_each_vector<lanes>(
                    b.columns - done, [&](index i) KILN_INLINE_LAMBDA { step(b, b.rows, done + i, lanes); },
                    [&](index i, index count) KILN_INLINE_LAMBDA { step(b, b.rows, done + i, count); });
                if (left <= group) return;
            }
        }
    };
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
