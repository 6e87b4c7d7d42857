// Convolutions and pools as plain loops, on NHWC images with HWIO weights.
#pragma once

#include <algorithm>
#include <limits>

#include "support/random.hpp"

namespace kiln::test {

/// Each pair is height, width.
struct window_motion {
    int stride[2] = {1, 1}, pad[2] = {0, 0}, dilation[2] = {1, 1};
};

/// Sets each element to `f(channel, taps)`, where `taps(visit)` calls `visit(tap, pixel)` for each tap that
/// is inside the image. Both are row-major positions, without the channels.
template <class F>
ir::array over_windows(const ir::array& x, index height, index width, index channels, const window_motion& m,
                       const F& f) {
    const index* const n = x.type().extents;
    const index rows = (n[1] + 2 * m.pad[0] - (height - 1) * m.dilation[0] - 1) / m.stride[0] + 1;
    const index columns = (n[2] + 2 * m.pad[1] - (width - 1) * m.dilation[1] - 1) / m.stride[1] + 1;
    const element e = x.type().element == element::i8 ? element::i32 : x.type().element;
    ir::array result(ir::type(e, {n[0], rows, columns, channels}));
    for (index i = 0; i < result.size(); ++i) {
        const index at = i / channels;
        result.set(i, f(i % channels, [&](const auto& visit) {
                       for (index tap = 0; tap < height * width; ++tap) {
                           const index y =
                               at / columns % rows * m.stride[0] + tap / width * m.dilation[0] - m.pad[0];
                           const index z =
                               at % columns * m.stride[1] + tap % width * m.dilation[1] - m.pad[1];
                           if (y >= 0 && y < n[1] && z >= 0 && z < n[2])
                               visit(tap, (at / columns / rows * n[1] + y) * n[2] + z);
                       }
                   }));
    }
    return result;
}

/// The groups follow from the shapes.
inline ir::array plain_conv2d(const ir::array& x, const ir::array& w, const window_motion& m) {
    const index channels = x.type().extents[3], inputs = w.type().extents[2], filters = w.type().extents[3];
    return over_windows(x, w.type().extents[0], w.type().extents[1], filters, m,
                        [&](index o, const auto& taps) {
                            const index first = o / (filters * inputs / channels) * inputs;
                            double total = 0;
                            taps([&](index tap, index pixel) {
                                for (index c = 0; c < inputs; ++c)
                                    total += x.get<double>(pixel * channels + first + c) *
                                             w.get<double>((tap * inputs + c) * filters + o);
                            });
                            return total;
                        });
}

enum class pool_kind : std::uint8_t { maximum, average, average_inside };

inline ir::array plain_pool(pool_kind kind, const ir::array& x, int height, int width,
                            const window_motion& m) {
    const index channels = x.type().extents[3];
    return over_windows(x, height, width, channels, m, [&](index c, const auto& taps) {
        double total = 0, largest = std::numeric_limits<double>::lowest();
        int count = 0;
        taps([&](index, index pixel) {
            total += x.get<double>(pixel * channels + c);
            largest = std::max(largest, x.get<double>(pixel * channels + c));
            ++count;
        });
        return kind == pool_kind::maximum ? largest
                                          : total / (kind == pool_kind::average ? height * width : count);
    });
}

}  // namespace kiln::test
