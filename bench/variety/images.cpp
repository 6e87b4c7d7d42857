// Images, mostly of bytes, with and without channels.
#include <cstdint>

#include "compare.hpp"

namespace variety {
namespace {

constexpr kiln::border edge = kiln::border::edge;

constexpr auto blur = [](value x) {
    return kiln::saturate<u8>(correlate(correlate(x, {1, 2, 1}, 1, edge), {1, 2, 1}, 0, edge) / 16.0F);
};

}  // namespace

void run_images(scoreboard& score) {
    const index n = h * w;
    const bench::buffer<u8> bytes(n * 4, 1, 0, 256), more_bytes(n * 4 + 256, 2, 0, 256), byte_out(n * 4);
    const bench::buffer<> levels(n * 3, 2, 0, 255), gains(3, 3, 0.5, 1.5), out(n * 3);
    const bench::buffer<std::uint64_t> total(1);
    const auto rgb = view_of(bytes, h, w, 3_c);

    score.compare<rounded>("blur-rgb", loops::blur, blur, view_of(byte_out, h, w, 3_c), rgb);
    score.compare<rounded>("blur-any-channels", loops::blur, blur, view_of(byte_out, h, w, 3),
                           view_of(bytes, h, w, 3));
    score.compare(
        "erode", loops::erode,
        [](value p) {
            const auto least = [](value v, int axis) {
                return minimum(minimum(neighbor(v, axis, -1, edge), v), neighbor(v, axis, 1, edge));
            };
            return least(least(p, 1), 0);
        },
        view_of(byte_out, h, w), view_of(bytes, h, w));
    score.compare(
        "threshold", loops::threshold, [](value p) { return kiln::cast<u8>(p > 100) * 255; },
        view_of(byte_out, h, w), view_of(bytes, h, w));
    score.compare(
        "lookup-table", loops::lookup_table, [](value p, value table) { return take(table, p, 0); },
        view_of(byte_out, h, w), view_of(bytes, h, w), view_of(more_bytes, 256));
    score.compare(
        "frame-difference", loops::frame_difference,
        [](value p, value q) { return sum(maximum(p, q) - minimum(p, q)); }, view_of(total),
        view_of(bytes, h, w), view_of(more_bytes, h, w));
    score.compare<rounded>(
        "grey", loops::grey,
        [](value p) { return kiln::saturate<u8>(sum(p * kiln::constant({.299F, .587F, .114F}), -1)); },
        view_of(byte_out, h, w), rgb);
    score.compare(
        "channel-gain", loops::channel_gain, [](value p, value gain) { return p * gain; },
        view_of(out, h, w, 3_c), view_of(levels, h, w, 3_c), view_of(gains, 3_c));
    score.compare(
        "channel-max", loops::channel_max, [](value p) { return amax(p, {0, 1}); }, view_of(byte_out, 3_c),
        rgb);
    score.compare<rounded>(
        "blend-rgba", loops::blend_rgba,
        [](value p, value q) {
            const value alpha = kiln::cast<float>(slice(p, 2, 3)) * (1 / 255.0F);
            return kiln::saturate<u8>(p * alpha + q * (1 - alpha));
        },
        view_of(byte_out, h, w, 4_c), view_of(bytes, h, w, 4_c), view_of(more_bytes, h, w, 4_c));
    score.compare(
        "swap-channels", loops::swap_channels, [](value p) { return flip(p, 2); },
        view_of(byte_out, h, w, 3_c), rgb);
    score.compare(
        "stack-planes", loops::stack_planes, [](value p, value q) { return kiln::stack({p, q, p + q}, -1); },
        view_of(byte_out, h, w, 3_c), view_of(bytes, h, w), view_of(more_bytes, h, w));
    score.compare(
        "mirror-rgb", loops::mirror_rgb, [](value p) { return flip(p, 1); }, view_of(byte_out, h, w, 3_c),
        rgb);
    score.compare(
        "halve", loops::halve, [](value p) { return resize(p, {p.extent(0) / 2, p.extent(1) / 2}, {0, 1}); },
        view_of(out, h / 2, (w - 1) / 2, 3_c), view_of(bytes, h, w - 1, 3_c));
    score.compare(
        "upsample", loops::upsample, [](value p) { return repeat(repeat(p, 2, 0), 2, 1); },
        view_of(byte_out, 2 * h, 2 * w), view_of(bytes, h, w));
}

}  // namespace variety
