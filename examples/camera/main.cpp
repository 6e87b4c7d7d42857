// Prepares NV12 frames of several sizes for a network, and checks every element against a plain formula.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "preprocess.hpp"

namespace {

using kiln::index;

double colour_at(const camera::nv12_frame& frame, int channel, index row, index column) {
    row = std::clamp<index>(row, 0, frame.height - 1);
    column = std::clamp<index>(column, 0, frame.width - 1);
    const double y = (frame.luma()(row, column) - 16) / 219.0;
    const double blue = y + 1.772 * (frame.chroma()(row / 2, column / 2, 0) - 128) / 224;
    const double red = y + 1.402 * (frame.chroma()(row / 2, column / 2, 1) - 128) / 224;
    const double rgb[] = {red, (y - 0.299 * red - 0.114 * blue) / 0.587, blue};
    return 255 * std::clamp(rgb[channel], 0.0, 1.0);
}

double letterboxed_at(const camera::nv12_frame& frame, index height, index width, int channel, index row,
                      index column) {
    const index fitted_h = std::clamp<index>(frame.height * width / frame.width, 1, height);
    const index fitted_w = std::clamp<index>(frame.width * height / frame.height, 1, width);
    row -= (height - fitted_h) / 2;
    column -= (width - fitted_w) / 2;
    if (row < 0 || row >= fitted_h || column < 0 || column >= fitted_w) return camera::bar_grey;

    const auto source = [](index i, index from, index to) {
        return (static_cast<double>(i) + 0.5) * static_cast<double>(from) / static_cast<double>(to) - 0.5;
    };
    const double y = source(row, frame.height, fitted_h);
    const double x = source(column, frame.width, fitted_w);
    const auto top = static_cast<index>(std::floor(y));
    const auto left = static_cast<index>(std::floor(x));
    const auto along = [&](index r) {
        return std::lerp(colour_at(frame, channel, r, left), colour_at(frame, channel, r, left + 1),
                         x - std::floor(x));
    };
    return std::lerp(along(top), along(top + 1), y - std::floor(y));
}

bool check(index frame_height, index frame_width, index height, index width) {
    const index pitch = frame_width + 24;
    std::vector<std::uint8_t> bytes(frame_height * 3 / 2 * pitch);
    std::minstd_rand random;
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random() >> 8);
    const camera::nv12_frame frame{bytes.data(), frame_height, frame_width, pitch};

    // [call]
    const auto input = camera::preprocess(frame.luma(), frame.chroma(), height, width);
    // [/call]

    bool is_right = input.shape() == kiln::shape(3, height, width);
    for (int c = 0; c < 3; ++c) {
        for (index i = 0; is_right && i < height * width; ++i) {
            const double level = letterboxed_at(frame, height, width, c, i / width, i % width) / 255;
            const double expected = (level - camera::channel_mean[c]) / camera::channel_deviation[c];
            is_right = std::abs(input(c, i / width, i % width) - expected) < 1e-4;
        }
    }
    std::printf("%td x %td to %td x %td: %s\n", frame_width, frame_height, width, height,
                is_right ? "right" : "WRONG");
    return is_right;
}

}  // namespace

int main() {
    const bool are_right[] = {check(1080, 1920, 640, 640), check(642, 362, 224, 320), check(6, 10, 45, 33),
                              check(2, 400, 16, 16)};
    return std::ranges::count(are_right, false) == 0 ? 0 : 1;
}
