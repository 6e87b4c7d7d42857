// Compiled to assembly by no_loop.py.
#include "kiln/window/window_loop.hpp"

using namespace kiln::literals;

// The compiler cannot see into it, so each copy of the body is one call.
extern "C" void visit(kiln::index y, kiln::index x, const float& element);

namespace {

constexpr auto body = [](auto at, const float& element) { visit(at[0], at[1], element); };

}  // namespace

extern "C" void constant_window(const float* pixels) {
    const kiln::window w(kiln::range(0_c, 3_c), kiln::range(0_c, 3_c));
    kiln::window_loop(w, body, kiln::view(pixels, kiln::shape(3_c, 640_c)));
}

extern "C" void run_time_window(const float* pixels, int n) {
    const kiln::window w(kiln::range(0, n), kiln::range(0, n));
    kiln::window_loop(w, body, kiln::view(pixels, kiln::shape(3_c, 640_c)));
}
