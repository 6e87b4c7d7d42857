// expect: kiln: a value is not known while the body runs; use where, & or |
#include <kiln/kiln.hpp>

constexpr kiln::kernel positive_part{[](kiln::value x) {
#if KILN_BAD == 1
    if (sum(x) < 0) return kiln::value(0);
    return x;
#elif KILN_BAD == 2
    return x > 0 && x < 1 ? x : 0;
#elif KILN_BAD == 3
    while (amin(x) < 0) x += 1;
    return x;
#else
    if (x.rank() == 0) return x;
    return where((x > 0) & (x < 1), x, 0);
#endif
}};
constexpr kiln::kernel middle{[](kiln::value x) { return positive_part(x); }};
constexpr kiln::kernel outer{[](kiln::value x) { return middle(x); }};

auto run(kiln::view_of<float, 2> m) { return outer(m); }
