// Prints the instruction set that the baseline file's kernel ran on.
#include <cstdio>
#include <string_view>

#include "kiln/tensor/tensor.hpp"

std::string_view run_baseline(kiln::view_of<float, 2> out);

int main() {
    auto out = kiln::zeros<float>(kiln::shape(300, 131));
    try {
        const std::string_view set = run_baseline(out);
        std::printf("%.*s\n", static_cast<int>(set.size()), set.data());
    } catch (const kiln::error& problem) {
        std::puts(problem.what());
    }
}
