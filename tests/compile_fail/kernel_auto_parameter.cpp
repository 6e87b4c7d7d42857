// expect: never auto
#include <kiln/kiln.hpp>

#ifdef KILN_BAD
inline constexpr kiln::kernel twice{[](auto x) { return x * 2; }};
#else
inline constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};
#endif
