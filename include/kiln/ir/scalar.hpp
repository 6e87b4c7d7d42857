// One element as 64 bits: an integer extended by its sign, a float as the bits of a double. Floats are
// classified by their bits, because a constant expression may not compute with an infinity or a NaN.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kiln/ir/opcode.hpp"
#include "kiln/tensor/element.hpp"

namespace kiln::KILN_DETAIL {

using word = std::int64_t;
using unsigned_word = std::uint64_t;

inline constexpr word infinity_word = 0x7FF0000000000000;

constexpr word word_of(double x) { return __builtin_bit_cast(word, x); }
constexpr double real_of(word w) { return __builtin_bit_cast(double, w); }
constexpr word magnitude_of(word w) { return w & INT64_MAX; }
constexpr bool is_nan_word(word w) { return magnitude_of(w) > infinity_word; }

template <element_type T>
constexpr word encode(T x) {
    if constexpr (is_float(element_of<T>))
        return word_of(static_cast<double>(x));
    else
        return static_cast<word>(x);
}

template <element_type T>
constexpr T decode(word w) {
    if constexpr (is_float(element_of<T>))
        return static_cast<T>(real_of(w));
    else
        return static_cast<T>(w);
}

constexpr word lowest_of(element e) { return is_signed_integer(e) ? INT64_MIN >> (64 - 8 * bytes_of(e)) : 0; }

constexpr unsigned_word highest_of(element e) {
    return e == element::boolean ? 1 : UINT64_MAX >> (64 - 8 * bytes_of(e) + (is_signed_integer(e) ? 1 : 0));
}

constexpr word wrap_to(element e, unsigned_word bits) {
    const int spare = 64 - 8 * bytes_of(e);
    if (e == element::boolean) return static_cast<word>(bits & 1);
    return is_signed_integer(e) ? static_cast<word>(bits << spare) >> spare
                                : static_cast<word>(bits << spare >> spare);
}

/// Rounds a double to the precision of `e`.
constexpr word round_to(element e, word w) {
    if (e == element::f64 || magnitude_of(w) >= infinity_word) return w;
    if (is_half(e)) return e == element::f16 ? encode(decode<f16>(w)) : encode(decode<bf16>(w));
    if (magnitude_of(w) >= word_of(0x1.ffffffp127)) return (w & INT64_MIN) | infinity_word;
    if (magnitude_of(w) > word_of(0x1.fffffep127)) return (w & INT64_MIN) | word_of(0x1.fffffep127);
    return word_of(static_cast<double>(static_cast<float>(real_of(w))));
}

/// floor, ceil, trunc, or round with halves to even.
constexpr word round_word(ir::opcode how, word w) {
    if (magnitude_of(w) >= word_of(0x1p52)) return w;
    const double magnitude = real_of(magnitude_of(w));
    auto whole = static_cast<word>(magnitude);
    const double rest = magnitude - static_cast<double>(whole);
    const bool away = how == ir::opcode::round
                          ? rest > 0.5 || (rest == 0.5 && whole % 2 == 1)
                          : rest > 0 && how == (w < 0 ? ir::opcode::floor : ir::opcode::ceil);
    if (away) ++whole;
    return word_of(static_cast<double>(whole)) | (w & INT64_MIN);
}

constexpr word float_to_integer(word w, element to) {
    if (is_nan_word(w)) return 0;
    if (w < 0) {
        const bool below = magnitude_of(w) >= magnitude_of(word_of(static_cast<double>(lowest_of(to))));
        return below ? lowest_of(to) : static_cast<word>(real_of(w));
    }
    const bool above = w >= word_of(static_cast<double>(highest_of(to)));
    return static_cast<word>(above ? highest_of(to) : static_cast<unsigned_word>(real_of(w)));
}

/// `cast` or `saturate`.
constexpr word convert(ir::opcode how, word w, element from, element to) {
    if (to == element::boolean) return (is_float(from) ? magnitude_of(w) : w) != 0 ? 1 : 0;
    if (is_float(from)) {
        if (is_float(to)) return round_to(to, w);
        return float_to_integer(how == ir::opcode::saturate ? round_word(ir::opcode::round, w) : w, to);
    }
    const auto bits = static_cast<unsigned_word>(w);
    const bool negative = w < 0 && from != element::u64;
    if (to == element::f32) return encode(negative ? static_cast<float>(w) : static_cast<float>(bits));
    if (to == element::f64) return encode(negative ? static_cast<double>(w) : static_cast<double>(bits));
    if (is_half(to)) return round_to(to, word_of(negative ? sticky_double(w) : sticky_double(bits)));
    if (how == ir::opcode::cast) return wrap_to(to, bits);
    if (negative) return w < lowest_of(to) ? lowest_of(to) : w;
    return static_cast<word>(bits > highest_of(to) ? highest_of(to) : bits);
}

constexpr word floor_quotient(word a, word b) {
    if (b == 0) return 0;
    if (b == -1) return static_cast<word>(0 - static_cast<unsigned_word>(a));
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

constexpr word floor_remainder(word a, word b) {
    if (b == 0 || b == -1) return 0;
    return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}

/// A negative exponent gives the power's whole part.
constexpr unsigned_word integer_power(word base, word exponent, bool is_signed) {
    if (is_signed && exponent < 0 && base != 1 && base != -1) return 0;
    unsigned_word result = 1;
    auto square = static_cast<unsigned_word>(base);
    for (auto rest = static_cast<unsigned_word>(exponent); rest != 0; rest >>= 1, square *= square)
        if ((rest & 1) != 0) result *= square;
    return result;
}

/// A pointwise operation on integers or bools of type `e`.
constexpr word integer_result(ir::opcode code, element e, word a, word b) {
    using enum ir::opcode;
    const auto x = static_cast<unsigned_word>(a);
    const auto y = static_cast<unsigned_word>(b);
    const bool is_signed = is_signed_integer(e);
    const bool below = is_signed ? a < b : x < y;
    const bool shifted_out = y >= 8U * bytes_of(e);
    switch (code) {
        case add: return wrap_to(e, x + y);
        case subtract: return wrap_to(e, x - y);
        case multiply: return wrap_to(e, x * y);
        case floor_divide: return wrap_to(e, is_signed ? floor_quotient(a, b) : y == 0 ? 0 : x / y);
        case remainder: return wrap_to(e, is_signed ? floor_remainder(a, b) : y == 0 ? 0 : x % y);
        case pow: return wrap_to(e, integer_power(a, b, is_signed));
        case negate: return wrap_to(e, 0 - x);
        case abs: return wrap_to(e, is_signed && a < 0 ? 0 - x : x);
        case sign: return is_signed && a < 0 ? -1 : a != 0 ? 1 : 0;
        case minimum: return below ? a : b;
        case maximum: return below ? b : a;
        case bit_and: return a & b;
        case bit_or: return a | b;
        case bit_xor: return a ^ b;
        case bit_not: return wrap_to(e, ~x);
        case shift_left: return shifted_out ? 0 : wrap_to(e, x << y);
        case shift_right:
            return is_signed ? a >> (shifted_out ? 63 : b) : wrap_to(e, shifted_out ? 0 : x >> y);
        case bitwise_count: return __builtin_popcountll(x << (64 - 8 * bytes_of(e)));
        case multiply_low_halves: {
            const unsigned_word half = UINT64_MAX >> (64 - 4 * bytes_of(e));
            return wrap_to(e, (x & half) * (y & half));
        }
        case equal: return a == b ? 1 : 0;
        case not_equal: return a != b ? 1 : 0;
        case less: return below ? 1 : 0;
        case less_equal: return below || a == b ? 1 : 0;
        default: return 0;
    }
}

/// The pointwise operation that a reduction repeats.
constexpr ir::opcode step_of(ir::opcode reduction) {
    using enum ir::opcode;
    if (reduction == prod_significands) return multiply_significands;
    return reduction == sum ? add : reduction == prod ? multiply : reduction == amax ? maximum : minimum;
}

/// What a reduction of nothing gives.
constexpr word identity_of(ir::opcode reduction, element e) {
    if (reduction == ir::opcode::sum) return 0;
    if (multiplies_terms(reduction)) return is_float(e) ? word_of(1.0) : 1;
    if (reduction == ir::opcode::amax) return is_float(e) ? infinity_word | INT64_MIN : lowest_of(e);
    return is_float(e) ? infinity_word : static_cast<word>(highest_of(e));
}

/// An element as it lies in memory.
constexpr std::uint64_t bytes_in_memory(element e, word w) {
    if (is_half(e)) return format_of(e).narrow(static_cast<std::uint64_t>(w));
    if (e != element::f32) return static_cast<std::uint64_t>(w) & UINT64_MAX >> (64 - 8 * bytes_of(e));
    const std::uint64_t sign = w < 0 ? 0x80000000 : 0;
    if (magnitude_of(w) >= infinity_word) return sign | (is_nan_word(w) ? 0x7FC00000 : 0x7F800000);
    return __builtin_bit_cast(std::uint32_t, decode<float>(w));
}

}  // namespace kiln::KILN_DETAIL
