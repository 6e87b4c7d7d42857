// Named scalars: `kiln::arg<"gain">(3.0f)` at a call reaches every `kiln::param<"gain">` below it.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "kiln/ops/value.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <std::size_t Size>
struct fixed_name {
    static_assert(Size > 1, "kiln: the name of an arg or a param is empty");

    constexpr fixed_name(const char (&text)[Size]) {
        for (std::size_t i = 0; i < Size; ++i) chars[i] = text[i];
    }

    char chars[Size] = {};
};

template <fixed_name Name, class T>
struct named_argument {
    static constexpr std::string_view name{Name.chars, sizeof(Name.chars) - 1};
    T value;
};

template <class T>
inline constexpr bool names_an_argument = false;
template <fixed_name Name, class T>
inline constexpr bool names_an_argument<named_argument<Name, T>> = true;

template <class T>
concept is_named_argument = names_an_argument<std::remove_cvref_t<T>>;

template <class T>
concept is_body_type = std::is_base_of_v<operators::found_by_lookup, std::remove_cvref_t<T>>;

/// Whether an argument shows that its call is made inside a body.
template <class T>
concept is_traced =
    is_body_type<T> || (is_named_argument<T> && is_body_type<decltype(std::remove_cvref_t<T>::value)>);

}  // namespace KILN_DETAIL

/// A parameter of a body that is bound by name. It is a value of rank 0.
template <detail::fixed_name Name>
class param : public value {
public:
    static constexpr std::string_view name{Name.chars, sizeof(Name.chars) - 1};

    constexpr param(const value& bound) : value(bound) {}
};

template <detail::fixed_name Name, class T>
constexpr detail::named_argument<Name, T> arg(T x) {
    return {x};
}

}  // namespace kiln
