// Attention, and the rotation that gives it positions.
#include <cmath>

#include "../node.hpp"

namespace importer {
namespace {

/// With the axes batch, head, position and feature.
term by_heads(const node& n, index input, const char* attribute) {
    const term& x = n[input];
    if (x.rank() == 4) return x;
    require(x.rank() == 3, "input ", input, " must have rank 3 or 4");
    const index heads = checked({n.integer(attribute)}, 1, 1, attribute)[0];
    return transpose(reshape(x, {x.shape[0], x.shape[1], heads, quotient_of(x.shape[2], heads)}),
                     {0, 2, 1, 3});
}

/// Back in the form of the first input.
term like_first(const node& n, const term& x) {
    if (n[0].rank() == 4) return x;
    return reshape(transpose(x, {0, 2, 1, 3}), {x.shape[0], x.shape[2], count_of({x.shape[1], x.shape[3]})});
}

term with_past(const node& n, index past, const term& x) {
    return n.let(n.has(past) ? concat({n.ranked(past, 4), x}, 2) : x, "present");
}

/// Whether each query may see each key, if anything but the mask limits that.
std::optional<term> visible_keys(const node& n, const dims& scores) {
    std::optional<term> visible;
    const auto limit = [&](const term& holds) { visible = visible ? infix(*visible, "&", holds) : holds; };
    const term key = positions(n.home, scores, 3);
    term query = positions(n.home, scores, 2);
    if (n.has(4)) query = query + n[4].shape[2];
    if (n.has(6)) {
        limit(infix(key, "<", along(n[6], 0, 4)));
        query = query + (along(n[6], 0, 4) - scores[2]);
    }
    const term ahead = n.let(key - query, "ahead");
    const index left = n.integer("left_window_size", -1), right = n.integer("right_window_size", -1);
    require(left >= -1 && right >= -1, "a window's size is under -1");
    if (n.integer("is_causal") != 0) limit(infix(ahead, "<=", 0));
    if (left >= 0) limit(infix(ahead, ">=", -left));
    if (right >= 0) limit(infix(ahead, "<=", right));
    return visible;
}

/// What is added to the scores: the mask, and minus infinity for a key that is hidden.
std::optional<term> score_bias(const node& n, const term& scores) {
    const auto hiding = [&](const term& visible) {
        return where(visible, full(n.home, scores.type, {1}, 0), -INFINITY);
    };
    std::optional<term> bias;
    if (n.has(3)) {
        const term& mask = n.ranked(3, 1);
        const index missing = difference_of(scores.shape[3], mask.shape.back());
        const term added = mask.type == element::boolean ? hiding(mask) : cast(mask, scores.type);
        // Two open extents are taken to be equal, which kiln then checks.
        const bool is_short = n.opset >= 24 && !is_open(missing) && missing > 0;
        bias = is_short ? pad(added, mask.rank() - 1, 0, missing, {.fill = -INFINITY}) : added;
    }
    if (const std::optional<term> visible = visible_keys(n, scores.shape))
        bias = bias ? *bias + hiding(*visible) : hiding(*visible);
    return bias;
}

/// Each key or value head serves a run of query heads.
term for_each_query_head(const term& x, index heads) {
    require_constant({x.shape[1], heads}, "the number of heads");
    require(x.shape[1] > 0 && heads % x.shape[1] == 0, x.shape[1], " heads cannot serve ", heads);
    return repeat(x, 1, heads / x.shape[1]);
}

term attention(node& n) {
    require(n.has(4) == n.has(5) && !(n.has(4) && n.has(6)), "the inputs of its cache do not go together");
    const term q = by_heads(n, 0, "q_num_heads");
    const term k = n.more_outputs[1] = with_past(n, 4, by_heads(n, 1, "kv_num_heads"));
    const term v = n.more_outputs[2] = with_past(n, 5, by_heads(n, 2, "kv_num_heads"));
    require_constant({q.shape[3]}, "the size of a head");
    const double scale = n.has("scale") ? n.real("scale") : 1 / std::sqrt(static_cast<double>(q.shape[3]));

    const term keys = transpose(for_each_query_head(k, q.shape[1]), {0, 1, 3, 2});
    const term raw = n.let(matmul(q * scale, keys), "scores");
    const float cap = n.real("softcap");
    const term capped = n.let(cap > 0 ? cap * call("tanh", {raw / cap}) : raw, "capped");
    std::optional<term> bias = score_bias(n, raw);
    if (bias) bias = n.let(*bias, "bias");
    const term biased = n.let(bias ? capped + *bias : capped, "biased");
    require(may_equal(biased.shape, raw.shape), "the mask is larger than the scores");

    const term wide = n.integer("softmax_precision") == static_cast<index>(element::f64)
                          ? cast(biased, element::f64)
                          : biased;
    term shares = call("softmax", wide, "3", wide.shape);
    if (wide.type != q.type) shares = cast(shares, q.type);
    // A query that sees no key gives zeros.
    if (bias)
        shares = where(infix(reduce("amax", *bias, {bias->rank() - 1}, true), "==", -INFINITY), 0, shares);
    shares = n.let(shares, "shares");
    const term stages[] = {raw, capped, biased, shares};
    n.more_outputs[3] = stages[n.integer("qk_matmul_output_mode")];
    return like_first(n, matmul(shares, cast(for_each_query_head(v, q.shape[1]), q.type)));
}

term rotary_embedding(node& n) {
    const term x = n.let(by_heads(n, 0, "num_heads"), "heads");
    const index width = x.shape[3], stated = n.integer("rotary_embedding_dim");
    require_constant({width}, "the size of a head");
    const index turned = stated == 0 ? width : stated, half = turned / 2;
    require(turned > 0 && turned <= width && turned % 2 == 0, "it cannot turn ", turned, " of ", width,
            " features");
    const auto table = [&](index input) {
        const term rows = n.has(3) ? take(n.ranked(input, 2), n[3], 0) : n[input];
        require(rows.rank() == 3 && rows.shape[2] == half, "input ", input, " does not suit ", turned,
                " features");
        return n.let(reshape(rows, {rows.shape[0], 1, rows.shape[1], half}), "table");
    };
    const term cosine = table(1), sine = table(2);
    const index step = n.integer("interleaved") != 0 ? 2 : 1;
    const term a = n.let(slice(x, 3, 0, half, step), "first");
    const term b = n.let(slice(x, 3, step == 2 ? 1 : half, half, step), "second");
    const std::vector<term> parts = {cosine * a - sine * b, sine * a + cosine * b};
    const term y =
        step == 1 ? concat(parts, 3) : reshape(stack(parts, 4), {x.shape[0], x.shape[1], x.shape[2], turned});
    return like_first(n, turned == width ? y : concat({y, slice(x, 3, turned, width - turned)}, 3));
}

}  // namespace

operator_table attention_operators() {
    return {
        {"Attention", attention,
         "is_causal kv_num_heads q_num_heads qk_matmul_output_mode=0|1|2|3 scale softcap "
         "softmax_precision:type "
         "left_window_size right_window_size"},
        {"RotaryEmbedding", rotary_embedding, "interleaved num_heads rotary_embedding_dim"},
    };
}

}  // namespace importer
