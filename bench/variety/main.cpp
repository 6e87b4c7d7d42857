// Everyday kernels beside their plain loops, at five sizes, to find cliffs. It fails if any two results
// differ.
#include <cmath>
#include <cstdio>
#include <string>

#include "compare.hpp"

variety::index variety::h, variety::w, variety::side, variety::image_side, variety::norm_rows,
    variety::embedded_rows;

namespace {

using variety::index;

/// Heights are even and widths odd, as the kernels that halve an image expect.
struct extents {
    index h, w, side, image_side, norm_rows, embedded_rows;
};

constexpr extents sizes[] = {{8, 9, 8, 4, 1, 1},
                             {24, 31, 27, 6, 12, 12},
                             {64, 75, 69, 10, 75, 75},
                             {200, 301, 245, 30, 940, 940},
                             {720, 1283, 100, 112, 1024, 8192}};

variety::scoreboard run_at(const extents& size) {
    variety::h = size.h, variety::w = size.w, variety::side = size.side,
    variety::image_side = size.image_side;
    variety::norm_rows = size.norm_rows, variety::embedded_rows = size.embedded_rows;
    variety::scoreboard score;
    variety::run_images(score);
    variety::run_networks(score);
    variety::run_algebra(score);
    variety::run_signals(score);
    return score;
}

}  // namespace

int main() {
    int different = 0, count = 0;
    for (const extents& size : sizes) {
        const std::string name = std::to_string(size.h) + "x" + std::to_string(size.w);
        if (std::getenv("SIZES") != nullptr && !bench::is_listed("SIZES", name)) continue;
        std::printf("== %s\n", name.c_str());
        const variety::scoreboard score = run_at(size);
        std::printf("%s: geometric mean %.2f; wins %d, ties (within 15%%) %d, losses %d\n", name.c_str(),
                    score.mean_speed(), score.wins, score.ties, score.losses);
        different += score.different, count += score.count();
    }
    if (different > 0) std::fprintf(stderr, "results differ in %d cases\n", different);
    if (count == 0) std::fputs("ONLY and SIZES name no case\n", stderr);
    return different > 0 || count == 0 ? 1 : 0;
}
