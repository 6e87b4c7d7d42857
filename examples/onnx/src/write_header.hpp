#pragma once

#include "program.hpp"

namespace importer {

/// The kernel, the types of its inputs and outputs, its workspace's size, and `run`.
std::string model_header(const program& code, const std::string& space, const std::string& weights_file);

/// The arrays that the model's header includes.
std::string weights_header(const program& code, const std::string& space);

}  // namespace importer
