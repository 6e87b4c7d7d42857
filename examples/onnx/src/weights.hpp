// A model's weights as a safetensors file, and the C++ with which its header reaches them.
#pragma once

#include "program.hpp"

namespace importer {

struct weights_file {
    std::string bytes;
    /// Sixteen digits that the file's metadata holds too: a hash of all that follows them.
    std::string fingerprint;
    /// Where each of the program's weights starts in `bytes`.
    dims offsets;
};

weights_file pack_weights(const program& code);

/// What is added to the header's path to give that of the file.
inline constexpr const char* weights_suffix = ".safetensors";

/// Defines `weights_data()`, which gives the file as the assembler included it.
std::string embedding_code(const weights_file& file, const std::string& space);

/// Defines the class `weights`, which reads and checks the file.
std::string loading_code(const weights_file& file, const std::string& space);

}  // namespace importer
