#pragma once

#include <span>
#include <tuple>

#include "kiln/emit/compiled.hpp"
#include "kiln/kernel/flat_call.hpp"
#include "kiln/kernel/plan.hpp"
#include "kiln/simd/dispatch.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// What a call that does not compile gives, so that its one error is not followed by others.
struct no_result {
    template <class T>
    operator T() const;
};

/// Whether the call compiles. It asserts nothing, since clang would then evaluate neither branch of an
/// `if constexpr` on it, and instantiate both.
template <class Body, class... Args>
constexpr bool is_valid_call() {
    if constexpr ((is_argument<Args> && ...) && kernel_body<Body>)
        return outcome<simplified_for<Body, Args...>>.error.empty();
    return false;
}

/// Gives the one error of a call that is not valid.
template <class Body, class... Args>
constexpr no_result refuse_call() {
    constexpr bool are_arguments = (is_argument<Args> && ...);
    static_assert(
        are_arguments,
        "kiln: an argument is a view, a tensor, a number, a contiguous range or a kiln::arg of a number");
    if constexpr (are_arguments && kernel_body<Body>)
        static_cast<void>(typename diagnosis<simplified_for<Body, Args...>>::type{});
    return {};
}

template <class T>
constexpr auto as_output(T&& x) {
    static_assert(is_view<T> || (is_argument<T> && !is_spec<T> &&
                                 (std::is_lvalue_reference_v<T> || is_element_range<T>)),
                  "kiln: into: an output is a view, or an lvalue tensor, range or number");
    return view(as_array(x));
}

template <class Program>
executable best_executable() {
    return with_best_isa([]<class Isa>(Isa) {
        using chosen = typename Program::template for_isa<Isa>;
        return executable{chosen::view, compiled<chosen>::code};
    });
}

/// A kernel with the options of a call. Each option gives a new one.
template <class Body, class... Outputs>
class configured_kernel {
public:
    constexpr configured_kernel() = default;
    constexpr configured_kernel(const call_options& options, const std::tuple<Outputs...>& outputs)
        : options_(options), outputs_(outputs) {}

    /// Shares the work among the executor's threads. The executor must outlive the call.
    template <executor Executor>
    constexpr configured_kernel on(Executor& workers) const {
        return {{workers, options_.workspace, options_.has_workspace}, outputs_};
    }

    /// Takes intermediate values from `workspace`, which `plan` gives the size of.
    constexpr configured_kernel with(std::span<std::byte> workspace) const {
        return {{options_.workers, workspace, true}, outputs_};
    }

    /// Writes the results to the caller's memory, which may overlap the arguments in any way.
    template <class... Targets>
    constexpr auto into(Targets&&... targets) const {
        static_assert(sizeof...(Outputs) == 0 && sizeof...(Targets) > 0,
                      "kiln: give all the outputs in one `into`");
        return configured_kernel<Body, decltype(as_output(std::forward<Targets>(targets)))...>(
            options_, {as_output(std::forward<Targets>(targets))...});
    }

    template <class... Args>
    constexpr auto operator()(Args&&... arguments) const {
        static_assert(!(is_spec<Args> || ...), "kiln: a spec has no data; pass it to `plan`");
        if constexpr ((is_traced<Args> || ...)) {
            static_assert(sizeof...(Outputs) == 0, "kiln: a call inside a body takes no `into`");
            return trace_call<Body>(arguments...);
        } else if constexpr ((is_spec<Args> || ...) || !is_valid_call<Body, Args...>()) {
            return refuse_call<Body, Args...>();
        } else if constexpr (sizeof...(Outputs) == 0) {
            using program = program_for<Body, Args...>;
            return run_to_new_tensors<program, returns_tuple<Body>>(best_executable<program>(), options_,
                                                                    std::forward<Args>(arguments)...);
        } else if constexpr (can_hold_all<program_for<Body, Args...>, Outputs...>()) {
            using program = program_for<Body, Args...>;
            const executable chosen = best_executable<program>();
            if constexpr (is_flat(program::lists))
                if (try_flat_call<program>(chosen, outputs_, arguments...)) return;
            invocation<program> state(chosen.program, arguments...);
            state.read_arguments(arguments...);
            std::apply([&](const auto&... outputs) { state.read_outputs(outputs...); }, outputs_);
            state.call.run(chosen.code, options_);
        }
    }

    /// What the call would do. Specs may stand for tensors, and then it is a constant expression.
    template <class... Args>
    constexpr auto plan(Args&&... arguments) const {
        if constexpr (!is_valid_call<Body, Args...>()) {
            return refuse_call<Body, Args...>();
        } else {
            using program = program_for<Body, Args...>;
            if constexpr (sizeof...(Outputs) > 0) can_hold_all<program, Outputs...>();
            return call_plan<program>(options_, outputs_, std::forward<Args>(arguments)...);
        }
    }

private:
    call_options options_;
    std::tuple<Outputs...> outputs_;
};

}  // namespace KILN_DETAIL

/// Maths on whole tensors, compiled for each set of argument types that it is called with.
template <class Body>
class kernel : public detail::configured_kernel<Body> {
    static_assert(std::is_empty_v<Body>,
                  "kiln: a kernel's body cannot capture; pass a number as an argument or a kiln::arg");
    static_assert(
        !std::is_empty_v<Body> || detail::kernel_body<Body>,
        "kiln: a body's parameters are kiln::value (at least one), kiln::size or kiln::param, never auto");

public:
    constexpr explicit kernel(const Body&) {}
};

}  // namespace kiln
