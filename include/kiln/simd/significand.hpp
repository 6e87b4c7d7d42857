// The two steps of a product that keeps its exponent apart, so that it cannot overflow on the way.
#pragma once

#include "kiln/simd/math.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// `x` with the exponent of 1.
template <class V>
KILN_INLINE V significand_of(V x) {
    return as<V>((as<unsigned_vec<V>>(x) & ~as<unsigned_vec<V>>(infinity<V>())) |
                 as<unsigned_vec<V>>(constant<V>(1)));
}

struct scale_function {
    static constexpr int inlined_up_to = 8;
    template <class V>
    static KILN_INLINE V of(V x, V n) {
        return scale(x, n);
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

/// The product of `a` and `b`, each with its exponent replaced by that of 1.
template <float_vector V>
KILN_INLINE V multiply_significands(V a, V b) {
    return multiply(detail::lanewise::significand_of(a), detail::lanewise::significand_of(b));
}

/// `x * 2^n`, rounded once, for an `x` from 1 to 2 and a whole `n` within twice the range of exponents.
template <float_vector V>
KILN_INLINE V times_power_of_two(V x, V n) {
    return detail::lanewise::on_registers<detail::lanewise::scale_function>(x, n);
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
