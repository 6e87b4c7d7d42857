// One kernel from samples to a picture. Three filters split the sound, and their spectrograms are the red,
// green and blue of the picture.
#pragma once

#include <kiln/kiln.hpp>
#include <numbers>

namespace audio {

inline constexpr int frame_length = 512, hop = 128;
/// Black is this far below a sine of full scale.
inline constexpr float decibels_shown = 80;

/// `filters` has a column for each biquad: b0, b1, b2, a1 and a2.
constexpr kiln::value filter_bank(const kiln::value& samples, const kiln::value& filters) {
    const auto k = [&](int i) { return select(filters, 0, i); };
    const auto step = [&](std::array<kiln::value, 2> z, kiln::value x) {
        const kiln::value y = k(0) * x + z[0];
        return std::tuple{std::array{k(1) * x + z[1] - k(3) * y, k(2) * x - k(4) * y}, y};
    };
    return std::get<1>(kiln::scan(step, std::array{0.0F, 0.0F}, samples, 0));
}

/// Column `c` of the picture is centred on sample `c * hop`, and its top row is half the sample rate.
constexpr kiln::kernel spectrogram{[](kiln::value channels, kiln::value filters, kiln::value window) {
    const kiln::value bands = filter_bank(mean(channels, 1), filters);
    const kiln::value padded = pad(bands, 0, frame_length / 2, frame_length / 2, kiln::border::zero);
    const kiln::value frames = slice(windows(padded, 0, frame_length), 0, 0, kiln::end, hop);
    const auto [re, im] = rfft(frames * window, -1);
    const kiln::value decibels = log(re * re + im * im) * (10 / std::numbers::ln10);
    return kiln::saturate<std::uint8_t>(flip(transpose(decibels, {2, 0, 1}), 0) * (255 / decibels_shown) +
                                        255);
}};

}  // namespace audio
