// The photo pipeline, twice: as one kiln kernel, and as the plain loops that it replaces.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kiln/kiln.hpp>

namespace photo {

// A scene need not be grey on average, so no channel is corrected by more than this.
inline constexpr float least_gain = 0.8F;
inline constexpr float most_gain = 1.25F;
// 0.5 / tanh(1), so that the tone curve keeps black and white where they are.
inline constexpr float curve_scale = 0.6565176F;
// The corners lose half of this.
inline constexpr float vignette_strength = 0.6F;

// [develop]
/// Where each element lies along an axis, from -0.5 to 0.5.
constexpr kiln::value from_centre(const kiln::value& x, int axis) {
    return (kiln::cast<float>(iota(x, axis)) + 0.5F) / x.extent(axis) - 0.5F;
}

/// Takes and gives bytes of shape (height, width, channels).
inline constexpr kiln::kernel develop{[](kiln::value pixels) {
    auto x = kiln::cast<float>(pixels);

    auto average = maximum(mean(x, {0, 1}), 1.0F);  // grey world: the channels should average the same
    auto balanced = x * (clip(mean(average) / average, least_gain, most_gain) / 255.0F);

    auto toned = 0.5F + curve_scale * tanh(2.0F * balanced - 1.0F);

    auto dy = from_centre(x, 0);
    auto dx = from_centre(x, 1);
    auto vignette = 1.0F - vignette_strength * (dy * dy + dx * dx);

    return kiln::saturate<std::uint8_t>(255.0F * toned * vignette);
}};
// [/develop]

template <int Channels>
void develop_with_loops(const std::uint8_t* in, std::uint8_t* out, kiln::index height, kiln::index width) {
    std::int64_t total[Channels] = {};
    for (kiln::index pixel = 0; pixel < height * width; ++pixel)
        for (int c = 0; c < Channels; ++c) total[c] += in[pixel * Channels + c];

    float average[Channels];
    float grey = 0;
    for (int c = 0; c < Channels; ++c) {
        average[c] = std::max(static_cast<float>(total[c]) / static_cast<float>(height * width), 1.0F);
        grey += average[c] / Channels;
    }
    float gain[Channels];
    for (int c = 0; c < Channels; ++c) gain[c] = std::clamp(grey / average[c], least_gain, most_gain) / 255;

    for (kiln::index y = 0; y < height; ++y) {
        const float dy = (static_cast<float>(y) + 0.5F) / static_cast<float>(height) - 0.5F;
        for (kiln::index x = 0; x < width; ++x) {
            const float dx = (static_cast<float>(x) + 0.5F) / static_cast<float>(width) - 0.5F;
            const float vignette = 1 - vignette_strength * (dy * dy + dx * dx);
            for (int c = 0; c < Channels; ++c) {
                const float toned =
                    0.5F + curve_scale * std::tanh(2 * gain[c] * static_cast<float>(*in++) - 1);
                *out++ = static_cast<std::uint8_t>(
                    std::clamp(std::nearbyint(255 * toned * vignette), 0.0F, 255.0F));
            }
        }
    }
}

}  // namespace photo
