// Prints the least time of a few kernels, in milliseconds. compile_time.py builds it with several flags.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <kiln/kiln.hpp>
#include <vector>

namespace {

using kiln::value;

constexpr kiln::kernel gelu{[](value x) { return kiln::gelu(x); }};
constexpr kiln::kernel softmax{[](value x) { return kiln::softmax(x); }};
constexpr kiln::kernel blur{[](value x) {
    const auto along = [](const value& v, int axis) {
        return correlate(v, {0.25F, 0.5F, 0.25F}, axis, kiln::border::reflect);
    };
    return along(along(x, 0), 1);
}};
constexpr kiln::kernel product{[](value x) { return matmul(x, x); }};

template <class Kernel>
void report(const char* name, const Kernel& kernel, kiln::index side) {
    const std::vector<float> in(side * side, 0.5F);
    std::vector<float> out(in.size());
    const kiln::shape shape(side, side);
    std::chrono::duration<double, std::milli> least = std::chrono::hours(1);
    for (int run = 0; run < 7; ++run) {
        const auto start = std::chrono::steady_clock::now();
        kernel.into(kiln::view(out.data(), shape))(kiln::view(in.data(), shape));
        least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    std::printf("%s %.4f\n", name, least.count());
}

}  // namespace

int main() {
    report("gelu", gelu, 1024);
    report("softmax", softmax, 1024);
    report("blur", blur, 1024);
    report("matmul", product, 256);
}
