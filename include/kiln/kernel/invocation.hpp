// The typed side of a call: it reads the arguments and makes the results. The rest is in launch/ and cpu/.
#pragma once

#include <array>
#include <tuple>

#include "kiln/cpu/nest/compiled.hpp"
#include "kiln/cpu/nest/usual_call.hpp"
#include "kiln/kernel/compile.hpp"
#include "kiln/launch/next_sweep.hpp"
#include "kiln/simd/dispatch.hpp"
#include "kiln/tensor/storage.hpp"

namespace kiln::KILN_DETAIL {

struct call_options {
    executor_ref workers;
    std::span<std::byte> workspace;
    bool has_workspace = false;
};

template <class... Args>
[[gnu::always_inline]] constexpr std::array<index, max_rank * sizeof...(Args)> integers_of(
    const Args&... given) {
    std::array<index, max_rank * sizeof...(Args)> integers{};
    int k = 0;
    (read_integers(given, integers.data() + max_rank * k++), ...);
    return integers;
}

/// Returns whether the arguments' extents are modest. The masks that show this to the optimiser change
/// nothing then, and let it drop the tests for signs and overflow from all that follows.
template <class Program, class... Args>
[[gnu::always_inline]] inline bool bound_extents(index* integers) {
    constexpr index limit = lesser_of(static_cast<index>(Program::view.modest_extent), index{1} << 28);
    constexpr int ranks[] = {array_for<Args>::shape_type::rank()..., 0};
    index bits = 0;
    for_each_below<sizeof...(Args)>(sizeof...(Args), [&](int k) KILN_FOLDED {
#pragma GCC unroll 8
        for (index* n = integers + max_rank * k; n != integers + max_rank * k + ranks[k]; ++n)
            bits |= *n, *n &= limit - 1;
    });
    return bits < limit;
}

template <class Program, class... Args>
[[gnu::always_inline]] inline void read_arguments(launch<Program>& call, const Args&... given) {
    memory* m = call.memories;
    (read_memory(as_array(given), *m++), ...);
}

/// Calls `f(result, extents)` for each.
template <class Program, class... Outputs, class F>
[[gnu::always_inline]] inline void read_outputs(launch<Program>& call, const std::tuple<Outputs...>& outputs,
                                                const F& f) {
    [&]<int... I>(std::integer_sequence<int, I...>) KILN_FOLDED {
        ((read_memory(std::get<I>(outputs), call.output(I)), f(I, std::get<I>(outputs).shape().to_array())),
         ...);
    }(std::make_integer_sequence<int, sizeof...(Outputs)>{});
}

template <class Program, class... Outputs>
[[gnu::always_inline]] inline void check_outputs(launch<Program>& call,
                                                 const std::tuple<Outputs...>& outputs) {
    read_outputs(call, outputs, [&](int result, std::span<const index> extents) KILN_FOLDED {
        call.check_shape(result, extents);
    });
    call.find_overlap();
}

template <class Program>
[[gnu::always_inline]] inline const program_code& code_of() {
    return *with_best_isa([]<class Isa>(Isa) { return &compiled<Program, Isa>::tables::code; });
}

/// Gives each result the least used donated argument that it can be written over, or none. `donated` has a
/// flag for each argument.
template <class Program>
[[gnu::noinline]] std::array<int, Program::room.results> choose_donors(
    launch<Program>& call, std::array<bool, Program::room.arguments> donated) {
    std::array<int, Program::room.results> donors{};
    for (int i = 0; i < Program::room.results; ++i) {
        donors[i] = call.choose_donor(i, donated.data());
        // One tensor may have been passed twice.
        for (int k = 0; k < Program::room.arguments && donors[i] != none; ++k)
            if (call.memories[k].data == call.output(i).data) donated[k] = false;
    }
    return donors;
}

template <class Program, int Sweep>
KILN_LAYER inline void run_numbered_sweep(const launch<Program>& call, frame& f, std::byte* workspace) {
    run_sweep(call, f, workspace, Sweep, [](const frame& own, const sweep_layout& layout) KILN_LAYER {
        sweep_nest<Program, Sweep>::run(own, layout);
    });
}

/// `workspace` starts a line.
template <class Program, int... Sweep>
KILN_LAYER inline void run_sweeps(launch<Program>& call, executor_ref workers, int threads,
                                  std::byte* workspace, index stack_room,
                                  std::integer_sequence<int, Sweep...>) {
    call.bind(workspace);
    frame f{call.at(), code_of<Program>(), call.layout.offsets,   workers,
            threads,   stack_room,         expected_traffic(call)};
    if constexpr (Program::view.loops.empty()) {
        (void)each_of{(run_numbered_sweep<Program, Sweep>(call, f, workspace), char{})...};
    } else {
        for (int i = next_sweep(call, none); i < Program::room.sweeps;)
            (void)each_of{(i == Sweep ? run_numbered_sweep<Program, Sweep>(call, f, workspace),
                           void(i = next_sweep(call, Sweep)) : void(), char{})...};
    }
    copy_stand_ins(call);
}

/// Finds memory for the workspace, and runs the sweeps. The launch has its arguments and outputs.
template <class Program>
[[gnu::always_inline]] inline void run_launch(launch<Program>& call, const call_options& options) {
    constexpr index room = copies_of<Program>.stack_room();
    const int threads = options.workers.concurrency();
    const auto bytes = static_cast<index>(call.lay_out(threads));
    std::byte* workspace = options.workspace.data();
    plain_storage heap;
    index on_stack = 0;
    if (options.has_workspace)
        call.check_workspace(options.workspace, bytes);
    else if (bytes > room - least_stack_room)
        heap = plain_storage(bytes), workspace = heap.data();
    else if (bytes > 0)
        workspace = static_cast<std::byte*>(__builtin_alloca(on_stack = bytes));
    if (bytes == 0) workspace = no_elements;
    run_sweeps(call, options.workers, threads, aligned_start(workspace), room - on_stack,
               std::make_integer_sequence<int, Program::room.sweeps>{});
}

/// Returns false, having done nothing, unless the call is a usual one. The launch has its arguments and
/// outputs.
template <class Program>
KILN_LAYER inline bool run_usual_launch(launch<Program>& call, const call_options& options) {
    const std::size_t bytes = call.lay_out_small();
    constexpr bool multiplies = copies_of<Program>.multiplies;
    if (is_rare(options.workers.is_given() || bytes >= least_packed_bytes + line_bytes)) return false;
    // A given workspace has to be right, though the stack is quicker.
    if (options.has_workspace &&
        (multiplies || options.workspace.size() < bytes || !call.is_clear_of(options.workspace, bytes)))
        return false;
    if constexpr (needs_workspace(Program::view)) {
        alignas(line_bytes) std::byte workspace[least_packed_bytes];
        return usual_call<Program>::run(call, code_of<Program>(), workspace);
    } else {
        return usual_call<Program>::run(call, code_of<Program>(), no_elements);
    }
}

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
    static_assert(has_count || sizeof...(Outputs) == 0, "kiln: into: give one output for each result");
    if constexpr (has_count) return can_hold<Program, 0, Outputs...>();
    return sizeof...(Outputs) == 0;
}

