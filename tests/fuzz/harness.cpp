// The fuzzer itself: what it covers, what it can see, and how it shrinks a failure.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <set>

#include "fuzz/check_derivatives.hpp"
#include "fuzz/forms.hpp"
#include "fuzz/isolate.hpp"
#include "fuzz/oracle.hpp"
#include "fuzz/shrink.hpp"
#include "fuzz/traced.hpp"
#include "support/test.hpp"

namespace fuzz {
namespace {

/// Enough to reach the rarest form.
constexpr std::uint64_t quick_seeds = 3000;

constexpr std::string_view public_operations =
    "+ - * / % < > == != <= >= & | ^ ~ << >> ! abs sign sqrt rsqrt exp expm1 log log1p pow sin cos tan tanh "
    "erf "
    "erfc floor ceil round trunc asin acos atan sinh cosh asinh acosh atanh atan2 hypot isnan isinf minimum "
    "maximum "
    "clip where floor_divide kiln::constant kiln::arange kiln::full kiln::cast kiln::saturate sum prod mean "
    "var amax "
    "amin any all argmax argmin kiln::keepdims cumsum transpose reshape slice kiln::end select flip "
    "expand_dims "
    "squeeze broadcast_to kiln::concat kiln::stack repeat take windows iota neighbor correlate pad resize "
    "kiln::interp::nearest kiln::interp::bilinear relu sigmoid gelu gelu_tanh softmax layer_norm matmul "
    "conv2d "
    "max_pool avg_pool kiln::layout::nchw materialize kiln::arg "
    "sort argsort sort_by top_k median searchsorted scatter scatter_add bincount segment_sum gather "
    "take_along_axis "
    "map_coordinates kiln::map cumprod roll tile diff rfft kiln::random::bits "
    "solve inv det cholesky grad vjp jvp jacobian stop_gradient";

/// The names in `text`, and its runs of operator characters.
std::set<std::string> words_of(std::string_view text) {
    std::set<std::string> words;
    std::string signs;
    for (const std::string_view token : tokens_of(text)) {
        const bool is_sign = token.find_first_of("+-*/%<>=!&|^~") == 0;
        if (!is_sign) words.insert({std::string(token), signs});
        signs = is_sign ? signs + std::string(token) : "";
    }
    return words;
}

/// The distinct choices of the quick seeds, leaving out dead steps.
struct coverage {
    std::set<int> forms, borders, threads, ranks;
    std::set<element> inputs, results;
    std::set<argument_kind> kinds;
    std::set<call_style> styles;
    std::set<data_kind> data;
    std::set<stride_pattern> input_strides, output_strides;
    std::set<overlap> overlaps;
    std::set<std::pair<index, bool>> last_axes;

