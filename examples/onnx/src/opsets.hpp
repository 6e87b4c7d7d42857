// Debian's ONNX 1.12 has schemas up to opset 17. What later opsets changed in the supported operators is
// listed here.
#pragma once

#include "model.hpp"

namespace importer {

inline constexpr index last_opset = 29;

/// Empty if that opset has no such operator. After opset 17, an input that may be a float may be any float.
std::optional<schema> find_schema(const std::string& op, index opset);

}  // namespace importer
