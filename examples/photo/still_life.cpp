#include "still_life.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace photo {
namespace {

using colour = std::array<float, 3>;

// Lengths are in picture heights, with x from the middle and y from the top.
struct ball {
    float x;
    float y;
    float radius;
    colour paint;
};

constexpr ball balls[] = {{-0.56F, 0.60F, 0.15F, {0.90F, 0.15F, 0.15F}},
                          {-0.18F, 0.62F, 0.19F, {0.95F, 0.95F, 0.95F}},
                          {0.22F, 0.60F, 0.16F, {0.15F, 0.75F, 0.25F}},
                          {0.58F, 0.64F, 0.15F, {0.15F, 0.30F, 0.95F}}};
constexpr colour lamp = {0.95F, 0.80F, 0.62F};
constexpr float horizon = 0.5F;

float backdrop(float x, float y) {
    if (y < horizon) return 0.85F - 0.4F * y;
    const float depth = 1 / (y - horizon + 0.25F);
    float light = std::sin(6 * x * depth) * std::sin(6 * depth) > 0 ? 0.75F : 0.45F;
    for (const ball& each : balls) {
        const float reach = std::hypot(x - each.x - 0.04F, 3 * (y - each.y - each.radius)) / each.radius;
        light *= std::clamp(reach, 0.4F, 1.0F);
    }
    return light;
}

colour scene(float x, float y) {
    for (const ball& each : balls) {
        const float nx = (x - each.x) / each.radius;
        const float ny = (y - each.y) / each.radius;
        const float nz_squared = 1 - nx * nx - ny * ny;
        if (nz_squared < 0) continue;
        const float facing = std::max(0.0F, -0.48F * nx - 0.6F * ny + 0.64F * std::sqrt(nz_squared));
        const float shine = 0.6F * std::pow(facing, 60.0F);
        colour lit = each.paint;
        for (float& channel : lit) channel = std::min(1.0F, channel * (0.25F + 0.75F * facing) + shine);
        return lit;
    }
    const float grey = backdrop(x, y);
    return {grey, grey, grey};
}

}  // namespace

image draw_still_life() {
    constexpr int height = 720;
    constexpr int width = 1280;
    image picture{height, width, 3, {}, {}};
    for (int row = 0; row < height; ++row) {
        for (int column = 0; column < width; ++column) {
            const colour seen =
                scene((static_cast<float>(column) - width / 2.0F) / height, static_cast<float>(row) / height);
            for (int c = 0; c < 3; ++c)
                picture.samples.push_back(
                    static_cast<std::uint8_t>(255 * lamp[c] * (0.12F + 0.88F * seen[c])));
        }
    }
    return picture;
}

}  // namespace photo
