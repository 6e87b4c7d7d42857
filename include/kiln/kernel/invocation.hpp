// The typed side of a call: it reads the arguments and makes the results. The rest is in launch/overlap.hpp.
#pragma once

#include <array>
#include <tuple>

#include "kiln/kernel/compile.hpp"
#include "kiln/launch/overlap.hpp"

namespace kiln::KILN_DETAIL {

/// A program for one instruction set. Those for the others differ only in their stages' loops.
struct executable {
    const program_view& program;
    const program_code& code;
};

template <class... Args>
constexpr std::array<index, max_rank * sizeof...(Args)> integers_of(const Args&... given) {
    std::array<index, max_rank * sizeof...(Args)> integers{};
    int k = 0;
    (read_integers(given, integers.data() + max_rank * k++), ...);
    return integers;
}

template <class Program>
inline constexpr driver_parts parts_of_program = parts_for(Program::view);

/// A call's fixed-size state.
template <class Program>
class invocation {
public:
    static constexpr int arguments = Program::lists.arguments;
    static constexpr int results = Program::lists.results;

    /// Checks the sizes. It reads no memory but that of numbers.
    template <class... Args>
    constexpr explicit invocation(const program_view& p, const Args&... given)
        : call(p, integers_of(given...).data(), known, arrays.tables(), parts_of_program<Program>) {}
    invocation(const invocation&) = delete;
    invocation& operator=(const invocation&) = delete;
    constexpr ~invocation() = default;

    template <class... Args>
    void read_arguments(const Args&... given) {
        memory* m = arrays.memories;
        (read_memory(as_array(given), *m++), ...);
    }

    template <class... Outputs>
    void read_outputs(const Outputs&... outputs) {
        int i = 0;
        ((read_memory(outputs, output(i)), call.check_output(i, outputs.shape().to_array()), ++i), ...);
        call.redirect_overlapping_results();
    }

    /// Gives each result the least used donated argument that it can be written over, or none. `donated` has
    /// a flag for each argument.
    std::array<int, results> choose_donors(std::array<bool, arguments> donated) {
        std::array<int, results> donors{};
        for (int i = 0; i < results; ++i) {
            donors[i] = call.choose_donor(i, donated.data());
            // One tensor may have been passed twice.
            for (int k = 0; k < arguments && donors[i] != none; ++k)
                if (arrays.memories[k].data == output(i).data) donated[k] = false;
        }
        return donors;
    }

    memory& output(int result) { return arrays.memories[Program::view.output_buffer(result)]; }

    index known[Program::lists.sizes.size() + 1];
    workspace_arrays<Program::lists.buffers.size(), Program::lists.sweeps.size()> arrays;
    program_call call;
};

/// Stops at the first output that is wrong, so that there is one error.
template <class Program, int Result, class Output, class... Others>
constexpr bool can_hold() {
    using wanted = result_of<Program, Result>;
    constexpr bool is_writable = !std::is_const_v<typename Output::element_type>;
    constexpr bool has_element = element_of<typename Output::value_type> == wanted::traced_type.element;
    constexpr bool has_rank = Output::rank() == wanted::traced_type.rank;
    constexpr bool has_shape =
        std::is_constructible_v<typename Output::shape_type, typename wanted::shape_type>;
    static_assert(is_writable, "kiln: into: the output is const");
    static_assert(!is_writable || has_element,
                  "kiln: into: the output's element type is not the result's; cast or saturate in the body");
    static_assert(!is_writable || !has_element || has_rank,
                  "kiln: into: the output's rank is not the result's");
    static_assert(!is_writable || !has_element || !has_rank || has_shape,
                  "kiln: into: a constant extent of the output's shape is not the result's");
    constexpr bool fits = is_writable && has_element && has_shape;
    if constexpr (fits && sizeof...(Others) > 0) return can_hold<Program, Result + 1, Others...>();
    return fits;
}

template <class Program, class... Outputs>
constexpr bool can_hold_all() {
    constexpr bool has_count = sizeof...(Outputs) == Program::lists.results;
    static_assert(has_count, "kiln: into: give one output for each result");
    if constexpr (has_count) return can_hold<Program, 0, Outputs...>();
    return false;
}

/// The options and the outputs are copies, so that a caller that takes the short way need not build them.
template <class Program, class... Outputs, class... Args>
[[gnu::noinline]] void run_into(const executable& chosen, const call_options options,
                                const std::tuple<Outputs...> outputs, const Args&... given) {
    invocation<Program> state(chosen.program, given...);
    state.read_arguments(given...);
    std::apply([&](const auto&... each) { state.read_outputs(each...); }, outputs);
    state.call.run(chosen.code, options);
}

template <class Program, int Result>
auto adopt_result(const program_call& call, storage& bytes) {
    using result = result_of<Program, Result>;
    std::array<index, result::traced_type.rank> extents{};
    call.shape_of(Program::view.output_buffer(Result), extents.data());
    return adopt<typename result::type>(std::move(bytes), result::shape_type::from_array(extents));
}

/// Donors keep their storage until the call has succeeded, so an error loses nothing.
template <class Program, bool AsTuple, class... Args>
auto run_to_new_tensors(const executable& chosen, const call_options& options, Args&&... given) {
    invocation<Program> state(chosen.program, given...);
    state.read_arguments(given...);
    const auto donors = state.choose_donors({is_donated<Args>...});
    storage bytes[state.results];
    for (int i = 0; i < state.results; ++i) {
        if (donors[i] != none) continue;
        bytes[i] =
            storage(lay_out_densely(state.call.sizes(), Program::view.output_buffer(i), state.output(i)));
        state.output(i).data = bytes[i].data();
    }
    state.call.run(chosen.code, options);

    int k = 0;
    const auto give = [&]<class Arg>(Arg&& argument) {
        if constexpr (is_donated<Arg>)
            for (int i = 0; i < state.results; ++i)
                if (donors[i] == k)
                    bytes[i] = take_storage(
                        std::forward<Arg>(argument));  // NOLINT(bugprone-use-after-move): one result at most
        ++k;
    };
    (give(std::forward<Args>(given)), ...);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
        if constexpr (AsTuple)
            return std::tuple<typename result_of<Program, I>::type...>(
                adopt_result<Program, I>(state.call, bytes[I])...);
        else
            return adopt_result<Program, 0>(state.call, bytes[0]);
    }(std::make_integer_sequence<int, Program::lists.results>{});
}

}  // namespace kiln::KILN_DETAIL
