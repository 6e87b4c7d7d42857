#pragma once

#include <string>
#include <string_view>

#include "kiln/kernel/explain.hpp"
#include "kiln/kernel/invocation.hpp"
#include "kiln/schedule/find_halo.hpp"

namespace kiln::KILN_DETAIL {

/// What a call would do. `kernel::plan` gives one.
template <class Program>
class call_plan {
public:
    template <class... Outputs, class... Args>
    constexpr call_plan(const call_options& options, const std::tuple<Outputs...>& outputs, Args&&... given)
        : donated_{(is_donated<Args> && sizeof...(Outputs) == 0)...},
          workers_(options.workers.concurrency()),
          integers_(integers_of(given...)) {
        launch<Program> call(integers_.data());
        call.check_sizes();
        if constexpr (!(is_spec<Args> || ...) && (sizeof...(Outputs) > 0 || (is_donated<Args> || ...))) {
            read_arguments(call, given...);
            if constexpr (sizeof...(Outputs) > 0) check_outputs(call, outputs);
            const auto donors = choose_donors(call, donated_);
            for (int i = 0; i < Program::room.results; ++i)
                results_[i] = {donors[i], sizeof...(Outputs) > 0, call.redirected[i]};
        }
        is_apart_ = call.is_apart;
        bytes_ = call.lay_out(workers_);
        for (int i = 0; i < Program::room.sizes; ++i) known_[i] = call.sizes().known[i];
    }

    /// Trips over whole tensors. One that only prepares a scalar, or a vector for an image, is not counted.
    constexpr int sweeps() const {
        int count = 0;
        for (int i = 0; i < Program::view.sweeps.size(); ++i)
            if (Program::view.sweeps[i].is_counted && !Program::view.skips(i, {known_}) &&
                !has_nothing_to_copy(i))
                ++count;
        return count;
    }

    /// Operations of that name after the passes, before unrolling.
    constexpr int count(std::string_view name) const {
        for (int code = 0; code < opcodes; ++code)
            if (name == opcode_rows[code].name) return counts[code];
        return 0;
    }

    /// How far before and after an output element's index the kernel reads along an axis of an argument,
    /// borders aside. Empty if there is no such bound, as under a reduction or a flip.
    constexpr std::optional<kiln::halo> halo(int argument, int axis) const {
        if (argument < 0 || argument >= Program::view.arguments)
            fail("halo: there is no argument ", argument);
        // A stage that is unrolled over channels no longer shows which of them a result's channel reads.
        const auto& p =
            outcome<std::conditional_t<has_pixels(), typename Program::with_channel_loops, Program>>;
        list<index> known(p.sizes.size());
        return find_halo(p, evaluate_sizes(p.sizes, integers_.data(), known.data()), argument,
                         checked_axis("halo", axis, p.buffers[argument].type.rank));
    }

    /// Enough at any alignment.
    constexpr std::size_t workspace_bytes() const { return bytes_; }

    std::string explain() const {
        ir::module m;
        thaw<module_lists>(store_of(m), Program::module);
        select_arithmetic(m.entry());
        return print([&](plan_printer printer) { return printer.explain(m.entry(), bytes_); });
    }

    /// The stages and buffers, in Graphviz's dot language.
    std::string graphviz() const {
        return print([](plan_printer printer) { return printer.graphviz(); });
    }

private:
    static constexpr int opcodes = static_cast<int>(ir::opcode::ret);
    static constexpr std::array<int, opcodes> counts = [] {
        std::array<int, opcodes> each{};
        for (int op = Program::module.blocks[0].first_op; op != Program::module.blocks[0].last_op;
             op = Program::module.operations[op].next)
            ++each[static_cast<int>(Program::module.operations[op].code)];
        return each;
    }();

    static constexpr bool has_pixels() {
        for (const stage& s : Program::view.stages)
            if (s.has_pixels) return true;
        return false;
    }

    constexpr bool has_nothing_to_copy(int sweep) const {
        const program_view& p = Program::view;
        const stage& s = p.stages[p.sweeps[sweep].first_stage];
        if (!is_apart_ || p.sweeps[sweep].stages > 1 || !s.is_copy) return false;
        const buffer& source = p.buffers[p.base_of(p.operand(s, 0).buffer)];
        return workspace_layout<Program>::suits_output(source) &&
               p.operand(s, 1).buffer == p.result_buffer(source.lies_in);
    }

    template <class Print>
    std::string print(Print with) const {
        launch<Program> call(integers_.data());
        call.check_sizes();
        for (int i = 0; i < Program::room.results; ++i) call.redirected[i] = results_[i].is_redirected;
        call.is_apart = is_apart_;
        list<index> capacities(Program::room.buffers * max_rank);
        call.lay_out(workers_, capacities.data());
        const nests_view& made =
            *with_best_isa([]<class Isa>(Isa) { return &Program::template lowered<Isa>::view; });
        return with(plan_printer(
            call.at(), made, {call.layout.offsets, call.layout.bytes, capacities.data(), call.layout.sweeps},
            results_, donated_.data()));
    }

    index known_[Program::lists.sizes.size() + 1] = {};
    result_plan results_[Program::lists.results];
    std::array<bool, Program::lists.arguments> donated_;
    int workers_;
    bool is_apart_ = true;
    std::array<index, max_rank * Program::lists.arguments> integers_;
    std::size_t bytes_ = 0;
};

}  // namespace kiln::KILN_DETAIL
