// Operators that rescale by statistics.
#include <algorithm>
#include <cmath>

#include "../node.hpp"

namespace importer {
namespace {

element working_type(const term& x) { return x.type == element::f64 ? element::f64 : element::f32; }

/// An input with one number for each channel, laid out to broadcast against the first input. A vector
/// has one channel.
term per_channel(const node& n, index input) {
    const term& x = n.ranked(0, 1);
    const dims channels = {x.rank() == 1 ? 1 : x.shape[1]};
    require(n[input].shape == channels, "input ", input, " must have one number for each channel");
    return cast(along(n[input], 1, std::max<index>(x.rank(), 2)), working_type(x));
}

struct moments {
    term mean, deviation, variance;
};

moments moments_of(const node& n, const dims& axes) {
    const term x = cast(n[0], working_type(n[0]));
    const term mean = n.let(reduce("mean", x, axes, true), "mean");
    const term deviation = n.let(x - mean, "deviation");
    return {mean, deviation, reduce("mean", deviation * deviation, axes, true)};
}

/// The convolution before it, with filters and a bias that do the normalization too, if all are known.
std::optional<term> folded_into_conv(const node& n) {
    if (!n[0].maker || n[0].maker->op != "Conv" || n[0].type != working_type(n[0])) return std::nullopt;
    node conv = *n[0].maker;
    const auto is_known = [](const std::optional<term>& x) { return !x || x->known; };
    if (!std::all_of(n.inputs.begin() + 1, n.inputs.end(), is_known) ||
        !std::all_of(conv.inputs.begin() + 1, conv.inputs.end(), is_known))
        return std::nullopt;
    const index filters = n[0].shape[1];
    std::vector<double> weights = conv.reals(1),
                        bias = conv.has(2) ? conv.reals(2) : std::vector<double>(filters);
    for (index k = 0; k < filters; ++k) {
        const auto given = [&](index input) { return n[input].known->real(k); };
        const double gain = given(1) / std::sqrt(given(4) + n.real("epsilon"));
        if (!std::isfinite(gain)) return std::nullopt;
        bias[k] = (bias[k] - given(3)) * gain + given(2);
        const index taps = std::ssize(weights) / filters;
        for (index i = 0; i < taps; ++i) weights[k * taps + i] *= gain;
    }
    conv.inputs = {conv[0], n.home.constant(real_array(n[0].type, weights, conv[1].shape), conv[1].origin),
                   n.home.constant(real_array(n[0].type, bias, {filters}), n[2].origin)};
    return operators().at("Conv").translate(conv);
}

term batch_norm(node& n) {
    if (n.wants(1) || n.wants(2) || n.wants(3) || n.wants(4))
        refuse("the outputs of training are not supported");
    const term gain =
        n.let(per_channel(n, 1) * call("rsqrt", {per_channel(n, 4) + n.real("epsilon")}), "gain");
    const term y = cast((cast(n[0], gain.type) - per_channel(n, 3)) * gain + per_channel(n, 2), n[0].type);
    return folded_into_conv(n).value_or(y);
}

term instance_norm(node& n) {
    const moments m = moments_of(n, sequence(2, n.ranked(0, 3).rank()));
    const term gain = n.let(per_channel(n, 1) * call("rsqrt", {m.variance + n.real("epsilon")}), "gain");
    return cast(m.deviation * gain + per_channel(n, 2), n[0].type);
}

term layer_norm(node& n) {
    const index rank = n[0].rank();
    const moments m = moments_of(n, sequence(normal_axis(n.integer("axis"), rank), rank));
    const term gain = n.let(call("rsqrt", {m.variance + n.real("epsilon")}), "gain");
    n.more_outputs[1] = cast(m.mean, element::f32);
    n.more_outputs[2] = cast(gain, element::f32);
    term y = cast(m.deviation * gain, n[0].type) * n[1];
    if (n.has(2)) y = y + n[2];
    require(may_equal(y.shape, n[0].shape), "the scale or the bias is larger than the input");
    return y;
}

term rms_norm(node& n) {
    const term x = cast(n[0], working_type(n[0]));
    const dims axes = sequence(normal_axis(n.integer("axis", -1), x.rank()), x.rank());
    const term gain =
        n.let(call("rsqrt", {reduce("mean", x * x, axes, true) + n.real("epsilon", 1e-5F)}), "gain");
    term y = cast(x * gain, n[1].type) * n[1];
    require(may_equal(y.shape, x.shape), "the scale is larger than the input");
    return y;
}

term group_norm(node& n) {
    const term& x = n.ranked(0, 2);
    const index groups = checked({n.integer("num_groups")}, 1, 1, "num_groups")[0];
    require_constant({x.shape[1]}, "the channels");
    require(x.shape[1] % groups == 0, "the groups do not divide the channels");
    node grouped = n;
    grouped.inputs[0] = n.let(
        reshape(x, {x.shape[0], groups, quotient_of(count_of(x.shape, 1, x.rank()), groups)}), "groups");
    const moments m = moments_of(grouped, {2});
    const term y = reshape(m.deviation * call("rsqrt", {m.variance + n.real("epsilon", 1e-5F)}), x.shape);
    return cast(y * per_channel(n, 1) + per_channel(n, 2), x.type);
}

term mean_variance_norm(node& n) {
    const dims given = n.integers("axes");
    const moments m =
        moments_of(n, given.empty() ? sequence(0, n[0].rank()) : normal_axes(given, n[0].rank()));
    return cast(m.deviation / (call("sqrt", {m.variance}) + n.real("epsilon", 1e-9F)), n[0].type);
}

term local_response_norm(node& n) {
    const term& x = n.ranked(0, 2);
    const index size = checked({n.integer("size")}, 1, 1, "size")[0];
    if (x.size() == 0) return x;
    const term squares = windows(pad(x * x, 1, (size - 1) / 2, size / 2), 1, size);
    const term energy = n.let(reduce("sum", squares, {x.rank()}, false), "energy");
    const double alpha = static_cast<double>(n.real("alpha")) / static_cast<double>(size);
    return x / call("pow", {n.real("bias") + alpha * energy, n.real("beta")});
}

}  // namespace

operator_table normalization_operators() {
    return {
        {"BatchNormalization", batch_norm, "epsilon momentum is_test=1 spatial=1 training_mode=0"},
        {"InstanceNormalization", instance_norm, "epsilon"},
        {"LayerNormalization", layer_norm, "axis epsilon stash_type=1"},
        {"RMSNormalization", rms_norm, "axis epsilon stash_type=1"},
        {"GroupNormalization", group_norm, "epsilon num_groups stash_type=1"},
        {"MeanVarianceNormalization", mean_variance_norm, "axes epsilon"},
        {"LRN", local_response_norm, "alpha beta bias size"},
    };
}

}  // namespace importer
