// The meaning of the operations that `ir::is_routine` names.
#pragma once

#include "kiln/ir/array.hpp"
#include "kiln/ir/pointwise_result.hpp"
#include "kiln/util/index_math.hpp"
#include "kiln/util/stable_order.hpp"

namespace kiln::KILN_DETAIL {

/// A NaN comes after every number, and the two zeros are equal.
constexpr bool sorts_before(element e, word a, word b) {
    if (is_float(e) && (is_nan_word(a) || is_nan_word(b))) return !is_nan_word(a);
    return pointwise_result(ir::opcode::less, e, element::boolean, a, b, 0) != 0;
}

constexpr void interpret_sort(ir::operation op, const ir::array& keys, ir::array& result) {
    const ir::type& t = keys.type();
    const auto axis = static_cast<int>(op.attribute(0));
    const bool descends = op.attribute(1) != 0;
    const index n = t.extents[axis], kept = result.type().extents[axis];
    const index inner = elements_between(t, axis + 1, t.rank);
    list<index> order(2 * static_cast<int>(n));
    for (index line = 0; kept > 0 && line < keys.size() / n; ++line) {
        const auto place = [&](index i, index extent) {
            return (line / inner * extent + i) * inner + line % inner;
        };
        const auto key = [&](index i) { return word_at(keys, place(i, n)); };
        stable_order(n, order.items, order.items + n, [&](index a, index b) {
            return sorts_before(t.element, key(descends ? b : a), key(descends ? a : b));
        });
        for (index i = 0; i < kept; ++i)
            word_at(result, place(i, kept)) =
                op.code() == ir::opcode::sort ? key(order.items[i]) : order.items[i];
    }
}

constexpr void interpret_scatter(ir::operation op, const list<ir::array>& operands, ir::array& result) {
    const ir::array &places = operands[0], &updates = operands[1];
    result = operands[2];
    const ir::type t = result.type();
    const auto axis = static_cast<int>(op.attribute(0));
    const index n = t.extents[axis], inner = elements_between(t, axis + 1, t.rank);
    for (index i = 0; n > 0 && i < updates.size(); ++i) {
        const word given = word_at(places, i / inner % places.size());
        const index place = given < 0 || given >= n ? n - 1 : given;
        word& target = word_at(result, (i / inner / places.size() * n + place) * inner + i % inner);
        const word update = word_at(updates, i);
        target = op.attribute(1) == 0
                     ? update
                     : pointwise_result(ir::opcode::add, t.element, t.element, target, update, 0);
    }
}

inline void interpret_foreign(ir::operation op, const list<ir::array>& operands, ir::array& result) {
    list<std::uint64_t> cells(operands.size() + 1);
    list<element_run> runs;
    for (std::uint64_t& cell : cells) runs.push_back({reinterpret_cast<std::byte*>(&cell), 0});
    const element e = result.type().element;
    for (index i = 0; i < result.size(); ++i) {
        for (int k = 0; k < operands.size(); ++k) {
            const word w = word_at(operands[k], i);
            const bool is_single = operands[k].type().element == element::f32;
            cells[k] = is_single ? __builtin_bit_cast(std::uint32_t, decode<float>(w))
                                 : static_cast<std::uint64_t>(w);
        }
        store_of(op).foreign[static_cast<int>(op.attribute(0))](runs.data(), 1);
        const std::uint64_t bits = cells.back();
        word_at(result, i) = e == element::f32
                                 ? encode(__builtin_bit_cast(float, static_cast<std::uint32_t>(bits)))
                                 : wrap_to(e, bits);
    }
}

constexpr void interpret_routine(ir::operation op, const list<ir::array>& operands, ir::array& result) {
    if (op.code() == ir::opcode::foreign)
        interpret_foreign(op, operands, result);
    else if (op.code() == ir::opcode::scatter)
        interpret_scatter(op, operands, result);
    else
        interpret_sort(op, operands[0], result);
}

}  // namespace kiln::KILN_DETAIL
