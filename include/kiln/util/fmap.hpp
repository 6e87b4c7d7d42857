#pragma once

#include <array>
#include <boost/hana/tuple.hpp>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/util/entries.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Containers whose length is part of the type: how to read an element, and the same kind with new elements.
template <class Container>
struct fixed_container {};

struct read_by_get {
    template <std::size_t I, class Container>
    static constexpr decltype(auto) at(Container&& container) {
        return std::get<I>(std::forward<Container>(container));
    }
};

template <class... T>
struct fixed_container<std::tuple<T...>> : read_by_get {
    using positions = std::index_sequence_for<T...>;
    template <class... U>
    using of = std::tuple<U...>;
};

template <class A, class B>
struct fixed_container<std::pair<A, B>> : read_by_get {
    using positions = std::make_index_sequence<2>;
    template <class... U>
    using of =
        std::pair<std::tuple_element_t<0, std::tuple<U...>>, std::tuple_element_t<1, std::tuple<U...>>>;
};

template <class... T>
struct fixed_container<boost::hana::tuple<T...>> {
    using positions = std::index_sequence_for<T...>;
    template <class... U>
    using of = boost::hana::tuple<U...>;

    template <std::size_t I, class Container>
    static constexpr decltype(auto) at(Container&& container) {
        return boost::hana::at_c<I>(std::forward<Container>(container));
    }
};

template <class T>
concept tuple_kind = requires { typename fixed_container<T>::positions; };

template <class T>
inline constexpr bool owns_elements = false;
template <class T, class Allocator>
inline constexpr bool owns_elements<std::vector<T, Allocator>> = true;
template <class T, std::size_t N>
inline constexpr bool owns_elements<std::array<T, N>> = true;

/// An element is moved only out of an expiring owner: an expiring span still refers to someone else's.
template <class Range, class Element>
constexpr decltype(auto) pass_element(Element&& element) {
    if constexpr (owns_elements<Range>)
        return static_cast<std::remove_reference_t<Element>&&>(element);
    else
        return static_cast<Element&&>(element);
}

template <class Range, class F>
using mapped_element = std::decay_t<decltype(std::declval<F&>()(
    pass_element<Range>(*std::begin(std::declval<std::remove_reference_t<Range>&>()))))>;

// The braces in the next two functions fix the order of the calls, first element to last.
template <class Tuple, class F, std::size_t... I>
constexpr auto map_tuple(Tuple&& tuple, F& f, std::index_sequence<I...>) {
    using kind = fixed_container<std::remove_cvref_t<Tuple>>;
    using result =
        typename kind::template of<std::decay_t<decltype(f(kind::template at<I>(std::declval<Tuple>())))>...>;
    // NOLINTNEXTLINE(bugprone-use-after-move): each takes another element
    return result{f(kind::template at<I>(std::forward<Tuple>(tuple)))...};
}

template <class Array, class F, std::size_t... I>
constexpr auto map_array(Array&& array, F& f, std::index_sequence<I...>) {
    return std::array<mapped_element<Array, F>, sizeof...(I)>{{f(pass_element<Array>(array[I]))...}};
}

}  // namespace KILN_DETAIL

/// Calls `f` on each element, in order, and collects the results in the same kind of container: a std:: or
/// Hana tuple, a pair, or an array. A shape or a span of fixed length gives an array, and any other range a
/// vector. The elements of an expiring container are passed as rvalues.
template <class Container, class F>
KILN_ABI constexpr auto fmap(Container&& container, F&& f) {
    using plain = std::remove_cvref_t<Container>;
    if constexpr (detail::tuple_kind<plain>) {
        return detail::map_tuple(std::forward<Container>(container), f,
                                 typename detail::fixed_container<plain>::positions{});
    } else if constexpr (detail::has_to_array<plain>) {
        return kiln::fmap(container.to_array(), f);
    } else if constexpr (!detail::iterable<Container>) {
        static_assert(detail::iterable<Container>, "fmap: needs a range or a tuple");
    } else if constexpr (constexpr index length = detail::static_length<plain>();
                         length >= 0 && requires { container[0]; }) {
        using element = detail::mapped_element<Container, F>;
        if constexpr (length > 16 && std::is_trivial_v<element> && std::is_move_assignable_v<element>) {
            std::array<element, length> results;  // a loop, so that a long array is not unrolled
            for (std::size_t i = 0; i < results.size(); ++i)
                results[i] = f(detail::pass_element<Container>(container[i]));
            return results;
        } else {
            return detail::map_array(std::forward<Container>(container), f,
                                     std::make_index_sequence<length>{});
        }
    } else {
        std::vector<detail::mapped_element<Container, F>> results;
        if constexpr (requires { container.size(); })
            results.reserve(static_cast<std::size_t>(container.size()));
        for (auto&& element : container)
            results.push_back(f(detail::pass_element<Container>(std::forward<decltype(element)>(element))));
        return results;
    }
}

}  // namespace kiln
