// Signals and grids: filters, running sums, resampling and integers.
#include <cstdint>

#include "compare.hpp"

namespace variety {

void run_signals(scoreboard& score) {
    const index n = h * w;
    const bench::buffer<> a(std::max<index>(n, 4096), 1, -1, 1), b(31, 2, -1, 1), out((h + 4) * (w + 4));
    const bench::buffer<int> ids(n, 3, 0, 4096), integers(n);
    const bench::buffer<std::int16_t> stereo(2 * n, 1, -30000, 30000), mono(n);
    const bench::buffer<std::int64_t> found(1);

    score.compare(
        "fir-of-31", loops::fir_of_31,
        [](value v, value taps) { return correlate(v, taps, 0, kiln::border::valid); }, view_of(out, n - 30),
        view_of(a, n), view_of(b, 31));
    score.compare(
        "laplace-small", loops::laplace_small,
        [](value v) {
            value around = -4 * v;
            for (const int axis : {0, 1})
                around +=
                    neighbor(v, axis, -1, kiln::border::wrap) + neighbor(v, axis, 1, kiln::border::wrap);
            return around;
        },
        view_of(out, side, side), view_of(a, side, side));
    score.compare(
        "cumsum", loops::cumsum, [](value v) { return cumsum(v, 1); }, view_of(out, h, w), view_of(a, h, w));
    score.compare(
        "cumsum-down", loops::cumsum_down, [](value v) { return cumsum(v, 0); }, view_of(out, h, w),
        view_of(a, h, w));
    score.compare(
        "count", loops::count, [](value v) { return sum(v > 0.5F); }, view_of(found), view_of(a, h, w));
    score.compare(
        "decimate", loops::decimate,
        [](value v) { return slice(slice(v, 0, 0, kiln::end, 2), 1, 0, kiln::end, 2); },
        view_of(out, h / 2, (w + 1) / 2), view_of(a, h, w));
    score.compare(
        "box-halve", loops::box_halve,
        [](value v) { return mean(reshape(v, {v.extent(0) / 2, 2, v.extent(1) / 2, 2}), {1, 3}); },
        view_of(out, h / 2, w / 2), view_of(a, h, w - 1));
    score.compare(
        "pad", loops::pad,
        [](value v) { return pad(pad(v, 0, 2, 2, kiln::border::zero), 1, 2, 2, kiln::border::zero); },
        view_of(out, h + 4, w + 4), view_of(a, h, w));
    score.compare(
        "ramp", loops::ramp, [](value v) { return v * kiln::cast<float>(iota(v, 1) + iota(v, 0)); },
        view_of(out, h, w), view_of(a, h, w));
    score.compare(
        "gather", loops::gather,
        [](value table, value ids) { return take(table, ids, 0, kiln::border::edge) * 2; }, view_of(out, n),
        view_of(a, 4096), view_of(ids, n));
    score.compare(
        "stereo-mix", loops::stereo_mix,
        [](value s) {
            return kiln::cast<std::int16_t>((kiln::cast<int>(select(s, 1, 0)) + select(s, 1, 1)) >> 1);
        },
        view_of(mono, n), view_of(stereo, n, 2_c));
    score.compare(
        "divide-by-7", loops::divide_by_7, [](value v) { return floor_divide(v, 7) + v % 10; },
        view_of(integers, n), view_of(ids, n));
}

}  // namespace variety
