// expect: kiln: a kernel's body cannot capture; pass a number as an argument or a kiln::arg
#include <kiln/kiln.hpp>

float run(kiln::view_of<float, 2> m, float gain) {
#if KILN_BAD == 1
    return kiln::kernel([gain](kiln::value x) { return x * gain; })(m)(0, 0);
#elif KILN_BAD == 2
    constexpr kiln::kernel scale{[=](kiln::value x, kiln::value g) { return x * g; }};
    return scale(m, gain)(0, 0);
#else
    return kiln::kernel([](kiln::value x, kiln::value g) { return x * g; })(m, gain)(0, 0);
#endif
}
