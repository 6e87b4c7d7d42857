// Vectors of any element and length, for each instruction set, and the maths on them. See docs/simd.md.
#pragma once

#include "kiln/simd/convert.hpp"
#include "kiln/simd/enter.hpp"
#include "kiln/simd/half.hpp"
#include "kiln/simd/math.hpp"
#include "kiln/simd/operators.hpp"
#include "kiln/simd/significand.hpp"
