// expect: kiln: a body's parameters are kiln::value (at least one), kiln::size or kiln::param, never auto
#include <kiln/kiln.hpp>

#if KILN_BAD > 0
constexpr kiln::kernel twice{[](auto x) { return x * 2; }};
#else
constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};
#endif

float run(kiln::view_of<float, 2> m) {
#if KILN_BAD == 1
    twice.into(m)(m);
#elif KILN_BAD == 2
    kiln::kernel([](kiln::value x) { return sum(twice(x), 1); }).plan(m).sweeps();
#endif
    return twice(m)(0, 0);
}
