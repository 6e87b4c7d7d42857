#include "check_node.hpp"

#include <algorithm>
#include <sstream>

namespace importer {
namespace {

/// What follows the attribute's name in the row's list, if it is there.
std::optional<std::string> rule_for(const std::string& name, const operator_row& row) {
    std::istringstream words(row.attributes);
    for (std::string word; words >> word;)
        if (word.substr(0, word.find_first_of("=:")) == name) return word.substr(name.size());
    return std::nullopt;
}

bool is_one_of(const std::string& value, const std::string& choices) {
    std::istringstream list(choices);
    for (std::string choice; std::getline(list, choice, '|');)
        if (choice == value) return true;
    return false;
}

/// Empty if the attribute can be translated.
std::string refusal_of(const std::string& name, const attribute& value, const operator_row& row) {
    const std::optional<std::string> rule = rule_for(name, row);
    const std::string subject = "attribute " + quote(name);
    if (!rule) return subject + " is not supported";
    if (!value.refusal.empty()) return join(subject, ": ", value.refusal);
    if (rule->empty()) return "";
    const index number = value.integers.empty() ? 0 : value.integers[0];
    if (*rule == ":type") {
        const auto type = static_cast<element>(std::clamp<index>(number, -1, INT32_MAX));
        return is_supported(type) ? "" : join(subject, ": type ", onnx_name(type), " is not supported");
    }
    if (is_one_of(value.text.value_or(join(number)), rule->substr(1))) return "";
    return join(subject, " = ", value.text ? quote(*value.text) : join(number), " is not supported, only ",
                rule->substr(1));
}

const schema::input& formal_input(const schema& spec, std::size_t position) {
    return spec.inputs[std::min(position, spec.inputs.size() - 1)];
}

}  // namespace

std::vector<std::string> refused_attributes(const attribute_map& attributes, const operator_row& row,
                                            const schema& spec, index opset) {
    std::vector<std::string> refusals;
    for (const auto& [name, value] : attributes) {
        if (!spec.attribute_kinds.contains(name)) {
            refusals.push_back(join("attribute ", quote(name), " is unknown in opset ", opset));
        } else if (std::string why = refusal_of(name, value, row); !why.empty()) {
            refusals.push_back(std::move(why));
        }
    }
    return refusals;
}

void check_structure(const model_node& given, const schema& spec) {
    const index inputs = std::ssize(given.inputs), outputs = std::ssize(given.outputs);
    require(inputs >= spec.min_inputs && inputs <= spec.max_inputs, "it cannot have ", inputs, " inputs");
    require(outputs >= spec.min_outputs && outputs <= spec.max_outputs, "it cannot have ", outputs,
            " outputs");
    for (index i = 0; i < inputs; ++i)
        require(!given.inputs[i].empty() || formal_input(spec, i).is_optional, "input ", i, " is missing");
    for (const std::string& name : spec.required_attributes)
        require(given.attributes.contains(name), "attribute ", quote(name), " is missing");
    for (const auto& [name, value] : given.attributes)
        require(value.kind == spec.attribute_kinds.at(name), "attribute ", quote(name),
                " is of the wrong kind");
}

void check_types(const node& n, const schema& spec) {
    std::map<std::string, element> bound;
    for (index i = 0; i < std::ssize(n.inputs); ++i) {
        if (!n.has(i)) continue;
        const schema::input& formal = formal_input(spec, i);
        const element type = n[i].type;
        if (std::count(formal.types.begin(), formal.types.end(), type) == 0)
            refuse("type ", onnx_name(type), " is not supported for input ", quote(formal.name), " in opset ",
                   n.opset);
        const element first = bound.emplace(formal.type_variable, type).first->second;
        require(first == type || formal.type_variable.empty(), "its inputs mix ", onnx_name(first), " and ",
                onnx_name(type));
    }
}

}  // namespace importer
