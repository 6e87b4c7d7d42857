// The short way for the commonest small call: elementwise work on dense arrays of one shape. It runs the same
// loops as the driver, so it gives the same bits.
#pragma once

#include <array>
#include <tuple>

#include "kiln/kernel/invocation.hpp"

namespace kiln::KILN_DETAIL {

/// Whether every check passes, and every result has that shape, when the arguments of `rank` axes share one.
template <class Lists>
constexpr bool accepts_one_shape(const Lists& p, int rank) {
    // Sizes only choose among extents here, so one shape with unlike extents stands for all.
    list<index> integers(max_rank * p.arguments);
    index shape[max_rank] = {};
    for (int axis = 0; axis < rank; ++axis) {
        shape[axis] = INT32_MAX - axis;
        for (int k = 0; k < p.arguments; ++k)
            if (p.buffers[k].type.rank > 0 && ir::is_constant(p.buffers[k].type.extents[axis]))
                shape[axis] = p.buffers[k].type.extents[axis];
        for (int k = 0; k < p.arguments; ++k)
            integers[max_rank * k + axis] = p.buffers[k].type.rank > 0 ? shape[axis] : -2 - k;
    }
    list<index> known(p.sizes.size());
    const size_values size = evaluate_sizes(p.sizes, integers.data(), known.data());
    for (const size_check& check : p.checks)
        if (check.test != relation::broadcasts_with || !holds(check.test, size(check.a), size(check.b)))
            return false;
    for (int i = 0; i < p.results; ++i)
        for (int axis = 0; axis < rank; ++axis)
            if (size(p.buffers[p.result_buffer(i)].type.extents[axis]) != shape[axis]) return false;
    return true;
}

/// Whether the program is one stage that reads each argument where it writes.
template <class Lists>
constexpr bool is_flat(const Lists& p) {
    const stage& s = p.stages[0];
    if (p.stages.size() != 1 + p.results || s.kind != stage_kind::map || s.is_copy || s.is_stencil ||
        s.has_pixels)
        return false;
    for (int k = 0; k < p.arguments; ++k)
        if (p.buffers[k].type.rank != 0 && p.buffers[k].type.rank != s.loop.rank) return false;
    for (const size_node& node : p.sizes) {
        const bool chooses =
            node.kind == size_kind::broadcast ||
            (node.kind == size_kind::integer && node.op == ir::opcode::maximum && !ir::is_constant(node.b));
        if (!chooses && node.kind != size_kind::input) return false;
    }

    for (int k = 0; k < s.loads; ++k) {
        const stage_operand& o = p.operand(s, k);
        if (o.buffer >= p.arguments || o.is_table) return false;
        for (int axis = 0; axis < p.buffers[o.buffer].type.rank; ++axis)
            if (o.at[axis] != coordinate{s.loop.extents[axis] == 1 ? none : axis}) return false;
    }
    return s.loop.rank > 0 && accepts_one_shape(p, s.loop.rank);
}

/// The bytes of an array that is dense and has this shape, or is a scalar.
struct flat_memory {
    std::uintptr_t first = 0, stop = 0;
    bool fits = true;

    template <class Array, std::size_t Rank>
    [[gnu::always_inline]] flat_memory(const Array& array, const std::array<index, Rank>& shape) {
        index count = 1;
        if constexpr (Array::rank() > 0) {
            const auto extents = array.shape().to_array();
            const auto steps = array.strides().to_array();
            for (int axis = Rank - 1; axis >= 0; count *= shape[axis--])
                fits = fits && extents[axis] == shape[axis] && steps[axis] == count;
        }
        first = reinterpret_cast<std::uintptr_t>(array.data());
        stop = first + count * sizeof(typename Array::value_type);
        fits = fits && first != 0;
    }

    bool is_apart(const flat_memory& other) const { return stop <= other.first || other.stop <= first; }
    bool is_same(const flat_memory& other) const { return first == other.first && stop == other.stop; }
};

template <class Program, int K>
struct flat_operand {
    static constexpr int buffer = Program::lists.operands[K].buffer;
    static constexpr index step =
        Program::lists.operands[K].is_uniform ? 0 : bytes_of(Program::lists.buffers[buffer].type.element);
};

/// Returns false, having done nothing, unless the call is small and flat, and its overlap is none or exact.
template <class Program, class... Outputs, class... Args>
bool try_flat_call(const executable& chosen, const std::tuple<Outputs...>& outputs, const Args&... given) {
    constexpr stage s = Program::lists.stages[0];
    constexpr int arguments = sizeof...(Args);
    constexpr int all = arguments + sizeof...(Outputs);
    constexpr bool has_axes[] = {(array_for<Args>::rank() > 0)...};
    const index count = std::get<0>(outputs).size();
    if (count >= 2 * Program::lists.least.task) return false;
    const auto shape = std::get<0>(outputs).shape().to_array();
    const auto arrays = std::apply(
        [&](const auto&... each) {
            return std::array<flat_memory, all>{flat_memory(as_array(given), shape)...,
                                                flat_memory(each, shape)...};
        },
        outputs);
#pragma GCC unroll 16
    for (int k = 0; k < all; ++k) {
        if (!arrays[k].fits) return false;
        for (int output = k < arguments ? arguments : k + 1; output < all; ++output)
            if (!arrays[k].is_apart(arrays[output]) &&
                (k >= arguments || !has_axes[k] || !arrays[k].is_same(arrays[output])))
                return false;
    }

    const stage_code& code = chosen.code.stages[0];
    const index whole = count & -index{chosen.program.stages[0].wide.lanes};
    [&]<int... K>(std::integer_sequence<int, K...>) {
        const auto run = [&](void (*loop)(const block*), index first, index columns) {
            const auto operand = [&](int id, index bytes) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr): the address came from a pointer
                return block_operand{reinterpret_cast<std::byte*>(arrays[id].first + first * bytes), 0, 1};
            };
            const block_operand operands[] = {
                operand(flat_operand<Program, K>::buffer, flat_operand<Program, K>::step)...};
            const block b{operands, 1, columns, 0, false, false};
            if (columns > 0) loop(&b);
        };
        run(code.wide, 0, whole);
        run(code.narrow, whole, count - whole);
    }(std::make_integer_sequence<int, s.operands()>{});
    return true;
}

}  // namespace kiln::KILN_DETAIL
