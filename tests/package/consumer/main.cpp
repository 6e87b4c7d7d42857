// Some platform headers define these. kiln must compile under them, and leave them defined.
#define min(a, b) hostile
#define max(a, b) hostile
#define near hostile
#define far hostile
#define small hostile

#include <kiln/kiln.hpp>

#if !defined(min) || !defined(max) || !defined(near) || !defined(far) || !defined(small)
#error "kiln.hpp lost one of the includer's macros"
#endif

constexpr kiln::kernel square_plus_one{[](kiln::value x) { return x * x + 1; }};

int main() {
    kiln::thread_pool pool(2);
    const auto y = square_plus_one.on(pool)(kiln::full(kiln::shape(5), 3.0F));
    return y(4) == 10.0F ? 0 : 1;
}
