#pragma once

#include "options.hpp"
#include "weights.hpp"

namespace importer {

/// The kernel, the types of its inputs and outputs, its workspace's size, and `run`.
std::string model_header(const program& code, const weights_file& file, const options& given);

}  // namespace importer
