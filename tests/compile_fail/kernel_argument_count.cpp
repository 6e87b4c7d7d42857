// expect: too many arguments
#include <kiln/kiln.hpp>

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

auto run(kiln::view_of<float, 2> m) {
#ifdef KILN_BAD
    return twice(m, m);
#else
    return twice(m);
#endif
}
