#include "opsets.hpp"

#include <algorithm>

namespace importer {
namespace {

constexpr index last_library_opset = 17;

/// Values of `attribute::kind`.
enum kind { an_integer = 2, a_string = 3, integers = 7 };

struct new_attribute {
    const char* op;
    index since;
    const char* name;
    kind is;
};

constexpr new_attribute new_attributes[] = {
    {"Resize", 18, "antialias", an_integer},
    {"Resize", 18, "axes", integers},
    {"Resize", 18, "keep_aspect_ratio_policy", a_string},
    {"Split", 18, "num_outputs", an_integer},
    {"AveragePool", 19, "dilations", integers},
    {"Cast", 19, "saturate", an_integer},
    {"CastLike", 19, "saturate", an_integer},
    {"QuantizeLinear", 19, "saturate", an_integer},
    {"Gelu", 20, "approximate", a_string},
    {"DequantizeLinear", 21, "block_size", an_integer},
    {"QuantizeLinear", 21, "block_size", an_integer},
    {"QuantizeLinear", 21, "output_dtype", an_integer},
};

void add_axes_input(schema& spec, std::vector<element> types) {
    spec.inputs.push_back({"axes", "axes", std::move(types), true});
    ++spec.max_inputs;
}

}  // namespace

std::optional<schema> find_schema(const std::string& op, index opset) {
    // Gelu is new, and takes what Sigmoid takes.
    const bool is_gelu = op == "Gelu" && opset >= 20;
    std::optional<schema> spec =
        library_schema(is_gelu ? "Sigmoid" : op, std::min(opset, last_library_opset));
    if (!spec || opset <= last_library_opset) return spec;

    for (const new_attribute& each : new_attributes)
        if (op == each.op && opset >= each.since) spec->attribute_kinds[each.name] = each.is;
    if (op == "Pad") add_axes_input(*spec, {element::i32, element::i64});
    if (op.starts_with("Reduce") && spec->attribute_kinds.erase("axes") > 0) {
        add_axes_input(*spec, {element::i64});
        spec->attribute_kinds["noop_with_empty_axes"] = an_integer;
    }
    return spec;
}

}  // namespace importer
