// The nested loops themselves: one for each axis, generated at compile time.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "kiln/window/cursor.hpp"
#include "kiln/window/window.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr index longest_unrolled_range = 8;
inline constexpr index most_unrolled_copies = 64;

/// For each axis, its count if it is unrolled, and otherwise `dynamic`. Inner axes get the budget first.
template <std::size_t Rank>
constexpr std::array<index, Rank> choose_unrolled(std::array<index, Rank> counts) {
    index copies = 1;
    for (std::size_t axis = Rank; axis-- > 0;) {
        const index count = counts[axis];
        if (count > 0 && count <= longest_unrolled_range && copies * count <= most_unrolled_copies) {
            copies *= count;
        } else {
            counts[axis] = dynamic;
        }
    }
    return counts;
}

/// The loops over a window, or over a part of one.
template <class... Ranges>
struct loop_nest {
    static constexpr int rank = sizeof...(Ranges);
    using numbers = std::array<index, sizeof...(Ranges)>;
    static constexpr numbers unrolled = choose_unrolled(numbers{constant_count<Ranges>...});

    numbers starts;
    numbers counts;
    strides<typename Ranges::step_type...> steps;

    [[gnu::always_inline]] constexpr explicit loop_nest(const window<Ranges...>& w)
        : loop_nest(w.axes(), w.counts(), std::index_sequence_for<Ranges...>{}) {}

    /// Loops over the first `Depth` axes, and calls `leaf(at, operands...)` inside them.
    template <int Depth, class Leaf, class... Steppers>
    [[gnu::always_inline]] constexpr void run(const Leaf& leaf, Steppers... operands) const {
        // Without this, an empty inner axis would still run the outer loops.
        if (is_empty(std::index_sequence_for<Ranges...>{})) return;
        run_axis<0, Depth>(starts, leaf, operands...);
    }

private:
    template <std::size_t... Axes>
    [[gnu::always_inline]] constexpr loop_nest(
        [[maybe_unused]] const std::array<range<>, sizeof...(Axes)>& axes, const numbers& points,
        std::index_sequence<Axes...>)
        : starts{axes[Axes].start()...},
          counts(points),
          steps(decltype(steps)::from_array({axes[Axes].step()...})) {}

    template <std::size_t... Axes>
    [[gnu::always_inline]] constexpr bool is_empty(std::index_sequence<Axes...>) const {
        return ((counts[Axes] == 0) || ...);
    }

    // Positions go by value, so each level has its own, and none has to be rewound.
    template <int Axis, int Depth, class Leaf, class... Steppers>
    [[gnu::always_inline]] constexpr void run_axis(numbers at, const Leaf& leaf, Steppers... operands) const {
        if constexpr (Axis == Depth) {
            leaf(static_cast<const numbers&>(at), operands...);
        } else if constexpr (unrolled[Axis] != dynamic) {
            repeat<Axis, Depth>(std::make_index_sequence<unrolled[Axis]>{}, at, leaf, operands...);
        } else {
            for (index i = 0, count = counts[Axis]; i < count; ++i) visit<Axis, Depth>(at, leaf, operands...);
        }
    }

    template <int Axis, int Depth, std::size_t... Copies, class Leaf, class... Steppers>
    [[gnu::always_inline]] constexpr void repeat(std::index_sequence<Copies...>, numbers& at,
                                                 const Leaf& leaf, Steppers&... operands) const {
        ((static_cast<void>(Copies), visit<Axis, Depth>(at, leaf, operands...)), ...);
    }

    template <int Axis, int Depth, class Leaf, class... Steppers>
    [[gnu::always_inline]] constexpr void visit(numbers& at, const Leaf& leaf, Steppers&... operands) const {
        run_axis<Axis + 1, Depth>(at, leaf, operands...);
        at[Axis] = stepped(at[Axis], steps.to_array()[Axis]);
        ((operands.offset = stepped(operands.offset, operands.template step<Axis>())), ...);
    }
};

}  // namespace kiln::KILN_DETAIL
