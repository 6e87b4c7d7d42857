// expect: kiln::vector_loop: the body must return a vector of the output's element type
#include "kiln/window/vector_loop.hpp"

#ifdef KILN_BAD
using element = int;
#else
using element = float;
#endif

void assign(kiln::view_of<element, 1> out, kiln::view_of<float, 1> in) {
    kiln::vector_loop(kiln::window_of(out), [](auto, auto x) { return x; }, out, in);
}
