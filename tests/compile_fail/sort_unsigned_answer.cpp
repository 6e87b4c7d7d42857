// expect: simultaneous_sort: compare must give a bool, an ordering or a signed integer
#include "kiln/util/simultaneous_sort.hpp"

#ifdef KILN_BAD
using answer = unsigned;
#else
using answer = int;
#endif

void sort(int (&keys)[3]) {
    kiln::simultaneous_sort([](int a, int b) { return static_cast<answer>(a - b); }, keys);
}
