// expect: kernel: too large: it has over 2500 operations; split it, or raise KILN_MAX_OPERATIONS
#include <kiln/kiln.hpp>

#if KILN_BAD == 1
constexpr int rounds = 625;
#elif KILN_BAD == 2
constexpr int rounds = 2000;
#else
constexpr int rounds = 624;  // The largest that is allowed must fit the compiler's default limits.
#endif

constexpr kiln::kernel chain{[](kiln::value x, kiln::value y) {
    for (int i = 0; i < rounds; ++i) x = abs(x * 0.5 - y) + i;
    return x;
}};

auto run(kiln::view_of<float, 2> m) { return chain.plan(m, m); }
