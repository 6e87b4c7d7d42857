// The short way for the commonest small call: elementwise work on dense arrays of one shape, or with a row
// that is broadcast over them. It runs the same instructions as the driver, so it gives the same bits.
#pragma once

#include <array>
#include <tuple>

#include "kiln/cpu/nest/compiled.hpp"
#include "kiln/kernel/flat_program.hpp"
#include "kiln/kernel/invocation.hpp"
#include "kiln/simd/dispatch.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// The bytes of an array that is dense and has the end of this shape.
struct flat_memory {
    std::byte* first;
    std::size_t bytes;
    bool fits = true;

    template <class Array, std::size_t Rank>
    KILN_INLINE flat_memory(const Array& array, const std::array<index, Rank>& shape) {
        index count = 1;
        if constexpr (Array::rank() > 0) {
            const auto extents = array.shape().to_array();
            const auto steps = array.strides().to_array();
#pragma GCC unroll 8
            for (int axis = Array::rank() - 1; axis >= 0; --axis) {
                fits = fits && extents[axis] == shape[Rank - Array::rank() + axis] && steps[axis] == count;
                count *= extents[axis];
            }
        }
        first = reinterpret_cast<std::byte*>(const_cast<typename Array::value_type*>(array.data()));
        bytes = count * sizeof(typename Array::value_type);
        if constexpr (is_tensor<Array>) fits = fits && first != nullptr;  // It may have been moved from.
    }

    KILN_INLINE bool is_apart(const flat_memory& other) const {
        const auto own = reinterpret_cast<std::uintptr_t>(first);
        const auto theirs = reinterpret_cast<std::uintptr_t>(other.first);
        return own + bytes <= theirs || theirs + other.bytes <= own;
    }
    KILN_INLINE bool is_same(const flat_memory& other) const {
        return first == other.first && bytes == other.bytes;
    }
};

template <class Program, int Stage = 0,
          class Operands = std::make_integer_sequence<int, Program::lists.stages[Stage].operands()>>
struct flat_loop;

template <class Program, int Stage, int... K>
struct flat_loop<Program, Stage, std::integer_sequence<int, K...>> {
    static constexpr stage s = Program::lists.stages[Stage];
    static constexpr bool has_rows = row_rank(Program::lists, s) < s.loop.rank;
    /// A short body is compiled once more with the block's layout known. A long one would gain nothing.
    static constexpr bool is_short = s.narrow.count <= 24 && sizeof...(K) <= 8;

    /// A product's sums lie in the output.
    template <int I>
    static constexpr int buffer = Program::lists.tile_under(Program::lists.operand(s, I).buffer) == none
                                      ? Program::lists.operand(s, I).buffer
                                      : Program::lists.result_buffer(0);
    template <int I>
    static constexpr ir::type type = Program::lists.buffers[buffer<I>].type;
    template <int I>
    static constexpr index step = Program::lists.operand(s, I).is_uniform ? 0 : bytes_of(type<I>.element);
    template <int>
    using address = std::byte*;

    template <bool IsWide, int Lanes = 0>
    static KILN_INLINE void run_part(index rows, index width, index first, index columns,
                                     address<K>... data) {
        const block_operand operands[] = {
            {data + first * step<K>, (type<K>.rank == s.loop.rank ? width * step<K> : 0), 1}...};
        const block b{operands, has_rows ? rows : 1, columns, Stage, false, false};
        if constexpr (is_short)
            block_loop<Program, Stage, IsWide, Lanes>::run(&b);
        else
            enter<typename Program::isa, block_loop<Program, Stage, IsWide>>(&b);
    }

    static KILN_INLINE void run(index rows, index width, address<K>... data) {
        const index whole = width & -index{s.wide.lanes};
        if (whole > 0) run_part<true>(rows, width, 0, whole, data...);
        if (whole < width) run_part<false>(rows, width, whole, width - whole, data...);
    }

    static KILN_INLINE void call(index rows, index width, const flat_memory* arrays) {
        enter<typename Program::isa, flat_loop>(rows, has_rows ? width : rows * width,
                                                arrays[buffer<K>].first...);
    }

    /// One step in the caller's own code. It reads everything before it writes anything.
    template <index Count>
    static KILN_INLINE void step_once(const flat_memory* arrays) {
        constexpr int lanes = s.narrow.lanes * (Count <= s.narrow.lanes       ? 1
                                                : Count <= 2 * s.narrow.lanes ? 2
                                                                              : 4);
        (share_memory(arrays[buffer<K>].first), ...);
        run_part<false, lanes>(1, Count, 0, Count, arrays[buffer<K>].first...);
    }
};

/// The number of elements, if it is a constant that one step can take in code that is built as the caller's
/// is.
template <class Program>
constexpr index single_step_count() {
    const stage& s = Program::lists.stages[0];
    if (KILN_DISPATCHES || KILN_RELAXED_MATH || !flat_loop<Program>::is_short || flat_loop<Program>::has_rows)
        return 0;
    index count = 1;
    for (int axis = 0; axis < s.loop.rank; ++axis) {
        if (s.loop.extents[axis] < 1 || s.loop.extents[axis] > 4 * s.narrow.lanes / count) return 0;
        count *= s.loop.extents[axis];
    }
    return count;
}

/// Returns false, having done nothing, unless the call is small and flat, and its overlap is none or exact.
template <class Program, class... Outputs, int... I, class... Args>
KILN_INLINE bool try_flat_call(const std::tuple<Outputs...>& outputs, std::integer_sequence<int, I...>,
                               const Args&... given) {
    constexpr int rank = Program::lists.stages[0].loop.rank,
                  outer = rank - row_rank(Program::lists, Program::lists.stages[0]);
    constexpr int arguments = sizeof...(Args), all = arguments + sizeof...(Outputs);
    constexpr index single = single_step_count<Program>();
    constexpr bool is_whole[] = {(array_for<Args>::rank() == rank)...};
    const auto shape = std::get<0>(outputs).shape().to_array();
    index rows = 1, width = 1;
#pragma GCC unroll 8
    for (int axis = 0; axis < rank; ++axis) (axis < outer ? rows : width) *= shape[axis];
    // The driver shares large calls among threads, and joins many short rows.
    if (rows * width >= 2 * Program::lists.least.task || (rows > 64 && width % 16 != 0 && width < 64))
        return false;

    const flat_memory arrays[] = {flat_memory(as_array(given), shape)...,
                                  flat_memory(std::get<I>(outputs), shape)...};
#pragma GCC unroll 16
    for (int k = 0; k < all; ++k) {
        if (!arrays[k].fits) return false;
        if (k < arguments && single > 0) continue;
#pragma GCC unroll 4
        for (int output = k < arguments ? arguments : k + 1; output < all; ++output)
            if (!arrays[k].is_apart(arrays[output]) &&
                (k >= arguments || !is_whole[k] || !arrays[k].is_same(arrays[output])))
                return false;
    }
    if constexpr (single > 0)
        flat_loop<Program>::template step_once<single>(arrays);
    else
        with_best_isa([&]<class Isa>(Isa) KILN_INLINE_LAMBDA {
            flat_loop<typename Program::template for_isa<Isa>>::call(rows, width, arrays);
        });
    return true;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
