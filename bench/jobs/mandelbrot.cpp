// Mandelbrot escape counts, 800 x 600, up to 256 steps.
#include "job.hpp"

// [mandelbrot]
constexpr kiln::kernel mandelbrot{[](value cx, value cy) {  // (w) and (h) give (h, w)
    const auto is_inside = [](auto state) {
        const auto [x, y, count] = state;
        return (x * x + y * y <= 4) & (count < 256);
    };
    const auto step = [&](auto state) {
        const auto [x, y, count] = state;
        return std::tuple{x * x - y * y + cx, 2 * x * y + expand_dims(cy, 1), count + 1};
    };
    return std::get<2>(kiln::while_loop(is_inside, step, std::tuple{0, 0, kiln::cast<int>(0)}));
}};
// [/mandelbrot]

[[gnu::noinline]] void plain(const floats& cx, const floats& cy, int* o) {
    for (const float b : cy)
        for (const float a : cx) {
            int n = 0;
            for (float x = 0, y = 0, t; n < 256 && x * x + y * y <= 4; ++n)
                t = x * x - y * y + a, y = 2 * x * y + b, x = t;
            *o++ = n;
        }
}

int main() {
    const int h = 600, w = 800;
    floats cx(w), cy(h);
    std::vector<int> ours(h * w), theirs(h * w);
    for (int i = 0; i < w; ++i) cx[i] = -2.2F + 3.2F * i / w;
    for (int i = 0; i < h; ++i) cy[i] = -1.2F + 2.4F * i / h;
    // The map is chaotic, so rounding moves a few counts.
    const auto share_unequal = [&] {
        double unequal = 0;
        for (int i = 0; i < h * w; ++i) unequal += ours[i] != theirs[i];
        return unequal / (h * w);
    };
    EXPLAIN(mandelbrot, cx, cy);
    race("Mandelbrot", 5e-3, [&] { mandelbrot.into(shaped(ours, h, w))(cx, cy); },
         {{"plain", [&] { plain(cx, cy, theirs.data()); }, share_unequal}});
    return failures;
}
