// Activation functions.
#include "monotone.hpp"

namespace importer {
namespace {

term where_negative(const term& x, const term& instead) { return where(infix(x, "<", 0), instead, x); }

term relu(node& n) {
    return monotone(n[0], [](const term& x) { return call("relu", {x}); });
}

term elu(node& n) { return where_negative(n[0], n.real("alpha") * call("expm1", {n[0]})); }

term celu(node& n) {
    const float alpha = n.real("alpha");
    return where_negative(n[0], alpha * call("expm1", {n[0] / alpha}));
}

term gelu(node& n) { return call(n.text("approximate") == "tanh" ? "gelu_tanh" : "gelu", {n[0]}); }

term prelu(node& n) {
    require(may_equal(broadcast(n[0].shape, n[1].shape), n[0].shape), "the slope is larger than the input");
    return where_negative(n[0], n[1] * n[0]);
}

term hard_sigmoid(const term& x, const term& alpha, const term& beta) {
    return call("clip", {alpha * x + beta, 0, 1});
}

/// log(1 + exp(x)), without overflow.
term softplus(node& n) { return call("relu", {n[0]}) + call("log1p", {call("exp", {-call("abs", {n[0]})})}); }

term swish(node& n) { return n[0] * call("sigmoid", {n.real("alpha", 1) * n[0]}); }

term shrink(node& n) {
    const term& x = n.floating(0);
    const float limit = n.real("lambd"), bias = n.real("bias");
    return where(infix(x, "<", -limit), x + bias, where(infix(x, ">", limit), x - bias, 0));
}

/// Before opset 13, these work on the input seen as a matrix that is cut at `axis`.
template <term (*Function)(const node&, const term&, index)>
term on_axis(node& n) {
    const term& x = n[0];
    const index axis = normal_axis(n.integer("axis"), x.rank());
    if (x.size() == 0) return x;
    if (n.opset >= 13 || axis == x.rank() - 1) return Function(n, x, axis);
    const dims matrix = {count_of(x.shape, 0, axis), count_of(x.shape, axis, x.rank())};
    return reshape(Function(n, n.let(reshape(x, matrix), "rows"), 1), x.shape);
}

term softmax(const node&, const term& x, index axis) { return call("softmax", x, join(axis), x.shape); }

term log_softmax(const node& n, const term& x, index axis) {
    const term shifted = n.let(x - reduce("amax", x, {axis}, true), "shifted");
    // The 1 of a peak stays out of the sum, so that a probability near 1 keeps the digits of its logarithm.
    const term peaks = n.let(cast(infix(shifted, "==", 0), x.type), "peaks");
    const term rest = reduce("sum", call("exp", {shifted}) - peaks, {axis}, true);
    return shifted - call("log1p", {rest + (reduce("sum", peaks, {axis}, true) - 1)});
}

term hardmax(const node& n, const term& x, index axis) {
    return cast(infix(positions(n.home, x.shape, axis), "==", reduce("argmax", x, {axis}, true)), x.type);
}

term dropout(node& n) {
    if (n.has(2) && n.scalar(2).known->integer(0) != 0) refuse("training is not supported");
    // The mask was not defined for inference until it became a tensor of bools.
    if (n.opset >= 10) n.more_outputs[1] = full(n.home, element::boolean, n[0].shape, 1);
    return n[0];
}

}  // namespace

operator_table activation_operators() {
    return {
        {"Relu", relu},
        {"Sigmoid", [](node& n) { return call("sigmoid", {n[0]}); }},
        {"LeakyRelu", [](node& n) { return where_negative(n[0], n.real("alpha") * n[0]); }, "alpha"},
        {"ThresholdedRelu", [](node& n) { return where(infix(n[0], ">", n.real("alpha")), n[0], 0); },
         "alpha"},
        {"PRelu", prelu, "", {}, 7},
        {"Elu", elu, "alpha"},
        {"Selu", [](node& n) { return n.real("gamma") * elu(n); }, "alpha gamma"},
        {"Celu", celu, "alpha"},
        {"HardSigmoid", [](node& n) { return hard_sigmoid(n[0], n.real("alpha"), n.real("beta")); },
         "alpha beta"},
        {"HardSwish", [](node& n) { return n[0] * hard_sigmoid(n[0], 1.0 / 6, 0.5); }},
        {"Gelu", gelu, "approximate=none|tanh"},
        {"GeGLU", [](node& n) { return gelu(n) * n[1]; }, "approximate=none|tanh"},
        {"Softplus", softplus},
        {"Mish", [](node& n) { return n[0] * call("tanh", {softplus(n)}); }},
        {"Swish", swish, "alpha"},
        {"SwiGLU", [](node& n) { return swish(n) * n[1]; }, "alpha"},
        {"Softsign", [](node& n) { return n[0] / (1 + call("abs", {n[0]})); }},
        {"Shrink", shrink, "bias lambd"},
        {"Softmax", on_axis<softmax>, "axis"},
        {"LogSoftmax", on_axis<log_softmax>, "axis"},
        {"Hardmax", on_axis<hardmax>, "axis"},
        {"Dropout", dropout, "is_test=1 ratio seed", {2}},
    };
}

}  // namespace importer
