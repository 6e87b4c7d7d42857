// Reductions and running totals.
#include "../node.hpp"

namespace importer {
namespace {

/// The reduction that a node asks for, which its formula may use more than once.
struct reducer {
    const node& n;
    dims axes;
    bool keepdims;

    term operator()(const char* function, const term& x) const { return reduce(function, x, axes, keepdims); }
};

template <term (*Formula)(const reducer&, const term&)>
term reduction(node& n) {
    dims axes = normal_axes(n.integers("axes", 1), n[0].rank());
    if (axes.empty() && n.integer("noop_with_empty_axes") == 0) axes = sequence(0, n[0].rank());
    return Formula({n, axes, n.integer("keepdims") != 0}, n[0]);
}

term sum(const reducer& over, const term& x) { return over("sum", x); }
term product(const reducer& over, const term& x) { return over("prod", x); }
term largest(const reducer& over, const term& x) { return over("amax", x); }
term smallest(const reducer& over, const term& x) { return over("amin", x); }
term l1_norm(const reducer& over, const term& x) { return over("sum", call("abs", {x})); }
term sum_of_squares(const reducer& over, const term& x) { return over("sum", x * x); }
term l2_norm(const reducer& over, const term& x) {
    return call("sqrt", {over("sum", over.n.floating(0) * x)});
}
term log_sum(const reducer& over, const term&) { return call("log", {over("sum", over.n.floating(0))}); }

term mean(const reducer& over, const term& x) {
    if (is_float(x.type)) return over("mean", x);
    const term total =
        over.n.let(over("sum", cast(x, is_unsigned(x.type) ? element::u64 : element::i64)), "total");
    return cast(truncated_quotient(total, total.size() == 0 ? 1 : quotient_of(x.size(), total.size())),
                x.type);
}

/// Shifted by the largest element so that nothing overflows, unless that is infinite.
term log_sum_exp(const reducer& over, const term& x) {
    const term peak = over.n.let(reduce("amax", over.n.floating(0), over.axes, true), "peak");
    const term shift = over.n.let(where(call("isinf", {peak}), 0, peak), "shift");
    const term total = over("sum", call("exp", {x - shift}));
    return call("log", {total}) + reshape(shift, total.shape);
}

term position_of(const char* extreme, const node& n) {
    const index axis = normal_axis(n.integer("axis"), n[0].rank());
    const bool keepdims = n.integer("keepdims") != 0;
    if (n.integer("select_last_index") == 0) return reduce(extreme, n[0], {axis}, keepdims);
    return sum_of(n[0].shape[axis], -1) - reduce(extreme, flip(n[0], axis), {axis}, keepdims);
}

term running_total(node& n) {
    const index axis = normal_axis(n.scalar(1).known->integer(0), n[0].rank());
    const bool is_reversed = n.integer("reverse") != 0;
    if (n[0].size() == 0) return n[0];
    term x = is_reversed ? flip(n[0], axis) : n[0];
    if (n.integer("exclusive") != 0) x = pad(x, axis, 1, -1);
    x = cumsum(x, axis);
    return is_reversed ? flip(x, axis) : x;
}

}  // namespace

operator_table reduction_operators() {
    constexpr const char* over_axes = "axes keepdims noop_with_empty_axes";
    constexpr const char* over_one_axis = "axis keepdims select_last_index";
    return {
        {"ReduceSum", reduction<sum>, over_axes, {1}},
        {"ReduceProd", reduction<product>, over_axes, {1}},
        {"ReduceMax", reduction<largest>, over_axes, {1}},
        {"ReduceMin", reduction<smallest>, over_axes, {1}},
        {"ReduceMean", reduction<mean>, over_axes, {1}},
        {"ReduceL1", reduction<l1_norm>, over_axes, {1}},
        {"ReduceL2", reduction<l2_norm>, over_axes, {1}},
        {"ReduceSumSquare", reduction<sum_of_squares>, over_axes, {1}},
        {"ReduceLogSum", reduction<log_sum>, over_axes, {1}},
        {"ReduceLogSumExp", reduction<log_sum_exp>, over_axes, {1}},
        {"ArgMax", [](node& n) { return position_of("argmax", n); }, over_one_axis},
        {"ArgMin", [](node& n) { return position_of("argmin", n); }, over_one_axis},
        {"CumSum", running_total, "exclusive=0|1 reverse=0|1", {1}},
    };
}

}  // namespace importer
