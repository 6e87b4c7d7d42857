// expect: kiln::shape: an extent is negative
#include "kiln/tensor/shape.hpp"

using namespace kiln::literals;

#ifdef KILN_BAD
constexpr kiln::shape extents(4, -3_c);
#else
constexpr kiln::shape extents(4, 3_c);
#endif
static_assert(extents.rank() == 2);
