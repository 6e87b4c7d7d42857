// Some platform headers define these. kiln must compile under them, and leave them defined.
#define min(a, b) hostile
#define max(a, b) hostile
#define near hostile
#define far hostile
#define small hostile

#include <kiln/kiln.hpp>

// After kiln, which must not depend on what was included before it.
#include <cstdio>

#if !defined(min) || !defined(max) || !defined(near) || !defined(far) || !defined(small)
#error "kiln.hpp lost one of the includer's macros"
#endif

constexpr kiln::kernel square_plus_one{[](kiln::value x) { return x * x + 1; }};

int main() {
    kiln::thread_pool pool(2);
    const auto y = square_plus_one.on(pool)(kiln::full(kiln::shape(5), 3.0F));
    std::printf("%d.%d.%d\n", KILN_VERSION_MAJOR, KILN_VERSION_MINOR, KILN_VERSION_PATCH);
    return y(4) == 10.0F ? 0 : 1;
}
