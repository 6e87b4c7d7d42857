// Bilinear demosaic of an RGGB sensor image, written by hand on the window layer.
#include <cstdint>
#include <cstdio>
#include <vector>

#include "kiln/exec/thread_pool.hpp"
#include "kiln/tensor/tensor.hpp"
#include "kiln/window/windows.hpp"

using namespace kiln::literals;

namespace {

using sample = std::uint16_t;

/// Red is at even rows and columns, and blue at odd ones. `around(dy, dx)` reads a neighbour.
template <class Around>
void interpolate(int row_parity, int column_parity, sample* rgb, Around around) {
    const int across = around(0, -1) + around(0, 1);
    const int down = around(-1, 0) + around(1, 0);
    const int this_row = 2 * row_parity;  // the channel that shares this row with green
    const int next_row = 2 - this_row;
    if (row_parity == column_parity) {
        rgb[this_row] = around(0, 0);
        rgb[1] = (across + down + 2) / 4;
        rgb[next_row] = (around(-1, -1) + around(-1, 1) + around(1, -1) + around(1, 1) + 2) / 4;
    } else {
        rgb[this_row] = (across + 1) / 2;
        rgb[1] = around(0, 0);
        rgb[next_row] = (down + 1) / 2;
    }
}

/// Reflection about the edge sample keeps a neighbour's colour.
kiln::index reflect(kiln::index i, kiln::index extent) {
    return i < 0 ? -i : i < extent ? i : 2 * extent - 2 - i;
}

auto demosaic(kiln::thread_pool& pool, kiln::view_of<const sample, 2> raw) {
    const kiln::index h = raw.extent(0);
    const kiln::index w = raw.extent(1);
    auto rgb = kiln::empty<sample>(kiln::shape(h, w, 3_c));
    const kiln::view pixels(rgb.data(), raw.shape(), kiln::strides(3 * w, 3_c));  // each pixel's red sample

    // [stencil]
    for (const int row : {0, 1}) {
        for (const int column : {0, 1}) {
            const kiln::window one_colour(kiln::range(row, h, 2_c), kiln::range(column, w, 2_c));
            const auto inside = [=](auto at, sample& out) {
                interpolate(row, column, &out, [&](int dy, int dx) { return raw(at[0] + dy, at[1] + dx); });
            };
            const auto at_edge = [=](auto at, sample& out) {
                interpolate(row, column, &out, [&](int dy, int dx) {
                    return raw(reflect(at[0] + dy, h), reflect(at[1] + dx, w));
                });
            };
            kiln::window_loop(pool, kiln::interior(one_colour, raw.shape(), {1, 1}), inside, pixels);
            kiln::for_each_border(one_colour, raw.shape(), {1, 1},
                                  [&](auto piece) { kiln::window_loop(piece, at_edge, pixels); });
        }
    }
    // [/stencil]
    return rgb;
}

/// Each channel is a ramp, which bilinear interpolation restores exactly.
int scene(kiln::index y, kiln::index x, kiln::index channel) {
    return static_cast<int>(1000 * channel + (channel + 1) * y + (3 - channel) * x);
}

}  // namespace

int main() {
    const int h = 240;
    const int w = 321;
    const int pitch = 336;  // sensors pad their rows
    std::vector<sample> frame(h * pitch);
    const kiln::view raw(frame.data(), kiln::shape(h, w), kiln::strides(pitch, 1_c));
    kiln::window_loop(
        kiln::window_of(raw), [](auto at, sample& s) { s = scene(at[0], at[1], at[0] % 2 + at[1] % 2); },
        raw);

    kiln::thread_pool pool(2);
    const auto rgb = demosaic(pool, raw);

    // The reference is the definition: the rounded mean of that channel's samples in the 3x3 neighbourhood.
    int wrong = 0;
    const auto check = [&](auto at, sample value) {
        const auto [y, x, channel] = at;
        int sum = 0;
        int samples = 0;
        for (const kiln::index ny : {reflect(y - 1, h), y, reflect(y + 1, h)}) {
            for (const kiln::index nx : {reflect(x - 1, w), x, reflect(x + 1, w)}) {
                if (ny % 2 + nx % 2 != channel) continue;
                sum += raw(ny, nx);
                ++samples;
            }
        }
        const bool was_measured = y % 2 + x % 2 == channel;
        wrong += value != (was_measured ? raw(y, x) : (sum + samples / 2) / samples);
        if (y > 0 && y < h - 1 && x > 0 && x < w - 1) wrong += value != scene(y, x, channel);
    };
    kiln::window_loop(kiln::window_of(rgb), check, rgb);
    std::printf("demosaiced %d x %d pixels; %d samples are wrong\n", h, w, wrong);
    return wrong == 0 ? 0 : 1;
}
