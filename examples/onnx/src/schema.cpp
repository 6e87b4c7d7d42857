#include <onnx/defs/schema.h>

#include "read_attribute.hpp"

namespace importer {

std::optional<schema> library_schema(const std::string& op, index opset) {
    const onnx::OpSchema* found = onnx::OpSchemaRegistry::Schema(op, static_cast<int>(opset));
    if (found == nullptr || found->Deprecated()) return std::nullopt;

    schema result;
    result.min_inputs = found->min_input();
    result.max_inputs = found->max_input();
    result.min_outputs = found->min_output();
    result.max_outputs = found->max_output();
    for (const auto& formal : found->inputs()) {
        schema::input& input = result.inputs.emplace_back();
        input.name = formal.GetName();
        if (formal.GetIsHomogeneous()) input.type_variable = formal.GetTypeStr();
        input.is_optional = formal.GetOption() == onnx::OpSchema::Optional;
        for (const onnx::DataType type : formal.GetTypes()) {
            const onnx::TypeProto& proto = onnx::Utils::DataTypeUtils::ToTypeProto(type);
            if (proto.has_tensor_type())
                input.types.push_back(static_cast<element>(proto.tensor_type().elem_type()));
        }
    }
    for (const auto& [name, formal] : found->attributes()) {
        result.attribute_kinds[name] = formal.type;
        if (formal.required) result.required_attributes.push_back(name);
        if (formal.default_value.has_type()) result.defaults[name] = read_attribute(formal.default_value);
    }
    return result;
}

}  // namespace importer
