// expect: a value is not known while the body runs
#include "kiln/ops/elementwise.hpp"

kiln::value positive_part(const kiln::value& x) {
#ifdef KILN_BAD
    return x > 0 ? x : 0;
#else
    return where(x > 0, x, 0);
#endif
}
