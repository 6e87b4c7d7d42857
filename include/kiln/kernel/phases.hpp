// Runs the passes inside the C++ compiler. Each phase is a constant of its own, and so has the compiler's
// whole budget of steps. A small kernel has four phases, and a large one as many as it needs.
#pragma once

#include <type_traits>

#include "kiln/cpu/lower/lower.hpp"
#include "kiln/kernel/users_pass.hpp"
#include "kiln/ops/trace.hpp"
#include "kiln/passes/simplify.hpp"
#include "kiln/schedule/schedule.hpp"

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

template <int MostOperations, class Body, class... Keys>
struct traced_within {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        store_of(m).most_operations = MostOperations;
        const argument_info arguments[] = {Keys::info()..., {}};
        trace<Body>(m, {arguments, sizeof...(Keys)});
        return freeze<Room, simplifying>(simplifying_parts{store_of(m), {}});
    }
};

template <class Body, class... Keys>
using traced = traced_within<usual_most_operations, Body, Keys...>;

/// Takes a little over the steps that the compiler allows by default.
template <class>
constexpr bool outlast_usual_steps() {
#if defined(__clang__)
    constexpr int rounds = 1200;
#else
    constexpr int rounds = 6000;
#endif
    for (int round = 0; round < rounds; ++round)
        for (int step = 0; step < 1000; ++step) {
        }
    return true;
}

/// A null pointer to the trace. The size limit stands in for the compiler's limit on steps, so it does not
/// hold where a flag has raised that.
template <class Body, class... Keys>
constexpr auto chosen_trace() {
    constexpr auto& error = frozen_by<traced<Body, Keys...>>.module.error;
    if constexpr (!std::string_view(error.items, error.count).starts_with(too_large))
        return static_cast<traced<Body, Keys...>*>(nullptr);
    else if constexpr (requires { typename std::bool_constant<outlast_usual_steps<Body>()>; })
        return static_cast<traced_within<INT32_MAX, Body, Keys...>*>(nullptr);
    else
        return static_cast<traced<Body, Keys...>*>(nullptr);
}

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

template <class Lists>
struct differentiating : simplifying<Lists> {
    derivative_lists<Lists> state;

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        simplifying<Lists>::pair_lists(o, f);
        state.pair_lists(o.state, f);
    }
};

template <class Before>
struct differentiating_phase {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        thaw<module_lists>(store_of(m), frozen_by<Before>.module);
        struct : simplifying_parts {
            derivative_lists<std::conditional_t<Room != 0, growing_lists, void>> state;
        } parts{{store_of(m), frozen_by<Before>.at}, {}};
        if constexpr (requires { frozen_by<Before>.state; })
            thaw<derivative_lists>(parts.state, frozen_by<Before>.state);
        // Thawing and freezing take their share of the steps too.
        budget work(greater_of(budget::usual - 20 * store_of(m).operations.size(), budget::usual / 4));
        if (differentiator(m.entry(), parts.at, parts.state, work).resume()) parts.at.next_pass();
        return freeze<Room, differentiating>(parts);
    }
};

template <class Before>
using simplifying_or_differentiating =
    std::conditional_t<frozen_by<Before>.at.pass == differentiating_pass, differentiating_phase<Before>,
                       simplifying_phase<Before>>;

/// A null pointer to the phase that ends the work.
template <template <class> class Next, class Phase>
constexpr auto last_phase() {
    if constexpr (frozen_by<Phase>.at.is_done)
        return static_cast<Phase*>(nullptr);
    else
        return last_phase<Next, Next<Phase>>();
}

/// The last phase of kiln's own simplifying.
template <class Body, class... Keys>
using simplest = std::remove_pointer_t<
    decltype(last_phase<simplifying_or_differentiating,
                        std::remove_pointer_t<decltype(chosen_trace<Body, Keys...>())>>())>;

/// The user's pass has a constant expression to itself.
template <class Body, class... Keys>
struct rewriting_phase {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        thaw<module_lists>(store_of(m), frozen_by<simplest<Body, Keys...>>.module);
        if (m.error().empty()) run_users_pass<typename Body::users_pass>(m, m.entry());
        return freeze<Room, simplifying>(simplifying_parts{store_of(m), {}});
    }
};

template <class Before>
struct verifying_phase {
    template <int Room>
    static constexpr auto run() {
        ir::module m;
        thaw<module_lists>(store_of(m), frozen_by<Before>.module);
        progress at = frozen_by<Before>.at;
        resume_verifying(m, at, budget());
        return freeze<Room, simplifying>(simplifying_parts{store_of(m), at});
    }
};

template <class Body, class... Keys>
struct simplified {
    using last = simplest<Body, Keys...>;
    static constexpr const auto& lists = frozen_by<last>.module;
};

template <has_pass Body, class... Keys>
struct simplified<Body, Keys...> {
    using last =
        std::remove_pointer_t<decltype(last_phase<verifying_phase, rewriting_phase<Body, Keys...>>())>;
    static constexpr const auto& lists = frozen_by<last>.module;
};

/// What `simplified` or `scheduled` gives.
template <class Step>
inline constexpr const auto& outcome = Step::lists;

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
template <class Before, std::uint64_t DenseArguments, bool UnrollsPixels, bool SumsAreas>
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
        resume_scheduling(
            m.entry(),
            {.dense_arguments = DenseArguments, .unrolls_pixels = UnrollsPixels, .sums_areas = SumsAreas},
            parts.made, parts.drafted);
        return freeze<Room, scheduling>(parts);
    }
};

template <class Simplified, std::uint64_t DenseArguments, bool UnrollsPixels, bool SumsAreas>
struct scheduled {
    template <class Before>
    using phase = scheduling_phase<Before, DenseArguments, UnrollsPixels, SumsAreas>;
    using last = std::remove_pointer_t<decltype(last_phase<phase, phase<Simplified>>())>;
    static constexpr const auto& lists = frozen_by<last>.made;
};

/// A copy of one list of what a phase has made. Only such copies reach the binary, and no instructions.
template <class Phase, auto List>
inline constexpr auto kept_list = frozen_by<Phase>.made.*List;
template <class Phase, auto List>
inline constexpr list_view view_of_kept{kept_list<Phase, List>.items, kept_list<Phase, List>.count};

template <class Lists>
struct lowering_state {
    nest_lists<Lists> made;
    progress at = {};

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        made.pair_lists(o.made, f);
        at = o.at;
    }
};

/// `Before` is a phase, or void for the first.
template <class Before, class Program, class Isa>
struct lowering_phase {
    template <int Room>
    static constexpr auto run() {
        lowering_state<growing_lists> state;
        if constexpr (!std::is_void_v<Before>) thaw<nest_lists>(state.made, frozen_by<Before>.made);
        const program_view p = view_lists(Program::lists);
        state.at.is_done =
            lowering{{p, Program::layouts}, {Isa::bytes, Isa::registers}, state.made, budget()}.resume();
        return freeze<Room, lowering_state>(state);
    }
};

template <class Program, class Isa>
struct lowered_for {
    using isa = Isa;
    template <class Before>
    using phase = lowering_phase<Before, Program, Isa>;
    using last = std::remove_pointer_t<decltype(last_phase<phase, phase<void>>())>;
    static constexpr const auto& lists = frozen_by<last>.made;

private:
    using all = std::remove_cvref_t<decltype(lists)>;
    template <auto List>
    static constexpr auto part = view_of_kept<last, List>;

public:
    static constexpr nests_view view{
        part<&all::stages>, part<&all::nests>, part<&all::loops>, part<&all::operands>, {}, {}};
};

}  // namespace kiln::KILN_DETAIL
