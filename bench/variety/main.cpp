// Everyday kernels beside their plain loops, to find cliffs. It fails if any two results differ.
#include <cstdio>

#include "compare.hpp"

const variety::index variety::h = 720, variety::w = 1283, variety::side = 100;

int main() {
    variety::scoreboard score;
    variety::run_images(score);
    variety::run_networks(score);
    variety::run_algebra(score);
    variety::run_signals(score);

    std::printf("wins %d, ties (within 15%%) %d, losses %d\n", score.wins, score.ties, score.losses);
    if (score.different > 0) {
        std::fprintf(stderr, "results differ in %d of the kernels\n", score.different);
        return 1;
    }
    if (score.wins + score.ties + score.losses == 0) {
        std::fputs("ONLY names no kernel\n", stderr);
        return 1;
    }
}
