// expect: sum: axis -1 is repeated
#include <kiln/kiln.hpp>

constexpr kiln::kernel k{[](kiln::value x) {
#ifdef KILN_BAD
    return sum(x, {1, -1});
#else
    return sum(x, {0, -1});
#endif
}};

auto run(kiln::view_of<float, 2> m) { return k(m); }