    void add(trial t) {
        prune(t.program);
        const program& p = t.program;
        for (const step& s : p.steps) {
            forms.insert(s.form);
            for (const term& edge : s[slot::edge]) borders.insert(static_cast<int>(edge.number));
        }
        for (std::size_t k = 0; k < p.arguments.size(); ++k) {
            const argument& x = p.arguments[k];
            kinds.insert(x.kind), inputs.insert(x.type), ranks.insert(static_cast<int>(x.extents.size()));
            if (x.extents.size() < 2) continue;
            last_axes.insert({p.dimensions[x.extents.back().dimension], x.extents.back().is_constant});
            if (x.kind == argument_kind::strided) input_strides.insert(t.call.inputs[k]);
        }
        for (const placed_array& x : call_memory(p, t.call, traced(p).results).outputs)
            results.insert(x.type.element), overlaps.insert(x.overlap);
        if (p.style != call_style::returned) output_strides.insert(t.call.outputs[0]);
        styles.insert(p.style), data.insert(t.call.data), threads.insert(t.call.threads);
    }
};

template <class Enum>
bool has_all(const std::set<Enum>& seen) {
    return seen.size() == static_cast<std::size_t>(Enum::count);
}

/// The planted fault: `reflect` repeats the end.
void confuse_borders(ir::module& m) {
    ir::rewrite(m.entry(), [](ir::operation op, const ir::builder& before) -> ir::value {
        if (op.code() != ir::opcode::shift || op.attribute(2) != static_cast<index>(ir::border_mode::reflect))
            return {};
        return before.make(
            op.code(), {op.source(0)}, op.result().type(),
            {op.attribute(0), op.attribute(1), static_cast<index>(ir::border_mode::symmetric), 0});
    });
}

/// Another: no derivative passes through the subtrahend of a difference.
void hold_subtrahends(ir::module& m) {
    ir::rewrite(m.entry(), [](ir::operation op, const ir::builder& before) -> ir::value {
        if (op.code() != ir::opcode::subtract) return {};
        return before.make(op.code(), {op.source(0), op.source(1)}, op.result().type(),
                           {static_cast<index>(ir::mark::holds_second)});
    });
}

/// `text` of two f32 vectors of 64 fractions.
trial trial_of(std::string_view text) {
    step s{form_named(text)};
    s[slot::a] = s[slot::c] = {{term_kind::argument, 0}};
    s[slot::b] = {{term_kind::argument, 1}};
    const argument x{argument_kind::dense, element::f32, {{0}}};
    return {0, {{64}, {x, x}, {s}, {{term_kind::step, 0}}}, {0, data_kind::fractions}};
}

/// Whether the oracle objects to `change` in the first element.
bool is_noticed(const trial& t, const std::function<float(float)>& change) {
    const reference expected(t);
    ir::array got = expected.results[0].values;
    got.set(0, change(got.get<float>(0)));
    return !mismatch(expected.results, {got}).empty();
}

}  // namespace

TEST_CASE("the quick seeds reach every operation, element, border, stride pattern, overlap and pool") {
    coverage seen;
    for (std::uint64_t seed = 0; seed < quick_seeds; ++seed) seen.add(generate(seed));

    std::set<std::string> words;
    for (int i = 0; i < std::ssize(all_forms()); ++i) {
        INFO(all_forms()[i].text);
        CHECK(seen.forms.contains(i));
        words.merge(words_of(all_forms()[i].text));
    }
    for (const std::string& name : words_of(public_operations)) {
        INFO(name);
        CHECK(words.contains(name));
    }
    CHECK(seen.borders.size() == 7);
    CHECK(seen.inputs.size() == 13);
    CHECK(seen.results.size() == 13);
    CHECK(seen.ranks.size() == 9);
    CHECK(seen.kinds.size() == 5);
    CHECK(seen.styles.size() == 3);
    CHECK(has_all(seen.data));
    CHECK(has_all(seen.input_strides));
    CHECK(has_all(seen.output_strides));
    CHECK(has_all(seen.overlaps));
    CHECK(seen.threads == std::set{0, 1, 2, 3, 7});
    for (const index n : {0, 1, 2, 3, 4})
        for (const bool is_constant : {false, true}) CHECK(seen.last_axes.contains({n, is_constant}));
}

TEST_CASE("the programs make every pass and schedule work") {
    tally seen;
    for (std::uint64_t seed = 0; seed < 500; ++seed)
        REQUIRE(check_passes(generate(seed), all_passes(), seen).empty());
    for (const pass& each : all_passes()) CHECK(seen[each.name] > 0);
    for (const char* const name :
         {"tiled", "unrolled", "product", "reused", "in place", "redirected", "bad index", "stepped",
          "recurrence", "repeated sweeps", "nested loop", "sort", "argsort", "scatter", "foreign", "idle"}) {
        INFO(name);
        CHECK(seen[name] > 0);
    }
}

TEST_CASE("most elements of the quick seeds are exact, and nearly all are decided") {
    index elements = 0, inexact = 0, undecided = 0;
    for (std::uint64_t seed = 0; seed < quick_seeds; ++seed) {
        const reference expected(generate(seed));
        for (const expectation& x : expected.results) {
            elements += x.values.size();
            inexact += std::ranges::count_if(x.slack, [](double s) { return s > 0; });
            undecided += std::ranges::count_if(x.slack, [](double s) { return std::isinf(s); });
        }
    }
    CHECK(100 * inexact < 30 * elements);
    // It is 2.5% over 10,000 seeds, and one large program can move it by a fifth.
    CHECK(100 * undecided < 3 * elements);
}

TEST_CASE("the oracle allows documented rounding, and little more") {
    const auto next = [](float x) { return std::nextafter(x, INFINITY); };
    const auto times = [](float factor) { return [factor](float x) { return x * factor; }; };
    CHECK(is_noticed(trial_of("a + b"), next));
    CHECK(is_noticed(trial_of("a / b"), next));
    CHECK_FALSE(is_noticed(trial_of("a * b + c"), next));
    CHECK(is_noticed(trial_of("a * b + c"), times(1 + 1e-5F)));
    CHECK_FALSE(is_noticed(trial_of("exp(a)"), next));
    CHECK(is_noticed(trial_of("exp(a)"), times(1 + 1e-6F)));
    CHECK(is_noticed(trial_of("exp(a)"), times(NAN)));

    trial total = trial_of("sum(a)");
    CHECK_FALSE(is_noticed(total, next));
    CHECK(is_noticed(total, [](float x) { return x + 0.002F; }));
    total.call.data = data_kind::whole;
    CHECK(is_noticed(total, next));
}

TEST_CASE("a planted fault is found, and shrinks to one step on a few elements") {
    std::vector<pass> passes = all_passes();
    passes.push_back({"confuse_borders", confuse_borders});
    tally seen;
    const checker check = [&](const trial& t) { return check_passes(t, passes, seen); };
    int found = 0;
    for (std::uint64_t seed = 0; seed < quick_seeds && found < 5; ++seed) {
        const trial t = generate(seed);
        if (t.program.steps.size() < 5 || check(t).empty()) continue;
        ++found;
        const trial small = shrink(t, check);
        const std::string text = describe(small);
        INFO(text);
        CHECK(check(small).starts_with("confuse_borders: element"));
        CHECK(small.program.steps.size() == 1);
        CHECK(traced(small.program).work < traced(t.program).work / 4);
        CHECK(text.starts_with("// seed " + std::to_string(seed) + ","));
        CHECK(text.find("with no pool") != std::string::npos);
        CHECK(text.find("kiln::border::reflect") != std::string::npos);
    }
    CHECK(found == 5);
}

TEST_CASE("most slopes are compared, and a wrong one is found") {
    tally seen;
    for (std::uint64_t seed = 0; seed < 100; ++seed) REQUIRE(check_derivatives(generate(seed), seen).empty());
    CHECK(seen["finite slopes"] > 0.8 * seen["slopes"]);
    CHECK(seen["transposes"] > 40);
    CHECK(check_derivatives(trial_of("a - b"), seen, hold_subtrahends)
              .starts_with("element 0 of the jvp in x1"));
}

TEST_CASE("a bad index must be named, and must leave the arguments as they were") {
    trial t = trial_of("take(b, a, 0)");
    t.program.arguments[0].type = t.program.arguments[1].type = element::i32;
    t.call.overlaps[0] = overlap::exact;
    const reference expected(t);
    REQUIRE(expected.indices.is_certain);
    const std::string message = *expected.indices.errors.begin();
    const auto fail = [&](const call_memory&, int) { throw kiln::error(message); };
    const auto write_and_fail = [&](const call_memory& memory, int) {
        *memory.outputs[0].data ^= std::byte{1};
        fail(memory, 0);
    };
    CHECK(expected.fault_of(t, fail).empty());
    CHECK(expected.fault_of(t, write_and_fail) == "a call that fails has changed an argument");
    CHECK(expected.fault_of(t, [](const call_memory&, int) {}).starts_with("it does not fail"));
    CHECK_THROWS(expected.fault_of(t, [](const call_memory&, int) { throw kiln::error("take: index 0"); }));
}

TEST_CASE("a stray write, an exception and a signal are failures") {
    const trial t = trial_of("a + b");
    const auto write_to_input = [](const call_memory& memory, int) {
        *memory.inputs[1].data ^= std::byte{1};
    };
    CHECK(reference(t).fault_of(t, write_to_input) == "a byte outside the outputs was written");
    CHECK(isolated([] { return ""; }).empty());
    CHECK(isolated([]() -> std::string { throw kiln::error("no"); }) == "it throws: no");
    CHECK(isolated([] { return std::raise(SIGKILL), ""; }).starts_with("it ends with the signal"));
}

}  // namespace fuzz
