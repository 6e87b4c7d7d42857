#include "fuzz/check_passes.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/interpreted_code.hpp"
#include "fuzz/oracle.hpp"
#include "fuzz/traced.hpp"
#include "kiln/exec/thread_pool.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/passes/simplify.hpp"
#include "kiln/schedule/schedule.hpp"
#include "support/random.hpp"

namespace fuzz {
namespace {

/// A call's tables, for a program of any size.
struct tables_for {
    explicit tables_for(const detail::program_view& p)
        : count(p.buffers.size() + p.sweeps.size()),
          known(p.sizes.size()),
          memories(count),
          regions(count),
          lifetimes(count),
          offsets(count),
          order(count),
          redirected(count),
          tasks(count),
          tile_offsets(count) {}

    detail::workspace_tables tables() {
        return {memories.data(), regions.data(),    lifetimes.data(), offsets.data(),
                order.data(),    redirected.data(), tasks.data(),     tile_offsets.data()};
    }

    int count;
    detail::list<index> known;
    detail::list<detail::memory> memories;
    detail::list<detail::region> regions;
    detail::list<kiln::lifetime> lifetimes;
    detail::list<std::size_t> offsets;
    detail::list<int> order;
    detail::list<bool> redirected;
    detail::list<int> tasks;
    detail::list<index> tile_offsets;
};

detail::memory memory_of(const placed_array& x) {
    detail::memory m{};
    m.data = x.data;
    for (int axis = 0; axis < x.type.rank; ++axis)
        m.strides[axis] = x.strides[axis] * detail::bytes_of(x.type.element);
    return m;
}

/// Runs a sweep at a time, and overwrites what is dead in the workspace between them.
void run_poisoned(const detail::program_call& call, const detail::workspace_tables& t,
                  detail::executor_ref workers) {
    const detail::program_view& p = call.sizes().p;
    const std::size_t bytes = call.lay_out(workers.concurrency());
    std::byte* const workspace = call_memory::workspace_end() - bytes;
    std::fill_n(workspace, bytes, std::byte{0x7F});
    std::byte* const start = detail::aligned_start(workspace);
    const interpreted_code loops(p);
    const detail::program_code code = loops.code();
    const detail::frame f{call.sizes(), code, nullptr, call.expected_traffic()};
    bind_buffers(f, t, start);
    for (int i = 0; i < p.sweeps.size(); ++i) {
        run_sweep(f, i, t, start, workers);
        for (int entry = 0; entry < p.buffers.size() + p.sweeps.size(); ++entry)
            if (t.lifetimes[entry].end == i + 1)
                std::fill_n(start + t.offsets[entry], t.lifetimes[entry].bytes, std::byte{0x7F});
    }
    copy_redirected_results(f, t, workers);
}

void run(const detail::program_view& p, const traced& made, const call_memory& memory, int threads,
         tally& seen) {
    tables_for state(p);
    const detail::driver_parts parts = detail::parts_for(p);
    detail::program_call call(p, made.integers.data(), state.known.data(), state.tables(), parts);
    for (int k = 0; k < p.arguments; ++k) state.memories[k] = memory_of(memory.inputs[k]);
    for (int i = 0; i < p.results; ++i) {
        const placed_array& x = memory.outputs[i];
        state.memories[p.output_buffer(i)] = memory_of(x);
        call.check_output(i, {x.type.extents, static_cast<std::size_t>(x.type.rank)});
    }
    call.redirect_overlapping_results();
    if (threads > 0) {
        kiln::thread_pool pool(threads);
        run_poisoned(call, state.tables(), pool);
    } else {
        run_poisoned(call, state.tables(), {});
    }

    for (int i = 0; i < p.results; ++i)
        if (memory.outputs[i].overlap == overlap::exact)
            ++seen[state.redirected[i] ? "redirected" : "in place"];
    for (const detail::sweep& w : p.sweeps)
        seen["tiled"] += detail::tile_grid(call.sizes(), w).total > 1 ? 1 : 0;
    for (const detail::stage& s : p.stages)
        seen["unrolled"] += s.wide.rows > 1 ? 1 : 0, seen["product"] += s.is_product ? 1 : 0;
    for (int id = 0; id < p.buffers.size(); ++id) seen["reused"] += p.buffers[id].home != id ? 1 : 0;
}

/// For any vector width, with pauses now and then, and mostly with tiles so small that little data has many.
detail::program scheduled(const trial& t, ir::function f) {
    kiln::test::random_source random(t.call.seed + 99);
    detail::schedule_options options{random.among<detail::target>({{16, 16}, {16, 32}, {32, 16}, {64, 32}}),
                                     0, !random.one_in(5)};
    for (std::size_t k = 0; k < t.program.arguments.size(); ++k)
        if (t.program.arguments[k].kind != argument_kind::strided)
            options.dense_arguments |= std::uint64_t{1} << k;
    if (random.one_in(4)) options.steps = random.between(1, 20000);
    detail::program p = schedule(f, options);
    if (!random.one_in(4))
        p.least = {random.between(1, 100), random.between(1, 300), 2 * random.between(1, 4),
                   random.between(1, 20), random.between(1, 100)};
    return p;
}

/// The part of `select_arithmetic` that stays within the public IR.
void contract_products(ir::function f) {
    ir::walk(f, [](ir::operation op) {
        if (op.code() == ir::opcode::add || op.code() == ir::opcode::subtract) detail::contract_fma(op);
    });
}

template <void (*Pass)(ir::function)>
void on_entry(ir::module& m) {
    Pass(m.entry());
}

}  // namespace

std::vector<pass> all_passes() {
    using namespace kiln::passes;
    return {{"bind_call_vars", bind_call_vars},
            {"inline_calls", inline_calls},
            {"settle_open_floats", on_entry<settle_open_floats>},
            {"fold_constants", on_entry<fold_constants>},
            {"narrow_copies", on_entry<narrow_copies>},
            {"share_duplicates", on_entry<share_duplicates>},
            {"drop_dead", on_entry<drop_dead>},
            {"expand_indices", on_entry<expand_indices>},
            {"expand_products", on_entry<expand_products>},
            {"contract_fma", on_entry<contract_products>}};
}

std::string check_passes(const trial& t, const std::vector<pass>& passes, tally& seen) {
    const reference expected(t);
    seen["bad index"] += expected.indices.is_certain ? 1 : 0;
    for (const expectation& x : expected.results) {
        seen["elements"] += static_cast<double>(x.values.size());
        seen["inexact"] +=
            static_cast<double>(std::ranges::count_if(x.slack, [](double s) { return s > 0; }));
        seen["undecided"] +=
            static_cast<double>(std::ranges::count_if(x.slack, [](double s) { return std::isinf(s); }));
    }

    traced made(t.program);
    // Interpreting is most of the cost, so it is spared where a pass changed nothing.
    std::string checked = made.module.entry().next() ? "" : ir::print(made.module).str();
    // Until then, open floats have more digits than the reference's.
    bool is_settled = !detail::has_open_floats(store_of(made.module));
    for (const pass& each : passes) {
        each.run(made.module);
        if (!ir::verify(made.module)) return each.name + (": " + std::string(made.module.error()));
        std::string text = ir::print(made.module).str();
        is_settled = is_settled || each.name == std::string_view("settle_open_floats");
        if (!is_settled || text == checked) continue;
        checked = std::move(text);
        ++seen[each.name];
        const std::string fault = expected.indices.judge([&] {
            return mismatch(expected.results, ir::interpret(made.module, expected.arguments, made.integers));
        });
        if (!fault.empty()) return each.name + (": " + fault);
    }
    for (const ir::operation op : made.module.entry().body().operations()) ++seen[std::string(op.name())];

    traced whole(t.program);
    kiln::passes::simplify(whole.module);
    if (!ir::verify(whole.module)) return "simplify: " + std::string(whole.module.error());
    const detail::program p = scheduled(t, whole.module.entry());
    const std::string fault = expected.fault_of(
        t, [&](const call_memory& memory, int threads) { run(view_lists(p), whole, memory, threads, seen); });
    return fault.empty() ? fault : "schedule and driver: " + fault;
}

}  // namespace fuzz
