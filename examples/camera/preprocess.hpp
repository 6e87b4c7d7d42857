// From a camera's frame to a network's input, as one kernel.
#pragma once

#include <array>
#include <cstdint>
#include <kiln/kiln.hpp>

namespace camera {

// BT.601: the weights of red and blue in luma. Luma takes 219 levels from 16, and chroma 224 around 128.
inline constexpr float red_weight = 0.299F;
inline constexpr float blue_weight = 0.114F;
inline constexpr float green_weight = 1 - red_weight - blue_weight;
inline constexpr float luma_gain = 255.0F / 219;
inline constexpr float red_from_v = 2 * (1 - red_weight) * 255 / 224;
inline constexpr float blue_from_u = 2 * (1 - blue_weight) * 255 / 224;
inline constexpr float green_from_v = -red_from_v * red_weight / green_weight;
inline constexpr float green_from_u = -blue_from_u * blue_weight / green_weight;

inline constexpr float bar_grey = 114;
inline constexpr std::array<float, 3> channel_mean = {0.485F, 0.456F, 0.406F};
inline constexpr std::array<float, 3> channel_deviation = {0.229F, 0.224F, 0.225F};

// [preprocess]
/// Planes of red, green and blue from 0 to 255. Each pair of chroma samples covers 2 x 2 pixels.
constexpr std::array<kiln::value, 3> to_rgb(const kiln::value& luma, const kiln::value& chroma) {
    const auto upsampled = [&](int channel) {
        return repeat(repeat(select(chroma, 2, channel), 2, 0), 2, 1) - 128.0F;
    };
    const auto y = (luma - 16.0F) * luma_gain;
    const auto u = upsampled(0);
    const auto v = upsampled(1);
    return {clip(y + red_from_v * v, 0, 255), clip(y + green_from_u * u + green_from_v * v, 0, 255),
            clip(y + blue_from_u * u, 0, 255)};
}

/// Centres `x` between two bars, so that `axis` has `extent` elements.
constexpr kiln::value between_bars(const kiln::value& x, int axis, const kiln::size& extent) {
    const kiln::size spare = extent - x.extent(axis);
    return pad(x, axis, spare / 2, spare - spare / 2, kiln::border::constant(bar_grey));
}

/// Takes an NV12 frame's planes, (h, w) and (h / 2, w / 2, 2). Gives floats of shape (3, height, width).
inline constexpr kiln::kernel preprocess{
    [](kiln::value luma, kiln::value chroma, kiln::size height, kiln::size width) {
        const kiln::size h = luma.extent(0);
        const kiln::size w = luma.extent(1);
        const kiln::size fitted_h = maximum(minimum(height, h * width / w), 1);
        const kiln::size fitted_w = maximum(minimum(width, w * height / h), 1);

        auto planes = to_rgb(luma, chroma);
        for (int c = 0; c < 3; ++c) {
            const auto fitted = resize(planes[c], {fitted_h, fitted_w}, {0, 1}, kiln::interp::bilinear);
            const auto boxed = between_bars(between_bars(fitted, 0, height), 1, width);
            planes[c] = (boxed - 255 * channel_mean[c]) * (1 / (255 * channel_deviation[c]));
        }
        return kiln::stack({planes[0], planes[1], planes[2]}, 0);
    }};
// [/preprocess]

/// Rows of luma, then half as many rows of interleaved chroma, all `pitch` bytes apart.
struct nv12_frame {
    const std::uint8_t* bytes;
    kiln::index height, width, pitch;

    auto luma() const {
        using namespace kiln::literals;
        return kiln::view(bytes, kiln::shape(height, width), kiln::strides(pitch, 1_c));
    }
    auto chroma() const {
        using namespace kiln::literals;
        return kiln::view(bytes + height * pitch, kiln::shape(height / 2, width / 2, 2_c),
                          kiln::strides(pitch, 2_c, 1_c));
    }
};

}  // namespace camera
