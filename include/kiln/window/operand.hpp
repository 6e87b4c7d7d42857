// From what a user passes as an operand to what a loop steps.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "kiln/tensor/foreign_range.hpp"
#include "kiln/tensor/view.hpp"
#include "kiln/util/error.hpp"
#include "kiln/window/cursor.hpp"
#include "kiln/window/window.hpp"

namespace kiln::KILN_DETAIL {

template <class T>
inline constexpr bool names_cursor = false;
template <class T, class Steps>
inline constexpr bool names_cursor<cursor<T, Steps>> = true;

struct cursor_access {
    template <class Cursor>
    static constexpr auto stepper_of(const Cursor& c) {
        return c.state_;
    }

    /// Fails unless `c` can visit `counts` points on each axis from where it is.
    template <class Cursor, std::size_t... Axes>
    [[gnu::always_inline]] static constexpr void require_points(
        const Cursor& c, const std::array<index, sizeof...(Axes)>& counts, std::index_sequence<Axes...>) {
        if (((counts[Axes] == 0) || ...)) return;
        if (((c.counts_[Axes] != Cursor::endless &&
              (c.taken_[Axes] < 0 || counts[Axes] > c.counts_[Axes] - c.taken_[Axes])) ||
             ...)) {
            using numbers = std::array<index, sizeof...(Axes)>;
            fail("window: a loop of ", counts, " points leaves a cursor's window of ",
                 numbers{(c.counts_[Axes] == Cursor::endless ? counts[Axes] : c.counts_[Axes])...},
                 " points, starting at point ", c.taken_);
        }
    }

    /// The cursor with its position as the start of a window of `counts` points.
    template <class Cursor, class Counts>
    static constexpr Cursor restarted(Cursor c, const Counts& counts) {
        c.taken_ = {};
        c.counts_ = counts;
        return c;
    }
};

template <class Range>
using view_of_range =
    decltype(view(std::data(std::declval<Range&>()), shape(std::size(std::declval<Range&>()))));

/// The rank of an operand, or -1 for a type that is not one.
template <class Operand>
constexpr int operand_rank() {
    if constexpr (names_cursor<std::remove_cvref_t<Operand>> || is_view<Operand> || is_tensor<Operand>) {
        return std::remove_cvref_t<Operand>::rank();
    } else if constexpr (contiguous_range<Operand>) {
        if constexpr (requires { typename view_of_range<Operand>; })
            return view_of_range<Operand>::rank();
        else
            return -1;
    } else {
        return -1;
    }
}

/// Callers skip their work if this is false, so that one mistake gives one error.
template <class Window, class... Operands>
constexpr bool accepts_operands() {
    constexpr bool known = ((operand_rank<Operands>() >= 0) && ...);
    constexpr bool ranks_agree = ((operand_rank<Operands>() == Window::rank()) && ...);
    static_assert(known, "kiln::window: an operand is a view, a tensor, a cursor or a contiguous range");
    static_assert(!known || ranks_agree, "kiln::window: an operand differs in rank");
    return ranks_agree;
}

/// A checked cursor for a view, a tensor, a contiguous range or a cursor, in a loop over `w`.
template <class Operand, class Window>
[[gnu::always_inline]] constexpr auto cursor_for(Operand& operand, const Window& w) {
    if constexpr (names_cursor<std::remove_const_t<Operand>>) {
        cursor_access::require_points(operand, w.counts(), std::make_index_sequence<Window::rank()>{});
        return operand;
    } else if constexpr (is_view<Operand> || is_tensor<Operand>) {
        return cursor(operand, w);
    } else {
        const view line(std::data(operand), shape(std::size(operand)));
        return detail::cursor_for(line, w);
    }
}

template <class Operand, class Window>
[[gnu::always_inline]] constexpr auto stepper_for(Operand& operand, const Window& w) {
    return cursor_access::stepper_of(detail::cursor_for(operand, w));
}

}  // namespace kiln::KILN_DETAIL
