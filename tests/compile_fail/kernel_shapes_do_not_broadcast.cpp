// expect: add: shapes (3) and (4) do not broadcast
#include <kiln/kiln.hpp>

using namespace kiln::literals;

constexpr kiln::kernel add{[](kiln::value a, kiln::value b) { return a + b; }};

auto run(float* p) {
#ifdef KILN_BAD
    return add(kiln::view(p, kiln::shape(3_c)), kiln::view(p, kiln::shape(4_c)));
#else
    return add(kiln::view(p, kiln::shape(3_c)), kiln::view(p, kiln::shape(1_c)));
#endif
}
