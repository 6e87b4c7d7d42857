// expect: kiln::window: an operand differs in rank
#include "kiln/window/window_loop.hpp"

#ifdef KILN_BAD
using operand = kiln::view_of<float, 2>;
#else
using operand = kiln::view_of<float, 1>;
#endif

void clear(operand v) {
    kiln::window_loop(kiln::window(kiln::range(0, 4)), [](auto, float& x) { x = 0; }, v);
}
