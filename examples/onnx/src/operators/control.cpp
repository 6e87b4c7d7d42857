// Operators that hold graphs. A loop's state keeps its type and shape.
#include <algorithm>

#include "../node.hpp"

namespace importer {
namespace {

using terms = std::vector<term>;

terms part_of(const terms& all, index first, index last) { return {all.begin() + first, all.begin() + last}; }

terms inputs_from(const node& n, index first) {
    terms rest;
    for (index i = first; i < std::ssize(n.inputs); ++i) rest.push_back(n[i]);
    return rest;
}

terms joined(terms a, const terms& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

term give_all(node& n, const terms& results) {
    require(results.size() == n.output_names.size(), "it has ", n.output_names.size(), " outputs, but gives ",
            results.size());
    for (index i = 0; i < std::ssize(results); ++i) n.more_outputs[i] = results[i];
    return results[0];
}

term one_bool(const term& x) {
    require(x.type == element::boolean, "a condition is ", onnx_name(x.type));
    return reshape(x, {});
}

bool is_true(const term& x) { return x.known && x.known->integer(0) != 0; }

terms both_branches(const node& n, const term& condition) {
    terms results = n.graph("then_branch", {});
    const terms others = n.graph("else_branch", {});
    require(results.size() == others.size(), "the branches give different numbers of results");
    for (std::size_t i = 0; i < results.size(); ++i) {
        require(results[i].type == others[i].type, "the branches give different types");
        if (results[i].shape != others[i].shape)
            refuse("the branches give the shapes ", braced(results[i].shape), " and ",
                   braced(others[i].shape));
        results[i] = where(condition, results[i], others[i]);
    }
    return results;
}

term branch(node& n) {
    const term condition = n.scalar(0);
    if (condition.known) return give_all(n, n.graph(is_true(condition) ? "then_branch" : "else_branch", {}));
    try {
        return give_all(n, both_branches(n, condition));
    } catch (const std::runtime_error& fault) {
        // A branch need not suit the shapes with which it is never taken.
        throw needs_constant{0, fault.what()};
    }
}

/// The body's results for one step: its condition, its state, and what it adds to each stacked output.
terms loop_body(const node& n, const term& counter, const terms& state) {
    const term goes_on = n.home.constant({element::boolean, {}, "\1"}, "");
    const terms given = n.graph("body", joined({counter, goes_on}, state));
    require(given.size() == 1 + n.output_names.size() && given.size() > state.size(), "the body gives ",
            given.size(), " results");
    return joined({one_bool(given[0])}, part_of(given, 1, std::ssize(given)));
}

/// For a loop that gives only its state, and so may stop at any step.
term open_ended_loop(node& n) {
    require(n.has(index{0}) || n.has(1), "with neither a count nor a condition, it never ends");
    const auto allowed = [&](const term& condition, const term& counter) {
        if (!n.has(index{0})) return condition;
        const term is_short = infix(counter, "<", n.scalar(0));
        return n.has(1) ? infix(condition, "&", is_short) : is_short;
    };
    const term zero = n.home.constant(integer_array({0}, {}), "");
    const terms start = joined({allowed(n.has(1) ? n.scalar(1) : term(), zero), zero}, inputs_from(n, 2));
    const terms last = n.home.while_loop(start, [&](const terms& state, const terms&) {
        const terms given = loop_body(n, state[1], part_of(state, 2, std::ssize(state)));
        const term counter = n.let(state[1] + 1, "counter");
        return loop_terms{joined({allowed(given[0], counter), counter}, part_of(given, 1, std::ssize(given))),
                          {}};
    });
    return give_all(n, part_of(last, 2, std::ssize(last)));
}

term loop(node& n) {
    const terms start = inputs_from(n, 2);
    const index carried = std::ssize(start);
    if (std::ssize(n.output_names) <= carried) return open_ended_loop(n);

    const char* why = "the length of its stacked outputs depends on data";
    if (!n.has(index{0})) refuse(why);
    if (!n[0].known && n[0].extents.empty()) throw needs_constant{0, why};
    if (n.has(1) && !n[1].known) throw needs_constant{1, why};
    require(n[0].size() == 1, "the count must be one number");
    const index count = n.has(1) && !is_true(n.scalar(1)) ? 0 : max_of(n.integers(index{0})[0], 0);
    const loop_terms done =
        n.home.scan(start, {arange(n.home, count)}, [&](const terms& state, const terms& x) {
            const terms given = loop_body(n, x[0], state);
            if (n.has(1) && !is_true(given[0])) refuse(why);
            return loop_terms{part_of(given, 1, 1 + carried), part_of(given, 1 + carried, std::ssize(given))};
        });
    return give_all(n, joined(done.state, done.items));
}

/// One entry for each of `count` tensors, 0 by default.
dims for_each_tensor(const node& n, const char* attribute, index count) {
    return checked(n.integers(attribute, dims(count, 0)), count, any_sign, attribute);
}

term scan_node(node& n) {
    const terms all = inputs_from(n, 0);
    const index scanned = n.integer("num_scan_inputs"),
                carried = std::ssize(all) - std::max<index>(scanned, 0);
    const index stacked = std::ssize(n.output_names) - carried;
    require(scanned >= 1 && carried >= 0 && stacked >= 0, "num_scan_inputs does not suit the node");
    terms xs = part_of(all, carried, std::ssize(all));
    for (index i = 0; i < scanned; ++i) {
        const index axis = normal_axis(for_each_tensor(n, "scan_input_axes", scanned)[i], xs[i].rank());
        xs[i] = move_axis(xs[i], axis, 0);
        if (for_each_tensor(n, "scan_input_directions", scanned)[i] != 0) xs[i] = flip(xs[i], 0);
        require(may_equal(xs[i].shape[0], xs[0].shape[0]), "the scanned inputs differ in length");
    }
    loop_terms done = n.home.scan(part_of(all, 0, carried), xs, [&](const terms& state, const terms& x) {
        const terms given = n.graph("body", joined(state, x));
        require(std::ssize(given) == carried + stacked, "the body gives ", given.size(), " results");
        return loop_terms{part_of(given, 0, carried), part_of(given, carried, carried + stacked)};
    });
    for (index i = 0; i < stacked; ++i) {
        term& y = done.items[i];
        if (for_each_tensor(n, "scan_output_directions", stacked)[i] != 0) y = flip(y, 0);
        y = move_axis(y, 0, normal_axis(for_each_tensor(n, "scan_output_axes", stacked)[i], y.rank()));
    }
    return give_all(n, joined(done.state, done.items));
}

}  // namespace

operator_table control_operators() {
    return {
        {"If", branch, "then_branch else_branch"},
        {"Loop", loop, "body"},
        {"Scan",
         scan_node,
         "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions",
         {},
         9},
    };
}

}  // namespace importer
