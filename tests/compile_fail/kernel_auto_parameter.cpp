// expect: never auto
#include <kiln/kiln.hpp>

#ifdef KILN_BAD
constexpr kiln::kernel twice{[](auto x) { return x * 2; }};
#else
constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};
#endif
