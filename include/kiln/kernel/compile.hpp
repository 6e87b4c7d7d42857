// From a body and its argument types to a frozen program. Each phase is a constant of its own, and so has the
// compiler's whole budget of steps. A small kernel has three, and a large one as many as it needs.
#pragma once

#include <utility>

#include "kiln/kernel/arguments.hpp"
#include "kiln/ops/trace.hpp"
#include "kiln/passes/schedule.hpp"
#include "kiln/passes/simplify.hpp"
#include "kiln/simd/isa.hpp"

namespace kiln::KILN_DETAIL {

template <class Lists>
struct simplifying {
    module_lists<Lists> module;
    progress at = {};

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        module.pair_lists(o.module, f);
        at = o.at;
    }
};

struct simplifying_parts {
    const ir_store& module;
    progress at;
};

template <class Body, class... Keys>
struct traced {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        const argument_info arguments[] = {Keys::info()..., {}};
        trace<Body>(m, {arguments, sizeof...(Keys)});
        return freeze<Room, simplifying>(simplifying_parts{store_of(m), {}});
    }
};

/// Takes up the work where the phase `Before` left it.
template <class Before>
struct simplifying_phase {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        thaw<module_lists>(store_of(m), frozen_by<Before>.module);
        progress at = frozen_by<Before>.at;
        resume_simplifying(m, at, budget());
        return freeze<Room, simplifying>(simplifying_parts{store_of(m), at});
    }
};

/// A null pointer to the phase that ends the work.
template <template <class> class Next, class Phase>
constexpr auto last_phase() {
    if constexpr (frozen_by<Phase>.at.is_done)
        return static_cast<Phase*>(nullptr);
    else
        return last_phase<Next, Next<Phase>>();
}

template <class Body, class... Keys>
struct simplified {
    using last = std::remove_pointer_t<decltype(last_phase<simplifying_phase, traced<Body, Keys...>>())>;
    static constexpr const auto& lists = frozen_by<last>.module;
};

/// What `simplified` or `scheduled` gives.
template <class Step>
inline constexpr const auto& outcome = Step::lists;

/// The operations of one name in a frozen module's entry.
template <class Lists>
constexpr int count_operations(const Lists& m, std::string_view name) {
    int count = 0;
    for (int op = m.blocks[0].first_op; op != none; op = m.operations[op].next)
        if (name == ir::name_of(m.operations[op].code)) ++count;
    return count;
}

template <class Lists>
struct scheduling {
    module_lists<Lists> module;
    program_lists<Lists> made;
    draft_lists<Lists> drafted;
    progress at = {};

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        made.pair_lists(o.made, f);
        at = drafted.at = o.drafted.at;
        if (!at.is_done) module.pair_lists(o.module, f), drafted.pair_lists(o.drafted, f);
    }
};

struct scheduling_parts {
    const ir_store& module;
    program made = {};
    draft drafted = {};
};

/// `Before` is a phase, or for the first a `simplified`.
template <class Before, class Isa, std::uint64_t DenseArguments, bool UnrollsPixels>
struct scheduling_phase {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        scheduling_parts parts{store_of(m)};
        if constexpr (requires { typename Before::last; }) {
            thaw<module_lists>(store_of(m), outcome<Before>);
        } else {
            thaw<module_lists>(store_of(m), frozen_by<Before>.module);
            thaw<program_lists>(parts.made, frozen_by<Before>.made);
            thaw<draft_lists>(parts.drafted, frozen_by<Before>.drafted);
        }
        resume_scheduling(m.entry(),
                          {.machine = {Isa::bytes, Isa::registers},
                           .dense_arguments = DenseArguments,
                           .unrolls_pixels = UnrollsPixels},
                          parts.made, parts.drafted);
        return freeze<Room, scheduling>(parts);
    }
};

template <class Simplified, class Isa, std::uint64_t DenseArguments, bool UnrollsPixels = true>
struct scheduled {
    template <class Before>
    using phase = scheduling_phase<Before, Isa, DenseArguments, UnrollsPixels>;
    using last = std::remove_pointer_t<decltype(last_phase<phase, phase<Simplified>>())>;
    static constexpr const auto& lists = frozen_by<last>.made;
};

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
        part<&all::stages>(),  part<&all::sweeps>(), part<&all::notes>(),    lists.arguments,
        lists.results};
};

/// clang prints a template argument as text only if it is short, and has no spare room.
template <std::size_t Length>
struct words {
    char text[Length + 1];
};

/// Piece `i` of a message, or nothing. It cuts at spaces, so that a search of the compiler's output finds
/// each word.
constexpr std::string_view piece_of(std::string_view message, int i) {
    constexpr std::size_t longest = 31;
    for (;; --i) {
        std::size_t length = message.size() <= longest ? message.size() : message.rfind(' ', longest - 1) + 1;
        if (length == 0) length = longest;
        if (i == 0 || message.empty()) return message.substr(0, length);
        message.remove_prefix(length);
    }
}

template <auto... Message>
struct mistake {
    static_assert(sizeof...(Message) == 0,
                  "kiln: this kernel cannot take these arguments; the cause is in mistake<...>");
};

template <class Simplified>
struct diagnosis {
    static constexpr std::string_view message{outcome<Simplified>.error.items,
                                              static_cast<std::size_t>(outcome<Simplified>.error.count)};

    static constexpr int count_pieces() {
        int count = 0;
        while (!piece_of(message, count).empty()) ++count;
        return count;
    }
    template <int I>
    static constexpr auto piece() {
        constexpr std::string_view text = piece_of(message, I);
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return words<sizeof...(K)>{{text[K]..., '\0'}};
        }(std::make_index_sequence<text.size()>{});
    }
    template <int... I>
    static mistake<piece<I>()...> name(std::integer_sequence<int, I...>);
    using type = decltype(name(std::make_integer_sequence<int, count_pieces()>{}));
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
