// The loop of a product that has one block of terms, and whose operands conform to its nest. It takes the
// nest's block to the blocked product's inner loop, with no copies to choose and nothing more to place.
#pragma once

#include "kiln/cpu/product/product_loop.hpp"
#include "kiln/simd/spaced.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// The block has `Kept` levels and then `Reduced` ones. Its operand `Left` has one element for each row.
template <class Inner, class Isa, int Kept, int Reduced, int Left>
class small_product {
public:
    static KILN_INLINE void run(const block* given) {
        index left_rows[most_rows], to_rows[most_rows], left_terms[room_for_terms],
            right_terms[room_for_terms];
        alignas(line_bytes) std::byte panel[rounded_terms * Isa::bytes];
        const index rows = lesser_of(given->extents[row_level], most_rows);
        list(left_rows, 0, stride(*given, row_level, Left), rows);
        list(to_rows, 0, stride(*given, row_level, sums), rows);
        product_block b;
        b.left_rows = left_rows, b.to_rows = to_rows, b.left_terms = left_terms, b.right_terms = right_terms;
        b.depth = list_terms<Kept>(*given, left_terms, right_terms, 0, 0);
        b.columns = given->extents[Kept - 1];
        b.is_first = true, b.packs = false, b.scratch = panel, b.first_row = b.first_column = 0;
        b.right_ahead = {reinterpret_cast<std::uintptr_t>(panel), 0, 0, 0};
        b.left = given->operands[Left].data, b.right = given->operands[right].data,
        b.to = given->operands[sums].data;
        block_operand after[Inner::epilogue_operands + 1];
        block epilogue{after, nullptr, nullptr};
        b.epilogue = given->epilogue == nullptr ? nullptr : &epilogue;
        if (b.epilogue != nullptr) {
            for (int k = 0; k < Inner::epilogue_operands; ++k) after[k] = given->epilogue->operands[k];
            epilogue.strides = given->epilogue->strides;
        }
        multiply<0>(*given, b, after);
    }

private:
    static constexpr int right = 1 - Left, sums = 2, row_level = Kept - 2;
    using offsets = simd::vec<index, Isa::bytes / sizeof(index), Isa>;
    static constexpr index most_rows = 16 * product_rows, room_for_terms = rounded_terms + offsets::lanes;

    static KILN_INLINE index stride(const block& b, int level, int k) { return b.strides[level * 3 + k]; }

    /// It writes whole vectors.
    static KILN_INLINE void list(index* to, index first, index step, index count) {
        offsets next = simd::add(simd::splat<offsets>(first),
                                 simd::multiply(lanewise::counted<offsets>(), simd::splat<offsets>(step)));
        for (index i = 0; i < count; i += offsets::lanes)
            simd::store(to + i, next), next = simd::add(next, simd::splat<offsets>(step * offsets::lanes));
    }

    /// Returns their number.
    template <int Level>
    static KILN_INLINE index list_terms(const block& b, index* lefts, index* rights, index left_at,
                                        index right_at) {
        const index extent = b.extents[Level], left_step = stride(b, Level, Left),
                    right_step = stride(b, Level, right);
        if constexpr (Level + 1 == Kept + Reduced) {
            list(lefts, left_at, left_step, extent), list(rights, right_at, right_step, extent);
            return extent;
        } else {
            index count = 0;
            for (index i = 0; i < extent; ++i)
                count += list_terms<Level + 1>(b, lefts + count, rights + count, left_at + i * left_step,
                                               right_at + i * right_step);
            return count;
        }
    }

    template <int Level>
    static KILN_INLINE void move(const block& all, product_block& b, block_operand* after, index count) {
        b.left += count * stride(all, Level, Left), b.right += count * stride(all, Level, right);
        b.to += count * stride(all, Level, sums);
        for (int k = 0; k < Inner::epilogue_operands && b.epilogue != nullptr; ++k)
            after[k].data += count * b.epilogue->strides[Level * Inner::epilogue_operands + k];
    }

    /// Leaves the operands where they were.
    template <int Level>
    static KILN_INLINE void multiply(const block& all, product_block& b, block_operand* after) {
        constexpr index step = Level == row_level ? most_rows : 1;
        for (index done = 0;; done += step, move<Level>(all, b, after, step)) {
            if constexpr (Level < row_level) {
                multiply<Level + 1>(all, b, after);
            } else {
                b.rows = lesser_of(all.extents[Level] - done, most_rows);
                enter<Isa, Inner, const product_block*>(&b);
            }
            if (done + step < all.extents[Level]) continue;
            if (Level > 0 && done > 0) move<Level>(all, b, after, -done);
            return;
        }
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
