// The photo pipeline, twice: as one kiln kernel, and as the plain loops that it replaces.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kiln/kiln.hpp>
#include <vector>

namespace photo {

// A scene need not be grey on average, so no channel is corrected by more than this.
inline constexpr float least_gain = 0.8F;
inline constexpr float most_gain = 1.25F;
// 0.5 / tanh(1), so that the tone curve keeps black and white where they are.
inline constexpr float curve_scale = 0.6565176F;
// How much of the fine detail the unsharp mask adds again.
inline constexpr float sharpening = 0.8F;
// The corners lose half of this.
inline constexpr float vignette_strength = 0.6F;

// [develop]
/// Where each element lies along an axis, from -0.5 to 0.5.
constexpr kiln::value from_centre(const kiln::value& x, int axis) {
    return (kiln::cast<float>(iota(x, axis)) + 0.5F) / x.extent(axis) - 0.5F;
}

constexpr kiln::value blurred(kiln::value x) {
    for (const int axis : {0, 1}) x = correlate(x, {1, 4, 6, 4, 1}, axis, kiln::border::edge);
    return x / 256.0F;
}

/// Takes and gives bytes of shape (height, width, channels).
inline constexpr kiln::kernel develop{[](kiln::value pixels) {
    auto x = kiln::cast<float>(pixels);

    auto average = maximum(mean(x, {0, 1}), 1.0F);  // grey world: the channels should average the same
    auto gain = clip(mean(average) / average, least_gain, most_gain);
    auto balanced = gain * x / (255.0F + (gain - 1.0F) * x);  // the gain fades out towards white

    auto toned = 0.5F + curve_scale * tanh(2.0F * balanced - 1.0F);
    auto sharp = toned + sharpening * (toned - blurred(toned));

    auto dy = from_centre(x, 0);
    auto dx = from_centre(x, 1);
    auto vignette = 1.0F - vignette_strength * (dy * dy + dx * dx);

    return kiln::saturate<std::uint8_t>(255.0F * sharp * vignette);
}};
// [/develop]

/// One axis of the blur, over `lines` runs of `length` elements that are `step` apart.
inline std::vector<float> blur_with_loops(const std::vector<float>& in, kiln::index lines, kiln::index length,
                                          kiln::index step) {
    std::vector<float> out(in.size());
    for (kiln::index line = 0; line < lines; ++line) {
        for (kiln::index i = 0; i < length; ++i) {
            const auto at = [&](int offset) {
                return &in[(line * length + std::clamp<kiln::index>(i + offset, 0, length - 1)) * step];
            };
            const float* const taps[] = {at(-2), at(-1), at(0), at(1), at(2)};
            float* const to = &out[(line * length + i) * step];
            for (kiln::index k = 0; k < step; ++k)
                to[k] = (taps[0][k] + taps[4][k] + 4 * (taps[1][k] + taps[3][k]) + 6 * taps[2][k]) / 16;
        }
    }
    return out;
}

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
    for (int c = 0; c < Channels; ++c) gain[c] = std::clamp(grey / average[c], least_gain, most_gain);

    std::vector<float> toned(height * width * Channels);
    for (std::size_t i = 0; i < toned.size(); ++i) {
        const float x = in[i];
        const float g = gain[i % Channels];
        toned[i] = 0.5F + curve_scale * std::tanh(2 * g * x / (255 + (g - 1) * x) - 1);
    }
    const std::vector<float> soft =
        blur_with_loops(blur_with_loops(toned, 1, height, width * Channels), height, width, Channels);

    kiln::index i = 0;
    for (kiln::index y = 0; y < height; ++y) {
        const float dy = (static_cast<float>(y) + 0.5F) / static_cast<float>(height) - 0.5F;
        for (kiln::index x = 0; x < width; ++x) {
            const float dx = (static_cast<float>(x) + 0.5F) / static_cast<float>(width) - 0.5F;
            const float vignette = 1 - vignette_strength * (dy * dy + dx * dx);
            for (int c = 0; c < Channels; ++c, ++i) {
                const float sharp = toned[i] + sharpening * (toned[i] - soft[i]);
                out[i] = static_cast<std::uint8_t>(
                    std::clamp(std::nearbyint(255 * sharp * vignette), 0.0F, 255.0F));
            }
        }
    }
}

}  // namespace photo
