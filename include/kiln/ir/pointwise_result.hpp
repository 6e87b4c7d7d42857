// The meaning of each pointwise operation on single numbers.
#pragma once

#include <type_traits>

#include "kiln/ir/scalar.hpp"

namespace kiln::KILN_DETAIL {

/// NumPy's floor division and remainder, in the precision of `T`.
template <class T>
constexpr T float_floor_division(T a, T b, bool want_remainder) {
    auto rest = static_cast<T>(__builtin_fmod(a, b));
    if (b == 0) return want_remainder ? rest : a / b;
    T quotient = (a - rest) / b;
    if (rest != 0 && (b < 0) != (rest < 0)) rest += b, quotient -= 1;
    if (want_remainder) return rest != 0 ? rest : static_cast<T>(__builtin_copysign(0, b));
    if (quotient == 0) return static_cast<T>(__builtin_copysign(0, a / b));
    const auto whole = static_cast<T>(__builtin_floor(quotient));
    return quotient - whole > T{0.5} ? whole + 1 : whole;
}

/// `x` with the exponent of 1.
template <class T>
constexpr T with_unit_exponent(T x) {
    return decode<T>((encode(x) & ~infinity_word) | word_of(1.0));
}

template <class T>
constexpr word float_result(ir::opcode code, T a, T b, T c) {
    using enum ir::opcode;
    const auto wide = [](long double x) { return encode(static_cast<T>(x)); };
    switch (code) {
        case add: return encode<T>(a + b);
        case subtract: return encode<T>(a - b);
        case multiply: return encode<T>(a * b);
        case divide: return encode<T>(a / b);
        case fma:
            if constexpr (std::is_same_v<T, float>)
                return encode(__builtin_fmaf(a, b, c));
            else
                return encode(__builtin_fma(a, b, c));
        case floor_divide: return encode(float_floor_division(a, b, false));
        case remainder: return encode(float_floor_division(a, b, true));
        case negate: return encode(a) ^ INT64_MIN;
        case abs: return magnitude_of(encode(a));
        case sign: return encode<T>(a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a);
        case minimum: return encode(is_nan_word(encode(a)) || a < b ? a : b);
        case maximum: return encode(is_nan_word(encode(a)) || a > b ? a : b);
        case equal: return encode(a == b);
        case not_equal: return encode(a != b);
        case less: return encode(a < b);
        case less_equal: return encode(a <= b);
        case isnan: return encode(is_nan_word(encode(a)));
        case isinf: return encode(magnitude_of(encode(a)) == infinity_word);
        case multiply_significands: return encode<T>(with_unit_exponent(a) * with_unit_exponent(b));
        case times_power_of_two:
            return wide(__builtin_ldexpl(a, static_cast<int>(float_to_integer(encode(b), element::i32))));
        case rsqrt: return wide(1 / __builtin_sqrtl(a));
        // glibc's powl takes -2^63 for an odd number.
        case pow: return wide(__builtin_powl(b == T{-0x1p63} ? __builtin_fabsl(a) : a, b));
        case atan2: return wide(__builtin_atan2l(a, b));
        case hypot: return wide(__builtin_hypotl(a, b));
#define KILN_ROW(name, operands, cost) \
    case name:                         \
        return (name) == sqrt ? encode(static_cast<T>(__builtin_sqrt(a))) : wide(__builtin_##name##l(a));
            KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
        default: return round_word(code, encode(a));
    }
}

/// One element of a pointwise operation whose first operand is a `from` and whose result is a `to`.
constexpr word pointwise_result(ir::opcode code, element from, element to, word a, word b, word c) {
    if (code == ir::opcode::where) return a != 0 ? b : c;
    if (code == ir::opcode::cast || code == ir::opcode::saturate) return convert(code, a, from, to);
    if (from == element::f32) return float_result(code, decode<float>(a), decode<float>(b), decode<float>(c));
    if (from == element::f64) return float_result(code, real_of(a), real_of(b), real_of(c));
    return integer_result(code, from, a, b);
}

}  // namespace kiln::KILN_DETAIL
