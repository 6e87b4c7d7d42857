#include "opsets.hpp"

#include <algorithm>
#include <sstream>

namespace importer {
namespace {

constexpr index last_library_opset = 17;

/// A change to an operator, or a new operator.
struct amendment {
    const char* op;
    index since;
    /// Each is `name:kind`, with the letters of `kind_letters`. A name alone removes the attribute.
    const char* attributes;
    /// If any, they replace all. Each is `name:variable:types`, with the letters of `types_named`, and then a
    /// `?` if it is optional.
    const char* inputs = "";
    index max_outputs = 1;
};

/// At the values of `attribute::kind`: a float, an integer, a string, and a list of integers.
constexpr std::string_view kind_letters = " fis   I";

constexpr const char *one_float = "X:T:f", *two_floats = "A:T:f B:T:f", *two_integers = "A:T:n B:T:n";

// Those of one operator are in the order of their opsets.
constexpr amendment amendments[] = {
    {"Attention", 23,
     "is_causal:i kv_num_heads:i q_num_heads:i qk_matmul_output_mode:i scale:f softcap:f softmax_precision:i",
     "Q:T:f K:T:f V:V:f attn_mask:M:fnb? past_key:T:f? past_value:V:f?", 4},
    {"Attention", 24, "",
     "Q:T:f K:T:f V:V:f attn_mask:M:fnb? past_key:T:f? past_value:V:f? nonpad_kv_seqlen:L:l?"},
    {"Attention", 25, "left_window_size:i right_window_size:i"},
    {"AveragePool", 19, "dilations:I"},
    {"BitShift", 28, "", two_integers},
    {"BitwiseAnd", 18, "", two_integers},
    {"BitwiseNot", 18, "", "X:T:n"},
    {"BitwiseOr", 18, "", two_integers},
    {"BitwiseXor", 18, "", two_integers},
    {"Cast", 19, "saturate:i"},
    {"Cast", 24, "round_mode:s"},
    {"CastLike", 19, "saturate:i"},
    {"CastLike", 24, "round_mode:s"},
    {"DFT", 20, "axis", "input:T:f dft_length:N:i? axis:L:l?"},
    {"DequantizeLinear", 19, "", "x:T:q x_scale:S:f x_zero_point:T:q?"},
    {"DequantizeLinear", 21, "block_size:i"},
    {"DequantizeLinear", 23, "output_dtype:i"},
    {"Expm1", 29, "", one_float},
    {"GatherND", 29, "", "data:T:fnb indices:I:i"},
    {"GeGLU", 29, "approximate:s", two_floats},
    {"Gelu", 20, "approximate:s", one_float},
    {"GroupNormalization", 21, "epsilon:f num_groups:i stash_type:i", "X:T:f scale:T:f bias:T:f"},
    {"Log1p", 29, "", one_float},
    {"MeanVarianceNormalization", 29, "epsilon:f"},
    {"Mish", 18, "", one_float},
    {"Pad", 18, "", "data:T:fnb pads:L:l constant_value:T:fnb? axes:I:i?"},
    {"QLinearMatMul", 21, "",
     "a:A:c a_scale:S:f a_zero_point:A:c b:B:c b_scale:S:f b_zero_point:B:c y_scale:S:f y_zero_point:Y:c"},
    {"QuantizeLinear", 19, "saturate:i", "x:T:fq y_scale:S:fq y_zero_point:Y:q?"},
    {"QuantizeLinear", 21, "block_size:i output_dtype:i"},
    {"QuantizeLinear", 23, "precision:i"},
    {"RMSNormalization", 23, "axis:i epsilon:f stash_type:i", "X:T:f scale:V:f"},
    {"Range", 27, "stash_type:i"},
    {"ReduceMax", 20, "", "data:T:fnb axes:L:l?"},
    {"ReduceMin", 20, "", "data:T:fnb axes:L:l?"},
    {"Resize", 18, "antialias:i axes:I keep_aspect_ratio_policy:s"},
    {"RotaryEmbedding", 23, "interleaved:i num_heads:i rotary_embedding_dim:i",
     "X:T:f cos_cache:T:f sin_cache:T:f position_ids:L:l?"},
    {"ScatterND", 29, "", "data:T:fnb indices:I:i updates:T:fnb"},
    {"SpaceToDepth", 28, "mode:s"},
    {"Split", 18, "num_outputs:i"},
    {"SwiGLU", 28, "alpha:f", two_floats},
    {"Swish", 24, "alpha:f", one_float},
};

std::vector<element> types_named(std::string_view letters) {
    using enum element;
    static const std::map<char, std::vector<element>> families = {
        {'f', {f16, bf16, f32, f64}},
        {'n', {i8, u8, i16, u16, i32, u32, i64, u64}},
        {'q', {i8, u8, i16, u16, i32}},
        {'c', {i8, u8}},
        {'i', {i32, i64}},
        {'l', {i64}},
        {'b', {boolean}},
        {'?', {}}};
    std::vector<element> types;
    for (const char letter : letters) std::ranges::copy(families.at(letter), std::back_inserter(types));
    return types;
}

void amend(schema& spec, const amendment& change) {
    std::istringstream attributes(change.attributes), inputs(change.inputs);
    for (std::string word; attributes >> word;) {
        const std::string name = word.substr(0, word.find(':'));
        spec.attribute_kinds.erase(name);
        spec.defaults.erase(name);
        if (name != word) spec.attribute_kinds[name] = static_cast<int>(kind_letters.find(word.back()));
    }
    if (*change.inputs != '\0') spec.inputs.clear();
    for (std::string word; inputs >> word;) {
        const std::size_t colon = word.find(':');
        spec.inputs.push_back({word.substr(0, colon), word.substr(colon + 1, 1),
                               types_named(word.substr(colon + 3)), word.ends_with('?')});
        spec.max_inputs = std::ssize(spec.inputs);
        if (!word.ends_with('?')) spec.min_inputs = spec.max_inputs;
    }
    spec.max_outputs = std::max(spec.max_outputs, change.max_outputs);
}

}  // namespace

std::optional<schema> find_schema(const std::string& op, index opset) {
    std::optional<schema> spec = library_schema(op, std::min(opset, last_library_opset));
    if (opset <= last_library_opset) return spec;

    if (spec && op.starts_with("Reduce") && spec->attribute_kinds.contains("axes")) {
        amend(*spec, {"", 18, "axes noop_with_empty_axes:i"});
        spec->inputs.push_back({"axes", "axes", {element::i64}, true});
        ++spec->max_inputs;
    }
    for (const amendment& change : amendments) {
        if (op != change.op || opset < change.since) continue;
        if (!spec) spec.emplace().min_outputs = 1;
        amend(*spec, change);
    }
    if (!spec) return spec;
    for (schema::input& input : spec->inputs)
        if (std::ranges::count(input.types, element::f32) > 0)
            std::ranges::copy(types_named("f"), std::back_inserter(input.types));
    return spec;
}

}  // namespace importer
