#include "shape_arithmetic.hpp"

#include <algorithm>
#include <set>

namespace importer {
namespace {

using maybe_extent = std::optional<index>;

maybe_extent is_less(index a, index b) {
    if (is_at_least(a, b)) return 0;
    return is_at_least(b, sum_of(a, 1)) ? maybe_extent(1) : std::nullopt;
}

maybe_extent is_equal(index a, index b) {
    if (a == b) return 1;
    return is_less(a, b) == 1 || is_less(b, a) == 1 ? maybe_extent(0) : std::nullopt;
}

/// ONNX rounds towards zero, which is down only for such operands.
maybe_extent divided(index a, index b) {
    return is_at_least(a, 0) && is_at_least(b, 1) ? maybe_extent(quotient_of(a, b)) : std::nullopt;
}

maybe_extent left_over(index a, index b) {
    const maybe_extent times = divided(a, b);
    if (!times) return std::nullopt;
    const index rest = difference_of(a, product_of(*times, b));
    assume_not_negative(rest);
    return rest;
}

const std::map<std::string_view, maybe_extent (*)(index, index)> extent_formulas = {
    {"Add", [](index a, index b) -> maybe_extent { return sum_of(a, b); }},
    {"Sub", [](index a, index b) -> maybe_extent { return difference_of(a, b); }},
    {"Mul", [](index a, index b) -> maybe_extent { return product_of(a, b); }},
    {"Min", [](index a, index b) -> maybe_extent { return min_of(a, b); }},
    {"Max", [](index a, index b) -> maybe_extent { return max_of(a, b); }},
    {"Div", divided},
    {"Mod", left_over},
    {"Equal", is_equal},
    {"Less", is_less},
    {"Greater", [](index a, index b) { return is_less(b, a); }},
};

/// As if the open extents were numbers.
term disguised(const node& n, index input) {
    return n.home.constant(integer_array(n.integers(input), n[input].shape), "");
}

std::optional<term> follow_pairs(const node& n) {
    const dims shape = broadcast(n[0].shape, n[1].shape);
    const term a = broadcast_to(disguised(n, 0), shape), b = broadcast_to(disguised(n, 1), shape);
    if (!a.known || !b.known) return std::nullopt;
    dims numbers;
    for (index i = 0; i < a.size(); ++i) {
        const maybe_extent each = extent_formulas.at(n.op)(a.known->integer(i), b.known->integer(i));
        if (!each) return std::nullopt;
        numbers.push_back(*each);
    }
    const bool compares = n.op == "Equal" || n.op == "Less" || n.op == "Greater";
    return extents_term(n.home, numbers, shape, compares ? element::boolean : n[0].type);
}

std::optional<term> follow_arithmetic(const node& n) {
    if (extent_formulas.contains(n.op) && n.inputs.size() == 2 && !n.has("axis")) return follow_pairs(n);
    const auto to = static_cast<element>(n.integer("to"));
    if (n.op == "Cast" && (to == element::i64 || to == element::i32))
        return extents_term(n.home, n.integers(index{0}), n[0].shape, to);
    if (n.op != "ReduceProd" || n[0].rank() != 1 || n.integer("noop_with_empty_axes") != 0)
        return std::nullopt;
    index total = 1;
    for (const index each : n.integers(index{0})) total = product_of(total, each);
    return extents_term(n.home, {total}, dims(n.integer("keepdims") != 0, 1), n[0].type);
}

/// An operator that only moves numbers can do so without knowing that they stand for formulas.
bool follow_moves(node& n, const operator_row& row) {
    node moved = n;
    element type{};
    for (index i = 0; i < std::ssize(n.inputs); ++i) {
        const bool is_data = n.op == "Concat" || (n.op == "Where") == (i > 0);
        if (!is_data && n.has(i) && !n[i].known) return false;
        if (!is_data) continue;
        moved.inputs[i] = disguised(n, i);
        type = n[i].type;
    }
    const term first = row.translate(moved);
    moved.more_outputs[0] = first;
    for (auto& [output, x] : moved.more_outputs) {
        if (!x.known) return false;
        dims numbers;
        for (index i = 0; i < x.size(); ++i) numbers.push_back(x.known->integer(i));
        x = extents_term(n.home, numbers, x.shape, type);
    }
    n.more_outputs = moved.more_outputs;
    return true;
}

}  // namespace

term extents_term(program& home, const dims& numbers, const dims& shape, element type) {
    if (!has_open(numbers)) {
        array known{type, shape, {}};
        for (const index each : numbers) known.push_bits(each);
        return home.constant(known, "shape");
    }
    std::string list;
    for (const index each : numbers)
        list += join(list.empty() ? "" : ", ", "kiln::cast<", cpp_name(type), ">(", term(each).code, ")");
    term result =
        shape.empty()
            ? term(&home, list, type, {})
            : reshape({&home, join("kiln::stack({", list, "})"), type, {std::ssize(numbers)}}, shape);
    result.extents = numbers;
    return result;
}

bool follow_extents(node& n, const operator_row& row) {
    static const std::set<std::string_view> movers = {"Concat", "Flatten", "Gather",  "Identity",  "Reshape",
                                                      "Slice",  "Split",   "Squeeze", "Unsqueeze", "Where"};
    const auto holds_extents = [](const std::optional<term>& x) { return x && !x->extents.empty(); };
    const auto is_followed = [&](const std::optional<term>& x) {
        return !x || holds_extents(x) || (x->known && !is_float(x->type) && x->size() <= small_constant);
    };
    if (std::ranges::none_of(n.inputs, holds_extents) || !std::ranges::all_of(n.inputs, is_followed))
        return false;
    if (movers.contains(n.op)) return follow_moves(n, row);
    const std::optional<term> result = follow_arithmetic(n);
    if (result) n.more_outputs[0] = *result;
    return result.has_value();
}

}  // namespace importer
