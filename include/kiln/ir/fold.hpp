#pragma once

#include "kiln/ir/scalar.hpp"

namespace kiln::KILN_DETAIL {

/// Zero, or so near 1 that one operation on two such numbers gives a normal f32.
constexpr bool is_moderate(word w) {
    const word magnitude = magnitude_of(w);
    return magnitude == 0 || (magnitude >= word_of(0x1p-60) && magnitude <= word_of(0x1p60));
}

/// Compares floats by their bits, so that infinities and NaNs may take part.
constexpr bool compare_words(ir::opcode code, word a, word b) {
    if (is_nan_word(a) || is_nan_word(b)) return code == ir::opcode::not_equal;
    const word x = a < 0 ? -magnitude_of(a) : a;
    const word y = b < 0 ? -magnitude_of(b) : b;
    return integer_result(code, element::i64, x, y) != 0;
}

struct folded {
    bool is_known = false;
    word bits = 0;
};

constexpr folded fold_floats(ir::opcode code, element e, word a, word b) {
    using enum ir::opcode;
    if (code == negate) return {true, a ^ INT64_MIN};
    if (code == abs) return {true, magnitude_of(a)};
    if (code == isnan) return {true, encode(is_nan_word(a))};
    if (code == isinf) return {true, encode(magnitude_of(a) == infinity_word)};
    if (ir::is_predicate(code)) return {true, encode(compare_words(code, a, b))};
    if (code >= floor && code <= trunc) return {true, round_word(code, a)};
    if (!is_moderate(a) || !is_moderate(b)) return {};
    // For these four, rounding to double and then to float is the same as rounding once.
    const double x = real_of(a);
    const double y = real_of(b);
    if (code == add) return {true, round_to(e, word_of(x + y))};
    if (code == subtract) return {true, round_to(e, word_of(x - y))};
    if (code == multiply) return {true, round_to(e, word_of(x * y))};
    if (code == divide && y != 0) return {true, round_to(e, word_of(x / y))};
    if ((code == minimum || code == maximum) && x != y) return {true, (x < y) == (code == minimum) ? a : b};
    return {};
}

/// One element of a pointwise operation, where a constant expression can be sure of it.
constexpr folded fold(ir::opcode code, element from, element to, word a, word b, word c) {
    if (code == ir::opcode::where) return {true, a != 0 ? b : c};
    if (code == ir::opcode::cast || code == ir::opcode::saturate) return {true, convert(code, a, from, to)};
    if (is_float(from)) return fold_floats(code, from, a, b);
    return {code != ir::opcode::fma, integer_result(code, from, a, b)};
}

}  // namespace kiln::KILN_DETAIL
