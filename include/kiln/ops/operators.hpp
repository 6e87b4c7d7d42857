#pragma once

#include <boost/hana/integral_constant.hpp>
#include <concepts>

#include "kiln/ops/arithmetic.hpp"
#include "kiln/ops/compare.hpp"

namespace kiln::KILN_DETAIL::operators {

// Hana's own operators accept anything beside a `3_c`, so these have to be the better match.
#define KILN_WITH_CONSTANTS(symbol)                                             \
    template <std::derived_from<found_by_lookup> X, class T, T N>               \
    constexpr auto operator symbol(X x, boost::hana::integral_constant<T, N>) { \
        return x symbol N;                                                      \
    }                                                                           \
    template <std::derived_from<found_by_lookup> X, class T, T N>               \
    constexpr auto operator symbol(boost::hana::integral_constant<T, N>, X x) { \
        return N symbol x;                                                      \
    }

#define KILN_ARITHMETIC(symbol, name)                                                          \
    constexpr value operator symbol(const value& a, const value& b) {                          \
        return arithmetic(#name, ir::opcode::name, a, b);                                      \
    }                                                                                          \
    constexpr value& operator symbol##=(value & a, const value & b) { return a = a symbol b; } \
    KILN_WITH_CONSTANTS(symbol)

#define KILN_COMPARISON(symbol, name, code, left, right)              \
    constexpr value operator symbol(const value& a, const value& b) { \
        return compare(#name, ir::opcode::code, left, right);         \
    }                                                                 \
    KILN_WITH_CONSTANTS(symbol)

KILN_ARITHMETIC(+, add)
KILN_ARITHMETIC(-, subtract)
KILN_ARITHMETIC(*, multiply)
KILN_ARITHMETIC(/, divide)
KILN_ARITHMETIC(%, remainder)
KILN_ARITHMETIC(&, bit_and)
KILN_ARITHMETIC(|, bit_or)
KILN_ARITHMETIC(^, bit_xor)
KILN_ARITHMETIC(<<, shift_left)
KILN_ARITHMETIC(>>, shift_right)

KILN_COMPARISON(==, equal, equal, a, b)
KILN_COMPARISON(!=, not_equal, not_equal, a, b)
KILN_COMPARISON(<, less, less, a, b)
KILN_COMPARISON(<=, less_equal, less_equal, a, b)
KILN_COMPARISON(>, greater, less, b, a)
KILN_COMPARISON(>=, greater_equal, less_equal, b, a)

#undef KILN_COMPARISON
#undef KILN_ARITHMETIC
#undef KILN_WITH_CONSTANTS

constexpr value operator+(const value& x) { return op_site("positive", x).own(x); }

constexpr value operator-(const value& x) {
    op_site at("negate", x);
    if (element_in(x) == element::boolean) return at.report("a bool cannot be negated; use !");
    return apply_op(at, ir::opcode::negate, x);
}

constexpr value operator~(const value& x) {
    op_site at("bit_not", x);
    if (is_float(element_in(x))) return at.report("needs integers or bools, not ", name_of(element_in(x)));
    return apply_op(at, ir::opcode::bit_not, x);
}

constexpr value operator!(const value& x) {
    if (element_in(x) == element::boolean) return ~x;
    return x == 0;
}

}  // namespace kiln::KILN_DETAIL::operators
