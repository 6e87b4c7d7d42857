// expect: a value is not known while the body runs
#include <kiln/kiln.hpp>

constexpr kiln::kernel k{[](kiln::value x) {
#ifdef KILN_BAD
    if (sum(x) > 0) return -x;
#else
    if (x.rank() > 0) return -x;
#endif
    return x;
}};

auto run(kiln::view_of<float, 2> m) { return k(m); }
