// A little of everything, in a program that needs no test library: what a new compiler is tried with first.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <kiln/kiln.hpp>
#include <string>

namespace {

using namespace kiln::literals;
using kiln::value;

constexpr kiln::index height = 67, width = 131;

constexpr kiln::kernel blur{[](value x) {
    return correlate(correlate(x, {1, 2, 1}, 0, kiln::border::edge), {1, 2, 1}, 1, kiln::border::edge);
}};
constexpr kiln::kernel row_softmax{[](value x) {
    const value e = exp(x - amax(x, -1, kiln::keepdims));
    return e / sum(e, -1, kiln::keepdims);
}};
constexpr kiln::kernel brighten{[](value x) { return kiln::saturate<std::uint8_t>(x * 1.5F - 20); }};

constexpr auto plan = row_softmax.plan(kiln::spec<float>(kiln::shape(height, width)));
static_assert(plan.sweeps() == 1 && plan.count("exp") == 1);

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "wrong: %s\n", what);
    std::_Exit(1);
}

kiln::index inside(kiln::index i, kiln::index n) { return i < 0 ? 0 : i < n ? i : n - 1; }

void check_stencil(kiln::thread_pool& pool, kiln::view_of<const float, 2> x) {
    const auto blurred = blur.on(pool)(x);
    for (kiln::index i = 0; i < height * width; ++i) {
        float expected = 0;
        for (const int dy : {-1, 0, 0, 1})
            for (const int dx : {-1, 0, 0, 1})
                expected += x(inside(i / width + dy, height), inside(i % width + dx, width));
        require(blurred.data()[i] == expected, "stencil");
    }
}

void check_softmax(kiln::view_of<const float, 2> x) {
    static std::array<std::byte, plan.workspace_bytes()> workspace;
    auto shares = kiln::empty<float>(x.shape());
    row_softmax.with(workspace).into(shares)(x);
    for (kiln::index row = 0; row < height; ++row) {
        double total = 0;
        for (kiln::index i = 0; i < width; ++i) total += std::exp(double{x(row, i)});
        for (kiln::index i = 0; i < width; ++i)
            require(std::abs(shares(row, i) * total / std::exp(double{x(row, i)}) - 1) < 1e-5, "softmax");
    }
    require(plan.explain().find("exp") != std::string::npos, "explain");
}

void check_bytes() {
    auto rgb = kiln::empty<std::uint8_t>(kiln::shape(height, width, 3_c));
    for (kiln::index i = 0; i < rgb.size(); ++i) rgb.data()[i] = static_cast<std::uint8_t>(i * 7);
    const auto bright = brighten(rgb);
    for (kiln::index i = 0; i < rgb.size(); ++i)
        require(bright.data()[i] == inside(std::lrint(rgb.data()[i] * 1.5 - 20), 256), "bytes");
}

}  // namespace

int main() {
    kiln::thread_pool pool(2);
    auto x = kiln::empty<float>(kiln::shape(height, width));
    const auto pattern = [](auto at, float& o) { o = static_cast<float>((at[0] * 5 + at[1] * 3) % 17); };
    kiln::window_loop(pool, kiln::window_of(x), pattern, x);
    require(x(2, 4) == 5, "window loop");

    check_stencil(pool, x);
    check_softmax(x);
    check_bytes();
}
