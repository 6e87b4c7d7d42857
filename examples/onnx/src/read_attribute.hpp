#pragma once

#include <onnx/onnx_pb.h>

#include "model.hpp"

namespace importer {

attribute read_attribute(const onnx::AttributeProto& proto);

}  // namespace importer
