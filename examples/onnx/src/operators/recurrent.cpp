// RNN, GRU and LSTM. The inputs' share of the gates is one product over all steps, ahead of the scan.
#include "../node.hpp"

namespace importer {
namespace {

/// One direction of a layer.
struct cell {
    const node& n;
    index direction, hidden;
    std::vector<std::string> activations;

    /// This direction's part of an input.
    term own(index input) const { return select(n[input], 0, direction); }
    /// Runs of `hidden` on the last axis.
    term gates(const term& all, index first, index count = 1) const {
        return slice(all, all.rank() - 1, first * hidden, count * hidden);
    }
    /// `x` times those gates' recurrent weights.
    term recurrence(const term& x, index first, index count) const {
        return n.let(matmul(x, gates(transpose(own(2), {1, 0}), first, count)), "recurrence");
    }
    term apply(index which, const term& x) const {
        const std::string& name = activations[which];
        return call(name == "Sigmoid" ? "sigmoid" : name == "Tanh" ? "tanh" : "relu", {x});
    }
    term activate(index which, const term& x) const {
        return apply(which, n.has("clip") ? call("clip", {x, -n.real("clip"), n.real("clip")}) : x);
    }
};

/// The next state, from the last and from the input's share of the gates. The output is its first part.
using cell_step = std::vector<term> (*)(const cell&, const std::vector<term>& state, const term& x);

std::vector<term> rnn_step(const cell& c, const std::vector<term>& state, const term& x) {
    return {c.activate(0, x + c.recurrence(state[0], 0, 1))};
}

/// The recurrent bias of the candidate is then inside the reset gate.
bool resets_late(const node& n) { return n.integer("linear_before_reset") != 0; }

std::vector<term> gru_step(const cell& c, const std::vector<term>& state, const term& x) {
    const term& h = state[0];
    const term mixed = c.recurrence(h, 0, resets_late(c.n) ? 3 : 2);
    const term update = c.n.let(c.activate(0, c.gates(x, 0) + c.gates(mixed, 0)), "update");
    const term reset = c.n.let(c.activate(0, c.gates(x, 1) + c.gates(mixed, 1)), "reset");
    term past = resets_late(c.n) ? c.gates(mixed, 2) : c.recurrence(reset * h, 2, 1);
    if (resets_late(c.n)) past = reset * (c.n.has(3) ? past + c.gates(c.own(3), 5) : past);
    return {(1 - update) * c.activate(1, c.gates(x, 2) + past) + update * h};
}

std::vector<term> lstm_step(const cell& c, const std::vector<term>& state, const term& x) {
    const term all = c.n.let(x + c.recurrence(state[0], 0, 4), "gates");
    const auto gate = [&](index k, const term& memory) {
        return c.activate(0, c.n.has(7) ? c.gates(all, k) + c.gates(c.own(7), k) * memory : c.gates(all, k));
    };
    const term memory =
        c.n.let(gate(2, state[1]) * state[1] + gate(0, state[1]) * c.activate(1, c.gates(all, 3)), "memory");
    return {gate(1, memory) * c.apply(2, memory), memory};
}

struct cell_kind {
    cell_step step;
    index gates, states;
    std::vector<std::string> activations;
};

std::vector<std::string> activations_of(const node& n, const cell_kind& kind, index direction) {
    if (!n.has("activations")) return kind.activations;
    const std::vector<std::string>& all = n.attributes.at("activations").texts;
    const index count = std::ssize(kind.activations);
    require(std::ssize(all) >= (direction + 1) * count, "it has too few activations");
    for (const std::string& name : all)
        if (name != "Sigmoid" && name != "Tanh" && name != "Relu")
            refuse("activation ", quote(name), " is not supported, only Sigmoid|Tanh|Relu");
    return {all.begin() + direction * count, all.begin() + (direction + 1) * count};
}

term input_gates(const cell& c, const cell_kind& kind, const term& x) {
    term gates = matmul(x, transpose(c.own(1), {1, 0}));
    if (!c.n.has(3)) return gates;
    const index added = resets_late(c.n) ? 2 : kind.gates;
    const term recurrent = pad(c.gates(c.own(3), kind.gates, added), 0, 0, (kind.gates - added) * c.hidden);
    return gates + (c.gates(c.own(3), 0, kind.gates) + recurrent);
}

/// `x` has the steps first, and so has the one item of the result.
loop_terms run_cell(const cell& c, const cell_kind& kind, const term& x, bool is_reversed) {
    const node& n = c.n;
    const auto ordered = [&](const term& steps) { return is_reversed ? flip(steps, 0) : steps; };
    std::vector<term> start, xs = {ordered(n.let(input_gates(c, kind, x), "gates"))};
    for (index i = 5; i < 5 + kind.states; ++i)
        start.push_back(n.has(i)
                            ? reshape(select(n[i], n.integer("layout"), c.direction), {x.shape[1], c.hidden})
                            : full(n.home, x.type, {x.shape[1], c.hidden}, 0));
    if (n.has(4))
        xs.push_back(ordered(infix(along(arange(n.home, x.shape[0]), 0, 3), "<", along(n[4], 1, 3))));
    loop_terms done =
        n.home.scan(start, xs, [&](const std::vector<term>& state, const std::vector<term>& now) {
            std::vector<term> next = kind.step(c, state, now[0]);
            const term y = next[0] = n.let(next[0], "hidden");
            if (!n.has(4)) return loop_terms{next, {y}};
            // Past its own length, a sequence keeps its state and gives zeros.
            for (index i = 0; i < kind.states; ++i) next[i] = where(now[1], next[i], state[i]);
            return loop_terms{next, {where(now[1], y, 0)}};
        });
    done.items[0] = ordered(done.items[0]);
    return done;
}

term recurrent_layer(node& n, const cell_kind& kind) {
    require(n[0].rank() == 3 && n[2].rank() == 3, "the input and the weights must have rank 3");
    require_constant(n[2].shape, "the weights' shape");
    const index layout = n.integer("layout"), hidden = n[2].shape[2], width = kind.gates * hidden;
    const index directions = n.text("direction") == "bidirectional" ? 2 : 1;
    require(n.integer("hidden_size", hidden) == hidden, "hidden_size is not that of the weights");
    const term x = move_axis(n[0], layout, 0);
    const index batch = x.shape[1];
    const dims state = layout == 0 ? dims{directions, batch, hidden} : dims{batch, directions, hidden};
    const dims shapes[] = {{directions, width, x.shape[2]},
                           {directions, width, hidden},
                           {directions, 2 * width},
                           {batch},
                           state,
                           state,
                           {directions, 3 * hidden}};
    for (index i = 1; i < 8; ++i)
        if (n.has(i))
            require(may_equal(n[i].shape, shapes[i - 1]), "input ", i, " has shape ", braced(n[i].shape),
                    ", not ", braced(shapes[i - 1]));

    std::vector<std::vector<term>> outputs(1 + kind.states);
    for (index d = 0; d < directions; ++d) {
        const cell c{n, d, hidden, activations_of(n, kind, d)};
        const loop_terms done = run_cell(c, kind, x, d == 1 || n.text("direction") == "reverse");
        outputs[0].push_back(done.items[0]);
        for (index i = 0; i < kind.states; ++i) outputs[1 + i].push_back(done.state[i]);
    }
    for (index i = 1; i <= kind.states; ++i) n.more_outputs[i] = stack(outputs[i], layout);
    const term y = stack(outputs[0], 1);
    return layout == 0 ? y : move_axis(y, 2, 0);
}

}  // namespace

operator_table recurrent_operators() {
    constexpr const char* attributes =
        "activations clip direction=forward|reverse|bidirectional hidden_size layout=0|1 input_forget=0 "
        "linear_before_reset";
    return {
        {"RNN", [](node& n) { return recurrent_layer(n, {rnn_step, 1, 1, {"Tanh"}}); }, attributes, {}, 7},
        {"GRU",
         [](node& n) { return recurrent_layer(n, {gru_step, 3, 1, {"Sigmoid", "Tanh"}}); },
         attributes,
         {},
         7},
        {"LSTM",
         [](node& n) { return recurrent_layer(n, {lstm_step, 4, 2, {"Sigmoid", "Tanh", "Tanh"}}); },
         attributes,
         {},
         7},
    };
}

}  // namespace importer
