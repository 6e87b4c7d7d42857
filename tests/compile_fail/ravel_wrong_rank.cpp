// expect: ravel: position and shape differ in rank
#include "kiln/util/offsets.hpp"

kiln::index first(const std::array<kiln::index, 2>& shape) {
#ifdef KILN_BAD
    return kiln::ravel(shape, std::array<kiln::index, 3>{});
#else
    return kiln::ravel(shape, std::array<kiln::index, 2>{});
#endif
}
