// Only compiled, to see what each set of flags makes of conversions to and from f16.
#include "kiln/simd/simd.hpp"

void round_to_f16(float* x) {
    using namespace kiln::detail::lanewise;
    kiln::simd::store(x, from_f16(to_f16(kiln::simd::load<kiln::simd::vec<float, 8>>(x))));
}
