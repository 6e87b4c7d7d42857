#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace photo {

/// An 8-bit picture, row-major.
struct image {
    std::ptrdiff_t height = 0;
    std::ptrdiff_t width = 0;
    int channels = 0;                   ///< 1 for grey, 3 for interleaved RGB
    std::vector<std::uint8_t> samples;  ///< height x width x channels
    std::vector<std::uint8_t> alpha;    ///< height x width, or empty if the picture is opaque
};

}  // namespace photo
