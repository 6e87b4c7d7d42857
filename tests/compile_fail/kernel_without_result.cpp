// expect: kiln: a body returns a value or a std::tuple of values
#include <kiln/kiln.hpp>

#ifdef KILN_BAD
constexpr kiln::kernel twice{[](kiln::value x) { x *= 2; }};
#else
constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};
#endif

auto run(kiln::view_of<float, 2> m) { return twice(m); }
