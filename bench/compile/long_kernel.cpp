// Compile with -DSHAPE=chain -DOPERATIONS=500 -DRANK=2, or with another function of kernels.hpp.
#include "kernels.hpp"

namespace {

constexpr kiln::kernel long_kernel{
    [](kiln::value x, kiln::value y) { return shapes::SHAPE(x, y, OPERATIONS); }};

}  // namespace

using array = kiln::view_of<float, RANK>;

void run(array result, array x, array y) { long_kernel.into(result)(x, y); }
