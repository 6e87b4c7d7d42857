// Parameters that take a braced list, in which kinds may mix, or a range such as a std::array.
#pragma once

#include <concepts>
#include <initializer_list>

#include "kiln/ops/value.hpp"
#include "kiln/tensor/shape.hpp"

namespace kiln::KILN_DETAIL {

template <class T>
class argument_list : public list<T> {
public:
    constexpr argument_list() = default;
    constexpr argument_list(std::initializer_list<T> items) : list<T>(items) {}
    template <class Range>
        requires requires(const Range& r) {
            { *r.begin() } -> std::convertible_to<T>;
        }
    constexpr argument_list(const Range& range) {
        for (const auto& item : range) this->push_back(item);
    }
    template <std::convertible_to<T> Item, std::size_t Count>
    constexpr argument_list(const Item (&items)[Count]) {
        for (const Item& item : items) this->push_back(item);
    }
    template <class... Extents>
        requires std::same_as<T, size>
    constexpr argument_list(const shape<Extents...>& extents) : argument_list(extents.to_array()) {}
};

using value_list = argument_list<value>;
using size_list = argument_list<size>;

/// One integer, or several.
class integer_list : public list<index> {
public:
    constexpr integer_list() = default;
    template <integer_like E>
    constexpr integer_list(E n) {
        push_back(static_cast<index>(n));
    }
    constexpr integer_list(std::initializer_list<any_integer> items) {
        for (const any_integer item : items) push_back(item.value);
    }
    template <class Range>
        requires requires(const Range& r) { any_integer(*r.begin()); }
    constexpr integer_list(const Range& range) {
        for (const auto& item : range) push_back(static_cast<index>(item));
    }
};

}  // namespace kiln::KILN_DETAIL
