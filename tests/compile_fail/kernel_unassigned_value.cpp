// expect: add: a value was never assigned
#include <kiln/kiln.hpp>

constexpr kiln::kernel k{[](kiln::value x) {
#ifdef KILN_BAD
    const kiln::value total;
#else
    const kiln::value total = 0;
#endif
    return total + x;
}};

auto run(kiln::view_of<float, 2> m) { return k(m); }
