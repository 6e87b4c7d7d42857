// Recursive filters, whose every output depends on the ones before it. A window loop runs in row-major
// order, so its body may carry that state.
#include <cmath>
#include <cstdio>

#include "kiln/exec/thread_pool.hpp"
#include "kiln/tensor/tensor.hpp"
#include "kiln/util/is_close.hpp"
#include "kiln/window/windows.hpp"

using namespace kiln::literals;

namespace {

constexpr double radius = 0.98;
constexpr double angle = 0.3;

// [state]
/// A two-pole resonator on each row. Rows are independent, so the pool shares them out.
void resonate(kiln::thread_pool& pool, kiln::view_of<double, 2> signal) {
    const double a1 = 2 * radius * std::cos(angle);
    const double a2 = -radius * radius;
    kiln::window_loop(pool, kiln::grain{1}, kiln::window(kiln::range(0, signal.extent(0))), [&](auto row) {
        const kiln::window samples(kiln::range(row[0], row[0] + 1), kiln::range(0, signal.extent(1)));
        auto filter = [a1, a2, y1 = 0.0, y2 = 0.0](auto, double& x) mutable {
            x += a1 * y1 + a2 * y2;
            y2 = y1;
            y1 = x;
        };
        kiln::window_loop(samples, filter, signal);
    });
}
// [/state]

/// A one-pole filter up each column. The state is the row below, so a whole vector of columns moves at once.
void smear_upwards(kiln::view_of<float, 2> image, float keep) {
    const kiln::window upwards(kiln::range(image.extent(0) - 2, -1, -1_c), kiln::range(0, image.extent(1)));
    kiln::vector_loop(
        upwards, [keep](auto, auto x, auto below) { return x + keep * below; }, image, image,
        kiln::cursor(image, upwards.shift(0, 1)));
}

}  // namespace

// Both filters get impulses, whose responses are known in closed form.
int main() {
    int wrong = 0;

    auto signal = kiln::zeros<double>(kiln::shape(4, 500));
    for (int row = 0; row < 4; ++row) signal(row, 0) = row + 1;
    kiln::thread_pool pool(2);
    resonate(pool, signal);
    const auto check_ringing = [&](auto at, double y) {
        const auto n = static_cast<double>(at[1]);
        const double response = std::pow(radius, n) * std::sin((n + 1) * angle) / std::sin(angle);
        wrong += !kiln::is_close(y, static_cast<double>(at[0] + 1) * response, 1e-9, 1e-9);
    };
    kiln::window_loop(kiln::window_of(signal), check_ringing, signal);

    auto image = kiln::zeros<float>(kiln::shape(20, 37));
    for (int x = 0; x < 37; ++x) image(19, x) = static_cast<float>(x);
    smear_upwards(image, 0.5F);
    const auto check_decay = [&](auto at, float y) {
        wrong += y != std::ldexp(at[1], static_cast<int>(at[0]) - 19);
    };
    kiln::window_loop(kiln::window_of(image), check_decay, image);

    std::printf("%d samples differ from the impulse responses\n", wrong);
    return wrong == 0 ? 0 : 1;
}
