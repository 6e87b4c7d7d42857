// From a body and its argument types to a frozen program.
#pragma once

#include <utility>

#include "kiln/kernel/arguments.hpp"
#include "kiln/kernel/phases.hpp"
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

/// Names a program. Templates take this, since the program itself would make very long symbols.
template <class Simplified, class Isa, std::uint64_t DenseArguments>
struct program_of {
    using isa = Isa;
    template <class Other>
    using for_isa = program_of<Simplified, Other, DenseArguments>;
    using with_channel_loops = scheduled<Simplified, Isa, DenseArguments, false>;
    static constexpr const auto& module = outcome<Simplified>;
    static constexpr const auto& lists = outcome<scheduled<Simplified, Isa, DenseArguments>>;

private:
    using all = std::remove_cvref_t<decltype(lists)>;
    // Only these reach the binary, and no instructions.
    template <auto List>
    static constexpr auto kept = lists.*List;
    template <auto List>
    static constexpr auto part() {
        return list_view{kept<List>.items, kept<List>.count};
    }

public:
    static constexpr program_view view{
        part<&all::sizes>(),   part<&all::checks>(), part<&all::types>(),    part<&all::tables>(),
        part<&all::buffers>(), part<&all::steps>(),  part<&all::operands>(), {},
        part<&all::stages>(),  part<&all::sweeps>(), part<&all::notes>(),    part<&all::index_checks>(),
        lists.arguments,       lists.results};
};

template <class Body, class... Args>
using simplified_for = simplified<Body, key_for<Args>...>;

/// Denseness matters only to `reshape`, so other kernels keep one program for all strides.
template <class Simplified, class... Args>
constexpr std::uint64_t dense_arguments() {
    if (count_operations(outcome<Simplified>, "reshape") == 0) return 0;
    std::uint64_t mask = 0;
    std::uint64_t bit = 1;
    ((mask |= is_dense_argument<Args> ? bit : 0, bit <<= 1), ...);
    return mask;
}

template <class Body, class... Args>
using program_for = program_of<simplified_for<Body, Args...>, simd::native,
                               dense_arguments<simplified_for<Body, Args...>, Args...>()>;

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

}  // namespace kiln::KILN_DETAIL
