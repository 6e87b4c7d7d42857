#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "model.hpp"

namespace importer {

/// `file` is the one that holds `proto`. External data lies beside it.
attribute read_attribute(const onnx::AttributeProto& proto, const std::filesystem::path& file = {});

}  // namespace importer
