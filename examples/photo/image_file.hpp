// Both functions throw std::runtime_error, with one line that names the file and the cause.
#pragma once

#include <string>

#include "image.hpp"

namespace photo {

/// Reads PNG, PNM, or JPEG, which it turns upright as its EXIF data says. Deeper samples are rounded to 8
/// bits.
image read_image(const std::string& path);

/// Leaves no partial file when it fails.
void write_png(const std::string& path, const image& picture);

}  // namespace photo
