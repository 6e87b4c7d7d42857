// expect: cannot capture
#include <kiln/kiln.hpp>

auto run(kiln::view_of<float, 2> m, float gain) {
#ifdef KILN_BAD
    return kiln::kernel([gain](kiln::value x) { return x * gain; })(m);
#else
    return kiln::kernel([](kiln::value x, kiln::value g) { return x * g; })(m, gain);
#endif
}
