// Random programs through scheduling and the driver, against the interpreter.
// KILN_SEEDS=first,count runs other seeds.
#include "kiln/passes/schedule.hpp"

#include <cstdio>
#include <cstdlib>
#include <deque>

#include "kiln/exec/thread_pool.hpp"
#include "kiln/passes/simplify.hpp"
#include "passes/interpreted_code.hpp"
#include "passes/random_chain.hpp"
#include "support/random_program.hpp"
#include "support/test.hpp"

namespace {

using namespace kiln::detail;
using kiln::test::random_call;
using kiln::test::random_source;
using kiln::test::strided_array;
namespace ir = kiln::ir;

/// A call's tables, for a program of any size.
struct tables_for {
    explicit tables_for(const program_view& p)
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

    workspace_tables tables() {
        return {memories.data(), regions.data(),    lifetimes.data(), offsets.data(),
                order.data(),    redirected.data(), tasks.data(),     tile_offsets.data()};
    }

    int count;
    list<kiln::index> known;
    list<memory> memories;
    list<region> regions;
    list<kiln::lifetime> lifetimes;
    list<std::size_t> offsets;
    list<int> order;
    list<bool> redirected;
    list<int> tasks;
    list<kiln::index> tile_offsets;
};

struct statistics {
    int tiled = 0, unrolled = 0, reused = 0, in_place = 0, redirected = 0;
};

/// Runs a sweep at a time, and overwrites what is dead in the workspace between them.
void run_poisoned(const program_call& call, const workspace_tables& t, const program_code& code,
                  executor_ref workers) {
    const program_view& p = call.sizes().p;
    std::vector<std::byte> workspace(call.lay_out(workers.concurrency()) + 1, std::byte{0x7F});
    std::byte* const start = aligned_start(workspace.data() + 1);
    const frame f{call.sizes(), code, nullptr, call.expected_traffic()};
    bind_buffers(f, t, start);
    for (int i = 0; i < p.sweeps.size(); ++i) {
        run_sweep(f, i, t, start, workers);
        for (int entry = 0; entry < p.buffers.size() + p.sweeps.size(); ++entry)
            if (t.lifetimes[entry].end == i + 1)
                std::fill_n(start + t.offsets[entry], t.lifetimes[entry].bytes, std::byte{0x7F});
    }
    copy_redirected_results(f, t, workers);
}

template <class Trace>
void check_program(const random_call& given, std::uint64_t seed, bool reuses, Trace trace, statistics& seen) {
    static kiln::thread_pool pool(3);
    random_source random(seed + 77);
    ir::module m;
    trace(m);
    const list<ir::array> arguments = given.arrays(seed);
    const std::vector<ir::array> expected = ir::interpret(m, arguments, given.integers);
    kiln::passes::simplify(m);

    schedule_options options{random.one_in(2) ? target{16, 16} : target{64, 32},
                             random.one_in(2) ? ~std::uint64_t{0} : 0, reuses};
    program scheduled = schedule(m.entry(), options);
    if (!random.one_in(4))
        scheduled.least = {random.between(1, 300), random.between(1, 900), 2 * random.between(1, 4),
                           random.between(1, 20), random.between(1, 200)};
    const program_view p = view_lists(scheduled);
    INFO("seed " << seed << "\n" << ir::print(m.entry()));

    tables_for state(p);
    program_call call(p, given.integers.data(), state.known.data(), state.tables());
    std::deque<strided_array> inputs;
    std::deque<strided_array> fresh;
    std::vector<const strided_array*> outputs;
    for (int k = 0; k < p.arguments; ++k) {
        inputs.emplace_back(arguments[k].type(), options.dense_arguments != 0, random).write(arguments[k]);
        state.memories[k] = inputs[k].memory;
    }
    for (int i = 0; i < p.results; ++i) {
        const strided_array* output = &fresh.emplace_back(expected[i].type(), random.one_in(2), random);
        for (const strided_array& input : inputs)
            if (input.type() == expected[i].type() &&
                std::count(outputs.begin(), outputs.end(), &input) == 0 && random.one_in(2))
                output = &input;
        outputs.push_back(output);
        state.memories[p.output_buffer(i)] = output->memory;
        call.check_output(i, {expected[i].type().extents, static_cast<std::size_t>(expected[i].type().rank)});
    }
    call.redirect_overlapping_results();
    const kiln::test::interpreted_code loops(p);
    run_poisoned(call, state.tables(), loops.code(), random.one_in(3) ? executor_ref(pool) : executor_ref());

    for (int i = 0; i < p.results; ++i) {
        INFO("result " << i);
        REQUIRE(kiln::test::same_values(expected[i], outputs[i]->read()));
        REQUIRE(outputs[i]->has_intact_gaps());
        if (outputs[i] != &fresh[i]) ++(state.redirected[i] ? seen.redirected : seen.in_place);
    }
    for (int k = 0; k < p.arguments; ++k)
        if (std::count(outputs.begin(), outputs.end(), &inputs[k]) == 0)
            REQUIRE(kiln::test::same_values(arguments[k], inputs[k].read()));
    for (const sweep& w : p.sweeps) seen.tiled += tile_grid(call.sizes(), w).total > 1 ? 1 : 0;
    for (const stage& s : p.stages) seen.unrolled += s.wide.rows > 1 ? 1 : 0;
    for (int id = 0; id < p.buffers.size(); ++id) seen.reused += p.buffers[id].home != id ? 1 : 0;
}

interval seeds(kiln::index count) {
    kiln::index first = 0;
    if (const char* const chosen = std::getenv("KILN_SEEDS")) std::sscanf(chosen, "%td,%td", &first, &count);
    return {first, first + count};
}

}  // namespace

TEST_CASE("random programs agree with the interpreter, with reuse on and off") {
    statistics seen;
    for (auto [seed, stop] = seeds(800); seed < stop; ++seed) {
        const random_call call(seed);
        const auto trace = [&, seed = seed](ir::module& m) {
            kiln::test::trace_random_program(m, call, seed);
        };
        for (const bool reuses : {true, false}) check_program(call, seed, reuses, trace, seen);
    }
    CHECK(seen.tiled > 0);
    CHECK(seen.in_place > 0);
}

TEST_CASE("random chains of stencils, reductions and views agree with the interpreter") {
    statistics seen;
    for (auto [seed, stop] = seeds(600); seed < stop; ++seed) {
        const random_call call = kiln::test::random_image(seed);
        const auto trace = [&, seed = seed](ir::module& m) { kiln::test::trace_random_chain(m, call, seed); };
        for (const bool reuses : {true, false}) check_program(call, seed, reuses, trace, seen);
    }
    CHECK(seen.tiled > 0);
    CHECK(seen.unrolled > 0);
    CHECK(seen.reused > 0);
    CHECK(seen.in_place > 0);
    CHECK(seen.redirected > 0);
}
