// Both functions throw std::runtime_error, with one line that names the file and the cause.
#pragma once

#include <string>

#include "image.hpp"

namespace photo {

/// Reads PNG, JPEG or PNM. Samples of more than 8 bits are rounded to 8.
image read_image(const std::string& path);

/// Leaves no partial file when it fails.
void write_png(const std::string& path, const image& picture);

}  // namespace photo
