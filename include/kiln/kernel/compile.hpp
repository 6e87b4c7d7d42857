// From a body and its argument types to a frozen program.
#pragma once

#include <utility>

#include "kiln/kernel/arguments.hpp"
#include "kiln/kernel/phases.hpp"
#include "kiln/launch/workspace.hpp"
#include "kiln/simd/isa.hpp"

namespace kiln::KILN_DETAIL {

/// The operations of one name in a frozen module's entry.
template <class Lists>
constexpr int count_operations(const Lists& m, std::string_view name) {
    int count = 0;
    for (int op = m.blocks[0].first_op; op != none; op = m.operations[op].next)
        if (name == ir::name_of(m.operations[op].code)) ++count;
    return count;
}

/// Names a schedule. Templates take this, since the schedule itself would make very long symbols.
template <class Simplified, std::uint64_t DenseArguments, bool SumsAreas = true>
struct schedule_of {
    using made = scheduled<Simplified, DenseArguments, true, SumsAreas>;
    using with_channel_loops = scheduled<Simplified, DenseArguments, false, SumsAreas>;
    static constexpr const auto& module = outcome<Simplified>;
    static constexpr const auto& lists = outcome<made>;

private:
    using all = std::remove_cvref_t<decltype(lists)>;
    template <auto List>
    static constexpr auto part = view_of_kept<typename made::last, List>;

public:
    static constexpr program_view view{.sizes = part<&all::sizes>,
                                       .checks = part<&all::checks>,
                                       .types = part<&all::types>,
                                       .extents = part<&all::extents>,
                                       .tables = part<&all::tables>,
                                       .buffers = part<&all::buffers>,
                                       .steps = part<&all::steps>,
                                       .operands = part<&all::operands>,
                                       .instructions = {},
                                       .carried = part<&all::carried>,
                                       .stages = part<&all::stages>,
                                       .sweeps = part<&all::sweeps>,
                                       .loops = part<&all::loops>,
                                       .notes = part<&all::notes>,
                                       .index_checks = part<&all::index_checks>,
                                       .arguments = lists.arguments,
                                       .results = lists.results,
                                       .modest_extent = lists.modest_extent};
    static constexpr program_room room = room_of(view);
    static constexpr tiling_rules tiling = tiling_rules_of(view);
    static constexpr bool packs = can_share_workspace(view);
    static constexpr int most_tile_buffers = [] {
        int most = 0;
        for (const sweep& w : view.sweeps) most = static_cast<int>(greater_of(most, w.tile_buffers));
        return most;
    }();
};

/// A schedule with the layouts of a call's arguments and outputs, which are the rest of a kernel's key.
template <class Schedule, class... Layouts>
struct program_of : Schedule {
    static constexpr array_layout layouts[sizeof...(Layouts)] = {Layouts::info()...};
    template <class Isa>
    using lowered = lowered_for<program_of, Isa>;
};

template <class Body, class... Args>
using simplified_for = simplified<Body, key_for<Args>...>;

/// Denseness matters only to `reshape`, so other kernels keep one schedule for all strides.
template <class Simplified, class... Args>
constexpr std::uint64_t dense_arguments() {
    if (count_operations(outcome<Simplified>, "reshape") == 0) return 0;
    std::uint64_t mask = 0;
    std::uint64_t bit = 1;
    ((mask |= is_dense_argument<Args> ? bit : 0, bit <<= 1), ...);
    return mask;
}

template <class Body, class... Args>
using schedule_for =
    schedule_of<simplified_for<Body, Args...>, dense_arguments<simplified_for<Body, Args...>, Args...>()>;

template <class Program, int Result>
struct result_of {
    static constexpr ir::type traced_type = Program::lists.buffers[Program::lists.result_buffer(Result)].type;

    template <int... Axis>
    static shape<
        entry_for<ir::is_constant(traced_type.extents[Axis]) ? traced_type.extents[Axis] : dynamic>...>
        shape_from(std::integer_sequence<int, Axis...>);
    using shape_type = decltype(shape_from(std::make_integer_sequence<int, traced_type.rank>{}));
    using type = tensor<type_of<traced_type.element>, shape_type>;
};

template <class Schedule, class Arguments, class Results, class... Outputs>
struct program_into;

template <class Schedule, class... Args, int... I, class... Outputs>
struct program_into<Schedule, std::tuple<Args...>, std::integer_sequence<int, I...>, Outputs...> {
    using type = std::conditional_t<
        sizeof...(Outputs) == 0,
        program_of<Schedule, layout_for<Args>..., layout_for<typename result_of<Schedule, I>::type>...>,
        program_of<Schedule, layout_for<Args>..., layout_for<Outputs>...>>;
};

/// `Arguments` is a tuple of their types. Without `Outputs`, the results are new tensors.
template <class Schedule, class Arguments, class... Outputs>
using program_for =
    typename program_into<Schedule, Arguments, std::make_integer_sequence<int, Schedule::lists.results>,
                          Outputs...>::type;

}  // namespace kiln::KILN_DETAIL
