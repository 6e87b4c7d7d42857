// expect: kiln: give one index for each axis
#include "kiln/tensor/view.hpp"

float corner(kiln::view_of<float, 2> v) {
#ifdef KILN_BAD
    return v(0);
#else
    return v(0, 0);
#endif
}
