#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kiln/exec/executor.hpp"
#include "kiln/simd/float_mode.hpp"
#include "kiln/simd/simd.hpp"
#include "kiln/window/nest.hpp"
#include "kiln/window/operand.hpp"
#include "kiln/window/parallel.hpp"
#include "kiln/window/vector_steps.hpp"
#include "kiln/window/window.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// An operand along the innermost axis, read and written `Lanes` points at a time. Lanes past `count` read as
/// 0 and are not written.
template <int Lanes, class T>
struct vector_row {
    using scalar = std::remove_const_t<T>;
    using vector = simd::vec<scalar, Lanes>;

    T* first;
    index step;

    KILN_INLINE vector load(index i, index count) const {
        if (step == 1) {
            return count == Lanes ? simd::load<vector>(first + i)
                                  : simd::load_first<vector>(first + i, count);
        }
        if (step == 0 && count == Lanes) return simd::splat<vector>(*first);
        scalar lanes[Lanes] = {};
        for (index lane = 0; lane < count; ++lane) lanes[lane] = first[(i + lane) * step];
        return simd::load<vector>(lanes);
    }

    template <class Result>
    KILN_INLINE void store(index i, index count, const Result& v) const {
        static_assert(!std::is_const_v<T>, "kiln::vector_loop: an output is const");
        static_assert(std::is_same_v<Result, vector>,
                      "kiln::vector_loop: the body must return a vector of the output's element type");
        if constexpr (std::is_same_v<Result, vector> && !std::is_const_v<T>) write(i, count, v);
    }

    KILN_INLINE void write(index i, index count, const vector& v) const {
        if (step != 1) {
            for (index lane = 0; lane < count; ++lane) first[(i + lane) * step] = v[lane];
        } else if (count == Lanes) {
            simd::store(first + i, v);
        } else {
            simd::store_first(first + i, v, count);
        }
    }
};

/// Runs a body along one row. The first `Outputs` operands take its results, and the rest give its arguments.
template <int Lanes, std::size_t Outputs, class Body>
struct vector_rows {
    Body& body;
    index count;
    index step;

    template <class At, class... Steppers>
    KILN_INLINE void operator()(const At& start, const Steppers&... operands) const {
        constexpr int last = std::tuple_size_v<At> - 1;
        const std::tuple rows{vector_row<Lanes, typename Steppers::element_type>{
            operands.data + operands.offset, operands.template step<last>()}...};
        const auto visit = [&](index i, index lanes) KILN_INLINE_LAMBDA {
            At at = start;
            at[last] += i * step;
            apply(at, rows, i, lanes, std::make_index_sequence<Outputs>{},
                  std::make_index_sequence<sizeof...(Steppers) - Outputs>{});
        };
        detail::for_each_vector<Lanes>(count, [&](index i) KILN_INLINE_LAMBDA { visit(i, Lanes); }, visit);
    }

    template <class At, class Rows, std::size_t... Out, std::size_t... In>
    KILN_INLINE void apply(const At& at, const Rows& rows, index i, index lanes, std::index_sequence<Out...>,
                           std::index_sequence<In...>) const {
        if constexpr (Outputs == 0) {
            body(at, std::get<In>(rows).load(i, lanes)...);
        } else if constexpr (const auto result = body(at, std::get<Outputs + In>(rows).load(i, lanes)...);
                             Outputs == 1) {
            std::get<0>(rows).store(i, lanes, result);
        } else {
            static_assert(std::tuple_size_v<decltype(result)> == Outputs,
                          "kiln::vector_loop: the body must return one vector for each output");
            (std::get<Out>(rows).store(i, lanes, std::get<Out>(result)), ...);
        }
    }
};

template <int Lanes, std::size_t Outputs>
struct vector_nest {
    template <class Body, class Nest, class... Steppers>
    KILN_INLINE static void run(Body* body, Nest nest, Steppers... operands) {
        constexpr int last = Nest::rank - 1;
        constexpr std::size_t element_sizes = (1 | ... | sizeof(typename Steppers::element_type));
        constexpr int widest = element_sizes >= 8 ? 8 : element_sizes >= 4 ? 4 : element_sizes >= 2 ? 2 : 1;
        constexpr int lanes = Lanes > 0 ? Lanes : simd::native::bytes / widest;
        nest.template run<last>(vector_rows<lanes, Outputs, Body>{*body, nest.counts[last], nest.steps[last]},
                                operands...);
    }
};

template <class T>
inline constexpr bool names_std_tuple = false;
template <class... Ts>
inline constexpr bool names_std_tuple<std::tuple<Ts...>> = true;

template <int Lanes, class Window, class Body, class Outputs, class... Inputs>
void run_vector_loop(executor_ref workers, grain least, const Window& w, Body& body, Outputs& outputs,
                     Inputs&... inputs) {
    static_assert(Window::rank() > 0, "kiln::vector_loop: the window needs an axis");
    // The spare lanes of a tail would trap, and the maths functions rely on rounding to nearest.
    const float_mode_guard mode;
    // An input is never written, so it does not restrict the choice of an axis to split.
    const auto read_only = []<class T, class Steps>(const stepper<T, Steps>& input) {
        return stepper<const T, Steps>{input.data, input.offset, input.steps};
    };
    const auto run = [&]<class... Out>(Out&... out) {
        if constexpr (accepts_operands<Window, Out..., Inputs...>()) {
            if (w.count(-1) > 1 && ((detail::stepper_for(out, w).steps[-1] == 0) || ...) && w.size() > 0) {
                fail("vector_loop: an output broadcasts along the innermost axis");
            }
            const auto run_part = [&body](const auto& nest, const auto&... steppers) {
                detail::enter<simd::native, vector_nest<Lanes, sizeof...(out)>>(&body, nest, steppers...);
            };
            detail::share_out(workers, least, w, run_part, detail::stepper_for(out, w)...,
                              read_only(detail::stepper_for(inputs, w))...);
        }
    };
    if constexpr (names_std_tuple<std::remove_const_t<Outputs>>) {
        std::apply(run, outputs);
    } else {
        run(outputs);
    }
}

}  // namespace KILN_DETAIL

/// Like `window_loop`, a vector of points of the innermost axis at a time: `out = body(at, inputs...)`, where
/// `at` is the first lane's point. A row's tail runs the same body, with zeros in the spare lanes.
///
/// For several outputs, or none, pass `std::tie(a, b)` or `std::tie()`, and return a std::tuple, or nothing.
/// By default, a vector of the widest element fills a register.
template <int Lanes = 0, detail::is_window Window, class Body, class Output, class... Inputs>
KILN_ABI void vector_loop(const Window& w, Body&& body, Output&& out, Inputs&&... inputs) {
    detail::run_vector_loop<Lanes>({}, grain{}, w, body, out, inputs...);
}

template <int Lanes = 0, executor Executor, detail::is_window Window, class Body, class Output,
          class... Inputs>
KILN_ABI void vector_loop(Executor&& workers, grain least, const Window& w, Body&& body, Output&& out,
                          Inputs&&... inputs) {
    detail::run_vector_loop<Lanes>(workers, least, w, body, out, inputs...);
}

template <int Lanes = 0, executor Executor, detail::is_window Window, class Body, class Output,
          class... Inputs>
KILN_ABI void vector_loop(Executor&& workers, const Window& w, Body&& body, Output&& out,
                          Inputs&&... inputs) {
    detail::run_vector_loop<Lanes>(workers, grain{}, w, body, out, inputs...);
}

}  // namespace kiln
