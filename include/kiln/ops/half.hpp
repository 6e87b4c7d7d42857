// The one place where a body rounds to f16 or bf16. Elsewhere a value of those types is an f32 with a label.
#pragma once

#include "kiln/ops/pointwise.hpp"

namespace kiln::KILN_DETAIL {

/// 64-bit integers that an f64 holds exactly, and that round to any narrower float as `n` does.
constexpr value sticky_integers(op_site& at, const value& n) {
    using enum ir::opcode;
    const element e = element_in(n);
    const auto with = [&](ir::opcode code, const value& x, word k) {
        return apply_op(at, code, x, typed_literal(e, k));
    };
    const value carried = with(add, with(bit_and, n, 0x7FF), 0x7FF);
    const value folded = with(bit_and, apply_op(at, bit_or, n, carried), ~word{0x7FF});
    value magnitude = n;
    if (e == element::i64) magnitude = apply_op(at, abs, n);
    const value fits = with(equal, with(shift_right, magnitude, 53), 0);
    return pointwise(at, where, e, fits, &n, &folded);
}

/// `x` rounded once, and held as `to`.
constexpr value rounded_to_half(op_site& at, const value& x, element to) {
    if (traced_type(x).element == to) return as_tensor(x);
    const element from = element_in(x);
    value source = as_tensor(x);
    // What an f32 cannot hold is beyond every f16, but not every bf16.
    const bool is_long = to == element::bf16 && is_integer(from) && bytes_of(from) >= 4;
    if (is_long && bytes_of(from) == 8) source = sticky_integers(at, source);
    source =
        converted(at, source, is_long || returned_as(from) == element::f64 ? element::f64 : element::f32);
    const int id = at.id_of(source);
    return at.recorded(at.record(ir::opcode::cast, {id}, with_element(traced_type(source), to)), to);
}

}  // namespace kiln::KILN_DETAIL
