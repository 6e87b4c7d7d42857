// The short way for a product of two small, dense matrices, and the elementwise work after it. It adds the
// terms in the driver's order, so it gives the same bits.
#pragma once

#include "kiln/kernel/flat_call.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class T, class Isa>
struct dense_product {
    static constexpr index most_rows = 128, bytes = sizeof(T);
    using offsets = simd::vec<index, 8, Isa>;

    static KILN_INLINE void count_by(index step, index count, index* to) {
        constexpr index first[] = {0, 1, 2, 3, 4, 5, 6, 7};
        offsets next = simd::multiply(simd::load<offsets>(first), simd::splat<offsets>(step));
        for (index i = 0; i < count; i += offsets::lanes) {
            simd::store(to + i, next);
            next = simd::add(next, simd::splat<offsets>(offsets::lanes * step));
        }
    }

    static KILN_INLINE void run(std::byte* to, const std::byte* left, const std::byte* right, index rows,
                                index depth, index columns) {
        static_assert(most_rows <= product_depth && product_depth % offsets::lanes == 0);
        alignas(line_bytes) index left_rows[most_rows], left_terms[product_depth], whole_rows[product_depth];
        count_by(depth * bytes, rows, left_rows);
        count_by(bytes, depth, left_terms);
        count_by(columns * bytes, greater_of(rows, depth), whole_rows);
        product_block b{to,         left, right,   whole_rows, left_rows, left_terms,
                        whole_rows, rows, columns, depth,      true};
        // Vectors that straddle two lines take twice as long to read.
        const bool packs = (reinterpret_cast<std::uintptr_t>(right) | columns * bytes) % Isa::bytes != 0 &&
                           rows > 3 * product_rows && depth > 16;
        alignas(line_bytes) std::byte panel[product_depth * product_row_bytes];
        if (packs) b.panel = panel;
        enter<Isa, product_loop<T, Isa>>(static_cast<const product_block*>(&b));
    }
};

/// Returns false, having done nothing, unless the matrices are small and dense, and the output overlaps
/// nothing.
template <class Program, class Output, int... K, class... Args>
KILN_INLINE bool try_flat_product(const Output& output, std::integer_sequence<int, K...>,
                                  const Args&... given) {
    using T = typename Output::value_type;
    constexpr int left = Program::lists.operands[0].buffer, right = Program::lists.operands[1].buffer;
    constexpr int arguments = sizeof...(Args);
    const index rows = output.extent(0), columns = output.extent(1);
    const index depth = as_array(std::get<left>(std::tie(given...))).extent(1);
    // The driver takes one row or column in another order, and runs its vectors down a few long columns.
    if (rows < 2 || rows > dense_product<T, simd::native>::most_rows || depth < 1 || depth > product_depth ||
        columns < 2 || columns * depth * index{sizeof(T)} > product_depth * product_row_bytes ||
        rows * columns > Program::lists.least.task || (columns < 8 && rows > 16))
        return false;

    const flat_memory arrays[] = {
        flat_memory(as_array(given), std::array{K == right ? depth : rows, K == left ? depth : columns})...,
        flat_memory(output, std::array{rows, columns})};
    if (!((arrays[K].fits && arrays[K].is_apart(arrays[arguments])) && ... && arrays[arguments].fits))
        return false;
    with_best_isa([&]<class Isa>(Isa) KILN_INLINE_LAMBDA {
        enter<Isa, dense_product<type_of<element_of<T>>, Isa>>(
            arrays[arguments].first, static_cast<const std::byte*>(arrays[left].first),
            static_cast<const std::byte*>(arrays[right].first), rows, depth, columns);
        if constexpr (Program::lists.stages.size() == 3)
            flat_loop<typename Program::template for_isa<Isa>, 1>::call(rows, columns, arrays);
    });
    return true;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
