// expect: sum: axis -3 is out of range
#include <kiln/kiln.hpp>

constexpr kiln::kernel k{[](kiln::value x) {
#ifdef KILN_BAD
    return sum(x, -3);
#else
    return sum(x, -2);
#endif
}};

auto run(kiln::view_of<float, 2> m) { return k(m); }
