#include "fuzz/check_passes.hpp"
#include "kiln/cpu/lower/lower.hpp"
#include "kiln/cpu/lower/verify_nests.hpp"
#include "kiln/cpu/run_program.hpp"
#include "kiln/schedule/verify_program.hpp"

#include <algorithm>

#include "fuzz/interpreted_code.hpp"
#include "fuzz/oracle.hpp"
#include "fuzz/traced.hpp"
#include "kiln/exec/thread_pool.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/launch/next_sweep.hpp"
#include "kiln/passes/simplify.hpp"
#include "kiln/schedule/schedule.hpp"
#include "support/random.hpp"

namespace fuzz {
namespace {

/// The program that is running, in the form that a launch takes.
struct present {
    static constexpr detail::program_room room{1024, 1024, 1024, 256, 256, 256, 64, 64, 256};
    static constexpr bool packs = true;
    static constexpr int most_tile_buffers = 256;
    static inline detail::program_view view;
    static inline detail::tiling_rules tiling;
    static inline detail::array_layout layouts[room.arguments + room.results];
};

detail::memory memory_of(const placed_array& x) {
    detail::memory m{};
    m.data = x.data;
    for (int axis = 0; axis < x.type.rank; ++axis)
        m.strides[axis] = x.strides[axis] * detail::bytes_of(x.type.element);
    return m;
}

void run_sweep(const detail::frame& f, const detail::sweep& w, const detail::sweep_layout& layout) {
    const std::vector<detail::stage_runner> stages(w.stages, interpreted_code::run_stage);
    if (slab_of(w, layout) > 0) return for_each_slab_of(f, w, present::tiling, layout, stages.data());
    if (layout.tasks > 0) return for_each_tile_of(f, w, present::tiling, layout, stages.data(), nullptr);
    for (int id = w.first_stage; id < w.first_stage + w.stages; ++id)
        interpreted_code::run_stage(f, id, whole_box(f.p.stages[id].loop, f.size));
}

/// When a loop goes back, only what its step has made can die.
bool dies_between(const detail::buffer& b, int done, int next) {
    const int last = std::max(b.sweep, b.last_sweep);
    return next > done ? done <= last && last < next : last == done && b.first_sweep >= next;
}

/// Runs a sweep at a time, and overwrites what is dead in the workspace between them.
void run_poisoned(detail::launch<present>& call, const interpreted_code& loops,
                  detail::executor_ref workers) {
    const detail::program_view& p = present::view;
    const std::size_t bytes = call.lay_out(workers.concurrency());
    std::byte* const workspace = call_memory::workspace_end() - bytes;
    std::fill_n(workspace, bytes, std::byte{0x7F});
    std::byte* const start = detail::aligned_start(workspace);
    const detail::program_code code = loops.code();
    call.bind(start);
    detail::frame f{call.at(),
                    code,
                    call.layout.offsets,
                    workers,
                    workers.concurrency(),
                    workers.concurrency() > 1 ? detail::least_stack_room : detail::stack_bytes,
                    expected_traffic(call)};
    for (int i = next_sweep(call, detail::none), next = 0; i < p.sweeps.size(); i = next) {
        detail::run_sweep(call, f, start, i,
                          [&](const auto& own, const auto& layout) { run_sweep(own, p.sweeps[i], layout); });
        if (p.sweeps[i].has_tile_buffers && !p.skips(i, call.sizes()))
            std::fill_n(f.scratch, call.layout.sweeps[i].scratch, std::byte{0x7F});
        next = next_sweep(call, i);
        for (int id = 0; id < p.buffers.size(); ++id)
            if (const detail::buffer& b = p.buffers[id];
                b.kind == detail::buffer_kind::whole && dies_between(b, i, next))
                std::fill_n(start + call.layout.offsets[id], call.layout.bytes[id], std::byte{0x7F});
    }
    copy_stand_ins(call);
}

/// As if the types gave the strides of each dense array, and of some others.
detail::array_layout layout_of(const placed_array& x, const ir::type& traced_type, bool tells) {
    detail::array_layout known{true};
    for (index axis = x.type.rank - 1, dense = 1; axis >= 0; dense *= x.type.extents[axis--])
        known.is_dense = known.is_dense && x.strides[axis] == dense;
    known.is_dense = known.is_dense && tells;
    for (int axis = x.type.rank - 1; axis >= 0 && tells; --axis) {
        known.strides[axis] = x.strides[axis];
        if (known.is_dense && !ir::is_constant(traced_type.extents[axis])) break;
    }
    return known;
}

void tally_up(const detail::launch<present>& call, const detail::nests_view& made, const call_memory& memory,
              tally& seen) {
    const detail::program_view& p = present::view;
    for (int i = 0; i < p.results; ++i)
        if (memory.outputs[i].overlap == overlap::exact)
            ++seen[call.redirected[i] ? "redirected" : "in place"];
    for (int i = 0; i < p.sweeps.size(); ++i) seen["tiled"] += call.layout.sweeps[i].tasks > 0 ? 1 : 0;
    for (int i = 0; i < p.sweeps.size(); ++i)
        seen["slabs"] += slab_of(p.sweeps[i], call.layout.sweeps[i]) > 0 ? 1 : 0;
    for (const detail::loop& l : made.loops) {
        seen["unrolled"] += l.wide.rows > 1 ? 1 : 0;
        seen["rolled"] += l.wide.channels > 1 ? 1 : 0;
    }
    for (const detail::loop_operand& o : made.operands) seen["stepped"] += o.step != 1 ? 1 : 0;
    for (const detail::stage& s : p.stages) {
        seen["idle"] += s.is_idle ? 1 : 0;
        seen["product"] += s.is_product ? 1 : 0;
        seen["shared loop"] += s.totals > 0 && s.stores + s.totals > 1 ? 1 : 0;
        seen["recurrence"] += s.is_recurrence ? 1 : 0;
    }
    for (const detail::sweep_loop& l : p.loops)
        ++seen[l.parent == detail::none ? "repeated sweeps" : "nested loop"];
    for (int id = 0; id < p.buffers.size(); ++id) seen["reused"] += p.buffers[id].home != id ? 1 : 0;
}

/// Lowers the program for any vector width, and runs it.
void run(const detail::program_view& p, traced& made, const call_memory& memory, int threads,
         std::uint64_t seed, tally& seen) {
    kiln::test::random_source random(seed + 98);
    present::view = p, present::tiling = detail::tiling_rules_of(p);
    const auto machine = random.among<detail::target>({{16, 16}, {16, 32}, {32, 16}, {64, 32}});
    detail::launch<present> call(made.integers.data());
    call.check_sizes();
    for (int k = 0; k < p.arguments; ++k) {
        call.memories[k] = memory_of(memory.inputs[k]);
        present::layouts[k] = layout_of(memory.inputs[k], p.buffers[k].type, random.one_in(2));
    }
    for (int i = 0; i < p.results; ++i) {
        const placed_array& x = memory.outputs[i];
        call.output(i) = memory_of(x);
        call.check_shape(i, {x.type.extents, static_cast<std::size_t>(x.type.rank)});
        present::layouts[p.arguments + i] =
            layout_of(x, p.buffers[p.result_buffer(i)].type, random.one_in(2));
    }
    const detail::nests lowered = lower({p, present::layouts}, machine);
    const detail::nests_view nests = view_lists(lowered);
    if (const char* const fault = fault_in_nests(p, nests)) detail::fail(fault);
    call.find_overlap();
    const interpreted_code loops(p, nests, store_of(made.module));
    if (threads > 0) {
        kiln::thread_pool pool(threads);
        run_poisoned(call, loops, pool);
    } else {
        run_poisoned(call, loops, {});
    }
    tally_up(call, nests, memory, seen);
}

/// With pauses now and then, and mostly with tiles so small that little data has many.
detail::program scheduled(const trial& t, ir::function f) {
    kiln::test::random_source random(t.call.seed + 99);
    detail::schedule_options options{0, !random.one_in(5)};
    for (std::size_t k = 0; k < t.program.arguments.size(); ++k)
        if (t.program.arguments[k].kind != argument_kind::strided)
            options.dense_arguments |= std::uint64_t{1} << k;
    if (random.one_in(4)) options.steps = random.between(1, 20000);
    detail::program p = schedule(f, options);
    if (!random.one_in(4))
        p.least = {random.between(1, 100), random.between(1, 300), 2 * random.between(1, 4),
                   random.between(1, 20),  random.between(1, 100), random.between(1, 3)};
    return p;
}

/// The part of `select_arithmetic` that stays within the public IR.
void contract_products(ir::function f) {
    ir::walk(f, [](ir::operation op) {
        if (op.code() == ir::opcode::add || op.code() == ir::opcode::subtract) detail::contract_fma(op);
    });
}

void expand_derivatives(ir::module& m) {
    if (detail::has_operation(store_of(m), ir::opcode::derivative)) kiln::passes::differentiate(m.entry());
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
            {"differentiate", expand_derivatives},
            {"fold_constants", on_entry<fold_constants>},
            {"narrow_copies", on_entry<narrow_copies>},
            {"share_duplicates", on_entry<share_duplicates>},
            {"drop_dead", on_entry<drop_dead>},
            {"expand_indices", on_entry<expand_indices>},
            {"tidy_loops", on_entry<tidy_loops>},
            {"expand_products", on_entry<expand_products>},
            {"contract_fma", on_entry<contract_products>}};
}

std::string check_passes(const trial& t, const std::vector<pass>& passes, tally& seen) {
    const reference expected(t);
    seen["bad index"] += expected.indices.is_certain ? 1 : 0;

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
        // Until the next pass, the finished elements of a loop can fail the checks that this one makes.
        const bool is_halfway = each.name == std::string_view("expand_indices") &&
                                detail::has_operation(store_of(made.module), ir::opcode::loop_end);
        const bool has_requests = detail::has_operation(store_of(made.module), ir::opcode::derivative);
        if (!is_settled || is_halfway || has_requests || text == checked) continue;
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
    if (const char* const fault = fault_in_program(view_lists(p))) return std::string("schedule: ") + fault;
    const std::string fault = expected.fault_of(t, [&](const call_memory& memory, int threads) {
        run(view_lists(p), whole, memory, threads, t.call.seed, seen);
    });
    return fault.empty() ? fault : "nests: " + fault;
}

}  // namespace fuzz
