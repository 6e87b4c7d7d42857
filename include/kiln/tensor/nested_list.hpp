#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"
#include "kiln/util/opaque.hpp"

namespace kiln::KILN_DETAIL {

/// Braces nested `Depth` deep around elements of type `T`.
template <class T, int Depth>
struct nested_list {
    using inner = nested_list<T, Depth - 1>;
    using type = std::initializer_list<typename inner::type>;

    /// The extents that the first item at each depth shows.
    static std::array<index, Depth> extents(type items) {
        std::array<index, Depth> result{static_cast<index>(items.size())};
        if constexpr (Depth > 1) {
            if (items.size() == 0) return result;
            int axis = 1;
            for (const index extent : inner::extents(*items.begin())) result[axis++] = extent;
        }
        return result;
    }

    /// Copies the elements to `out` in row-major order and returns their end. Fails if the lists are ragged.
    static T* flatten(type items, const index* extents, T* out) {
        if (static_cast<index>(items.size()) != *extents) {
            fail("tensor: ragged braces: a list of ", items.size(), " beside a list of ", *extents);
        }
        const auto* const first = with_unknown_contents(items.begin());
        for (std::size_t i = 0; i < items.size(); ++i) out = inner::flatten(first[i], extents + 1, out);
        return out;
    }
};

template <class T>
struct nested_list<T, 0> {
    using type = T;

    static std::array<index, 0> extents(T) { return {}; }
    static T* flatten(T item, const index*, T* out) {
        *out = item;
        return out + 1;
    }
};

}  // namespace kiln::KILN_DETAIL
