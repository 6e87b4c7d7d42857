#pragma once

// Hana declares a constant's operators, as in `-1_c` or `n * 3_c`, but only these headers define them.
#include <boost/hana/div.hpp>
#include <boost/hana/equal.hpp>
#include <boost/hana/greater.hpp>
#include <boost/hana/greater_equal.hpp>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/less.hpp>
#include <boost/hana/less_equal.hpp>
#include <boost/hana/mod.hpp>
#include <boost/hana/mult.hpp>
#include <boost/hana/negate.hpp>
#include <boost/hana/not_equal.hpp>
#include <type_traits>

#include "kiln/util/index.hpp"

namespace kiln {

namespace literals {
/// `3_c`: a number known at compile time.
using boost::hana::literals::operator""_c;
}  // namespace literals

namespace KILN_DETAIL {

/// Stands for a run-time entry in a table of constants.
inline constexpr index dynamic = -__PTRDIFF_MAX__ - 1;

/// The one type that every spelling of the constant `N` becomes.
template <index N>
using constant_entry = boost::hana::integral_constant<index, N>;

/// Hana's or the standard's integral constant.
template <class E>
concept constant_integer = std::is_empty_v<E> && std::is_integral_v<decltype(E::value)>;

/// An integer, known at run time or at compile time. Enumerators count; floats and bools do not.
template <class E>
concept integer_like = constant_integer<E> || (std::is_integral_v<E> && !std::is_same_v<E, bool>) ||
                       (std::is_enum_v<E> && std::is_convertible_v<E, index>);

template <class E>
inline constexpr index constant_of = dynamic;
template <constant_integer E>
inline constexpr index constant_of<E> = static_cast<index>(E::value);

/// `constant_entry<N>`, or `index` if `N` is `dynamic`.
template <index N>
using entry_for = std::conditional_t<N == dynamic, index, constant_entry<N>>;

template <class E>
using entry_of = entry_for<constant_of<E>>;

/// A parameter that takes any integer. In a braced list, signed, unsigned and constant ones may mix.
struct any_integer {
    template <integer_like E>
    constexpr any_integer(E n) : value(static_cast<index>(n)) {}
    constexpr operator index() const { return value; }

    index value;
};

}  // namespace KILN_DETAIL
}  // namespace kiln
