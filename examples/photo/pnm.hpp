// stb is not used for PNM: it accepts a truncated file, ignores the maximum value and lacks the text forms.
#pragma once

#include <string_view>

#include "image.hpp"

namespace photo {

bool is_pnm(std::string_view file);

/// Decodes PBM, PGM or PPM, as text or binary. Throws std::runtime_error if the file is damaged.
image decode_pnm(std::string_view file);

}  // namespace photo
