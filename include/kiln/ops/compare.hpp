#pragma once

#include "kiln/ops/pointwise.hpp"

namespace kiln::KILN_DETAIL {

/// `mask & condition` or `mask | condition`, at no cost if the condition is a number that changes nothing.
constexpr value restrict_mask(op_site& at, ir::opcode code, const value& mask, const value& condition) {
    if (is_number(condition) && (state_of(condition).bits != 0) == (code == ir::opcode::bit_and)) return mask;
    return apply_op(at, code, mask, condition);
}

/// Whether the whole number `n` is above every value of the integer type `e`, or below every one.
constexpr value is_beyond(op_site& at, const value& n, element e, bool above) {
    const element from = element_in(n);
    if (!above) {
        if (!is_float(from) && lowest_of(from) >= lowest_of(e)) return false;
        return apply_op(at, ir::opcode::less, n, typed_literal(from, lowest_of(e)));
    }
    if (is_float(from)) {
        const double limit = 2 * static_cast<double>((highest_of(e) >> 1) + 1);
        return apply_op(at, ir::opcode::less_equal, at.number(from, word_of(limit), strength::literal), n);
    }
    if (highest_of(from) <= highest_of(e)) return false;
    return apply_op(at, ir::opcode::less, typed_literal(from, static_cast<word>(highest_of(e))), n);
}

/// Compares the integers `x` with `n` in the type of `x`, and corrects for what that type cannot hold.
constexpr value compare_exactly(op_site& at, ir::opcode code, const value& x, const value& n,
                                bool n_is_left) {
    using enum ir::opcode;
    if (code == not_equal) return apply_op(at, bit_not, compare_exactly(at, equal, x, n, n_is_left));
    const element e = element_in(x);
    value whole = n;
    value is_valid = true;
    if (is_float(element_in(n))) {
        whole = apply_op(at, (code == less) == n_is_left ? floor : ceil, n);
        is_valid = apply_op(at, equal, n, code == equal ? whole : n);
    }
    const value near_n = converted(at, whole, e, saturate);
    const value mask = apply_op(at, code, n_is_left ? near_n : x, n_is_left ? x : near_n);
    if (code == less) {
        const value always = is_beyond(at, whole, e, !n_is_left);
        return restrict_mask(at, bit_and, restrict_mask(at, bit_or, mask, always), is_valid);
    }
    value never = is_beyond(at, whole, e, n_is_left);
    if (code == equal) never = restrict_mask(at, bit_or, never, is_beyond(at, whole, e, !n_is_left));
    return restrict_mask(at, bit_and, mask,
                         restrict_mask(at, bit_and, apply_op(at, bit_not, never), is_valid));
}

/// Whether promoting `n` to meet the integers `x` could change it or them.
constexpr bool needs_exact_comparison(const value& x, const value& n) {
    if (!is_integer(element_in(x)) || element_in(n) == element::boolean) return false;
    if (is_float(element_in(n))) return is_weak(n);
    if (state_of(n).strength != state_of(x).strength) return state_of(n).strength < state_of(x).strength;
    return element_in(x) == element::u64 && is_signed_integer(element_in(n));
}

constexpr value compare(const char* name, ir::opcode code, const value& a, const value& b) {
    if (op_site::is_past_limit(a)) return a;
    op_site at(name, a, b);
    if (is_float(element_in(a)) && is_float(element_in(b)))
        return apply_in(at, code, common_element(a, b), a, b);
    const value left = without_bools(at, a);
    const value right = without_bools(at, b);
    if (needs_exact_comparison(left, right)) return compare_exactly(at, code, left, right, false);
    if (needs_exact_comparison(right, left)) return compare_exactly(at, code, right, left, true);
    return apply_in(at, code, common_element(left, right), left, right);
}

}  // namespace kiln::KILN_DETAIL
