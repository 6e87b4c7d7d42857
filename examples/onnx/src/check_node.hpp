// Holds a node to its operator's row and to ONNX's schema.
#pragma once

#include "node.hpp"

namespace importer {

/// One message for each attribute, or value of one, that cannot be translated. It needs nothing from other
/// nodes, so it also works after one has been refused.
std::vector<std::string> refused_attributes(const attribute_map& attributes, const operator_row& row,
                                            const schema& spec, index opset);

/// Throws unless the inputs, outputs and attributes are there, and the attributes are of the right kind.
void check_structure(const model_node& given, const schema& spec);

/// Throws unless the opset allows the inputs' element types.
void check_types(const node& n, const schema& spec);

}  // namespace importer
