#pragma once

#include <span>
#include <type_traits>

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Like NumPy, print only the ends of each long axis once there are this many elements.
inline constexpr index most_printed = 1000;
inline constexpr index printed_at_each_end = 3;

template <class Stream, class T>
void print_axes(Stream& out, const T* data, index offset, std::span<const index> extents,
                std::span<const index> steps, int depth, bool abridge) {
    if (extents.empty()) {
        if constexpr (std::is_same_v<T, bool>) {
            out << (data[offset] ? "true" : "false");
        } else {
            out << +data[offset];  // the plus makes a byte a number, not a character
        }
        return;
    }
    out << '[';
    for (index i = 0; i < extents[0]; ++i) {
        if (i > 0) {
            out << (extents.size() == 1 ? ", " : ",\n ");
            for (int column = 0; extents.size() > 1 && column < depth; ++column) out << ' ';
        }
        if (abridge && i == printed_at_each_end && extents[0] > 2 * printed_at_each_end) {
            out << "...";
            i = extents[0] - printed_at_each_end - 1;
        } else {
            print_axes(out, data, offset + i * steps[0], extents.subspan(1), steps.subspan(1), depth + 1,
                       abridge);
        }
    }
    out << ']';
}

/// Prints a view or a tensor in nested brackets, one row a line.
template <class Stream, class View>
Stream& print_elements(Stream& out, const View& v) {
    if (v.size() == 0) {
        out << "[]";
    } else {
        print_axes(out, v.data(), 0, v.shape().to_array(), v.strides().to_array(), 0,
                   v.size() > most_printed);
    }
    return out;
}

}  // namespace kiln::KILN_DETAIL
