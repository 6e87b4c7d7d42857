#pragma once

#include "kiln/exec/executor.hpp"
#include "kiln/window/nest.hpp"
#include "kiln/window/operand.hpp"
#include "kiln/window/parallel.hpp"
#include "kiln/window/window.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Gives a body one element of each operand.
template <class Body>
struct element_loop {
    Body& body;

    template <class At, class... Steppers>
    [[gnu::always_inline]] constexpr void operator()(const At& at, const Steppers&... operands) const {
        body(at, operands.data[operands.offset]...);
    }
};

}  // namespace KILN_DETAIL

/// Calls `body(at, elements...)` at each point of `w`, in row-major order. `at` is a std::array of the
/// point's indices. An operand is a view, a tensor or a contiguous range, which is read at `at`, or a cursor,
/// which follows its own window. All checks come before the first call.
template <detail::is_window Window, class Body, class... Operands>
[[gnu::always_inline]] constexpr void window_loop(const Window& w, Body&& body, Operands&&... operands) {
    if constexpr (detail::accepts_operands<Window, Operands...>()) {
        const detail::loop_nest nest(w);
        nest.template run<Window::rank()>(detail::element_loop<Body>{body},
                                          detail::stepper_for(operands, w)...);
    }
}

/// The same on an executor, whose workers share one `body`. An axis along which a writable operand broadcasts
/// is never split, so a sum into such an operand has no race and keeps its order.
template <executor Executor, detail::is_window Window, class Body, class... Operands>
KILN_ABI void window_loop(Executor&& workers, grain least, const Window& w, Body&& body,
                          Operands&&... operands) {
    // By value: the compiler then knows that no store of the body can change the bounds.
    const auto run_part = [&body](auto nest, auto... steppers) {
        nest.template run<Window::rank()>(detail::element_loop<Body>{body}, steppers...);
    };
    if constexpr (detail::accepts_operands<Window, Operands...>()) {
        detail::share_out(workers, least, w, run_part, detail::stepper_for(operands, w)...);
    }
}

template <executor Executor, detail::is_window Window, class Body, class... Operands>
KILN_ABI void window_loop(Executor&& workers, const Window& w, Body&& body, Operands&&... operands) {
    kiln::window_loop(workers, grain{}, w, body, operands...);
}

}  // namespace kiln
