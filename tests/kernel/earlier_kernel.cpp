// Compiling one kernel must not change the next one in its file. With g++ 12, a reduction that keeps only a
// late axis can do so, through the arrays that schedule/program.hpp describes.
#include <kiln/kiln.hpp>

int main() {
    constexpr kiln::kernel earlier{[](kiln::value x) { return sum(x, {0, 1}, kiln::keepdims); }};
    constexpr kiln::kernel later{[](kiln::value x) { return sum(flip(x, 2), 0, kiln::keepdims); }};
    const kiln::tensor_of<float, 3> x{{{1, 2, 3}, {4, 5, 6}}, {{10, 20, 30}, {40, 50, 60}}};

    const auto totals = earlier(x);
    const auto flipped = later(x);
    bool are_right = true;
    for (int k = 0; k < 3; ++k) {
        are_right = are_right && totals(0, 0, k) == x(0, 0, k) + x(0, 1, k) + x(1, 0, k) + x(1, 1, k);
        for (int j = 0; j < 2; ++j)
            are_right = are_right && flipped(0, j, k) == x(0, j, 2 - k) + x(1, j, 2 - k);
    }
    return are_right ? 0 : 1;
}
