// An ONNX file as plain data. Only read_model.cpp and schema.cpp see ONNX's headers, which are slow to
// compile.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "array.hpp"

namespace importer {

struct model;

struct attribute {
    /// ONNX's `AttributeProto::AttributeType`.
    int kind = 0;
    dims integers;
    std::vector<double> reals;
    std::optional<std::string> text;
    std::vector<std::string> texts;
    std::shared_ptr<const array> tensor;
    std::shared_ptr<const model> graph;
    /// Why the value could not be read, if so.
    std::string refusal;
};

using attribute_map = std::map<std::string, attribute>;

struct model_node {
    std::string domain, op, name;
    /// An empty name stands for one that is left out.
    std::vector<std::string> inputs, outputs;
    attribute_map attributes;
};

/// An input, an output or an initializer.
struct model_tensor {
    std::string name;
    element type{};
    /// An extent that the model leaves open is -1.
    std::optional<dims> shape;
    std::shared_ptr<const array> data;
    /// Why it is of no use, if so.
    std::string refusal;
    /// For each axis, the name that the model gives an open extent, if any.
    std::vector<std::string> extent_names = {};
};

/// Or a graph in an attribute, which has no opset of its own.
struct model {
    /// Of ONNX's own operators; 0 if the model uses none.
    index opset = 0;
    /// Without those that have an initializer.
    std::vector<model_tensor> inputs;
    std::vector<model_tensor> outputs, initializers;
    std::vector<model_node> nodes;
};

model read_model(const std::string& path);
/// Reads a `TensorProto`.
array read_tensor(const std::string& path);

/// What ONNX's specification says of one operator in one opset.
struct schema {
    struct input {
        std::string name;
        /// Inputs with the same variable have the same type, unless it is empty.
        std::string type_variable;
        std::vector<element> types;
        bool is_optional = false;
    };
    /// The last one may repeat.
    std::vector<input> inputs;
    index min_inputs = 0, max_inputs = 0, min_outputs = 0, max_outputs = 0;
    std::map<std::string, int> attribute_kinds;
    std::vector<std::string> required_attributes;
    attribute_map defaults;
};

/// As ONNX's library has it. Empty if that opset has no such operator.
std::optional<schema> library_schema(const std::string& op, index opset);

}  // namespace importer
