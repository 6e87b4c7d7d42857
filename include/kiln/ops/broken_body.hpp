// Tells a lambda that failed to compile from one whose parameters are `auto`. Neither has a signature, but
// only the second needs an error from kiln.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "kiln/ops/body.hpp"

namespace kiln::KILN_DETAIL {

template <std::size_t>
struct any_argument {
    template <class T>
    operator T() const;
};

template <std::size_t I>
struct other_parameter {
    any_argument<I> argument;
};

/// `Body`'s call operator, and a rival that any call of `any_argument`s suits equally well.
template <class Body, std::size_t... I>
struct with_rival : Body {
    using Body::operator();
    void operator()(other_parameter<I>...) const;
};

/// g++ keeps a broken operator among the overloads, where it makes a call ambiguous. A template does not,
/// since nothing is deduced from braces.
template <class Body, std::size_t... I>
constexpr bool ties_with_rival(std::index_sequence<I...>) {
    return !requires(with_rival<Body, I...> body) { body({any_argument<I>{}}...); };
}

template <class Body, std::size_t... Count>
constexpr bool has_plain_parameters(std::index_sequence<Count...>) {
    return (ties_with_rival<Body>(std::make_index_sequence<Count + 1>{}) || ...);
}

/// clang drops a broken operator, which leaves the rival alone.
template <class Body>
concept has_lost_operator = requires { &with_rival<Body>::operator(); };

/// A closure is neither an aggregate nor final. One with over 32 parameters passes for a template.
template <class Body>
concept is_broken_lambda =
    std::is_class_v<Body> && !std::is_aggregate_v<Body> && !std::is_final_v<Body> && !has_signature<Body> &&
    (has_lost_operator<Body> || has_plain_parameters<Body>(std::make_index_sequence<32>{}));

}  // namespace kiln::KILN_DETAIL
