// C++ operators for vectors and masks, with a number on either side. `%` is `remainder`.
#pragma once

#include "kiln/simd/division.hpp"

namespace kiln::simd {

#define KILN_VECTOR_OPERATOR(op, kind, result)                           \
    template <kind V>                                                    \
    KILN_INLINE auto operator op(V a, V b) {                             \
        return result;                                                   \
    }                                                                    \
    template <kind V>                                                    \
    KILN_INLINE auto operator op(V a, const typename V::value_type& b) { \
        return a op splat<V>(b);                                         \
    }                                                                    \
    template <kind V>                                                    \
    KILN_INLINE auto operator op(const typename V::value_type& a, V b) { \
        return splat<V>(a) op b;                                         \
    }

#define KILN_ASSIGNING_OPERATOR(op, kind, name)         \
    KILN_VECTOR_OPERATOR(op, kind, name(a, b))          \
    template <kind V, class B>                          \
    KILN_INLINE V& operator op##=(V & a, const B & b) { \
        return a = a op b;                              \
    }

#define KILN_MASK_OPERATOR(op, name)                                                            \
    KILN_ASSIGNING_OPERATOR(op, integer_vector, name)                                           \
    template <int Bytes, int N, class Isa>                                                      \
    KILN_INLINE mask<Bytes, N, Isa> operator op(mask<Bytes, N, Isa> a, mask<Bytes, N, Isa> b) { \
        return name(a, b);                                                                      \
    }

KILN_ASSIGNING_OPERATOR(+, vector, add)
KILN_ASSIGNING_OPERATOR(-, vector, subtract)
KILN_ASSIGNING_OPERATOR(*, vector, multiply)
KILN_ASSIGNING_OPERATOR(/, float_vector, divide)
KILN_ASSIGNING_OPERATOR(%, vector, remainder)
KILN_ASSIGNING_OPERATOR(<<, integer_vector, shift_left)
KILN_ASSIGNING_OPERATOR(>>, integer_vector, shift_right)
KILN_MASK_OPERATOR(&, bit_and)
KILN_MASK_OPERATOR(|, bit_or)
KILN_MASK_OPERATOR(^, bit_xor)
KILN_VECTOR_OPERATOR(==, vector, equal(a, b))
KILN_VECTOR_OPERATOR(!=, vector, not_equal(a, b))
KILN_VECTOR_OPERATOR(<, vector, less(a, b))
KILN_VECTOR_OPERATOR(<=, vector, less_equal(a, b))
KILN_VECTOR_OPERATOR(>, vector, less(b, a))
KILN_VECTOR_OPERATOR(>=, vector, less_equal(b, a))

#undef KILN_MASK_OPERATOR
#undef KILN_ASSIGNING_OPERATOR
#undef KILN_VECTOR_OPERATOR

template <vector V>
KILN_INLINE V operator-(V a) {
    return negate(a);
}

template <integer_vector V>
KILN_INLINE V operator~(V a) {
    return bit_not(a);
}

template <int Bytes, int N, class Isa>
KILN_INLINE mask<Bytes, N, Isa> operator~(mask<Bytes, N, Isa> a) {
    return bit_not(a);
}

template <int Bytes, int N, class Isa>
KILN_INLINE mask<Bytes, N, Isa> operator!(mask<Bytes, N, Isa> a) {
    return bit_not(a);
}

}  // namespace kiln::simd
