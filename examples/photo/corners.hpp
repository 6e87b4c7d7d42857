// Finds corners by Harris's measure and draws a square around each, as one kernel.
#pragma once

#include <cstdint>
#include <kiln/kiln.hpp>

namespace photo {

// [harris]
/// Large where brightness changes in two directions.
constexpr kiln::value harris(const kiln::value& grey) {
    const kiln::border edge = kiln::border::edge;
    const auto smooth = [&](const kiln::value& x, int axis) {
        return correlate(x, {1, 4, 6, 4, 1}, axis, edge);
    };
    const auto gx = smooth(correlate(grey, {-1, 0, 1}, 1, edge), 0);
    const auto gy = smooth(correlate(grey, {-1, 0, 1}, 0, edge), 1);
    const auto xx = smooth(smooth(gx * gx, 0), 1);
    const auto xy = smooth(smooth(gx * gy, 0), 1);
    const auto yy = smooth(smooth(gy * gy, 0), 1);
    return xx * yy - xy * xy - 0.05F * (xx + yy) * (xx + yy);
}
// [/harris]

/// The largest element within `radius` rows and columns.
constexpr kiln::value dilated(kiln::value x, int radius) {
    for (const int axis : {0, 1}) {
        const kiln::value line = x;
        for (int offset = -radius; offset <= radius; ++offset)
            if (offset != 0) x = maximum(x, neighbor(line, axis, offset, kiln::border::edge));
    }
    return x;
}

/// Takes and gives bytes of shape (height, width, 3).
inline constexpr kiln::kernel mark_corners{[](kiln::value rgb) {
    const auto strength =
        harris(0.3F * select(rgb, 2, 0) + 0.6F * select(rgb, 2, 1) + 0.1F * select(rgb, 2, 2));
    const auto is_corner =
        (strength == dilated(strength, 4)) & (strength > 0.04F * maximum(amax(strength), 1.0F));
    const auto inside = dilated(is_corner, 3);
    const auto is_on_square = dilated(inside, 2) & !inside;
    return where(expand_dims(is_on_square, 2), kiln::constant<std::uint8_t>({255, 0, 255}), rgb);
}};

}  // namespace photo