template <class Program, class... Outputs, class... Args>
KILN_EXACT_LAUNCHER bool run_usual_call(const call_options& options, const std::tuple<Outputs...>& outputs,
                                        const Args&... given) {
    auto integers = integers_of(given...);
    if (is_rare(!bound_extents<Program, Args...>(integers.data()))) return false;
    launch<Program> call(integers.data());
    if (is_rare(!call.has_modest_sizes())) return false;
    read_arguments(call, given...);
    bool fit = true;
    read_outputs(call, outputs, [&](int result, std::span<const index> extents) KILN_FOLDED {
        fit = fit && call.has_shape(result, extents);
    });
    return is_usual(fit && call.has_plain_outputs()) && run_usual_launch(call, options);
}

template <class Program, class... Outputs, class... Args>
KILN_LAUNCHER void run_any_call(const call_options& options, const std::tuple<Outputs...>& outputs,
                                const Args&... given) {
    launch<Program> call(integers_of(given...).data());
    call.check_sizes();
    read_arguments(call, given...);
    check_outputs(call, outputs);
    run_launch(call, options);
}

template <class Program, class... Outputs, class... Args>
[[gnu::always_inline]] inline void run_into(const call_options& options,
                                            const std::tuple<Outputs...>& outputs, const Args&... given) {
    if constexpr (has_usual_calls<Program>)
        if (is_usual(run_usual_call<Program>(options, outputs, given...))) return;
    run_any_call<Program>(options, outputs, given...);
}

template <class Program, int Result>
auto adopt_result(size_values size, storage& bytes) {
    using result = result_of<Program, Result>;
    std::array<index, result::traced_type.rank> extents{};
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        extents[axis] = size(result::traced_type.extents[axis]);
    return adopt<typename result::type>(std::move(bytes), result::shape_type::from_array(extents));
}

/// It has a frame of its own, which is gone before any other launch takes its stack.
template <class Program>
KILN_EXACT_LAUNCHER bool run_usual_new_tensors([[maybe_unused]] launch<Program>& call,
                                               [[maybe_unused]] const call_options& options) {
    if constexpr (has_usual_calls<Program>) return call.has_modest_sizes() && run_usual_launch(call, options);
    return false;
}

/// Donors keep their storage until the call has succeeded, so an error loses nothing.
template <class Program, bool AsTuple, class... Args>
KILN_LAUNCHER auto run_to_new_tensors(const call_options& options, Args&&... given) {
    constexpr int results = Program::room.results;
    launch<Program> call(integers_of(given...).data());
    call.check_sizes();
    read_arguments(call, given...);
    std::array<int, results> donors;
    donors.fill(none);
    if constexpr ((is_donated<Args> || ...)) donors = choose_donors(call, {is_donated<Args>...});
    storage bytes[results];
    for_each_below<results>(results, [&](int i) KILN_FOLDED {
        if (donors[i] != none) return;
        const ir::type& t = Program::view.buffers[Program::view.output_buffer(i)].type;
        bytes[i] = storage(lay_out_densely(t, call.sizes(), call.output(i)));
        call.output(i).data = bytes[i].data() == nullptr ? no_elements : bytes[i].data();
    });
    if (!run_usual_new_tensors(call, options)) run_launch(call, options);
    int k = 0;
    const auto give = [&]<class Arg>(Arg&& argument) {
        if constexpr (is_donated<Arg>)
            for (int i = 0; i < results; ++i)
                if (donors[i] == k)
                    bytes[i] = take_storage(
                        std::forward<Arg>(argument));  // NOLINT(bugprone-use-after-move): one result at most
        ++k;
    };
    (give(std::forward<Args>(given)), ...);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
        if constexpr (AsTuple)
            return std::tuple<typename result_of<Program, I>::type...>(
                adopt_result<Program, I>(call.sizes(), bytes[I])...);
        else
            return adopt_result<Program, 0>(call.sizes(), bytes[0]);
    }(std::make_integer_sequence<int, Program::lists.results>{});
}

}  // namespace kiln::KILN_DETAIL
