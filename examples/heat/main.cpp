// Lets heat spread through a plate until it is steady. The step and its residual are one kernel.
#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>
#include <numbers>
#include <tuple>
#include <utility>

namespace {

// [step]
/// One explicit step, with the plate's rim held at 0. Also gives the largest change.
constexpr kiln::kernel step{[](kiln::value u, kiln::value source, kiln::param<"rate"> rate) {
    kiln::value laplacian = -4 * u;
    for (const int axis : {0, 1})
        laplacian += neighbor(u, axis, -1, kiln::border::zero) + neighbor(u, axis, 1, kiln::border::zero);
    const auto change = rate * (laplacian + source);
    return std::tuple{u + change, amax(abs(change))};
}};
// [/step]

constexpr int height = 47;
constexpr int width = 63;

double angle(int n) { return std::numbers::pi / (n + 1); }

/// The plate's lowest mode. The Laplacian only scales it, so the steady state is known exactly.
double mode(int y, int x) { return std::sin((y + 1) * angle(height)) * std::sin((x + 1) * angle(width)); }

}  // namespace

int main() {
    const double scale = 4 - 2 * std::cos(angle(height)) - 2 * std::cos(angle(width));
    auto source = kiln::empty<double>(kiln::shape(height, width));
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) source(y, x) = scale * mode(y, x);

    // [solve]
    auto u = kiln::zeros<double>(source.shape());
    auto next = u;
    double residual = 1;
    int steps = 0;
    for (; residual > 1e-10 && steps < 100'000; ++steps) {
        step.into(next, residual)(u, source, kiln::arg<"rate">(0.24));
        std::swap(u, next);
    }
    // [/solve]

    double error = 0;
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) error += std::abs(u(y, x) - mode(y, x)) / (height * width);
    std::printf("%d steps, residual %.2g, mean error %.2g\n", steps, residual, error);
    return residual <= 1e-10 && error < 1e-7 ? 0 : 1;
}
