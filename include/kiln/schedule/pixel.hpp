// The last axes of an array often hold a few channels, or a small vector or matrix. Work that treats them
// unalike is unrolled over them, so that each lane of a vector holds a whole pixel's share.
#pragma once

#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/index_map.hpp"

namespace kiln::KILN_DETAIL {

/// Up to two last axes of small constant extents, after one that may be long. Empty if there are none.
constexpr pixel_layout pixel_of(const ir::type& t) {
    pixel_layout pixel;
    int axis = t.rank - 1;
    for (; axis >= 0 && t.extents[axis] >= 1 && t.extents[axis] <= most_channels; --axis) {
        if (t.extents[axis] == 1 || pixel.outer != none) continue;
        (pixel.inner == none ? pixel.inner : pixel.outer) = axis;
        pixel.channels *= static_cast<int>(t.extents[axis]);
    }
    return axis < 0 ? pixel_layout() : pixel;
}

/// In a dense array, the pixels from one index of the axis to the next. It is 0 unless they are a constant
/// few.
constexpr index pixels_between(const ir::type& t, int axis, const pixel_layout& pixel) {
    index count = 1;
    while (++axis < t.rank)
        if (!has_axis(pixel.axes(), axis))
            count *= t.extents[axis] > 0 && t.extents[axis] <= most_channels ? t.extents[axis] : 0;
    return count;
}

/// The loop of a stage that takes a whole pixel at each index.
constexpr ir::type without_channels(ir::type t, const pixel_layout& pixel) {
    if (pixel.inner != none) t.extents[pixel.inner] = 1;
    if (pixel.outer != none) t.extents[pixel.outer] = 1;
    return t;
}

/// That loop's map to one channel.
constexpr index_map channel_map(const ir::type& t, const pixel_layout& pixel, int channel) {
    index_map map = identity_map(t.rank);
    if (pixel.inner != none) map.at[pixel.inner] = {none, none, channel % t.extents[pixel.inner]};
    if (pixel.outer != none) map.at[pixel.outer] = {none, none, channel / t.extents[pixel.inner]};
    return map;
}

}  // namespace kiln::KILN_DETAIL
