#pragma once

#include <cstdint>
#include <type_traits>

#include "kiln/tensor/half.hpp"

namespace kiln {

/// An element type as data, for the IR and for messages.
enum class element : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16, bf16 };

namespace KILN_DETAIL {
template <class T>
concept half_type = std::is_same_v<std::remove_cv_t<T>, f16> || std::is_same_v<std::remove_cv_t<T>, bf16>;
}  // namespace KILN_DETAIL

/// A C++ type that a view or tensor may hold.
template <class T>
concept element_type =
    (std::is_arithmetic_v<T> && !std::is_same_v<std::remove_cv_t<T>, long double>) || detail::half_type<T>;

namespace KILN_DETAIL {

/// Only a body's values have these: floats that are made from integers, whose use settles their precision.
/// Where two meet, the later one wins.
inline constexpr element open_short{13};   // f32 as a result, since its integers are short
inline constexpr element open_single{14};  // f32 as a result, since its weak float is a `float`
inline constexpr element open_double{15};

constexpr bool is_float(element e) { return e >= element::f32; }
constexpr bool is_half(element e) { return e == element::f16 || e == element::bf16; }
constexpr bool is_open(element e) { return e >= open_short; }
constexpr bool is_signed_integer(element e) { return e >= element::i8 && e <= element::i64; }
constexpr bool is_unsigned_integer(element e) { return e >= element::u8 && e <= element::u64; }
constexpr bool is_integer(element e) { return e >= element::i8 && e <= element::u64; }

inline constexpr int element_count = 13;
inline constexpr int element_bytes[element_count] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 2, 2};
inline constexpr const char* element_names[element_count] = {"bool", "i8",  "i16", "i32", "i64", "u8",  "u16",
                                                             "u32",  "u64", "f32", "f64", "f16", "bf16"};

/// The type of a result.
constexpr element returned_as(element e) {
    return e < open_short ? e : e == open_double ? element::f64 : element::f32;
}
/// The type that operations are recorded in.
constexpr element computed_as(element e) {
    return e < element::f16 ? e : e < open_short ? element::f32 : element::f64;
}

[[gnu::always_inline]] constexpr int bytes_of(element e) {
    return e < open_short ? element_bytes[static_cast<int>(e)] : 8;
}
constexpr const char* name_of(element e) { return element_names[static_cast<int>(returned_as(e))]; }
constexpr half_format format_of(element e) { return {e == element::f16 ? 10 : 7}; }

constexpr element integer_element(int bytes, bool is_signed) {
    const int step = bytes == 1 ? 0 : bytes == 2 ? 1 : bytes == 4 ? 2 : 3;
    return static_cast<element>(static_cast<int>(is_signed ? element::i8 : element::u8) + step);
}

template <element E>
constexpr auto zero_of() {
    if constexpr (E == element::boolean) return false;
    if constexpr (E == element::i8) return std::int8_t{};
    if constexpr (E == element::i16) return std::int16_t{};
    if constexpr (E == element::i32) return std::int32_t{};
    if constexpr (E == element::i64) return std::int64_t{};
    if constexpr (E == element::u8) return std::uint8_t{};
    if constexpr (E == element::u16) return std::uint16_t{};
    if constexpr (E == element::u32) return std::uint32_t{};
    if constexpr (E == element::u64) return std::uint64_t{};
    if constexpr (E == element::f32) return 0.0F;
    if constexpr (E == element::f64) return 0.0;
    if constexpr (E == element::f16) return f16{};
    if constexpr (E == element::bf16) return bf16{};
}

/// The C++ type of an element.
template <element E>
using type_of = decltype(zero_of<E>());

}  // namespace KILN_DETAIL

template <element_type T>
inline constexpr element element_of =
    std::is_same_v<std::remove_cv_t<T>, bool>   ? element::boolean
    : std::is_same_v<std::remove_cv_t<T>, f16>  ? element::f16
    : std::is_same_v<std::remove_cv_t<T>, bf16> ? element::bf16
    : std::is_floating_point_v<T>               ? (sizeof(T) == 4 ? element::f32 : element::f64)
                                                : detail::integer_element(sizeof(T), std::is_signed_v<T>);

}  // namespace kiln
