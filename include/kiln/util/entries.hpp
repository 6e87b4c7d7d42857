// One way to read a list of numbers, whether it is a range or, like a shape, only converts to an array.
#pragma once

#include <array>
#include <type_traits>

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

template <class T>
concept has_to_array = requires(const T& list) { list.to_array(); };

template <class T>
concept iterable = requires(T& range) { std::begin(range) != std::end(range); };

template <class List>
constexpr decltype(auto) entries_of(List& list) {
    if constexpr (has_to_array<List>)
        return list.to_array();
    else
        return (list);
}

template <class Range>
constexpr index length_of(Range& range) {
    if constexpr (requires { std::end(range) - std::begin(range); }) {
        return static_cast<index>(std::end(range) - std::begin(range));
    } else {
        index length = 0;
        for (auto at = std::begin(range); at != std::end(range); ++at) ++length;
        return length;
    }
}

/// The number of entries where the type shows it, and otherwise -1.
template <class List>
constexpr index static_length() {
    if constexpr (has_to_array<List>)
        return static_cast<index>(List::rank());
    else if constexpr (std::is_bounded_array_v<List>)
        return std::extent_v<List>;
    else if constexpr (requires { std::tuple_size<List>::value; })
        return std::tuple_size_v<List>;
    else if constexpr (requires { std::integral_constant<std::size_t, List::extent>{}; })
        return static_cast<index>(List::extent);  // std::dynamic_extent converts to -1
    else
        return -1;
}

}  // namespace kiln::KILN_DETAIL
