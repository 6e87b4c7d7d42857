#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "kiln/tensor/shape.hpp"
#include "kiln/window/box.hpp"
#include "kiln/window/operand.hpp"
#include "kiln/window/window.hpp"

namespace kiln {

/// A window and a cursor for each operand, as a std::tuple, that visit the same elements in the same order in
/// fewer, longer loops. Where every operand's strides allow, an axis moves its points to the axis inside it
/// and keeps a count of 1. The new window counts from 0, so a body's `at` is no longer a position.
template <detail::is_window Window, class... Operands>
KILN_ABI constexpr auto merge_axes(const Window& w, Operands&&... operands) {
    static_assert(((detail::viewable<Operands> || std::is_lvalue_reference_v<Operands> ||
                    detail::lasting_range<Operands> || detail::names_cursor<std::remove_cvref_t<Operands>>) &&
                   ...),
                  "kiln::merge_axes: a cursor would outlive a temporary operand");
    static_assert(detail::accepts_operands<Window, Operands...>());
    using access = detail::cursor_access;
    const bool is_empty = w.size() == 0;
    const auto merge = [&](const auto&... cursors) {
        auto counts = w.counts();
        for (int outer = w.rank() - 2, inner = w.rank() - 1; outer >= 0 && !is_empty; --outer) {
            if (counts[outer] == 1) continue;
            if ((detail::can_merge(access::stepper_of(cursors).steps[outer],
                                   access::stepper_of(cursors).steps[inner], counts[inner]) &&
                 ...)) {
                counts[inner] *= std::exchange(counts[outer], 1);
            } else {
                inner = outer;
            }
        }
        return std::make_tuple(kiln::window_of(detail::dynamic_shape<Window::rank()>::from_array(counts)),
                               access::restarted(cursors, counts)...);
    };
    return merge(detail::cursor_for(operands, w)...);
}

}  // namespace kiln
