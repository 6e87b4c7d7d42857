// The error function and its complement.
#pragma once

#include "kiln/simd/math/exp.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// For an `a` that is not negative.
template <class V>
KILN_INLINE V erfc_of_magnitude(V a) {
    a = lesser(constant<V>(12, 30), a);
    const auto square = long_product(-a, a);
    return exp_of(square.high, square.low) /
           fma(a, polynomial((a - 2) / (a + 2), fitted_for<V>::erfc), constant<V>(1));
}

template <class V>
KILN_INLINE V erfc_of(V x) {
    const V tail = erfc_of_magnitude(abs(x));
    return where(x < 0, 2 - tail, tail);
}

template <class V>
KILN_INLINE V erf_of(V x) {
    using fit = fitted_for<V>;
    const V a = lesser(constant<V>(3.99, 6), abs(x));
    if constexpr (!is_single<V>) {
        return with_sign_of(where(a < 1, fma(a, polynomial(a * a, fit::erf), a), 1 - erfc_of_magnitude(a)),
                            x);
    } else if constexpr (leaves_of<V>::has_scale) {
        return with_sign_of(piecewise(a, shift_down<19>(as<unsigned_vec<V>>(a + 1.53125F)), fit::erf_pieces),
                            x);
    } else if constexpr (V::isa::has_fma) {
        // As a share of a sum, the result hardly feels the polynomials' rounding when it is near 1.
        const V share = a * polynomial(a, fit::erf_above);
        return with_sign_of(share / (share + polynomial(a, fit::erf_below)), x);
    } else {
        const V root = polynomial(a - 2, fit::erfc_root), square = root * root;
        return with_sign_of(where(a < 1, fma(a, polynomial(a * a, fit::erf), a), 1 - square * square), x);
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
