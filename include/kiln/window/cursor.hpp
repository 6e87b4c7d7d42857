#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "kiln/tensor/shape.hpp"
#include "kiln/tensor/view.hpp"
#include "kiln/util/error.hpp"
#include "kiln/window/window.hpp"

namespace kiln {

/// The distance in bytes between the rows of an image, or more generally along the outermost axis.
struct byte_pitch {
    index bytes;
};

namespace KILN_DETAIL {

/// `a + b * times`. It wraps, because an offset that is never used may lie far outside the operand.
[[gnu::always_inline]] constexpr index stepped(index a, index b, index times = 1) {
    using bits = std::size_t;
    return static_cast<index>(static_cast<bits>(a) + static_cast<bits>(b) * static_cast<bits>(times));
}

constexpr index constant_product(index a, index b) {
    return a == 0 || b == 0 ? 0 : a == dynamic || b == dynamic ? dynamic : stepped(0, a, b);
}

/// What one step of a window moves an operand by, on each axis. Constant where both factors are.
template <class... Strides, class... Ranges>
auto steps_through(strides<Strides...>, window<Ranges...>)
    -> strides<entry_for<constant_product(constant_of<Strides>, constant_of<typename Ranges::step_type>)>...>;

template <class Source, class Window>
using steps_of =
    decltype(detail::steps_through(std::declval<Source&>().strides(), std::declval<const Window&>()));

template <class Source>
using whole_window = decltype(kiln::window_of(std::declval<Source&>()));

template <class T, class Shape>
constexpr auto pitched_view(T* data, Shape extents, byte_pitch pitch) {
    static_assert(Shape::rank() > 0, "kiln::cursor: a pitch needs an axis");
    constexpr index bytes_each = sizeof(T);
    if (pitch.bytes % bytes_each != 0) {
        fail("cursor: a pitch of ", pitch.bytes, " bytes misaligns elements of ", bytes_each, " bytes");
    }
    const auto with_pitch = [&]<class Outer, class... Inner>(strides<Outer, Inner...> packed) {
        auto steps = packed.to_array();
        steps[0] = pitch.bytes / bytes_each;
        return strides<index, Inner...>::from_array(steps);
    };
    return view(data, extents, with_pitch(view(data, extents).strides()));
}

template <class T, class Shape>
using pitched = decltype(detail::pitched_view(std::declval<T*>(), Shape{}, byte_pitch{}));

/// What a loop carries for an operand. It steps an offset, since a pointer may not leave its array.
template <class T, class Steps>
struct stepper {
    using element_type = T;

    T* data;
    index offset;
    [[no_unique_address]] Steps steps;

    template <int Axis>
    [[gnu::always_inline]] constexpr index step() const {
        return steps.to_array()[Axis];
    }
};

struct cursor_access;

}  // namespace KILN_DETAIL

/// A position in an operand that moves by the steps of a window. In `window_loop` it is an operand with a
/// window of its own, where a step of 0 broadcasts.
template <class T, class Steps>
class cursor {
    using numbers = std::array<index, Steps::rank()>;

public:
    /// At the first point of `w`. A window that leaves the operand is an error.
    template <detail::viewable Source, detail::is_window Window>
    [[gnu::always_inline]] constexpr cursor(Source&& source, const Window& w)
        : cursor(view(source), w, std::make_index_sequence<Window::rank()>{}) {}

    /// Over the whole operand.
    template <detail::viewable Source>
    KILN_ABI constexpr explicit cursor(Source&& source) : cursor(source, kiln::window_of(source)) {}

    /// Over memory that is dense but for the pitch of its outermost axis.
    template <class... Es, detail::is_window Window>
    KILN_ABI constexpr cursor(T* data, shape<Es...> extents, byte_pitch pitch, const Window& w)
        : cursor(detail::pitched_view(data, extents, pitch), w) {}
    template <class... Es>
    KILN_ABI constexpr cursor(T* data, shape<Es...> extents, byte_pitch pitch)
        : cursor(data, extents, pitch, kiln::window_of(extents)) {}

    KILN_ABI static constexpr int rank() { return Steps::rank(); }

    /// Takes `steps` steps of the window along an axis. The cursor may leave the window, and come back.
    KILN_ABI constexpr void advance(index axis, index steps = 1) {
        const int a = detail::checked_axis("cursor", axis, rank());
        state_.offset = detail::stepped(state_.offset, state_.steps[a], steps);
        taken_[a] = detail::stepped(taken_[a], steps);
    }

    /// Goes back to the window's start on one axis.
    KILN_ABI constexpr void reset(index axis) {
        advance(axis, detail::stepped(0, taken_[detail::checked_axis("cursor", axis, rank())], -1));
    }

    /// These two need the cursor to be inside the operand, which is not checked.
    KILN_ABI constexpr T* pointer() const { return state_.data + state_.offset; }
    KILN_ABI constexpr T& operator*() const { return *pointer(); }

    /// The distance from the operand's `data()`.
    KILN_ABI constexpr index byte_offset() const { return detail::stepped(0, state_.offset, sizeof(T)); }

private:
    friend detail::cursor_access;

    /// The count of an axis that broadcasts.
    static constexpr index endless = __PTRDIFF_MAX__;

    template <class View, class Window, std::size_t... Axes>
    [[gnu::always_inline]] constexpr cursor(const View& operand, const Window& w,
                                            std::index_sequence<Axes...>)
        : state_{operand.data(), 0, {}} {
        [[maybe_unused]] const auto axes = w.axes();
        [[maybe_unused]] const auto distance = operand.strides().to_array();
        if constexpr (sizeof...(Axes) > 0) {
            if (!w.fits(operand.shape())) detail::fail_outside(axes, operand.shape().to_array());
        }
        ((state_.offset = detail::stepped(state_.offset, distance[Axes], axes[Axes].start())), ...);
        state_.steps = Steps::from_array({detail::stepped(0, distance[Axes], axes[Axes].step())...});
        counts_ = {(axes[Axes].step() == 0 ? endless : axes[Axes].size())...};
    }

    detail::stepper<T, Steps> state_;
    numbers taken_{};
    numbers counts_{};
};

template <detail::viewable Source, detail::is_window Window>
cursor(Source&&, const Window&) -> cursor<detail::pointee_of<Source>, detail::steps_of<Source, Window>>;
template <detail::viewable Source>
cursor(Source&&)
    -> cursor<detail::pointee_of<Source>, detail::steps_of<Source, detail::whole_window<Source>>>;
template <class T, class... Es, detail::is_window Window>
cursor(T*, shape<Es...>, byte_pitch, const Window&)
    -> cursor<T, detail::steps_of<detail::pitched<T, shape<Es...>>, Window>>;
template <class T, class... Es>
cursor(T*, shape<Es...>, byte_pitch)
    -> cursor<T, detail::steps_of<detail::pitched<T, shape<Es...>>, detail::whole_window<shape<Es...>>>>;

}  // namespace kiln
